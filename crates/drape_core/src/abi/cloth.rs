//! The records that each cloth has.

use bevy_math::{Affine3A, prelude::*};
use bytemuck::{Pod, Zeroable};

use super::{declare::shared, islands::ChosenStep, pace::Pace, wgsl::RUST_ONLY};

shared! {
    /// A bit of `Summary::shortfalls`: self-collision skipped contacts, since over `WORK_LIMIT` particles were in one place.
    pub const SHORTFALL_CROWDED: u32 = 1;
    /// A bit of `Summary::shortfalls`: self-collision may have missed contacts, since layers closed too fast.
    pub const SHORTFALL_FAST: u32 = 2;
    /// A bit of `Summary::shortfalls`: a surface intersects itself or another.
    pub const SHORTFALL_INTERSECTING: u32 = 4;
    /// A bit of `Summary::shortfalls`: CCD held a surface still for a substep.
    pub const SHORTFALL_HELD: u32 = 8;
    /// All of those bits.
    pub const SHORTFALLS: u32 = SHORTFALL_CROWDED | SHORTFALL_FAST | SHORTFALL_INTERSECTING | SHORTFALL_HELD;
    /// In m/s: cloth this fast has blown up, and must touch no other until it is reset.
    pub const RUNAWAY_SPEED: f32 = 1e6;
    /// In m. A cloth whose centre is further than this from its origin takes a new origin.
    pub const ORIGIN_REACH: f32 = 2.0;
    /// The wearer of a cloth or a collider that is a part of the world, and so meets every character.
    pub const NO_WEARER: u32 = 0;

    /// The space of all that is simulated in the world's own coordinates. Any other travels with a vehicle.
    pub const WORLD_SPACE: u32 = 0;

    /// A block's or a cloth's particles over the last step.
    pub struct Summary {
        pub low: Vec3,
        pub top_speed: f32,
        pub high: Vec3,
        pub largest_size: f32,
        pub velocity_sum: Vec3,
        /// The `SHORTFALL_` bits that any of the particles has met.
        pub shortfalls: u32,
        /// The sum of the velocities of the particles that are pinned, grabbed or sewn, and their number.
        pub held_velocity_sum: Vec3,
        pub held_count: f32,
        pub contacts: f32,
        /// On the GPU: how often a particle searched the hash, and the bytes that self-collision read beyond each tile's own.
        pub searches: f32,
        pub search_bytes: f32,
        pub padding: u32 as RUST_ONLY,
    }

    /// What the steps change of a cloth as a whole.
    pub struct ClothState {
        /// The whole metres that the cloth's positions are measured from.
        pub origin: IVec3,
        /// Half the speed at which the fastest nearby cloth passes this one.
        pub approach: f32,
        /// The origin that the next step takes, to stay near the cloth.
        pub next_origin: IVec3,
        /// The substeps of the last step.
        pub substeps: u32,
        pub summary: Summary,
        pub pace: Pace,
        pub padding: [u32; 3] as RUST_ONLY,
    }

    /// A cloth's settings, and its place in the shared buffers. A snapshot has a checksum of these bytes, so a change to them
    /// wakes the cloths of older ones.
    pub struct ClothParams {
        /// Compliance along the weft, along the warp and in shear.
        pub stretch_compliance: Vec3,
        pub bending_compliance: f32,
        /// The strain that each metre of fabric hanging below a point causes there, along weft and warp.
        pub strain_per_metre: Vec2,
        /// The layers that the cloth is in, and those that it accepts.
        pub layers: Layers as "vec2u",
        pub first_particle: u32,
        pub particle_count: u32,
        /// Where the cloth's tethers and elements begin, in rows.
        pub first_row: u32,
        pub first_word: u32,
        pub first_anchor: u32,
        /// The kind of step that the cloth takes, or zero for none.
        pub step_kind: u32,
        pub self_collides: u32,
        pub mass_scale: f32,
        pub thickness: f32,
        pub friction: f32,
        pub damping: f32,
        pub drag: f32,
        /// The lift coefficient over the drag's.
        pub lift_ratio: f32,
        pub longest_tether: f32,
        /// Acceleration for each metre beyond a tether's length.
        pub tether_stiffness: f32,
        /// The pressure inside at the rest volume, or zero without gas.
        pub gas_pressure: f32,
        pub ambient_pressure: f32,
        /// The volume is negative if the faces look inwards, and zero if the cloth is open.
        pub rest_volume: f32,
        /// Where the guides lie in the cloth's words, or `NONE`.
        pub first_guide: u32,
        pub anchor_count: u32,
        /// Where the cloth's fields of velocity lie, counted from `first_anchor`, or `NONE`.
        pub first_field: u32,
        pub is_guided: u32,
        pub max_distance: f32,
        pub backstop: f32,
        pub pull: f32,
        /// Zero outside `SelfCollision::Surface`.
        pub surface_thickness: f32,
        /// Cloths that are sewn together share a family, and pass each other along their seams.
        pub family: u32,
        pub can_tear: u32,
        /// The slot of a body that carries the cloth and feels none of it, or `NONE`. Pins do not pull on that body, so
        /// contacts must not push it either, or the cloth would propel it.
        pub carrier: u32,
        /// A pin that the origin stays near once the cloth is torn, or `NONE`. A piece may fall for ever.
        pub home_particle: u32,
        /// In N/m²: the fabric's weight on Earth, which sets the bending that its cells can show.
        pub weight_per_area: f32,
        /// The substeps that the cloth's own weight asks for while it moves.
        pub weight_substeps: u32,
        /// The substeps of the cloth's first steps, which come before any plan.
        pub first_substeps: u32,
        /// The most substeps that the cloth may plan for a later step.
        pub greatest_substeps: u32,
        /// How many planned substeps make one that the cloth takes.
        pub plan_divisor: u32,
        /// The factor on the step's gravity.
        pub gravity_scale: f32,
        /// The cloth's own time over the world's. Velocities stay the world's.
        pub time_scale: f32,
        /// Where the cloth's `ClothStep` lies, counted from `StepInputs::first_cloth_step`.
        pub step_index: u32,
        /// The slot of a cloth whose island this one joins wherever it is. Its own slot stands for none.
        pub leader: u32,
        /// The cloth's box spans pieces that lie apart, so only leaders join it to other cloths.
        pub is_in_pieces: u32,
        /// The solver writes this before each step.
        pub chosen: ChosenStep,
        /// The character that the cloth is a part of, or `NO_WEARER`.
        pub wearer: u32,
        /// The coordinates that the cloth is simulated in. It meets only what is in the same.
        pub space: u32,
        /// Some of the cloth's pins pull on rigid bodies.
        pub pulls: u32,
        /// The most of its excess that a tether takes back in a substep.
        pub tether_share: f32,
        /// How often each substep solves the rigid links.
        pub link_sweeps: u32,
        pub padding: [u32; 3] as RUST_ONLY,
    }
}

impl Summary {
    pub fn has_blown_up(&self) -> bool {
        !(self.low + self.high + self.velocity_sum).is_finite() || self.top_speed >= RUNAWAY_SPEED
    }

    pub fn moved_by(self, motion: Affine3A) -> Self {
        let center = motion.transform_point3(self.low.midpoint(self.high));
        let half_size = 0.5 * (motion.matrix3.abs() * (self.high - self.low));
        let [velocity_sum, held_velocity_sum] =
            [self.velocity_sum, self.held_velocity_sum].map(|it| motion.transform_vector3(it));
        Self {
            low: center - half_size,
            high: center + half_size,
            velocity_sum,
            held_velocity_sum,
            ..self
        }
    }

    /// The mean velocity of the particles that are held, or zero.
    pub fn held_velocity(&self) -> Vec3 {
        self.held_velocity_sum / self.held_count.max(1.0)
    }

    /// The velocity that damping leaves alone: that of what holds the `cloth`, or else its own mean. A cloth that pulls
    /// takes the mean too, since its bodies would not get the momentum that it lost.
    pub fn undamped_velocity(&self, cloth: &ClothParams) -> Vec3 {
        match self.held_count > 0.0 && cloth.pulls == 0 {
            true => self.held_velocity(),
            false => self.velocity_sum / cloth.particle_count as f32,
        }
    }
}

impl ClothParams {
    /// Without the fields that change as other cloths come and go.
    pub fn without_offsets(self) -> Self {
        Self {
            first_particle: 0,
            first_row: 0,
            first_word: 0,
            first_anchor: 0,
            family: 0,
            leader: 0,
            carrier: 0,
            wearer: 0,
            space: 0,
            ..self
        }
    }

    pub fn has_surface(&self) -> bool {
        self.surface_thickness > 0.0
    }

    pub fn filter(&self) -> CollisionFilter {
        CollisionFilter { layers: self.layers, wearer: self.wearer, space: self.space }
    }

    /// Whether this cloth collides with `other`.
    pub fn touches(&self, other: &Self) -> bool {
        self.filter().touches(other.filter())
    }

    pub fn is_inflated(&self) -> bool {
        self.gas_pressure > 0.0
    }
}

/// A bit for each layer that a cloth or a collider is in, and one for each that it accepts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Layers(pub [u32; 2]);

/// All that decides whether a cloth or a collider meets another.
#[derive(Clone, Copy)]
pub struct CollisionFilter {
    pub layers: Layers,
    /// The character that it is a part of, or [`NO_WEARER`].
    pub wearer: u32,
    /// [`WORLD_SPACE`], or a vehicle's.
    pub space: u32,
}

impl CollisionFilter {
    /// Whether each accepts a layer of the other, and the two are in one space and not parts of different characters.
    pub fn touches(self, other: Self) -> bool {
        let (Layers(own), Layers(others)) = (self.layers, other.layers);
        let wearers = [self.wearer, other.wearer];
        own[0] & others[1] != 0
            && own[1] & others[0] != 0
            && self.space == other.space
            && (wearers[0] == wearers[1] || wearers.contains(&NO_WEARER))
    }
}
