//! Counts the edges that pass through triangles, in `f64` and with no code of the solver's.

use std::collections::BTreeSet;

use bevy::{math::DVec3, platform::collections::HashMap, prelude::*};
use bevy_drape::prelude::*;

/// Some triangles, whose corners are known by their indices.
pub struct Soup {
    points: Vec<DVec3>,
    triangles: Vec<[usize; 3]>,
    edges: Vec<[usize; 2]>,
}

fn volume(a: DVec3, b: DVec3, c: DVec3, d: DVec3) -> f64 {
    (b - a).cross(c - a).dot(d - a)
}

/// An edge that only touches the plane does not pierce. One through the rim does.
fn pierces([start, end]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| volume(start, end, from, to));
    volume(a, b, c, start) * volume(a, b, c, end) < 0.0
        && (sides.iter().all(|&it| it >= 0.0) || sides.iter().all(|&it| it <= 0.0))
}

impl Soup {
    pub fn new(points: &[Vec3], triangles: Vec<[usize; 3]>) -> Self {
        let edges = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let edges: BTreeSet<[usize; 2]> = edges.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        let points = points.iter().map(|it| it.as_dvec3()).collect();
        Self { points, triangles, edges: edges.into_iter().collect() }
    }

    /// All of `cloths`, which have a `ClothReadback`.
    pub fn of(world: &World, cloths: &[Entity]) -> Self {
        let (mut points, mut triangles) = (Vec::new(), Vec::new());
        for cloth in cloths.iter().map(|&it| world.entity(it)) {
            let own = cloth.get::<ClothInfo>().unwrap().triangles();
            triangles.extend(own.iter().map(|it| it.map(|it| it as usize + points.len())));
            points.extend(cloth.get::<ClothReadback>().unwrap().positions());
        }
        Self::new(&points, triangles)
    }

    pub fn follow(&mut self, world: &World, cloths: &[Entity]) -> &Self {
        let all = cloths.iter().flat_map(|&it| world.get::<ClothReadback>(it).unwrap().positions());
        self.points = all.map(|it| it.as_dvec3()).collect();
        self
    }

    fn crosses(&self, edge: [usize; 2], triangle: [usize; 3]) -> bool {
        !edge.iter().any(|it| triangle.contains(it))
            && pierces(edge.map(|it| self.points[it]), triangle.map(|it| self.points[it]))
    }

    fn bounds(&self, corners: &[usize]) -> [DVec3; 2] {
        let points = corners.iter().map(|&it| self.points[it]);
        points.fold([DVec3::MAX, DVec3::MIN], |[low, high], it| [low.min(it), high.max(it)])
    }

    pub fn intersections(&self) -> usize {
        assert!(self.points.iter().all(|it| it.is_finite()));
        let lengths = self.edges.iter().map(|&[a, b]| self.points[a].distance(self.points[b]));
        let width = 1.5 * lengths.sum::<f64>() / self.edges.len() as f64;
        let cell_of = |point: DVec3| (point / width).floor().as_ivec3();
        let cells_of = |corners: [DVec3; 2]| {
            let [low, high] = corners.map(cell_of);
            let rows = (low.x..=high.x).flat_map(move |x| (low.y..=high.y).map(move |y| (x, y)));
            rows.flat_map(move |(x, y)| (low.z..=high.z).map(move |z| IVec3::new(x, y, z)))
        };
        let boxes: Vec<_> = self.triangles.iter().map(|it| self.bounds(it)).collect();
        let mut grid: HashMap<IVec3, Vec<usize>> = default();
        for (index, &corners) in boxes.iter().enumerate() {
            cells_of(corners).for_each(|cell| grid.entry(cell).or_default().push(index));
        }
        let mut found = BTreeSet::new();
        for &edge in &self.edges {
            let [low, high] = self.bounds(&edge);
            for &index in cells_of([low, high]).filter_map(|it| grid.get(&it)).flatten() {
                if low.cmple(boxes[index][1]).all()
                    && high.cmpge(boxes[index][0]).all()
                    && self.crosses(edge, self.triangles[index])
                {
                    found.insert((edge, index));
                }
            }
        }
        found.len()
    }
}

#[test]
fn the_checker_counts_known_crossings() {
    let floor = [Vec3::new(-1.0, 0.0, -1.0), Vec3::new(1.0, 0.0, -1.0), Vec3::new(0.0, 0.0, 1.0)];
    let count = |other: [[f32; 3]; 3]| {
        Soup::new(&[floor, other.map(Vec3::from)].concat(), vec![[0, 1, 2], [3, 4, 5]])
            .intersections()
    };
    let spike = |tip: f32| [[0.0, tip, 0.0], [0.1, 1.0, 0.0], [-0.1, 1.0, 0.0]];
    assert_eq!([1e-7, 0.0, -1e-7, -0.5].map(|tip| count(spike(tip))), [0, 0, 2, 2]);
    // Like two links of a chain, each has one edge through the other.
    assert_eq!(count([[0.0, 1.0, 0.0], [0.0, -1.0, 0.0], [3.0, 0.0, 0.0]]), 2);
    assert_eq!(count([[0.6, 1.0, 0.0], [0.6, -1.0, 0.0], [3.0, 0.0, 0.0]]), 0);

    // Neighbours touch without crossing, and cross where one folds through the other.
    let neighbor = |height: f32| {
        let points = [&floor[..], &[Vec3::Y, Vec3::Y * height]].concat();
        Soup::new(&points, vec![[0, 1, 2], [0, 3, 4]]).intersections()
    };
    assert_eq!([0.5, -0.5].map(neighbor), [0, 1]);
}

#[test]
fn the_checkers_grid_misses_nothing() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut random = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
    let points: Vec<Vec3> = (0..400)
        .flat_map(|it| {
            [(random(), [0.1, 0.2, 1.0][it % 3]); 3].map(|(at, size)| at + size * random())
        })
        .collect();
    let soup = Soup::new(&points, (0..400).map(|it| [3 * it, 3 * it + 1, 3 * it + 2]).collect());
    let all = soup.edges.iter().flat_map(|&edge| soup.triangles.iter().map(move |&it| (edge, it)));
    let expected = all.filter(|&(edge, triangle)| soup.crosses(edge, triangle)).count();
    assert!(expected > 500 && soup.intersections() == expected, "{expected}");
}
