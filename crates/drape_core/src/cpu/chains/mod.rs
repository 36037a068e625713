//! Bone chains: a particle at the tip of each bone, linked to the tip before it. They step on the CPU under either
//! backend, since a skeleton is needed in the frame that draws it.
//!
//! A character has few bones and a crowd has many characters, so this is leaner than cloth. Colliders are met once a step,
//! in lanes, and leave contact planes. The substeps then solve links and planes one by one.
//!
//! Each row uses only those below it.
//!
//! | Files | Job |
//! |---|---|
//! | `solver` | The scratch memory, and a frame's three parts: animate, step and show |
//! | `step` | Forces, links and substeps |
//! | `contacts` | The colliders' broad and narrow phases |
//! | `state`, `inputs` | What lasts from frame to frame, and what a step is given |
//! | `skeleton` | From the bones' poses to particles, and back |
//! | `layout`, `joining`, `cone` | The rest data, the order of a sheet's chains, and the limit on a bone's angle |

mod cone;
mod contacts;
mod inputs;
mod joining;
mod layout;
mod skeleton;
mod solver;
mod state;
mod step;

pub use cone::Cone;
pub use contacts::ColliderBoxes;
pub use inputs::{ChainParams, ChainStep, ChainView};
pub use joining::Joining;
pub use layout::{ChainLayout, ChainNode, LocalPose, NodeRole};
pub use solver::ChainSolver;
pub use state::ChainState;
