use bevy::prelude::*;
use bevy_drape::{ClothProfile, inspector::*, prelude::*};

use super::desk;
use crate::rig::*;

#[test]
fn it_picks_a_cloth_edits_it_live_steps_and_plots() {
    let (mut desk, _folder) = desk();
    let [left, right] = [("Left", -0.2), ("Right", 0.6)].map(|(name, x)| {
        desk.spawn((
            Name::new(name),
            sheet(0.5, 6),
            Pins::above(0.25),
            Transform::from_xyz(x, 0.0, 0.0),
        ))
    });
    desk.run(2);
    desk.idle(2);
    desk.stroke(&[Vec3::X * 0.6]);
    assert_eq!(desk.inspector().selected, Some(right));
    desk.click(&format!("Right ({right})"));
    desk.click(&format!("Left ({left})"));
    assert_eq!(desk.inspector().selected, Some(left));

    desk.click("Fabric");
    desk.slide_up("density, kg/m²");
    desk.click("Fabric");
    assert!(desk.get::<Fabric>(left).density > 1.0 && *desk.get::<Fabric>(right) == Fabric::COTTON);
    desk.click("Solver");
    desk.click("automatic substeps");
    desk.slide_up("substeps");
    desk.click("Solver");
    desk.click("Wind");
    desk.slide_up("wind z, m/s");
    desk.click("Wind");
    desk.click("Overlays");
    desk.click("contacts");
    desk.click("Overlays");
    assert_eq!(desk.inspector().overlays, [Overlay::Contacts].into());
    desk.run(8);
    let blown = [left, right].map(|it| center(&desk.positions(it)).z);
    assert!(desk.stats().substeps > 80 && blown.iter().all(|&it| it > 0.1), "{blown:?}");

    desk.click("Pause");
    let steps = desk.steps();
    desk.run(3);
    desk.click("Step");
    desk.run(3);
    assert_eq!(desk.steps(), steps + 1);
    desk.click("Pause");

    assert!(!desk.world().contains_resource::<ClothProfile>());
    desk.click("Time per stage");
    (0..5).for_each(|_| desk.frame_of(1));
    desk.place_of("Patches");
    assert!(desk.labels().contains(&"ms a step") && !desk.labels().contains(&"Gas"));

    desk.insert(right, ClothReadback::default());
    desk.inspector().is_open = false;
    desk.idle(3);
    assert!(desk.world().get::<ClothReadback>(right).is_some());
    assert!(desk.labels().is_empty() && !desk.world().contains_resource::<ClothProfile>());
    assert!(desk.world().get::<ClothReadback>(left).is_none() && desk.errors().is_empty());
}
