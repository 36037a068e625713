//! Times the CPU solver's stages on one thread, and prints a checksum of each scene's last state.
//!
//! `cargo bench -p drape_core -- [part of a scene's name]`

#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/solver/rig/mod.rs"]
mod rig;
#[path = "../tests/solver/scenes.rs"]
mod scenes;

use std::time::Duration;

use drape_core::frame::{ClothStage, StageTimes};
use scenes::{SCENES, Scene};

const STEPS: usize = 40;
/// Each step's stages count with their least time over the runs, which leaves out other processes'.
const RUNS: usize = 3;

fn main() {
    let filter = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    print!("{:14}{:>17}{:>8}", "µs a step", "checksum", "total");
    ClothStage::ALL.iter().for_each(|stage| print!("{:>9}", format!("{stage:?}")));
    println!();
    for scene in SCENES.iter().filter(|it| it.name.contains(&filter)) {
        let runs: Vec<Run> = (0..RUNS).map(|_| Run::of(scene)).collect();
        let micros = |stage: ClothStage| {
            let least = |step: usize| runs.iter().map(|it| it.steps[step].time(stage)).min();
            (0..STEPS).filter_map(least).sum::<Duration>().as_secs_f64() * 1e6 / STEPS as f64
        };
        let total: f64 = ClothStage::ALL.iter().map(|&it| micros(it)).sum();
        print!("{:14} {:016x}{total:8.0}", scene.name, runs[0].checksum);
        ClothStage::ALL.iter().for_each(|&it| print!("{:9.0}", micros(it)));
        println!();
    }
}

struct Run {
    steps: Vec<StageTimes>,
    checksum: u64,
}

impl Run {
    fn of(scene: &Scene) -> Self {
        let mut rig = (scene.build)();
        let step = |_| {
            rig.run(1);
            std::mem::take(&mut rig.times)
        };
        Self { steps: (0..STEPS).map(step).collect(), checksum: rig.checksum() }
    }
}
