//! Users' scene and OBJ files, as the gallery opens them.

use std::{fs, path::Path};

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::own_files::{OwnFile, scene_failure};

use crate::desk::Desk;

const OBJ: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nf 1 3 4\n";

fn scene(mesh: &str) -> String {
    let cloth = format!("\"bevy_drape::Cloth\": Mesh(Path(\"{mesh}\"))");
    let pins = "\"bevy_drape::Pins\": (regions: [Above(1.0)])";
    format!(
        "// A rag.\n(\nresources: {{}},\nentities: {{\n4294967295: (components: {{\n{cloth},\n{pins},\n}}),\n}},\n)\n"
    )
}

/// The cloth's positions after a while in the wind.
fn open(desk: &mut Desk, folder: &Path, name: &str) -> Result<Vec<Vec3>, String> {
    OwnFile::new(&folder.join(name))?.open(desk.world_mut(), folder, 1.0);
    desk.wait_for_scene()?;
    scene_failure(desk.world()).map_or(Ok(()), Err)?;
    let cloth = desk.cloths()[0];
    if let ClothStatus::Failed(problem) = desk.get(cloth) {
        return Err(problem.to_string());
    }
    desk.settings().wind = Vec3::Z * 3.0;
    desk.run(10);
    Ok(desk.positions(cloth))
}

#[test]
fn files_as_people_save_them_give_the_clean_ones_result() {
    let folder = tempfile::tempdir().unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let odd_obj = format!(
        "mtllib gone.mtl\nusemtl wool\n{}",
        OBJ.replace("f 1 2 3\nf 1 3 4", "f -4 -3 -2 -1")
    );
    let in_utf_16 =
        format!("\u{feff}{}", scene("rag.obj")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::create_dir(folder.join("Mes modèles")).unwrap();
    let files = [
        ("rag.obj", OBJ.into()),
        ("Mes modèles/Tapis d'été.OBJ", from_windows(&odd_obj)),
        ("rag.scn.ron", scene("rag.obj").into_bytes()),
        ("Mes modèles/Scène 1.SCN.RON", from_windows(&scene("Mes modèles/Tapis d'été.OBJ"))),
        ("wide.scn.ron", in_utf_16),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    let mut desk = Desk::new(ClothBackend::Cpu, folder);
    let [obj, odd_obj, clean, odd, wide] = files.map(|it| open(&mut desk, folder, it.0).unwrap());
    assert!(obj.len() == 4 && obj == odd_obj);
    assert!(clean[0].z > 0.01 && clean == odd && clean == wide);
}

#[test]
fn a_broken_file_gets_a_message_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    let clean = scene("rag.obj");
    let faults = [
        ("cut.scn.ron", clean[..clean.len() - 12].into(), "Could not parse RON: 7:"),
        ("typo.scn.ron", clean.replace("::Pins", "::Pin"), "bevy_drape::Pin`"),
        ("field.scn.ron", clean.replace("regions", "region"), "`region`"),
        (
            "link.scn.ron",
            clean.replace("Pins\": (regions: [Above(1.0)])", "Link\": (ends: (0, 1))"),
            "is not a component",
        ),
        ("lost.scn.ron", scene("lost.obj"), "lost.obj"),
        ("holder.scn.ron", scene("index.obj"), "not valid OBJ"),
        ("index.obj", OBJ.replace("f 1 3 4", "f 1 3 9"), "not valid OBJ"),
        ("rag.fbx", String::new(), "export it as one"),
    ];
    faults.iter().for_each(|(name, text, _)| fs::write(folder.join(name), text).unwrap());
    let mut desk = Desk::new(ClothBackend::Cpu, folder);
    for (name, _, cause) in faults {
        let error = open(&mut desk, folder, name).unwrap_err();
        assert!(error.contains(cause), "{name}: {error}");
    }
}

#[test]
fn a_mesh_and_its_scene_reload_as_they_change_and_outlast_a_broken_save() {
    let folder = tempfile::tempdir().unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
    write("rag.obj", OBJ);
    write("rag.scn.ron", &scene("rag.obj"));
    let mut desk = Desk::new(ClothBackend::Cpu, folder);
    open(&mut desk, folder, "rag.scn.ron").unwrap();

    write("rag.obj", &OBJ.replace("v 1 ", "v 3 "));
    let is_wide =
        |world: &mut World| world.query::<&ClothInfo>().iter(world).any(|it| it.area() > 2.9);
    desk.wait_until("the wider mesh", is_wide).unwrap();

    write("rag.scn.ron", "(");
    desk.wait_until("the complaint", |world| scene_failure(world).is_some()).unwrap();
    let cloth = desk.cloths()[0];
    assert_eq!(*desk.get::<ClothStatus>(cloth), ClothStatus::Running);

    write("rag.scn.ron", &scene("rag.obj").replace("Above(1.0)", "Vertices([2])"));
    let is_repinned =
        |world: &mut World| world.query::<&Pins>().iter(world).eq([&Pins::vertices([2])]);
    desk.wait_until("the mended scene", is_repinned).unwrap();
}
