//! Draws the GPU's results where they are, and copies back what gameplay asks for.

mod checkpoints;
mod sightings;

pub(crate) use crate::cloth::solver::gpu::{draw::*, link::*};
pub(crate) use checkpoints::{Checkpoint, CheckpointInbox, CheckpointReader};
pub(crate) use sightings::{Delivery, SightingInbox, SightingReader, SightingRequest};
