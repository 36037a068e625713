//! 2D circles that collide by their Voronoi diagram. It has nothing to do with cloth.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_drape::voronoi::*;
//!
//! let walls = Some(Rect::new(-8.0, -5.0, 8.0, 5.0));
//! let mut app = App::new();
//! app.add_plugins((MinimalPlugins, VoronoiCirclesPlugin::default()))
//!     .insert_resource(CircleSettings::default().with_walls(walls));
//! app.world_mut().spawn((CircleBody::new(0.5), CircleVelocity::new(3.0, 0.0)));
//! app.world_mut().spawn((CircleBody::new(1.0), FixedCircle, Transform::from_xyz(2.0, -2.0, 0.0)));
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Make a circle | [`CircleBody`], [`CircleVelocity`], [`FixedCircle`] |
//! | Build a level | [`FixedSegment`], [`CircleSensor`], [`CircleLayers`] |
//! | Set gravity, walls, the detector and threads | [`CircleSettings`], [`CircleThreads`] |
//! | Hear of contacts | [`CircleContactStarted`], [`CircleContactEnded`] |
//! | Ask for cells, neighbours and all contacts | [`CircleWorld`] |
//! | Learn what went wrong | [`CircleError`] |
//! | Find overlaps without an `App` | [`OverlapFinder`] |

mod entities;
mod interface;

use bevy::{
    prelude::*,
    transform::systems::{propagate_parent_transforms, sync_simple_transforms},
};
use entities::{Placements, Smoothed};

pub use drape_core::voronoi::{Disc, TooManyPairs};
pub use entities::{CellEdge, CircleWorld};
pub use interface::authoring::{
    CircleBody, CircleLayers, CircleSensor, CircleVelocity, FixedCircle, FixedSegment,
};
pub use interface::finder::{CircleDetector, OverlapFinder};
pub use interface::messages::{CircleContact, CircleContactEnded, CircleContactStarted};
pub use interface::problem::{CircleError, CircleProblem};
pub use interface::settings::{CircleSettings, CircleThreads};

/// Simulates every [`CircleBody`], one step for each tick of `Time<Fixed>`. It draws nothing, and
/// works with `DefaultPlugins` and with `MinimalPlugins`.
#[derive(Default)]
#[non_exhaustive]
pub struct VoronoiCirclesPlugin;

/// The circles' systems.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CircleSystems {
    /// In `FixedPostUpdate`: reads the circles, takes a step, and writes them and the messages.
    Step,
    /// In `PostUpdate`, at the end of `TransformSystems::Propagate`: places each `GlobalTransform` between the last two
    /// steps.
    Interpolate,
}

impl Plugin for VoronoiCirclesPlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<CircleBody>()
            .register_type::<CircleVelocity>()
            .register_type::<FixedCircle>()
            .register_type::<FixedSegment>()
            .register_type::<CircleLayers>()
            .register_type::<CircleSensor>()
            .register_type::<CircleSettings>()
            .add_message::<CircleContactStarted>()
            .add_message::<CircleContactEnded>()
            .add_message::<CircleError>()
            .init_resource::<CircleSettings>()
            .init_resource::<CircleThreads>()
            .init_resource::<CircleWorld>()
            .init_resource::<Placements>()
            .init_resource::<Smoothed>()
            .add_systems(
                FixedPostUpdate,
                (entities::restore_velocities, entities::step)
                    .run_if(|time: Res<Time>| time.delta_secs() > 0.0)
                    .chain()
                    .in_set(CircleSystems::Step),
            )
            .configure_sets(
                PostUpdate,
                (CircleSystems::Interpolate.in_set(TransformSystems::Propagate))
                    .after(propagate_parent_transforms)
                    .after(sync_simple_transforms),
            );
    }

    fn finish(&self, app: &mut App) {
        // Without it, as on a server, nothing keeps a `GlobalTransform`.
        if app.is_plugin_added::<TransformPlugin>() {
            let undo = entities::undo_smoothing.before(TransformSystems::Propagate);
            app.add_systems(
                PostUpdate,
                (undo, entities::smooth.in_set(CircleSystems::Interpolate)),
            );
        }
    }
}
