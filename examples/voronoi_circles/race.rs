//! Times every detector on the circles that are shown, after each step.

use std::collections::VecDeque;

use bevy::{platform::time::Instant, prelude::*};
use bevy_drape::{prelude::*, voronoi::OverlapFinder};
use drape_support::{circles::disc, timing::milliseconds};

use crate::scene::Recipe;

pub const DETECTORS: [(CircleDetector, &str); 3] = [
    (CircleDetector::Diagram, "Diagram"),
    (CircleDetector::Grid, "Grid"),
    (CircleDetector::BruteForce, "Brute force"),
];
/// With more circles, brute force would stall the window.
pub const MOST_FOR_BRUTE_FORCE: usize = 5000;
pub const HISTORY: usize = 240;

#[derive(Resource, Default)]
pub struct Race {
    /// The last times of each of [`DETECTORS`], in ms.
    pub times: [VecDeque<f64>; DETECTORS.len()],
    pub circles: usize,
    pub pairs: usize,
    finder: OverlapFinder,
}

pub fn plugin(app: &mut App) {
    let reset = |mut race: ResMut<Race>| *race = default();
    app.init_resource::<Race>()
        .add_systems(FixedLast, (reset.run_if(resource_changed::<Recipe>), run_race).chain());
}

fn run_race(race: ResMut<Race>, circles: Query<(&Transform, &CircleBody)>) {
    let Race { times, circles: count, pairs, finder } = race.into_inner();
    let discs: Vec<_> =
        circles.iter().map(|(at, body)| disc(at.translation.truncate(), body)).collect();
    *count = discs.len();
    for ((detector, _), times) in DETECTORS.into_iter().zip(times) {
        if detector != CircleDetector::BruteForce || discs.len() <= MOST_FOR_BRUTE_FORCE {
            let start = Instant::now();
            *pairs = finder.find(&discs, detector).len();
            times.push_back(milliseconds(start.elapsed()));
            times.drain(..times.len().saturating_sub(HISTORY));
        }
    }
}
