//! Finds the boxes that another overlaps, by sorting them along one axis.

use bevy::{
    math::bounding::{Aabb3d, IntersectsVolume},
    prelude::*,
};

/// The index keeps its memory from one filling to the next.
#[derive(Default)]
pub(crate) struct SweepAndPrune {
    boxes: Vec<(Aabb3d, usize)>,
    axis: usize,
    /// For each box, the furthest that it or an earlier one reaches along the axis.
    reaches: Vec<f32>,
}

impl SweepAndPrune {
    /// Each box comes with its id.
    pub fn fill(&mut self, boxes: impl Iterator<Item = (Aabb3d, usize)>) {
        self.boxes.clear();
        self.boxes.extend(boxes);
        let corners = self.boxes.iter().map(|it| it.0.min);
        let spread =
            corners.clone().fold(Vec3A::MIN, Vec3A::max) - corners.fold(Vec3A::MAX, Vec3A::min);
        let axis = spread.max_position();
        self.boxes.sort_unstable_by(|a, b| a.0.min[axis].total_cmp(&b.0.min[axis]));
        self.axis = axis;
        self.reaches.clear();
        self.reaches.extend(self.boxes.iter().scan(f32::MIN, |reach, it| {
            *reach = reach.max(it.0.max[axis]);
            Some(*reach)
        }));
    }

    pub fn is_empty(&self) -> bool {
        self.boxes.is_empty()
    }

    pub fn overlapping(&self, bounds: Aabb3d) -> impl Iterator<Item = usize> {
        let first = self.reaches.partition_point(|&it| it < bounds.min[self.axis]);
        let near = self.boxes[first..]
            .iter()
            .take_while(move |it| it.0.min[self.axis] <= bounds.max[self.axis]);
        near.filter(move |it| it.0.intersects(&bounds)).map(|it| it.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_comparing_all_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
        let boxes: Vec<Aabb3d> = (0..300)
            .map(|it| {
                Aabb3d::new(random() * Vec3::new(5.0, 2.0, 9.0), random() * [0.1, 2.0][it % 2])
            })
            .collect();
        let mut index = SweepAndPrune::default();
        index.fill(boxes.iter().copied().zip(0..));
        for bounds in &boxes {
            let mut found: Vec<usize> = index.overlapping(*bounds).collect();
            found.sort();
            assert!((0..boxes.len()).filter(|&it| boxes[it].intersects(bounds)).eq(found));
        }
    }
}
