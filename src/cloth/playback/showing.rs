//! Writes one mesh for each moment of a recording that is in view, and has all who show that moment draw it.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use bevy::{
    camera::primitives::{Aabb, Frustum},
    ecs::{query::QueryData, system::SystemParam},
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use super::{
    clock::Playhead,
    component::ClothPlaybackParts,
    drawers::{Drawer, SharedMesh},
};
#[cfg(feature = "pbr")]
use crate::cloth::render::{is_drawn_double_sided, uses_tangents};
use crate::cloth::{
    components::PlaysBareBack,
    recording::{MeshLayout, Scratch},
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Showing {
    entity: Entity,
    drawer: &'static mut Drawer,
    mesh: &'static mut Mesh3d,
    bounds: Option<&'static mut Aabb>,
    pose: &'static GlobalTransform,
    visibility: Option<&'static InheritedVisibility>,
    has_bare_back: Has<PlaysBareBack>,
}

/// Drawers that agree in this share a mesh: the recording, the layout, whether it loops, and the bits of the moment.
type Sight = (usize, MeshLayout, bool, u64);

/// The meshes of this frame. Only their memory lasts to the next.
#[derive(Default)]
pub(super) struct FrameMeshes {
    by_sight: HashMap<Sight, Arc<SharedMesh>>,
    taken: HashSet<AssetId<Mesh>>,
    scratch: Scratch,
}

impl FrameMeshes {
    /// The mesh that shows a playhead's moment. The first drawer to ask gives the one that it `had`, if no other moment has
    /// taken that. So those who stay in step keep their mesh, and those out of view may hold one that shows another moment.
    fn mesh_for(
        &mut self,
        playhead: &Playhead,
        layout: MeshLayout,
        had: Option<&Arc<SharedMesh>>,
        meshes: &mut Assets<Mesh>,
    ) -> Arc<SharedMesh> {
        let &Playhead { ref recording, seconds, looped, .. } = playhead;
        let sight = (recording.identity(), layout, looped, seconds.to_bits());
        let first_use = || {
            let had = had
                .filter(|it| it.suits(playhead, layout) && !self.taken.contains(&it.handle.id()));
            let shared = had.cloned().unwrap_or_else(|| {
                let handle = meshes.add(recording.blank_mesh(layout));
                let (recording, written) = (recording.clone(), f64::NAN.to_bits().into());
                Arc::new(SharedMesh { handle, recording, layout, looped, written })
            });
            self.taken.insert(shared.handle.id());
            if shared.written.swap(seconds.to_bits(), Relaxed) != seconds.to_bits()
                && let Some(mut mesh) = meshes.get_mut(&shared.handle)
            {
                recording.write_mesh(&mut mesh, layout, seconds, looped, &mut self.scratch);
            }
            shared
        };
        self.by_sight.entry(sight).or_insert_with(first_use).clone()
    }
}

impl SharedMesh {
    fn suits(&self, playhead: &Playhead, layout: MeshLayout) -> bool {
        (self.recording.identity(), self.layout, self.looped)
            == (playhead.recording.identity(), layout, playhead.looped)
    }
}

/// The players, and the materials that decide how their meshes are laid out.
#[derive(SystemParam)]
pub(super) struct Players<'w, 's> {
    #[cfg(feature = "pbr")]
    material_handles: Query<'w, 's, &'static MeshMaterial3d<StandardMaterial>>,
    #[cfg(feature = "pbr")]
    materials: Option<Res<'w, Assets<StandardMaterial>>>,
    playheads: Query<'w, 's, (&'static Playhead, Option<&'static ClothPlaybackParts>)>,
}

impl Players<'_, '_> {
    /// `render/materials.rs` says why both sides are lit rightly only without tangents, and unmirrored.
    fn layout_of(&self, shown: &ShowingItem, playhead: &Playhead, listed: usize) -> MeshLayout {
        let part = shown.drawer.part;
        let rest_from = if part == 0 { 1 + listed } else { usize::MAX };
        let rest_from = rest_from.min(playhead.recording.part_count());
        let layout = MeshLayout { part, rest_from, ..MeshLayout::WHOLE };
        #[cfg(feature = "pbr")]
        if let Some(material) = self
            .material_handles
            .get(shown.entity)
            .ok()
            .and_then(|it| self.materials.as_ref()?.get(it))
            && is_drawn_double_sided(material, playhead.recording.has_bare_back())
        {
            return MeshLayout {
                hides_tangents: !uses_tangents(material),
                is_rewound: shown.pose.affine().matrix3.determinant() < 0.0,
                ..layout
            };
        }
        layout
    }
}

impl ShowingItem<'_, '_> {
    /// Bevy culls only after this frame's meshes are announced, so the cameras are asked here. The last frame tells of shadows.
    fn is_seen(&self, bounds: &Aabb, cameras: &Query<(&Camera, &Frustum)>) -> bool {
        let mut frusta = cameras.iter().filter(|it| it.0.is_active).map(|it| it.1).peekable();
        self.visibility.is_some_and(|it| it.get())
            && (self.drawer.was_seen
                || frusta.peek().is_none()
                || frusta.any(|it| it.intersects_obb(bounds, &self.pose.affine(), true, false)))
    }
}

pub(super) fn show_recordings(
    mut commands: Commands,
    mut drawers: Query<Showing>,
    cameras: Query<(&Camera, &Frustum)>,
    players: Players,
    meshes: Option<ResMut<Assets<Mesh>>>,
    mut frame: Local<FrameMeshes>,
) {
    let Some(mut meshes) = meshes else { return };
    for mut shown in &mut drawers {
        let Ok((playhead, parts)) = players.playheads.get(shown.drawer.player) else { continue };
        let (recording, had) = (&playhead.recording, shown.drawer.mesh.as_ref());
        let is_new = had.is_none_or(|it| it.recording.identity() != recording.identity());
        if !is_new && !shown.is_seen(&recording.bounds(), &cameras) {
            continue;
        }
        let layout = players.layout_of(&shown, playhead, parts.map_or(0, |it| it.0.len()));
        let shared = frame.mesh_for(playhead, layout, had, &mut meshes);
        if shown.mesh.0 != shared.handle {
            shown.mesh.0 = shared.handle.clone();
        }
        shown.bounds.iter_mut().for_each(|it| _ = it.set_if_neq(recording.bounds()));
        match (shown.has_bare_back, recording.has_bare_back()) {
            (false, true) => _ = commands.entity(shown.entity).try_insert(PlaysBareBack),
            (true, false) => _ = commands.entity(shown.entity).try_remove::<PlaysBareBack>(),
            _ => {}
        }
        shown.drawer.mesh = Some(shared);
    }
    frame.by_sight.clear();
    frame.taken.clear();
}
