//! The parts of a tile's packs that can go their own ways, as leaves and the shreds of a sheet do.

use bevy_math::Vec3;

use crate::{abi::Rest, cpu::support::Rows, geometry::bounding_box, simd::lanes::LANES};

/// Fragments are scattered once a pack spans this many times what it does at rest.
const SCATTERING: f32 = 2.0;

/// The particles of one pack that are in one piece of the cloth.
#[derive(Clone, Copy)]
pub(crate) struct Fragment {
    pub pack: usize,
    pub lanes: u64,
}

/// Empty in a tile that is all in one piece.
#[derive(Default)]
pub(crate) struct Fragments {
    pub list: Vec<Fragment>,
    /// In m: the diagonal of each pack's box at rest, plus its largest particle.
    rest_spans: Vec<f32>,
}

impl Fragments {
    /// `pieces` has the piece of each of `rests`, or is empty.
    pub fn new(rests: &[Rest], pieces: &[u32]) -> Self {
        let mut fragments = Self::default();
        if pieces.iter().all(|&it| it == pieces[0]) {
            return fragments;
        }
        for (pack, (rests, pieces)) in rests.chunks(LANES).zip(pieces.chunks(LANES)).enumerate() {
            let [low, high] = bounding_box(rests.iter().map(|it| it.position));
            fragments
                .rest_spans
                .push(low.distance(high) + rests.iter().fold(0.0, |most, it| it.size.max(most)));
            for (first, piece) in pieces.iter().enumerate() {
                if !pieces[..first].contains(piece) {
                    let lanes = (0..).zip(pieces).map(|(lane, it)| u64::from(it == piece) << lane);
                    fragments.list.push(Fragment { pack, lanes: lanes.sum() });
                }
            }
        }
        fragments
    }

    /// Whether the pieces of some pack have drifted apart. `particles` are the tile's `count`.
    pub fn are_scattered(&self, particles: &[Rows], count: usize) -> bool {
        self.rest_spans.iter().zip(particles).enumerate().any(|(pack, (span, rows))| {
            let rows = rows.0.iter().take(count - pack * LANES);
            let [low, high] = bounding_box(rows.map(|it| Vec3::from_slice(it)));
            low.distance(high) > SCATTERING * span
        })
    }
}
