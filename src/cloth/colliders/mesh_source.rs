//! Reads a collider's mesh asset into the form that the solvers search.

use bevy::prelude::*;
use drape_core::geometry::{ColliderMesh, weld};

use crate::cloth::{components::ClothProblem, rest::read_surface};

pub(super) fn build_collider_mesh(mesh: &Mesh) -> Result<ColliderMesh, ClothProblem> {
    let unusable = |cause: &str| ClothProblem::UnusableMesh(cause.into());
    let welded = read_surface(mesh).and_then(|it| weld(&it).ok_or(ClothProblem::Empty));
    let welded = welded.map_err(|problem| match problem {
        ClothProblem::Empty => unusable("it has no triangle with area; give it some"),
        ClothProblem::NotTriangles => unusable("it is made of lines or points; use triangles"),
        ClothProblem::NotFinite { vertex } => {
            unusable(&format!("vertex {vertex} is NaN or infinite; repair it"))
        }
        problem => problem,
    })?;
    Ok(ColliderMesh::new(&welded.positions, &welded.triangles))
}
