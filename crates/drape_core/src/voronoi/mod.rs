//! The circles' power diagram, their other detectors, and their physics.
//!
//! | Folder | Job |
//! |---|---|
//! | `primitives/` | Discs, their sites in `f32`, and the list of pairs that a detector fills |
//! | `diagram/` | The regular triangulation, its repair, and the overlaps and cells read from it |
//! | `broad_phase/` | The choice of detector, the grid and brute force |
//! | `physics/` | Contacts, bounces, substeps, sweeps and sleep |

mod broad_phase;
mod diagram;
mod physics;
mod primitives;

pub use broad_phase::{BroadPhase, Detector};
pub use diagram::Diagram;
pub use physics::{
    Body, Circles, Contact, Layers, Physics, Segment, Settings, Shape, Step, Travel, WALLS,
    keep_moved,
};
pub use primitives::{Disc, Jobs, LARGEST, Path, PathSearch, Threads, TooManyPairs};
