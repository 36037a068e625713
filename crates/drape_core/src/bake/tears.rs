//! What a baked cloth records of its tears. `topology/` makes them.

use bevy_platform::collections::HashSet;

use super::{patches::Layout, tethers::Tether};
use crate::geometry::Csr;

/// The ends of an edge or a link, as particles of the whole cloth, the lower first.
pub type Slit = [u32; 2];

#[derive(Default)]
pub struct Tears {
    pub slits: Vec<Slit>,
    /// For each added particle, the one that it was split from.
    pub parents: Vec<u32>,
    /// For each added particle, that of the whole cloth.
    pub(crate) originals: Vec<u32>,
    pub(crate) is_slit: HashSet<Slit>,
    /// `None` until it first tears.
    pub(crate) whole: Option<Box<Whole>>,
}

/// What tearing changes, as it was before.
pub struct Whole {
    pub(crate) masses: Vec<f32>,
    pub(crate) pin_groups: Vec<Option<u32>>,
    pub(crate) tethers: Vec<[Option<Tether>; 2]>,
    pub(crate) volume: Option<f32>,
    pub(crate) layout: Layout,
    /// The facets around each particle.
    pub(crate) around: Csr<u32>,
    /// For each tether, whether its path may cross a slit.
    pub(crate) is_shadowed: Vec<[bool; 2]>,
}
