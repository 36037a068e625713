//! The triangulation against its definition, and the work that it takes.

use bevy_math::{DVec2, Rect};
use fastrand::Rng;
use geogram_predicates::{Sign, orient_2d};

use super::{
    Diagram,
    predicates::{conflicts, orientation},
};
use crate::voronoi::primitives::{Collector, Disc, PairLists, Threads, site::Site};

#[track_caller]
fn assert_regular(diagram: &Diagram, what: &str) {
    let layer = &diagram.kinetic.triangulation;
    for half in (0..2 * layer.mesh.quads().len() as u32).filter(|&it| layer.mesh.is_inner(it)) {
        let [a, c, b, d] = layer.mesh.quad(half).map(|it| layer.site(it));
        assert!(orientation(a, b, c) > 0.0 && !conflicts(a, b, c, d), "{what}: {:?}", [a, b, c, d]);
    }
}

#[test]
fn orientation_is_exact_for_points_nearly_in_line() {
    let (mut rng, mut flat) = (Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let [a, b, c] = [(); 3].map(|()| {
            let x = rng.i32(-999..999) as f32 * 2f32.powi(rng.i32(-60..40));
            Site {
                x,
                y: [3.0 * x, (3.0 * x).next_up()][usize::from(rng.u8(..8) == 0)],
                ..Site::default()
            }
        });
        let (area, expected) =
            (orientation(a, b, c), orient_2d(&a.point(), &b.point(), &c.point()));
        assert_eq!(
            [area > 0.0, area < 0.0],
            [expected == Sign::Positive, expected == Sign::Negative]
        );
        flat += usize::from(area == 0.0);
    }
    assert!((5000..15_000).contains(&flat), "{flat}");
}

#[test]
fn a_row_takes_little_work_for_each_disc() {
    const COUNT: usize = 2000;
    let mut rng = Rng::with_seed(2);
    for direction in [DVec2::X, DVec2::Y, DVec2::new(0.7, -0.7), DVec2::from_angle(0.3)] {
        for (gap, jitter, off_row) in [(3.0, 0.0, 0), (0.7, 0.0, 2), (2.0, 1e-4, 2), (2.0, 0.2, 0)]
        {
            let (mut diagram, what) =
                (Diagram::default(), format!("{direction} × {gap} ± {jitter}"));
            for step in [0.0, 1.0, 2.0] {
                let in_row = (0..COUNT).map(|it| {
                    direction * gap * it as f64 + DVec2::new(rng.f64(), rng.f64()) * jitter
                });
                // One disc crosses the row, and the other has most of it for neighbours.
                let off = [15.0 - 10.0 * step, -1e4]
                    .map(|it| direction * gap * 900.0 + direction.perp() * it);
                let centers = in_row.chain(off.into_iter().take(off_row));
                let discs: Vec<_> = centers
                    .map(|it| Disc { center: it - DVec2::Y * 0.3 * step, radius: 1.0 })
                    .collect();
                let (rebuilds, before) = (diagram.rebuilds(), diagram.kinetic.triangulation.work);
                diagram.update(&discs, None);
                let work = diagram.kinetic.triangulation.work
                    - if diagram.rebuilds() == rebuilds { before } else { 0 };
                assert!(work < 25 * COUNT, "{what}: {work}");
                assert_regular(&diagram, &what);
            }
        }
    }
}

#[test]
fn cells_with_hundreds_of_sides_tile_their_bounds() {
    let row = (-200..200).map(|it| DVec2::X * 3.0 * f64::from(it));
    let ring = (0..400).map(|it| DVec2::from_angle(0.0157 * f64::from(it)) * 300.0);
    let bounds = Rect::new(-700.0, -250.0, 700.0, 800.0);
    for around in [row.collect::<Vec<_>>(), ring.collect()] {
        let centers = [DVec2::new(7.0, 90.0)].into_iter().chain(around);
        let discs: Vec<_> = centers.map(|center| Disc { center, radius: 1.0 }).collect();
        let mut diagram = Diagram::default();
        diagram.update(&discs, Some(bounds));
        let cells: Vec<_> = (0..401).map(|it| diagram.cell(&discs, it, bounds)).collect();
        let sides = cells.iter().flat_map(|it| it.iter().zip(it.iter().cycle().skip(1)));
        let area: f64 = sides.map(|(start, end)| 0.5 * start.0.perp_dot(end.0)).sum();
        assert!(
            cells[0].len() > 200 && (area - 1400.0 * 1050.0).abs() < 1e-3,
            "{} sides, {area}",
            cells[0].len()
        );
    }
}

/// The gas is large enough to flip in four regions, then in two, and then in one.
#[test]
fn threads_give_the_same_mesh_and_pairs() {
    let mut rng = Rng::with_seed(3);
    let mut offset = || DVec2::new(rng.f64(), rng.f64()) - 0.5;
    let place = |it: u32| 2.8 * DVec2::new(f64::from(it % 210), f64::from(it / 210));
    let radius = |it: u32| if it.is_multiple_of(2001) { 6.0 } else { 1.0 };
    let mut discs: Vec<_> = (0..45_000)
        .map(|it| Disc { center: place(it) + 1.2 * offset(), radius: radius(it) })
        .collect();
    let mut runs =
        [1, 3].map(|count| (count, Threads::default(), Diagram::default(), PairLists::default()));
    for step in 0..4 {
        discs.iter_mut().for_each(|it| it.center += 0.5 * offset());
        discs[1000 * step + 1].center = 500.0 * offset().abs();
        discs[9000 * step + 2] = Disc::ABSENT;
        for (count, threads, diagram, lists) in &mut runs {
            threads.run(*count, &mut |jobs| {
                let mut collector = Collector::new(&discs, lists, usize::MAX, jobs);
                assert!(diagram.find_overlaps(&discs, &mut collector, jobs).is_ok());
            });
        }
        let [alone, shared] = runs.each_ref().map(|(_, _, diagram, lists)| {
            let mesh = &diagram.kinetic.triangulation.mesh;
            (mesh.quads(), (0..45_003).map(|it| mesh.spoke(it)).collect::<Vec<_>>(), &lists.all)
        });
        assert!(alone == shared && alone.2.len() > 1000, "step {step}");
        assert_regular(&runs[1].2, "gas");
    }
    assert_eq!(runs[1].2.rebuilds(), 1);
}
