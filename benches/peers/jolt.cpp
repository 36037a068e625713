// Steps one sheet in Jolt on one thread, for `src/jolt.rs`.
//
// Reads: steps, substeps, dihedral (0 or 1), tethers (0 or 1), bend compliance; the number of
// vertices, then x y z and inverse mass for each; the number of triangles, then their corners.
// Writes: the ms of each step, then position and velocity of each vertex.
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/RegisterTypes.h>

#include <chrono>
#include <iostream>

using namespace JPH;
using Shared = SoftBodySharedSettings;

struct OneLayer final : BroadPhaseLayerInterface {
    uint GetNumBroadPhaseLayers() const override { return 1; }
    BroadPhaseLayer GetBroadPhaseLayer(ObjectLayer) const override { return BroadPhaseLayer(0); }
};

static Ref<Shared> read_sheet() {
    bool is_dihedral, has_tethers;
    float bend_compliance;
    size_t count;
    std::cin >> is_dihedral >> has_tethers >> bend_compliance >> count;
    Ref<Shared> sheet = new Shared;
    sheet->mVertices.resize(count);
    for (Shared::Vertex &it : sheet->mVertices) {
        std::cin >> it.mPosition.x >> it.mPosition.y >> it.mPosition.z >> it.mInvMass;
    }
    std::cin >> count;
    sheet->mFaces.resize(count);
    for (Shared::Face &it : sheet->mFaces) {
        std::cin >> it.mVertex[0] >> it.mVertex[1] >> it.mVertex[2];
    }
    // On a flat sheet the straight line is the true distance, and paths along edges are too long.
    const Shared::VertexAttributes stiff(0.0f, 0.0f, bend_compliance,
        has_tethers ? Shared::ELRAType::EuclideanDistance : Shared::ELRAType::None);
    sheet->CreateConstraints(
        &stiff, 1, is_dihedral ? Shared::EBendType::Dihedral : Shared::EBendType::Distance);
    sheet->Optimize();
    return sheet;
}

int main() {
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
    uint steps, substeps;
    std::cin >> steps >> substeps;
    SoftBodyCreationSettings settings(read_sheet(), RVec3::sZero(), Quat::sIdentity(), 0);
    if (!std::cin) {
        std::cerr << "the input is cut short; run this through scripts/peers\n";
        return 1;
    }
    settings.mNumIterations = substeps;
    settings.mLinearDamping = 1.0f;
    settings.mAllowSleeping = false;
    settings.mUpdatePosition = false;

    const OneLayer layers;
    const ObjectVsBroadPhaseLayerFilter broad_filter;
    const ObjectLayerPairFilter pair_filter;
    PhysicsSystem physics;
    physics.Init(16, 0, 16, 16, layers, broad_filter, pair_filter);
    Body *body = physics.GetBodyInterface().CreateSoftBody(settings);
    physics.GetBodyInterface().AddBody(body->GetID(), EActivation::Activate);

    TempAllocatorImpl memory(64 << 20);
    JobSystemSingleThreaded jobs(cMaxPhysicsJobs);
    std::cout.precision(9);
    for (uint step = 0; step < steps; step++) {
        const auto start = std::chrono::steady_clock::now();
        physics.Update(1.0f / 60.0f, 1, &memory, &jobs);
        const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        std::cout << time.count() << '\n';
    }
    for (const SoftBodyVertex &it :
        static_cast<SoftBodyMotionProperties *>(body->GetMotionProperties())->GetVertices()) {
        for (const Vec3 vector : {it.mPosition, it.mVelocity}) {
            std::cout << vector.GetX() << ' ' << vector.GetY() << ' ' << vector.GetZ() << '\n';
        }
    }
}
