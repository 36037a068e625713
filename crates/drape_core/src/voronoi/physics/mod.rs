//! Moves the circles through one step. `docs/internals/circles.md` gives the reasons.
//!
//! | Path | Job |
//! |---|---|
//! | `state/` | The bodies, their geometry and the step's settings |
//! | `pairs/` | Finds the walls, segments and sensors that circles touch |
//! | `crowds/` | Lists the pairs of circles, and spreads bursts out |
//! | `contacts/` | Matches pairs with the last step's contacts, in strips for threads |
//! | `solver/` | Bounces and substeps |
//! | `flight.rs` | Moves the circles |
//! | `ccd/` | Sweeps the fast ones |
//! | `sleep/` | Puts resting circles to sleep, and wakes them |

mod ccd;
mod contacts;
mod crowds;
mod flight;
mod pairs;
mod simulation;
mod sleep;
mod solver;
mod state;

pub use contacts::Contact;
pub use simulation::Physics;
pub use state::{Body, Circles, Layers, Segment, Settings, Shape, Step, Travel, WALLS, keep_moved};
