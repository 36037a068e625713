//! Untangles a garment that starts across a limb of its wearer, as a skirt does in mid-stride.
//!
//! The solvers push each particle out by its nearest way, which leaves such a limb stuck through the cloth. So the
//! garment first settles, unseen, while the limb grows out of the body and pushes it aside as a stride would have.
//!
//! Settling may take several frames. The wearer's limbs then sweep from pose to pose, or they would cross the cloth anew.

mod entrance;
mod first_pose;
mod limb;
mod planning;
mod skeleton;
mod systems;

pub(super) use first_pose::{HasStirred, restart_in_first_pose};
pub(super) use systems::{SettlingLimbs, find_tangles, move_settling_limbs};
