//! The detectors against a brute force of the test's own.

use std::f64::consts::TAU;

use bevy::math::DVec2;
use bevy_drape::voronoi::{CircleDetector, Disc, OverlapFinder};
use fastrand::Rng;

use crate::rig::DETECTORS;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("DRAPE_SEEDS").map_or(2, |it| it.parse().unwrap())
}

fn disc(x: f64, y: f64, radius: f64) -> Disc {
    Disc { center: DVec2::new(x, y), radius }
}

fn offset(rng: &mut Rng, size: f64) -> DVec2 {
    (DVec2::new(rng.f64(), rng.f64()) - 0.5) * size
}

fn truth(discs: &[Disc]) -> Vec<[u32; 2]> {
    let mut pairs = Vec::new();
    for (i, a) in discs.iter().enumerate().filter(|it| it.1.is_valid()) {
        for (j, b) in discs.iter().enumerate().skip(i + 1) {
            let (x, y, reach) =
                (a.center.x - b.center.x, a.center.y - b.center.y, a.radius + b.radius);
            if x * x + y * y < reach * reach && b.is_valid() {
                pairs.push([i as u32, j as u32]);
            }
        }
    }
    pairs
}

#[track_caller]
fn check(
    finder: &mut OverlapFinder,
    discs: &[Disc],
    detectors: &[CircleDetector],
    what: &str,
) -> usize {
    let expected = truth(discs);
    for &detector in detectors {
        let mut found = finder.find(discs, detector).to_vec();
        found.sort_unstable();
        if found != expected {
            let missed = expected.iter().find(|it| found.binary_search(it).is_err());
            let missed = missed.map(|pair| pair.map(|it| discs[it as usize]));
            panic!(
                "{what}, {detector:?}: {} pairs of {}, without {missed:?}",
                found.len(),
                expected.len()
            );
        }
    }
    expected.len()
}

fn strewn(rng: &mut Rng, count: usize, spread: f64, cover: f64) -> Vec<Disc> {
    let radii: Vec<f64> = (0..count).map(|_| spread.powf(rng.f64().powi(3))).collect();
    let size = (radii.iter().map(|it| 0.5 * TAU * it * it).sum::<f64>() / cover).sqrt();
    radii.into_iter().map(|radius| Disc { center: offset(rng, size), radius }).collect()
}

fn lattice(radius: impl Fn(u32) -> f64, shear: f64, row_pitch: f64) -> Vec<Disc> {
    let place = |it: u32| (f64::from(it % 12), f64::from(it / 12));
    (0..144)
        .map(|it| disc(place(it).0 + shear * place(it).1, row_pitch * place(it).1, radius(it)))
        .collect()
}

fn layouts(rng: &mut Rng) -> Vec<(String, Vec<Disc>)> {
    let mut all = Vec::new();
    let mut add = |name: &str, discs: Vec<Disc>| all.push((name.to_string(), discs));
    for spread in [1.0, 3.0, 100.0] {
        for cover in [0.3, 3.0] {
            add(&format!("1:{spread} covering {cover}"), strewn(rng, 150, spread, cover));
        }
    }
    for radius in [0.5, 0.5 + 1e-12, 0.75, 1.6] {
        add(&format!("squares of {radius}"), lattice(|_| radius, 0.0, 1.0));
    }
    add("hexagons", lattice(|_| 0.9, 0.5, 0.75f64.sqrt()));
    add("squares of two sizes", lattice(|it| if it % 5 == 0 { 2.0 } else { 0.25 }, 0.0, 1.0));
    for (x, y) in [(1.0, 0.0), (0.0, 1.0), (1.0, 1.0), (0.3, 0.7)] {
        let mut on_line = || (f64::from(rng.u32(0..150)), f64::from(rng.u32(1..8)) / 2.0);
        let line = (0..80).map(|_| on_line()).map(|(at, radius)| disc(x * at, y * at, radius));
        add(&format!("a line along {x}, {y}"), line.collect());
    }
    // Whole numbers, so that they are exactly on one circle.
    let grid = (-65..=65).flat_map(|x| (-65..=65).map(move |y| (f64::from(x), f64::from(y))));
    let ring: Vec<_> = grid.filter(|(x, y)| x * x + y * y == 65.0 * 65.0).collect();
    for radius in [8.0, 65.0, 70.0] {
        add(
            &format!("a ring of {radius}"),
            ring.iter().map(|&(x, y)| disc(x, y, radius)).collect(),
        );
    }
    let mut whole = |range: std::ops::Range<u32>| f64::from(rng.u32(range));
    add(
        "shared centres",
        (0..100).map(|_| disc(whole(0..6), whole(0..6), whole(1..4) / 4.0)).collect(),
    );
    add("one centre", (0..40).map(|_| disc(3.0, 4.0, whole(1..4))).collect());
    let mut nested: Vec<_> = (0..120)
        .map(|_| Disc { center: offset(rng, 150.0), radius: 0.5 + 6.0 * rng.f64() })
        .collect();
    nested
        .extend([100.0, 50.0, 25.0, 12.0].map(|radius| Disc { center: offset(rng, 20.0), radius }));
    add("circles in circles", nested);

    for (name, discs) in all.clone().into_iter().step_by(3) {
        let far = discs.iter().map(|it| Disc { center: it.center + DVec2::new(1e6, -1e6), ..*it });
        all.push((format!("{name}, at 1e6"), far.clone().collect()));
        // No origin is then near all, so `f32` is coarse for half of them.
        let both = far.step_by(2).chain(discs.iter().copied().step_by(2));
        all.push((format!("{name}, at 0 and 1e6"), both.collect()));
    }
    all
}

#[test]
fn fresh_pairs_equal_brute_force() {
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let mut total = 0;
        for (name, mut discs) in layouts(&mut rng) {
            for scale in [1.0, 1e-9, 1e8] {
                rng.shuffle(&mut discs);
                let scaled = discs
                    .iter()
                    .map(|it| Disc { center: it.center * scale, radius: it.radius * scale });
                let what = format!("{name} × {scale}, seed {seed}");
                total += check(
                    &mut OverlapFinder::default(),
                    &scaled.collect::<Vec<_>>(),
                    &DETECTORS,
                    &what,
                );
            }
        }
        assert!(total > 20_000, "{total}");
    }
}

/// Each circle swings about its place in the layout, so every degenerate layout keeps coming back.
#[test]
fn repaired_pairs_equal_brute_force() {
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        for (name, home) in layouts(&mut rng) {
            let (mut finder, mut discs) = (OverlapFinder::default(), home.clone());
            let least = home.iter().map(|it| it.radius).fold(f64::MAX, f64::min).min(2.0);
            let swings: Vec<_> =
                home.iter().map(|_| (offset(&mut rng, 0.1 * least), rng.u32(1..4))).collect();
            for step in 0..300 {
                for ((disc, home), (swing, periods)) in discs.iter_mut().zip(&home).zip(&swings) {
                    let phase = step * periods % 60;
                    disc.center = home.center + *swing * f64::from(phase.min(60 - phase));
                }
                check(
                    &mut finder,
                    &discs,
                    &[CircleDetector::Diagram],
                    &format!("{name}, seed {seed}, step {step}"),
                );
            }
            assert!(finder.rebuilds() <= 30, "{name}: {} steps were no repairs", finder.rebuilds());
        }
    }
}

#[test]
fn pairs_stay_exact_through_teleports_resizing_adding_and_removing() {
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        for (name, mut discs) in layouts(&mut rng) {
            let (mut finder, home) = (OverlapFinder::default(), discs.clone());
            for step in 0..200 {
                for _ in 0..rng.u32(0..4) {
                    let (index, model) = (rng.usize(..discs.len()), home[rng.usize(..home.len())]);
                    match rng.u32(0..8) {
                        0 => discs[index].center = model.center,
                        1 => {
                            discs[index] =
                                Disc { center: model.center + offset(&mut rng, 5.0), ..model }
                        }
                        2 => discs[index].radius = model.radius * f64::from(rng.u32(1..12)) / 4.0,
                        3 => discs[index].radius = [0.0, -1.0, f64::NAN][rng.usize(..3)],
                        4 => discs[index].center.x = [f64::NAN, f64::INFINITY][rng.usize(..2)],
                        5 if discs.len() > 1 => _ = discs.swap_remove(index),
                        6 => discs.push(model),
                        _ => discs[index] = model,
                    }
                }
                check(
                    &mut finder,
                    &discs,
                    &DETECTORS[..2],
                    &format!("{name}, seed {seed}, step {step}"),
                );
            }
            assert!(finder.rebuilds() < 100, "{name}: {} rebuilds", finder.rebuilds());
        }
    }
}

/// Few circles of very different sizes, where one overlap most easily hides behind another.
#[test]
fn none_to_a_handful_of_circles() {
    let (mut rng, mut finder, mut total) = (Rng::with_seed(7), OverlapFinder::default(), 0);
    for round in 0..15_000 * seeds().end {
        let (count, is_whole) = ((round / 4 % 8) as usize, round % 3 == 0);
        let mut discs = strewn(&mut rng, count, 30.0, 1.0);
        for disc in discs.iter_mut().filter(|_| is_whole) {
            *disc = Disc { center: disc.center.round(), radius: disc.radius.round() };
        }
        total += check(&mut finder, &discs, &DETECTORS, &format!("{discs:?}"));
    }
    assert!(total > 10_000, "{total}");
}

#[test]
fn the_diagram_is_rebuilt_only_when_that_is_cheaper() {
    let (mut rng, mut finder) = (Rng::with_seed(3), OverlapFinder::default());
    let mut discs = strewn(&mut rng, 2000, 2.0, 0.3);
    let mut rebuilds_after = |discs: &[Disc]| {
        check(&mut finder, discs, &DETECTORS[..2], "2,000 circles");
        finder.rebuilds()
    };
    for _ in 0..20 {
        discs.iter_mut().for_each(|it| it.center += offset(&mut rng, 0.6));
        discs[rng.usize(..2000)].center = offset(&mut rng, 150.0);
        assert_eq!(rebuilds_after(&discs), 1);
    }
    rng.shuffle(&mut discs);
    assert_eq!(rebuilds_after(&discs), 2);
    discs[0].center.x = 1e14;
    assert_eq!(rebuilds_after(&discs), 3, "a circle has left the frame");
    assert_eq!(rebuilds_after(&discs), 3);
}

#[test]
fn a_burst_is_refused_without_filling_the_list() {
    let mut rng = Rng::with_seed(4);
    let at_one_point = vec![disc(3.0, 4.0, 1.0); 10_000];
    let within_a_radius =
        (0..10_000).map(|_| Disc { center: offset(&mut rng, 1.4), radius: 1.0 }).collect();
    let nested = (1..=10_000).map(f64::from).map(|it| disc(0.5 * it, 0.0, it)).collect();
    for discs in [at_one_point, within_a_radius, nested] {
        for detector in DETECTORS {
            for most_pairs in [80_000, OverlapFinder::DEFAULT_MOST_PAIRS] {
                let mut finder = OverlapFinder::default().with_most_pairs(most_pairs);
                let memory = allocation_counter::measure(|| {
                    assert_eq!(
                        finder.try_find(&discs, detector).unwrap_err().most_pairs,
                        most_pairs
                    );
                });
                // All 50 million pairs would take 400 MB.
                assert!(memory.bytes_max < 12 << 20, "{detector:?}: {} bytes", memory.bytes_max);
            }
        }
    }
}

#[test]
fn past_its_limit_a_finder_names_the_remedy_or_gives_no_pairs() {
    let (discs, mut finder) =
        ([disc(0.0, 0.0, 1.0); 4], OverlapFinder::default().with_most_pairs(3));
    for detector in DETECTORS {
        assert_eq!(check(&mut finder, &discs[..3], &[detector], "at the limit"), 3);
        assert!(finder.find(&discs, detector).is_empty());
        let said = finder.try_find(&discs, detector).unwrap_err().to_string();
        assert!(said.contains("more than 3 pairs") && said.contains("with_most_pairs"), "{said}");
    }
}

/// Only the slowest of the exact tests allocates, and a row would need it for every circle.
#[test]
fn a_row_is_exact_without_the_slowest_tests() {
    for [x, y] in [[1.9, 0.0], [0.0, 1.9], [1.25, -1.25]] {
        let row: Vec<_> = (0..1500).map(f64::from).map(|it| disc(x * it, y * it, 1.0)).collect();
        let memory = allocation_counter::measure(|| {
            let found = check(&mut OverlapFinder::default(), &row, &DETECTORS[..2], "a row");
            assert_eq!(found, 1499);
        });
        assert!(memory.count_total < 1000, "along {x}, {y}: {}", memory.count_total);
    }
}
