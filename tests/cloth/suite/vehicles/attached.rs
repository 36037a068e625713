//! Entities that are attached to points of cloth.

use bevy::{camera::ScalingMode, core_pipeline::tonemapping::Tonemapping};
use drape_support::headless::HeadlessOptions;

use super::*;

/// Where a test's frame has the flag's mast.
fn mast_at(frame: u32) -> Transform {
    at(0.0, 0.2 * (0.2 * frame as f32).sin(), -6.0 * frame as f32 / 144.0)
}

#[test]
fn a_brooch_and_its_child_follow_a_flapping_flag_and_turn_with_it() {
    let mut rig = Rig::new(BACKEND);
    let mast = rig.spawn((mast_at(0), Visibility::default()));
    let flag = rig.cloth((sheet(0.6, 7), Pins::edge(Vec3::NEG_X).attached_to(mast), ChildOf(mast)));
    let point = ClothPoint::on_triangle(40, Vec3::new(0.2, 0.3, 0.5));
    let brooch = rig.spawn((
        ClothAttachment::new(flag, point),
        Transform::from_scale(Vec3::splat(2.0)),
        ChildOf(mast),
    ));
    let jewel = rig.spawn((at(0.0, 0.0, 0.01), ChildOf(brooch)));
    let hook = ClothAttachment::new(flag, ClothPoint::vertex(48))
        .with_offset(Vec3::NEG_Y * 0.1)
        .with_turning(false);
    let lantern = rig.spawn(hook);
    rig.run(0);
    assert!(rig.get::<GlobalTransform>(brooch).rotation().angle_between(Quat::IDENTITY) < 0.01);
    let (corners, mut gaps) = (rig.get::<ClothInfo>(flag).triangles()[40], Vec::new());
    for frame in 1..=140 {
        rig.insert(mast, mast_at(frame.min(100)));
        // The last frames take no time, and so the GPU's readbacks catch up.
        rig.frame(Duration::from_secs((frame <= 100).into()) / 144);
        let drawn = rig.drawn_positions(flag);
        let [a, b, c] = corners.map(|it| drawn[it as usize]);
        let (point, normal) = (0.2 * a + 0.3 * b + 0.5 * c, (b - a).cross(c - a).normalize());
        let places =
            [brooch, jewel, lantern].map(|it| rig.get::<GlobalTransform>(it).translation());
        gaps.push(furthest_apart(
            &places,
            &[point, point + 0.02 * normal, drawn[48] - Vec3::Y * 0.1],
        ));
    }
    let (worst, mean) = (greatest(gaps.iter().copied()), gaps[..100].iter().sum::<f32>() / 100.0);
    println!("at most {worst} m off, and {mean} m in the mean");
    // On the GPU the entities go by a late readback. The next test shows that their meshes are drawn on the very point.
    assert!(worst < if ON_GPU { 0.15 } else { 1e-4 } && mean < 0.03);
    assert_eq!(rig.get::<Transform>(lantern).rotation, Quat::IDENTITY);

    rig.world_mut().despawn(flag);
    rig.run(1);
    assert!(rig.world().get::<ClothAttachment>(brooch).is_none() && rig.errors().is_empty());
}

#[test]
fn a_lantern_is_rendered_on_its_line_in_the_very_frame_that_the_line_is_struck() {
    let mut rig =
        Rig::with(HeadlessOptions { takes_pictures: true, ..options_for(BACKEND) }, |_| ());
    let points = (0..=10).map(|it| Vec3::new(0.0, 0.5 - 0.08 * it as f32, 0.0));
    let line = rig.cloth((rope(points, |_| 0.01), Pins::vertices([0]), ClothForces::default()));
    let red = StandardMaterial { unlit: true, ..Color::linear_rgb(1.0, 0.0, 0.0).into() };
    let looks = (
        Mesh3d(rig.world_mut().add_asset(Sphere::new(0.05))),
        MeshMaterial3d::<StandardMaterial>(rig.world_mut().add_asset(red)),
    );
    rig.spawn((
        ClothAttachment::new(line, ClothPoint::vertex(10)),
        Visibility::default(),
        children![looks],
    ));
    let lens = OrthographicProjection {
        scaling_mode: ScalingMode::Fixed { width: 1.28, height: 1.28 },
        ..OrthographicProjection::default_3d()
    };
    let black = Camera { clear_color: Color::BLACK.into(), ..default() };
    let camera = rig.spawn((
        Camera3d::default(),
        black,
        Projection::from(lens),
        Tonemapping::None,
        Msaa::Off,
        at(0.0, 0.0, 3.0),
    ));
    let film = rig.film(camera, UVec2::splat(256));
    rig.run(8);
    for push in [4.0, -8.0] {
        let before = rig.drawn_positions(line)[10];
        rig.world_mut().get_mut::<ClothForces>(line).unwrap().apply_impulse(Vec3::X * 0.11 * push);
        let delta = rig.timestep().mul_f32(2.4);
        let image = rig.capture(&film, delta).unwrap();
        let pixels = (0..256 * 256).map(|it| UVec2::new(it % 256, it / 256));
        let reds =
            pixels.filter(|it| image.get_color_at(it.x, it.y).unwrap().to_linear().red > 0.5);
        let reds: Vec<Vec3> = reds
            .map(|it| ((it.as_vec2() - 127.5) * Vec2::new(0.005, -0.005)).extend(0.0))
            .collect();
        let (seen, end) = (center(&reds), rig.drawn_positions(line)[10]);
        println!("the lantern is at {seen}, and the line ends at {end}");
        assert!(end.distance(before) > 0.04 && seen.xy().distance(end.xy()) < 0.003);
    }
}

#[test]
fn a_bad_point_is_reported_and_an_attachment_rides_through_a_tear_and_a_teleport() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth((sheet(0.6, 7), Pins::edge(Vec3::Y), Fabric::COTTON.with_damping(5.0)));
    let [lost, badge] = [49, 45].map(|it| {
        rig.spawn((ClothAttachment::new(cloth, ClothPoint::vertex(it)), at(1.0, 2.0, 3.0)))
    });
    rig.run(2);
    assert!(
        matches!(rig.errors(), [ClothError { entity, problem: ClothProblem::IndexOutOfRange { .. }, .. }] if *entity == Some(lost))
    );
    assert_eq!(rig.get::<Transform>(lost).translation, Vec3::new(1.0, 2.0, 3.0));
    rig.insert(cloth, (at(100.0, 0.0, 0.0), ClothTeleport::KeepShape));
    rig.frame_of(1);
    assert!(rig.get::<Transform>(badge).translation.distance(Vec3::new(100.0, -0.3, 0.0)) < 0.01);
    let [from, to] = [99.0, 101.0].map(|x| [-1.0, 1.0].map(|z| Vec3::new(x, 0.05, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    rig.run(24);
    let (place, hem) = (rig.get::<Transform>(badge).translation, rig.drawn_positions(cloth)[45]);
    assert!(place.y < -0.6 && place.distance(hem) < 0.005, "{place} and {hem}");
}
