//! Takes out *lids*: faces that close a skirt's hem so that nobody sees up it. The legs pass through them.

use bevy_math::prelude::*;

use super::{Garment, Host, piece::Piece};

/// The cosine of the least crease between a lid and its skirt.
const CREASE_COSINE: f32 = 0.64;
/// The least share of a lid's area that shows from below.
const LEAST_LEVELNESS: f32 = 0.7;

impl Garment<'_> {
    /// Has each lid span its hem, wherever that swings.
    pub fn remove_lids(&mut self) {
        let mut pieces = self.pieces();
        pieces.retain(|it| it.vertices().any(|it| self.is_pinned(it)));
        for piece in pieces {
            let is_smooth =
                |a: usize, b: usize| piece.normal(a).dot(piece.normal(b)) > CREASE_COSINE;
            let regions = piece.adjacency().regions(piece.corners.len(), is_smooth);
            let [low, high] = self.heights_of(&piece);
            for region in &regions {
                let faces = region.iter().map(|&it| piece.faces[it]).collect();
                let lid = Piece::new(faces, self.triangles, &self.positions);
                let facing: Vec3 = lid.area_normals.iter().sum();
                if (0.03 * piece.area..0.5 * piece.area).contains(&lid.area)
                    && facing.dot(self.up).abs() > LEAST_LEVELNESS * lid.area
                    && lid.vertices().all(|it| self.height(it) < low.midpoint(high))
                    && !lid.vertices().any(|it| self.is_pinned(it))
                {
                    self.span_hem(&lid);
                }
            }
        }
    }

    /// Does nothing to a flounce, which goes outwards from the hem, or to a level part of an open sheet.
    fn span_hem(&mut self, lid: &Piece) {
        lid.faces.iter().for_each(|&it| self.is_kept[it] = false);
        let is_kept = self.kept_vertices();
        let (mut hem, inner): (Vec<u32>, Vec<u32>) =
            lid.vertices().partition(|&it| is_kept[it as usize]);
        hem.sort_unstable();
        hem.dedup();
        let center = hem.iter().map(|&it| self.point(it)).sum::<Vec3>() / hem.len() as f32;
        let (first, second) = self.up.any_orthonormal_pair();
        let level = |vertex: u32| {
            let arm = self.point(vertex) - center;
            Vec2::new(arm.dot(first), arm.dot(second))
        };
        hem.sort_by(|&a, &b| level(a).to_angle().total_cmp(&level(b).to_angle()));
        let sides =
            (0..hem.len()).map(|it| level(hem[it]).perp_dot(level(hem[(it + 1) % hem.len()])));
        let enclosed = 0.5 * sides.sum::<f32>();
        let widest = hem.iter().map(|&it| level(it).length()).fold(0.0, f32::max);
        if hem.len() < 3
            || enclosed < 0.5 * lid.area
            || inner.iter().any(|&it| level(it).length() > widest)
        {
            return lid.faces.iter().for_each(|&it| self.is_kept[it] = true);
        }
        let span = |&vertex: &u32| {
            let distance = |at: usize| level(hem[at]).distance(level(vertex));
            let nearest = (0..hem.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            Host::Span(
                [0, 1, 2].map(|it| hem[(nearest.unwrap_or(0) + it * hem.len() / 3) % hem.len()]),
            )
        };
        let hosts: Vec<Host> = inner.iter().map(span).collect();
        inner.into_iter().zip(hosts).for_each(|(vertex, host)| self.hosts[vertex as usize] = host);
    }
}
