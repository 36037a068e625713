//! The volume that a surface holds.

use bevy_math::prelude::*;

use super::csr::Csr;

/// A surface that holds less than this share of a cube with its area is flat.
const LEAST_FULLNESS: f64 = 1e-5;

/// In m³, and negative if the faces look inwards. `None` for a surface that is open or flat.
pub fn enclosed_volume(positions: &[Vec3], fans: &Csr<[u32; 2]>) -> Option<f32> {
    let base = positions.first()?.as_dvec3();
    let (mut volume, mut area) = (0.0, 0.0);
    let mut sides = [Vec::new(), Vec::new()];
    for (point, here) in (0..).zip(positions) {
        // Around a point of a closed surface, each edge is walked once each way.
        for (side, ends) in sides.iter_mut().enumerate() {
            ends.clear();
            ends.extend(fans.of(point).iter().map(|others| others[side]));
            ends.sort_unstable();
        }
        if sides[0] != sides[1] {
            return None;
        }
        for others in fans.of(point) {
            let [a, b] = others.map(|it| (positions[it as usize] - here).as_dvec3());
            volume += a.cross(b).dot(here.as_dvec3() - base) / 18.0;
            area += a.cross(b).length() / 6.0;
        }
    }
    (volume.abs() > LEAST_FULLNESS * (area / 6.0).powf(1.5)).then_some(volume as f32)
}
