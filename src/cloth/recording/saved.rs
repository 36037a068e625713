//! A recording's stored form. Files depend on the order and the types of these fields: a change needs a new version.

use drape_core::recording::{
    Loop, NEIGHBOURS, Predicted, Predictor, Shading, TERMS, VertexShading,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct SavedRecording {
    pub frame_seconds: f32,
    /// The joint of the cloth's skin that carried it, if one did.
    pub joint: Option<u32>,
    /// The vertices of one element: 3 for triangles, 2 for lines and 1 for points.
    pub corners: u8,
    pub parts: Vec<SavedPart>,
    pub shading: SavedShading,
    /// The loop's start and end, and the length of its seam, in frames.
    pub cycle: [u32; 3],
    pub motion: SavedMotion,
}

/// What stays the same in one mesh. Each attribute has a value for every vertex, or is empty.
#[derive(Serialize, Deserialize, Clone)]
pub(super) struct SavedPart {
    pub vertex_count: u32,
    pub indices: Vec<u32>,
    pub uvs: Vec<[f32; 2]>,
    pub second_uvs: Vec<[f32; 2]>,
    pub colors: Vec<[f32; 4]>,
    /// The W of each tangent.
    pub handedness: Vec<f32>,
}

/// A `Shading`, by columns since those compress better. Vertices and faces count on through the parts.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedShading {
    /// Each vertex's point, leader, and the point that its basis is towards.
    indices: Vec<[u32; 3]>,
    /// Each vertex's normal and tangent.
    directions: Vec<[[f32; 3]; 2]>,
    /// For each face, the corners that it is wound against.
    reversals: Vec<[bool; 3]>,
}

/// A `Predicted`. Postcard gives a small integer one byte, which is what the compressor codes best.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedMotion {
    pub quantum: f32,
    predictors: Vec<([u32; NEIGHBOURS], [i16; TERMS])>,
    pub residuals: Vec<i32>,
}

impl SavedPart {
    pub fn is_sound(&self, corners: usize) -> bool {
        let lengths =
            [self.uvs.len(), self.second_uvs.len(), self.colors.len(), self.handedness.len()];
        self.indices.len().is_multiple_of(corners)
            && self.indices.iter().all(|&it| it < self.vertex_count)
            && lengths.into_iter().all(|it| it == 0 || it == self.vertex_count as usize)
    }
}

/// The indices of all `parts`, counting on through their vertices.
pub(super) fn joined_indices<'a>(parts: impl IntoIterator<Item = &'a SavedPart>) -> Vec<u32> {
    let (mut indices, mut first) = (Vec::new(), 0);
    for part in parts {
        indices.extend(part.indices.iter().map(|it| first + it));
        first += part.vertex_count;
    }
    indices
}

/// The triangles among `indices`, whose elements have so many `corners`.
pub(super) fn faces_of(indices: &[u32], corners: u8) -> &[[u32; 3]] {
    if corners == 3 { indices.as_chunks().0 } else { &[] }
}

pub(super) fn saved_cycle(cycle: Loop) -> [u32; 3] {
    [cycle.start, cycle.end, cycle.seam_length].map(|it| it as u32)
}

pub(super) fn restored_cycle(saved: [u32; 3]) -> Loop {
    let [start, end, seam_length] = saved.map(|it| it as usize);
    Loop { start, end, seam_length }
}

impl SavedShading {
    pub fn of(shading: &Shading) -> Self {
        let vertices = shading.vertices.iter();
        Self {
            indices: vertices.clone().map(|it| [it.point, it.leader, it.toward]).collect(),
            directions: vertices.map(|it| [it.normal.into(), it.tangent.into()]).collect(),
            reversals: shading.faces.iter().map(|it| it.1).collect(),
        }
    }

    /// `None` if the counts disagree.
    pub fn restored(self, faces: &[[u32; 3]]) -> Option<Shading> {
        if self.indices.len() != self.directions.len() || self.reversals.len() != faces.len() {
            return None;
        }
        let vertices =
            self.indices.into_iter().zip(self.directions).map(|(indices, directions)| {
                let ([point, leader, toward], [normal, tangent]) =
                    (indices, directions.map(Into::into));
                VertexShading { point, leader, toward, normal, tangent }
            });
        let faces = faces.iter().copied().zip(self.reversals).collect();
        Some(Shading { vertices: vertices.collect(), faces })
    }
}

impl From<Predicted> for SavedMotion {
    fn from(Predicted { quantum, predictors, residuals }: Predicted) -> Self {
        let predictors = predictors.iter().map(|it| (it.neighbours, it.weights)).collect();
        Self { quantum, predictors, residuals }
    }
}

impl From<SavedMotion> for Predicted {
    fn from(SavedMotion { quantum, predictors, residuals }: SavedMotion) -> Self {
        let predictors = predictors.iter().map(|it| Predictor { neighbours: it.0, weights: it.1 });
        Self { quantum, predictors: predictors.collect(), residuals }
    }
}
