//! What a baked cloth records of its tears. `topology/` makes them.

use bevy_platform::collections::HashSet;

use super::{patches::PatchLayout, tethers::Tether};
use crate::geometry::Csr;

/// The ends of an edge or a link, as particles of the whole cloth, the lower first.
pub type Slit = [u32; 2];

/// How a cloth differs from the whole one that was baked.
#[derive(Clone, Default)]
pub struct Tears {
    /// In the order in which they opened.
    pub slits: Vec<Slit>,
    /// For each added particle, the one that it was split from.
    pub parents: Vec<u32>,
    /// For each added particle, the particle of the whole cloth that it is a copy of.
    pub(crate) originals: Vec<u32>,
    pub(crate) is_slit: HashSet<Slit>,
    /// `None` until the cloth first tears.
    pub(crate) untorn: Option<Box<Untorn>>,
}

/// The parts of a [`BakedCloth`](super::BakedCloth) that tearing changes, as they were before.
#[derive(Clone)]
pub(crate) struct Untorn {
    pub(crate) masses: Vec<f32>,
    pub(crate) pin_groups: Vec<Option<u32>>,
    pub(crate) tethers: Vec<[Option<Tether>; 2]>,
    pub(crate) volume: Option<f32>,
    pub(crate) layout: PatchLayout,
    /// The facets around each particle.
    pub(crate) around: Csr<u32>,
    /// For each tether, whether its path may cross a slit.
    pub(crate) may_cross_slit: Vec<[bool; 2]>,
}
