//! The capsule that a moving disc sweeps, and the state of a search along it.

use bevy_math::DVec2;

use super::site::Site;

/// The rounding of a point on a path, as a share of the coordinates that go into it.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// A capsule, which is a disc if its ends are one point. All numbers must be finite.
#[derive(Debug, Clone, Copy)]
pub struct Path {
    pub from: DVec2,
    pub to: DVec2,
    pub radius: f64,
}

/// One thread's memory for searches along paths.
#[derive(Default)]
pub struct PathSearch {
    /// The vertices that a flood has reached.
    pub(crate) reached: Vec<u32>,
    /// Its queue: a half-edge that leaves one of them, and the one before which the lap around that vertex ends.
    pub(crate) laps: Vec<[u32; 2]>,
}

/// A path measured from the sites' origin. Each visit to a disc may cut it shorter.
pub(crate) struct Sweep<'a> {
    pub start: DVec2,
    /// A unit vector.
    pub direction: DVec2,
    /// How much of the path still matters, in world units.
    pub length: f64,
    /// The path's radius, padded to cover the rounding of points on it.
    pub radius: f64,
    full_length: f64,
    visit: &'a mut dyn FnMut(u32) -> f64,
}

impl<'a> Sweep<'a> {
    pub fn new(path: &Path, origin: DVec2, visit: &'a mut dyn FnMut(u32) -> f64) -> Self {
        let (start, offset) = (path.from - origin, path.to - path.from);
        let length = offset.length();
        // The square of a shorter length has lost digits to underflow, and sites are padded by far more.
        let direction = if length > 1e-100 { offset / length } else { DVec2::X };
        let radius = path.radius + ROUNDING * (start.abs().element_sum() + length + path.radius);
        Self { start, direction, length, radius, full_length: length, visit }
    }

    #[inline(always)]
    pub fn point_at(&self, distance: f64) -> DVec2 {
        self.start + self.direction * distance
    }

    /// The distances along the path between which it is in a box. The first is greater if it never is.
    pub fn span_within(&self, min: DVec2, max: DVec2) -> [f64; 2] {
        let mut span = [0.0, self.length];
        for axis in 0..2 {
            let (low, high) = (min[axis] - self.start[axis], max[axis] - self.start[axis]);
            if self.direction[axis] != 0.0 {
                let (low, high) = (low / self.direction[axis], high / self.direction[axis]);
                span = [span[0].max(low.min(high)), span[1].min(low.max(high))];
            } else if low > 0.0 || high < 0.0 {
                span[0] = f64::INFINITY;
            }
        }
        span
    }

    /// Visits a site's disc if the site overlaps what is left of the capsule.
    #[inline(always)]
    pub fn offer(&mut self, site: Site) {
        let offset = DVec2::from(site.point()) - self.start;
        let nearest = self.direction * offset.dot(self.direction).max(0.0).min(self.length);
        if offset.distance_squared(nearest) <= (self.radius + f64::from(site.radius)).powi(2) {
            self.length = self.length.min((self.visit)(site.disc).max(0.0) * self.full_length);
        }
    }
}
