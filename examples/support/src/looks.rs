//! What a scene asks of [`crate::studio`], in place of its own choice.

use bevy::prelude::*;

/// The colour of a thing that is not woven.
#[derive(Component)]
pub struct Painted(pub Srgba);

/// Marks a plane that is to look like water.
#[derive(Component)]
pub struct Water;

/// Marks a cloth that is to look like a net.
#[derive(Component)]
pub struct Netting;

/// How a cloth is to be woven. Its fabric chooses the draft.
#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Woven {
    pub pattern: Pattern,
    pub dye: Dye,
}

/// How the garments under an entity are to be woven, by the names of their nodes.
#[derive(Component)]
pub struct Wardrobe(pub &'static [(&'static str, Woven)]);

/// What is woven into a cloth.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pattern {
    /// A braid all round.
    Border,
    /// A braid along the top and the bottom, for a tube.
    Hem,
    /// A border and an emblem, for a cloth 1.6 times as long as it is wide.
    Sun,
    /// Broad panels, as in a sail.
    Stripes,
    /// Checks of dyed and undyed yarn.
    Gingham,
    /// Bands of four yarns.
    Tartan,
    /// Flowers in a lattice.
    Damask,
}

impl Pattern {
    /// This, on a ground of `dye`.
    pub const fn dyed(self, dye: Dye) -> Woven {
        Woven { pattern: self, dye }
    }
}

/// The studio's dyes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Dye {
    Madder,
    Saffron,
    Peacock,
    Indigo,
    Coral,
}
