use drape_support::grid::triangle_mesh;

use super::*;

/// Triangles among random points, with whatever faults the seed picks.
fn soup(rng: &mut fastrand::Rng) -> (Mesh, u32) {
    let count = if rng.u8(..8) == 0 { rng.u32(520..700) } else { rng.u32(1..60) };
    let extent = [Vec3::ONE, Vec3::new(1.0, 1.0, 0.0), Vec3::new(1.0, 1e-4, 1e-4), Vec3::X]
        [rng.usize(..7).saturating_sub(3)];
    let scale = [1e-4, 0.02, 0.5, 0.5, 0.5, 30.0][rng.usize(..6)];
    let mut positions: Vec<Vec3> =
        (0..count).map(|_| scale * extent * random_vector(rng)).collect();
    let fault = rng.u8(..16);
    match fault {
        0 => positions[0].x = [f32::NAN, f32::INFINITY, 1e30][rng.usize(..3)],
        1..=3 => positions.iter_mut().for_each(|it| *it = (*it / scale * 2.0).round() * scale),
        _ => {}
    }
    let (reach, has_hub) = ([3, 8, count][rng.usize(..3)], rng.u8(..5) == 0);
    let mut triangles: Vec<[u32; 3]> = (0..rng.u32(0..2 * count))
        .map(|_| {
            let first = rng.u32(..count);
            [
                if has_hub { 0 } else { first },
                (first + rng.u32(..reach)) % count,
                (first + rng.u32(..reach)) % count,
            ]
        })
        .collect();
    match fault {
        4 => triangles.push([0, 0, count]),
        5 => triangles.extend(triangles.clone().iter().map(|&[a, b, c]| [c, b, a])),
        _ => {}
    }
    (triangle_mesh(positions, &triangles), count)
}

#[test]
fn each_triangle_soup_gives_a_working_cloth_or_a_clear_error() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(10);
    rig.settings().wind = Vec3::X;
    let (mut working, mut refused, mut wild) = (0, 0, Vec::new());
    for round in 0..number_from("DRAPE_SEEDS", sized(10, 1)) {
        let spawn = |index: u32| {
            let seed = 20 * round + index;
            let mut rng = fastrand::Rng::with_seed(seed.into());
            let (mesh, count) = soup(&mut rng);
            let (cloth, place) =
                (rig.mesh(mesh), Transform::from_xyz(200.0 * index as f32, 0.0, 0.0));
            let mode = MODES[rng.usize(..if count > 60 { 2 } else { 3 })];
            let pins = if rng.bool() { Pins::vertices([rng.u32(..count)]) } else { default() };
            (seed, rig.cloth((cloth, pins, mode, place)))
        };
        let cloths: Vec<(u32, Entity)> = (0..20).map(spawn).collect();
        rig.run(30);
        for (seed, cloth) in cloths {
            let problems: Vec<&ClothProblem> = rig
                .errors()
                .iter()
                .filter(|it| it.entity == Some(cloth))
                .map(|it| &it.problem)
                .collect();
            if let ClothStatus::Failed(problem) = rig.get::<ClothStatus>(cloth) {
                assert!(
                    problems == [problem] && problem.to_string().contains("; "),
                    "{seed}: {problems:?}"
                );
                refused += 1;
            } else {
                let (rests, positions) =
                    (&rig.get::<ClothParticles>(cloth).positions, rig.positions(cloth));
                let size = greatest(rests.iter().map(|it| it.distance(rests[0])));
                let spread = greatest(positions.iter().map(|it| it.distance(positions[0])));
                if spread > 3.0 * size + 2.0 || problems.contains(&&ClothProblem::BlownUp) {
                    wild.push(format!(
                        "seed {seed}, {:?}: {size} m became {spread}, {problems:?}",
                        rig.get::<SelfCollision>(cloth)
                    ));
                }
                assert!(rig.drawn(cloth).iter().all(|it| it.position.is_finite()), "{seed}");
                working += 1;
            }
            rig.world_mut().despawn(cloth);
        }
    }
    println!("{working} work, and {refused} are refused");
    assert!(wild.is_empty(), "{wild:#?}");
    assert!(2 * working > refused && refused > 0);
}
