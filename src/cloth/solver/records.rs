//! The solver's data as it lies in memory. `gpu/types.wgsl` declares the same records and explains
//! their fields.

use bevy::{math::Affine3A, prelude::*};
use bytemuck::{Pod, Zeroable};

pub(super) use super::pose::split_metres;
pub(crate) use super::pose::{Jump, Pose};
use crate::cloth::authoring::{ClothGuide, ClothLayers, Fabric, Pressure, SelfCollision};

/// Particles in a workgroup. Each cloth takes whole blocks, so a workgroup serves one cloth.
pub(crate) const BLOCK: u32 = 64;
/// A missing tether or anchor.
pub(crate) const NONE: u32 = u32::MAX;
/// In place of the second tether of a particle that a tear has parted from every pin. Its cloth's wearer
/// no longer carries it.
pub(crate) const TORN_OFF: u32 = NONE - 1;
/// A particle's index within its patch takes ten bits; all ones is a missing wing.
pub(crate) const NO_WING: u32 = 0x3ff;
/// The most particles in one place that self-collision takes on. `strays.wgsl` has the same number.
pub(crate) const WORK_LIMIT: u32 = 512;
/// The bits of [`Summary::cuts`].
pub(crate) const CUT_CROWDED: u32 = 1;
pub(crate) const CUT_FAST: u32 = 2;
pub(crate) const CUT_TANGLED: u32 = 4;
pub(crate) const CUT_HELD: u32 = 8;
/// The size of a `Carry`, which only the shaders declare.
pub(crate) const CARRY_BYTES: u64 = 160;
/// A `Carry` as rows of four words, and the row and column of `recent_motion` and `crowding`, which snapshots keep.
pub(crate) type CarryWords = [[f32; 4]; CARRY_BYTES as usize / 16];
pub(crate) const CARRY_MEMORY: [(usize, usize); 4] = [(4, 0), (4, 1), (4, 2), (1, 3)];
/// The kinds of step, and of the cloths that take them.
pub(crate) const LIVE: u32 = 1;
pub(crate) const SETTLING: u32 = 2;
pub(crate) const DISTANT: u32 = 3;
/// In m/s: cloth this fast has blown up. `types.wgsl` has the same number.
pub(crate) const RUNAWAY_SPEED: f32 = 1e6;
/// Above this many bits of a first tether's pin, 255 stands for a tether wholly along the weft.
pub(crate) const PIN_BITS: u32 = 24;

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
pub(crate) struct PackedPatch {
    pub cloth: u32,
    pub first_member: u32,
    pub member_count: u32,
    pub color_count: u32,
}

/// Snapshots store its floats before `cuts` as they lie here.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Summary {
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

/// The fields of [`ClothLayers`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Layers([u32; 2]);

impl Layers {
    pub fn new(layers: Option<&ClothLayers>) -> Self {
        let ClothLayers { memberships, filters } = layers.copied().unwrap_or_default();
        Self([memberships, filters])
    }

    pub fn touch(self, other: Self) -> bool {
        self.0[0] & other.0[1] != 0 && self.0[1] & other.0[0] != 0
    }
}

impl ClothParams {
    /// How much stiffer tethers are than the fabric under an even load. Any stiffer, and a ball
    /// could not stretch a net; any softer, and a hanging strip would pass its length by over 1%.
    const TETHER_STIFFENING: f32 = 100.0;
    const GREATEST_LIFT_RATIO: f32 = 10.0;
    /// Keeps compliances finite in `f32` after the division by the substep's square.
    const LEAST_STIFFNESS: f32 = 1e-12;
    /// The hash's coarsest cells are 2,048 m.
    const GREATEST_THICKNESS: f32 = 1000.0;

    /// In m.
    const UNLIMITED: f32 = 1e15;
    /// In 1/s: near the critical damping of a metre of hanging cloth.
    pub const SETTLING_DAMPING: f32 = 6.0;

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
        self.step_kind = LIVE;
        self.self_collides = u32::from(mode != SelfCollision::Off);
        self.mass_scale = if own_density.is_some() { 1.0 } else { fabric.density };
        self.thickness = fabric.thickness.min(Self::GREATEST_THICKNESS);
        self.can_tear = fabric.strength.is_some().into();
        self.friction = fabric.friction;
        self.damping = fabric.damping;
        // The air meets a closed cloth's front and back, and pushes on one of them.
        self.drag = fabric.drag * if self.rest_volume == 0.0 { 1.0 } else { 0.5 };
        self.lift_ratio =
            (fabric.lift / fabric.drag.max(f32::MIN_POSITIVE)).min(Self::GREATEST_LIFT_RATIO);

        let density = own_density.unwrap_or(fabric.density);
        self.strain_per_metre = density * gravity.length() * self.stretch_compliance.xy();
        let inertia = 0.5 * density * self.longest_tether * self.longest_tether;
        self.tether_stiffness =
            (Self::TETHER_STIFFENING * stiffness.xy().max_element() / inertia).min(f32::MAX);
    }

    /// Has a running cloth collide as a surface. `cell` is the mean size of its particles. As
    /// against colliders, thin fabric keeps a fifth of that, up to 2 mm. Coarse cloth keeps a tenth,
    /// without which its contacts are too shallow to hold a heap.
    pub fn keep_surface(&mut self, cell: f32) {
        self.surface_thickness = (0.2 * cell).min(0.002).max(0.1 * cell).max(self.thickness);
    }

    /// Fills a closed cloth that is running. The gas holds its shape, and tethers would only keep
    /// it from swelling.
    pub fn inflate(&mut self, pressure: &Pressure) {
        (self.gas_pressure, self.ambient_pressure) =
            (pressure.gauge + pressure.ambient, pressure.ambient);
        if self.is_inflated() {
            self.tether_stiffness = 0.0;
        }
    }

    pub fn guide(&mut self, guide: &ClothGuide) {
        self.is_guided =
            u32::from(guide.max_distance.or(guide.backstop).is_some() || guide.pull > 0.0);
        [self.max_distance, self.backstop] =
            [guide.max_distance, guide.backstop].map(|it| it.unwrap_or(Self::UNLIMITED));
        self.pull = guide.pull;
    }

    /// Has a cloth that is running take the steps that settle it, and no others.
    pub fn settle(&mut self) {
        (self.step_kind, self.damping) = (SETTLING, self.damping.max(Self::SETTLING_DAMPING));
    }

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
pub(crate) struct StepInputs {
    pub gravity: Vec3,
    pub seconds: f32,
    pub wind: Vec3,
    pub air_density: f32,
    pub substeps: u32,
    pub first_anchor: u32,
    pub first_collider: u32,
    pub collider_count: u32,
    pub collider_stride: f32,
    pub has_ridges: u32,
    pub first_zone: u32,
    pub zone_count: u32,
    pub first_eddy: u32,
    pub eddy_count: u32,
    pub kind: u32,
    pub pin_stride: f32,
    pub first_stitch: u32,
    pub stitch_count: u32,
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
