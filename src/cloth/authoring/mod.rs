//! The components and resources that users set. All are plain reflected data, so scenes can hold
//! them; their type paths are pinned to the crate root so that moving a module breaks no file.

mod backend;
mod body;
mod cloth;
mod collider;
mod cut;
mod detail;
mod effort;
mod fabric;
mod forces;
mod grab;
mod guide;
mod layers;
mod motion;
mod particles;
mod pins;
mod point;
mod presets;
mod pressure;
mod settings;
mod templates;
mod wind_zone;

pub use backend::*;
pub use body::*;
pub use cloth::*;
pub use collider::*;
pub use cut::*;
pub use detail::*;
pub use effort::*;
pub use fabric::*;
pub use forces::*;
pub use grab::*;
pub use guide::*;
pub use layers::*;
pub use motion::*;
pub use particles::*;
pub(crate) use pins::ColorsArePaint;
pub use pins::{PinGroup, PinMask, PinRegion, Pins};
pub use point::*;
pub use pressure::*;
pub use settings::*;
pub use templates::*;
pub use wind_zone::*;
