//! The scenes that are timed.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use clap::ValueEnum;
use drape_support::{level::spawn_level, props::row_of_flags, scenes};

/// In m.
const CELL: f32 = 0.01;

#[derive(Clone, Copy)]
pub enum Work {
    /// One sheet of about this many particles, which swings down from two corners.
    Sheet(u32),
    /// So many capes of 273 particles, which swing down from their top edges.
    Capes(u32),
    /// So many flags of 1,000 particles, in a gusty wind.
    Flags(u32),
    /// The level of the CPU's benchmark: banners, joggers, and rugs on a mesh of 500,000 triangles.
    Level,
}

/// A kind of [`Work`], at all its sizes.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Scene {
    Sheets,
    Capes,
    Flags,
    Level,
}

impl Work {
    /// In rising order of size within each kind.
    pub const ALL: [Self; 12] = [
        Self::Sheet(1_000),
        Self::Sheet(64 * 64),
        Self::Sheet(10_000),
        Self::Sheet(100_000),
        Self::Sheet(250_000),
        Self::Sheet(1_000_000),
        Self::Capes(1),
        Self::Capes(10),
        Self::Capes(100),
        Self::Capes(1_000),
        Self::Flags(20),
        Self::Level,
    ];

    pub fn scene(self) -> Scene {
        match self {
            Self::Sheet(_) => Scene::Sheets,
            Self::Capes(_) => Scene::Capes,
            Self::Flags(_) => Scene::Flags,
            Self::Level => Scene::Level,
        }
    }

    /// The steps before the timing, in which drivers finish compiling, flags begin to flap and rugs fall asleep.
    pub fn warming_steps(self) -> u32 {
        match self {
            Self::Sheet(_) | Self::Capes(_) => 2,
            Self::Flags(_) => 60,
            Self::Level => 180,
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Sheet(_) => "1 sheet".into(),
            Self::Capes(1) => "1 cape".into(),
            Self::Capes(count) => format!("{count} capes"),
            Self::Flags(count) => format!("{count} flags"),
            Self::Level => "A level".into(),
        }
    }

    pub fn particles(self) -> u32 {
        match self {
            Self::Sheet(particles) => particles,
            Self::Capes(count) => 273 * count,
            Self::Flags(count) => 1_000 * count,
            Self::Level => 75_680,
        }
    }

    pub fn spawn(self, world: &mut World, mode: SelfCollision) {
        match self {
            Self::Sheet(particles) => {
                // The most nearly square grid that has just so many.
                let down =
                    (1..=particles.isqrt()).rfind(|&it| particles.is_multiple_of(it)).unwrap_or(1);
                let vertices = UVec2::new(particles / down, down);
                let sheet = scenes::hanging_sheet(world, vertices.x);
                world
                    .entity_mut(sheet)
                    .insert(Cloth::sheet(CELL * (vertices - 1).as_vec2(), vertices));
            }
            Self::Capes(count) => scenes::capes(world, count),
            Self::Flags(count) => row_of_flags(world, count),
            Self::Level => spawn_level(world),
        }
        world.query::<&mut SelfCollision>().iter_mut(world).for_each(|mut it| *it = mode);
    }
}
