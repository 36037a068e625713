//! The solver's data as it lies in memory. `gpu/types.wgsl` declares the same records and explains
//! their fields.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use bytemuck::{Pod, Zeroable};

use crate::cloth::authoring::{ClothCollider, ClothColliderShape, Fabric, SelfCollision};

/// Particles in a workgroup. Each cloth takes whole blocks, so a workgroup serves one cloth.
pub(crate) const BLOCK: u32 = 64;
/// A missing tether or anchor.
pub(crate) const NONE: u32 = u32::MAX;
/// A particle's index within its patch takes ten bits; all ones is a missing wing.
pub(crate) const NO_WING: u32 = 0x3ff;
/// The most particles in one place that self-collision takes on. `strays.wgsl` has the same number.
pub(crate) const WORK_LIMIT: u32 = 512;
/// The bits of [`Summary::cuts`].
pub(crate) const CUT_CROWDED: u32 = 1;
pub(crate) const CUT_FAST: u32 = 2;
/// The size of a `Carry`, which only the shaders read.
pub(crate) const CARRY_BYTES: u64 = 96;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Particle {
    pub position: Vec3,
    pub inverse_mass: f32,
    pub velocity: Vec3,
    pub size: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Rest {
    pub position: Vec3,
    pub cloth_tag: u32,
    pub tether_pins: [u32; 2],
    pub tether_lengths: [f32; 2],
    pub fan: u32,
    pub anchor: u32,
    pub size: f32,
    pub mass: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedElement {
    pub shape: [f32; 4],
    pub rest_angles: Vec3,
    pub corners: u32,
    pub hinge_diagonal: Vec3,
    pub wings: u32,
    pub hinge_coupling: Vec3,
    pub is_link: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedPatch {
    pub cloth: u32,
    pub first_member: u32,
    pub member_count: u32,
    pub color_count: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Summary {
    pub low: Vec3,
    pub top_speed: f32,
    pub high: Vec3,
    pub largest_size: f32,
    pub velocity_sum: Vec3,
    pub cuts: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClothState {
    pub origin: IVec3,
    pub approach: f32,
    pub next_origin: IVec3,
    pub padding: u32,
    pub summary: Summary,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClothParams {
    pub stretch_compliance: Vec3,
    pub bending_compliance: f32,
    pub first_particle: u32,
    pub particle_count: u32,
    pub first_element: u32,
    pub first_word: u32,
    pub first_anchor: u32,
    pub is_running: u32,
    pub self_collides: u32,
    pub mass_scale: f32,
    pub thickness: f32,
    pub friction: f32,
    pub damping: f32,
    pub drag: f32,
    pub strain_per_metre: f32,
    pub longest_tether: f32,
    pub padding: [u32; 2],
}

impl ClothParams {
    /// Keeps compliances finite in `f32` after the division by the substep's square.
    const LEAST_STIFFNESS: f32 = 1e-12;
    /// The hash's coarsest cells are 2,048 m.
    const GREATEST_THICKNESS: f32 = 1000.0;

    /// Sets the cloth running with a fabric that has passed its check.
    pub fn run(
        &mut self,
        fabric: &Fabric,
        mode: SelfCollision,
        own_density: Option<f32>,
        gravity: Vec3,
    ) {
        let stiffness =
            Vec3::new(fabric.weft_stiffness, fabric.warp_stiffness, fabric.shear_stiffness);
        self.stretch_compliance = stiffness.max(Vec3::splat(Self::LEAST_STIFFNESS)).recip();
        self.bending_compliance = fabric.bending.max(Self::LEAST_STIFFNESS).recip();
        self.is_running = 1;
        self.self_collides = u32::from(mode != SelfCollision::Off);
        self.mass_scale = if own_density.is_some() { 1.0 } else { fabric.density };
        self.thickness = fabric.thickness.min(Self::GREATEST_THICKNESS);
        self.friction = fabric.friction;
        self.damping = fabric.damping;
        self.drag = fabric.drag;
        let weight = own_density.unwrap_or(fabric.density) * gravity.length();
        self.strain_per_metre = weight * self.stretch_compliance.xy().max_element();
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StepInputs {
    pub gravity: Vec3,
    pub seconds: f32,
    pub wind: Vec3,
    pub air_density: f32,
    pub substeps: u32,
    pub first_anchor: u32,
    pub first_collider: u32,
    pub collider_count: u32,
}

impl StepInputs {
    pub fn substep_seconds(&self) -> f32 {
        self.seconds / self.substeps as f32
    }
}

/// An affine map whose translation is split into whole metres and the rest.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pose {
    pub linear: [[f32; 4]; 3],
    offset: [f32; 4],
    origin: [i32; 4],
}

impl From<DAffine3> for Pose {
    fn from(affine: DAffine3) -> Self {
        let (origin, offset) = split_metres(affine.translation);
        Self {
            linear: [0, 1, 2].map(|axis| affine.matrix3.col(axis).as_vec3().extend(0.0).to_array()),
            offset: offset.extend(0.0).to_array(),
            origin: origin.extend(0).to_array(),
        }
    }
}

impl Pose {
    /// Where `point` goes, measured from `origin`.
    pub fn apply(&self, point: Vec3, origin: IVec3) -> Vec3 {
        let [x, y, z] = self.linear.map(|column| Vec3::from_slice(&column));
        let metres = IVec3::from_slice(&self.origin).wrapping_sub(origin).as_vec3();
        Mat3::from_cols(x, y, z) * point + (Vec3::from_slice(&self.offset) + metres)
    }
}

pub(super) fn split_metres(position: DVec3) -> (IVec3, Vec3) {
    let origin = position.round().as_ivec3();
    (origin, (position - origin.as_dvec3()).as_vec3())
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SweptCollider {
    pub rotation: [f32; 4],
    pub origin: IVec3,
    pub is_plane: u32,
    pub offset: Vec3,
    pub friction: f32,
    pub travel: Vec3,
    pub radius: f32,
    pub turn: Vec3,
    padding: u32,
    pub half_size: [f32; 4],
}

impl SweptCollider {
    /// A collider that moves from `start` to `end` during one step.
    pub fn new(collider: &ClothCollider, start: &Transform, end: &Transform) -> Self {
        let scale = end.scale.abs();
        let (half_size, radius) = match collider.shape {
            ClothColliderShape::Plane => (Vec3::ZERO, 0.0),
            ClothColliderShape::Sphere { radius } => (Vec3::ZERO, radius * scale.max_element()),
            ClothColliderShape::Capsule { radius, length } => {
                (Vec3::Y * 0.5 * length * scale.y, radius * scale.xz().max_element())
            }
            ClothColliderShape::Cuboid { size } => (0.5 * size * scale, 0.0),
        };
        let turn = end.rotation * start.rotation.inverse();
        let shorter_turn = if turn.w < 0.0 { -turn } else { turn };
        let (origin, offset) = split_metres(start.translation.as_dvec3());
        Self {
            rotation: start.rotation.to_array(),
            origin,
            is_plane: u32::from(collider.shape == ClothColliderShape::Plane),
            offset,
            friction: collider.friction.unwrap_or(-1.0),
            travel: end.translation - start.translation,
            radius,
            // The product of a rotation and its inverse is not exactly the identity.
            turn: if start.rotation == end.rotation {
                Vec3::ZERO
            } else {
                shorter_turn.to_scaled_axis()
            },
            padding: 0,
            half_size: half_size.extend(0.0).to_array(),
        }
    }

    /// How far any point of the surface moves, in m. For a plane, the point at its centre.
    pub fn sweep(&self) -> f32 {
        self.travel.length() + self.turn.length() * Vec3::from_slice(&self.half_size).length()
    }
}
