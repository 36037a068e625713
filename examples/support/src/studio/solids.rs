//! Meshes and materials for the ground, colliders and bodies.

use std::f32::consts::TAU;

use avian3d::prelude::Collider;
use bevy::{
    light::NotShadowCaster, math::Affine2, prelude::*, render::render_resource::TextureFormat,
};
use bevy_drape::prelude::*;

use super::{
    patterns::color_of,
    texture::{Ripples, mipmapped, normal_texel},
};
use crate::{
    grid::triangle_mesh,
    looks::{Dye, Painted, Water},
};

/// In m: from the middle of the ground or the water to its edge.
const HALF_GROUND: f32 = 300.0;
const SANDSTONE: Srgba = Srgba::rgb(0.83, 0.75, 0.66);
const BRONZE: Srgba = Srgba::rgb(0.42, 0.33, 0.27);

pub fn show_colliders(
    mut commands: Commands,
    (parents, scenes): (Query<&ChildOf>, Query<(), Or<(With<WorldAssetRoot>, With<Collider>)>>),
    colliders: Query<
        (Entity, &ClothCollider, Has<Water>),
        Without<MeshMaterial3d<StandardMaterial>>,
    >,
    (mut meshes, mut images): (ResMut<Assets<Mesh>>, ResMut<Assets<Image>>),
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    // A glTF scene and a body have their own looks.
    let is_bare = |entity: Entity| !parents.iter_ancestors(entity).any(|it| scenes.contains(it));
    for (entity, collider, is_water) in colliders.iter().filter(|it| is_bare(it.0)) {
        let mut entity = commands.entity(entity);
        let mut material = StandardMaterial {
            perceptual_roughness: 0.4,
            metallic: 0.3,
            ..Color::from(BRONZE).into()
        };
        let mesh = match collider.shape {
            ClothColliderShape::Sphere { radius } => Some(Sphere::new(radius).mesh().uv(64, 32)),
            ClothColliderShape::Capsule { radius, length } => {
                Some(Capsule3d::new(radius, length).into())
            }
            ClothColliderShape::TaperedCapsule { bottom_radius, top_radius, length } => {
                Some(Capsule3d::new(bottom_radius.min(top_radius), length).into())
            }
            ClothColliderShape::Cuboid { size } => Some(Cuboid::from_size(size).into()),
            ClothColliderShape::Mesh | ClothColliderShape::DeformingMesh => None,
            _ => {
                let stone = || StandardMaterial {
                    perceptual_roughness: 1.0,
                    reflectance: 0.1,
                    ..default()
                };
                let mesh;
                (mesh, material) = if is_water { water(&mut images) } else { (paving(), stone()) };
                entity.try_insert(NotShadowCaster);
                Some(mesh)
            }
        };
        entity.try_insert(MeshMaterial3d(materials.add(material)));
        if let Some(mesh) = mesh {
            entity.try_insert(Mesh3d(meshes.add(mesh)));
        }
    }
}

/// Rings of flagstones, by which the eye sees motion, and plain ground beyond them.
fn paving() -> Mesh {
    const RINGS: u32 = 14;
    /// In m.
    const STONE: f32 = 0.42;
    /// The stones' curved sides are cut alike in all rings, so that no crack opens between them.
    const SLICES: u32 = 120;
    let mut rng = fastrand::Rng::with_seed(3);
    let (mut corners, mut colors) = (Vec::new(), Vec::new());
    for ring in 0..=RINGS {
        let inner = STONE * ring as f32;
        let outer = if ring == RINGS { HALF_GROUND } else { inner + STONE };
        let slices_per_stone = SLICES / (1 + 4 * ring);
        let contrast = 0.2 * (1.0 - ring as f32 / RINGS as f32);
        let mut shade = 1.0;
        for slice in 0..SLICES {
            if slice % slices_per_stone == 0 {
                shade = 1.0 + contrast * (rng.f32() - 0.5);
            }
            let [from, to] = [0, 1].map(|it| {
                Vec2::from_angle(TAU * ((slice + it + 7 * ring) % SLICES) as f32 / SLICES as f32)
            });
            let quad =
                [inner * from, outer * to, outer * from, inner * from, inner * to, outer * to];
            corners.extend(quad.map(|it| Vec3::new(it.x, 0.0, it.y)));
            colors.extend([(shade * LinearRgba::from(SANDSTONE).to_vec3()).extend(1.0); 6]);
        }
    }
    let indices = Vec::from_iter(0..corners.len() as u32);
    triangle_mesh(corners, indices.as_chunks().0)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Y; colors.len()])
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
}

fn water(images: &mut Assets<Image>) -> (Mesh, StandardMaterial) {
    const SIDE: u32 = 256;
    /// In m. The boat is shifted by a whole number of these.
    const TILE: f32 = 6.0;
    let waves = Ripples::new(IVec2::new(12, 7), 4);
    let uv_of = |texel: u32| UVec2::new(texel % SIDE, texel / SIDE).as_vec2() / SIDE as f32;
    let texels = (0..SIDE * SIDE).map(|it| normal_texel(0.3 * waves.slope(uv_of(it))));
    let material = StandardMaterial {
        base_color: Color::srgb(0.05, 0.42, 0.55),
        perceptual_roughness: 0.22,
        normal_map_texture: Some(
            images.add(mipmapped(texels.collect(), TextureFormat::Rgba8Unorm)),
        ),
        uv_transform: Affine2::from_scale(Vec2::splat(2.0 * HALF_GROUND / TILE)),
        ..default()
    };
    let mesh = Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(HALF_GROUND)));
    (
        mesh.with_inserted_attribute(
            Mesh::ATTRIBUTE_TANGENT,
            vec![Vec4::new(1.0, 0.0, 0.0, 1.0); 4],
        ),
        material,
    )
}

pub fn show_bodies(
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
        let material = MeshMaterial3d(materials.add(Color::from(color_of(Dye::Saffron))));
        commands.entity(entity).try_insert((Mesh3d(meshes.add(mesh)), material));
    }
}

pub fn paint(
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
