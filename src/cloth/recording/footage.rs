//! The samples of a cloth's drawn vertices, and how they become a recording.

use std::sync::Arc;

use bevy::{math::DAffine3, prelude::*};
use drape_core::{
    abi::Pose,
    geometry::bounding_box,
    recording::{
        Frames, Loop, Predicted, Shading, ShadingSample, edges_between, resample, weld_tracks,
    },
    vertices::{CpuVertexWriter, VertexAttributes},
};

use super::{
    asset::{CELL_RADIUS, ClothRecording},
    format::{MOST_POSITIONS, RecordingError},
    meshes::{corners_of, is_wound_backwards, read_part, values_of},
    saved::{SavedPart, SavedRecording, SavedShading, faces_of, joined_indices, saved_cycle},
};
use crate::cloth::{rest::Drawing, solver::StateReadback};

/// The default tolerance, as shares of the median edge and of the cloth's size. The first keeps normals steady, and the
/// second keeps a coarse garment off its wearer's skin.
const EDGE_SHARE: f32 = 1.0 / 50.0;
const SIZE_SHARE: f32 = 1.0 / 2000.0;
/// The finest grid, as a share of the largest coordinate. An `f32` can tell no finer.
const FINEST_GRID: f32 = 4.0 * f32::EPSILON;
/// One sample in so many keeps its normals and tangents.
const SHADING_STRIDE: usize = 16;
/// Of ticks that come faster than twice this rate, in Hz, not each gets a frame.
const LEAST_FRAME_RATE: f64 = 59.0;

/// What turns the particles after some step into vertices.
pub(super) struct Placing {
    pub drawings: Vec<Arc<Drawing>>,
    /// From the mesh to the cloth's space: by its wearer, and for the vertices that follow anchors.
    pub world_from_local: DAffine3,
    pub anchors: Vec<Pose>,
    /// `DrawRequest::supports`.
    pub supports: [Vec3; 2],
}

pub(super) struct Footage {
    parts: Vec<SavedPart>,
    corners: u8,
    joint: Option<u32>,
    frame_seconds: f64,
    /// The moment of each sample by the cloth's clock, in s, and its positions of the vertices of all parts.
    times: Vec<f64>,
    samples: Vec<Vec<Vec3>>,
    shading: Vec<ShadingSample>,
    /// The last sample's. Where the faces give none, as on a rope, those of the mesh stay.
    normals: Vec<[f32; 3]>,
    tangents: Vec<[f32; 4]>,
}

impl Footage {
    /// `meshes` has each part with its count of vertices. `None` if the game has edited one out of shape.
    pub fn new(
        meshes: &[(&Mesh, u32)],
        joint: Option<u32>,
        is_mirrored: bool,
        step_seconds: f64,
    ) -> Option<Self> {
        let (corners, mut parts, mut normals) =
            (corners_of(meshes.first()?.0), Vec::new(), Vec::new());
        for &(mesh, count) in meshes {
            let mut part = read_part(mesh, count)?;
            // A mirrored cloth's faces were turned round for its material, which a player does for its own.
            if is_mirrored && is_wound_backwards(mesh, faces_of(&part.indices, corners)) {
                part.indices.chunks_mut(3).for_each(<[u32]>::reverse);
            }
            parts.push(part);
            let end = normals.len() + count as usize;
            normals.extend(values_of::<[f32; 3]>(mesh, Mesh::ATTRIBUTE_NORMAL));
            normals.resize(end, Vec3::Y.into());
        }
        Some(Self {
            parts,
            corners,
            joint,
            frame_seconds: step_seconds
                * (LEAST_FRAME_RATE * step_seconds).recip().floor().max(1.0),
            times: Vec::new(),
            samples: Vec::new(),
            shading: Vec::new(),
            tangents: vec![[0.0; 4]; normals.len()],
            normals,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    /// In frames: the time from the first sample to the moment `seconds`.
    fn frames_until(&self, seconds: f64) -> f64 {
        (seconds - self.times.first().unwrap_or(&seconds)) / self.frame_seconds
    }

    /// The last frame of a recording that is `seconds` long.
    fn last_frame(&self, seconds: f32) -> f64 {
        (f64::from(seconds) / self.frame_seconds).round()
    }

    /// Whether the samples are enough for a recording that is `seconds` long.
    pub fn covers(&self, seconds: f32) -> bool {
        self.times
            .last()
            .is_some_and(|&it| self.frames_until(it) + 0.005 > self.last_frame(seconds))
    }

    /// Whether a sample at the moment `seconds` would still fit, with the quarter that a seam can add.
    pub fn has_room_at(&self, seconds: f64) -> bool {
        let frames = self.frames_until(seconds).max(self.samples.len() as f64) + 2.0;
        1.25 * frames * self.normals.len() as f64 <= MOST_POSITIONS as f64
    }

    /// Adds a sample, unless there is one of that step already. It gives false for vertices that are not finite.
    pub fn add(&mut self, readback: &StateReadback, placing: &Placing) -> bool {
        if self.times.last().is_some_and(|&it| it >= readback.stamp.seconds) {
            return true;
        }
        let particles: Vec<Vec3A> =
            readback.particles.iter().map(|it| it.position.into()).collect();
        let (mut positions, mut first) = (vec![Vec3::ZERO; self.normals.len()], 0);
        for (drawing, part) in placing.drawings.iter().zip(&self.parts) {
            let own = first..first + part.vertex_count as usize;
            first = own.end;
            let attributes = VertexAttributes {
                positions: bytemuck::cast_slice_mut(&mut positions[own.clone()]),
                normals: &mut self.normals[own.clone()],
                tangents: &mut self.tangents[own][..part.handedness.len()],
            };
            CpuVertexWriter::new(
                &drawing.words,
                drawing.layout,
                &particles,
                &placing.anchors,
                readback.state.origin,
                placing.world_from_local,
            )
            .above(placing.supports)
            .write_vertices(attributes, None);
        }
        if !positions.iter().all(|it| it.is_finite()) {
            return false;
        }
        if self.samples.len().is_multiple_of(SHADING_STRIDE) {
            self.shading.push(ShadingSample {
                frame: self.samples.len(),
                normals: self.normals.iter().map(|&it| it.into()).collect(),
                tangents: self.tangents.iter().map(|it| Vec3::from_slice(it)).collect(),
            });
        }
        self.times.push(readback.stamp.seconds);
        self.samples.push(positions);
        true
    }

    /// Makes a recording of up to `seconds`, which takes about a second for a million positions. There must be a sample.
    pub fn encode(
        mut self,
        seconds: f32,
        tolerance: Option<f32>,
    ) -> Result<ClothRecording, RecordingError> {
        let (points, samples) = weld_tracks(&std::mem::take(&mut self.samples));
        let indices = joined_indices(&self.parts);
        let edges = edges_between(&points, &indices, self.corners.into());
        let edges: Vec<[u32; 2]> = edges.into_iter().map(|it| it.0).collect();
        let faces = faces_of(&indices, self.corners);
        let shading = Shading::fit(&points, faces, &samples, &self.shading);

        let times: Vec<f64> = self.times.iter().map(|&it| self.frames_until(it)).collect();
        let mut frames = resample(&samples, &times, &edges);
        drop(samples);
        let count = (self.last_frame(seconds) + 1.0).min(frames.count() as f64) as usize;
        frames.positions.truncate(count * frames.point_count);
        let frame_seconds = self.frame_seconds as f32;
        let cycle = Loop::close(&mut frames, frame_seconds, &edges);

        let tolerance = tolerance.unwrap_or_else(|| usual_tolerance(&frames, &edges));
        let [low, high] = frames.bounds();
        let finest = FINEST_GRID * high.max(-low).max_element();
        let quantum = (tolerance / CELL_RADIUS).max(finest).max(f32::MIN_POSITIVE);
        ClothRecording::from_saved(SavedRecording {
            frame_seconds,
            joint: self.joint,
            corners: self.corners,
            parts: self.parts,
            shading: SavedShading::of(&shading),
            cycle: saved_cycle(cycle),
            motion: Predicted::encode(&frames, quantum, &edges).into(),
        })
    }
}

fn usual_tolerance(frames: &Frames, edges: &[[u32; 2]]) -> f32 {
    let shape = frames.frame(0);
    let length_of = |&[a, b]: &[u32; 2]| shape[a as usize].distance(shape[b as usize]);
    let mut lengths: Vec<f32> = edges.iter().map(length_of).collect();
    lengths.sort_by(f32::total_cmp);
    let median = lengths.get(lengths.len() / 2).copied().unwrap_or(f32::INFINITY);
    let [low, high] = bounding_box(shape.iter().copied());
    (EDGE_SHARE * median).min(SIZE_SHARE * low.distance(high))
}
