//! The `drape` example, run as users run it.

use std::{fs, path::Path, process::Output};

use bevy::prelude::*;
use bevy_drape::ClothBackend::{self, Cpu, Gpu};
use bevy_drape::ClothRecording;
use drape_support::{headless::HeadlessOptions, model::Model};

use crate::{
    files::{write_gltf_cape, write_obj},
    recordings::positions_at,
    rig::*,
};

/// A level square of four quads, 200 units wide, with one UV for each vertex.
fn square_obj() -> String {
    let places = (0..9).map(|it| (it % 3, it / 3));
    let mut text: String = places
        .map(|(x, z)| {
            format!(
                "v {} 0 {}\nvt {} {}\n",
                100 * x - 100,
                100 * z - 100,
                0.5 * x as f32,
                0.5 * z as f32
            )
        })
        .collect();
    for corner in [1, 2, 4, 5] {
        text += &format!(
            "f {0}/{0} {1}/{1} {2}/{2} {3}/{3}\n",
            corner,
            corner + 3,
            corner + 4,
            corner + 1
        );
    }
    text
}

fn drape(folder: &Path, mesh: &str, options: &str) -> Output {
    example("drape")
        .current_dir(folder)
        .arg(mesh)
        .args(options.split_whitespace())
        .output()
        .unwrap()
}

pub fn drape_json(
    folder: &Path,
    mesh: &str,
    options: &str,
    backend: ClothBackend,
) -> serde_json::Value {
    let backend = format!("{backend:?}").to_lowercase();
    let output = drape(folder, mesh, &format!("{options} --backend {backend} --json"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let figures: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(figures["backend"], backend);
    figures
}

fn corners(path: &Path) -> (Vec<Vec3>, Vec<Option<Vec2>>) {
    let model = Model::read(path, None).unwrap();
    model
        .corners
        .iter()
        .map(|it| (model.positions[it.position as usize], it.uv.map(|uv| model.uvs[uv as usize])))
        .unzip()
}

#[test]
fn it_writes_every_step_with_the_inputs_corners_and_uvs() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.obj"), square_obj()).unwrap();
    let options = "--scale 0.01 --gravity -6,0,0 --air-density 0 --damping 0 --seconds 0.5 --substeps 20 --out step%d.obj";
    let figures = drape_json(folder.path(), "in.obj", options, Gpu);
    assert_eq!(
        (&figures["backend"], &figures["particles"], &figures["steps"]),
        (&"gpu".into(), &9.into(), &30.into())
    );
    assert!(figures["adapter"].is_string() && figures["ms_per_step"].as_f64() > Some(0.0));
    assert!(figures["dispatches_per_step"].as_u64() > Some(30));

    let (start, uvs) = corners(&folder.path().join("in.obj"));
    for step in [1, 2, 30] {
        let (positions, kept_uvs) = corners(&folder.path().join(format!("step{step}.obj")));
        let fallen = Vec3::X * -3.0 * (step as f32 / 60.0).powi(2);
        let expected: Vec<Vec3> = start.iter().map(|it| 0.01 * it + fallen).collect();
        assert!(
            furthest_apart(&positions, &expected) < 0.06 * fallen.length() / step as f32,
            "step {step}"
        );
        assert_eq!(kept_uvs, uvs);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 31);
}

#[test]
fn it_pins_blows_collides_and_takes_a_picture_of_a_gltf_node() {
    [Cpu, Gpu].into_iter().for_each(check_gltf_node);
}

fn check_gltf_node(backend: ClothBackend) {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    let options = "--node Cape --pin-box -1,2.49,-1,1,3,1 --wind 0,0,-3 --floor 1.7 --sphere 0,2,-0.4,0.2 --fabric Cotton \
                   --density 0.1 --friction 0.1 --self-collision off --seconds 1 --out out.obj --png out.png";
    assert_eq!(drape_json(folder.path(), "cape.gltf", options, backend)["particles"], 24);
    let (positions, _) = corners(&folder.path().join("out.obj"));
    assert!(
        positions[0].distance(Vec3::new(-0.3, 2.5, 0.0)) < 1e-6 && center(&positions).z < -0.05
    );
    assert!(positions.iter().all(|it| it.y > 1.7 && it.distance(Vec3::new(0.0, 2.0, -0.4)) > 0.2));
    assert!(crate::windows::share_of_red(&folder.path().join("out.png")) > 0.02);
}

#[test]
fn each_option_of_fabric_wind_and_gas_changes_the_result() {
    let folder = tempfile::tempdir().unwrap();
    let ball = Sphere::new(0.3).mesh().uv(8, 6);
    write_obj(&folder.path().join("ball.obj"), &ball);
    let options = [
        "",
        "--fabric Silk",
        "--fabric leather",
        "--warp 50",
        "--weft 50",
        "--stretch 50",
        "--drag 2",
        "--lift 0",
        "--gusts 0.5",
        "--turbulence 0.5",
        "--pressure 50",
    ];
    let results = options.map(|option| {
        let common = "--pin-box -1,0.29,-1,1,1,1 --wind 5,0,0 --seconds 0.3 --out out.obj";
        drape_json(folder.path(), "ball.obj", &format!("{option} {common}"), Cpu);
        corners(&folder.path().join("out.obj")).0
    });
    for (index, result) in results.iter().enumerate() {
        let differs = |other: &Vec<Vec3>| furthest_apart(other, result) > 1e-3;
        assert!(results[..index].iter().all(differs), "{}", options[index]);
    }
}

#[test]
fn it_lands_on_scaled_collider_files_of_either_format() {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    let wall = Mesh::from(Rectangle::new(9.0, 9.0)).translated_by(Vec3::Z * -0.4);
    write_obj(&folder.path().join("wall.obj"), &wall);
    let sheet = Mesh::from(Rectangle::new(0.2, 0.2)).translated_by(Vec3::new(0.0, 2.0, 0.2));
    write_obj(&folder.path().join("in.obj"), &sheet);
    for (colliders, depth) in [("", -0.2), ("--collider cape.gltf", 0.0)] {
        let options = format!(
            "--collider wall.obj {colliders} --scale 0.5 --gravity 0,0,-9 --seconds 1 --out out.obj"
        );
        drape_json(folder.path(), "in.obj", &options, Cpu);
        let (positions, _) = corners(&folder.path().join("out.obj"));
        assert!(positions.iter().all(|it| (it.z - depth - 0.002).abs() < 0.001), "{positions:?}");
    }
}

#[test]
fn files_as_people_save_them_read_as_the_clean_one() {
    let folder = tempfile::tempdir().unwrap();
    let clean = square_obj();
    let negative = (1..=9).fold(clean.clone(), |text, it| {
        text.replace(&format!(" {it}/{it}"), &format!(" {0}/{0}", it - 10))
    });
    let files: [(&str, Vec<u8>); 8] = [
        ("clean.obj", clean.clone().into()),
        ("Tapis d'été.OBJ", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into()),
        ("old mac.obj", clean.replace('\n', "\r").into()),
        (
            "utf16.obj",
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("latin1.obj", [b"o caf\xe9\nmtllib gone.mtl\nusemtl silk\n", clean.as_bytes()].concat()),
        ("remarks.obj", clean.replace('\n', " # remark\n").replace("f ", "f \\\n").into()),
        ("groups.obj", clean.replace("f ", "g part\nf ").into()),
        ("negative.obj", negative.into()),
    ];
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
        assert_eq!(
            corners(&folder.path().join(name)),
            corners(&folder.path().join("clean.obj")),
            "{name}"
        );
    }
}

#[test]
fn bad_input_fails_with_its_cause_and_leaves_the_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    let files = [
        ("in.obj", &square_obj()[..]),
        ("out.obj", "precious"),
        ("empty.obj", ""),
        ("lines.obj", "v 0 0 0\nv 1 0 0\nl 1 2\n"),
        ("nan.obj", "v 0 0 0\nv nan 0 0\nv 0 1 0\nf 1 2 3\n"),
        ("index.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4\n"),
        ("broken.glb", "glTF"),
        ("cloth.fbx", ""),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let cases = [
        ("gone.obj", "", "gone.obj"),
        ("empty.obj", "", "no faces"),
        ("lines.obj", "", "lines"),
        ("nan.obj", "", "NaN"),
        ("index.obj", "", "out of bounds"),
        ("broken.glb", "", "not valid glTF"),
        ("cloth.fbx", "", ".obj, .gltf or .glb"),
        ("cape.gltf", "", "Cape, Spare"),
        ("cape.gltf", "--node Hat", "Hat"),
        ("in.obj", "--density -1", "density"),
        ("in.obj", "--substeps 0", "substeps"),
        ("in.obj", "--scale 0", "--scale"),
        ("in.obj", "--threads 0", "--threads"),
        ("in.obj", "--backend cpu --density -1", "density"),
        ("in.obj", "--wind 1,2", "3 numbers"),
        ("in.obj", "--sphere 0,0,0,-1", "radius"),
        ("in.obj", "--pin-box 500,0,0,600,1,1", "--pin-box"),
        ("in.obj", "--fabric velvet", "silk, wool, cotton"),
        ("in.obj", "--lift -1", "lift"),
        ("in.obj", "--gusts 2", "gusts"),
        ("in.obj", "--loop", ".clothrec, .glb or .gltf"),
        ("in.obj", "--pressure 100", "close every hole"),
        ("in.obj", "--collider gone.obj", "gone.obj"),
        ("in.obj", "--collider lines.obj", "lines.obj: it has no faces"),
        ("in.obj", "--collider nan.obj", "nan.obj: "),
        ("in.obj", "--png no/such/folder.png", "cannot write"),
    ];
    for (mesh, options, cause) in cases {
        let output = drape(folder.path(), mesh, &format!("{options} --out out.obj"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && message.contains(cause) && !message.contains("panic"),
            "{mesh} {options}: {message}"
        );
        assert_eq!(fs::read_to_string(folder.path().join("out.obj")).unwrap(), "precious");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_an_adapter_it_runs_on_the_cpu_unless_told_not_to() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.obj"), square_obj()).unwrap();
    let run = |options: &str| {
        let mut drape = example("drape");
        drape.current_dir(&folder).arg("in.obj").args(options.split(' ')).envs(NO_DRIVERS);
        let output = drape.output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
    };
    let (code, message) = run("--backend gpu");
    assert!(code == Some(1) && message.contains("no graphics adapter"), "{message}");

    let (code, message) = run("--scale 0.003 --sphere 0,-0.25,0,0.2 --seconds 0.3 --png out.png");
    assert!(code == Some(0) && message.matches("runs on the CPU").count() == 1, "{message}");
    assert!(crate::windows::share_of_red(&folder.path().join("out.png")) > 0.02);
}

#[test]
fn threads_change_no_digit_of_the_result() {
    let folder = tempfile::tempdir().unwrap();
    crate::files::write_level_sheet(&folder.path().join("in.obj"), 50);
    let [one, two] = [1, 2].map(|threads| {
        let options =
            format!("--sphere 0,-0.3,0,0.25 --seconds 1 --threads {threads} --out out.obj");
        assert_eq!(drape_json(folder.path(), "in.obj", &options, Cpu)["threads"], threads);
        fs::read(folder.path().join("out.obj")).unwrap()
    });
    assert!(one == two);
}

/// The corners of the triangles that a glTF file shows at the time of one of its keys, with their normals and UVs.
fn animated_corners(path: &Path, seconds: f32) -> Vec<(Vec3, Vec3, Vec2)> {
    use gltf::animation::util::ReadOutputs::{MorphTargetWeights, Scales};
    let (document, buffers, _) = gltf::import(path).unwrap();
    let data = |it: gltf::Buffer| Some(&buffers[it.index()][..]);
    let (animation, mut corners) = (document.animations().next().unwrap(), Vec::new());
    for (node, mesh) in document.nodes().filter_map(|it| Some((it.index(), it.mesh()?))) {
        let primitive = mesh.primitives().next().unwrap();
        let (count, mut weights, mut is_shown) =
            (primitive.morph_targets().len(), Vec::new(), true);
        for channel in animation.channels().filter(|it| it.target().node().index() == node) {
            let reader = channel.reader(data);
            let key =
                reader.read_inputs().unwrap().filter(|&it| it < seconds + 1e-3).count().max(1) - 1;
            match reader.read_outputs().unwrap() {
                MorphTargetWeights(all) => {
                    weights.extend(all.into_f32().skip(key * count).take(count))
                }
                Scales(mut all) => is_shown = all.nth(key) == Some([1.0; 3]),
                _ => panic!("something else is animated"),
            }
        }
        let reader = primitive.reader(data);
        let mut positions = Vec::from_iter(reader.read_positions().unwrap().map(Vec3::from));
        let mut normals = Vec::from_iter(reader.read_normals().unwrap().map(Vec3::from));
        for ((shifts, turns, _), weight) in reader.read_morph_targets().zip(weights) {
            for (sums, offsets) in [(&mut positions, shifts), (&mut normals, turns)] {
                sums.iter_mut()
                    .zip(offsets.unwrap())
                    .for_each(|(sum, it)| *sum += weight * Vec3::from(it));
            }
        }
        let uvs = Vec::from_iter(reader.read_tex_coords(0).unwrap().into_f32().map(Vec2::from));
        let indices = reader.read_indices().unwrap().into_u32().filter(|_| is_shown);
        corners
            .extend(indices.map(|it| it as usize).map(|it| (positions[it], normals[it], uvs[it])));
    }
    corners
}

#[test]
fn recordings_and_animations_hold_the_steps_that_obj_files_do() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    fs::write(file("in.obj"), square_obj()).unwrap();
    let scene = "--scale 0.0005 --pin-box -1,-1,-1,-0.04,1,1 --substeps 10 --wind 6,0,1 --gusts 0.5 --turbulence 0.3";
    let run =
        |options: &str| drape_json(folder.path(), "in.obj", &format!("{scene} {options}"), Cpu);
    run("--seconds 4.5 --out %d.obj");
    // More frames than Bevy has morph targets for in one mesh.
    run("--seconds 4.5 --out out.glb");
    run("--skip 1 --seconds 1 --loop --out loop.GLTF");
    run("--skip 1 --seconds 0.5 --tolerance 0.0001 --out out.clothrec");

    for step in [1, 100, 255, 256, 257, 270] {
        let (truth, uvs) = corners(&file(&format!("{step}.obj")));
        let shown = animated_corners(&file("out.glb"), step as f32 / 60.0);
        assert!(
            furthest_apart(&Vec::from_iter(shown.iter().map(|it| it.0)), &truth) < 2e-5,
            "{step}"
        );
        assert!(shown.iter().zip(uvs).all(|(it, uv)| uv == Some(Vec2::new(it.2.x, 1.0 - it.2.y))));
        for [a, b, c] in shown.as_chunks().0 {
            let face = (b.0 - a.0).cross(c.0 - a.0);
            assert!((a.1.length() - 1.0).abs() < 1e-3 && (a.1 + b.1 + c.1).dot(face) > 0.0);
        }
    }
    let shape = |seconds: f32| {
        Vec::from_iter(animated_corners(&file("loop.GLTF"), seconds).iter().map(|it| it.0))
    };
    assert!(
        furthest_apart(&shape(0.0), &shape(9.0)) < 1e-5
            && furthest_apart(&shape(0.0), &shape(0.1)) > 1e-3
    );

    let recording = ClothRecording::from_bytes(&fs::read(file("out.clothrec")).unwrap()).unwrap();
    let (mesh, last) = (recording.mesh_at(0.0, false), positions_at(&recording, 0.5, false));
    let last = Vec::from_iter(mesh.indices().unwrap().iter().map(|it| last[it]));
    assert!(
        recording.frame_count() == 31
            && furthest_apart(&last, &corners(&file("90.obj")).0) < 1.1e-4
    );

    let assets = AssetPlugin { file_path: folder.path().to_str().unwrap().into(), ..default() };
    let mut rig = Rig::with(HeadlessOptions { assets, ..options_for(Cpu) }, |_| ());
    let loaded: Handle<Gltf> = rig.world().load_asset("out.glb");
    rig.wait_until("the file", |world| {
        !world.resource::<AssetServer>().load_state(&loaded).is_loading()
    })
    .unwrap();
    let loaded = rig.world().resource::<Assets<Gltf>>().get(&loaded).unwrap();
    let clip = rig.world().resource::<Assets<AnimationClip>>().get(&loaded.animations[0]).unwrap();
    assert!((clip.duration() - 4.5).abs() < 1e-3 && clip.curves().values().flatten().count() == 4);

    let refused = drape(folder.path(), "in.obj", "--out %d.glb");
    assert!(
        !refused.status.success()
            && String::from_utf8_lossy(&refused.stderr).contains("leave %d out")
    );
}
