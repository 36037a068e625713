use bevy::prelude::*;
use bevy_drape::{inspector::*, prelude::*};
use drape_support::grid::Grid;

use super::desk;
use crate::{desk::Desk, rig::*};

/// Which particles end up within `distance` of `rests`, in a wind.
fn kept_within(desk: &mut Desk, cloth: Entity, rests: &[Vec3], distance: f32) -> Vec<bool> {
    desk.settings().wind = Vec3::Z * 6.0;
    desk.run(30);
    desk.positions(cloth).iter().zip(rests).map(|(a, b)| a.distance(*b) <= distance).collect()
}

#[test]
fn the_brush_pins_and_unpins_what_it_covers_and_each_stroke_is_undone() {
    let (mut desk, _folder) = desk();
    let rail = desk.spawn(Transform::default());
    let original = Pins::above(0.5).attached_to(rail);
    let cloth = desk.spawn((sheet(1.0, 11), original.clone(), SelfCollision::Off));
    desk.settings().substeps = Some(10);
    desk.run(2);
    desk.idle(2);
    let rests = desk.get::<ClothParticles>(cloth).positions.clone();

    // The mouse jumps 0.6 m in a frame, and the stroke has no gap.
    desk.click("Pin");
    desk.inspector().brush_radius = 0.07;
    desk.stroke(&[Vec3::new(-0.3, -0.3, 0.0), Vec3::new(0.3, -0.3, 0.0)]);
    let is_painted = |it: &Vec3| (it.y + 0.3).abs() < 0.01 && it.x.abs() < 0.35;
    let held: Vec<bool> = rests.iter().map(|it| is_painted(it) || it.y > 0.49).collect();
    assert_eq!(kept_within(&mut desk, cloth, &rests, 1e-4), held);
    let painted = desk.get::<Pins>(cloth).clone();
    assert!(painted.anchor == Some(rail) && painted.others.is_empty());

    desk.click("Unpin");
    desk.stroke(&[Vec3::new(0.1, 0.49, 0.0), Vec3::new(0.49, 0.49, 0.0)]);
    let held: Vec<bool> =
        rests.iter().map(|it| is_painted(it) || (it.y > 0.49 && it.x < 0.05)).collect();
    assert_eq!(kept_within(&mut desk, cloth, &rests, 1e-4), held);

    for (button, pins) in
        [("Undo", &painted), ("Undo", &original), ("Redo", &painted), ("Undo", &original)]
    {
        desk.click(button);
        assert_eq!(desk.get::<Pins>(cloth), pins);
    }
    let held: Vec<bool> = rests.iter().map(|it| it.y > 0.49).collect();
    assert_eq!(kept_within(&mut desk, cloth, &rests, 1e-4), held);

    // Even the last pins come back where they were.
    desk.inspector().brush_radius = 2.0;
    let middle = desk.positions(cloth)[16];
    desk.stroke(&[middle]);
    assert!(!kept_within(&mut desk, cloth, &rests, 0.1).contains(&true));
    desk.click("Undo");
    assert_eq!(kept_within(&mut desk, cloth, &rests, 1e-4), held);

    desk.world_mut().despawn(cloth);
    desk.inspector().redo();
    desk.idle(2);
    assert_eq!(desk.errors(), []);
}

#[test]
fn painted_vertices_keep_their_distance_and_colours_that_were_paint_never_tint() {
    let (mut desk, _folder) = desk();
    let grid = Grid::new(Vec2::ONE, UVec2::splat(11));
    let grey = |it: &Vec3| Vec3::splat(f32::from(it.y > 0.49)).extend(1.0);
    let colors: Vec<Vec4> = grid.positions.iter().map(grey).collect();
    let mesh = desk.mesh(grid.mesh().with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors));
    let cloth = desk.spawn((mesh, Pins::painted(), SelfCollision::Off));
    desk.settings().substeps = Some(10);
    desk.run(2);
    desk.idle(2);
    let rests = desk.get::<ClothParticles>(cloth).positions.clone();

    let mut inspector = desk.inspector();
    (inspector.tool, inspector.brush_radius, inspector.brush_distance) =
        (InspectorTool::MaxDistance, 0.15, 0.02);
    let corner = Vec3::new(-0.49, -0.49, 0.0);
    desk.stroke(&[corner]);
    let kept = kept_within(&mut desk, cloth, &rests, 0.0201);
    for (rest, is_kept) in rests.iter().zip(kept) {
        assert!(is_kept || (rest.distance(corner) > 0.15 && rest.y < 0.49), "{rest}");
    }
    let furthest = furthest_apart(&desk.positions(cloth), &rests);
    assert!(furthest > 0.2 && !desk.drawn_mesh(cloth).contains_attribute(Mesh::ATTRIBUTE_COLOR));
    let marks = desk.lines_of(Overlay::MaxDistance).len();
    assert!((3 * 4..3 * 9).contains(&marks), "{marks}");

    // Unpinning turns the colours into a mask.
    desk.inspector().tool = InspectorTool::Unpin;
    desk.stroke(&[Vec3::new(0.49, 0.49, 0.0)]);
    assert!(
        desk.get::<PinMask>(cloth).0[10] == 0.0 && !kept_within(&mut desk, cloth, &rests, 1e-3)[10]
    );
    assert!(!desk.drawn_mesh(cloth).contains_attribute(Mesh::ATTRIBUTE_COLOR));

    desk.inspector().undo();
    desk.inspector().undo();
    desk.idle(2);
    assert!(desk.world().get::<ClothPaint>(cloth).is_none());
    assert!(desk.world().get::<PinMask>(cloth).is_none());
    assert_eq!(*desk.get::<Pins>(cloth), Pins::painted());
    assert!(!kept_within(&mut desk, cloth, &rests, 0.2)[110] && desk.errors().is_empty());
}

#[test]
fn stiffness_and_mass_are_painted_shown_and_erased() {
    let (mut desk, _folder) = desk();
    let cloth = desk.spawn((sheet(1.0, 11), Pins::above(0.5), SelfCollision::Off));
    desk.run(2);
    desk.idle(2);
    let hem = [Vec3::new(-0.49, -0.49, 0.0), Vec3::new(0.49, -0.49, 0.0)];
    desk.inspector().brush_mass = 1e6;
    desk.click("Mass");
    desk.stroke(&hem);
    desk.inspector().brush_stiffness = 0.1;
    desk.click("Stiffness");
    desk.stroke(&[Vec3::ZERO]);
    let truth = ClothPaint::default()
        .with_mass((0..121).map(|it| if it < 110 { 1.0 } else { 100.0 }))
        .with_stiffness((0..121).map(|it| if it == 60 { 0.1 } else { 1.0 }));
    assert_eq!(*desk.get::<ClothPaint>(cloth), truth);

    desk.click("Pick");
    desk.run(1);
    let [heavy, soft] = [Overlay::Mass, Overlay::Stiffness].map(|it| desk.lines_of(it));
    let count = |lines: &[([Vec3; 2], Srgba)], color: Srgba| {
        lines.iter().filter(|it| it.1.to_vec3().distance(color.to_vec3()) < 0.01).count()
    };
    assert_eq!([count(&heavy, Srgba::RED), count(&soft, Srgba::BLUE)], [3 * 11, 3]);

    desk.inspector().brush_mass = 1.0;
    desk.click("Mass");
    desk.stroke(&hem);
    assert!(desk.get::<ClothPaint>(cloth).mass == [1.0; 121] && desk.errors().is_empty());
}
