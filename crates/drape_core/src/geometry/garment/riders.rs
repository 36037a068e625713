//! Decides what becomes of the pieces that no pin holds. A *rider*, such as a pocket or a button, lies on a held piece
//! and moves with it.

use super::{Garment, Host, piece::Piece};
use crate::geometry::ClosestPointSearch;

/// As shares of the held cloth's diagonal: how near a rider comes to it, and how far it may stand off.
const WIDEST_GAP: f32 = 0.02;
const GREATEST_DEPTH: f32 = 0.15;
/// The most area of a rider, as a share of the largest held piece's. A larger piece is a sheet of its own.
const LARGEST_RIDER: f32 = 0.3;
/// A small piece within this share of the cloth's height from its top is what it hangs from: a bracket or a clasp.
const FASTENER_SHARE: f32 = 0.08;

impl Garment<'_> {
    /// Pins the top of every piece that is no rider, to `group`.
    pub fn pin_tops(&mut self, group: u32) {
        let pieces = self.pieces();
        let Some(largest) = pieces.first() else { return };
        let (sheets, small) =
            pieces.split_at(pieces.partition_point(|it| it.area > LARGEST_RIDER * largest.area));
        sheets.iter().for_each(|it| self.pin_top(it, group));

        let sheets: Vec<&Piece> = sheets.iter().collect();
        let [low, high] = self.heights_of(largest);
        for (piece, touched) in small.iter().zip(self.touched_by(small.iter(), &sheets)) {
            let [least, most] = self.heights_of(piece);
            if touched.is_empty() {
                self.pin_top(piece, group);
            } else if least.midpoint(most) > high - FASTENER_SHARE * (high - low) {
                for vertex in piece.vertices().chain(touched) {
                    self.pin_groups[vertex as usize].get_or_insert(group);
                }
                self.remove(piece, Host::Pose);
            }
        }
    }

    /// Takes the riders out of the sheet. A garment that is worn drops nothing: a piece of any size rides, and one that
    /// lies on no cloth keeps to its wearer.
    pub fn remove_riders(&mut self, is_worn: bool) {
        let pieces = self.pieces();
        let (held, mut loose): (Vec<&Piece>, Vec<&Piece>) =
            pieces.iter().partition(|it| it.vertices().any(|it| self.is_pinned(it)));
        let Some(largest) = held.first() else { return };
        loose.retain(|it| is_worn || it.area <= LARGEST_RIDER * largest.area);
        for (piece, touched) in loose.iter().zip(self.touched_by(loose.iter().copied(), &held)) {
            if !touched.is_empty() {
                self.remove(piece, Host::Nearest);
            } else if is_worn {
                self.remove(piece, Host::Pose);
            }
        }
    }

    /// For each of `pieces`, the vertices of the `sheets` under it; or none unless it lies on them.
    fn touched_by<'p>(
        &self,
        pieces: impl ExactSizeIterator<Item = &'p Piece>,
        sheets: &[&Piece],
    ) -> Vec<Vec<u32>> {
        let (Some(largest), 1..) = (sheets.first(), pieces.len()) else { return Vec::new() };
        let triangles: Vec<[u32; 3]> = sheets.iter().flat_map(|it| &it.corners).copied().collect();
        let search = ClosestPointSearch::new(&self.positions, &triangles);
        let touched = |piece: &Piece| {
            let near = |vertex: u32| {
                let found = search.nearest_vertex(self.point(vertex));
                found.filter(|it| it.1 <= GREATEST_DEPTH * largest.diagonal)
            };
            let found: Vec<(u32, f32)> = piece.vertices().map(near).collect::<Option<_>>()?;
            let touches = found.iter().any(|it| it.1 <= WIDEST_GAP * largest.diagonal);
            touches.then(|| found.into_iter().map(|it| it.0).collect())
        };
        pieces.map(|it| touched(it).unwrap_or_default()).collect()
    }
}
