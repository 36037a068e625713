//! Fabrics against the drape that their figures predict.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{scenes::level, theory::*};

use super::{BACKEND, sized};
use crate::rig::*;

/// Γ, and the heavy elastica's angle.
pub const ELASTICA: [(f32, f32); 5] =
    [(2.0, 13.9), (4.0, 25.5), (8.0, 41.5), (16.0, 57.4), (32.0, 69.5)];

pub fn check_cantilevers(table: &[(f32, f32)], cells: u32, substeps: u32) {
    let fabrics: Vec<Fabric> = table.iter().map(|it| fabric_of_gamma(it.0)).collect();
    let angles =
        cantilever_angles(&mut Rig::new(BACKEND), &fabrics, (1.0, cells), Some(substeps)).unwrap();
    println!("{table:?} on {CANTILEVER_MESHES:?}: {angles:?}");
    for (&(gamma, right), angles) in table.iter().zip(angles) {
        assert!((elastica_angle(gamma) - right).abs() < 0.1, "{}", elastica_angle(gamma));
        assert!(angles.iter().all(|angle| (angle - right).abs() < 3.0), "Γ = {gamma}: {angles:?}");
    }
}

#[test]
fn a_cantilever_droops_as_the_heavy_elastica_does() {
    let (table, cells, substeps) = sized((&ELASTICA[..], 16, 100), (&ELASTICA[2..3], 10, 40));
    check_cantilevers(table, cells, substeps);
}

#[test]
fn by_default_silk_droops_more_than_denim_and_denim_more_than_leather() {
    let fabrics = [Fabric::SILK, Fabric::DENIM, Fabric::LEATHER];
    let angles = cantilever_angles(&mut Rig::new(BACKEND), &fabrics, (0.08, 4), None).unwrap();
    println!("{angles:?}");
    for (limper, stiffer) in angles.iter().zip(&angles[1..]) {
        assert!((0..3).all(|mesh| limper[mesh] > stiffer[mesh] + 10.0), "{angles:?}");
    }
}

#[test]
fn by_default_a_stiff_fabric_on_a_fine_mesh_droops_as_theory_has_it_and_cotton_costs_no_more() {
    let mut rig = Rig::new(BACKEND);
    let (leather, length) = (Fabric::LEATHER, 0.08_f32);
    let cloths = [(leather, length), (Fabric::COTTON, 0.03)].map(|(fabric, size)| {
        rig.cloth((sheet(size, 9), fabric, Pins::edge(Vec3::Y), SelfCollision::Off))
    });
    rig.run(2);
    // `fabrics.md` has the formula, which gives leather 31.3.
    assert_eq!(cloths.map(|it| rig.get::<ClothReadback>(it).substeps()), [32, 10]);
    cloths.into_iter().for_each(|it| _ = rig.world_mut().despawn(it));

    if sized(true, false) {
        let angles = cantilever_angles(&mut rig, &[leather], (length, 8), None).unwrap()[0];
        let right = elastica_angle(leather.density * G * length.powi(3) / leather.bending);
        assert!(angles.iter().all(|it| (it - right).abs() < 3.0), "{angles:?} for {right}");
    }
}

#[test]
fn a_hanging_strip_lengthens_by_its_stiffness_along_warp_or_weft() {
    let mut rig = Rig::new(BACKEND);
    for (cells, substeps) in [(12, 10), (12, 40), (40, 10), (40, 40)] {
        let pairs = strip_lengthening(&mut rig, cells, substeps).unwrap();
        println!("{cells} cells, {substeps} substeps: {pairs:?}");
        assert!(pairs.iter().all(|[found, right]| (found / right - 1.0).abs() < 0.05), "{pairs:?}");
    }
}

#[test]
fn a_limp_ribbon_hangs_as_a_catenary() {
    let [sag, right] = ribbon_sag(&mut Rig::new(BACKEND), 20, 10).unwrap();
    println!("{sag} m for {right}");
    assert!((sag / right - 1.0).abs() < 0.01, "{sag} is not {right}");
}

#[test]
fn a_new_fabric_applies_without_a_restart() {
    let mut rig = Rig::new(BACKEND);
    let stiff = Fabric::default().with_damping(8.0);
    let strip = rig.cloth((
        Cloth::sheet(Vec2::new(0.2, 1.0), UVec2::new(3, 11)),
        Pins::above(0.5),
        stiff,
        level(0.5),
    ));
    rig.run(400);
    let hem = |rig: &Rig| center(&rig.positions(strip)[30..]);
    let before = hem(&rig);
    rig.insert(strip, KNIT.with_damping(8.0));
    rig.run(1);
    assert!(before.y < -0.49 && hem(&rig).distance(before) < 0.01);
    rig.run(120);
    let lengthening = KNIT.density * G / (2.0 * KNIT.warp_stiffness);
    assert!((before.y - hem(&rig).y - lengthening).abs() < 0.002, "{}", hem(&rig));
}

#[test]
fn every_preset_is_found_by_name_and_hangs_still() {
    let mut rig = Rig::new(BACKEND);
    let side = sized(8, 5);
    let names = ["Silk", "cotton", "DENIM", "wool", "leather", "canvas", " rubber"];
    let cloths = (0..).zip(names).map(|(index, name)| {
        let place = level(0.0).with_translation(Vec3::X * index as f32);
        rig.cloth((
            sheet(0.3, side),
            Pins::vertices([0, side - 1]),
            Fabric::named(name).unwrap(),
            place,
        ))
    });
    let cloths: Vec<Entity> = cloths.collect();
    rig.settle(&cloths);
    assert!(
        cloths
            .iter()
            .all(|&it| rig.strain(it).worst < 0.03 && center(&rig.positions(it)).y < -0.14)
    );
    assert!(rig.errors().is_empty() && Fabric::named("velvet").is_none());
}
