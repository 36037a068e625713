//! The sets in which the GPU's kernels are compiled.

/// Kernels that are compiled together, when a scene first has a use for them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KernelGroup {
    /// What every cloth needs, and the three small kernels that cannot come late: a teleport, an
    /// impulse or a body's landing happens in one frame, without notice.
    Base,
    /// Ends substeps in a dispatch of its own, for meshes, gas and `Surface`.
    Unfused,
    /// Contacts between particles.
    Contacts,
    Surface,
    Gas,
    /// Wind zones and turbulence.
    Wind,
    /// Colliders' edges against triangles.
    FeatureEdges,
    /// Draws cloth clear of colliders that have moved on since its last step.
    Clearing,
    /// Pins that pull on rigid bodies.
    Pins,
    /// Places the meshes that are attached to points of cloth.
    Placing,
}

impl KernelGroup {
    pub const ALL: [Self; 10] = [
        Self::Base,
        Self::Unfused,
        Self::Contacts,
        Self::Surface,
        Self::Gas,
        Self::Wind,
        Self::FeatureEdges,
        Self::Clearing,
        Self::Pins,
        Self::Placing,
    ];

    /// The group's bit in a set of groups.
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }
}
