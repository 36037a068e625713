//! The records that each particle has.

use bevy_math::prelude::*;
use bytemuck::{Pod, Zeroable};

use super::declare::shared;

shared! {
    /// Particles in a workgroup. Each cloth takes whole blocks, so a workgroup serves one cloth.
    pub const BLOCK: u32 = 64;
    /// This many consecutive particles of a tile lie close together, so one box bounds them well.
    pub const PACK: usize = 16;
    /// A missing index, such as that of a tether's pin or of an anchor.
    pub const NONE: u32 = u32::MAX;
    /// In place of the second tether of a particle that a tear has parted from every pin. Its cloth's wearer
    /// no longer carries it.
    pub const TORN_OFF: u32 = NONE - 1;
    /// On the GPU, in place of the anchor of a particle whose piece of the cloth takes no steps.
    pub const STOPPED: u32 = NONE - 1;
    /// Above this many bits of a first tether's pin, 255 stands for a tether wholly along the weft.
    pub const PIN_BITS: u32 = 24;
    /// The bit of a `TetherPull` that marks a particle in contact. It is the sign bit, which no pull needs.
    pub const TOUCHING_BIT: u32 = 1 << 31;

    /// What the constraints read and change of a particle.
    pub struct Particle {
        pub position: Vec3,
        /// Zero when the particle is pinned.
        pub inverse_mass: f32,
        /// Constraints correct the velocity, never the position: a substep's motion is then a sum of small
        /// numbers and not a difference of large ones.
        pub velocity: Vec3,
        /// The distance that the particle keeps from others.
        pub size: f32,
    }
}

/// What no step changes of a particle. The GPU splits it by stage: see `RestBlock`.
#[derive(Clone, Copy)]
pub struct Rest {
    pub position: Vec3,
    pub tether_pins: [u32; 2],
    pub tether_lengths: [f32; 2],
    /// Where the particle's fan lies in the cloth's words: a count, then the other two corners of each
    /// triangle around it. A link is a triangle with its far end twice.
    pub fan: u32,
    /// The anchor that a pin follows, or `NONE` for a free particle.
    pub anchor: u32,
    /// The particle's size, negated on the lip of a tear. Read it by `rest_size` and `is_on_tear_lip`.
    pub size: f32,
    /// The particle's mass before the cloth's `mass_scale`.
    pub mass: f32,
}

impl Rest {
    /// The particle's size in m, without the flag in its sign.
    pub fn rest_size(&self) -> f32 {
        self.size.abs()
    }

    /// Two such particles of one cloth pass each other, or the tear's lips would lock like a zip.
    pub fn is_on_tear_lip(&self) -> bool {
        self.size < 0.0
    }
}

/// One word that the GPU reports of a particle after a step. `pack_tether_pull` in `records.wgsl` writes it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct TetherPull(u32);

impl TetherPull {
    /// In m/s²: the particle's mean acceleration by tethers in the step.
    pub fn pull(self) -> f32 {
        f32::from_bits(self.0 & !TOUCHING_BIT)
    }

    /// Whether the particle touched cloth or a collider in the last substep.
    pub fn is_touching(self) -> bool {
        self.0 & TOUCHING_BIT != 0
    }
}
