//! The words that bind a mesh's vertices to particles.

/// The words of a `Binding` in `vertices.wgsl`.
pub const BINDING_WORDS: usize = 9;
/// For each of three corners: its particle's binding, its weight, and three vectors in its frame.
pub const RIDER_WORDS: usize = 3 * CORNER_WORDS;

pub const CORNER_WORDS: usize = 11;
