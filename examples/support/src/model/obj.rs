use bevy::prelude::*;

use super::{Corner, Model};

pub(super) fn read(bytes: &[u8]) -> Result<Model, String> {
    let text = decode(bytes);
    let options = tobj::LoadOptions {
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
        ..default()
    };
    // Materials play no part, so a missing material file is no error.
    let (objects, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(default()))
        .map_err(|error| format!("it is not valid OBJ ({error}); export it again"))?;

    let mut model = Model::default();
    for tobj::Model { mesh, .. } in objects {
        let (first_position, first_uv) = (model.positions.len() as u32, model.uvs.len() as u32);
        let has_uvs = mesh.texcoord_indices.len() == mesh.indices.len()
            && mesh.texcoord_indices.iter().all(|&uv| (uv as usize) < mesh.texcoords.len() / 2);
        model.corners.extend(mesh.indices.iter().enumerate().map(|(corner, position)| Corner {
            position: first_position + position,
            uv: has_uvs.then(|| first_uv + mesh.texcoord_indices[corner]),
        }));
        model.positions.extend(mesh.positions.chunks_exact(3).map(Vec3::from_slice));
        model.uvs.extend(mesh.texcoords.chunks_exact(2).map(Vec2::from_slice));
    }
    if model.corners.is_empty() {
        return Err(
            "it has no faces, only points or lines if anything; export the mesh with its faces"
                .into(),
        );
    }
    Ok(model)
}

/// The statements without their comments, and with lines joined where a backslash continues them.
fn decode(bytes: &[u8]) -> String {
    let lines = crate::text::decode(bytes);
    let statements =
        lines.lines().map(|line| line.split('#').next().unwrap_or_default().trim_end());
    statements.collect::<Vec<_>>().join("\n").replace("\\\n", " ")
}

pub(super) fn write(model: &Model) -> String {
    let positions = model.positions.iter().map(|it| format!("v {} {} {}\n", it.x, it.y, it.z));
    let uvs = model.uvs.iter().map(|it| format!("vt {} {}\n", it.x, it.y));
    let faces = model.corners.as_chunks::<3>().0.iter().map(|corners| {
        let [a, b, c] = corners.map(|Corner { position, uv }| match uv {
            Some(uv) => format!("{}/{}", position + 1, uv + 1),
            None => (position + 1).to_string(),
        });
        format!("f {a} {b} {c}\n")
    });
    positions.chain(uvs).chain(faces).collect()
}
