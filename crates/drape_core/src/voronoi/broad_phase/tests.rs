//! The detectors against each other, and searches along paths against their definition.

use bevy_math::DVec2;
use fastrand::Rng;

use super::*;
use crate::voronoi::primitives::Threads;

const DETECTORS: [Detector; 3] = [Detector::Diagram, Detector::Grid, Detector::BruteForce];

fn offset(rng: &mut Rng, size: f64) -> DVec2 {
    (DVec2::new(rng.f64(), rng.f64()) - 0.5) * size
}

fn sorted_pairs(broad_phase: &mut BroadPhase, discs: &[Disc], detector: Detector) -> Vec<[u32; 2]> {
    let mut pairs = broad_phase.find(discs, detector, usize::MAX, Jobs::ALONE).unwrap().to_vec();
    pairs.sort_unstable();
    pairs
}

/// Discs of radius 1 that cover a third of a square.
fn gas(rng: &mut Rng, count: usize) -> Vec<Disc> {
    let size = 3.0 * (count as f64).sqrt();
    (0..count).map(|_| Disc { center: offset(rng, size), radius: 1.0 }).collect()
}

fn row(count: usize, step: DVec2) -> Vec<Disc> {
    (0..count).map(|it| Disc { center: step * it as f64, radius: 1.0 }).collect()
}

#[test]
fn all_detectors_find_the_same_pairs_as_discs_move_come_and_go() {
    let mut rng = Rng::with_seed(1);
    // Radii from 0.1 to 3 fill several layers of the grid, and bury discs in the diagram.
    let radius =
        |index: usize| if index.is_multiple_of(40) { 3.0 } else { 0.1 * (1 + index % 7) as f64 };
    let mut discs: Vec<Disc> =
        (0..300).map(|it| Disc { center: offset(&mut rng, 30.0), radius: radius(it) }).collect();
    let mut broad_phase = BroadPhase::default();
    for step in 0..10 {
        discs.iter_mut().for_each(|it| it.center += offset(&mut rng, 0.05));
        discs[7 * step] = Disc::ABSENT;
        discs.push(Disc { center: offset(&mut rng, 30.0), radius: 0.5 });
        let [diagram, grid, all] = DETECTORS.map(|it| sorted_pairs(&mut broad_phase, &discs, it));
        assert!(all.len() > 100 && diagram == all && grid == all, "step {step}");
    }
    assert_eq!(broad_phase.diagram.rebuilds(), 1, "the diagram should have been repaired");
}

fn scenes(rng: &mut Rng) -> Vec<(&'static str, Vec<Disc>)> {
    let with = |mut discs: Vec<Disc>, center: DVec2, radius: f64| {
        discs.push(Disc { center, radius });
        discs
    };
    let mixed = gas(rng, 300)
        .into_iter()
        .map(|it| Disc { radius: 0.1 * 100f64.powf(rng.f64().powi(4)), ..it })
        .collect();
    let far = gas(rng, 300).into_iter().map(|it| Disc { center: it.center + 1e9, ..it }).collect();
    let lattice = (0..256).map(|it| DVec2::new(f64::from(it % 16), f64::from(it / 16)));
    vec![
        ("none", Vec::new()),
        ("one", gas(rng, 1)),
        ("gas", gas(rng, 300)),
        ("mixed", mixed),
        ("far", far),
        ("lattice", lattice.map(|it| Disc { center: 2.0 * it, radius: 1.0 }).collect()),
        ("one centre", row(20, DVec2::ZERO)),
        ("slanted row", row(300, DVec2::new(1.5, -1.5))),
        ("row on a planet", with(row(300, DVec2::X * 2.5), DVec2::new(375.0, -1e4), 1e4)),
        ("gas in a planet", with(gas(rng, 300), DVec2::X * 1e4, 1e4)),
        ("gas and a stray", with(gas(rng, 300), DVec2::new(1e14, 3e13), 1.0)),
    ]
}

/// The share of `path` at which it first overlaps `disc`. It must do so by more than this function's rounding.
fn first_overlap(path: &Path, disc: &Disc) -> Option<f64> {
    let (length, to_center) = (path.from.distance(path.to), disc.center - path.from);
    let direction = (path.to - path.from).normalize_or(DVec2::X);
    let reach = path.radius + disc.radius - 4.0 * f64::EPSILON * to_center.length();
    let (ahead, aside) = (direction.dot(to_center), direction.perp_dot(to_center));
    let half_chord = (reach * reach - aside * aside).sqrt();
    let is_hit =
        disc.is_valid() && reach > 0.0 && ahead - half_chord < length && ahead + half_chord > 0.0;
    is_hit.then(|| ((ahead - half_chord) / length).max(0.0))
}

#[test]
fn a_search_along_a_path_visits_all_that_it_overlaps_or_the_first() {
    let (mut rng, mut search, mut hits) = (Rng::with_seed(2), PathSearch::default(), 0);
    for (name, mut discs) in scenes(&mut rng) {
        let mut broad_phase = BroadPhase::default();
        for detector in [Detector::Diagram, Detector::Diagram, Detector::Grid] {
            sorted_pairs(&mut broad_phase, &discs, detector);
            for round in 0..400 {
                let near = rng.u32(0..discs.len() as u32 + 2);
                let middle = discs.get(near as usize).map_or(DVec2::ZERO, |it| it.center);
                let middle = middle + offset(&mut rng, [0.0, 5.0, 100.0][round % 3]);
                let direction =
                    [DVec2::X, DVec2::NEG_Y, offset(&mut rng, 2.0)][rng.usize(..5).min(2)];
                let [back, on] =
                    [[0.0, 0.0], [0.0, 3.0], [0.0, 100.0], [1e4, 1e4], [0.0, 1e15], [1e15, 9.0]]
                        [rng.usize(..6)];
                let radius = [0.0, 0.01, 1.7, 1.7, 30.0][rng.usize(..5)];
                let path =
                    Path { from: middle - back * direction, to: middle + on * direction, radius };
                let shares: Vec<_> = discs.iter().map(|it| first_overlap(&path, it)).collect();

                let mut is_visited = vec![false; discs.len()];
                broad_phase.along(&path, near, &mut search, |it| {
                    is_visited[it as usize] = true;
                    1.0
                });
                let missed = shares
                    .iter()
                    .zip(is_visited)
                    .position(|(share, is_visited)| share.is_some() && !is_visited);
                assert_eq!(missed, None, "{name}: {path:?}");
                hits += shares.iter().flatten().count();

                let mut first: f64 = 1.0;
                broad_phase.along(&path, near, &mut search, |it| {
                    first = first.min(shares[it as usize].unwrap_or(1.0));
                    first
                });
                assert_eq!(
                    first,
                    shares.iter().flatten().fold(1.0, |a, &b| b.min(a)),
                    "{name}: {path:?}"
                );
            }
            discs.iter_mut().step_by(7).for_each(|it| it.center += offset(&mut rng, 1.0));
            discs.iter_mut().skip(5).step_by(50).for_each(|it| *it = Disc::ABSENT);
        }
    }
    assert!(hits > 100_000, "{hits}");
}

#[test]
fn only_an_unchanged_search_can_be_followed_along_paths() {
    let (discs, mut broad_phase) = (row(10, DVec2::X), BroadPhase::default());
    assert!(!broad_phase.can_search());
    for (detector, outlasts_update) in DETECTORS.into_iter().zip([false, true, true]) {
        sorted_pairs(&mut broad_phase, &discs, detector);
        assert!(broad_phase.can_search());
        broad_phase.diagram.update(&discs[1..], None);
        assert_eq!(broad_phase.can_search(), outlasts_update);
    }
    assert!(broad_phase.find(&discs[1..], Detector::Grid, 7, Jobs::ALONE).is_err());
    assert!(!broad_phase.can_search());
    assert_eq!(broad_phase.pairs().len(), 9);
}

/// A walk that did not stride would take 10¹⁴ probes here.
#[test]
fn walks_stay_in_the_diagram_across_empty_space_and_near_a_huge_disc() {
    let (mut rng, mut search, mut broad_phase) =
        (Rng::with_seed(3), PathSearch::default(), BroadPhase::default());
    let mut discs = gas(&mut rng, 1000);
    discs.push(Disc { center: DVec2::Y * -10_100.0, radius: 1e4 });
    discs.push(Disc { center: DVec2::X * 1e6, radius: 1.0 });
    sorted_pairs(&mut broad_phase, &discs, Detector::Diagram);
    let mut visits = 0;
    for (disc, near) in discs[..1000].iter().zip(0..) {
        let travel = if near % 50 == 0 { DVec2::new(1e6, 1e3) } else { offset(&mut rng, 4.0) };
        let path = Path { from: disc.center, to: disc.center + travel, radius: 1.7 };
        broad_phase.along(&path, near, &mut search, |_| {
            visits += 1;
            1.0
        });
    }
    assert!((1000..6000).contains(&visits), "{visits}");
    let mut was_unused = false;
    broad_phase.fallback.get_or_fill(|_| was_unused = true);
    assert!(was_unused && matches!(broad_phase.used, Some(Detector::Diagram)));

    sorted_pairs(
        &mut broad_phase,
        &[row(1, DVec2::ZERO), row(2, DVec2::X * 9e14)].concat(),
        Detector::Diagram,
    );
    let mut last = 0;
    broad_phase.along(
        &Path { from: DVec2::ZERO, to: DVec2::X * 9e14, radius: 1.0 },
        0,
        &mut search,
        |it| {
            last = last.max(it);
            1.0
        },
    );
    assert_eq!(last, 2);
}

#[test]
fn a_search_is_refused_exactly_past_its_limit() {
    let (mut rng, mut threads) = (Rng::with_seed(4), Threads::default());
    let mut crowd = |size: f64| {
        (0..500).map(|_| Disc { center: offset(&mut rng, size), radius: 1.0 + rng.f64() }).collect()
    };
    let nested = (1..500)
        .map(|it| Disc { center: DVec2::X * f64::from(it), radius: 2.0 * f64::from(it) })
        .collect();
    let scenes: [Vec<Disc>; 6] =
        [crowd(0.0), crowd(5.0), crowd(30.0), crowd(200.0), nested, row(9000, DVec2::Y * 0.9)];
    for (index, discs) in scenes.iter().enumerate() {
        let detectors = &DETECTORS[..if discs.len() > 1000 { 2 } else { 3 }];
        let expected =
            sorted_pairs(&mut BroadPhase::default(), discs, detectors[detectors.len() - 1]);
        for &detector in detectors {
            let [alone, shared] = [1, 2].map(|count| {
                let mut pairs = Vec::new();
                threads.run(count, &mut |jobs| {
                    let most_pairs = expected.len() - 1;
                    assert_eq!(
                        BroadPhase::default().find(discs, detector, most_pairs, jobs),
                        Err(TooManyPairs { most_pairs })
                    );
                    pairs = BroadPhase::default()
                        .find(discs, detector, expected.len(), jobs)
                        .unwrap()
                        .to_vec();
                });
                pairs
            });
            assert!(alone == shared, "scene {index}");
            let mut sorted = alone;
            sorted.sort_unstable();
            assert!(sorted == expected, "scene {index}");
        }
    }
}

#[test]
fn the_grid_stands_in_while_a_crowd_lasts() {
    let (mut rng, mut broad_phase) = (Rng::with_seed(5), BroadPhase::default());
    let spread = row(2000, DVec2::X * 1.9);
    let crowd: Vec<_> =
        (0..2000).map(|_| Disc { center: offset(&mut rng, 40.0), radius: 1.0 }).collect();
    let mut is_by_diagram = |discs: &[Disc]| {
        broad_phase.find(discs, Detector::Diagram, usize::MAX, Jobs::ALONE).unwrap();
        matches!(broad_phase.used, Some(Detector::Diagram))
    };
    assert!(!is_by_diagram(&crowd));
    assert_eq!([(); 6].map(|()| is_by_diagram(&spread)), [false, false, false, false, true, true]);
}
