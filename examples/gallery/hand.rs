//! Drags and slices cloth with the mouse.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_drape::prelude::*;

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

/// Rays hit only the cloths that are read back.
pub fn track_cloths(
    mut commands: Commands,
    cloths: Query<Entity, (With<Cloth>, Without<ClothReadback>)>,
) {
    for cloth in &cloths {
        commands.entity(cloth).try_insert(ClothReadback::default());
    }
}

pub fn grab(mut commands: Commands, mouse: Mouse, cloths: ClothRayCast) {
    let ray = mouse.ray().filter(|_| mouse.buttons.just_pressed(MouseButton::Left));
    if let Some(hit) = ray.and_then(|ray| cloths.cast(ray)) {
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
