//! bevy_drape's CPU backend, in a server's app.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    headless::{Headless, run_schedules_on_one_thread},
    scenes,
    timing::{Timing, milliseconds, time_steps},
};

use crate::scene::SUBSTEPS;

#[derive(Clone, Copy)]
pub struct Ours {
    pub threads: usize,
    pub substeps: Option<u32>,
    pub self_collision: SelfCollision,
}

impl Ours {
    pub const PLAIN: Self =
        Self { threads: 1, substeps: Some(SUBSTEPS), self_collision: SelfCollision::Off };
    pub const COLLIDING: Self = Self { self_collision: SelfCollision::Particles, ..Self::PLAIN };
    pub const SURFACE: Self = Self { self_collision: SelfCollision::Surface, ..Self::PLAIN };

    pub fn run<T>(self, spawn: impl Fn(&mut World) -> T, steps: u32) -> Result<Timing, String> {
        let mut app = Headless::minimal(|app| {
            run_schedules_on_one_thread(app);
            app.insert_resource(ClothThreads(Some(self.threads)));
            app.insert_resource(ClothSettings::default().with_substeps(self.substeps));
        })?;
        let world = app.world_mut();
        spawn(world);
        world
            .query::<&mut SelfCollision>()
            .iter_mut(world)
            .for_each(|mut it| *it = self.self_collision);
        time_steps(&mut app, steps)
    }
}

/// The ms from spawning a hanging sheet until it runs, and the longest frame in between.
pub fn time_build(vertices: u32) -> Result<[f64; 2], String> {
    let mut app = Headless::minimal(|_| ())?;
    let (start, mut longest) = (Instant::now(), Duration::ZERO);
    scenes::hanging_sheet(app.world_mut(), vertices);
    while app.world().resource::<ClothStats>().particles == 0 {
        std::thread::sleep(Duration::from_millis(2));
        let frame = Instant::now();
        app.frame(Duration::ZERO)?;
        longest = longest.max(frame.elapsed());
    }
    Ok([start.elapsed(), longest].map(milliseconds))
}

/// The widest instructions that the solver was compiled for and that this processor has.
pub fn instruction_set() -> &'static str {
    let has_avx512 = !cfg!(disable_dispatch_avx512) && is_x86_feature_detected!("avx512vbmi2");
    match (has_avx512, is_x86_feature_detected!("avx2")) {
        (true, _) => "AVX-512",
        (false, true) => "AVX2",
        (false, false) => "SSE2",
    }
}
