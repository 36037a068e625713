//! Circles for the example, the tests and the benchmark.

mod layouts;

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_drape::{prelude::*, voronoi::Disc};

pub use layouts::{Layout, RADIUS, STEP_RATE};

/// The scene file, within `assets`.
pub const SCENE_FILE: &str = "pegs.scn.ron";

/// An app whose every frame is one step of the circles, on the caller's thread.
#[derive(Deref, DerefMut)]
pub struct CircleApp(App);

impl CircleApp {
    /// `MinimalPlugins` and the circles' plugin, and what `configure` adds.
    pub fn new(settings: CircleSettings, configure: impl FnOnce(&mut App)) -> Self {
        let step = Duration::from_secs_f32(STEP_RATE.recip());
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, VoronoiCirclesPlugin::default()))
            .insert_resource(settings)
            .insert_resource(Time::<Fixed>::from_duration(step))
            .insert_resource(TimeUpdateStrategy::ManualDuration(step));
        configure(&mut app);
        crate::headless::run_schedules_on_one_thread(&mut app);
        app.finish();
        app.cleanup();
        // The first frame takes no time.
        app.update();
        Self(app)
    }

    /// The layout, ready to step.
    pub fn with(layout: &Layout) -> Self {
        let mut app = Self::new(layout.settings, |_| ());
        layout.spawn(app.world_mut());
        app
    }

    /// Takes `steps` steps.
    pub fn run(&mut self, steps: u32) {
        (0..steps).for_each(|_| self.update());
    }

    /// Every circle as it is now.
    pub fn layout(&mut self) -> Layout {
        let world = self.world_mut();
        let mut circles = world.query::<(&Transform, &CircleBody, &CircleVelocity)>();
        let circles = circles.iter(world).map(|it| (it.0.translation.truncate(), *it.1, *it.2));
        Layout { circles: circles.collect(), settings: *world.resource() }
    }
}

/// The shape of a circle whose `Transform` is its place in the world.
pub fn disc(position: Vec2, body: &CircleBody) -> Disc {
    Disc { center: position.as_dvec2(), radius: body.radius.into() }
}
