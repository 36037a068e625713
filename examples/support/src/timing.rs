//! Times the scene in an app, for the benchmark and for the comparison with peers.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_drape::{ClothProfile, ClothStage, prelude::*};

use crate::{
    headless::Headless,
    measure::{greater, strain, top_speed},
};

/// What a run cost, and how well it ended.
#[derive(Clone, Default)]
pub struct Timing {
    /// The time of each step, in ms.
    pub steps: Vec<f64>,
    /// The mean time of each of `ClothStage::ALL`, in ms.
    pub stages: Vec<f64>,
    /// The greatest lengthening of an edge at the end, as a share of its length.
    pub worst_stretch: f32,
    /// The fastest particle at the end, in m/s.
    pub top_speed: f32,
    /// The solver's figures at the end.
    pub stats: ClothStats,
}

impl Timing {
    /// The mean time of a step, in ms.
    pub fn mean(&self) -> f64 {
        self.steps.iter().sum::<f64>() / self.steps.len() as f64
    }
}

/// `duration` in ms.
pub fn milliseconds(duration: Duration) -> f64 {
    1e3 * duration.as_secs_f64()
}

/// Whether any cloth or bone chain runs.
pub fn has_begun(world: &mut World) -> bool {
    world.resource::<ClothStats>().particles > 0
        || world.query::<&ClothChains>().iter(world).next().is_some()
}

/// Times whole Bevy frames of one step each, with nothing read back.
pub fn time_steps(app: &mut Headless, steps: u32) -> Result<Timing, String> {
    app.wait_until("the scene", has_begun)?;
    let world = app.world_mut();
    let cloths: Vec<Entity> = world.query_filtered::<Entity, With<Cloth>>().iter(world).collect();
    app.init_resource::<ClothProfile>();
    app.run(0)?;

    let mut timing = Timing { stages: vec![0.0; ClothStage::ALL.len()], ..default() };
    for _ in 0..steps {
        let (start, timestep) = (Instant::now(), app.timestep());
        app.frame(timestep)?;
        timing.steps.push(milliseconds(start.elapsed()));
        let profile = app.world().resource::<ClothProfile>();
        for (mean, &stage) in timing.stages.iter_mut().zip(ClothStage::ALL) {
            *mean += milliseconds(profile.time(stage)) / f64::from(steps);
        }
    }

    app.world_mut().insert_batch(cloths.iter().map(|&cloth| (cloth, ClothReadback::default())));
    app.run(0)?;
    for cloth in cloths.iter().map(|&cloth| app.world().entity(cloth)) {
        let (Some(strain), Some(readback)) = (strain(cloth), cloth.get()) else {
            return Err("a cloth did not run".into());
        };
        timing.worst_stretch = greater(timing.worst_stretch, strain.worst);
        timing.top_speed = greater(timing.top_speed, top_speed(readback));
    }
    Ok(Timing { stats: app.world().resource::<ClothStats>().clone(), ..timing })
}
