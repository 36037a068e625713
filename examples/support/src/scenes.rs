//! The scenes of the gallery and the tests, as physics alone. [`crate::studio`] makes them visible.

use std::{
    f32::consts::FRAC_PI_2,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use bevy_drape::prelude::*;

/// The radius of the ball in [`sheet_over_sphere`], in m.
pub const BALL_RADIUS: f32 = 0.25;
/// The centre of that ball.
pub const BALL_CENTER: Vec3 = Vec3::new(0.0, 0.55, 0.0);
/// The scene file, within `assets`.
pub const SCENE_FILE: &str = "washing_line.scn.ron";

/// Marks the top entities of a scene, so that it can be cleared.
#[derive(Component, Default, Clone, Copy)]
pub struct InScene;

/// Makes an entity swing along Z and turn about Y. [`swing`] moves it.
#[derive(Component)]
pub struct Swinging {
    /// In m.
    pub amplitude: f32,
    /// In radians a second.
    pub spin: f32,
}

/// Turns a sheet to lie level at `height`, facing up.
pub fn level(height: f32) -> Transform {
    Transform::from_xyz(0.0, height, 0.0).with_rotation(Quat::from_rotation_x(-FRAC_PI_2))
}

/// Holds an upright sheet of this height just over the ground, tilted 5°.
pub fn on_its_edge(height: f32) -> Transform {
    Transform::from_xyz(0.0, 0.5 * height + 0.05, 0.0)
        .with_rotation(Quat::from_rotation_x(5_f32.to_radians()))
}

/// The ground, at a height of zero.
pub fn floor(world: &mut World) -> Entity {
    world.spawn((InScene, ClothCollider::plane())).id()
}

/// A 1 m sheet with `vertices` along each side, about to fall on a ball.
pub fn sheet_over_sphere(world: &mut World, vertices: u32) -> Entity {
    world.spawn((
        InScene,
        ClothCollider::sphere(BALL_RADIUS),
        Transform::from_translation(BALL_CENTER),
    ));
    let sheet = Cloth::sheet(Vec2::ONE, UVec2::splat(vertices));
    world.spawn((InScene, sheet, level(BALL_CENTER.y + BALL_RADIUS + 0.05))).id()
}

/// A level 1 m sheet, held by two adjacent corners.
pub fn hanging_sheet(world: &mut World, vertices: u32) -> Entity {
    let sheet = Cloth::sheet(Vec2::ONE, UVec2::splat(vertices));
    world.spawn((InScene, sheet, Pins::vertices([0, vertices - 1]), level(1.5))).id()
}

/// A strip of 1 cm cells about to fall on its edge: tilted 5°.
pub fn piling_strip(world: &mut World, vertices: UVec2) -> Entity {
    let size = (vertices - 1).as_vec2() * 0.01;
    world.spawn((InScene, Cloth::sheet(size, vertices), on_its_edge(size.y))).id()
}

/// Square sheets about to fall on each other, lowest first: each a side in m and its vertices.
pub fn stacked_sheets(world: &mut World, sheets: &[(f32, u32)]) -> Vec<Entity> {
    (1..)
        .zip(sheets)
        .map(|(layer, &(side, vertices))| {
            let mut place = level(0.12 * layer as f32);
            place.rotate_y(0.3 * layer as f32);
            world
                .spawn((InScene, Cloth::sheet(Vec2::splat(side), UVec2::splat(vertices)), place))
                .id()
        })
        .collect()
}

/// A pleated curtain that a capsule and a turning box pass through, to and fro.
pub fn swept_curtain(world: &mut World) -> Entity {
    let capsule = (ClothCollider::capsule(0.12, 0.35), Transform::from_xyz(-0.35, 0.4, 0.0));
    let cuboid = (ClothCollider::cuboid(Vec3::splat(0.25)), Transform::from_xyz(0.35, 0.35, 0.0));
    for (collider, spin) in [(capsule, 0.0), (cuboid, 1.0)] {
        world.spawn((InScene, collider, Swinging { amplitude: 0.7, spin }));
    }
    let along_x = Quat::from_rotation_z(FRAC_PI_2);
    let rail = Transform::from_xyz(0.0, 1.225, -0.3).with_rotation(along_x);
    world.spawn((InScene, ClothCollider::capsule(0.012, 1.6), rail));

    let curtain = Cloth::sheet(Vec2::new(2.4, 1.1), UVec2::new(97, 39));
    let pins = Pins::edge(Vec3::Y).with_gather(0.4);
    world.spawn((InScene, curtain, pins, Transform::from_xyz(0.0, 0.65, -0.3))).id()
}

/// Moves everything [`Swinging`]. Add it to `FixedUpdate`.
pub fn swing(
    mut movers: Query<(&Swinging, &mut Transform)>,
    clock: Res<ClothClock>,
    time: Res<Time<Fixed>>,
) {
    let seconds = clock.steps() as f32 * time.timestep().as_secs_f32();
    for (swinging, mut transform) in &mut movers {
        transform.translation.z = swinging.amplitude * seconds.cos();
        transform.rotation = Quat::from_rotation_y(swinging.spin * seconds);
    }
}

/// Capes of 13×21 vertices, ten to a row, held level by their top edges.
pub fn capes(world: &mut World, count: u32) {
    let cape = (Cloth::sheet(Vec2::new(0.6, 1.0), UVec2::new(13, 21)), Pins::above(0.5));
    for index in 0..count {
        let place = 2.5 * Vec3::new((index % 10) as f32, 1.0, (index / 10) as f32);
        world.spawn((InScene, cape.clone(), level(0.0).with_translation(place)));
    }
}

/// The project's `assets`, which Bevy finds by itself only under `cargo run`. A site has them beside its page.
const ASSETS: &str = match cfg!(target_arch = "wasm32") {
    true => "assets",
    false => concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets"),
};

/// Loads from the project's `assets`.
pub fn assets() -> AssetPlugin {
    AssetPlugin {
        file_path: ASSETS.into(),
        // A browser logs an error for each `.meta` file that it does not find.
        #[cfg(target_arch = "wasm32")]
        meta_check: bevy::asset::AssetMetaCheck::Never,
        // The gallery opens users' own files.
        unapproved_path_mode: bevy::asset::UnapprovedPathMode::Allow,
        ..default()
    }
}

/// Says that the app loads from another folder than that of [`assets`].
#[derive(Resource)]
pub struct OtherAssets;

/// The path by which this app finds one of the project's assets.
pub fn own_asset(world: &World, name: &str) -> PathBuf {
    Path::new(if world.contains_resource::<OtherAssets>() { ASSETS } else { "" }).join(name)
}

/// Starts loading [`SCENE_FILE`].
#[cfg(feature = "renderer")]
pub fn scene_file(world: &mut World) -> Entity {
    let file = world.resource::<AssetServer>().load(own_asset(world, SCENE_FILE));
    world.spawn((InScene, DynamicWorldRoot(file))).id()
}

/// Marks what the camera should keep in view.
#[derive(Component)]
pub struct Followed;
