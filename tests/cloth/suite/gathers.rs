//! A gathered edge hangs a curtain in pleats.

use bevy::prelude::*;
use bevy_drape::prelude::*;

use super::BACKEND;
use crate::{intersections::Soup, rig::*};

#[test]
fn a_gathered_curtain_hangs_unstretched_in_pleats_and_follows_its_rail() {
    let mut rig = Rig::new(BACKEND);
    let rail = rig.spawn(Transform::IDENTITY);
    let cloth = Cloth::sheet(Vec2::new(1.0, 0.4), UVec2::new(26, 9));
    let curtain = rig.cloth((cloth, Pins::edge(Vec3::Y).with_gather(0.5).attached_to(rail)));
    rig.run(60);
    let positions = rig.positions(curtain);
    let (head, middle) = (&positions[..26], &positions[4 * 26..5 * 26]);
    assert!((head[25].x - head[0].x - 0.5).abs() < 0.01 && center(head).x.abs() < 0.01);
    let crests = middle.windows(3).filter(|it| it[1].z > it[0].z.max(it[2].z)).count();
    let (depth, stretch) = (rig.extent(curtain).z, rig.strain(curtain).worst);
    assert!(crests >= 3 && depth > 0.05 && stretch < 0.03, "{crests}, {depth} m, {stretch}");
    assert_eq!((Soup::of(rig.world(), &[curtain]).intersections(), rig.errors()), (0, &[][..]));

    rig.insert(rail, Transform::from_xyz(0.0, 0.01, 0.0));
    rig.run(2);
    let raised: Vec<Vec3> = head.iter().map(|it| it + Vec3::Y * 0.01).collect();
    assert!(furthest_apart(&rig.positions(curtain)[..26], &raised) < 1e-4);
}

#[test]
fn a_running_curtain_can_be_gathered() {
    let mut rig = Rig::new(BACKEND);
    let cloth = Cloth::sheet(Vec2::new(1.0, 0.2), UVec2::new(26, 5));
    let curtain = rig.cloth((cloth, Pins::edge(Vec3::Y)));
    rig.run(5);
    rig.insert(curtain, Pins::edge(Vec3::Y).with_gather(0.4));
    rig.run(45);
    let positions = rig.positions(curtain);
    assert!((positions[25].x - positions[0].x - 0.6).abs() < 0.01, "{:?}", &positions[..26]);
    assert!(rig.strain(curtain).worst < 0.05 && rig.errors().is_empty());
}

#[test]
fn a_gather_that_cannot_be_is_named() {
    let mut rig = Rig::new(BACKEND);
    for (pins, cause) in [
        (Pins::edge(Vec3::Y).with_gather(0.9), "Pins::gather"),
        (Pins::edge(Vec3::Y).with_gather(f32::NAN), "Pins::gather"),
        (Pins::vertices([0]).with_gather(0.5), "along a line"),
        (border(5).with_gather(0.5), "along a line"),
    ] {
        let cloth = rig.cloth((sheet(1.0, 5), pins));
        rig.run(0);
        let error = rig.errors().last().unwrap();
        assert!(
            error.entity == Some(cloth) && error.problem.to_string().contains(cause),
            "{error:?}"
        );
    }
}
