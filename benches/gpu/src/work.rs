//! The scenes that are timed.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes;

/// In m.
const CELL: f32 = 0.01;

#[derive(Clone, Copy)]
pub enum Work {
    /// One sheet of about this many particles, which swings down from two corners.
    Sheet(u32),
    /// So many capes of 273 particles, which swing down from their top edges.
    Capes(u32),
}

impl Work {
    /// In rising order of size within each kind.
    pub const ALL: [Self; 9] = [
        Self::Sheet(1_000),
        Self::Sheet(10_000),
        Self::Sheet(100_000),
        Self::Sheet(250_000),
        Self::Sheet(1_000_000),
        Self::Capes(1),
        Self::Capes(10),
        Self::Capes(100),
        Self::Capes(1_000),
    ];

    pub fn title(self) -> String {
        match self {
            Self::Sheet(_) => "1 sheet".into(),
            Self::Capes(1) => "1 cape".into(),
            Self::Capes(count) => format!("{count} capes"),
        }
    }

    pub fn particles(self) -> u32 {
        match self {
            Self::Sheet(particles) => particles,
            Self::Capes(count) => 273 * count,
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
        }
        world.query::<&mut SelfCollision>().iter_mut(world).for_each(|mut it| *it = mode);
    }
}
