//! Cloth on the GPU with no window: two tubes collapse on a floor, one with self-collision and one without.

use bevy::{
    camera::CameraPlugin, core_pipeline::CorePipelinePlugin, mesh::MeshPlugin, prelude::*,
    render::RenderPlugin, time::TimeUpdateStrategy, window::ExitCondition,
};
use bevy_drape::prelude::*;

const STEPS: u64 = 90;

fn main() -> AppExit {
    let no_window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    App::new()
        .add_plugins((MinimalPlugins, TransformPlugin, no_window, AssetPlugin::default()))
        .add_plugins((RenderPlugin::default(), ImagePlugin::default(), MeshPlugin))
        .add_plugins((CameraPlugin, CorePipelinePlugin, ClothPlugin::default()))
        .insert_resource(ClothBackend::Gpu)
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_systems(Startup, spawn)
        .add_systems(Update, report)
        .run()
}

fn spawn(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>) {
    commands.spawn(ClothCollider::plane());
    let tube = meshes.add(Cylinder::new(0.2, 0.2).mesh().resolution(32).segments(5).without_caps());
    for (x, mode) in [(0.0, SelfCollision::Particles), (2.0, SelfCollision::Off)] {
        commands.spawn((
            Cloth::from_mesh(tube.clone()),
            Fabric::SILK,
            mode,
            ClothReadback::default(),
            Transform::from_xyz(x, 0.21, 0.0).looking_to(Vec3::Y, Vec3::Z),
        ));
    }
}

/// Says how high the top of each tube lies, and fails unless self-collision has kept it off the bottom.
fn report(
    cloths: Query<(&SelfCollision, &ClothStatus, &ClothParticles, &ClothReadback)>,
    (mut clock, stats): (ResMut<ClothClock>, Res<ClothStats>),
    mut exit: MessageWriter<AppExit>,
) {
    clock.paused = clock.steps() >= STEPS;
    let mut heights = Vec::new();
    for (&mode, status, rest, readback) in &cloths {
        if let ClothStatus::Failed(problem) = status {
            eprintln!("error: {problem}");
            exit.write(AppExit::error());
        } else if readback.step() >= Some(STEPS) {
            let top = rest.positions.iter().zip(readback.positions()).filter(|it| it.0.z < -0.19);
            heights.push((mode, top.map(|it| it.1.y).fold(f32::MAX, f32::min)));
        }
    }
    if heights.len() == 2 {
        println!("{} dispatches a step. Heights in m: {heights:.3?}", stats.dispatches_per_step);
        let is_right = heights.iter().all(|it| (it.1 > 0.005) == (it.0 != SelfCollision::Off));
        exit.write(if is_right { AppExit::Success } else { AppExit::error() });
    }
}
