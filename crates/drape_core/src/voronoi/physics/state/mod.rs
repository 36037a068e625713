//! What every stage of a step reads: the bodies, their geometry and the step's settings.

mod body;
mod circles;
mod extent;
mod fixtures;
mod impact_time;
mod landing;
mod segment;
mod step;
mod tree;
mod walls;

pub(super) use body::kinds;
pub use body::{Activity, Body, Layers, Shape, Travel};
pub(super) use circles::SLOTS_PER_JOB;
pub use circles::{Circles, keep_moved};
pub(super) use extent::Extent;
pub(super) use fixtures::{Fixtures, SLOW};
pub(super) use impact_time::{Course, DEEPEST, earlier};
pub(super) use landing::LandingSite;
pub use segment::Segment;
pub use step::{Settings, Step};
pub(super) use tree::Tree;
pub use walls::WALLS;
pub(super) use walls::Walls;
