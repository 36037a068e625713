//! Scales and mirrors a baked cloth, which keeps its particles' order and its patches.

use bevy_math::prelude::*;

use super::{baked_cloth::BakedCloth, elements::Element};

impl BakedCloth {
    /// Scales a whole cloth about `center`, a rest position. `factors` is `(±s, s, s)` with `s` above zero.
    pub fn resize(&mut self, center: Vec3, factors: Vec3) {
        debug_assert!(self.tears.slits.is_empty());
        self.expand();
        self.tears = Default::default();
        let (scale, mirror) = (factors.y, factors.signum());
        for position in self.positions.iter_mut().chain(&mut self.gathered) {
            *position = center + (*position - center) * factors;
        }
        self.sizes.iter_mut().for_each(|it| *it *= scale);
        self.area *= scale * scale;
        if self.mass_is_area {
            self.masses.iter_mut().for_each(|it| *it *= scale * scale);
        }
        self.volume = self.volume.map(|it| it * factors.element_product());
        self.tethers.iter_mut().flatten().flatten().for_each(|it| it.length *= scale);
        self.warps.iter_mut().for_each(|it| *it *= mirror);
        for element in &mut self.elements {
            match element {
                // The weft and the warp are mirrored with the edges, and the normal turns to the other side.
                Element::Triangle(triangle) => {
                    triangle.edges = triangle.edges.map(|it| it * scale);
                    triangle.rest_angles *= mirror.x;
                }
                Element::Link { length, .. } => *length *= scale,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy_math::DAffine3;

    use super::*;
    use crate::bake::{ClothGeometry, Spring, bake};

    #[test]
    fn a_resized_cloth_is_what_a_bake_at_that_scale_gives() {
        // An uneven octahedron with a spring through it.
        let positions = [
            [0.3, 0., 0.],
            [0., 0., 0.2],
            [-0.1, 0., 0.],
            [0., 0.03, -0.25],
            [0.02, 0.2, 0.],
            [0., -0.3, 0.],
        ]
        .map(Vec3::from);
        let triangles: Vec<[u32; 3]> =
            (0..4).flat_map(|it| [[(it + 1) % 4, it, 4], [it, (it + 1) % 4, 5]]).collect();
        let geometry = ClothGeometry {
            positions: &positions,
            triangles: &triangles,
            warp: &[Vec3::new(1.0, 2.0, 0.5); 8],
            links: &[Spring { ends: [0, 2], compliance: 0.1 }],
            ..Default::default()
        };
        let baked_at = |factors: Vec3| {
            let pins = (0..6).map(|it| (it == 4).then_some(0)).collect();
            bake(&geometry, pins, DAffine3::from_scale(factors.as_dvec3())).unwrap()
        };
        let numbers = |it: &BakedCloth| {
            let mut all = vec![it.area, it.volume.unwrap()];
            all.extend(it.positions.iter().flat_map(Vec3::to_array));
            all.extend(it.warps.iter().flat_map(|it| it.normalize().to_array()));
            all.extend(it.masses.iter().chain(&it.sizes).chain(&it.weft_shares));
            all.extend(it.tethers.iter().flatten().flatten().map(|it| it.length));
            for element in &it.elements {
                match element {
                    Element::Triangle(it) => {
                        all.extend(it.edges.iter().flat_map(Vec2::to_array));
                        all.extend(
                            it.hinge_compliance
                                .iter()
                                .chain([&it.rest_angles])
                                .flat_map(Vec3::to_array),
                        );
                    }
                    Element::Link { length, compliance, .. } => all.extend([length, compliance]),
                }
            }
            all
        };
        for factors in [Vec3::splat(0.5), Vec3::new(-3.0, 3.0, 3.0)] {
            let mut resized = baked_at(Vec3::ONE);
            resized.compact();
            resized.resize(Vec3::ZERO, factors);
            let (resized, fresh) = (numbers(&resized), numbers(&baked_at(factors)));
            assert_eq!(resized.len(), fresh.len());
            // The imperfection of a rest angle depends on the place, and is up to 0.001 radians.
            for (a, b) in resized.into_iter().zip(fresh) {
                assert!((a - b).abs() <= 2e-3 * b.abs(), "{a} is not {b}");
            }
        }
    }
}
