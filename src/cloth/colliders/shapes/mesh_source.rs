//! Reads a collider's mesh asset into the form that the solvers search.

use bevy::{asset::RenderAssetUsages, mesh::Indices, prelude::*};
use drape_core::geometry::{ColliderMesh, bounding_box, weld};

use crate::cloth::{components::ClothProblem, rest::read_surface};

pub(crate) fn build_collider_mesh(mesh: &Mesh) -> Result<ColliderMesh, ClothProblem> {
    let welded = read_surface(mesh).and_then(|it| weld(&it).ok_or(ClothProblem::Empty));
    let welded = welded.map_err(in_terms_of_colliders)?;
    Ok(ColliderMesh::new(&welded.positions, &welded.triangles))
}

/// Words a mesh's problem without speaking of cloth.
pub(crate) fn in_terms_of_colliders(problem: ClothProblem) -> ClothProblem {
    match problem {
        ClothProblem::Empty => unusable("it has no triangle with area; give it some"),
        ClothProblem::NotTriangles => unusable("it is made of lines or points; use triangles"),
        ClothProblem::NotFinite { vertex } => {
            unusable(&format!("vertex {vertex} is NaN or infinite; repair it"))
        }
        problem => problem,
    }
}

pub(crate) fn missing_component() -> ClothProblem {
    unusable(
        "the collider's entity has no `Mesh3d`; add one, or put the collider on the child that has it",
    )
}

pub(crate) fn missing_asset() -> ClothProblem {
    unusable("it is not among the assets, and is not loading; add it or load it")
}

fn unusable(cause: &str) -> ClothProblem {
    ClothProblem::UnusableMesh(cause.into())
}

/// About how many triangles a mesh has, or zero if it cannot be read.
pub(crate) fn triangle_count(mesh: &Mesh) -> usize {
    let Ok(positions) = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION) else { return 0 };
    mesh.indices().map_or(positions.len(), Indices::len) / 3
}

/// A copy of no more of a mesh than its collider is made from, and the corners of its box.
pub(crate) fn bare_copy(mesh: &Mesh) -> Option<(Mesh, [Vec3; 2])> {
    let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.as_float3()?;
    let mut copy = Mesh::new(mesh.primitive_topology(), RenderAssetUsages::MAIN_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions.to_vec());
    mesh.indices().into_iter().for_each(|it| copy.insert_indices(it.clone()));
    Some((copy, bounding_box(positions.iter().map(|&it| it.into()))))
}
