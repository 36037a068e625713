//! `tableCloth.obj`, of 14,161 particles. Its small form is a strip of it.

use bevy::prelude::*;
use drape_support::{
    measure::greater,
    model::Model,
    scenes::{self, on_its_edge},
};

use crate::{
    geometry::{depth_inside, triangles_of},
    intersections::Soup,
    rig::*,
};

use super::{
    BACKEND,
    real_meshes::{drape_part, folder, read_part},
    self_collision::closest_layers,
    sized,
};

/// The heights of the table's top and of its feet.
const TOP: f32 = 0.9746;
const FEET: f32 = 0.49;

/// The figures of `drape`, the cloth's particles, and how deep the deepest is in the table.
fn lay_table(friction: f32, seconds: f32) -> (serde_json::Value, Vec<Vec3>, f32) {
    // Three tenths of the strip lie beyond the table's edge.
    let is_kept = |it: Vec3| sized(true, (-0.27..-0.11).contains(&it.x) && it.z.abs() < 0.014);
    // Its end would swing for longer than software Vulkan has time for.
    let damping = sized("", "--damping 6");
    let options =
        format!("--collider table.obj --friction {friction} --seconds {seconds} {damping}");
    let (figures, [_, positions]) = drape_part(("tableCloth.obj", 1.0), is_kept, &options, BACKEND);
    let table = Model::read(&folder().join("table.obj"), None).unwrap().mesh().0;
    let depth = depth_inside(&positions, &triangles_of(&table, default()));
    println!("{figures}, centred on {}, {depth} m inside", center(&positions));
    (figures, positions, depth)
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn rests_on_the_table_at_a_friction_of_0_6() {
    let (figures, positions, depth) = lay_table(0.6, sized(8.0, 1.5));
    assert!(figures["top_speed"].as_f64().unwrap() < 0.01);
    assert!(figures["worst_stretch"].as_f64().unwrap() <= 0.05 && depth <= 0.001);
    let on_top = positions.iter().filter(|it| (it.y - TOP).abs() < 0.01).count();
    assert!(2 * on_top > positions.len(), "{on_top}");
    assert!(positions.iter().any(|it| it.y < TOP - 0.03), "nothing hangs down");
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn slides_off_the_table_at_a_friction_of_0_1() {
    let (_, positions, _) = lay_table(0.1, sized(2.5, 1.5));
    assert!(positions.iter().map(|it| it.y).fold(f32::MIN, greater) < FEET);
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn comes_to_rest_when_dropped_on_its_edge() {
    let mut model = read_part("tableCloth.obj", |it| {
        sized(true, (it.x + 0.13).abs() < 0.014 && it.z.abs() < 0.15)
    });
    let (middle, mut rng) = (center(&model.positions), fastrand::Rng::with_seed(1));
    for position in &mut model.positions {
        let noise = 2.0 * Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 1.0;
        *position = (*position - middle).xzy() + 1e-4 * noise;
    }
    let mut rig = Rig::new(BACKEND);
    scenes::floor(rig.world_mut());
    let mesh = rig.mesh(model.mesh().0);
    // The strip would topple if it were tilted.
    let cloth = rig.cloth((mesh, sized(on_its_edge(0.7), Transform::from_xyz(0.0, 0.2, 0.0))));
    rig.settle(&[cloth]);
    let gap = closest_layers(&rig, cloth);
    println!("rested by step {}, layers {gap} m apart, {:?}", rig.steps(), rig.strain(cloth));
    assert!((0.0007..0.012).contains(&gap) && rig.errors().is_empty());
    assert_eq!(Soup::of(rig.world(), &[cloth]).intersections(), 0);
}
