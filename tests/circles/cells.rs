//! Cells, neighbours and point queries against the definition of the power diagram.

use bevy::prelude::*;
use bevy_drape::{prelude::*, voronoi::CellEdge};
use drape_support::circles::Layout;

use crate::rig::*;

fn area(cell: &[CellEdge]) -> f32 {
    cell.iter().map(|it| 0.5 * (it.start - cell[0].start).perp_dot(it.end - cell[0].start)).sum()
}

#[test]
fn cells_tile_the_walls_and_hold_the_points_of_least_power_under_every_detector() {
    let mut rng = fastrand::Rng::with_seed(5);
    for (detector, spread) in DETECTORS.into_iter().zip([20.0, 1.0, 3.0]) {
        let layout = Layout::gas(200, spread);
        let (mut rig, walls) = (
            Rig::with(layout.settings.with_detector(detector), |_| ()),
            layout.settings.walls.unwrap(),
        );
        let circles = layout.spawn(rig.world_mut());
        for steps in [1, 1, 100] {
            rig.run(steps);
            let power = |circle: Entity, point: Vec2| {
                let radius = rig.world().get::<CircleBody>(circle).unwrap().radius;
                rig.position(circle).distance_squared(point) - radius * radius
            };
            let least =
                |point: Vec2| circles.iter().map(|&it| power(it, point)).fold(f32::MAX, f32::min);
            let (world, mut total) = (rig.circles(), 0.0);
            for &circle in &circles {
                let cell = world.cell(circle);
                total += area(&cell);
                for edge in &cell {
                    assert_near(power(circle, edge.start), least(edge.start), 1e-4);
                    let middle = edge.start.midpoint(edge.end);
                    if let Some(neighbor) = edge.neighbor {
                        assert_near(power(circle, middle), power(neighbor, middle), 1e-4);
                        assert!(world.neighbors(neighbor).any(|it| it == circle));
                    } else {
                        assert!(!walls.inflate(-1e-5).contains(middle));
                    }
                }
            }
            assert_near(total / walls.size().element_product(), 1.0, 1e-5);
            for _ in 0..200 {
                let point = walls.min + walls.size() * Vec2::new(rng.f32(), rng.f32());
                assert_near(power(world.cell_at(point).unwrap(), point), least(point), 1e-5);
            }
            assert_eq!(world.cell_at(walls.max + 0.1), None);
        }
    }
}

#[test]
fn a_square_lattice_has_square_cells_with_four_neighbours() {
    for origin in [0.0, 1e6] {
        let mut rig = Rig::new(0.0, None);
        let place = |index: usize| [origin + (index % 5) as f32, origin + (index / 5) as f32];
        let circles: Vec<_> =
            (0..25).map(|it| rig.fixed(CircleBody::new(0.25), place(it))).collect();
        rig.run(1);
        let mut neighbors: Vec<_> = rig.circles().neighbors(circles[12]).collect();
        let first = neighbors.iter().position(|&it| it == circles[13]).unwrap();
        neighbors.rotate_left(first);
        assert_eq!(neighbors, [13, 17, 11, 7].map(|it| circles[it]));
        assert_eq!(area(&rig.circles().cell(circles[12])), 1.0);
        assert_eq!(
            area(&rig.circles().cell(circles[0])),
            0.75 * 0.75,
            "cells end at the circles' box"
        );
    }
}

#[test]
fn a_lone_circle_owns_all_and_a_buried_one_nothing() {
    let mut rig = Rig::new(0.0, Some(Rect::new(-1e4, -50.0, 1e4, 50.0)));
    rig.run(1);
    assert_eq!(rig.circles().cell_at(Vec2::ZERO), None);
    let large = rig.fixed(CircleBody::new(2.0), [0.0; 2]);
    assert_eq!(rig.circles().cell(large), []);
    let small = rig.fixed(CircleBody::new(1.0), [0.0; 2]);
    rig.run(1);
    assert_eq!(area(&rig.circles().cell(large)), 2e6);
    assert_eq!(rig.circles().cell(small), []);
    assert_eq!(rig.circles().cell_at(Vec2::new(9e3, 40.0)), Some(large));

    rig.insert(small, Transform::from_xyz(3.0, 0.0, 0.0));
    rig.run(1);
    assert_eq!(area(&rig.circles().cell(small)), 100.0 * (1e4 - 2.0));
    assert_eq!(rig.circles().cell_at(Vec2::new(9e3, 40.0)), Some(small));
}
