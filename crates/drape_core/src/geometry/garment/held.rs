//! Takes out the part of a mesh that pins hold all over, such as a body that is one mesh with its coat.

use super::{Garment, Host};

/// Rings of triangles that stay round the free vertices: those that stretch, and those that these bend against.
const KEPT_RINGS: usize = 2;
/// Fewer pins than this cost less to simulate than to draw apart.
const LEAST_REMOVED: usize = 64;

impl Garment<'_> {
    /// Does nothing unless that saves at least `least_share` of the vertices.
    pub fn remove_held(&mut self, least_share: f32) {
        let pin_count = self.pin_groups.iter().flatten().count();
        if pin_count < LEAST_REMOVED {
            return;
        }
        let was_kept = self.kept_vertices();
        let mut is_near: Vec<bool> = was_kept
            .iter()
            .zip(&self.pin_groups)
            .map(|(&is_kept, pin)| is_kept && pin.is_none())
            .collect();
        let mut near = Vec::new();
        for _ in 0..KEPT_RINGS {
            near.clear();
            near.extend(
                self.kept().filter(|&it| self.triangles[it].iter().any(|&it| is_near[it as usize])),
            );
            near.iter()
                .flat_map(|&it| self.triangles[it])
                .for_each(|it| is_near[it as usize] = true);
        }
        let [before, after] = [&was_kept, &is_near].map(|it| it.iter().filter(|&&it| it).count());
        let least = LEAST_REMOVED.max((least_share * before as f32) as usize);
        if near.is_empty() || before - after < least {
            return;
        }
        self.is_kept.fill(false);
        near.into_iter().for_each(|it| self.is_kept[it] = true);
        for (host, pin) in self.hosts.iter_mut().zip(&self.pin_groups) {
            if pin.is_some() {
                *host = Host::Pose;
            }
        }
    }
}
