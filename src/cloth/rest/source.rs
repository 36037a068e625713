//! Reads triangles out of a Bevy mesh, and makes the mesh of a procedural sheet.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};
use drape_core::geometry::TriangleSoup;

use crate::cloth::components::{ClothProblem, check_index, check_positive, check_value};

pub(crate) fn read_surface(mesh: &Mesh) -> Result<TriangleSoup<'_>, ClothProblem> {
    let unusable = |cause: &str| ClothProblem::UnusableMesh(cause.into());
    let mut attributes = mesh.try_attributes().map_err(|_| {
        unusable("its data left the main world; load it with `RenderAssetUsages::MAIN_WORLD` too")
    })?;
    let positions: &[Vec3] = match mesh.attribute(Mesh::ATTRIBUTE_POSITION) {
        Some(VertexAttributeValues::Float32x3(values)) => bytemuck::cast_slice(values),
        _ => return Err(ClothProblem::Empty),
    };
    if attributes.any(|(_, values)| values.len() != positions.len()) {
        return Err(unusable("its attributes differ in length; give each one value per vertex"));
    }
    let uvs: &[[f32; 2]] = match mesh.attribute(Mesh::ATTRIBUTE_UV_0) {
        Some(VertexAttributeValues::Float32x2(values)) => values,
        _ => &[],
    };

    let faces = read_faces(mesh, positions.len())?;
    for &vertex in faces.as_flattened() {
        check_index("the mesh", vertex, positions.len())?;
        if !positions[vertex as usize].is_finite() {
            return Err(ClothProblem::NotFinite { vertex });
        }
    }
    Ok(TriangleSoup { positions, uvs, faces })
}

fn read_faces(mesh: &Mesh, vertex_count: usize) -> Result<Vec<[u32; 3]>, ClothProblem> {
    let (indices, restart): (Vec<u32>, u32) = match mesh.indices() {
        Some(Indices::U16(values)) => {
            (values.iter().map(|&it| it.into()).collect(), u16::MAX.into())
        }
        Some(Indices::U32(values)) => (values.clone(), u32::MAX),
        None => ((0..vertex_count as u32).collect(), u32::MAX),
    };
    match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => Ok(indices.as_chunks().0.to_vec()),
        PrimitiveTopology::TriangleStrip => Ok(indices
            .split(|&index| index == restart)
            .flat_map(|strip| strip.windows(3).enumerate())
            .map(|(n, it)| if n % 2 == 0 { [it[0], it[1], it[2]] } else { [it[1], it[0], it[2]] })
            .collect()),
        _ => Err(ClothProblem::NotTriangles),
    }
}

/// The mesh of a [`Cloth::Sheet`](crate::Cloth::Sheet).
pub(crate) fn sheet_mesh(size: Vec2, vertices: UVec2) -> Result<Mesh, ClothProblem> {
    for (length, count) in [(size.x, vertices.x), (size.y, vertices.y)] {
        check_positive("Cloth::Sheet::size", length)?;
        check_value("Cloth::Sheet::vertices", count as f32, count >= 2, "2 or more")?;
    }
    let cells = vertices - 1;
    let uvs: Vec<Vec2> = (0..vertices.y)
        .flat_map(|row| (0..vertices.x).map(move |column| UVec2::new(column, row)))
        .map(|place| place.as_vec2() / cells.as_vec2())
        .collect();
    let positions: Vec<Vec3> =
        uvs.iter().map(|uv| (Vec2::new(uv.x - 0.5, 0.5 - uv.y) * size).extend(0.0)).collect();

    let mut indices = Vec::new();
    for row in 0..cells.y {
        for column in 0..cells.x {
            let (top, bottom) = (row * vertices.x + column, (row + 1) * vertices.x + column);
            // Alternating diagonals favour no direction, so folds fall symmetrically.
            indices.extend(if (row + column) % 2 == 0 {
                [top, bottom, bottom + 1, top, bottom + 1, top + 1]
            } else {
                [top, bottom, top + 1, top + 1, bottom, bottom + 1]
            });
        }
    }
    Ok(Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Z; uvs.len()])
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_TANGENT,
            vec![Vec4::new(1.0, 0.0, 0.0, 1.0); uvs.len()],
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_indices(Indices::U32(indices)))
}
