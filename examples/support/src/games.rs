//! The scenes with rigid bodies, as physics alone. They need [`GamesPlugin`].

use std::f32::consts::TAU;

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_drape::prelude::*;

use crate::{
    boat::{float_hulls, shift_hulls},
    grid::{Grid, triangle_mesh},
    looks::Netting,
    props::pole,
    scenes::{Followed, InScene},
    showpieces,
};

/// The mass of the ball in [`goal`], in kg.
pub const FOOTBALL_MASS: f32 = 0.43;
/// The mass of the crate in [`parachute`], in kg.
pub const CARGO_MASS: f32 = 0.5;
/// The radius of that canopy's rim, in m.
pub const CANOPY_RADIUS: f32 = 0.7;

/// Avian, and the systems that play these scenes.
pub struct GamesPlugin;

impl Plugin for GamesPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(PhysicsPlugins::default())
            .add_systems(Update, showpieces::raise_flags)
            .add_systems(FixedFirst, wait_for_cloth.before(ClothSystems::Push))
            .add_systems(
                FixedUpdate,
                (kick_balls, float_hulls, shift_hulls, showpieces::play)
                    .run_if(|time: Res<Time<Physics>>| !time.is_paused()),
            );
    }
}

/// Bodies would fall through cloth that is paused or still to come.
fn wait_for_cloth(mut time: ResMut<Time<Physics>>, clock: Res<ClothClock>) {
    if clock.is_running() { time.unpause() } else { time.pause() }
}

/// Has a ball kicked at the goal every few seconds.
#[derive(Component, Default)]
struct Football {
    ticks: u32,
}

/// The ground for Avian's bodies, at a height of zero.
pub fn ground(world: &mut World) -> Entity {
    let shapes = (Collider::half_space(Vec3::Y), ClothCollider::plane());
    world.spawn((InScene, RigidBody::Static, shapes)).id()
}

/// A goal 2.4 m wide, and a ball that is kicked into it. It gives the net and the ball.
pub fn goal(world: &mut World) -> [Entity; 2] {
    let (width, height, depth) = (2.4, 1.4, 0.9);
    let corner = |side: f32, y: f32, z: f32| Vec3::new(0.5 * width * side, y, z);
    for side in [-1.0, 1.0] {
        pole(world, corner(side, 0.0, 0.0), corner(side, height, 0.0));
        pole(world, corner(side, 0.0, 0.0), corner(side, 0.0, -depth));
    }
    pole(world, corner(-1.0, height, 0.0), corner(1.0, height, 0.0));

    // The net runs from the bar back and down to the ground, with slack, and closes in to the posts.
    let vertices = UVec2::new(49, 33);
    let mut net = Grid::new(Vec2::ONE, vertices).with_diagonals(|it| it.element_sum() % 2 == 0);
    for (position, uv) in net.positions.iter_mut().zip(&net.uvs) {
        let across = 2.0 * uv.x - 1.0;
        let belly = (1.0 - across.powi(4)) * (1.0 - (1.0 - uv.y).powi(2));
        let side = across * (1.25 - 0.25 * across.powi(4));
        *position = corner(side, 0.02 + (height - 0.02) * (1.0 - uv.y), -0.03 - depth * belly);
    }
    let is_border = |&it: &u32| {
        let place = UVec2::new(it % vertices.x, it / vertices.x);
        place.cmpeq(UVec2::ZERO).any() || place.cmpeq(vertices - 1).any()
    };
    let pins = Pins::vertices((0..vertices.element_product()).filter(is_border));
    let mesh = Cloth::from_mesh(world.add_asset(net.mesh()));
    let twine = Fabric::CANVAS.with_drag(0.3).with_lift(0.3);
    let net = world.spawn((InScene, Netting, mesh, pins, twine, SelfCollision::Off)).id();

    let ball = (
        RigidBody::Dynamic,
        Collider::sphere(0.11),
        Mass(FOOTBALL_MASS),
        AngularDamping(1.0),
        TransformInterpolation,
    );
    let place = Transform::from_xyz(0.0, 0.11, 3.0);
    [net, world.spawn((InScene, ball, Restitution::new(0.6), Football::default(), place)).id()]
}

fn kick_balls(
    mut balls: Query<(&mut Football, &mut Transform, &mut LinearVelocity, &mut AngularVelocity)>,
) {
    const TICKS_PER_KICK: u32 = 200;
    for (mut ball, mut place, mut velocity, mut spin) in &mut balls {
        ball.ticks += 1;
        if ball.ticks % TICKS_PER_KICK == 20 {
            let aside = (2.4 * (ball.ticks / TICKS_PER_KICK) as f32 + 0.4).sin();
            *place = Transform::from_xyz(0.0, 0.11, 3.0);
            (velocity.0, spin.0) = (Vec3::new(2.2 * aside, 3.8, -11.0), Vec3::ZERO);
        }
    }
}

/// A shallow dome with a vent, as rings of six more vertices each. The rim's come last.
fn canopy_mesh(rings: u32) -> Mesh {
    let first_of = |ring: u32| 3 * ring * (ring - 1);
    let vertex = |ring: u32, index: u32| first_of(ring) + index % (6 * ring);
    let (mut positions, mut uvs, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
    for ring in 1..=rings {
        let (sine, cosine) = (1.1 * ring as f32 / rings as f32).sin_cos();
        let scale = CANOPY_RADIUS / 1.1_f32.sin();
        for index in 0..6 * ring {
            let around = Vec2::from_angle(TAU * index as f32 / (6 * ring) as f32);
            let height = cosine - 1.1_f32.cos();
            positions.push(scale * Vec3::new(sine * around.x, height, -sine * around.y));
            uvs.push(Vec2::new(0.5, 0.5 + 0.5 * ring as f32 / rings as f32));
            if ring < rings {
                let outer = index + index / ring;
                let [own, next] = [index, index + 1].map(|it| vertex(ring, it));
                let [out, beyond] = [outer, outer + 1].map(|it| vertex(ring + 1, it));
                triangles.push([own, beyond, next]);
                triangles.push([own, out, beyond]);
                if (index + 1) % ring == 0 {
                    triangles.push([next, beyond, vertex(ring + 1, outer + 2)]);
                }
            }
        }
    }
    triangle_mesh(positions, &triangles).with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
}

/// A crate at `height`, on twelve lines from a canopy of an even number of `rings`. It gives both.
pub fn parachute(world: &mut World, height: f32, rings: u32) -> [Entity; 2] {
    let drop = 1.7;
    let canopy = Cloth::from_mesh(world.add_asset(canopy_mesh(rings)));
    // Lift and stiffness stand in for the air that a real canopy traps, which holds its skirt open.
    let nylon = Fabric::SILK.with_damping(0.0).with_lift(2.5).with_bending(3e-3);
    let canopy =
        world.spawn((InScene, canopy, nylon, Transform::from_xyz(0.0, height + drop, 0.0))).id();

    let body = (
        RigidBody::Dynamic,
        Collider::cuboid(0.22, 0.22, 0.22),
        Mass(CARGO_MASS),
        TransformInterpolation,
    );
    let cargo = world.spawn((InScene, Followed, body, Transform::from_xyz(0.0, height, 0.0))).id();
    let hook = Transform::from_xyz(0.0, 0.11, 0.0);
    for line in 0..12 {
        let point = ClothPoint::vertex(3 * rings * (rings - 1) + line * rings / 2);
        let grab = ClothGrab::new(canopy, point).with_line(CANOPY_RADIUS.hypot(drop - 0.11));
        world.spawn((grab, hook, ChildOf(cargo)));
    }
    [canopy, cargo]
}
