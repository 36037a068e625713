//! The messages that cut cloth, and that announce a tear.

use bevy::prelude::*;

/// Write this message to cut cloth wherever a blade has passed through it.
///
/// The cloth parts along the nearest edges of its mesh, and is drawn parted along the stroke. Strokes that join up make one cut.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ClothCut {
    /// The blade's two ends in the world, in m, before the stroke.
    pub from: [Vec3; 2],
    /// The blade's two ends after the stroke.
    pub to: [Vec3; 2],
    /// The one cloth to cut, or `None` for any.
    pub cloth: Option<Entity>,
}

impl ClothCut {
    /// The stroke of a straight blade.
    pub fn stroke(from: [Vec3; 2], to: [Vec3; 2]) -> Self {
        Self { from, to, cloth: None }
    }

    /// A stroke from one ray to another, as a pointer makes, as far as `reach` metres.
    pub fn between_rays(from: Ray3d, to: Ray3d, reach: f32) -> Self {
        Self::stroke([from.origin, from.get_point(reach)], [to.origin, to.get_point(reach)])
    }

    /// Spares every other cloth.
    #[must_use]
    pub fn only(self, cloth: Entity) -> Self {
        Self { cloth: Some(cloth), ..self }
    }
}

/// Written when a cloth tears or is cut, and again each time that a tear runs further.
#[derive(Message, Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ClothTorn {
    /// The cloth's entity.
    pub cloth: Entity,
    /// Where in the world, in m.
    pub position: Vec3,
    /// The length of the edges that parted, in m.
    pub length: f32,
    /// Whether a [`ClothCut`] did it, and not tension.
    pub is_cut: bool,
}
