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
//! | Set gravity, walls and the detector | [`CircleSettings`] |
//! | Hear of contacts | [`CircleContactStarted`], [`CircleContactEnded`] |
//! | Ask for cells, neighbours and all contacts | [`CircleWorld`] |
//! | Learn what went wrong | [`CircleError`] |
//! | Find overlaps without an `App` | [`OverlapFinder`] |

mod authoring;
mod entities;
mod finder;
mod messages;
mod problem;
mod slots;
mod world;

use bevy::prelude::*;
use entities::{Placements, Sources, Targets, read_circles, restore_velocities, write_circles};
use problem::Reporter;
use world::announce_contacts;

pub use authoring::{CircleBody, CircleSettings, CircleVelocity, FixedCircle};
pub use drape_core::voronoi::{Disc, TooManyPairs};
pub use finder::{CircleDetector, OverlapFinder};
pub use messages::{CircleContact, CircleContactEnded, CircleContactStarted};
pub use problem::{CircleError, CircleProblem};
pub use world::{CellEdge, CircleWorld};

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
}

impl Plugin for VoronoiCirclesPlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<CircleBody>()
            .register_type::<CircleVelocity>()
            .register_type::<FixedCircle>()
            .register_type::<CircleSettings>()
            .add_message::<CircleContactStarted>()
            .add_message::<CircleContactEnded>()
            .add_message::<CircleError>()
            .init_resource::<CircleSettings>()
            .init_resource::<CircleWorld>()
            .add_systems(
                FixedPostUpdate,
                (restore_velocities, step, announce_contacts)
                    .run_if(|time: Res<Time>| time.delta_secs() > 0.0)
                    .chain()
                    .in_set(CircleSystems::Step),
            );
    }
}

/// One system, so that no other can see the circles halfway or have its changes overwritten.
fn step(
    settings: Res<CircleSettings>,
    time: Res<Time>,
    mut world: ResMut<CircleWorld>,
    mut placements: Local<Placements>,
    mut circles: ParamSet<(Sources, Targets)>,
    mut reporter: Reporter,
) {
    reporter.start_step();
    match settings.check() {
        Ok(()) => world.settings = *settings,
        Err(problem) => reporter.report(None, problem),
    }
    read_circles(circles.p0(), &mut world, &mut placements, time.delta_secs(), &mut reporter);
    world.step(time.delta_secs());
    write_circles(circles.p1(), &world, &mut placements);
}
