//! The components, resources and messages that users set and read. Those that scenes hold are plain reflected data,
//! and their type paths are pinned to the crate root so that moving a module breaks no file.

mod attachment;
mod backend;
mod body;
mod chains;
mod cloth;
mod collider;
mod contact;
mod cut;
mod detail;
mod effort;
mod fabric;
mod forces;
mod grab;
mod guide;
mod layers;
mod motion;
mod paint;
mod particles;
mod parts;
mod pins;
mod point;
mod presets;
mod pressure;
mod problem;
mod profile;
mod readback;
mod recorder;
mod scales;
mod settings;
mod status;
mod systems;
mod templates;
mod wearer;
mod wind_zone;

pub use attachment::*;
pub use backend::*;
pub use body::*;
pub use chains::*;
pub use cloth::*;
pub use collider::*;
pub use contact::*;
pub use cut::*;
pub use detail::*;
pub use effort::*;
pub use fabric::*;
pub use forces::*;
pub use grab::*;
pub use guide::*;
pub use layers::*;
pub use motion::*;
pub use paint::*;
pub use particles::*;
pub use parts::*;
pub(crate) use pins::ColorsArePaint;
pub use pins::{PinGroup, PinMask, PinRegion, Pins};
pub use point::*;
pub use pressure::*;
pub use problem::*;
pub use profile::*;
pub use readback::*;
pub use recorder::ClothRecorder;
pub(crate) use recorder::PlaysBareBack;
pub use scales::*;
pub use settings::*;
pub use status::*;
pub use systems::*;
pub use templates::*;
pub use wearer::*;
pub use wind_zone::*;

/// Registers the types that scenes hold.
pub(super) fn plugin(app: &mut bevy::app::App) {
    app.register_type::<Cloth>()
        .register_type::<Fabric>()
        .register_type::<Pins>()
        .register_type::<PinMask>()
        .register_type::<ColorsArePaint>()
        .register_type::<ClothPaint>()
        .register_type::<ClothWearer>()
        .register_type::<ClothChains>()
        .register_type::<ClothGuide>()
        .register_type::<ClothSkin>()
        .register_type::<ClothMotion>()
        .register_type::<ClothTeleport>()
        .register_type::<ClothRole>()
        .register_type::<ClothAttachment>()
        .register_type::<ReportClothContacts>()
        .register_type::<ClothDetail>()
        .register_type::<ClothParts>()
        .register_type::<FitClothColliders>()
        .register_type::<SelfCollision>()
        .register_type::<ClothCollider>()
        .register_type::<ClothLayers>()
        .register_type::<Pressure>()
        .register_type::<WindZone>()
        .register_type::<ClothParticles>()
        .register_type::<ClothConstraints>()
        .register_type::<ClothReadback>()
        .register_type::<ClothRecorder>()
        .register_type::<ClothSettings>()
        .register_type::<ClothSleep>()
        .register_type::<ClothLod>()
        .register_type::<ClothSubsteps>()
        .register_type::<ClothGravityScale>()
        .register_type::<ClothTimeScale>()
        .register_type::<ClothGrab>()
        .register_type::<ClothSeam>();
}
