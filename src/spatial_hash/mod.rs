//! Finds the points near a point, on the CPU or the GPU. It knows nothing of cloth.
//!
//! Space is cut into cubic cells, and each cell hashes to a slot of a fixed table. A counting sort
//! (count, prefix sum, scatter) groups the points by slot. Querying all points gives compressed
//! adjacency lists: `first_adjacent[i]..first_adjacent[i + 1]` indexes `adjacent_ids`.

mod cpu;
#[cfg(feature = "gpu")]
pub mod gpu;

pub use cpu::SpatialHash;

/// Why a spatial hash could not be made.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SpatialHashError {
    /// The cell size is zero, negative or not finite.
    #[error("the spacing is {0}; give a finite cell size above zero, about the query radius")]
    InvalidSpacing(f32),
    /// The table has no slot.
    #[error("the table has no slots; give it about twice as many as there are points")]
    EmptyTable,
    /// A buffer or dispatch would pass the device's limits.
    #[error("the hash is larger than this device holds; ask for fewer points, slots or pairs")]
    TooLarge,
    /// The buffer of points is shorter than its stated count.
    #[error("the buffer is too short for the number of points; enlarge it or ask for fewer")]
    ShortBuffer,
    /// The pipelines have not compiled yet.
    #[error("the hash's shaders are still compiling; try again in a later frame")]
    NotReady,
    /// The device would not compile a kernel. The text has its name and the compiler's message.
    #[error(
        "the GPU rejected a shader; use `SpatialHash`, or update the driver. The kernel was {0}"
    )]
    Rejected(String),
}
