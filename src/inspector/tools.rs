//! The tools and overlays that users choose among.

/// What the left mouse button does on cloth. A brush's stroke applies when the button is let go.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum InspectorTool {
    /// Selects it.
    #[default]
    Pick,
    /// Adds vertices to its [`Pins`](crate::Pins), with the anchor of the nearest pin.
    Pin,
    /// Takes vertices out of those.
    Unpin,
    /// Paints its [`PinMask`](crate::PinMask) so that vertices keep within
    /// [`brush_distance`](super::ClothInspector::brush_distance) of their animated pose. It restarts
    /// the cloth.
    MaxDistance,
}

/// Something that the inspector can draw over the scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Overlay {
    /// A cross on each particle.
    Particles,
    /// Each edge and link: green at its rest length, red when 5% longer and blue when 5% shorter.
    Strain,
    /// A cross on each pin.
    Pins,
    /// A line from each particle to the pins that it is tethered to, brighter where it is taut.
    Tethers,
    /// A cross on each particle that paint keeps near its pose: red at 0 m, and yellow from 0.3 m.
    MaxDistance,
    /// A patch of the plane that each particle must stay in front of.
    Backstops,
    /// The outline of each collider.
    Obstacles,
    /// A cross on each particle that is [touching](crate::ClothReadback::touching).
    Contacts,
    /// The cells of the GPU's spatial hash that particles fall in.
    HashCells,
}

impl Overlay {
    /// Each with its label.
    pub(super) const ALL: [(Self, &str); 9] = [
        (Self::Particles, "particles"),
        (Self::Strain, "strain: blue -5%, green 0, red +5%"),
        (Self::Pins, "pins"),
        (Self::Tethers, "tethers, bright when taut"),
        (Self::MaxDistance, "max distance: red 0 m, yellow 0.3 m"),
        (Self::Backstops, "backstops"),
        (Self::Obstacles, "obstacles"),
        (Self::Contacts, "contacts"),
        (Self::HashCells, "occupied hash cells"),
    ];
}
