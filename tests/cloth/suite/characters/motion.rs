//! How a wearer's motion reaches its cape.

use std::time::Duration;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{grid::Grid, measure::strain_between, scenes::level};

use super::BACKEND;
use crate::rig::*;

/// A wearer at `x`, and its cape. A little noise lets the cape buckle.
fn dress(rig: &mut Rig, x: f32, more: impl Bundle) -> [Entity; 2] {
    let wearer = rig.spawn((Transform::from_xyz(x, 0.0, 0.0), Visibility::default()));
    let cape =
        rig.mesh(Grid::new(Vec2::new(0.6, 1.0), UVec2::new(13, 21)).with_noise(1e-4, 1).mesh());
    [wearer, rig.cloth((cape, Pins::vertices(0..13).attached_to(wearer), ChildOf(wearer), more))]
}

pub fn drawn_stretch(rig: &Rig, cloth: Entity) -> f32 {
    let (rest, triangles) = (
        &rig.get::<ClothParticles>(cloth).positions,
        &rig.get::<ClothConstraints>(cloth).triangles,
    );
    let mut drawn = rest.clone();
    for (vertex, position) in (0..).zip(rig.drawn_positions(cloth)) {
        if let Some(particle) = rig.get::<ClothInfo>(cloth).particle_of_vertex(vertex) {
            drawn[particle as usize] = position;
        }
    }
    strain_between(rest, &drawn, triangles).unwrap().worst
}

fn as_worn(rig: &Rig, [wearer, cape]: [Entity; 2]) -> Vec<Vec3> {
    let undo = rig.get::<Transform>(wearer).compute_affine().as_daffine3().inverse();
    rig.positions(cape).iter().map(|it| undo.transform_point3(it.as_dvec3()).as_vec3()).collect()
}

#[test]
fn at_10_metres_a_second_and_144_hz_pins_are_drawn_on_their_anchors() {
    let mut rig = Rig::new(BACKEND);
    let [wearer, cape] = dress(&mut rig, 0.0, ());
    let hands = [9.7, 10.3].map(|x| rig.spawn(Transform::from_xyz(x, 0.3, 0.0)));
    let pins =
        Pins::vertices([0]).attached_to(hands[0]).and(Pins::vertices([8]).attached_to(hands[1]));
    let towel = rig.cloth((sheet(0.6, 9), pins, Transform::from_xyz(10.0, 0.0, 0.0)));
    rig.run(0);
    let (rest, mut worst) = (rig.get::<ClothParticles>(cape).positions.clone(), 0.0_f32);
    for frame in 1..=200 {
        let time = frame as f32 / 144.0;
        let place = Transform::from_xyz(0.0, 0.05 * (12.0 * time).sin(), 10.0 * time)
            .with_rotation(Quat::from_rotation_y(0.3 * (5.0 * time).sin()));
        rig.insert(wearer, place);
        let grips = [Vec3::new(9.7, 0.3, 0.0), Vec3::new(10.3 - 0.1 * time, 0.3, 0.0)]
            .map(|it| it + Vec3::Z * time * time);
        (0..2).for_each(|k| rig.insert(hands[k], Transform::from_translation(grips[k])));
        rig.frame(Duration::from_secs(1) / 144);
        let (drawn, held) = (rig.drawn_positions(cape), rig.drawn_positions(towel));
        assert!((0..13).all(|it| drawn[it].distance(place * rest[it]) < 1e-3), "frame {frame}");
        assert!(furthest_apart(&[held[0], held[8]], &grips) < 1e-3, "frame {frame}");
        let [low, high] = rig.bounds(cape);
        assert!(drawn.iter().all(|it| it.cmpge(low - 1e-4).all() && it.cmple(high + 1e-4).all()));
        worst = worst.max(drawn_stretch(&rig, cape)).max(drawn_stretch(&rig, towel));
    }
    println!("drawn edges stretched by {worst}");
    assert!(worst < 0.1 && center(&as_worn(&rig, [wearer, cape])).z < -0.2);
}

#[test]
fn a_plunge_at_20_metres_a_second_that_stops_dead_stretches_no_edge_by_a_tenth() {
    let mut rig = Rig::new(BACKEND);
    let [wearer, cape] = dress(&mut rig, 0.0, ());
    rig.run(0);
    let mut worst = 0.0_f32;
    for step in 1..=90 {
        let time = (step as f32 / 60.0).min(0.2);
        rig.insert(wearer, Transform::from_xyz(0.0, -50.0 * time * time, 0.0));
        rig.frame_of(1);
        worst = worst.max(rig.strain(cape).worst).max(drawn_stretch(&rig, cape));
    }
    println!("stretched by {worst}");
    assert!(worst < 0.1 && rig.errors().is_empty());
}

#[test]
fn a_share_of_the_motion_acts_as_that_much_less_motion_does() {
    let mut rig = Rig::new(BACKEND);
    let motion = |linear: f32, angular: f32| {
        ClothMotion::default().with_linear(linear).with_angular(angular)
    };
    // The share, and then how much of the travel and of the turning the wearer does.
    let cases = [
        (motion(1.0, 1.0), [0.0, 0.0]),
        (motion(0.0, 0.0), [1.0, 1.0]),
        (motion(1.0, 1.0), [0.5, 0.0]),
        (motion(0.5, 1.0), [1.0, 0.0]),
        (motion(0.0, 1.0), [1.0, 1.0]),
    ];
    let all: Vec<_> =
        (0..).zip(cases).map(|(index, it)| dress(&mut rig, 5.0 * index as f32, it.0)).collect();
    rig.run(0);
    for step in 1..=40 {
        let time = step as f32 / 60.0;
        for (index, (&[wearer, _], (_, [travel, turning]))) in all.iter().zip(cases).enumerate() {
            let place = Transform::from_xyz(5.0 * index as f32, 0.0, 3.0 * travel * time * time);
            rig.insert(
                wearer,
                place.with_rotation(Quat::from_rotation_y(4.0 * turning * time * time)),
            );
        }
        rig.frame_of(1);
    }
    rig.run(0);
    let shapes: Vec<_> = all.iter().map(|&it| as_worn(&rig, it)).collect();
    let gaps =
        [(0, 1), (2, 3), (0, 2), (0, 4)].map(|(a, b)| furthest_apart(&shapes[a], &shapes[b]));
    println!("{gaps:?}");
    assert!(gaps[0] < 0.02 && gaps[1] < 0.005 && gaps[2] > 0.1 && gaps[3] > 0.1);
}

#[test]
fn each_limit_at_zero_keeps_its_motion_from_the_cloth() {
    let mut rig = Rig::new(BACKEND);
    // The limits, and then how much of the travel and of the turning the wearer does.
    let cases = [
        (ClothMotion::default().with_max_speed(0.0), [1.0, 0.0]),
        (ClothMotion::default().with_max_acceleration(0.0), [1.0, 0.0]),
        (ClothMotion::default().with_max_angular_speed(0.0), [0.0, 1.0]),
        (ClothMotion::default().with_max_angular_acceleration(0.0), [0.0, 1.0]),
        (default(), [1.0, 0.0]),
        (default(), [0.0, 1.0]),
    ];
    let all: Vec<_> =
        (0..).zip(cases).map(|(index, it)| dress(&mut rig, 5.0 * index as f32, it.0)).collect();
    rig.run(0);
    let rest = as_worn(&rig, all[0]);
    for step in 1..=12 {
        let time = step as f32 / 60.0;
        for (index, (&[wearer, _], (_, [travel, turning]))) in all.iter().zip(cases).enumerate() {
            let place = Transform::from_xyz(5.0 * index as f32, 0.0, 2.0 * travel * time);
            rig.insert(wearer, place.with_rotation(Quat::from_rotation_y(3.0 * turning * time)));
        }
        rig.frame_of(1);
    }
    rig.run(0);
    let gaps: Vec<f32> = all.iter().map(|&it| furthest_apart(&as_worn(&rig, it), &rest)).collect();
    assert!(
        gaps[..4].iter().all(|&it| it < 0.015) && gaps[4..].iter().all(|&it| it > 0.08),
        "{gaps:?}"
    );
}

#[test]
fn a_teleport_keeps_or_resets_the_shape_and_gives_no_speed() {
    let mut rig = Rig::new(BACKEND);
    // The capes that are reset would otherwise raise the substeps, and so tighten the others.
    rig.settings().substeps = Some(10);
    let resets = ClothMotion::default().with_on_teleport(ClothTeleport::ResetShape);
    let away = Transform::from_xyz(60.0, 0.0, 80.0)
        .with_rotation(Quat::from_rotation_y(180_f32.to_radians()));
    let near = Transform::from_xyz(0.0, 0.0, 0.8);
    let cases = [
        (default(), away, None, true),
        (default(), Transform::from_rotation(away.rotation), None, true),
        (resets, away, None, false),
        (default(), near, Some(ClothTeleport::KeepShape), true),
        (default(), near, Some(ClothTeleport::ResetShape), false),
    ];
    let all: Vec<_> =
        (0..).zip(cases).map(|(index, it)| dress(&mut rig, 5.0 * index as f32, it.0)).collect();
    for &[wearer, _] in &all {
        rig.spawn((
            ClothCollider::sphere(0.2),
            Transform::from_xyz(0.0, 0.0, 0.21),
            ChildOf(wearer),
        ));
    }
    let bystander =
        rig.cloth((sheet(1.0, 9), Pins::above(0.5), Transform::from_xyz(30.0, 0.0, 40.0)));
    rig.run(0);
    let rest = as_worn(&rig, all[0]);
    all.iter().for_each(|it| rig.insert(it[1], Fabric::default().with_damping(8.0)));
    for step in 1..=15 {
        for &[wearer, _] in &all {
            let ball = rig.get::<Children>(wearer)[1];
            rig.insert(ball, Transform::from_xyz(0.0, 0.0, 0.21 - 0.01 * step as f32));
        }
        rig.run(2);
    }
    rig.settle(&all.iter().map(|it| it[1]).collect::<Vec<_>>());
    all.iter().for_each(|it| rig.insert(it[1], Fabric::default()));
    let before: Vec<_> = all.iter().map(|&it| as_worn(&rig, it)).collect();
    for (&[wearer, _], (_, place, request, _)) in all.iter().zip(cases) {
        let start = rig.get::<Transform>(wearer).translation;
        rig.insert(wearer, place.with_translation(place.translation + start));
        request.into_iter().for_each(|it| rig.insert(wearer, it));
    }
    rig.frame_of(1);
    rig.run(0);
    for ((&worn, before), (.., keeps)) in all.iter().zip(&before).zip(cases) {
        let gap = furthest_apart(&as_worn(&rig, worn), if keeps { before } else { &rest });
        assert!(
            furthest_apart(before, &rest) > 0.1 && gap < 0.001 && rig.top_speed(worn[1]) < 0.01,
            "{worn:?}: {gap}"
        );
        assert!(furthest_apart(&rig.drawn_positions(worn[1]), &rig.positions(worn[1])) < 0.001);
        assert!(rig.world().get::<ClothTeleport>(worn[0]).is_none());
    }
    rig.run(10);
    let speeds = [all[0][1], all[1][1], all[3][1], bystander].map(|it| rig.top_speed(it));
    assert!(greatest(speeds) < 0.01, "{speeds:?}");
}

#[test]
fn a_cloth_settles_on_a_collider_before_it_is_seen_and_others_lose_no_step() {
    let mut rig = Rig::new(BACKEND);
    let falling = rig.cloth((sheet(1.0, 4), UNDAMPED, Transform::from_xyz(9.0, 0.0, 0.0)));
    rig.spawn((
        ClothCollider::plane(),
        ClothLayers::new(2, 2),
        Transform::from_xyz(0.0, -0.6, 0.0),
    ));
    rig.run(9);
    let settles = ClothMotion::default().with_settle_seconds(2.0);
    let cloth = rig.cloth((cape(), settles, ClothLayers::new(2, 2), level(0.0)));
    rig.frame_of(1);
    let drawn = rig.drawn_positions(cloth);
    let lowest = -greatest(drawn.iter().map(|it| -it.y));
    assert!((lowest + 0.6).abs() < 0.005 && center(&drawn).y < -0.35, "{lowest}");
    assert!(rig.bounds(cloth)[0].y <= lowest);
    assert!((center(&rig.drawn_positions(falling)).y + 0.5 * 9.81 * 0.15 * 0.15).abs() < 0.003);
    rig.run(0);
    assert!(rig.steps() == 10 && (rig.velocity(falling).y + 9.81 / 6.0).abs() < 1e-3);
    assert!(rig.top_speed(cloth) < 0.1);
}
