//! Scenes that between them run every kernel of the CPU solver. The benchmark times them.

use bevy_math::{Affine3A, prelude::*};
use bytemuck::Zeroable;
use drape_core::{
    abi::{AttachmentConstraint, AttachmentTerm, Body, Eddy, GRAB, Zone},
    bake::Spring,
};

use crate::rig::{Mesh, Rig, SelfCollision, floor, limb, sphere};

pub struct Scene {
    pub name: &'static str,
    pub build: fn() -> Rig,
}

pub const SCENES: [Scene; 7] = [
    Scene { name: "curtain", build: curtain },
    Scene { name: "flag", build: flag },
    Scene { name: "colliders", build: colliders },
    Scene { name: "balloon", build: balloon },
    Scene { name: "particle heap", build: || heap(SelfCollision::Particles, 64) },
    Scene { name: "surface heap", build: || heap(SelfCollision::Surface, 32) },
    Scene { name: "untangling", build: untangling },
];

/// Stretch, bending, tethers and drag, and a search for contacts that finds none.
fn curtain() -> Rig {
    let mut rig = Rig::new(10);
    (rig.inputs.wind, rig.inputs.air_density) = (Vec3::new(0.5, 0.0, 2.0), 1.2);
    let sheet = Mesh::sheet(Vec2::splat(2.0), UVec2::splat(64));
    rig.add_pinned_cloth(&sheet, SelfCollision::Particles, |it| it.y > 0.99);
    rig
}

/// Eddies, a wind zone, guides, links, and the pull of tethers that tearing reads.
fn flag() -> Rig {
    let mut rig = Rig::new(10);
    (rig.inputs.wind, rig.inputs.air_density) = (Vec3::new(6.0, 0.0, 1.0), 1.2);
    rig.frame.eddies.extend(Vec3::AXES.map(|axis| Eddy {
        cycles_per_metre: 0.5 * axis,
        share: 0.2 * axis.yzx(),
        ..Zeroable::zeroed()
    }));
    rig.frame.wind_zones.push(Zone {
        rotation: Quat::IDENTITY.to_array(),
        radius: 0.5,
        per_fade: 4.0,
        wind: 3.0 * Vec3::Z,
        ..Zeroable::zeroed()
    });
    let mut sheet = Mesh::sheet(Vec2::new(1.5, 1.0), UVec2::new(72, 48));
    sheet.links.extend((0..70).map(|it| Spring { ends: [it, it + 2], compliance: 1e-3 }));
    let flag = rig.add_pinned_cloth(&sheet, SelfCollision::Off, |it| it.x < -0.749);
    let params = rig.params(flag);
    (params.is_guided, params.max_distance, params.backstop) = (1, 0.4, 0.3);
    (params.pull, params.can_tear) = (1.0, 1);
    rig
}

/// The broad phase, every kind of collider, and feature edges.
fn colliders() -> Rig {
    let mut rig = Rig::new(10);
    rig.add_cloth(&Mesh::level_sheet(2.0, 40, 0.45), SelfCollision::Off);
    rig.add_mesh_collider(&Mesh::ball(0.4, 3));
    rig.frame.colliders.extend([floor(), limb(Vec3::new(0.0, 0.15, 0.7), 0.05, 0.3)]);
    let beads = (0..5).map(|it| sphere(Vec3::new(0.7, 0.3, 0.3 * it as f32 - 0.6), 0.04));
    rig.frame.colliders.extend(beads);
    rig
}

/// Gas, shared wings, a grab, and a rigid body that the cloth pushes.
fn balloon() -> Rig {
    let mut rig = Rig::new(20);
    let balloon = rig.add_cloth(&Mesh::ball(0.3, 5).moved(0.52 * Vec3::Y), SelfCollision::Off);
    let params = rig.params(balloon);
    (params.gas_pressure, params.ambient_pressure) = (1050.0, 1000.0);
    let frame = &mut rig.frame;
    let particle = frame.cloths[balloon].packed.solver_index_of[0];
    frame.terms.push(AttachmentTerm { slot: 0, particle, share: 1.0 });
    let grab = AttachmentConstraint::new(GRAB, 0..1).aimed([Vec3::new(0.17, 0.6, 0.17); 2]);
    frame.attachments.push(AttachmentConstraint { longest_pull: f32::MAX, ..grab });
    frame.colliders.push(sphere(Vec3::ZERO, 0.2));
    let mut body = Body { id: 1, ..Body::new(Vec3::splat(0.05), Mat3::IDENTITY) };
    body.attach_colliders(&[(0, Vec3::ZERO)], &mut frame.colliders, &mut frame.parts);
    frame.bodies.push(body);
    rig
}

/// A leaning strip that folds up on the floor, with so many particles across.
fn heap(mode: SelfCollision, width: u32) -> Rig {
    let mut rig = Rig::new(16);
    let strip = Mesh::sheet(Vec2::new(0.5, 1.0), UVec2::new(width / 2, width));
    let lean = Mat3::from_cols(Vec3::X, Vec3::new(0.0, 1.0, 0.03), Vec3::Z);
    let strip = strip.mapped(Affine3A::from_mat3_translation(lean, 0.52 * Vec3::Y));
    rig.add_cloth(&strip, mode);
    rig.add_cloth(&strip.moved(Vec3::new(0.1, 0.0, 0.05)), mode);
    rig.frame.colliders.push(floor());
    rig
}

/// Two sheets that start crossed, and too few substeps to do without impact zones.
fn untangling() -> Rig {
    let mut rig = Rig::new(3);
    let upright = Mesh::sheet(Vec2::splat(0.6), UVec2::splat(16)).moved(Vec3::new(0.0, 0.4, 0.01));
    rig.add_cloth(&upright, SelfCollision::Surface);
    rig.add_cloth(&Mesh::level_sheet(0.8, 20, 0.15), SelfCollision::Surface);
    rig.frame.colliders.push(floor());
    rig
}
