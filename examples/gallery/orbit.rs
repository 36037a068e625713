//! A camera that the mouse turns around the scene.

use bevy::{
    input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
};
use drape_support::{exhibits::Exhibit, games::Followed};

#[derive(Resource)]
pub struct Orbit {
    pub focus: Vec3,
    /// In m.
    pub distance: f32,
    /// In radians.
    pub yaw: f32,
    /// In radians above the level.
    pub pitch: f32,
}

impl Orbit {
    fn around(height: f32, distance: f32) -> Self {
        Self { focus: Vec3::Y * height, distance, yaw: 0.45, pitch: 0.35 }
    }
}

/// Shows `exhibit`, from the side that suits it.
pub fn open(exhibit: Exhibit, world: &mut World) {
    exhibit.open(world);
    world.insert_resource(match exhibit {
        Exhibit::Sphere => Orbit { pitch: 0.22, ..Orbit::around(0.42, 2.0) },
        Exhibit::Strip => Orbit { yaw: 1.0, ..Orbit::around(0.1, 1.15) },
        Exhibit::Stack => Orbit { pitch: 0.55, ..Orbit::around(0.04, 1.55) },
        Exhibit::Curtain => Orbit { pitch: 0.15, ..Orbit::around(0.6, 3.1) },
        Exhibit::SceneFile => Orbit { pitch: 0.15, ..Orbit::around(0.62, 3.3) },
        Exhibit::Fabrics => Orbit { yaw: 0.0, pitch: 0.25, ..Orbit::around(0.3, 2.7) },
        Exhibit::Flags => Orbit { yaw: 0.1, pitch: 0.1, ..Orbit::around(1.3, 5.4) },
        Exhibit::Tablecloth => Orbit::around(0.42, 2.2),
        Exhibit::Balloon => Orbit { yaw: 0.2, ..Orbit::around(0.22, 2.1) },
        Exhibit::Character | Exhibit::Layers => Orbit { pitch: 0.2, ..Orbit::around(0.9, 5.6) },
        Exhibit::Ribbon => Orbit { yaw: 0.15, pitch: 0.15, ..Orbit::around(0.48, 1.1) },
        Exhibit::Rod => Orbit { pitch: 0.25, ..Orbit::around(0.28, 1.3) },
        Exhibit::Goal => Orbit { yaw: 1.0, pitch: 0.2, ..Orbit::around(0.6, 5.2) },
        Exhibit::Banner => Orbit { yaw: 0.25, pitch: 0.1, ..Orbit::around(0.8, 3.6) },
        Exhibit::Parachute => Orbit { pitch: 0.12, ..Orbit::around(1.0, 5.6) },
    });
}

pub fn follow_mouse(
    mut orbit: ResMut<Orbit>,
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
    scroll: Res<AccumulatedMouseScroll>,
) {
    if buttons.pressed(MouseButton::Left) {
        orbit.yaw -= 0.005 * motion.delta.x;
        orbit.pitch = (orbit.pitch + 0.005 * motion.delta.y).clamp(0.02, 1.5);
    }
    let zoom_per_unit = if scroll.unit == MouseScrollUnit::Line { 0.1 } else { 0.002 };
    orbit.distance = (orbit.distance * (-zoom_per_unit * scroll.delta.y).exp()).clamp(0.4, 9.0);
}

pub fn place_camera(
    orbit: Res<Orbit>,
    camera: Single<(&mut Transform, &mut DistanceFog)>,
    windows: Query<(), With<Window>>,
    followed: Query<&Transform, (With<Followed>, Without<DistanceFog>)>,
) {
    let (mut camera, mut fog) = camera.into_inner();
    fog.falloff = FogFalloff::Linear { start: orbit.distance + 2.0, end: orbit.distance + 7.5 };
    // In a window, the scene stands to the right of the panel.
    let aside = if windows.is_empty() { 0.0 } else { 0.12 };
    camera.rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, -orbit.pitch, 0.0);
    let focus = orbit.focus + followed.iter().map(|it| it.translation).sum::<Vec3>();
    camera.translation = focus + orbit.distance * (*camera.back() + aside * camera.left());
}
