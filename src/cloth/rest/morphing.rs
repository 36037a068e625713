//! Applies a mesh's own morph targets to its drawing. What a target adds to a vertex turns with the cloth around it.

use bevy::prelude::*;
use drape_core::abi::{
    BINDING_WORDS, CORNER_WORDS, EMBEDDING_WORDS, GUIDE_NORMAL_WORD, NONE, POSED_GUIDE_WORD,
};

use super::drawing::{Drawing, MorphBasis, next_revision};

impl Drawing {
    pub fn has_morph_targets(&self) -> bool {
        self.morphs.is_some()
    }

    /// A weight that is missing or not finite counts as zero.
    pub fn morphed(&self, weights: &[f32]) -> Self {
        let mut morphed = Self { morphing: next_revision(), ..self.clone() };
        let Some(MorphBasis { targets, sources, frames, linear }) = self.morphs.as_deref() else {
            return morphed;
        };
        let active: Vec<_> = targets.iter().zip(weights).filter(|it| it.1.is_normal()).collect();
        let (for_normals, mut furthest) = (linear.inverse().transpose(), 0.0_f32);
        let embeddings = &mut morphed.words[self.layout.first_embedding as usize..];
        for (vertex, words) in
            embeddings.chunks_mut(EMBEDDING_WORDS).take(self.seats.len()).enumerate()
        {
            let source = sources.get(vertex).map_or(vertex, |&it| it as usize);
            let [shift, turn] =
                [0, 1].map(|k| active.iter().map(|it| it.0[source][k] * it.1).sum::<Vec3>());
            furthest = furthest.max((*linear * shift).length());
            if words[0] == NONE {
                add(&mut words[POSED_GUIDE_WORD..], shift);
                add(&mut words[POSED_GUIDE_WORD + GUIDE_NORMAL_WORD..], turn);
                continue;
            }
            for corner in words.chunks_mut(CORNER_WORDS) {
                let frame = frames[corner[0] as usize / BINDING_WORDS];
                add(&mut corner[2..], frame * (*linear * shift));
                add(&mut corner[5..], frame * (for_normals * turn));
            }
        }
        morphed.furthest_offset += furthest;
        morphed
    }
}

/// Adds to the vector with which `words` start.
fn add(words: &mut [u32], vector: Vec3) {
    for (word, part) in words.iter_mut().zip(vector.to_array()) {
        *word = (f32::from_bits(*word) + part).to_bits();
    }
}
