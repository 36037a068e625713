// Steps one sheet in NvCloth on one thread, for `src/nvcloth.rs`.
//
// Reads: steps, iterations in each, damping in 1/s; the number of vertices, then x y z and inverse
// mass for each; the number of triangles, then their corners.
// Writes: the ms of each step, then position and velocity of each vertex.
#include <NvCloth/Cloth.h>
#include <NvCloth/Fabric.h>
#include <NvCloth/Factory.h>
#include <NvCloth/Solver.h>
#include <NvClothExt/ClothFabricCooker.h>
#include <NvClothExt/ClothMeshQuadifier.h>
#include <foundation/PxAllocatorCallback.h>
#include <foundation/PxErrorCallback.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <new>
#include <vector>

using namespace nv::cloth;
using physx::PxVec3;
using physx::PxVec4;

constexpr float STEPS_PER_SECOND = 60.0f;

// What the library asks of its host: aligned memory, and somewhere to complain.
struct Host final : physx::PxAllocatorCallback, physx::PxErrorCallback {
    static constexpr std::align_val_t CACHE_LINE{64};
    void *allocate(size_t bytes, const char *, const char *, int) override {
        return operator new(bytes, CACHE_LINE);
    }
    void deallocate(void *memory) override { operator delete(memory, CACHE_LINE); }
    void reportError(physx::PxErrorCode::Enum, const char *message, const char *, int) override {
        std::cerr << "NvCloth: " << message << '\n';
    }
};

static BoundedData view_of(const void *first, size_t count, size_t stride) {
    BoundedData view;
    view.data = first;
    view.count = count;
    view.stride = stride;
    return view;
}

// The library prefers quads, and has its own way to find them among triangles.
static Fabric *cook(Factory *factory, const std::vector<PxVec4> &particles,
    const std::vector<uint32_t> &corners) {
    ClothMeshDesc mesh;
    mesh.points = view_of(&particles[0].x, particles.size(), sizeof(PxVec4));
    mesh.invMasses = view_of(&particles[0].w, particles.size(), sizeof(PxVec4));
    mesh.triangles = view_of(corners.data(), corners.size() / 3, 3 * sizeof(uint32_t));
    ClothMeshQuadifier *quads = NvClothCreateMeshQuadifier();
    quads->quadify(mesh);
    // The way down the sheet once it hangs, by which constraints are sorted into phases.
    return NvClothCookFabricFromMesh(factory, quads->getDescriptor(), PxVec3(0.0f, 0.0f, 1.0f));
}

int main() {
    size_t steps, iterations, count;
    float damping;
    std::cin >> steps >> iterations >> damping >> count;
    std::vector<PxVec4> particles(std::cin ? count : 0);
    for (PxVec4 &it : particles) {
        std::cin >> it.x >> it.y >> it.z >> it.w;
    }
    std::cin >> count;
    std::vector<uint32_t> corners(std::cin ? 3 * count : 0);
    for (uint32_t &it : corners) {
        std::cin >> it;
    }
    if (!std::cin) {
        std::cerr << "the input is cut short; run this through scripts/peers\n";
        return 1;
    }

    static Host host;
    InitializeNvCloth(&host, &host, nullptr, nullptr);
    Factory *factory = NvClothCreateFactoryCPU();
    Fabric *fabric = cook(factory, particles, corners);
    Cloth *cloth = factory->createCloth({&particles.front(), &particles.back() + 1}, *fabric);
    // Each phase is fully stiff by default, and one that is not listed is not solved.
    std::vector<PhaseConfig> phases(fabric->getNumPhases());
    for (size_t index = 0; index < phases.size(); index++) {
        phases[index].mPhaseIndex = index;
    }
    cloth->setPhaseConfig({&phases.front(), &phases.back() + 1});
    cloth->setGravity(PxVec3(0.0f, -9.81f, 0.0f));
    cloth->setSolverFrequency(STEPS_PER_SECOND * iterations);
    cloth->setDamping(PxVec3(1.0f - std::exp(-damping / cloth->getStiffnessFrequency())));
    Solver *solver = factory->createSolver();
    solver->addCloth(cloth);

    std::cout.precision(9);
    for (size_t step = 0; step < steps; step++) {
        const auto start = std::chrono::steady_clock::now();
        solver->beginSimulation(1.0f / STEPS_PER_SECOND);
        for (int chunk = 0; chunk < solver->getSimulationChunkCount(); chunk++) {
            solver->simulateChunk(chunk);
        }
        solver->endSimulation();
        const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        std::cout << time.count() << '\n';
    }
    const auto now = cloth->getCurrentParticles(), before = cloth->getPreviousParticles();
    for (uint32_t index = 0; index < now.size(); index++) {
        const PxVec4 velocity = (now[index] - before[index]) / cloth->getPreviousIterationDt();
        for (const PxVec4 &vector : {now[index], velocity}) {
            std::cout << vector.x << ' ' << vector.y << ' ' << vector.z << '\n';
        }
    }
}
