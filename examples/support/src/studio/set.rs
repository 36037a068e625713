//! A low, warm sun under a clear sky, and the camera.

use bevy::{
    core_pipeline::tonemapping::Tonemapping,
    light::{CascadeShadowConfig, CascadeShadowConfigBuilder, NotShadowCaster},
    prelude::*,
};

const HORIZON: Srgba = Srgba::rgb(0.99, 0.9, 0.79);
const ZENITH: Srgba = Srgba::rgb(0.55, 0.71, 0.9);

/// How far the camera is from what it looks at, in m. The haze, the sky and the shadows keep in proportion to it.
#[derive(Component)]
pub struct SubjectDistance(pub f32);

#[derive(Component)]
pub(super) struct Sky;

/// Spawns lights, a sky and a camera for a subject about `radius` metres around `focus`, and gives the camera.
pub fn spawn_camera(world: &mut World, focus: Vec3, radius: f32, up: Dir3) -> Entity {
    let upright = Quat::from_rotation_arc(Vec3::Y, *up);
    let from = |direction: Vec3| Transform::default().looking_to(upright * -direction, up);
    let sun = DirectionalLight {
        color: Color::srgb(1.0, 0.94, 0.84),
        illuminance: 3100.0,
        shadow_maps_enabled: true,
        ..default()
    };
    // From the side, so that folds cast shade.
    world.spawn((sun, from(Vec3::new(-0.75, 0.7, 0.8))));
    let rim =
        DirectionalLight { color: Color::srgb(0.85, 0.92, 1.0), illuminance: 900.0, ..default() };
    // On WebGL2 Bevy has room for one directional light, and might drop the sun.
    if !cfg!(feature = "webgl2") {
        world.spawn((rim, from(Vec3::new(1.0, 0.25, -0.5))));
    }

    let paint = StandardMaterial { unlit: true, fog_enabled: false, cull_mode: None, ..default() };
    let paint = MeshMaterial3d::<StandardMaterial>(world.add_asset(paint));
    let dome = Mesh3d(world.add_asset(sky_mesh()));
    world.spawn((Sky, dome, paint, NotShadowCaster, Transform::from_rotation(upright)));
    let [above, around, below] = [(0.74, 0.84, 1.0), (0.93, 0.89, 0.88), (0.72, 0.6, 0.5)]
        .map(|(red, green, blue)| Color::srgb(red, green, blue));
    let skylight = EnvironmentMapLight {
        intensity: 560.0,
        rotation: upright,
        ..EnvironmentMapLight::hemispherical_gradient(
            &mut world.resource_mut(),
            above,
            around,
            below,
        )
    };

    let lens = Projection::from(PerspectiveProjection { fov: 0.55, ..default() });
    let haze = DistanceFog { color: HORIZON.into(), ..default() };
    let distance = 3.4 * radius;
    let eye = focus + upright * Vec3::new(0.5, 0.42, 1.0).normalize() * distance;
    let place = (Transform::from_translation(eye).looking_at(focus, up), SubjectDistance(distance));
    // That tone map keeps dyes saturated.
    world
        .spawn((Camera3d::default(), Tonemapping::KhronosPbrNeutral, lens, haze, skylight, place))
        .id()
}

/// Up to the horizon it has the haze's colour, so the ground fades into it.
fn sky_mesh() -> Mesh {
    let mesh = Sphere::new(1.0).mesh().uv(16, 64);
    let points = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|it| it.as_float3());
    let colors = points.into_iter().flatten().map(|&[_, _, height]| {
        LinearRgba::from(HORIZON.mix(&ZENITH, 1.0 - (-7.0 * height.max(0.0)).exp())).to_vec4()
    });
    let colors: Vec<Vec4> = colors.collect();
    // Bevy's sphere has its poles on Z.
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
        .rotated_by(Quat::from_rotation_arc(Vec3::Z, Vec3::Y))
}

pub(super) fn fit_to_subject(
    camera: Single<(Ref<SubjectDistance>, &Transform, &mut DistanceFog, &mut Projection)>,
    mut sky: Single<&mut Transform, (With<Sky>, Without<SubjectDistance>)>,
    mut lights: Query<(&mut DirectionalLight, &mut CascadeShadowConfig)>,
) {
    let (subject, eye, mut haze, mut lens) = camera.into_inner();
    let distance = subject.0.max(1e-3);
    (sky.translation, sky.scale) = (eye.translation, Vec3::splat(8.0 * distance));
    if !subject.is_changed() {
        return;
    }
    haze.falloff = FogFalloff::Linear { start: 1.3 * distance, end: 5.0 * distance };
    if let Projection::Perspective(lens) = &mut *lens {
        (lens.near, lens.far) = (0.005 * distance, 50.0 * distance);
    }
    for (mut light, mut cascades) in &mut lights {
        light.shadow_depth_bias = 0.0015 * distance;
        *cascades = CascadeShadowConfigBuilder {
            num_cascades: 1,
            minimum_distance: 0.005 * distance,
            maximum_distance: 2.2 * distance,
            ..default()
        }
        .build();
    }
}
