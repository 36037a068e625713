//! A cloth's particles and constraints at rest.

use bevy::prelude::*;

use super::Cloth;
use crate::util::builders::builders;

/// A cloth's particles at rest. The plugin fills this for a mesh or sheet; fill it yourself for a
/// rope or net, where changing it restarts the cloth.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_drape::prelude::*;
/// # fn spawn(mut commands: Commands) {
/// commands.spawn((
///     ClothParticles::new((0..20).map(|i| Vec3::X * i as f32 * 0.05)).with_mass_each(0.01),
///     ClothConstraints::from_links((0..19).map(|i| Link::new(i, i + 1))),
///     Pins::vertices([0]),
/// ));
/// # }
/// ```
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Cloth, ClothConstraints)]
#[non_exhaustive]
pub struct ClothParticles {
    /// Rest positions in the entity's own space, in m before its scale. For moving positions, see
    /// [`ClothReadback`](crate::ClothReadback).
    pub positions: Vec<Vec3>,
    /// Each particle's mass in kg. When empty, each triangle gives its corners a third of its area
    /// times the fabric's density.
    pub masses: Vec<f32>,
}

impl ClothParticles {
    /// Particles whose masses come from area.
    pub fn new(positions: impl IntoIterator<Item = Vec3>) -> Self {
        Self { positions: positions.into_iter().collect(), masses: Vec::new() }
    }

    /// Sets [`masses`](Self::masses).
    #[must_use]
    pub fn with_masses(self, masses: impl IntoIterator<Item = f32>) -> Self {
        Self { masses: masses.into_iter().collect(), ..self }
    }

    /// Gives every particle the same mass, in kg.
    #[must_use]
    pub fn with_mass_each(mut self, mass: f32) -> Self {
        self.masses = vec![mass; self.positions.len()];
        self
    }
}

/// What holds [`ClothParticles`] together, by particle index.
///
/// A cloth filled by hand is drawn as its triangles, or as lines if it has only links.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothConstraints {
    /// Pieces of fabric. They resist stretch, bend against their neighbours and catch the air.
    pub triangles: Vec<[u32; 3]>,
    /// The direction of the warp in each triangle, in the entity's own space. Where it is missing
    /// or zero, the warp follows +Y.
    pub warp: Vec<Vec3>,
    /// Threads between two particles.
    pub links: Vec<Link>,
}

impl ClothConstraints {
    /// Constraints of fabric alone.
    pub fn from_triangles(triangles: impl IntoIterator<Item = [u32; 3]>) -> Self {
        Self { triangles: triangles.into_iter().collect(), ..default() }
    }

    /// Constraints of links alone, as for a rope or net.
    pub fn from_links(links: impl IntoIterator<Item = Link>) -> Self {
        Self::default().with_links(links)
    }

    /// Sets [`links`](Self::links).
    #[must_use]
    pub fn with_links(self, links: impl IntoIterator<Item = Link>) -> Self {
        Self { links: links.into_iter().collect(), ..self }
    }

    /// Sets [`warp`](Self::warp).
    #[must_use]
    pub fn with_warp(self, warp: impl IntoIterator<Item = Vec3>) -> Self {
        Self { warp: warp.into_iter().collect(), ..self }
    }
}

/// Keeps two particles as far apart as they are at rest.
#[derive(Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct Link {
    /// The two particles.
    pub ends: [u32; 2],
    /// Spring stiffness in N/m, or `None` for a link that does not stretch.
    pub stiffness: Option<f32>,
}

builders!(Link { ; with_stiffness(stiffness: f32) });

impl Link {
    /// A link that does not stretch.
    pub fn new(first: u32, second: u32) -> Self {
        Self { ends: [first, second], stiffness: None }
    }
}
