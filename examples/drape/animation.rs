//! Writes a recording as glTF, with a morph target for each frame.
//!
//! Bevy refuses a mesh with over 256 targets. So a longer recording is cut into *reels*, each a node of its own, which the
//! animation scales to nothing outside its turn.

use std::ops::RangeInclusive;

use bevy::{mesh::MeshVertexAttribute, prelude::*};
use bevy_drape::ClothRecording;
use gltf::{
    binary::{Glb, Header},
    json::{Root, accessor::ComponentType, buffer::Target},
};
use serde_json::{Value, json};

const MOST_TARGETS: usize = bevy::mesh::morph::MAX_MORPH_WEIGHTS;

/// A glTF document, and its one buffer.
pub struct Animation {
    root: Root,
    buffer: Vec<u8>,
}

impl Animation {
    /// With `looped` it holds the recording's loop, whose last frame is its first.
    pub fn of(recording: &ClothRecording, looped: bool) -> Result<Self, String> {
        let span = if looped { recording.loop_range() } else { 0.0..recording.seconds() };
        let frame_seconds = recording.frame_seconds();
        let last = ((span.end - span.start) / frame_seconds).round() as usize;
        let shape =
            |frame: usize| recording.mesh_at(span.start + frame as f32 * frame_seconds, looped);

        let mut draft = Draft { frame_seconds, last, ..default() };
        let first = shape(0);
        let indices: Vec<u32> =
            first.indices().iter().flat_map(|it| it.iter()).map(|it| it as u32).collect();
        let indices = draft.add_accessor(
            bytemuck::cast_slice(&indices),
            Some(Target::ElementArrayBuffer),
            json!({ "componentType": ComponentType::U32.as_gl_enum(), "type": "SCALAR", "count": indices.len() }),
        );
        let mut primitive = json!({ "indices": indices, "material": 0, "attributes": {} });
        if let Some(uvs) = first.attribute(Mesh::ATTRIBUTE_UV_0) {
            let uvs = bytemuck::cast_slice(uvs.get_bytes());
            primitive["attributes"]["TEXCOORD_0"] =
                draft.add_floats(uvs, 2, Some(Target::ArrayBuffer));
        }
        for start in (0..last.max(1)).step_by(MOST_TARGETS) {
            draft.add_reel(start..=last.min(start + MOST_TARGETS), primitive.clone(), shape);
        }
        draft.finish()
    }

    pub fn into_glb(self) -> Result<Vec<u8>, String> {
        let json = self.root.to_vec().map_err(|it| it.to_string())?;
        // The writer works out the length.
        let header = Header { magic: *b"glTF", version: 2, length: 0 };
        let glb = Glb { header, json: json.into(), bin: Some(self.buffer.into()) };
        glb.to_vec().map_err(|it| it.to_string())
    }

    /// The buffer is within the text, so that there is one file to write whole.
    pub fn into_gltf(mut self) -> Result<Vec<u8>, String> {
        let data = data_encoding::BASE64.encode(&self.buffer);
        self.root.buffers[0].uri = Some(format!("data:application/octet-stream;base64,{data}"));
        self.root.to_vec().map_err(|it| it.to_string())
    }
}

#[derive(Default)]
struct Draft {
    frame_seconds: f32,
    /// The animation's last frame.
    last: usize,
    buffer: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    meshes: Vec<Value>,
    nodes: Vec<Value>,
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

fn floats_of(mesh: &Mesh, attribute: MeshVertexAttribute) -> &[f32] {
    mesh.attribute(attribute).map_or(&[], |it| bytemuck::cast_slice(it.get_bytes()))
}

impl Draft {
    /// Gives the accessor's index.
    fn add_accessor(&mut self, bytes: &[u8], target: Option<Target>, mut accessor: Value) -> Value {
        let mut view =
            json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        target.into_iter().for_each(|it| view["target"] = json!(it));
        accessor["bufferView"] = self.views.len().into();
        self.buffer.extend_from_slice(bytes);
        self.views.push(view);
        self.accessors.push(accessor);
        (self.accessors.len() - 1).into()
    }

    /// An accessor of vectors with `width` components. Positions and times must state their range.
    fn add_floats(&mut self, floats: &[f32], width: usize, target: Option<Target>) -> Value {
        let extremes = |choose: fn(f32, f32) -> f32| {
            let of_axis =
                |axis: usize| floats[axis..].iter().step_by(width).copied().reduce(choose);
            Vec::from_iter((0..width).map(of_axis))
        };
        let kind = ["SCALAR", "VEC2", "VEC3"][width - 1];
        let accessor = json!({
            "componentType": ComponentType::F32.as_gl_enum(),
            "type": kind,
            "count": floats.len() / width,
            "min": extremes(f32::min),
            "max": extremes(f32::max),
        });
        self.add_accessor(bytemuck::cast_slice(floats), target, accessor)
    }

    /// Animates a `property` of the node that is added next. `output` is the accessor of its values.
    fn add_channel(
        &mut self,
        property: &str,
        frames: &[usize],
        output: Value,
        interpolation: &str,
    ) {
        let times: Vec<f32> = frames.iter().map(|&it| it as f32 * self.frame_seconds).collect();
        let input = self.add_floats(&times, 1, None);
        let target = json!({ "node": self.nodes.len(), "path": property });
        self.channels.push(json!({ "sampler": self.samplers.len(), "target": target }));
        self.samplers
            .push(json!({ "input": input, "output": output, "interpolation": interpolation }));
    }

    /// Adds a node whose mesh is the first of `frames`, with a target for each other.
    fn add_reel(
        &mut self,
        frames: RangeInclusive<usize>,
        mut primitive: Value,
        shape: impl Fn(usize) -> Mesh,
    ) {
        let (start, end) = (*frames.start(), *frames.end());
        let base = shape(start);
        let moving = [("POSITION", Mesh::ATTRIBUTE_POSITION), ("NORMAL", Mesh::ATTRIBUTE_NORMAL)];
        for (name, attribute) in moving {
            primitive["attributes"][name] =
                self.add_floats(floats_of(&base, attribute), 3, Some(Target::ArrayBuffer));
        }
        let mut targets = Vec::new();
        for mesh in (start + 1..=end).map(shape) {
            let mut target = json!({});
            for (name, attribute) in moving {
                let pairs = floats_of(&mesh, attribute).iter().zip(floats_of(&base, attribute));
                let offsets: Vec<f32> = pairs.map(|(own, base)| own - base).collect();
                target[name] = self.add_floats(&offsets, 3, Some(Target::ArrayBuffer));
            }
            targets.push(target);
        }
        if !targets.is_empty() {
            let (frames, count) = (Vec::from_iter(frames), targets.len());
            let weights =
                (0..=count).flat_map(|key| (1..=count).map(move |it| f32::from(it == key)));
            let weights = self.add_floats(&Vec::from_iter(weights), 1, None);
            self.add_channel("weights", &frames, weights, "LINEAR");
            primitive["targets"] = targets.into();
        }

        let (is_first, is_last) = (start == 0, end == self.last);
        if !(is_first && is_last) {
            let turns = [
                (!is_first).then_some((0, 0.0)),
                Some((start, 1.0)),
                (!is_last).then_some((end, 0.0)),
            ];
            let (frames, scales): (Vec<usize>, Vec<[f32; 3]>) =
                turns.into_iter().flatten().map(|(frame, scale)| (frame, [scale; 3])).unzip();
            let scales = self.add_floats(scales.as_flattened(), 3, None);
            self.add_channel("scale", &frames, scales, "STEP");
        }
        let name = if is_first { "Cloth".into() } else { format!("Cloth from frame {start}") };
        let scale = [f32::from(is_first); 3];
        self.nodes.push(json!({ "name": name, "mesh": self.meshes.len(), "scale": scale }));
        self.meshes.push(json!({ "name": name, "primitives": [primitive] }));
    }

    fn finish(mut self) -> Result<Animation, String> {
        // Bevy gives each root node a player of its own, so the reels share one root.
        let reels = Vec::from_iter(0..self.nodes.len());
        self.nodes.push(json!({ "name": "Drape", "children": reels }));
        let animation =
            json!({ "name": "Drape", "samplers": self.samplers, "channels": self.channels });
        let material = json!({ "name": "Cloth", "doubleSided": true, "pbrMetallicRoughness": { "metallicFactor": 0 } });
        let root = serde_json::from_value(json!({
            "asset": { "version": "2.0", "generator": "drape" },
            "scene": 0,
            "scenes": [{ "nodes": [reels.len()] }],
            "nodes": self.nodes,
            "meshes": self.meshes,
            "materials": [material],
            "animations": Vec::from_iter((self.last > 0).then_some(animation)),
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{ "byteLength": self.buffer.len() }],
        }));
        Ok(Animation { root: root.map_err(|it| it.to_string())?, buffer: self.buffer })
    }
}
