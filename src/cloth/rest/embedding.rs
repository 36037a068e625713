//! Binds a mesh of any detail to a cloth: each vertex is embedded in the nearest triangle.
//!
//! A vertex's place, normal and tangent are kept in the frames of that triangle's three corners, and
//! blended. The frames are smooth over the cloth, so its facets do not show in the detail.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{math::DAffine3, mesh::VertexAttributeValues::Float32x4, prelude::*};
use bytemuck::Zeroable;
use drape_core::{
    abi::{BINDING_WORDS, EMBEDDING_WORDS, Guide, NONE},
    bake::{BakedCloth, Influences},
    geometry::{ClosestPointSearch, closest_barycentric},
    vertices::{DrawingLayout, frame_at},
};

use super::{
    drawing::{Drawing, MorphBasis, Seat},
    drawn_mesh::{DrawnMesh, MorphTarget, drawn_copy},
    particle_mesh::VertexHost,
    rest_data::RestData,
    source::read_surface,
};
use crate::cloth::components::ClothProblem;

impl Drawing {
    /// Binds a mesh to a cloth that is whole, and gives it normals if it has none.
    pub fn bind(drawn: &mut DrawnMesh, rest: &RestData) -> Result<Self, ClothProblem> {
        let RestData { baked, vertex_particles, world_from_local: pose, .. } = rest;
        let mut solver_index_of = vec![0; baked.positions.len()];
        (0..)
            .zip(&baked.layout.order)
            .for_each(|(place, &it)| solver_index_of[it as usize] = place);
        if !drawn.is_embedded {
            return Self::new(&mut drawn.mesh, vertex_particles, baked, &solver_index_of, *pose);
        }
        let unusable = |cause: &str| ClothProblem::UnusableMesh(cause.into());
        let (surface, triangles) = (read_surface(&drawn.mesh)?, baked.triangles());
        if triangles.is_empty() || (surface.faces.is_empty() && drawn.vertices.is_empty()) {
            return Err(unusable(
                "`ClothDetail::drawn` needs triangles, in itself and in the cloth",
            ));
        }
        let mut facet_at = vec![0; baked.positions.len()];
        for (facet, corners) in (0..).zip(triangles) {
            corners.iter().for_each(|&it| facet_at[it as usize] = facet);
        }
        let search = ClosestPointSearch::new(&baked.positions, triangles);
        let seat_of = |(vertex, &position): (usize, &Vec3)| {
            let nearest = || search.nearest(at_rest(position, baked, *pose)).map(Seat::Facet);
            let Some(own) = drawn.vertices.get(vertex).map(|&it| it as usize) else {
                return nearest();
            };
            match rest.reduction.hosts.get(own) {
                // A vertex that no face with area uses may be anywhere.
                None | Some(VertexHost::Particle) => match vertex_particles[own] {
                    Some(particle) => Some(Seat::Facet(facet_at[particle as usize])),
                    None => position.is_finite().then(nearest).flatten().or(Some(Seat::Facet(0))),
                },
                Some(VertexHost::Nearest) => nearest(),
                Some(&VertexHost::Span(ends)) => Some(Seat::Span(ends)),
                Some(&VertexHost::Pose(anchors)) => Some(Seat::Pose(anchors)),
            }
        };
        let seats: Option<Vec<Seat>> = surface.positions.iter().enumerate().map(seat_of).collect();
        let seats = seats.ok_or_else(|| {
            unusable("a vertex of `ClothDetail::drawn` is not near the cloth; repair it")
        })?;
        Self::seated(&drawn.mesh, seats, &drawn.morphs, Vec::new(), rest, &solver_index_of)
    }

    /// Binds each vertex of `drawn` to its seat. `targets` and `sources` are as in `MorphBasis`.
    pub(super) fn seated(
        drawn: &Mesh,
        seats: Vec<Seat>,
        targets: &Arc<[MorphTarget]>,
        sources: Vec<u32>,
        rest: &RestData,
        solver_index_of: &[u32],
    ) -> Result<Self, ClothProblem> {
        let (baked, world_from_local) = (&rest.baked, rest.world_from_local);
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
        let mut posed_boxes: BTreeMap<u16, [Vec3; 2]> = BTreeMap::new();
        for (vertex, (&position, &normal)) in positions.iter().zip(normals).enumerate() {
            let tangent = tangents.get(vertex).map_or(Vec3::ZERO, |it| Vec3::from_slice(it));
            let corners = match seats[vertex] {
                Seat::Facet(facet) => baked.facets[facet as usize],
                Seat::Span(ends) => ends,
                Seat::Pose(influences) => {
                    for (anchor, _) in influences.parts() {
                        let [low, high] = posed_boxes.entry(anchor).or_insert([position; 2]);
                        (*low, *high) = (low.min(position), high.max(position));
                    }
                    push_posed(&mut words, influences, [position, normal.into(), tangent]);
                    continue;
                }
            };
            let point = at_rest(position, baked, world_from_local);
            let arms = corners.map(|it| (baked.positions[it as usize] - point).into());
            let arms = Mat3::from_cols_array_2d(&arms);
            let barycentric = closest_barycentric(arms);
            let offset = -(arms * barycentric);
            furthest_offset = furthest_offset.max(offset.length());
            for (corner, weight) in corners.into_iter().zip(barycentric.to_array()) {
                words.extend([BINDING_WORDS as u32 * corner, weight.to_bits()]);
                for vector in [offset, for_normals * Vec3::from(normal), linear * tangent] {
                    words.extend((frames[corner as usize] * vector).to_array().map(f32::to_bits));
                }
            }
        }
        let morphs = (!targets.is_empty()).then(|| MorphBasis {
            targets: targets.clone(),
            sources,
            frames,
            linear,
        });
        Ok(Self {
            layout: DrawingLayout { first_embedding, ..DrawingLayout::PLAIN },
            furthest_offset,
            posed_boxes: posed_boxes.into_iter().collect(),
            seats: seats.into(),
            morphs: morphs.map(Arc::new),
            ..Self::of(drawn, words)?
        })
    }
}

/// Appends the embedding of a vertex that follows anchors. `vectors` are its position, normal and tangent.
fn push_posed(words: &mut Vec<u32>, influences: Influences, vectors: [Vec3; 3]) {
    let (end, Influences { anchors, weights }) = (words.len() + EMBEDDING_WORDS, influences);
    let guide =
        Guide { rest: vectors[0], normal: vectors[1], anchors, weights, ..Zeroable::zeroed() };
    words.push(NONE);
    words.extend(bytemuck::cast_slice::<_, u32>(&[guide]));
    words.extend(vectors[2].to_array().map(f32::to_bits));
    words.resize(end, 0);
}

fn at_rest(local: Vec3, baked: &BakedCloth, world_from_local: DAffine3) -> Vec3 {
    (world_from_local.transform_point3(local.as_dvec3()) - baked.origin.as_dvec3()).as_vec3()
}
