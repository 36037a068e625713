//! Fits the walls into the part of the window beside the panel.

use bevy::{camera::CameraUpdateSystems, prelude::*};
use bevy_drape::prelude::*;

use crate::scene::Recipe;

/// In logical pixels.
const MARGIN: f32 = 16.0;

#[derive(Resource, Default)]
pub struct View {
    /// The logical pixels that the panel takes at the left.
    pub panel_width: f32,
    /// In doublings.
    pub zoom: f32,
    /// From the middle of the walls, in world units.
    pub pan: Vec2,
    /// World units a logical pixel.
    pub pixel: f32,
    /// The part of the world that the window shows.
    pub shown: Rect,
}

pub fn plugin(app: &mut App) {
    let reset = |mut view: ResMut<View>| (view.zoom, view.pan) = (0.0, Vec2::ZERO);
    app.init_resource::<View>().add_systems(
        PostUpdate,
        (reset.run_if(resource_changed::<Recipe>), place_camera)
            .chain()
            .before(CameraUpdateSystems)
            .before(TransformSystems::Propagate),
    );
}

fn place_camera(
    (mut view, settings): (ResMut<View>, Res<CircleSettings>),
    camera: Single<(&Camera, &mut Transform), With<Camera2d>>,
) {
    let (camera, mut transform) = camera.into_inner();
    let (Some(size), Some(walls)) = (camera.logical_viewport_size(), settings.walls) else {
        return;
    };
    let room = (size - Vec2::new(view.panel_width, 0.0) - 2.0 * MARGIN).max(Vec2::ONE);
    view.pixel = (walls.size() / room).max_element() / view.zoom.exp2();
    let center = walls.center() + view.pan - Vec2::X * 0.5 * view.panel_width * view.pixel;
    view.shown = Rect::from_center_size(center, size * view.pixel);
    *transform = Transform::from_translation(center.extend(0.0))
        .with_scale(Vec2::splat(view.pixel).extend(1.0));
}
