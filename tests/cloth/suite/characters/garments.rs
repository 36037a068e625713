//! Garments of several meshes, with pockets, with thickness, with a body in them, and with morph targets.

use bevy::{
    mesh::morph::{MeshMorphWeights, MorphAttributes, MorphWeights},
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::grid::{Grid, triangle_mesh};

use super::{BACKEND, bodies::Balls, skin::skinned_pose, wardrobe::*};
use crate::rig::*;

/// 5 cm cells from `corner`, to the right and down.
fn panel(corner: Vec3, columns: u32, rows: u32) -> Mesh {
    let size = 0.05 * Vec2::new(columns as f32 - 1.0, 1.0 - rows as f32);
    surface(columns, rows, |uv| corner + (uv * size).extend(0.0)).mesh()
}

fn apron() -> Mesh {
    let button =
        Sphere::new(0.01).mesh().ico(0).unwrap().translated_by(Vec3::new(0.1, -0.2, 0.012));
    merged([panel(Vec3::ZERO, 9, 13), panel(Vec3::new(0.12, -0.32, 0.002), 4, 4), button])
}

#[test]
fn stripes_are_one_cloth_that_tears_and_stops_as_one() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = Vec3::new(1.0, 0.0, 3.0);
    let stripes = [0.0, 0.2].map(|x| rig.world_mut().add_asset::<Mesh>(panel(Vec3::X * x, 5, 9)));
    let second = rig.spawn(Mesh3d(stripes[1].clone()));
    let parts = ClothParts(vec![ClothPart { entity: second, mesh: stripes[1].clone() }]);
    let first = rig.cloth((Cloth::from_mesh(stripes[0].clone()), parts, Pins::edge(Vec3::Y)));
    rig.run(25);
    let (positions, info) = (rig.positions(first), rig.get::<ClothInfo>(first));
    let drawn: Vec<Drawn> = [first, second].into_iter().flat_map(|it| rig.drawn(it)).collect();
    assert!(positions.len() == 81 && drawn.len() == 90 && positions[44].z > 0.1);
    for (vertex, drawn) in (0..).zip(&drawn) {
        let particle = positions[info.particle_of_vertex(vertex).unwrap() as usize];
        let [low, high] = rig.bounds(second);
        assert!(
            drawn.position.distance(particle) < 0.03
                && drawn.position.clamp(low, high) == drawn.position
        );
    }
    for (left, right) in (0..9).map(|row| (&drawn[5 * row + 4], &drawn[45 + 5 * row])) {
        assert!(
            left.position.distance(right.position) < 1e-5 && left.normal.dot(right.normal) > 0.9999
        );
    }

    let [from, to] =
        [-1.0, 1.0].map(|x| [-1.0, 1.0].map(|z| Vec3::new(x, 0.5 * positions[44].y, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    rig.run(0);
    rig.run(25);
    for stripe in [first, second] {
        let (drawn, corners) =
            (rig.drawn_positions(stripe), rig.drawn_mesh(stripe).indices().unwrap());
        let corners: Vec<usize> = corners.iter().collect();
        let edges = corners
            .chunks(3)
            .flat_map(|it| [0, 1, 2].map(|k| drawn[it[k]].distance(drawn[it[(k + 1) % 3]])));
        let longest = greatest(edges);
        assert!(
            drawn.len() > 45 && longest < 0.08,
            "{} vertices, and a face spans {longest} m",
            drawn.len()
        );
    }
    rig.world_mut().entity_mut(first).remove::<Cloth>();
    rig.run(0);
    assert_eq!((&rig.get::<Mesh3d>(second).0, rig.errors()), (&stripes[1], &[][..]));
}

#[test]
fn a_pocket_and_a_button_ride_on_held_cloth_and_loose_sheets_do_not() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = Vec3::Z * 3.0;
    let source = rig.mesh(apron());
    let held = rig.cloth((source.clone(), Pins::edge(Vec3::Y)));
    let loose = rig.cloth((source, Transform::from_xyz(5.0, 0.0, 0.0)));
    rig.run(0);
    let before = rig.drawn_positions(held);
    rig.run(40);
    assert_eq!([held, loose].map(|it| rig.positions(it).len()), [117, 117 + 16 + 12]);
    let after = rig.drawn_positions(held);
    for [rider, beside] in [[117, 6 * 9 + 2], [132, 9 * 9 + 5], [133, 4 * 9 + 2]] {
        let gap = |at: &[Vec3]| at[rider].distance(at[beside]);
        assert!(after[rider].z > 0.04 && (gap(&after) - gap(&before)).abs() < 0.004, "{rider}");
    }
    rig.world_mut().entity_mut(held).remove::<Pins>();
    rig.run(0);
    rig.run(1);
    let dropped = rig.drawn_positions(held);
    assert!(
        !rig.get::<ClothInfo>(held).is_pinned(0) && furthest_apart(&after, &dropped) < 0.05,
        "it goes on as it was"
    );
}

#[test]
fn a_snapshot_that_has_the_pockets_particles_is_restored_whole() {
    let mut rig = Rig::new(BACKEND);
    let source = rig.mesh(apron());
    let cloth = rig.cloth(source);
    rig.run(10);
    rig.insert(cloth, TakeClothSnapshot);
    let mut taken = None;
    rig.wait_until("the snapshot", |world| {
        taken = world.resource_mut::<Messages<ClothSnapshotTaken>>().drain().next();
        taken.is_some()
    })
    .unwrap();
    let saved = rig.positions(cloth);
    let source = rig.get::<Cloth>(cloth).clone();
    let held =
        rig.cloth((source, Pins::edge(Vec3::Y), RestoreClothSnapshot(taken.unwrap().snapshot)));
    (0..2).for_each(|_| rig.run(0));
    assert_eq!((rig.positions(held), rig.errors()), (saved, &[][..]));
}

/// A closed slab of 9×13 vertices a side, 1.5 cm thick. The front's vertices come first.
fn slab() -> Mesh {
    let front = Grid::new(Vec2::new(0.4, 0.6), UVec2::new(9, 13));
    let positions = [0.0075, -0.0075]
        .map(|z| front.positions.iter().map(|it| it.with_z(z)).collect::<Vec<_>>());
    let mut triangles = front.triangles.clone();
    triangles.extend(
        front
            .clone()
            .with_diagonals(|_| false)
            .triangles
            .iter()
            .map(|&[a, b, c]| [a + 117, c + 117, b + 117]),
    );
    let outline = (0..8)
        .chain((0..12).map(|it| 9 * it + 8))
        .chain((109..117).rev())
        .chain((0..13).rev().map(|it| 9 * it));
    let outline: Vec<u32> = outline.collect();
    triangles.extend(
        outline
            .windows(2)
            .flat_map(|it| [[it[0], it[1], it[1] + 117], [it[0], it[1] + 117, it[0] + 117]]),
    );
    triangle_mesh(positions.concat(), &triangles)
}

#[test]
fn a_thick_garment_is_one_sheet_that_keeps_its_sides_apart_until_it_gets_gas() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().wind = Vec3::new(4.0, 0.0, 4.0);
    let source = rig.mesh(slab());
    let thick = rig.cloth((source, Pins::edge(Vec3::Y)));
    // Pleats have two sides that face each other too.
    let pleats = surface(21, 9, |uv| {
        Vec3::new(0.1 * uv.x + 5.0, -0.6 * uv.y, 0.1 * ((20.0 * uv.x).round() % 2.0))
    });
    let pleats = rig.mesh(pleats.mesh());
    let pleats = rig.cloth((pleats, Pins::edge(Vec3::Y)));
    for _ in 0..5 {
        rig.run(10);
        let drawn = rig.drawn(thick);
        for (front, back) in drawn[..117].iter().zip(&drawn[117..]) {
            let across = front.position - back.position;
            assert!((across.length() - 0.015).abs() < 0.003 && across.dot(front.normal) > 0.0);
        }
    }
    assert!(center(&rig.positions(thick)).z > 0.05);
    assert_eq!([thick, pleats].map(|it| rig.positions(it).len()), [117, 189]);
    assert!((rig.get::<ClothInfo>(thick).area() - 0.24).abs() < 1e-3);
    rig.insert(thick, Pressure::new(10.0));
    rig.run(1);
    assert_eq!((rig.positions(thick).len(), rig.errors()), (234, &[][..]));
}

#[test]
fn of_a_body_in_one_mesh_with_its_skirt_only_the_skirt_is_simulated() {
    let mut rig = Rig::new(BACKEND);
    let figure = Skeleton::new(&mut rig, default());
    let (body, skirt) = (chest_and_shins(), skirt([25, 7]));
    // A lid closes the hem.
    let lid = on_joint(tube(Vec3::Y * 0.55, -0.02, [0.27, 0.0], [25, 3]).mesh(), 0);
    let counts = [&body, &skirt, &lid].map(Mesh::count_vertices);
    let mask = (0..counts.iter().sum()).map(|it: usize| f32::from(it < counts[0] + 25));
    let cloth = figure.add_garment(&mut rig, merged([body, skirt, lid]), Pins::painted());
    rig.insert(cloth, PinMask(mask.collect()));
    rig.insert(figure.root, FitClothColliders::default());
    rig.run(1);
    assert_eq!(rig.positions(cloth).len(), 24 * 7);
    let capsules = Balls::of_all(&mut rig);
    let depth = |point: Vec3| greatest(capsules.iter().map(|it| it.depth(point)));
    assert!(depth(Vec3::Y * 1.3) > 0.09 && depth(Vec3::new(0.0, 0.7, 0.2)) < -0.05);

    for step in 1..=20 {
        let turn = Quat::from_rotation_x(-0.04 * step as f32);
        rig.insert(
            figure.skin.joints[2],
            Transform::from_translation(JOINTS[2] - JOINTS[0]).with_rotation(turn),
        );
        rig.frame(rig.timestep().mul_f32(1.3));
    }
    let (drawn, posed) = (rig.drawn_positions(cloth), skinned_pose(&rig, cloth));
    let [low, high] = rig.bounds(cloth);
    assert!(furthest_apart(&drawn[..counts[0]], &posed[..counts[0]]) < 1e-4);
    assert!(drawn.iter().all(|it| it.clamp(low, high) == *it));
    let (of_skirt, of_lid) = drawn[counts[0]..].split_at(counts[1]);
    assert!(furthest_apart(of_skirt, &posed[counts[0]..][..counts[1]]) > 0.08, "the knee lifts it");
    let hem = &of_skirt[counts[1] - 25..];
    assert!(
        furthest_apart(hem, &of_lid[..25]) < 1e-5
            && center(hem).distance(center(&of_lid[50..])) < 0.08
    );
    assert_eq!(rig.errors(), []);
}

#[test]
fn morph_targets_act_on_cloth_and_turn_with_it() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity = Vec3::X * 9.8;
    let bulge = (0..25).map(|it| {
        MorphAttributes::new(Vec3::NEG_Y * 0.04 * f32::from(it == 17), Vec3::ZERO, Vec3::ZERO)
    });
    let source = rig.mesh(panel(Vec3::ZERO, 5, 5).with_morph_targets(bulge.collect()));
    let (node, holder) =
        (rig.spawn(MorphWeights::new(vec![0.0], None).unwrap()), rig.spawn(Transform::default()));
    let cloth = rig.cloth((
        source,
        Pins::edge(Vec3::Y).attached_to(holder),
        MeshMorphWeights::Reference(node),
    ));
    rig.run(0);
    rig.insert(
        holder,
        (Transform::from_rotation(Quat::from_rotation_z(1.57)), ClothTeleport::KeepShape),
    );
    rig.run(2);
    let plain = rig.drawn_positions(cloth);
    let check = |rig: &mut Rig, weight: f32| {
        rig.run(0);
        let mut expected = plain.clone();
        expected[17].x += 0.04 * weight;
        assert!(furthest_apart(&expected, &rig.drawn_positions(cloth)) < 1e-3, "at {weight}");
    };
    for weight in [1.0, 0.0] {
        rig.world_mut().get_mut::<MorphWeights>(node).unwrap().weights_mut()[0] = weight;
        check(&mut rig, weight);
    }
    rig.insert(cloth, MeshMorphWeights::Value { weights: vec![0.5] });
    check(&mut rig, 0.5);
}

#[test]
fn a_thick_plate_off_the_cloth_keeps_to_its_skin_with_both_sides() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity.x = 9.0;
    let figure = Skeleton::new(&mut rig, default());
    let plate = on_joint(slab().translated_by(Vec3::new(0.0, 0.3, 0.6)), 0);
    let mut skirt = skirt([17, 5]);
    skirt.remove_attribute(Mesh::ATTRIBUTE_UV_0);
    let cloth = figure.add_garment(&mut rig, merged([skirt, plate]), Pins::above(1.0));
    rig.run(15);
    let (drawn, posed) = (rig.drawn_positions(cloth), skinned_pose(&rig, cloth));
    assert!(
        furthest_apart(&drawn[..85], &posed[..85]) > 0.05
            && furthest_apart(&drawn[85..], &posed[85..]) < 1e-5
    );
}
