//! Cuts, and how all of a cloth follows its new shape.

use bevy::{mesh::VertexAttributeValues, prelude::*};
use bevy_drape::prelude::*;
use drape_support::scenes::{floor, level};

use super::*;
use crate::intersections::Soup;

/// The drawn triangles, with each corner's position in the world and its UV.
fn drawn_faces(rig: &Rig, cloth: Entity) -> Vec<[(Vec3, Vec2); 3]> {
    rig.drawn_faces(cloth).iter().map(|it| it.map(|it| (it.position, it.uv.unwrap()))).collect()
}

fn longest_edge(faces: &[[(Vec3, Vec2); 3]]) -> f32 {
    greatest(faces.iter().flat_map(|it| [0, 1, 2].map(|k| it[k].0.distance(it[(k + 1) % 3].0))))
}

#[test]
fn the_lower_half_of_a_tethered_sheet_falls_freely_and_is_drawn_so() {
    let mut rig = plain_rig();
    let guide = ClothGuide::default().with_max_distance(0.1);
    let [cloth, guided, spared] = [0.0, 1.0, 2.0].map(|z| {
        rig.cloth((sheet(1.0, 21), Pins::above(0.5), UNDAMPED, Transform::from_xyz(0.0, 0.0, z)))
    });
    rig.insert(guided, guide);
    rig.run(10);
    let whole = drawn_faces(&rig, cloth);
    for it in [cloth, guided] {
        let [from, to] = [-1.0, 1.0].map(|x| Ray3d::new(Vec3::new(x, 0.003, 5.0), Dir3::NEG_Z));
        rig.world_mut().write_message(ClothCut::between_rays(from, to, 10.0).only(it));
    }
    rig.run(30);
    let [tear, _] = tears(&rig) else { panic!("{:?}", tears(&rig)) };
    assert!(tear.is_cut && (tear.length - 1.0).abs() < 1e-4 && tear.position.y.abs() < 0.01);
    assert_eq!(rig.positions(spared).len(), 441);

    let mass = Fabric::COTTON.density;
    for cloth in [cloth, guided] {
        assert!((momentum(&rig, cloth).y / (-0.5 * mass * 9.81 * 0.5) - 1.0).abs() < 0.01);
        for (rest, now) in
            rests(&rig, cloth).iter().zip(rig.positions(cloth)).filter(|it| it.0.y.abs() > 0.01)
        {
            let fall = if rest.y < 0.0 { 0.5 * 9.81 * 0.25 } else { 0.0 };
            assert!((rest.y - now.y - fall).abs() < 0.01);
        }
    }

    // A paused cloth is drawn as its last step ended.
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    rig.run(0);
    let torn = drawn_faces(&rig, cloth);
    assert_eq!(torn.len(), whole.len());
    for ((now, before), particles) in torn.iter().zip(&whole).zip(rig.triangles(cloth)) {
        assert!((0..3).all(|k| now[k].1 == before[k].1 && now[k].0.distance(particles[k]) < 1e-5));
    }
    assert!(rig.drawn(cloth).iter().all(|it| it.normal.z > 0.99 && it.tangent.unwrap().x > 0.99));
}

#[test]
fn a_hundred_random_cuts_keep_mass_and_area_and_leave_no_sliver() {
    let mut rig = plain_rig();
    let size = sized(48, 16);
    // It has no pins and no floor, so that its momentum tells its mass.
    rig.settings().gravity = Vec3::ZERO;
    let cloth = rig.cloth((sheet(1.0, size), UNDAMPED, SelfCollision::Off));
    let hung = rig.cloth((sheet(1.0, size), Pins::above(0.5), Transform::from_xyz(0.0, 0.0, -3.0)));
    rig.run(0);
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..100 {
        let start = Vec2::new(rng.f32(), rng.f32()) - 0.5;
        cut(&mut rig, start, start + Vec2::from_angle(6.3 * rng.f32()) * 0.5 * rng.f32());
        rig.frame_of(1);
    }
    let (push, count) = (Vec3::new(0.0, 0.0, 0.05), rig.get::<ClothInfo>(cloth).triangles().len());
    for triangle in (0..count as u32).step_by(10) {
        let point = ClothPoint::on_triangle(triangle, Vec3::ONE / 3.0);
        let share = (count.div_ceil(10) as f32).recip();
        rig.world_mut()
            .get_mut::<ClothForces>(cloth)
            .unwrap()
            .apply_impulse_at(point, push * share);
    }
    rig.run(5);
    assert!(
        momentum(&rig, cloth).distance(push) < 0.002 * push.length(),
        "{}",
        momentum(&rig, cloth)
    );

    rig.settings().gravity = Vec3::Y * -9.81;
    rig.run(40);
    for cloth in [cloth, hung] {
        let (rests, triangles) = (rests(&rig, cloth), rig.get::<ClothInfo>(cloth).triangles());
        let area: f32 = triangles.iter().map(|it| area_of(it.map(|it| rests[it as usize]))).sum();
        let covered: f32 = rig.triangles(cloth).into_iter().map(area_of).sum();
        let (worst, particles) = (rig.strain(cloth).worst, rig.positions(cloth).len());
        println!("{particles} particles cover {covered} m², stretched by {worst}");
        assert!(
            particles as u32 > size * size + 10 * size && count as u32 == 2 * (size - 1).pow(2)
        );
        assert!((area - 1.0).abs() < 1e-3 && (0.9..1.01).contains(&covered) && worst < 0.25);
        // The sheet's UVs are its metres at rest, and slide with the lips. A lip may fold away from its triangle.
        let excess = |[a, b]: [(Vec3, Vec2); 2]| a.0.distance(b.0) - 1.25 * a.1.distance(b.1);
        let faces = drawn_faces(&rig, cloth);
        let edges = faces.iter().flat_map(|it| [0, 1, 2].map(|k| [it[k], it[(k + 1) % 3]]));
        let cells = greatest(edges.map(excess)) * (size - 1) as f32;
        assert!(cells < 1.0, "an edge is drawn {cells} cells too long");
    }
}

#[test]
fn a_cut_frees_the_bending_across_it_and_strokes_join_up() {
    let mut rig = plain_rig();
    let stiff = Fabric::default().with_bending(0.02).with_damping(5.0);
    let clamp = Pins::above(0.1);
    let [cloth, whole] = [0.0, 2.0].map(|x| {
        rig.cloth((sheet(0.3, 7), clamp.clone(), stiff, level(0.0).with_translation(Vec3::X * x)))
    });
    rig.run(0);
    // Each stroke crosses one edge of the row past the clamp, but for the two at the sides.
    for edge in 1..5 {
        let [from, to] = [edge, edge + 1]
            .map(|it| [-1.0, 1.0].map(|y| Vec3::new(0.05 * it as f32 - 0.15, y, -0.049)));
        rig.world_mut().write_message(ClothCut::stroke(from, to));
        rig.run(0);
    }
    assert_eq!((tears(&rig).len(), rig.positions(cloth).len()), (4, 49 + 3));
    rig.run(90);
    let [sag, whole_sag] = [cloth, whole].map(|it| -rig.positions(it)[45].y);
    println!("it sags {sag} m, and {whole_sag} m when whole");
    assert!(sag > 1.4 * whole_sag && whole_sag > 0.005);
}

#[test]
fn the_pieces_collide_with_each_other_but_do_not_spring_apart() {
    for mode in MODES {
        let mut rig = rig_for_any_mode();
        floor(rig.world_mut());
        let cloth = rig.cloth((sheet(0.4, 11), mode, level(0.003)));
        rig.run(2);
        cut(&mut rig, Vec2::new(0.002, -1.0), Vec2::new(0.002, 1.0));
        let before = rig.positions(cloth);
        rig.run(10);
        assert!(before.len() == 132 && furthest_apart(&before, &rig.positions(cloth)) < 1e-3);

        // The right half is lifted over the left one, and dropped.
        let hands = [10, 120].map(|vertex| {
            (before[vertex as usize], rig.spawn(ClothGrab::new(cloth, ClothPoint::vertex(vertex))))
        });
        for frame in 0..=24 {
            let (rise, shift) =
                ((frame as f32 / 8.0).min(1.0), ((frame - 10) as f32 / 6.0).clamp(0.0, 1.0));
            hands.iter().for_each(|it| {
                rig.insert(
                    it.1,
                    Transform::from_translation(it.0 + Vec3::new(-0.3 * shift, 0.3 * rise, 0.0)),
                )
            });
            rig.frame_of(3);
        }
        hands.iter().for_each(|it| _ = rig.world_mut().despawn(it.1));
        rig.run(50);
        let (rests, now) = (rests(&rig, cloth), rig.positions(cloth));
        let over: Vec<Vec3> = (0..121)
            .filter(|&it| {
                rests[it].x > 0.03 && (-0.17..-0.01).contains(&now[it].x) && now[it].z.abs() < 0.15
            })
            .map(|it| now[it])
            .collect();
        println!("{mode:?}: {over:.3?} lie over");
        assert!(over.len() > 10 && over.iter().all(|it| it.y > 0.004));
        if mode == SelfCollision::Surface {
            assert_eq!(
                (Soup::of(rig.world(), &[cloth]).intersections(), rig.errors()),
                (0, &[][..])
            );
        }
    }
}

#[test]
fn a_two_sided_mesh_a_detail_mesh_and_a_rope_open_too() {
    let mut rig = plain_rig();
    let grid =
        |vertices: u32| drape_support::grid::Grid::new(Vec2::ONE, UVec2::splat(vertices)).mesh();
    let mut two_sided = grid(9).with_inserted_attribute(
        Mesh::ATTRIBUTE_COLOR,
        VertexAttributeValues::Float32x4(vec![[0.5; 4]; 81]),
    );
    two_sided.merge(&two_sided.clone().with_inverted_winding().unwrap()).unwrap();
    let two_sided = rig.mesh(two_sided);
    let two_sided = rig.cloth((two_sided, Pins::above(0.5), UNDAMPED));
    let detail = ClothDetail::drawn_as(rig.world_mut().add_asset(grid(30)));
    let detailed = rig.cloth((
        sheet(1.0, 9),
        detail,
        Pins::above(0.5),
        UNDAMPED,
        Transform::from_xyz(0.0, 0.0, 1.0),
    ));
    let rope = rig.cloth((
        ClothParticles::new((0..10).map(|it| Vec3::new(0.0, 0.45 - 0.1 * it as f32, 2.0)))
            .with_mass_each(0.01),
        ClothConstraints::from_links((0..9).map(|it| Link::new(it, it + 1))),
        Pins::vertices([0]),
        UNDAMPED,
    ));
    rig.run(2);
    cut(&mut rig, Vec2::new(-1.0, -0.2), Vec2::new(1.0, 0.2));
    rig.run(30);
    for (cloth, faces, cell) in
        [(two_sided, 9 * 4 * 64, 1.0 / 24.0), (detailed, 2 * 29 * 29, 1.0 / 29.0)]
    {
        let drawn = drawn_faces(&rig, cloth);

        assert!(drawn.len() == faces && longest_edge(&drawn) < 2.5 * cell);
        assert!(drawn.iter().any(|it| it[0].0.y < -1.5));
    }
    let (positions, ends) = (
        rig.drawn_positions(rope),
        rig.drawn_mesh(rope).indices().unwrap().iter().collect::<Vec<_>>(),
    );
    assert!(
        ends.chunks(2).all(|it| (positions[it[0]].distance(positions[it[1]]) - 0.1).abs() < 0.002)
    );
    assert!(ends.len() == 18 && positions[9].y < -1.5 && positions[3].y > 0.1);

    rig.insert(detailed, sheet(1.0, 9));
    rig.run(0);
    assert_eq!(rig.positions(detailed).len(), 81, "a restart mends it");
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_cut_beside_the_pins_frees_the_piece_and_its_wearer_leaves_it_behind() {
    let mut rig = plain_rig();
    let walker = rig.spawn(Transform::IDENTITY);
    let motion = ClothMotion::default().with_linear(0.0);
    let pins = Pins::above(0.5).attached_to(walker);
    let cloth = rig.cloth((sheet(1.0, 9), pins, motion, UNDAMPED, SelfCollision::Off));
    rig.run(2);
    cut(&mut rig, Vec2::new(-1.0, 0.44), Vec2::new(1.0, 0.44));
    for frame in 1..=20 {
        let jump = if frame > 10 { 50.0 } else { 0.0 };
        rig.insert(walker, Transform::from_xyz(jump, 0.0, 0.2 * frame as f32));
        rig.frame_of(1);
    }
    rig.run(0);
    for positions in [rig.positions(cloth), rig.drawn_positions(cloth)] {
        let (hem, pin) = (positions[76], greatest(positions.iter().map(|it| it.x)));
        assert!(
            hem.xz().length() < 1e-3 && hem.y < -0.95 && (pin - 50.5).abs() < 0.01,
            "{hem}, {pin}"
        );
    }

    rig.world_mut().get_mut::<ClothForces>(cloth).unwrap().apply_impulse(Vec3::NEG_Y * 1.0);
    rig.run(2);
    assert!(rig.get::<ClothReadback>(cloth).velocities()[76].y < -8.0);
}

#[test]
fn a_shred_that_is_all_lips_lands_on_its_own_cloth() {
    let mut rig = plain_rig();
    // A pinned floor, a wall and a roof, from which a strip of one cell is cut.
    let mut grid = drape_support::grid::Grid::new(Vec2::new(0.72, 0.16), UVec2::new(19, 5));
    for it in &mut grid.positions {
        *it = Vec3::new((it.x.abs() - 0.08).max(0.0), (it.x + 0.08).clamp(0.0, 0.16), it.y);
    }
    let mesh = rig.mesh(grid.mesh());
    let [floor, wall] = [Vec3::new(1.0, 0.001, 1.0), Vec3::new(0.001, 1.0, 1.0)];
    let cloth =
        rig.cloth((mesh, Pins::inside(-Vec3::ONE, floor).and(Pins::inside(-Vec3::ONE, wall))));
    rig.run(0);
    for x in [0.122, 0.162] {
        cut(&mut rig, Vec2::new(x, 0.1), Vec2::new(x, 0.3));
    }
    rig.run(30);
    let positions = rig.positions(cloth);
    assert!(positions.len() == 105 && positions.iter().all(|it| it.y > -1e-3), "{positions:.3?}");
}
