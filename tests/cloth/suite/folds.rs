//! Cloth buckles, at default settings, into folds that its mesh can show.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    props::flag,
    scenes::{self, level, on_its_edge},
};

use super::{BACKEND, sized};
use crate::{intersections::Soup, rig::*};

#[test]
fn a_sheet_lands_on_a_ball_and_rests_in_smooth_folds_at_few_substeps() {
    for &vertices in sized(&[24, 48][..], &[24]) {
        let mut rig = Rig::new(BACKEND);
        let cloth = rig.scene(|world| scenes::sheet_over_sphere(world, vertices));
        let landing = greatest(rig.stretches(cloth, 40));
        rig.settle(&[cloth]);
        let resting = greatest(rig.stretches(cloth, 4));
        let (roughness, substeps) = (rig.roughness(cloth), rig.stats().substeps);
        let doubled =
            rig.triangles(cloth).into_iter().map(|[a, b, c]| (b - a).cross(c - a).length());
        let area = 0.5 * doubled.sum::<f32>();
        println!(
            "{vertices}: {roughness}°, {area} m², {landing}, {resting} at {substeps} substeps"
        );
        assert!(roughness <= 6.2 && area >= 0.9);
        assert!(landing <= 0.1 && resting <= 0.03 && substeps <= 12);
    }
}

#[test]
fn every_preset_folds_smoothly_on_regular_and_irregular_meshes() {
    let mut rig = Rig::new(BACKEND);
    let grid = || Grid::new(Vec2::ONE, UVec2::splat(24));
    let meshes = [grid(), grid().irregular(1)].map(|it| rig.mesh(it.mesh()));
    let mut cloths = Vec::new();
    for &(name, fabric) in sized(Fabric::PRESETS, &Fabric::PRESETS[..1]) {
        for mesh in sized(&meshes[..], &meshes[1..]) {
            let place = Vec3::X * 2.0 * cloths.len() as f32;
            rig.spawn((ClothCollider::sphere(0.25), Transform::from_translation(place)));
            let over = level(0.0).with_translation(place + Vec3::Y * 0.26);
            cloths.push((name, rig.cloth((mesh.clone(), fabric, over))));
        }
    }
    rig.run(sized(150, 75));
    let shapes: Vec<_> =
        cloths.iter().map(|&(name, it)| (name, rig.roughness(it), rig.extent(it).y)).collect();
    println!("{shapes:.2?}");
    assert!(shapes.iter().all(|&(_, roughness, drop)| roughness < 7.5 && drop > 0.3));
}

#[test]
fn a_dropped_sheet_lies_down_and_sleeps() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default());
    scenes::floor(rig.world_mut());
    let (side, vertices) = sized((1.0, 41), (0.4, 11));
    let cloth = rig.cloth((sheet(side, vertices), on_its_edge(side)));
    rig.settle(&[cloth]);
    rig.run(20);
    println!("it stands {} m tall after {} steps", rig.extent(cloth).y, rig.steps());
    assert!(
        rig.extent(cloth).y < 0.16 && *rig.get::<ClothActivity>(cloth) == ClothActivity::Asleep
    );
    assert_eq!(Soup::of(rig.world(), &[cloth]).intersections(), 0);
}

#[test]
fn a_flag_on_an_axis_flutters_in_a_steady_wind_and_never_sleeps() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default());
    rig.settings().wind = Vec3::X * 8.0;
    let flag = rig.cloth(flag(Vec2::new(1.5, 1.0), sized(0.042, 0.1)));
    let mut stretches = rig.stretches(flag, 90);
    let (mut depth, count) = (0.0, sized(40, 8));
    for _ in 0..count {
        stretches.extend(rig.stretches(flag, 10));
        depth += rig.extent(flag).z / count as f32;
        assert!(
            rig.top_speed(flag) > 0.5 && *rig.get::<ClothActivity>(flag) == ClothActivity::Awake
        );
    }
    let cracks = stretches.iter().filter(|&&it| it > 0.1).count();
    println!("{depth} m deep, and stretched by {} at most", greatest(stretches.iter().copied()));
    assert!(depth > 0.1 && 100 * cracks <= stretches.len());
}

#[test]
fn a_flag_on_an_axis_hangs_in_a_calm() {
    let mut rig = Rig::new(BACKEND);
    let flag = rig.cloth(flag(Vec2::new(1.5, 1.0), sized(0.042, 0.125)));
    rig.run(sized(300, 150));
    let middle = center(&rig.positions(flag));
    assert!(middle.x < 0.35 && middle.y < -0.35 && rig.extent(flag).z > 0.05, "{middle}");
}
