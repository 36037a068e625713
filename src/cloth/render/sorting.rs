//! Has transparent cloth sorted by where it is.
//!
//! Bevy sorts by the middle of a mesh's asset, and keeps that from when the mesh was queued. The GPU never writes the asset.

use bevy::{
    camera::primitives::Aabb,
    core_pipeline::core_3d::{Transparent3d, TransparentSortingInfo3d},
    prelude::*,
    render::{
        Extract, Render, RenderApp, RenderSystems,
        render_phase::{SortedPhaseItem, ViewSortedRenderPhases},
        sync_world::MainEntityHashMap,
    },
};

use super::outputs::Shown;

/// The middle of each visible cloth's bounds, in the world.
#[derive(Resource, Default)]
struct ClothCenters(MainEntityHashMap<Vec3>);

pub(super) fn connect_renderer(app: &mut App) {
    app.sub_app_mut(RenderApp)
        .init_resource::<ClothCenters>()
        .add_systems(ExtractSchedule, extract_centers);
    sort_by_centers::<Transparent3d>(app, |it| &mut it.sorting_info);
}

fn extract_centers(
    cloths: Extract<Query<(Entity, &Aabb, &GlobalTransform, &ViewVisibility), With<Shown>>>,
    mut centers: ResMut<ClothCenters>,
) {
    centers.0.clear();
    for (entity, bounds, pose, _) in cloths.iter().filter(|(.., visibility)| visibility.get()) {
        centers.0.insert(entity.into(), pose.transform_point(bounds.center.into()));
    }
}

/// Has a phase sort each cloth by its middle.
pub(super) fn sort_by_centers<I: SortedPhaseItem>(
    app: &mut App,
    info_of: fn(&mut I) -> &mut TransparentSortingInfo3d,
) {
    let recenter = move |phases: Option<ResMut<ViewSortedRenderPhases<I>>>,
                         centers: Res<ClothCenters>| {
        let Some(mut phases) = phases.filter(|_| !centers.0.is_empty()) else { return };
        for ((_, entity), item) in phases.values_mut().flat_map(|it| &mut it.items) {
            if let (Some(&center), TransparentSortingInfo3d::Sorted { mesh_center, .. }) =
                (centers.0.get(entity), info_of(item))
            {
                *mesh_center = center;
            }
        }
    };
    app.sub_app_mut(RenderApp)
        .add_systems(Render, recenter.after(RenderSystems::Queue).before(RenderSystems::PhaseSort));
}
