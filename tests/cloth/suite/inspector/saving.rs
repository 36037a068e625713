use bevy::prelude::*;
use bevy_drape::{inspector::*, prelude::*};
use drape_support::{grid::Grid, scenes::level};

use super::super::{
    BACKEND,
    scene_files::{rig_in, wait_for_cloths},
};
use crate::{desk::Desk, files::write_gltf_cape, rig::*};

#[test]
fn a_painted_scene_loads_without_the_inspector_and_moves_the_same() {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    let mut desk = Desk::new(BACKEND, folder.path());
    *desk.settings() = ClothSettings::default().with_wind(Vec3::Z * 2.0).with_substeps(8);
    let at = |x: f32, y: f32| Transform::from_xyz(x, y, 0.0);
    let level_root = desk.spawn((at(2.0, 0.0), Visibility::default()));
    let hook = desk.spawn((Name::new("hook"), at(0.0, 0.5), ChildOf(level_root)));
    let from_code = desk.mesh(Grid::new(Vec2::ONE, UVec2::splat(7)).mesh());
    let from_file = Cloth::from_mesh(desk.world().load_asset("cape.gltf#Mesh0/Primitive0"));
    let rope = (
        ClothParticles::new((0..4).map(|it| Vec3::X * 0.1 * it as f32)).with_mass_each(0.1),
        ClothConstraints::from_links((0..3).map(|it| Link::new(it, it + 1))),
    );
    let names = ["code", "file", "rope", "loose"];
    let cloths = [
        desk.cloth((from_code, Pins::above(0.5), Fabric::SILK)),
        desk.cloth((
            from_file,
            Pins::above(0.5).attached_to(hook),
            ClothDetail::subdivided(1),
            at(2.0, 0.0),
        )),
        desk.cloth((rope, Pins::vertices([0]), at(4.0, 0.0))),
        desk.cloth((sheet(0.5, 5), level(0.0).with_translation(Vec3::new(6.0, 0.15, 0.0)))),
    ];
    cloths.into_iter().zip(names).for_each(|(it, name)| desk.insert(it, Name::new(name)));
    let table = desk.mesh_collider(Cuboid::from_length(0.2));
    desk.spawn((table, at(6.0, 0.0)));
    desk.spawn((ClothGrab::new(cloths[3], ClothPoint::vertex(0)).with_line(0.5), at(5.5, 0.3)));
    desk.spawn((WindZone::sphere(1.0, Vec3::X), ChildOf(hook)));
    wait_for_cloths(&mut desk, 4);
    desk.idle(3);
    for (tool, x) in [(InspectorTool::Pin, -0.3), (InspectorTool::MaxDistance, 0.3)] {
        desk.inspector().tool = tool;
        desk.stroke(&[Vec3::new(x, -0.3, 0.0)]);
    }
    assert!(
        desk.get::<Pins>(cloths[0]).regions.len() == 2
            && desk.world().get::<ClothPaint>(cloths[0]).is_some()
    );
    desk.click("Save");
    let text = std::fs::read_to_string(folder.path().join("cloth.scn.ron")).unwrap();
    assert!(
        text.contains("cape.gltf#Mesh0/Primitive0") && text.matches("EmbeddedAssets").count() == 2
    );

    let mut loaded = rig_in(folder.path());
    let file = loaded.world().load_asset("cloth.scn.ron");
    loaded.spawn(DynamicWorldRoot(file));
    wait_for_cloths(&mut loaded, 4);
    for rig in [&mut *desk, &mut loaded] {
        let hook = rig.named("hook")[0];
        rig.world_mut().get_mut::<Transform>(hook).unwrap().translation.z += 0.05;
        rig.run(30);
        assert_eq!(rig.errors(), []);
    }
    for (cloth, name) in cloths.into_iter().zip(names) {
        let twin = loaded.named(name)[0];
        assert!(desk.positions(cloth) == loaded.positions(twin), "{name}");
        let uvs = |rig: &Rig, cloth| rig.drawn_mesh(cloth).attribute(Mesh::ATTRIBUTE_UV_0).cloned();
        assert!(uvs(&desk, cloth) == uvs(&loaded, twin), "{name}");
    }
}
