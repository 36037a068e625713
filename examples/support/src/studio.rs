//! Lights, a camera, and looks for every cloth and collider that has none.

use avian3d::prelude::Collider;
use bevy::{
    asset::RenderAssetUsages,
    camera::visibility::NoFrustumCulling,
    image::ImageSampler,
    light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap, NotShadowCaster},
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use bevy_drape::{ClothPlace, prelude::*};

use crate::{games::Netting, grid::triangle_mesh, scenes::Painted};

const BACKDROP: Color = Color::srgb(0.97, 0.94, 0.9);
const DYES: [Srgba; 5] = [
    Srgba::rgb(0.72, 0.10, 0.12),
    Srgba::rgb(0.93, 0.62, 0.10),
    Srgba::rgb(0.05, 0.47, 0.48),
    Srgba::rgb(0.13, 0.22, 0.55),
    Srgba::rgb(0.88, 0.42, 0.34),
];
const UNDYED: Srgba = Srgba::rgb(0.96, 0.93, 0.85);
const TEXTURE_SIZE: u32 = 512;

/// Gives cloths and colliders their looks as they appear.
pub struct StudioPlugin;

impl Plugin for StudioPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(GlobalAmbientLight {
            color: Color::srgb(0.9, 0.93, 1.0),
            brightness: 520.0,
            ..default()
        })
        .insert_resource(DirectionalLightShadowMap { size: 4096 })
        .add_systems(Update, ((dye_cloths, show_colliders, show_bodies), paint).chain())
        .add_systems(PostUpdate, show_lines.after(ClothSystems::Queue));
    }
}

/// Spawns lights, a backdrop and a camera for a subject about `radius` metres around `focus`, and
/// gives the camera.
pub fn spawn_camera(world: &mut World, focus: Vec3, radius: f32, up: Dir3) -> Entity {
    let sun = DirectionalLight {
        color: Color::srgb(1.0, 0.96, 0.9),
        illuminance: 4600.0,
        shadow_maps_enabled: true,
        shadow_depth_bias: 0.004 * radius,
        ..default()
    };
    let cascades = CascadeShadowConfigBuilder {
        num_cascades: 1,
        minimum_distance: 0.01 * radius,
        maximum_distance: 9.0 * radius,
        ..default()
    };
    let upright = Quat::from_rotation_arc(Vec3::Y, *up);
    let from = |direction: Vec3| Transform::default().looking_to(upright * -direction, up);
    world.spawn((sun, cascades.build(), from(Vec3::new(-0.55, 1.0, 0.7))));
    let fill =
        DirectionalLight { color: Color::srgb(0.8, 0.88, 1.0), illuminance: 1100.0, ..default() };
    // On WebGL2 Bevy has room for one directional light, and might drop the sun.
    if !cfg!(feature = "webgl2") {
        world.spawn((fill, from(Vec3::new(1.0, 0.3, 0.1))));
    }

    // Lost in the fog, it takes just the colour of the far ground, so no horizon shows.
    let backdrop = Mesh3d(world.add_asset(Sphere::new(40.0 * radius)));
    let paint = StandardMaterial { unlit: true, cull_mode: None, ..default() };
    let paint = MeshMaterial3d::<StandardMaterial>(world.add_asset(paint));
    world.spawn((backdrop, paint, NotShadowCaster, Transform::from_translation(focus)));

    let lens =
        PerspectiveProjection { fov: 0.55, near: 0.02 * radius, far: 200.0 * radius, ..default() };
    let fog = DistanceFog {
        color: BACKDROP,
        falloff: FogFalloff::Linear { start: 4.5 * radius, end: 10.0 * radius },
        ..default()
    };
    let eye = focus + upright * Vec3::new(0.5, 0.42, 1.0).normalize() * 3.4 * radius;
    let place = Transform::from_translation(eye).looking_at(focus, up);
    world.spawn((Camera3d::default(), Projection::from(lens), fog, place)).id()
}

/// Fabric in one of the studio's dyes, with a stripe along its hem.
fn fabric_material(dye: usize, images: &mut Assets<Image>) -> StandardMaterial {
    let texels = (0..TEXTURE_SIZE * TEXTURE_SIZE).flat_map(|texel| {
        let uv = (UVec2::new(texel % TEXTURE_SIZE, texel / TEXTURE_SIZE).as_vec2() + 0.5)
            / TEXTURE_SIZE as f32;
        let from_hem = uv.min(1.0 - uv).min_element();
        let stripe = |middle: f32, half_width: f32| {
            ((half_width - (from_hem - middle).abs()) * 250.0).clamp(0.0, 1.0)
        };
        DYES[dye % DYES.len()]
            .mix(&UNDYED, stripe(0.05, 0.014) + stripe(0.085, 0.005))
            .to_u8_array()
    });
    material_of(texels, images)
}

/// Dark twine with square holes.
fn netting_material(images: &mut Assets<Image>) -> StandardMaterial {
    let texels = (0..TEXTURE_SIZE * TEXTURE_SIZE).flat_map(|texel| {
        let is_twine = texel % TEXTURE_SIZE % 12 < 2 || texel / TEXTURE_SIZE % 20 < 3;
        DYES[3].with_alpha(f32::from(is_twine)).to_u8_array()
    });
    StandardMaterial { alpha_mode: AlphaMode::Mask(0.5), ..material_of(texels, images) }
}

fn material_of(texels: impl Iterator<Item = u8>, images: &mut Assets<Image>) -> StandardMaterial {
    let size = Extent3d { width: TEXTURE_SIZE, height: TEXTURE_SIZE, ..default() };
    let format = TextureFormat::Rgba8UnormSrgb;
    let mut image = Image::new(
        size,
        TextureDimension::D2,
        texels.collect(),
        format,
        RenderAssetUsages::RENDER_WORLD,
    );
    image.sampler = ImageSampler::linear();
    StandardMaterial {
        base_color_texture: Some(images.add(image)),
        perceptual_roughness: 0.62,
        reflectance: 0.3,
        double_sided: true,
        cull_mode: None,
        ..default()
    }
}

fn dye_cloths(
    mut commands: Commands,
    cloths: Query<(Entity, &Mesh3d, Has<MeshMaterial3d<StandardMaterial>>), With<Cloth>>,
    (meshes, nets): (Res<Assets<Mesh>>, Query<(), With<Netting>>),
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut images: ResMut<Assets<Image>>,
) {
    let dyed = cloths.iter().filter(|(_, _, is_dyed)| *is_dyed).count();
    for (dye, (entity, mesh, _)) in (dyed..).zip(cloths.iter().filter(|(_, _, is_dyed)| !is_dyed)) {
        let mut material = match nets.contains(entity) {
            true => netting_material(&mut images),
            false => fabric_material(dye, &mut images),
        };
        if !meshes.get(mesh).is_some_and(|mesh| mesh.contains_attribute(Mesh::ATTRIBUTE_UV_0)) {
            material.base_color = DYES[dye % DYES.len()].into();
            material.base_color_texture = None;
        }
        commands.entity(entity).try_insert(MeshMaterial3d(materials.add(material)));
    }
}

fn show_colliders(
    mut commands: Commands,
    (parents, scenes): (Query<&ChildOf>, Query<(), Or<(With<WorldAssetRoot>, With<Collider>)>>),
    colliders: Query<(Entity, &ClothCollider), Without<MeshMaterial3d<StandardMaterial>>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let slate = StandardMaterial {
        base_color: Color::srgb(0.32, 0.34, 0.38),
        perceptual_roughness: 0.35,
        ..default()
    };
    let paper = StandardMaterial {
        base_color: Color::srgb(0.84, 0.81, 0.77),
        perceptual_roughness: 0.95,
        ..default()
    };
    // A glTF scene and a body have their own looks.
    let is_bare = |entity: Entity| !parents.iter_ancestors(entity).any(|it| scenes.contains(it));
    for (entity, collider) in colliders.iter().filter(|it| is_bare(it.0)) {
        let (mesh, material) = match collider.shape {
            ClothColliderShape::Sphere { radius } => {
                (Some(Sphere::new(radius).mesh().uv(64, 32)), &slate)
            }
            ClothColliderShape::Capsule { radius, length } => {
                (Some(Capsule3d::new(radius, length).into()), &slate)
            }
            ClothColliderShape::TaperedCapsule { bottom_radius, top_radius, length } => {
                (Some(Capsule3d::new(bottom_radius.min(top_radius), length).into()), &slate)
            }
            ClothColliderShape::Cuboid { size } => (Some(Cuboid::from_size(size).into()), &slate),
            ClothColliderShape::Mesh | ClothColliderShape::DeformingMesh => (None, &slate),
            _ => (Some(Plane3d::new(Vec3::Y, Vec2::splat(100.0)).into()), &paper),
        };
        let mut entity = commands.entity(entity);
        entity.try_insert(MeshMaterial3d(materials.add(material.clone())));
        if let Some(mesh) = mesh {
            entity.try_insert(Mesh3d(meshes.add(mesh)));
        }
    }
}

fn show_bodies(
    mut commands: Commands,
    bodies: Query<(Entity, &Collider), (Without<Mesh3d>, Without<ClothCollider>)>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    for (entity, collider) in &bodies {
        let mesh = match (collider.shape().as_ball(), collider.trimesh_builder().build()) {
            (Some(ball), _) => Sphere::new(ball.radius).mesh().uv(48, 24),
            (_, Ok(it)) => triangle_mesh(it.vertices, &it.indices)
                .with_duplicated_vertices()
                .with_computed_flat_normals(),
            _ => continue,
        };
        let material = MeshMaterial3d(materials.add(Color::from(DYES[1])));
        commands.entity(entity).try_insert((Mesh3d(meshes.add(mesh)), material));
    }
}

fn paint(
    mut commands: Commands,
    unpainted: Query<(Entity, &Painted), With<Mesh3d>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    for (entity, &Painted(color)) in &unpainted {
        let material = StandardMaterial { perceptual_roughness: 0.7, ..Color::from(color).into() };
        commands
            .entity(entity)
            .try_insert(MeshMaterial3d(materials.add(material)))
            .try_remove::<Painted>();
    }
}

/// Draws a grab's line.
#[derive(Component)]
struct Cord(Entity);

fn show_lines(
    mut commands: Commands,
    grabs: Query<(Entity, Ref<ClothGrab>, &GlobalTransform)>,
    cloths: Query<(&ClothInfo, Option<&ClothReadback>)>,
    mut cords: Query<(Entity, &Cord, &mut GlobalTransform), Without<ClothGrab>>,
    time: Res<Time<Fixed>>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
) {
    for (entity, grab, _) in grabs.iter().filter(|it| it.1.is_added() && it.1.line > 0.0) {
        let mesh = Mesh3d(meshes.add(Cylinder::new(0.002, 1.0).mesh().resolution(6)));
        let material = MeshMaterial3d(materials.add(Color::srgb(0.25, 0.25, 0.28)));
        commands.spawn((
            Cord(entity),
            mesh,
            material,
            NoFrustumCulling,
            Transform::from_scale(Vec3::ZERO),
        ));
        commands.entity(grab.cloth).try_insert_if_new(ClothReadback::default());
    }
    for (entity, cord, mut place) in &mut cords {
        let Ok((_, grab, pose)) = grabs.get(cord.0) else {
            commands.entity(entity).despawn();
            continue;
        };
        if let (Ok((info, Some(readback))), ClothPlace::Vertex(vertex)) =
            (cloths.get(grab.cloth), grab.point.place)
            && let Some(particle) = info.particle_of_vertex(vertex).map(|it| it as usize)
            && let Some(&end) = readback.positions().get(particle)
        {
            // The cloth is drawn up to a step behind.
            let lag = time.timestep().saturating_sub(time.overstep()).as_secs_f32();
            let end = end - lag * readback.velocities()[particle];
            let way = end - pose.translation();
            *place = Transform {
                translation: end - 0.5 * way,
                rotation: Quat::from_rotation_arc(Vec3::Y, way.normalize_or(Vec3::Y)),
                scale: Vec3::new(1.0, way.length(), 1.0),
            }
            .into();
        }
    }
}
