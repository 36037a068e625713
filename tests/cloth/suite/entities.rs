//! What games do to a cloth's entity: disable it, clone it, and take its `Cloth` away.

use std::collections::BTreeSet;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::BACKEND;
use crate::rig::*;

#[test]
fn a_cloth_edited_while_disabled_comes_back_as_edited() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth(sheet(1.0, 3));
    rig.run(2);
    rig.insert(cloth, (Disabled, sheet(1.0, 5)));
    rig.run(2);
    rig.world_mut().entity_mut(cloth).remove::<Disabled>();
    rig.run(2);
    assert_eq!(rig.positions(cloth).len(), 25);
    assert_eq!(rig.errors(), []);
}

#[test]
fn every_subject_takes_its_components_back_from_a_former_cloth() {
    let mut rig = Rig::new(BACKEND);
    let ours_on = |rig: &Rig, entity: Entity| -> BTreeSet<String> {
        let names = rig.world().inspect_entity(entity).unwrap().map(|it| it.name().to_string());
        names.filter(|it| it.starts_with("bevy_drape::")).collect()
    };
    // The plugin fills these two and leaves them, since they may be the game's own.
    let cloth = rig.cloth((cape(), ClothParticles::default(), ClothConstraints::default()));
    let authored = ours_on(&rig, cloth);
    rig.run(2);
    assert!(ours_on(&rig, cloth).len() > authored.len() + 10);

    let taken = rig.world_mut().entity_mut(cloth).take::<Cloth>().unwrap();
    rig.run(1);
    let differing: Vec<_> = ours_on(&rig, cloth).symmetric_difference(&authored).cloned().collect();
    assert_eq!(differing, [std::any::type_name::<Cloth>()]);
    assert!(!rig.world().entity(cloth).contains::<Mesh3d>());

    rig.insert(cloth, taken);
    rig.run(2);
    assert_eq!((rig.get(cloth), rig.errors()), (&ClothStatus::Running, &[][..]));
}

#[test]
fn a_clone_starts_anew_with_a_mesh_of_its_own_and_leaves_the_original_alone() {
    let run = |is_cloned: bool| {
        let mut rig = Rig::new(BACKEND);
        let cloth = rig.cloth((sheet(1.0, 4), Pins::above(0.5), level(0.0)));
        rig.run(5);
        let early = rig.positions(cloth);
        let clone = is_cloned.then(|| rig.world_mut().entity_mut(cloth).clone_and_spawn());
        let away = level(0.0).with_translation(8.0 * Vec3::X);
        clone.inspect(|&it| rig.insert(it, away));
        rig.run(5);
        if let Some(clone) = clone {
            let early: Vec<Vec3> = early.iter().map(|it| it + away.translation).collect();
            assert!(furthest_apart(&rig.positions(clone), &early) < 1e-4);
            assert_ne!(rig.get::<Mesh3d>(clone), rig.get::<Mesh3d>(cloth));
            rig.world_mut().despawn(clone);
        }
        rig.run(2);
        assert_eq!(rig.errors(), []);
        (rig.positions(cloth), rig.drawn_positions(cloth))
    };
    assert!(run(true) == run(false));
}
