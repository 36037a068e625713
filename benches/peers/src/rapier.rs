//! rapier3d's soft body, on one thread.

use bevy::math::Vec3;
use bevy_drape::Fabric;
use drape_support::timing::Timing;
use rapier3d::prelude::*;

use crate::scene::{SUBSTEPS, Scene};

/// In Hz. Edges at 200 or 1e6 stretch further.
const EDGE_FREQUENCY: f32 = 1000.0;
const BEND_FREQUENCY: f32 = 10.0;
/// In m: half a cell of the strip, so that layers lie as far apart as ours.
const PARTICLE_RADIUS: f32 = 0.005;

/// It takes no extra substeps or iterations, which is its fastest.
pub fn run(scene: &Scene) -> Result<Timing, String> {
    let mut world = PhysicsWorld::new();
    world.integration_parameters.num_solver_iterations = SUBSTEPS as usize;
    world.integration_parameters.soft_bodies.max_extra_substeps = 0;
    let positions = scene.positions.iter().map(|it| Vector::from(it.to_array())).collect();
    let material = SoftBodyMaterial {
        edge_softness: SpringCoefficients::new(EDGE_FREQUENCY, 1.0),
        bend_softness: SpringCoefficients::new(BEND_FREQUENCY, 1.0),
        ..Default::default()
    };
    let mut cloth = SoftBodyBuilder::trimesh(positions, scene.triangles.clone())
        .ok_or("the scene is empty")?
        .shape_matching(false)
        .material(material)
        .particle_mass(scene.particle_mass)
        .pinned_particles(scene.pins.iter().copied())
        .linear_damping(Fabric::COTTON.damping)
        .additional_pgs_iterations(0)
        .can_sleep(false);
    if scene.piles_up {
        cloth = cloth.self_contacts(true).particle_radius(PARTICLE_RADIUS);
        let floor = ColliderBuilder::cuboid(10.0, 1.0, 10.0).translation(-Vector::Y);
        world.insert_collider(floor.friction(Fabric::COTTON.friction), None);
    } else {
        cloth = cloth.no_surface_collider();
    }
    let cloth = world.insert_soft_body(cloth);

    let steps = scene.time(|| world.step());
    let (cloth, ours) = (&world.soft_bodies[cloth], |it: Vector| Vec3::from(it.to_array()));
    let positions: Vec<Vec3> = cloth.particle_positions().map(ours).collect();
    Ok(scene.outcome(steps, &positions, cloth.particle_velocities().map(ours)))
}
