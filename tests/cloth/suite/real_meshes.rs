//! Third-party meshes, from the folder that `DRAPE_MESHES` names. `docs/internals/testing.md` lists them.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::model::Model;

use super::{
    BACKEND,
    meshes::check_scaled_parent,
    scene_files::{rig_in, wait_for_cloths},
    sized,
};
use crate::{drape_command::drape_json, rig::*};

pub fn folder() -> PathBuf {
    std::fs::canonicalize(
        std::env::var_os("DRAPE_MESHES").expect("set DRAPE_MESHES to the folder of meshes"),
    )
    .unwrap()
}

pub fn read(name: &str) -> Mesh {
    Model::read(&folder().join(name), None).unwrap().mesh().0
}

/// The triangles of a file whose corners all pass a test.
pub fn read_part(name: &str, is_kept: impl Fn(Vec3) -> bool) -> Model {
    let mut model = Model::read(&folder().join(name), None).unwrap();
    let kept = (model.corners.chunks(3))
        .filter(|corners| corners.iter().all(|it| is_kept(model.positions[it.position as usize])));
    model.corners = kept.flatten().copied().collect();
    // The reader drops the positions that no triangle uses.
    Model::from_obj(model.to_obj().as_bytes()).unwrap()
}

/// What `drape` makes of such a part: its figures, and the part's positions before and after, in m.
pub fn drape_part(
    (name, scale): (&str, f32),
    is_kept: impl Fn(Vec3) -> bool,
    options: &str,
    backend: ClothBackend,
) -> (serde_json::Value, [Vec<Vec3>; 2]) {
    let scratch = tempfile::tempdir().unwrap();
    let [part, out] = ["part.obj", "out.obj"].map(|it| scratch.path().join(it));
    std::fs::write(&part, read_part(name, is_kept).to_obj()).unwrap();
    let options = format!("{options} --scale {scale} --out {}", out.display());
    let figures = drape_json(&folder(), part.to_str().unwrap(), &options, backend);
    let [before, after] = [part, out].map(|it| Model::read(&it, None).unwrap().positions);
    (figures, [before.iter().map(|it| scale * it).collect(), after])
}

/// `part` picks the small form, which also has less time to settle.
fn check_drape_settles(
    (name, scale): (&str, f32),
    part: fn(Vec3) -> bool,
    options: &str,
    seconds: [u32; 2],
) {
    let is_kept = sized::<fn(Vec3) -> bool>(|_| true, part);
    let options = format!("{options} --seconds {}", sized(seconds[0], seconds[1]));
    let (figures, [before, after]) = drape_part((name, scale), is_kept, &options, BACKEND);
    let size = greatest(before.iter().map(|it| it.distance(before[0])));
    assert!(furthest_apart(&before, &after) > 0.01 * size, "it has not moved");
    println!("{name}: {figures}");
    assert_eq!(figures["particles"], before.len());
    assert!(
        figures["substeps"].as_u64() <= Some(12)
            && figures["dispatches_per_step"].as_u64() <= Some(100)
    );
    assert!(figures["top_speed"].as_f64().unwrap() < 0.01, "{figures}");
    assert!(figures["mean_stretch"].as_f64().unwrap() < 0.015, "{figures}");
    assert!(figures["worst_stretch"].as_f64().unwrap() <= 0.03, "{figures}");
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn drape_settles_the_ten_minute_cloth() {
    let options =
        "--pin-box -1,1.14,-1,-0.195,2,1 --pin-box 0.195,1.14,-1,1,2,1 --gravity 0,-9.81,1";
    check_drape_settles(("ten_minute_cloth.obj", 1.0), |it| it.y > 1.08, options, [8, 4]);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn drape_settles_the_poncho() {
    check_drape_settles(
        ("poncho.obj", 1.0),
        |it| it.abs().max_element() < 0.6,
        "--gravity 0,0,-9.81 --pin-box -0.25,-0.25,-1,0.25,0.25,1",
        [12, 12],
    );
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn drape_settles_the_skirt() {
    check_drape_settles(
        ("skirt4K.obj", 1.0),
        |it| it.z.abs() < 0.2 * it.x,
        "--pin-box -1,0.099,-1,1,1,1",
        [10, 8],
    );
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn drape_settles_the_shirt() {
    check_drape_settles(
        ("unisex_shirt.obj", 0.01),
        |it| it.x > 12.0 && it.y > 140.0,
        "--pin-box -1,1.47,-1,1,2,1",
        [10, 7],
    );
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn split_gltf_meshes_weld_to_their_distinct_points() {
    let mut rig = rig_in(&folder());
    let cloths = [("Fox.glb", 290), ("banner_red.glb", 67)].map(|(file, count)| {
        let mesh = Cloth::from_mesh(rig.world().load_asset(format!("{file}#Mesh0/Primitive0")));
        (rig.cloth((mesh, Pins::vertices([0]), SelfCollision::Off)), count)
    });
    wait_for_cloths(&mut rig, 2);
    rig.run(30);
    for (cloth, count) in cloths {
        assert_eq!(rig.positions(cloth).len(), count);
        let Cloth::Mesh(source) = rig.get(cloth) else { panic!() };
        let uvs = rig
            .world()
            .resource::<Assets<Mesh>>()
            .get(source)
            .unwrap()
            .attribute(Mesh::ATTRIBUTE_UV_0)
            .unwrap();
        let drawn: Vec<Vec2> = rig.drawn(cloth).iter().map(|it| it.uv.unwrap()).collect();
        assert!(bytemuck::cast_slice::<_, u8>(&drawn) == uvs.get_bytes());
    }
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_poncho_stays_finite_and_its_bounds_ignore_its_stray_vertex() {
    // The reader drops unused vertices, so the file's stray at the origin is put back.
    let mut model = Model::read(&folder().join("poncho.obj"), None).unwrap();
    model.positions.push(Vec3::ZERO);
    let indices: Vec<u32> = model.corners.iter().map(|it| it.position).collect();
    let mut rig = Rig::new(BACKEND);
    let mesh = rig.mesh(drape_support::grid::triangle_mesh(model.positions, indices.as_chunks().0));
    rig.spawn((ClothCollider::plane(), Transform::from_xyz(0.0, -4.0, 0.0)));
    let cloth = rig.cloth(mesh);
    rig.run(sized(600, 240));
    assert_eq!(rig.positions(cloth).len(), 484);
    assert_eq!(rig.get::<ClothInfo>(cloth).particle_of_vertex(484), None);
    assert!(rig.bounds(cloth)[1].y < -3.0);
    assert_eq!(rig.errors(), []);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_shirt_under_a_scaled_parent_equals_a_transformed_copy() {
    check_scaled_parent(read("unisex_shirt.obj"), &[]);
}
