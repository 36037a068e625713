//! A flag in the wind: the shortest real use.

use bevy::prelude::*;
use bevy_drape::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ClothPlugin::default()))
        .insert_resource(ClothSettings::default().with_wind(Vec3::X * 8.0))
        .insert_resource(ClearColor(Color::srgb(0.5, 0.7, 0.9)))
        .add_systems(Startup, spawn)
        .run();
}

fn spawn(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    commands.spawn((
        Cloth::sheet(Vec2::new(1.5, 1.0), UVec2::new(46, 31)),
        Pins::edge(Vec3::NEG_X),
        MeshMaterial3d(materials.add(StandardMaterial {
            base_color: Color::srgb(0.8, 0.1, 0.1),
            perceptual_roughness: 0.9,
            ..default()
        })),
    ));

    commands.spawn((
        Mesh3d(meshes.add(Cylinder::new(0.02, 3.0))),
        MeshMaterial3d(materials.add(Color::WHITE)),
        Transform::from_xyz(-0.77, -0.95, 0.0),
    ));
    commands.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        Transform::from_xyz(-2.0, 1.5, 2.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    commands.spawn((Camera3d::default(), Transform::from_xyz(0.0, -0.2, 3.0)));
}
