//! The tools and overlays that users choose among.

use crate::cloth::components::PaintLayer;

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
    /// Sets the max distance in its [`ClothPaint`](crate::ClothPaint) to
    /// [`brush_distance`](super::ClothInspector::brush_distance). This and the next two restart the cloth.
    MaxDistance,
    /// Sets the stiffness there to [`brush_stiffness`](super::ClothInspector::brush_stiffness).
    Stiffness,
    /// Sets the mass there to [`brush_mass`](super::ClothInspector::brush_mass).
    Mass,
}

impl InspectorTool {
    pub(super) fn layer(self) -> Option<PaintLayer> {
        match self {
            Self::Pick | Self::Pin | Self::Unpin => None,
            Self::MaxDistance => Some(PaintLayer::MaxDistance),
            Self::Stiffness => Some(PaintLayer::Stiffness),
            Self::Mass => Some(PaintLayer::Mass),
        }
    }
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
    /// A cross on each particle whose stiffness is painted: blue at a tenth, white near the fabric's own, and red from
    /// ten times.
    Stiffness,
    /// The same for mass.
    Mass,
}

impl Overlay {
    /// Each with its label.
    pub(super) const ALL: [(Self, &str); 11] = [
        (Self::Particles, "particles"),
        (Self::Strain, "strain: blue -5%, green 0, red +5%"),
        (Self::Pins, "pins"),
        (Self::Tethers, "tethers, bright when taut"),
        (Self::MaxDistance, "max distance: red 0 m, yellow 0.3 m"),
        (Self::Stiffness, "stiffness: blue ×0.1, red ×10"),
        (Self::Mass, "mass: blue ×0.1, red ×10"),
        (Self::Backstops, "backstops"),
        (Self::Obstacles, "obstacles"),
        (Self::Contacts, "contacts"),
        (Self::HashCells, "occupied hash cells"),
    ];
}
