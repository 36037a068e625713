//! The solver's data as it lies in memory. `gpu/types.wgsl` declares the same records and explains
//! their fields.

use bevy_math::{Affine3A, prelude::*};
use bytemuck::{Pod, Zeroable};

/// Particles in a workgroup. Each cloth takes whole blocks, so a workgroup serves one cloth.
pub const BLOCK: u32 = 64;
/// The most substeps that a step can have.
pub const MAX_SUBSTEPS: u32 = 1000;
/// A missing tether or anchor.
pub const NONE: u32 = u32::MAX;
/// In place of the second tether of a particle that a tear has parted from every pin. Its cloth's wearer
/// no longer carries it.
pub const TORN_OFF: u32 = NONE - 1;
/// A particle's index within its patch takes ten bits; all ones is a missing wing.
pub const NO_WING: u32 = 0x3ff;
/// The most particles in one place that self-collision takes on. `strays.wgsl` has the same number.
pub const WORK_LIMIT: u32 = 512;
/// The bits of [`Summary::cuts`].
pub const CUT_CROWDED: u32 = 1;
pub const CUT_FAST: u32 = 2;
pub const CUT_TANGLED: u32 = 4;
pub const CUT_HELD: u32 = 8;
/// The size of a `Carry`, which only the shaders declare.
pub const CARRY_BYTES: u64 = 160;
/// A `Carry` as rows of four words, and the row and column of `recent_motion` and `crowding`, which snapshots keep.
pub type CarryWords = [[f32; 4]; CARRY_BYTES as usize / 16];
pub const CARRY_MEMORY: [(usize, usize); 4] = [(4, 0), (4, 1), (4, 2), (1, 3)];
/// The kinds of step, and of the cloths that take them.
pub const LIVE: u32 = 1;
pub const SETTLING: u32 = 2;
pub const DISTANT: u32 = 3;
/// In m/s: cloth this fast has blown up. `types.wgsl` has the same number.
pub const RUNAWAY_SPEED: f32 = 1e6;
/// Above this many bits of a first tether's pin, 255 stands for a tether wholly along the weft.
pub const PIN_BITS: u32 = 24;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub position: Vec3,
    pub inverse_mass: f32,
    pub velocity: Vec3,
    pub size: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rest {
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
pub struct PackedElement {
    pub shape: [f32; 4],
    pub rest_angles: Vec3,
    pub corners: u32,
    pub hinge_diagonal: Vec3,
    pub wings: u32,
    pub hinge_coupling: Vec3,
    pub is_link: u32,
}

impl PackedElement {
    /// Three corners and three wings, as members of the patch. A link has two corners.
    pub fn members(&self) -> [u32; 6] {
        let count = if self.is_link != 0 { 2 } else { 6 };
        std::array::from_fn(|k| match k < count {
            true => [self.corners, self.wings][k / 3] >> (k % 3 * 10) & NO_WING,
            false => NO_WING,
        })
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PackedPatch {
    pub cloth: u32,
    pub first_member: u32,
    pub member_count: u32,
    pub color_count: u32,
}

/// Snapshots store its floats before `cuts` as they lie here.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    pub low: Vec3,
    pub top_speed: f32,
    pub high: Vec3,
    pub largest_size: f32,
    pub velocity_sum: Vec3,
    pub cuts: u32,
    pub contacts: f32,
    pub padding: [u32; 3],
}

impl Summary {
    pub fn has_blown_up(&self) -> bool {
        !(self.low + self.high + self.velocity_sum).is_finite() || self.top_speed >= RUNAWAY_SPEED
    }

    pub fn moved_by(self, motion: Affine3A) -> Self {
        let center = motion.transform_point3(self.low.midpoint(self.high));
        let half_size = 0.5 * (motion.matrix3.abs() * (self.high - self.low));
        let velocity_sum = motion.transform_vector3(self.velocity_sum);
        Self { low: center - half_size, high: center + half_size, velocity_sum, ..self }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ClothState {
    pub origin: IVec3,
    pub approach: f32,
    pub next_origin: IVec3,
    pub padding: u32,
    pub summary: Summary,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ClothParams {
    pub stretch_compliance: Vec3,
    pub bending_compliance: f32,
    pub strain_per_metre: Vec2,
    pub layers: Layers,
    pub first_particle: u32,
    pub particle_count: u32,
    pub first_element: u32,
    pub first_word: u32,
    pub first_anchor: u32,
    pub step_kind: u32,
    pub self_collides: u32,
    pub mass_scale: f32,
    pub thickness: f32,
    pub friction: f32,
    pub damping: f32,
    pub drag: f32,
    pub lift_ratio: f32,
    pub longest_tether: f32,
    pub tether_stiffness: f32,
    pub gas_pressure: f32,
    pub ambient_pressure: f32,
    pub rest_volume: f32,
    pub first_guide: u32,
    pub anchor_count: u32,
    pub first_field: u32,
    pub is_guided: u32,
    pub max_distance: f32,
    pub backstop: f32,
    pub pull: f32,
    pub surface_thickness: f32,
    pub family: u32,
    pub can_tear: u32,
    pub carrier: u32,
    pub home_particle: u32,
    pub padding: [u32; 2],
}

/// A bit for each layer that a cloth or a collider is in, and one for each that it accepts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Layers(pub [u32; 2]);

impl Layers {
    pub fn touch(self, other: Self) -> bool {
        self.0[0] & other.0[1] != 0 && self.0[1] & other.0[0] != 0
    }
}

impl ClothParams {
    /// Without the fields that change as other cloths come and go.
    pub fn apart_from_its_place(self) -> Self {
        Self {
            first_particle: 0,
            first_element: 0,
            first_word: 0,
            first_anchor: 0,
            family: 0,
            carrier: 0,
            ..self
        }
    }

    pub fn has_surface(&self) -> bool {
        self.surface_thickness > 0.0
    }

    /// Whether it collides with another cloth.
    pub fn touches(&self, other: &Self) -> bool {
        self.layers.touch(other.layers) && self.family != other.family
    }

    pub fn is_inflated(&self) -> bool {
        self.gas_pressure > 0.0
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StepInputs {
    pub gravity: Vec3,
    pub seconds: f32,
    pub wind: Vec3,
    pub air_density: f32,
    pub substeps: u32,
    pub first_anchor: u32,
    pub first_collider: u32,
    pub collider_count: u32,
    pub collider_stride: f32,
    pub has_feature_edges: u32,
    pub first_zone: u32,
    pub zone_count: u32,
    pub first_eddy: u32,
    pub eddy_count: u32,
    pub kind: u32,
    pub pin_stride: f32,
    pub first_attachment: u32,
    pub attachment_count: u32,
    pub first_body: u32,
    pub body_count: u32,
}

impl StepInputs {
    pub fn substep_seconds(&self) -> f32 {
        self.seconds / self.substeps as f32
    }

    pub fn has_uneven_wind(&self) -> bool {
        self.zone_count + self.eddy_count > 0
    }
}
