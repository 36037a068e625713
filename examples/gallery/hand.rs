//! Drags and slices cloth with the mouse.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_drape::{
    inspector::{ClothInspector, InspectorTool},
    prelude::*,
};

/// In m: beyond any scene.
const BLADE_LENGTH: f32 = 30.0;

/// The grab under the mouse. It stays this many metres from the camera.
#[derive(Component)]
pub struct Hand(f32);

#[derive(SystemParam)]
pub struct Mouse<'w, 's> {
    buttons: Res<'w, ButtonInput<MouseButton>>,
    window: Single<'w, 's, &'static Window>,
    camera: Single<'w, 's, (&'static Camera, &'static GlobalTransform), With<DistanceFog>>,
}

impl Mouse<'_, '_> {
    fn ray(&self) -> Option<Ray3d> {
        let (camera, pose) = *self.camera;
        camera.viewport_to_world(pose, self.window.cursor_position()?).ok()
    }
}

/// Whether the left button last went down on cloth, and so does not turn the camera.
#[derive(Resource, Default)]
pub struct IsOnCloth(pub bool);

/// The inspector gives each cloth the readback that rays need.
pub fn grab(
    mut commands: Commands,
    (mouse, cloths): (Mouse, ClothRayCast),
    (inspector, mut is_on_cloth): (Res<ClothInspector>, ResMut<IsOnCloth>),
) {
    if !mouse.buttons.just_pressed(MouseButton::Left) {
        return;
    }
    let hit = mouse.ray().and_then(|ray| cloths.cast(ray));
    is_on_cloth.0 = hit.is_some();
    if let Some(hit) = hit.filter(|_| inspector.tool == InspectorTool::Pick) {
        let place = Transform::from_translation(hit.position);
        commands.spawn((Hand(hit.distance), ClothGrab::new(hit.cloth, hit.point), place));
    }
}

pub fn drag(
    mut commands: Commands,
    mouse: Mouse,
    mut hands: Query<(Entity, &Hand, &mut Transform)>,
) {
    for (entity, &Hand(distance), mut place) in &mut hands {
        if !mouse.buttons.pressed(MouseButton::Left) {
            commands.entity(entity).despawn();
        } else if let Some(ray) = mouse.ray() {
            // Not into the ground.
            place.translation = ray.get_point(distance).max(Vec3::MIN.with_y(0.01));
        }
    }
}

pub fn slice(mouse: Mouse, mut cuts: MessageWriter<ClothCut>, mut last: Local<Option<Ray3d>>) {
    let ray = mouse.ray().filter(|_| mouse.buttons.pressed(MouseButton::Right));
    if let Some((from, to)) = std::mem::replace(&mut *last, ray).zip(ray).filter(|it| it.0 != it.1)
    {
        cuts.write(ClothCut::between_rays(from, to, BLADE_LENGTH));
    }
}
