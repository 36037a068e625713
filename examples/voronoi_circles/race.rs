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
/// With more pairs, listing them would.
const PAIRS_PER_CIRCLE: usize = 32;
pub const HISTORY: usize = 240;

#[derive(Resource, Default)]
pub struct Race {
    /// The last times of each of [`DETECTORS`], in ms.
    pub times: [VecDeque<f64>; DETECTORS.len()],
    pub circles: usize,
    pub asleep: usize,
    /// `None` while a burst has too many to list.
    pub pairs: Option<usize>,
    finder: OverlapFinder,
}

pub fn plugin(app: &mut App) {
    let reset = |mut race: ResMut<Race>| *race = default();
    app.init_resource::<Race>()
        .add_systems(FixedLast, (reset.run_if(resource_changed::<Recipe>), run_race).chain());
}

fn run_race(
    race: ResMut<Race>,
    world: Res<CircleWorld>,
    circles: Query<(Entity, &Transform, &CircleBody)>,
) {
    let Race { times, circles: count, asleep, pairs, finder } = race.into_inner();
    let discs: Vec<_> =
        circles.iter().map(|(_, at, body)| disc(at.translation.truncate(), body)).collect();
    *count = discs.len();
    *asleep = circles.iter().filter(|it| world.is_asleep(it.0)).count();
    *finder = std::mem::take(finder).with_most_pairs(PAIRS_PER_CIRCLE * discs.len());
    for ((detector, _), times) in DETECTORS.into_iter().zip(times) {
        if detector != CircleDetector::BruteForce || discs.len() <= MOST_FOR_BRUTE_FORCE {
            let start = Instant::now();
            *pairs = finder.try_find(&discs, detector).map(<[_]>::len).ok();
            times.push_back(milliseconds(start.elapsed()));
            times.drain(..times.len().saturating_sub(HISTORY));
        }
    }
}
