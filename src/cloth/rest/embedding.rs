//! Binds a mesh of any detail to a cloth: each vertex is embedded in the nearest triangle.
//!
//! A vertex's place, normal and tangent are kept in the frames of that triangle's three corners, and
//! blended. The frames are smooth over the cloth, so its facets do not show in the detail.

use bevy::{math::DAffine3, mesh::VertexAttributeValues::Float32x4, prelude::*};
use drape_core::{
    abi::BINDING_WORDS,
    bake::BakedCloth,
    geometry::{ClosestPointSearch, closest_barycentric},
    vertices::frame_at,
};

use super::{
    drawing::{Drawing, drawn_copy},
    source::read_surface,
};
use crate::cloth::components::ClothProblem;

impl Drawing {
    /// Makes `drawn` a copy of `detail`, and binds that.
    pub fn embedded(
        drawn: &mut Mesh,
        detail: &Mesh,
        baked: &BakedCloth,
        solver_index_of: &[u32],
        world_from_local: DAffine3,
    ) -> Result<Self, ClothProblem> {
        let unusable = |cause: &str| ClothProblem::UnusableMesh(cause.into());
        let surface = read_surface(detail)?;
        let triangles = baked.triangles();
        if triangles.is_empty() || surface.faces.is_empty() {
            return Err(unusable(
                "`ClothDetail::drawn` needs triangles, in itself and in the cloth",
            ));
        }
        *drawn = drawn_copy(detail, &surface.faces);
        if drawn.attribute(Mesh::ATTRIBUTE_NORMAL).and_then(|it| it.as_float3()).is_none() {
            drawn.compute_smooth_normals();
        }

        let search = ClosestPointSearch::new(&baked.positions, triangles);
        let host_of = |&position: &Vec3| search.nearest(at_rest(position, baked, world_from_local));
        let host_facets: Option<Vec<u32>> = surface.positions.iter().map(host_of).collect();
        let host_facets = host_facets.ok_or_else(|| {
            unusable("a vertex of `ClothDetail::drawn` is not near the cloth; repair it")
        })?;
        Self::embedded_in(drawn, host_facets, baked, solver_index_of, world_from_local)
    }

    /// Binds each vertex of `drawn` to the facet that `host_facets` gives it.
    pub(super) fn embedded_in(
        drawn: &Mesh,
        host_facets: Vec<u32>,
        baked: &BakedCloth,
        solver_index_of: &[u32],
        world_from_local: DAffine3,
    ) -> Result<Self, ClothProblem> {
        let mut bare = Mesh::new(default(), default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, baked.positions.clone());
        bare = drawn_copy(&bare, baked.triangles());
        let own: Vec<Option<u32>> = (0..baked.positions.len() as u32).map(Some).collect();
        let mut words =
            Self::new(&mut bare, &own, baked, solver_index_of, DAffine3::IDENTITY)?.words;
        let mut stored = vec![Vec3A::ZERO; solver_index_of.len()];
        solver_index_of
            .iter()
            .zip(&baked.positions)
            .for_each(|(&at, &position)| stored[at as usize] = position.into());
        let frames: Vec<Mat3A> = (words.as_chunks().0[..own.len()].iter())
            .map(|binding| {
                frame_at(&words, &stored, binding).map_or(Mat3A::IDENTITY, |it| it.0).transpose()
            })
            .collect();

        let linear = world_from_local.matrix3.as_mat3();
        let for_normals = linear.inverse().transpose();
        let normals = drawn
            .attribute(Mesh::ATTRIBUTE_NORMAL)
            .and_then(|it| it.as_float3())
            .unwrap_or_default();
        let tangents: &[[f32; 4]] = match drawn.attribute(Mesh::ATTRIBUTE_TANGENT) {
            Some(Float32x4(tangents)) => tangents,
            _ => &[],
        };
        let (first_embedding, mut furthest_offset) = (words.len() as u32, 0.0_f32);
        let positions = read_surface(drawn)?.positions;
        for (vertex, (&position, &normal)) in positions.iter().zip(normals).enumerate() {
            let point = at_rest(position, baked, world_from_local);
            let corners = baked.facets[host_facets[vertex] as usize];
            let arms = corners.map(|it| (baked.positions[it as usize] - point).into());
            let arms = Mat3::from_cols_array_2d(&arms);
            let barycentric = closest_barycentric(arms);
            let offset = -(arms * barycentric);
            furthest_offset = furthest_offset.max(offset.length());
            let tangent =
                tangents.get(vertex).map_or(Vec3::ZERO, |it| linear * Vec3::from_slice(it));
            for (corner, weight) in corners.into_iter().zip(barycentric.to_array()) {
                words.extend([BINDING_WORDS as u32 * corner, weight.to_bits()]);
                for vector in [offset, for_normals * Vec3::from(normal), tangent] {
                    words.extend((frames[corner as usize] * vector).to_array().map(f32::to_bits));
                }
            }
        }
        Ok(Self { first_embedding, furthest_offset, host_facets, ..Self::of(drawn, words)? })
    }
}

fn at_rest(local: Vec3, baked: &BakedCloth, world_from_local: DAffine3) -> Vec3 {
    (world_from_local.transform_point3(local.as_dvec3()) - baked.origin.as_dvec3()).as_vec3()
}
