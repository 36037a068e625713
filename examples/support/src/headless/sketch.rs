//! Draws a scene on the CPU, for machines with no graphics adapter at all.

use bevy::{
    asset::RenderAssetUsages,
    light::NotShadowCaster,
    mesh::{
        PrimitiveTopology, VertexAttributeValues,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use bevy_drape::prelude::*;

/// Samples along each side of a pixel.
const OVERSAMPLING: u32 = 2;
const SHADOW_SIZE: u32 = 2048;
const BACKDROP: Vec3 = Vec3::new(0.62, 0.59, 0.55);

struct Face {
    positions: Mat3,
    normals: Mat3,
    colors: Mat3,
}

/// The face nearest to a view at each of its samples.
struct Raster {
    clip_from_world: Mat4,
    size: UVec2,
    /// The depth, which is greater nearer; the face; and the weights of its corners.
    samples: Vec<Option<(f32, usize, Vec3)>>,
}

impl Raster {
    fn new(faces: &[Face], clip_from_world: Mat4, size: UVec2) -> Self {
        let mut raster =
            Self { clip_from_world, size, samples: vec![None; size.element_product() as usize] };
        faces.iter().enumerate().for_each(|(index, face)| raster.draw(index, face));
        raster
    }

    /// The place among the samples, the depth, and the reciprocal of `w`.
    fn project(&self, point: Vec3) -> Vec4 {
        let clip = self.clip_from_world * point.extend(1.0);
        let place = (clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5) * self.size.as_vec2();
        place.extend(clip.z / clip.w).extend(clip.w.recip())
    }

    fn draw(&mut self, index: usize, face: &Face) {
        let [a, b, c] = [0, 1, 2].map(|corner| self.project(face.positions.col(corner)));
        if a.w.min(b.w).min(c.w) <= 0.0 {
            return;
        }
        let to_weights = Mat2::from_cols((b - a).xy(), (c - a).xy()).inverse();
        let low = a.min(b).min(c).xy().as_uvec2();
        let high = a.max(b).max(c).xy().ceil().as_uvec2().min(self.size);
        for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
            let far = to_weights * (UVec2::new(x, y).as_vec2() + 0.5 - a.xy());
            let weights = Vec3::new(1.0 - far.element_sum(), far.x, far.y);
            let depth = weights.dot(Vec3::new(a.z, b.z, c.z));
            let sample = &mut self.samples[(y * self.size.x + x) as usize];
            if weights.cmpge(Vec3::ZERO).all() && sample.is_none_or(|it| it.0 < depth) {
                let weights = weights * Vec3::new(a.w, b.w, c.w);
                *sample = Some((depth, index, weights / weights.element_sum()));
            }
        }
    }

    fn hides(&self, point: Vec3) -> bool {
        let place = self.project(point);
        let at = place.xy().as_uvec2();
        place.xy().min_element() >= 0.0
            && at.cmplt(self.size).all()
            && self.samples[(at.y * self.size.x + at.x) as usize].is_some_and(|it| it.0 > place.z)
    }
}

/// What `camera` sees, under the light that casts shadows.
pub(super) fn sketch(world: &mut World, camera: Entity, size: UVec2) -> Option<Image> {
    let eye = *world.get::<GlobalTransform>(camera)?;
    let Projection::Perspective(lens) = world.get::<Projection>(camera)?.clone() else {
        return None;
    };
    let mut lights = world.query::<(&DirectionalLight, &GlobalTransform)>();
    let sun = *lights.iter(world).find(|(light, _)| light.shadow_maps_enabled)?.1;
    let mut colliders = world.query::<(&ClothCollider, &GlobalTransform)>();
    let ground =
        colliders.iter(world).find(|it| it.0.shape == ClothColliderShape::Plane).map(|it| *it.1);
    let faces = faces_in(world);

    let corners = faces.iter().flat_map(|face| [0, 1, 2].map(|it| face.positions.col(it)));
    let (low, high) =
        corners.fold((Vec3::MAX, Vec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let (center, radius) = (low.midpoint(high), 0.5 * low.distance(high));
    let from_sun =
        Mat4::from_scale_rotation_translation(Vec3::splat(radius), sun.rotation(), center);
    let shadows = Raster::new(&faces, from_sun.inverse(), UVec2::splat(SHADOW_SIZE));
    let lit = |point: Vec3, normal: Vec3, color: Vec3| {
        let normal = normal.normalize_or_zero() * normal.dot(eye.translation() - point).signum();
        let is_sunny = !shadows.hides(point + 0.004 * radius * (normal + *sun.back()));
        let sunlight = 0.5 * f32::from(is_sunny) * normal.dot(*sun.back()).max(0.0);
        color * (0.2 + 0.15 * normal.dot(*eye.back()).abs() + sunlight)
    };

    let lens =
        Mat4::perspective_infinite_reverse_rh(lens.fov, size.x as f32 / size.y as f32, lens.near);
    let view = Raster::new(&faces, lens * eye.to_matrix().inverse(), OVERSAMPLING * size);
    let world_from_clip = view.clip_from_world.inverse();
    let shade = |at: UVec2| {
        if let Some((_, face, weights)) = view.samples[(at.y * view.size.x + at.x) as usize] {
            let Face { positions, normals, colors } = faces[face];
            return Some(lit(positions * weights, normals * weights, colors * weights));
        }
        let clip = (at.as_vec2() / view.size.as_vec2() - 0.5) * Vec2::new(2.0, -2.0);
        let toward = world_from_clip.project_point3(clip.extend(0.01)) - eye.translation();
        let (ray, ground) = (Ray3d::new(eye.translation(), Dir3::new(toward).ok()?), ground?);
        let point =
            ray.plane_intersection_point(ground.translation(), InfinitePlane3d::new(ground.up()))?;
        let haze = (point.distance(center) / (8.0 * radius)).min(1.0);
        Some(lit(point, *ground.up(), 1.4 * BACKDROP).lerp(BACKDROP, haze))
    };
    let pixels = (0..size.element_product()).flat_map(|pixel| {
        let corner = OVERSAMPLING * UVec2::new(pixel % size.x, pixel / size.x);
        let samples =
            (0..OVERSAMPLING.pow(2)).map(|it| UVec2::new(it % OVERSAMPLING, it / OVERSAMPLING));
        let sum: Vec3 = samples.map(|it| shade(corner + it).unwrap_or(BACKDROP)).sum();
        Srgba::from(LinearRgba::from_vec3(sum / OVERSAMPLING.pow(2) as f32)).to_u8_array()
    });
    let size = Extent3d { width: size.x, height: size.y, ..default() };
    let format = TextureFormat::Rgba8UnormSrgb;
    Some(Image::new(
        size,
        TextureDimension::D2,
        pixels.collect(),
        format,
        RenderAssetUsages::MAIN_WORLD,
    ))
}

/// The triangles of all that is shown, but for the ground and the sky.
fn faces_in(world: &mut World) -> Vec<Face> {
    let mut shown =
        world.query_filtered::<(EntityRef, &InheritedVisibility), Without<NotShadowCaster>>();
    shown
        .iter(world)
        .filter(|it| it.1.get())
        .filter_map(|it| faces_of(world, it.0))
        .flatten()
        .collect()
}

fn faces_of(world: &World, entity: EntityRef) -> Option<Vec<Face>> {
    let mesh = world.resource::<Assets<Mesh>>().get(entity.get::<Mesh3d>()?)?;
    let material = entity.get::<MeshMaterial3d<StandardMaterial>>()?;
    let material = world.resource::<Assets<StandardMaterial>>().get(material)?;
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION)?.as_float3()?;
    let normals = mesh.attribute(Mesh::ATTRIBUTE_NORMAL)?.as_float3()?;
    let rigid = entity.get::<GlobalTransform>()?.to_matrix();
    let poses = skin_poses(world, entity, mesh).unwrap_or_else(|| vec![rigid; positions.len()]);
    let texel = |vertex: usize| {
        let image = world.resource::<Assets<Image>>().get(material.base_color_texture.as_ref()?)?;
        let VertexAttributeValues::Float32x2(uvs) = mesh.attribute(Mesh::ATTRIBUTE_UV_0)? else {
            return None;
        };
        let at = (Vec2::from(uvs[vertex]).saturate() * (image.size() - 1).as_vec2()).as_uvec2();
        image.get_color_at(at.x, at.y).ok()
    };
    let tint = |vertex: usize| match mesh.attribute(Mesh::ATTRIBUTE_COLOR) {
        Some(VertexAttributeValues::Float32x4(colors)) => Vec4::from(colors[vertex]).truncate(),
        _ => Vec3::ONE,
    };
    let corners: Vec<usize> = mesh.indices()?.iter().collect();
    let faces = corners.as_chunks().0.iter().map(|corners: &[usize; 3]| {
        let each = |of: &dyn Fn(usize) -> Vec3| {
            Mat3::from_cols(of(corners[0]), of(corners[1]), of(corners[2]))
        };
        Face {
            positions: each(&|it| poses[it].transform_point3(positions[it].into())),
            normals: each(&|it| poses[it].transform_vector3(normals[it].into())),
            colors: each(&|it| {
                tint(it) * texel(it).unwrap_or(material.base_color).to_linear().to_vec3()
            }),
        }
    });
    (mesh.primitive_topology() == PrimitiveTopology::TriangleList).then(|| faces.collect())
}

/// The matrix that takes each vertex of a skinned mesh into the world.
fn skin_poses(world: &World, entity: EntityRef, mesh: &Mesh) -> Option<Vec<Mat4>> {
    let skin = entity.get::<SkinnedMesh>()?;
    let unbind =
        world.resource::<Assets<SkinnedMeshInverseBindposes>>().get(&skin.inverse_bindposes)?;
    let (VertexAttributeValues::Uint16x4(joints), VertexAttributeValues::Float32x4(weights)) = (
        mesh.attribute(Mesh::ATTRIBUTE_JOINT_INDEX)?,
        mesh.attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT)?,
    ) else {
        return None;
    };
    let pose_of = |joint: usize| {
        Some(
            world.get::<GlobalTransform>(*skin.joints.get(joint)?)?.to_matrix()
                * *unbind.get(joint)?,
        )
    };
    let blend = |joints: &[u16; 4], weights: &[f32; 4]| {
        joints
            .iter()
            .zip(weights)
            .map(|(&joint, &weight)| Some(pose_of(joint.into())? * weight))
            .sum()
    };
    joints.iter().zip(weights).map(|(joints, weights)| blend(joints, weights)).collect()
}
