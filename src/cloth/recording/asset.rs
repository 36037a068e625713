//! A recording as it plays, and its loader.

use std::{ops::Range, sync::Arc};

use bevy::{
    asset::{AssetLoader, LoadContext, io::Reader},
    camera::primitives::Aabb,
    prelude::*,
};
use drape_core::{
    recording::{Frames, Loop, Predicted, Shading, edges_between},
    vertices::VertexAttributes,
};

use super::{
    format::{self, RecordingError},
    meshes::{MeshLayout, blank_mesh},
    saved::{SavedPart, SavedRecording, faces_of, joined_indices, restored_cycle},
};
use crate::cloth::solver::attributes_of;

/// A cloth's mesh and its motion, for a [`ClothPlayback`](crate::ClothPlayback). A [`ClothRecorder`](crate::ClothRecorder)
/// makes one, and the asset server loads one from a `.clothrec` file. It is cheap to clone.
#[derive(Asset, Reflect, Clone)]
#[reflect(opaque, Clone)]
#[type_path = "bevy_drape"]
pub struct ClothRecording(Arc<Decoded>);

struct Decoded {
    bytes: Vec<u8>,
    frame_seconds: f32,
    quantum: f32,
    joint: Option<u32>,
    corners: u8,
    parts: Vec<SavedPart>,
    shading: Shading,
    cycle: Loop,
    /// Those that were recorded, and then the loop's seam.
    frames: Frames,
    bounds: Aabb,
    has_bare_back: bool,
}

/// Memory for writing one mesh after another.
#[derive(Default)]
pub(crate) struct Scratch {
    points: Vec<Vec3A>,
    face_sums: Vec<Vec3A>,
}

impl ClothRecording {
    /// The stored form, which is the same on every platform and which later releases read.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.bytes.clone()
    }

    /// Reads the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, RecordingError> {
        Self::decode(format::read(bytes)?, bytes.to_vec()).ok_or(RecordingError::Damaged)
    }

    /// What is played straight after recording is just what the file will give.
    pub(super) fn from_saved(saved: SavedRecording) -> Result<Self, RecordingError> {
        let bytes = format::write(&saved)?;
        Self::decode(saved, bytes).ok_or(RecordingError::Damaged)
    }

    fn decode(saved: SavedRecording, bytes: Vec<u8>) -> Option<Self> {
        let SavedRecording { frame_seconds, joint, corners, parts, shading, cycle, motion } = saved;
        let vertex_count: u64 = parts.iter().map(|it| u64::from(it.vertex_count)).sum();
        let is_sound = (frame_seconds.is_normal() && frame_seconds > 0.0)
            && (1..=3).contains(&corners)
            && (1..u64::from(u32::MAX)).contains(&vertex_count)
            && parts.iter().all(|it| it.is_sound(corners.into()));
        let indices = is_sound.then(|| joined_indices(&parts))?;
        let shading = shading.restored(faces_of(&indices, corners))?;
        let (quantum, cycle) = (motion.quantum, restored_cycle(cycle));
        let frames = Predicted::from(motion).decode()?;
        if shading.vertices.len() as u64 != vertex_count
            || !shading.fits(frames.point_count)
            || !cycle.fits(frames.count())
        {
            return None;
        }
        let points: Vec<u32> = shading.vertices.iter().map(|it| it.point).collect();
        let has_border =
            edges_between(&points, &indices, corners.into()).iter().any(|it| it.1 == 1);
        let [low, high] = frames.bounds();
        Some(Self(Arc::new(Decoded {
            bytes,
            frame_seconds,
            quantum,
            joint,
            corners,
            parts,
            shading,
            cycle,
            frames,
            bounds: Aabb::from_min_max(low, high),
            has_bare_back: corners == 3 && has_border,
        })))
    }

    /// The frames that were recorded: at least one.
    pub fn frame_count(&self) -> usize {
        self.0.frames.count() - self.0.cycle.seam_length
    }

    /// The time from one frame to the next, in s.
    pub fn frame_seconds(&self) -> f32 {
        self.0.frame_seconds
    }

    /// The time from the first frame to the last, in s.
    pub fn seconds(&self) -> f32 {
        (self.frame_count() - 1) as f32 * self.0.frame_seconds
    }

    /// In s: the stretch that repeats when it is looped. Its last 0.4 s fade into what came before its start.
    pub fn loop_range(&self) -> Range<f32> {
        let Decoded { cycle, frame_seconds, .. } = &*self.0;
        cycle.start as f32 * frame_seconds..cycle.end as f32 * frame_seconds
    }

    /// The furthest that a vertex in a frame is from where it was recorded, in the mesh's units.
    pub fn tolerance(&self) -> f32 {
        self.0.quantum * CELL_RADIUS
    }

    /// The cloth's own mesh, and its [`ClothParts`](crate::ClothParts).
    pub fn part_count(&self) -> usize {
        self.0.parts.len()
    }

    /// All parts as one mesh, as they are so many `seconds` into the recording. With `looped`, times outside the
    /// [`loop_range`](Self::loop_range) wrap into it.
    pub fn mesh_at(&self, seconds: f32, looped: bool) -> Mesh {
        let mut mesh = self.blank_mesh(MeshLayout::WHOLE);
        let seconds = self.confine(seconds.into(), looped);
        self.write_mesh(&mut mesh, MeshLayout::WHOLE, seconds, looped, &mut default());
        mesh
    }

    /// The same for all clones of a recording, and for no other that exists.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// A box around all frames.
    pub(crate) fn bounds(&self) -> Aabb {
        self.0.bounds
    }

    /// The joint of the cloth's skin that carried it, if one did.
    pub(crate) fn joint(&self) -> Option<usize> {
        self.0.joint.map(|it| it as usize)
    }

    /// Whether the cloth is open, and has no faces of its own for the back.
    pub(crate) fn has_bare_back(&self) -> bool {
        self.0.has_bare_back
    }

    /// The moment within the loop, or within the recording, that shows at `seconds`.
    pub(crate) fn confine(&self, seconds: f64, looped: bool) -> f64 {
        let seconds = if seconds.is_finite() { seconds } else { 0.0 };
        let [start, end, last] = [self.0.cycle.start, self.0.cycle.end, self.frame_count() - 1]
            .map(|it| it as f64 * f64::from(self.0.frame_seconds));
        match looped {
            true => start + (seconds - start).rem_euclid(end - start),
            false => seconds.clamp(0.0, last),
        }
    }

    pub(crate) fn blank_mesh(&self, layout: MeshLayout) -> Mesh {
        blank_mesh(&self.0.parts, self.0.corners, layout)
    }

    /// Writes the shape at a moment that is [confined](Self::confine) into a mesh that was made for `layout`.
    pub(crate) fn write_mesh(
        &self,
        mesh: &mut Mesh,
        layout: MeshLayout,
        seconds: f64,
        looped: bool,
        Scratch { points, face_sums }: &mut Scratch,
    ) {
        let Decoded { parts, shading, cycle, frames, frame_seconds, .. } = &*self.0;
        let time = seconds / f64::from(*frame_seconds);
        let indices = [-1, 0, 1, 2].map(|it| time as i64 + it).map(|it| match looped {
            true => cycle.frame_at(it, frames.count()),
            false => it.clamp(0, self.frame_count() as i64 - 1) as usize,
        });
        frames.interpolate(indices, time.fract() as f32, points);
        shading.sum_faces(points, face_sums);

        let sizes = parts.iter().map(|it| it.vertex_count as usize).enumerate();
        let count = sizes.clone().filter(|it| layout.has(it.0)).map(|it| it.1).sum();
        let (mut left, mut first) = (attributes_of(mesh, count), 0);
        for (part, size) in sizes {
            if layout.has(part) {
                let own = VertexAttributes {
                    positions: left.positions.split_off_mut(..size).unwrap_or_default(),
                    normals: left.normals.split_off_mut(..size).unwrap_or_default(),
                    tangents: left.tangents.split_off_mut(..size).unwrap_or_default(),
                };
                shading.write(points, face_sums, first, own);
            }
            first += size;
        }
    }
}

/// From the middle of a cubic cell to its corner, in sides: √3 / 2.
pub(super) const CELL_RADIUS: f32 = 0.866_025_4;

impl std::fmt::Debug for ClothRecording {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let vertices = self.0.shading.vertices.len();
        write!(formatter, "ClothRecording of {vertices} vertices and {} s", self.seconds())
    }
}

#[derive(TypePath)]
pub(super) struct RecordingLoader;

impl AssetLoader for RecordingLoader {
    type Asset = ClothRecording;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &Self::Settings,
        _: &mut LoadContext<'_>,
    ) -> Result<ClothRecording> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(ClothRecording::from_bytes(&bytes)?)
    }

    fn extensions(&self) -> &[&str] {
        &["clothrec"]
    }
}
