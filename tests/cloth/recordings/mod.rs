//! Recordings and their playback, which mean the same to both backends. `suite/recording.rs` records on each.

mod files;
mod flag;
mod playing;

use bevy::prelude::*;
use bevy_drape::prelude::*;

use crate::rig::Rig;

/// 1.5 s of a flag of 8 × 5 vertices and 0.7 × 0.4 m, which a wind of 8 m/s blows along X from its left edge.
const FLAG: &[u8] = include_bytes!("../../released/0.2/flag.clothrec");

pub fn vectors_of(mesh: &Mesh, attribute: bevy::mesh::MeshVertexAttribute) -> Vec<Vec3> {
    bytemuck::cast_slice(mesh.attribute(attribute).unwrap().as_float3().unwrap()).to_vec()
}

pub fn positions_at(recording: &ClothRecording, seconds: f32, looped: bool) -> Vec<Vec3> {
    vectors_of(&recording.mesh_at(seconds, looped), Mesh::ATTRIBUTE_POSITION)
}

#[derive(Resource, Default)]
struct Recorded(Vec<ClothRecorded>);

impl Rig {
    /// Keeps every `ClothRecorded` from now on.
    pub fn keep_recordings(&mut self) {
        let keep = |mut new: MessageReader<ClothRecorded>, mut all: ResMut<Recorded>| {
            all.0.extend(new.read().cloned());
        };
        self.init_resource::<Recorded>().add_systems(Last, keep);
    }

    /// Waits for a cloth's recording, in frames that take no time.
    pub fn recording_of(&mut self, cloth: Entity) -> (Handle<ClothRecording>, ClothRecording) {
        let find = |world: &World| {
            world.resource::<Recorded>().0.iter().find(|it| it.cloth == cloth).cloned()
        };
        let has_recorder = self.world().entity(cloth).contains::<ClothRecorder>();
        (0..3).filter(|_| has_recorder).for_each(|_| self.run(0));
        assert!(!self.world().entity(cloth).contains::<ClothRecorder>(), "it is still recording");
        self.wait_until("the recording", |world| find(world).is_some()).unwrap();
        let handle = find(self.world()).unwrap().recording;
        let recording = self.world().resource::<Assets<ClothRecording>>().get(&handle).cloned();
        (handle, recording.unwrap())
    }

    /// The vertices of an entity's mesh asset, in the world.
    pub fn played(&self, player: Entity) -> Vec<Vec3> {
        let pose = self.get::<GlobalTransform>(player);
        let positions = vectors_of(self.drawn_mesh(player), Mesh::ATTRIBUTE_POSITION);
        positions.into_iter().map(|it| pose.transform_point(it)).collect()
    }
}
