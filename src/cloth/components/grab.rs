//! Grabs and seams, which attach points of a cloth to an entity or to another cloth.

use bevy::prelude::*;

use super::{
    ClothPoint,
    problem::{ClothProblem, check_not_negative},
};
use crate::util::builders::builders;

/// Pulls a point of a cloth to this entity. Move the entity to drag it, and despawn it or remove this
/// to let go. The plugin removes it if the cloth is lost.
///
/// Unlike a pin it gives way to the cloth, and pulls back on the [`ClothBody`](super::ClothBody) that
/// it is on or under.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Transform)]
#[non_exhaustive]
pub struct ClothGrab {
    /// The cloth's entity.
    #[entities]
    pub cloth: Entity,
    /// Where it is held.
    pub point: ClothPoint,
    /// The length of a weightless line between the two, in m.
    pub line: f32,
    /// The hardest that it pulls, in N. Even without one, it stops short of drawing the fabric out
    /// like rubber.
    pub max_force: Option<f32>,
}

builders!(ClothGrab {
    with_line(line: f32);
    with_max_force(max_force: f32),
});

impl Default for ClothGrab {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, default())
    }
}

impl ClothGrab {
    /// A grab with no line.
    pub fn new(cloth: Entity, point: ClothPoint) -> Self {
        Self { cloth, point, line: 0.0, max_force: None }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_not_negative("ClothGrab::line", self.line)?;
        check_not_negative("ClothGrab::max_force", self.max_force.unwrap_or(0.0))
    }
}

/// Sews two cloths together, and draws them together if they are apart. It goes on any entity, and the
/// plugin removes it if either cloth is lost.
///
/// Sewn cloths collide with each other, apart from their stitched vertices. A cloth can be sewn to itself.
#[derive(Component, Reflect, Debug, Clone, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothSeam {
    /// One cloth's entity.
    #[entities]
    pub first: Entity,
    /// The other cloth's entity.
    #[entities]
    pub second: Entity,
    /// Each joins a point of the first to one of the second.
    pub stitches: Vec<[ClothPoint; 2]>,
}

impl Default for ClothSeam {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER, [])
    }
}

impl ClothSeam {
    /// Joins each pair of vertices.
    pub fn new(first: Entity, second: Entity, pairs: impl IntoIterator<Item = [u32; 2]>) -> Self {
        let stitches = pairs.into_iter().map(|pair| pair.map(ClothPoint::vertex)).collect();
        Self { first, second, stitches }
    }
}
