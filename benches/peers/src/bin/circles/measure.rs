//! Runs a scene, and times every method on the same steps of it.

use std::{hint::black_box, time::Instant};

use bevy_drape::voronoi::{CircleDetector, CircleThreads, Disc, OverlapFinder};
use drape_support::{circles::CircleApp, timing::milliseconds};

use crate::{Scene, rapier};

const STEPS: usize = 100;
/// One thread and two take turns of this many steps, so that both meet the same load of the machine.
const RUN: usize = 10;
/// In ms. A method that has run this long, and three times, sits out the remaining steps.
const ALLOWANCE: f64 = 3000.0;
/// More circles take fewer steps, and no brute force.
const LARGE: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Repaired,
    Rebuilt,
    Delaunator,
    Grid,
    BruteForce,
    OurStep,
    TwoThreads,
    RapierStep,
}

/// The median ms of each of [`Method::ALL`] that ran.
pub type Times = [Option<f64>; Method::ALL.len()];

impl Method {
    pub const ALL: [Self; 8] = [
        Self::Repaired,
        Self::Rebuilt,
        Self::Delaunator,
        Self::Grid,
        Self::BruteForce,
        Self::OurStep,
        Self::TwoThreads,
        Self::RapierStep,
    ];

    pub fn name(self) -> &'static str {
        [
            "Repaired",
            "Rebuilt",
            "delaunator",
            "Grid",
            "Brute force",
            "Our step",
            "Two threads",
            "rapier2d step",
        ][self as usize]
    }
}

#[derive(Default)]
struct Samples([Vec<f64>; Method::ALL.len()]);

impl Samples {
    fn time<T>(&mut self, method: Method, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), black_box(work()));
        self.0[method as usize].push(milliseconds(start.elapsed()));
        result
    }

    fn wants(&self, method: Method) -> bool {
        let samples = &self.0[method as usize];
        samples.len() < 3 || samples.iter().sum::<f64>() < ALLOWANCE
    }
}

pub fn measure(scene: &Scene, count: usize) -> Result<Times, String> {
    let mut layout = (scene.layout)(count);
    layout.settings.sleeps = false;
    let mut app = CircleApp::with(&layout);
    let [mut repaired, mut grid, mut other] = [(); 3].map(|()| OverlapFinder::default());
    // The diagram follows the warm-up too, so that it is timed with its memory in a lived-in order.
    let (warm_up, steps) =
        if count > LARGE { (scene.warm_up / 2, STEPS / 5) } else { (scene.warm_up, STEPS) };
    for _ in 0..warm_up {
        app.run(1);
        repaired.find(&app.layout().discs(), CircleDetector::Diagram);
    }

    app.insert_resource(CircleThreads(Some(1)));
    let (mut samples, start) = (Samples::default(), app.layout());
    let rebuilds = repaired.rebuilds();
    let mut frames: Vec<Vec<Disc>> = Vec::new();
    for step in 0..steps {
        app.run(1);
        let discs = app.layout().discs();
        // Whichever goes second finds the discs in the cache.
        let mut counts = [0; 2];
        for turn in [step % 2, 1 - step % 2] {
            counts[turn] = match turn {
                0 => samples.time(Method::Repaired, || {
                    repaired.find(&discs, CircleDetector::Diagram).len()
                }),
                _ => samples.time(Method::Grid, || grid.find(&discs, CircleDetector::Grid).len()),
            };
        }
        if counts[0] != counts[1] {
            return Err(format!("the diagram and the grid found {counts:?} pairs"));
        }
        if step % 5 == 0 {
            frames.push(discs);
        }
    }

    if repaired.rebuilds() > rebuilds {
        eprintln!("{} of the next row's repairs were rebuilds", repaired.rebuilds() - rebuilds);
    }
    // Whole steps run back to back, ours as well as rapier2d's.
    for _ in 0..steps / RUN {
        for (method, threads) in [(Method::OurStep, 1), (Method::TwoThreads, 2)] {
            app.insert_resource(CircleThreads(Some(threads)));
            (0..RUN).for_each(|_| samples.time(method, || app.run(1)));
        }
    }

    for discs in &frames {
        if samples.wants(Method::Rebuilt) {
            other.forget_diagram();
            samples.time(Method::Rebuilt, || other.find(discs, CircleDetector::Diagram).len());
        }
        if samples.wants(Method::Delaunator) {
            let point = |it: &Disc| delaunator::Point { x: it.center.x, y: it.center.y };
            let points: Vec<_> = discs.iter().map(point).collect();
            samples.time(Method::Delaunator, || delaunator::triangulate(&points));
        }
        if samples.wants(Method::BruteForce) && count <= LARGE {
            samples
                .time(Method::BruteForce, || other.find(discs, CircleDetector::BruteForce).len());
        }
    }
    drop((app, frames));

    let mut world = rapier::world_of(&start);
    // Its first steps build its tree and its contacts.
    (0..10).for_each(|_| world.step());
    for _ in 0..steps {
        if samples.wants(Method::RapierStep) {
            samples.time(Method::RapierStep, || world.step());
        }
    }
    Ok(samples.0.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).copied()
    }))
}
