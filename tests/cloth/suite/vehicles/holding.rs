//! No body passes through cloth for being fast or heavy, and ropes keep their length.

use super::*;

#[test]
fn no_shot_of_up_to_40_metres_a_second_passes_through_canvas() {
    let mut rng = fastrand::Rng::with_seed(21);
    let (rounds, per_round) = (sized(10, 1), sized(10, 3));
    let (mut passed, mut deepest, mut fastest) = (Vec::new(), 0.0_f32, 0.0_f32);
    for round in 0..rounds {
        // A push that is late leaves a tumbling body's proxy whole turns ahead of it.
        let per_frame = [3, USUAL][round % 2];
        let mut rig = avian_rig();
        let shots: Vec<_> = (0..per_round)
            .map(|index| {
                let middle = Vec3::X * 30.0 * index as f32;
                rig.cloth((
                    sheet(1.5, 31),
                    border(31),
                    Fabric::CANVAS,
                    Transform::from_translation(middle),
                ));
                let mut within = |half: f32| half * (2.0 * rng.f32() - 1.0);
                let (speed, target) = (
                    if index == 0 { 40.0 } else { 22.5 + within(17.5) },
                    Vec3::new(within(0.5), within(0.5), 0.0),
                );
                let way = Vec3::new(within(0.4), within(0.4), -1.0).normalize();
                // A football, a cricket ball, a medicine ball, a brick and a skittle.
                let (shape, mass) = match rng.usize(..5) {
                    0 => (Collider::sphere(0.11), 0.43),
                    1 => (Collider::sphere(0.036), 0.16),
                    2 => (Collider::sphere(0.15), 3.0),
                    3 => (Collider::cuboid(0.2, 0.1, 0.06), 2.0),
                    _ => (Collider::capsule(0.05, 0.25), 1.0),
                };
                let start =
                    Transform::from_translation(middle + target - way * (0.3 + 0.08 * speed));
                let flight = (GravityScale(0.0), LinearVelocity(speed * way), start);
                (rig.spawn((RigidBody::Dynamic, shape, Mass(mass), flight)), speed, mass)
            })
            .collect();
        rig.run(0);
        for _ in 0..sized(60, 30) / per_frame {
            rig.frame_of(per_frame);
            deepest = deepest.max(greatest(shots.iter().map(|it| -rig.get::<Position>(it.0).z)));
        }
        for (body, speed, mass) in shots {
            let (place, velocity) =
                (rig.get::<Position>(body).0, rig.get::<LinearVelocity>(body).0);
            fastest = fastest.max(velocity.length() / speed);
            passed.extend((place.z < -0.3).then_some((speed, mass, place.z, velocity.z)));
        }
    }
    println!("at most {deepest} m deep, and leaving at {fastest} of the speed; passed: {passed:?}");
    assert!(passed.is_empty() && fastest < 1.0);
}

#[test]
fn cloth_and_a_ropes_loop_bear_bodies_of_hundreds_of_times_their_weight() {
    let mut rig = avian_rig();
    let side = sized(21, 11);
    let mut loads = Vec::new();
    for (fabric, shape, mass) in [
        (Fabric::CANVAS, Collider::sphere(0.15), 200.0),
        (Fabric::CANVAS, Collider::cuboid(0.3, 0.3, 0.3), 200.0),
        (Fabric::SILK, Collider::sphere(0.15), 20.0),
        (Fabric::CANVAS, Collider::sphere(0.3), 2000.0),
    ] {
        let middle = Vec3::X * 10.0 * loads.len() as f32;
        let cloth = rig.cloth((
            sheet(1.0, side),
            border(side),
            fabric,
            level(0.0).with_translation(middle),
        ));
        let height = 0.01 + shape.aabb(Vec3::ZERO, Quat::IDENTITY).max.y;
        let place = Transform::from_translation(middle + Vec3::new(0.02, height, 0.01));
        loads.push((cloth, rig.spawn((RigidBody::Dynamic, shape, Mass(mass), place))));
    }
    // A log in a sling, which weighs 100 g.
    let bend = |it: i32| {
        Vec3::new(
            -10.0 + 0.3 * (it as f32 * 0.157).sin(),
            0.3 - 0.3 * (it as f32 * 0.157).cos(),
            0.0,
        )
    };
    let sling = rig.cloth((rope((-10..=10).map(bend), |_| 0.005), Pins::vertices([0, 20])));
    let log = (
        Collider::capsule_endpoints(0.12, Vec3::NEG_Z, Vec3::Z),
        LockedAxes::ROTATION_LOCKED,
        Mass(20.0),
    );
    loads.push((sling, rig.spawn((RigidBody::Dynamic, log, at(-10.0, 0.13, 0.0)))));
    rig.run(0);
    let rest_length = length_of(&rig.positions(sling));
    play(&mut rig, sized(180, 90), USUAL);
    let heights: Vec<f32> = loads.iter().map(|it| rig.get::<Position>(it.1).y).collect();
    let stretches: Vec<f32> = loads[..4].iter().map(|it| rig.strain(it.0).worst).collect();
    let lengthening = length_of(&rig.positions(sling)) / rest_length - 1.0;
    println!("at {heights:?} m, stretched by {stretches:?}; the sling is {lengthening} longer");
    assert!(heights.iter().all(|&it| it > -0.35) && lengthening < 0.03);
}

#[test]
fn a_rope_over_a_bar_keeps_its_length_under_200_times_its_weight_and_runs_as_atwood_found() {
    let mut rig = Rig::new(BACKEND);
    let (radius, arc) = (0.102_f32, 0.102 * std::f32::consts::FRAC_PI_2);
    // Each rope is 2 m long and weighs 200 g. Its links, and the kg on its two ends:
    let cases =
        [(40, [20.0, 20.0]), (sized(100, 60), [20.0, 20.0]), (40, [1.0, 1.0]), (40, [10.5, 9.5])];
    let ropes: Vec<Entity> = (0..)
        .zip(cases)
        .map(|(index, (links, weights))| {
            let place = at(5.0 * index as f32, 0.0, 0.0);
            let bar = ClothCollider::capsule(0.1, 2.0).with_friction(if weights[0] == weights[1] {
                0.3
            } else {
                0.0
            });
            rig.spawn((
                bar,
                place.with_rotation(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)),
            ));
            let points = (0..=links).map(|it| 2.0 * it as f32 / links as f32 - 1.0).map(|along| {
                match along.abs() < arc {
                    true => radius * Vec3::new((along / radius).sin(), (along / radius).cos(), 0.0),
                    false => Vec3::new(radius.copysign(along), arc - along.abs(), 0.0),
                }
            });
            let mass_of = move |it: usize| {
                if it.is_multiple_of(links) { weights[it / links] } else { 0.2 / links as f32 }
            };
            rig.cloth((rope(points, mass_of), UNDAMPED, place))
        })
        .collect();
    rig.run(0);
    let rest: Vec<f32> = ropes.iter().map(|&it| length_of(&rig.positions(it))).collect();
    let mut longest = [0.0_f32; 4];
    for _ in 0..15 {
        rig.run(4);
        (0..4).for_each(|it| {
            longest[it] = longest[it].max(length_of(&rig.positions(ropes[it])) / rest[it] - 1.0)
        });
    }
    let ends = rig.positions(ropes[3]);
    let (run, by_atwood) = (0.5 * (ends[40].y - ends[0].y), 0.5 * 9.81 / 20.2);
    println!("at most {longest:?} longer; ran {run} m in a second, where Atwood has {by_atwood}");
    assert!(greatest(longest) < 0.03 && (run / by_atwood - 1.0).abs() < 0.15);
    assert!(ropes.iter().all(|&it| rig.positions(it).iter().any(|it| it.y > 0.09)));
}

#[test]
fn a_collider_that_avian_makes_from_a_cloths_mesh_leaves_it_alone() {
    for constructor in
        [ColliderConstructor::TrimeshFromMesh, ColliderConstructor::ConvexHullFromMesh]
    {
        let mut rig = avian_rig();
        // A bag, which its own shape at rest would hold up.
        let mesh = Sphere::new(0.2).mesh().ico(1).unwrap();
        let cloths = [(0.0, true), (9.0, false)].map(|(x, has_colliders)| {
            let scene = rig.spawn((RigidBody::Static, at(x, 0.0, 0.0), Visibility::default()));
            let handle = rig.world_mut().add_asset(mesh.clone());
            let cloth =
                rig.cloth((Cloth::from_mesh(handle.clone()), Mesh3d(handle), ChildOf(scene)));
            let floor = Mesh3d(rig.world_mut().add_asset(Cuboid::new(2.0, 0.2, 2.0)));
            let floor = rig.spawn((floor, at(0.0, -0.7, 0.0), ChildOf(scene)));
            match has_colliders {
                true => rig.insert(scene, ColliderConstructorHierarchy::new(constructor.clone())),
                false => rig.insert(floor, ClothCollider::mesh()),
            }
            cloth
        });
        rig.run(60);
        assert!(rig.world().get::<Collider>(cloths[0]).is_some());
        let heights = cloths.map(|it| center(&rig.positions(it)).y);
        assert!(
            (heights[0] - heights[1]).abs() < 0.03 && (-0.6..-0.35).contains(&heights[0]),
            "{heights:?}"
        );
    }
}

#[test]
fn a_light_body_under_a_heavy_one_and_a_heavy_one_on_a_joint_are_borne() {
    let mut rig = avian_rig();
    let side = sized(21, 11);
    let cases = [(1.0, false), (10.0, false), (60.0, false), (1.0, true), (60.0, true)];
    let bodies: Vec<[Entity; 2]> = (0..)
        .zip(cases)
        .map(|(index, (mass, is_jointed))| {
            let x = 10.0 * index as f32;
            rig.cloth((
                sheet(1.5, side),
                border(side),
                Fabric::CANVAS,
                level(0.0).with_translation(Vec3::X * x),
            ));
            let pallet = rig.spawn((
                RigidBody::Dynamic,
                Collider::cuboid(0.6, 0.1, 0.6),
                Mass(1.0),
                at(x, 0.055, 0.0),
            ));
            let load = rig.spawn((
                RigidBody::Dynamic,
                Collider::cuboid(0.3, 0.2, 0.3),
                Mass(mass),
                at(x, 0.206, 0.0),
            ));
            if is_jointed {
                rig.spawn((
                    FixedJoint::new(pallet, load).with_local_anchor1(Vec3::Y * 0.151),
                    JointCollisionDisabled,
                ));
            }
            [pallet, load]
        })
        .collect();
    let mut lowest = [0.0_f32; 5];
    rig.run(0);
    for _ in 0..sized(240, 120) / USUAL {
        rig.frame_of(USUAL);
        (0..5).for_each(|it| lowest[it] = lowest[it].min(rig.get::<Position>(bodies[it][0]).y));
    }
    let heights: Vec<[f32; 2]> =
        bodies.iter().map(|it| it.map(|it| rig.get::<Position>(it).y)).collect();
    println!("down to {lowest:?}, and at last at {heights:?}");
    assert!(
        lowest.iter().all(|&it| it > -0.3)
            && heights.iter().all(|it| (it[1] - it[0] - 0.15).abs() < 0.03)
    );
}
