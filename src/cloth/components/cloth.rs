//! The component that makes an entity a cloth, and its mode of self-collision.

use bevy::prelude::*;

use super::{ClothForces, Fabric};

/// Makes the entity a cloth, and says where its shape comes from.
///
/// The cloth starts at the entity's global transform, scale included, and from then on moves
/// through the world on its own: only [`Pins`](super::Pins) tie it to an entity. The plugin gives
/// the entity a `Mesh3d` of its own to draw, so add just a material.
///
/// Changing or reinserting this component restarts the cloth from its rest shape, whole.
#[derive(Component, FromTemplate, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Transform, Visibility, Fabric, SelfCollision, ClothForces)]
#[non_exhaustive]
pub enum Cloth {
    /// Any triangle mesh. It may still be loading, and the asset is left untouched.
    Mesh(Handle<Mesh>),
    /// A flat rectangle in the entity's XY plane, centred on its origin and facing +Z.
    ///
    /// Vertices run row by row from the top left corner, where the UV is (0, 0).
    Sheet {
        /// Width and height, in m. In a scene file that leaves it out, 1 m each.
        #[reflect(default = "default_size")]
        size: Vec2,
        /// Vertices across and down, at least 2 each. In a scene file that leaves it out, 20 each.
        #[reflect(default = "default_vertices")]
        vertices: UVec2,
    },
    /// The entity's [`ClothParticles`](super::ClothParticles) and
    /// [`ClothConstraints`](super::ClothConstraints), as you filled them.
    #[default]
    ByHand,
}

fn default_size() -> Vec2 {
    Vec2::ONE
}

fn default_vertices() -> UVec2 {
    UVec2::splat(20)
}

impl Cloth {
    /// A [`Cloth::Mesh`].
    pub fn from_mesh(mesh: Handle<Mesh>) -> Self {
        Self::Mesh(mesh)
    }

    /// A [`Cloth::Sheet`] of `size` metres.
    pub fn sheet(size: Vec2, vertices: UVec2) -> Self {
        Self::Sheet { size, vertices }
    }
}

/// How a cloth collides with itself and with other cloths. Changes apply at once.
#[derive(Component, FromTemplate, Reflect, Debug, Clone, Copy, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum SelfCollision {
    /// The cloth passes through all cloth, itself included.
    Off,
    /// Particles touch as discs one edge length wide. Flat layers rest a fifth of that apart and tight folds up to all
    /// of it, and never less than the fabric's thickness.
    #[default]
    Particles,
    /// Triangles keep a thickness apart, and cloth that starts free of intersections stays so. That
    /// holds within a cloth and between two in this mode; it meets other cloths as `Particles` does.
    ///
    /// Thin fabric counts as a tenth to a fifth of an edge thick. Links take no part, and a cloth of
    /// links alone collides as `Particles`.
    Surface,
}
