//! A boat that its sail drives, as physics and paint. It needs [`GamesPlugin`](crate::games::GamesPlugin).

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_drape::prelude::*;

use crate::{
    grid::Grid,
    looks::{Dye, Painted, Pattern, Water},
    props,
    scenes::{Followed, InScene, level},
};

/// In kg.
pub const BOAT_MASS: f32 = 120.0;
/// In m/s: from astern, and a little from one side.
pub const WIND: Vec3 = Vec3::new(8.0, 0.0, 2.5);
/// In m: the height of the deck over the water.
const FREEBOARD: f32 = 0.3;
/// In m: the distance between buoys, and that after which the boat is shifted back to the origin.
const BUOY_SPACING: f32 = 4.0;
const LEG: f32 = 6.0 * BUOY_SPACING;

const PALE_WOOD: Srgba = Srgba::rgb(0.78, 0.63, 0.42);
const BRASS: Srgba = Srgba::rgb(0.95, 0.72, 0.2);
const ORANGE: Srgba = Srgba::rgb(0.9, 0.35, 0.12);

/// Marks a hull that the water bears and brakes.
#[derive(Component)]
pub struct Hull;

/// The boat's entities.
#[expect(missing_docs, reason = "the names say it")]
pub struct Boat {
    pub hull: Entity,
    pub sail: Entity,
    pub flag: Entity,
    pub tablecloth: Entity,
}

/// Spawns the boat, which heads along +X, and its water. `cell` is the side of a cloth's cells in m.
pub fn boat(world: &mut World, cell: f32) -> Boat {
    world.spawn((InScene, ClothCollider::plane(), Water));
    for (index, side) in (-4..11).flat_map(|it| [(it, -2.6), (it, 3.4)]) {
        let place = Transform::from_xyz(BUOY_SPACING * index as f32, 0.02, side);
        world.spawn((InScene, ClothCollider::sphere(0.11), Painted(ORANGE), place));
    }

    let outline = [(-1.9, 0.6), (-0.6, 0.8), (0.7, 0.7), (1.5, 0.4), (2.1, 0.0)];
    let corners = outline.into_iter().flat_map(|(x, z)| {
        [z, -z]
            .map(|z| [Vec3::new(x, 0.0, z), Vec3::new(0.85 * x, -0.5, 0.6 * z)])
            .into_iter()
            .flatten()
    });
    let shape = Collider::convex_hull(corners.collect()).expect("the hull has a volume");
    let mass = (
        Mass(BOAT_MASS),
        AngularInertia::new(Vec3::new(60.0, 160.0, 160.0)),
        CenterOfMass(Vec3::NEG_Y * 0.2),
    );
    let afloat = (GravityScale(0.0), TransformInterpolation);
    let place = (Transform::from_xyz(0.0, FREEBOARD, 0.0), Visibility::default());
    let hull = world.spawn((InScene, Hull, Followed, RigidBody::Dynamic, mass, afloat, place)).id();
    world.spawn((shape, Visibility::Hidden, ChildOf(hull)));

    let sail = rigging(world, hull, cell);
    let staff = Vec3::new(0.55, 3.35, 0.0);
    let (cloth, hoist, mut place) = props::flag(Vec2::new(0.72, 0.4), 0.6 * cell);
    place.translation += staff + Vec3::new(0.045, -0.2, 0.0);
    let flag = world
        .spawn((
            cloth,
            hoist.attached_to(hull),
            Pattern::Border.dyed(Dye::Saffron),
            place,
            ChildOf(hull),
        ))
        .id();
    Boat { hull, sail, flag, tablecloth: cabin(world, hull, cell) }
}

fn spar(world: &mut World, hull: Entity, [foot, top]: [Vec3; 2], radius: f32) {
    let turned = Quat::from_rotation_arc(Vec3::Y, (top - foot).normalize());
    let place = Transform::from_translation(foot.midpoint(top)).with_rotation(turned);
    world.spawn((
        ClothCollider::capsule(radius, foot.distance(top)),
        Painted(PALE_WOOD),
        place,
        ChildOf(hull),
    ));
}

/// A rope with some `slack`, as a share of its span, that is tied to the hull at both ends.
fn rope(world: &mut World, hull: Entity, [from, to]: [Vec3; 2], slack: f32) -> Entity {
    const LINKS: u32 = 20;
    let sag = from.distance(to) * (0.375 * slack).sqrt();
    let down = Vec3::NEG_Y.reject_from(to - from).normalize();
    let points = (0..=LINKS)
        .map(|it| it as f32 / LINKS as f32)
        .map(|it| from.lerp(to, it) + 4.0 * sag * it * (1.0 - it) * down);
    let links = ClothConstraints::from_links((0..LINKS).map(|it| Link::new(it, it + 1)));
    let ends = Pins::vertices([0, LINKS]).attached_to(hull);
    let particles = ClothParticles::new(points).with_mass_each(0.01);
    world
        .spawn((
            particles,
            links,
            ends,
            SelfCollision::Off,
            Painted(Srgba::gray(0.12)),
            ChildOf(hull),
        ))
        .id()
}

/// The mast, its yard and ropes, and a lantern on the backstay. It gives the sail.
fn rigging(world: &mut World, hull: Entity, cell: f32) -> Entity {
    let head = Vec3::new(0.55, 2.85, 0.0);
    spar(world, hull, [head.with_y(0.0), head.with_y(3.4)], 0.035);
    for side in [-0.75, 0.75] {
        rope(world, hull, [head, Vec3::new(-0.1, 0.01, side)], 0.001);
    }
    let backstay = rope(world, hull, [head, Vec3::new(-1.75, 1.32, 0.0)], 0.02);
    let hook =
        ClothAttachment::new(backstay, ClothPoint::vertex(11)).with_offset(Vec3::NEG_Y * 0.06);
    let lantern = Mesh3d(world.add_asset(Capsule3d::new(0.04, 0.05)));
    world.spawn((hook, lantern, Painted(BRASS), ChildOf(hull)));

    // The sail is cut with a belly. Its head is laced to the yard, and two sheets hold its clews.
    let size = Vec2::new(2.3, 1.9);
    let vertices = (size / (1.5 * cell)).round().as_uvec2() + 1;
    let mut grid = Grid::new(size, vertices);
    for (position, uv) in grid.positions.iter_mut().zip(&grid.uvs) {
        let fullness = 4.0 * uv * (1.0 - uv);
        position.z = 0.25 * fullness.y + 0.25 * fullness.x * uv.y.sqrt();
    }
    let place = Transform::from_xyz(0.66, 1.75, 0.0).with_rotation(Quat::from_rotation_y(1.35));
    spar(
        world,
        hull,
        [-1.25, 1.25].map(|x| place.transform_point(Vec3::new(x, 0.97, -0.03))),
        0.025,
    );
    let last = vertices.element_product() - 1;
    let clews = [last + 1 - vertices.x, last]
        .map(|it| (it, place.transform_point(grid.positions[it as usize])));
    let head = Pins::vertices(0..vertices.x).attached_to(hull);
    let sail = Cloth::from_mesh(world.add_asset(grid.mesh()));
    let sail = world
        .spawn((
            sail,
            head,
            Fabric::CANVAS,
            Pattern::Stripes.dyed(Dye::Madder),
            place,
            ChildOf(hull),
        ))
        .id();
    for (vertex, clew) in clews {
        let cleat = Vec3::new(0.2, 0.01, 0.72_f32.copysign(clew.z));
        let sheet = ClothGrab::new(sail, ClothPoint::vertex(vertex).with_radius(0.2))
            .with_line(clew.distance(cleat) + 0.1);
        world.spawn((sheet, Transform::from_translation(cleat), ChildOf(hull)));
    }
    sail
}

/// A roof on four posts, whose shelter stands for glass walls, and a table. It gives the tablecloth.
fn cabin(world: &mut World, hull: Entity, cell: f32) -> Entity {
    let (middle, size) = (Vec3::new(-1.1, 0.0, 0.0), Vec3::new(1.3, 1.25, 1.15));
    let mut add = |collider: ClothCollider, height: f32| {
        let place = Transform::from_translation(middle.with_y(height));
        world.spawn((collider, Painted(PALE_WOOD), place, ChildOf(hull)));
    };
    add(ClothCollider::cuboid(size.with_y(0.04) + Vec3::new(0.12, 0.0, 0.12)), size.y);
    add(ClothCollider::cuboid(Vec3::new(0.55, 0.03, 0.55)), 0.55);
    add(ClothCollider::capsule(0.04, 0.45), 0.26);
    for corner in [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]] {
        let foot = middle + 0.5 * size * Vec3::new(corner[0], 0.0, corner[1]);
        spar(world, hull, [foot, foot.with_y(size.y - 0.03)], 0.02);
    }
    let shelter = WindZone::cuboid(size, Vec3::ZERO).with_shelter(1.0);
    world.spawn((shelter, Transform::from_translation(middle.with_y(0.5 * size.y)), ChildOf(hull)));
    let cloth = Cloth::sheet(Vec2::splat(0.9), UVec2::splat((0.9 / (0.6 * cell)) as u32 + 1));
    let place = level(0.0).with_translation(middle.with_y(0.58));
    world.spawn((cloth, Pattern::Gingham.dyed(Dye::Indigo), place, ChildOf(hull))).id()
}

/// The water: it bears the hull, rights it, keeps it on its course and brakes it.
pub(crate) fn float_hulls(mut hulls: Query<Forces, With<Hull>>) {
    for mut hull in &mut hulls {
        let (place, velocity) = (hull.position().0, hull.linear_velocity());
        let drag = Vec3::new(0.12 * velocity.x.abs(), 4.0, 5.0) * velocity;
        hull.apply_linear_acceleration(
            Vec3::new(0.0, 30.0 * (FREEBOARD - place.y), -2.0 * place.z) - drag,
        );
        let righting = -hull.rotation().0.to_scaled_axis() * Vec3::new(12.0, 6.0, 20.0);
        hull.apply_angular_acceleration(righting - 3.0 * hull.angular_velocity());
    }
}

/// Shifts a boat back to the origin by a whole number of buoys, as an open world does.
pub(crate) fn shift_hulls(
    mut commands: Commands,
    mut hulls: Query<(Entity, &mut Transform), With<Hull>>,
) {
    for (hull, mut place) in hulls.iter_mut().filter(|it| it.1.translation.x > LEG) {
        place.translation.x -= LEG;
        commands.entity(hull).insert(ClothTeleport::KeepShape);
    }
}
