//! What scene files hold beyond the authored components.

mod embedded;

#[cfg(feature = "inspector")]
pub(crate) use embedded::EmbeddedMesh;
pub(crate) use embedded::{EmbeddedAssets, SavedTies};

use bevy::prelude::*;
use embedded::unpack_assets;

pub(super) fn plugin(app: &mut App) {
    app.register_type::<EmbeddedAssets>()
        .register_type::<SavedTies>()
        // Saved scenes hold these too, and Bevy registers them only under `reflect_auto_register`.
        .register_type::<(Name, Transform, Visibility, ChildOf, Children, Mesh3d)>()
        .add_systems(PostUpdate, unpack_assets.before(TransformSystems::Propagate));
}
