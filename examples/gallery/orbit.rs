//! A camera that the mouse turns around the scene.

use bevy::{
    camera::primitives::Aabb,
    ecs::system::SystemParam,
    input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll, MouseScrollUnit},
    math::bounding::{Aabb3d, BoundingVolume},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::{actors::Actor, exhibits::Exhibit, scenes::Followed, studio::SubjectDistance};

use crate::hand::IsOnCloth;

#[derive(Resource)]
pub struct Orbit {
    pub focus: Vec3,
    /// In m.
    pub distance: f32,
    /// In radians.
    pub yaw: f32,
    /// In radians above the level.
    pub pitch: f32,
    /// Whether it is yet to be fitted to the cloth.
    is_guess: bool,
}

impl Orbit {
    fn around(height: f32, distance: f32) -> Self {
        Self { focus: Vec3::Y * height, distance, yaw: 0.45, pitch: 0.35, is_guess: false }
    }

    /// For a user's file, until [`fit_orbit`] knows its size.
    pub fn of_unknown() -> Self {
        Self { is_guess: true, ..Self::of(Exhibit::Character) }
    }

    /// Takes the yaw and the distance that are given.
    pub fn place(&mut self, yaw: Option<f32>, distance: Option<f32>) {
        self.yaw = yaw.unwrap_or(self.yaw);
        self.distance = distance.unwrap_or(self.distance);
        self.is_guess &= distance.is_none();
    }

    /// From the side that suits `exhibit`.
    pub fn of(exhibit: Exhibit) -> Self {
        match exhibit {
            Exhibit::Sphere => Orbit { pitch: 0.22, ..Orbit::around(0.42, 2.0) },
            Exhibit::Strip => Orbit { yaw: 1.0, ..Orbit::around(0.1, 1.15) },
            Exhibit::Stack => Orbit { pitch: 0.55, ..Orbit::around(0.04, 1.55) },
            Exhibit::Curtain => Orbit { pitch: 0.15, ..Orbit::around(0.6, 3.1) },
            Exhibit::SceneFile => Orbit { pitch: 0.15, ..Orbit::around(0.62, 3.3) },
            Exhibit::Fabrics => Orbit { yaw: 0.0, pitch: 0.25, ..Orbit::around(0.3, 2.7) },
            Exhibit::Flags => Orbit { yaw: 0.1, pitch: 0.1, ..Orbit::around(1.3, 5.4) },
            Exhibit::Tablecloth => Orbit::around(0.42, 2.2),
            Exhibit::Balloon => Orbit { yaw: 0.2, ..Orbit::around(0.22, 2.1) },
            Exhibit::Character | Exhibit::Chains | Exhibit::Layers => {
                Orbit { pitch: 0.1, ..Orbit::around(1.08, 4.4) }
            }
            Exhibit::Ribbon => Orbit { yaw: 0.15, pitch: 0.15, ..Orbit::around(0.48, 1.1) },
            Exhibit::Rod => Orbit { pitch: 0.25, ..Orbit::around(0.28, 1.3) },
            Exhibit::Goal => Orbit { yaw: 1.0, pitch: 0.2, ..Orbit::around(0.6, 5.2) },
            Exhibit::Banner => Orbit { yaw: 0.25, pitch: 0.1, ..Orbit::around(0.8, 3.6) },
            Exhibit::Boat => Orbit { yaw: -0.75, pitch: 0.1, ..Orbit::around(1.35, 9.0) },
            Exhibit::Silk => Orbit { pitch: 0.17, ..Orbit::around(0.95, 4.0) },
            Exhibit::Replay => Orbit { yaw: -0.3, pitch: 0.14, ..Orbit::around(1.3, 6.5) },
            Exhibit::Torn => Orbit { yaw: -0.35, pitch: 0.08, ..Orbit::around(1.08, 4.4) },
            Exhibit::Parachute => Orbit { pitch: 0.12, ..Orbit::around(1.0, 5.6) },
        }
    }
}

/// Takes in all that a user's file has, once its meshes have bounds.
pub fn fit_orbit(
    mut orbit: ResMut<Orbit>,
    shown: Query<(Entity, Option<&Aabb>, &GlobalTransform), Or<(With<Cloth>, With<Mesh3d>)>>,
    (cloths, actors, parents): (Query<(), With<Cloth>>, Query<(), With<Actor>>, Query<&ChildOf>),
    figure: Figure,
) {
    let is_subject = |entity| {
        cloths.contains(entity) || parents.iter_ancestors(entity).any(|it| actors.contains(it))
    };
    let subjects = || shown.iter().filter(|it| is_subject(it.0));
    if !orbit.is_guess || subjects().any(|it| it.1.is_none()) {
        return;
    }
    let boxes = subjects().filter_map(|(_, bounds, pose)| {
        let (bounds, pose) = (bounds?, pose.affine());
        let half_size = pose.matrix3.abs() * bounds.half_extents;
        Some(Aabb3d::new(pose.transform_point3a(bounds.center), half_size))
    });
    if let Some(mut all) = boxes.reduce(|a, b| a.merge(&b)) {
        // Cloth may fall to the ground.
        all.min.y = all.min.y.min(0.0);
        orbit.focus = Vec3::from(all.center()) - figure.place();
        (orbit.distance, orbit.is_guess) = (4.0 * all.half_size().length(), false);
    }
}

/// The first skeleton in the scene, which the camera follows over the ground.
#[derive(SystemParam)]
pub struct Figure<'w, 's> {
    skins: Query<'w, 's, &'static SkinnedMesh>,
    joints: Query<'w, 's, &'static GlobalTransform>,
}

impl Figure<'_, '_> {
    fn place(&self) -> Vec3 {
        let root = self.skins.iter().find_map(|it| self.joints.get(*it.joints.first()?).ok());
        root.map_or(Vec3::ZERO, |it| it.translation().with_y(0.0))
    }
}

pub fn follow_mouse(
    mut orbit: ResMut<Orbit>,
    (buttons, is_on_cloth): (Res<ButtonInput<MouseButton>>, Res<IsOnCloth>),
    motion: Res<AccumulatedMouseMotion>,
    scroll: Res<AccumulatedMouseScroll>,
) {
    if buttons.pressed(MouseButton::Left) && !is_on_cloth.0 {
        orbit.yaw -= 0.005 * motion.delta.x;
        orbit.pitch = (orbit.pitch + 0.005 * motion.delta.y).clamp(0.02, 1.5);
    }
    let zoom_per_unit = if scroll.unit == MouseScrollUnit::Line { 0.1 } else { 0.002 };
    orbit.distance = (orbit.distance * (-zoom_per_unit * scroll.delta.y).exp()).clamp(0.05, 1000.0);
}

pub fn place_camera(
    orbit: Res<Orbit>,
    camera: Single<(&mut Transform, &mut SubjectDistance)>,
    windows: Query<(), With<Window>>,
    followed: Query<&Transform, (With<Followed>, Without<SubjectDistance>)>,
    figure: Figure,
) {
    let (mut camera, subject) = camera.into_inner();
    subject.map_unchanged(|it| &mut it.0).set_if_neq(orbit.distance);
    // In a window, the scene stands to the right of the inspector.
    let aside = if windows.is_empty() { 0.0 } else { 0.12 };
    camera.rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, -orbit.pitch, 0.0);
    let focus =
        orbit.focus + figure.place() + followed.iter().map(|it| it.translation).sum::<Vec3>();
    camera.translation = focus + orbit.distance * (*camera.back() + aside * camera.left());
}
