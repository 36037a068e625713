//! The polygons of OBJ and glTF files, as `drape` and the gallery read them.

use bevy::prelude::*;
use drape_support::model::Model;
use serde_json::json;

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

fn triangles(model: &Model) -> Vec<[Vec3; 3]> {
    let corners = model.corners.as_chunks::<3>().0.iter();
    corners.map(|it| it.map(|it| model.positions[it.position as usize])).collect()
}

/// Along its normal.
fn area_of(&[a, b, c]: &[Vec3; 3]) -> Vec3 {
    0.5 * (b - a).cross(c - a)
}

fn read(text: &str) -> Result<Vec<[Vec3; 3]>, String> {
    Model::from_obj(text.as_bytes()).map(|it| triangles(&it))
}

#[test]
fn a_polygon_keeps_its_area_winding_corners_and_uvs_from_any_corner_in_any_plane() {
    let star = (0..10)
        .map(|it| Vec2::from_angle(it as f32 * std::f32::consts::TAU / 10.0) * [1.0, 0.3][it % 2]);
    let outlines: [Vec<Vec2>; 5] = [
        [(0., 1.), (0., 0.6), (0.1, 0.6), (0.1, 0.9), (0.4, 0.9), (0.4, 1.)].map(Vec2::from).into(),
        [(0., 0.), (2., 1.), (0., 2.), (1., 1.)].map(Vec2::from).into(),
        // Neighbouring faces share the corners that are in line.
        [(0., 0.), (1., 0.), (2., 0.), (3., 0.), (3., 1.), (3., 2.), (0., 2.)]
            .map(Vec2::from)
            .into(),
        [(0., 0.), (3., 0.), (3., 2.), (2., 2.), (2., 1.), (1., 1.), (1., 2.), (0., 2.)]
            .map(Vec2::from)
            .into(),
        star.collect(),
    ];
    let turns = [
        Quat::IDENTITY,
        Quat::from_rotation_x(std::f32::consts::PI),
        Quat::from_scaled_axis(Vec3::new(1.0, 2.0, 0.5)),
    ];
    for outline in &outlines {
        let count = outline.len();
        let area: f32 =
            (0..count).map(|it| 0.5 * outline[it].perp_dot(outline[(it + 1) % count])).sum();
        for (turn, warp) in turns.into_iter().flat_map(|it| [(it, 0.0), (it, 0.1)]) {
            let place = |it: Vec2| turn * it.extend(warp * (it.x - 1.0) * (it.y - 1.0));
            let vertices: String = (outline.iter().map(|&it| (place(it), it)))
                .map(|(at, uv)| format!("v {} {} {}\nvt {} {}\n", at.x, at.y, at.z, uv.x, uv.y))
                .collect();
            for first in 0..count {
                let face: String =
                    (0..count).map(|it| format!(" {0}/{0}", (first + it) % count + 1)).collect();
                let model = Model::from_obj(format!("{vertices}f{face}\n").as_bytes()).unwrap();
                let areas: Vec<f32> =
                    triangles(&model).iter().map(|it| area_of(it).dot(turn * Vec3::Z)).collect();
                let is_exact = (areas.iter().map(|it| it.abs()).sum::<f32>() - area).abs() < 1e-4;
                assert!(
                    areas.len() == count - 2 && is_exact && areas.iter().all(|&it| it > 1e-3),
                    "{outline:?} from {first}, turned by {turn} and warped by {warp}: {areas:?}"
                );
                assert!(model.corners.iter().all(|it| {
                    model.positions[it.position as usize]
                        == place(model.uvs[it.uv.unwrap() as usize])
                }));
            }
        }
    }
}

#[test]
fn triangles_keep_their_order_and_lines_and_points_add_none() {
    let model = Model::from_obj(format!("{SQUARE}f 3 4 1\nf 2 3 1\n").as_bytes()).unwrap();
    assert_eq!(Vec::from_iter(model.corners.iter().map(|it| it.position)), [0, 1, 2, 3, 0, 2]);
    assert_eq!(model.positions[..2], [Vec3::new(1.0, 1.0, 0.0), Vec3::Y]);

    let clean = read(&format!("{SQUARE}f 1 2 3\nf 1 3 4\n")).unwrap();
    let others = [
        format!("{SQUARE}f 1 2 3 4\n"),
        format!("{SQUARE}f 1 2 3 4"),
        format!("{SQUARE}l 1 2\nl 1 2 3\nf 1 2 3\nl 4 3 2 1 4\np 1 2 3\nf 1 3 4\n"),
        format!("{SQUARE}v 5 5 5\nf 1 2 3 4\nl 4 5"),
        format!("{SQUARE}v 5 5 5\nf 1 2 3 4\n# The end"),
        format!("{SQUARE}vp 0.5\ns off\ng a b\nusemtl\nmg 1 0.5\nf 1/1/1 2/2/2 3/3/3 4/4/4\n"),
        format!("{}\tF 1// 2// \\\n3// 4//\n", SQUARE.replace('\n', " 0.5 0.5 0.5\n")),
    ];
    for text in others {
        assert_eq!(read(&text).as_ref(), Ok(&clean), "{text}");
    }
}

#[test]
fn a_bad_record_is_refused_with_its_line() {
    let faults = [
        ("v 1 2", "a number is missing"),
        ("v 1,5 2 3", "written like -1.5"),
        ("v 1 1e99 3", "infinite"),
        ("vt nan 0", "NaN"),
        ("v1 2 3", "no statement"),
        ("f 1 2", "cut short"),
        ("l 1", "cut short"),
        ("f 1/1 2/1 3", "differ in form"),
        ("f 0 1 2", "an index is 0"),
        ("f 1 2 3.5", "no whole number"),
        ("f 1/1 2/x 3/1", "no whole number"),
        ("f 1 2 5", "has 4 vertices"),
        ("f -1 -2 -5", "has 4 vertices"),
        ("l 1 2 9", "has 4 vertices"),
        ("f 1/1 2/2 3/1", "has 1 UVs"),
    ];
    for (record, cause) in faults {
        let error =
            read(&format!("# A square\n\n{SQUARE}vt 0 \\\n0\n{record}\nf 1 2 3 4\n")).unwrap_err();
        assert!(error.contains(&format!("line 9, `{record}`")) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_file_cut_anywhere_within_a_record_is_refused_with_that_line() {
    let vertices =
        (0..12).map(|it| format!("v {}.25 {}.5 0.125\nvt 0.{it}5 0.75\n", it / 2, it % 2));
    let faces =
        (0..5).map(|it| [1, 3, 4, 2].map(|corner| format!("{0}/{0}", 2 * it + corner)).join(" "));
    let text: String = vertices.chain(faces.map(|it| format!("f {it}\n"))).collect();
    assert_eq!(read(&text).unwrap().len(), 10);
    // Once the last face has named every vertex, what is left of it may be whole for all that a reader can tell.
    for end in (1..text.len() - " 10/10\n".len() - 1).filter(|&it| !text[..it].ends_with('\n')) {
        let error = read(&text[..end]).expect_err(&text[..end]);
        assert!(error.contains(&format!("line {},", text[..end].lines().count())), "{error}");
    }

    // Here the last face names no new vertex.
    let vertices: String = (0..12).map(|it| format!("v {} {} 0\n", it / 2, it % 2)).collect();
    let text = format!("{vertices}f 1 3 4 2\nf 3 5 6 4\nf 5 7 8 6\nf 9 11 12 10\nf 8 7 9 10");
    assert_eq!(read(&text).unwrap().len(), 10);
    for lost in 1.."f 8 7 9 10".len() {
        assert!(read(&text[..text.len() - lost]).unwrap_err().contains("line 17,"), "{lost}");
    }
}

#[test]
fn a_gltf_files_strips_fans_and_mirrored_nodes_face_forward_and_its_lines_add_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let corners = [Vec3::ZERO, Vec3::X, Vec3::new(1.0, 1.0, 0.0), Vec3::Y];
    let read = |primitives: &[(u32, &[u32])], scale: f32| {
        let mut bytes: Vec<u8> = bytemuck::cast_slice(&corners).into();
        let mut accessors = vec![
            json!({ "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] }),
        ];
        let primitives = primitives.iter().map(|(mode, indices)| {
            accessors.push(json!({ "bufferView": 0, "byteOffset": bytes.len(), "componentType": 5125, "count": indices.len(), "type": "SCALAR" }));
            bytes.extend(bytemuck::cast_slice(indices));
            json!({ "attributes": { "POSITION": 0 }, "indices": accessors.len() - 1, "mode": mode })
        });
        let primitives: Vec<_> = primitives.collect();
        let document = json!({
            "asset": { "version": "2.0" },
            "nodes": [{ "mesh": 0, "scale": [scale, 1, 1] }],
            "meshes": [{ "primitives": primitives }],
            "accessors": accessors,
            "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
            "buffers": [{ "uri": "data.bin", "byteLength": bytes.len() }],
        });
        std::fs::write(folder.path().join("data.bin"), bytes).unwrap();
        std::fs::write(folder.path().join("a.gltf"), document.to_string()).unwrap();
        let model = Model::read_whole(&folder.path().join("a.gltf"))?;
        Ok::<_, String>(Vec::from_iter(triangles(&model).iter().map(area_of)))
    };
    let [points, lines, line_loop, line_strip, list, strip, fan] = [0, 1, 2, 3, 4, 5, 6];
    let (round, halves) = (&[0, 1, 2, 3][..], Ok(vec![0.5 * Vec3::Z; 2]));
    let others = [points, lines, line_loop, line_strip].map(|it| (it, round));
    assert_eq!(read(&[&others[..], &[(fan, round)]].concat(), 1.0), halves);
    assert_eq!(read(&[(strip, &[0, 0, 0, 1, 3, 2, 2])], 1.0), halves);
    assert_eq!(read(&[(list, &[0, 1, 2, 0, 2, 3])], -1.0), halves);
    assert!(read(&others, 1.0).unwrap_err().contains("only points or lines"));
    assert!(read(&[(list, round)], 1.0).unwrap_err().contains("cut short"));
}
