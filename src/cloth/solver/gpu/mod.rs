//! The GPU backend.

pub(crate) mod draw;
pub(crate) mod link;
pub(crate) mod step;
