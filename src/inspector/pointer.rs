//! Finds the cloth under the mouse.

use bevy::{
    camera::RenderTarget,
    ecs::{entity::ContainsEntity, system::SystemParam},
    prelude::*,
    window::PrimaryWindow,
};
use bevy_egui::input::EguiWantsInput;

use super::ClothInspector;
use crate::{Cloth, ClothHit, ClothRayCast, ClothReadback};

/// Marks a cloth whose `ClothReadback` is the inspector's.
#[derive(Component)]
pub(super) struct LentReadback;

/// A readback that the game inserts later is the game's.
pub(super) fn disown_readback(inserted: On<Insert, ClothReadback>, mut commands: Commands) {
    commands.entity(inserted.entity).try_remove::<LentReadback>();
}

/// Rays and overlays need to know where the cloth is.
pub(super) fn lend_readbacks(
    mut commands: Commands,
    inspector: Res<ClothInspector>,
    lacking: Query<Entity, (With<Cloth>, Without<ClothReadback>)>,
    lent: Query<Entity, With<LentReadback>>,
) {
    if inspector.is_open {
        for cloth in &lacking {
            commands.entity(cloth).try_insert(ClothReadback::default()).try_insert(LentReadback);
        }
    } else {
        for cloth in &lent {
            commands.entity(cloth).try_remove::<(ClothReadback, LentReadback)>();
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Pointer<'w, 's> {
    buttons: Res<'w, ButtonInput<MouseButton>>,
    panels: Res<'w, EguiWantsInput>,
    windows: Query<'w, 's, (Entity, &'static Window), With<PrimaryWindow>>,
    cameras: Query<
        'w,
        's,
        (&'static Camera, &'static RenderTarget, &'static GlobalTransform),
        With<Camera3d>,
    >,
    cloths: ClothRayCast<'w, 's>,
}

impl Pointer<'_, '_> {
    pub fn is_pressed(&self) -> bool {
        self.buttons.pressed(MouseButton::Left)
    }

    pub fn is_just_pressed(&self) -> bool {
        self.buttons.just_pressed(MouseButton::Left)
    }

    /// `None` over a panel too.
    pub fn hit(&self) -> Option<ClothHit> {
        let (primary, window) = self.windows.single().ok()?;
        let cursor = window.cursor_position().filter(|_| !self.panels.wants_any_pointer_input())?;
        let shown_there = self.cameras.iter().filter(|(camera, target, _)| {
            let RenderTarget::Window(target) = target else { return false };
            camera.is_active
                && target.normalize(Some(primary)).is_some_and(|it| it.entity() == primary)
                && camera.logical_viewport_rect().is_some_and(|it| it.contains(cursor))
        });
        // Later cameras draw weapons and maps over the world.
        let (camera, _, pose) = shown_there.min_by_key(|it| it.0.order)?;
        self.cloths.cast(camera.viewport_to_world(pose, cursor).ok()?)
    }
}

pub(super) fn pick_cloth(
    mut inspector: ResMut<ClothInspector>,
    pointer: Pointer,
    cloths: Query<Entity, With<Cloth>>,
) {
    if let Some(hit) = pointer.is_just_pressed().then(|| pointer.hit()).flatten() {
        inspector.pick(hit.cloth);
    } else if inspector.selected.is_none_or(|it| !cloths.contains(it)) {
        inspector.selected = cloths.iter().min_by_key(|it| it.index_u32());
    }
}
