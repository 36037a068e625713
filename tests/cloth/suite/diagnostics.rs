//! The figures that Bevy's diagnostics get.

use bevy::{
    diagnostic::{DiagnosticPath, DiagnosticsStore},
    prelude::*,
};
use bevy_drape::{ClothDiagnosticsPlugin as Cloths, ClothStage, prelude::*};
use drape_support::{headless::HeadlessOptions, scenes};

use super::{BACKEND, ON_GPU};
use crate::rig::*;

#[test]
fn they_count_particles_contacts_memory_dispatches_and_time() {
    let options = HeadlessOptions { gpu: with_timestamps(), ..options_for(BACKEND) };
    let mut rig = Rig::with(options, |app| _ = app.add_plugins(Cloths::default()));
    rig.settings().substeps = Some(10);
    scenes::floor(rig.world_mut());
    // Each bead of the lower layer lies on the floor, and bears one of the upper.
    for height in [0.02, 0.04] {
        let beads = ClothParticles::new((0..7).map(|it| Vec3::new(it as f32, height, 0.0)));
        rig.spawn((beads.with_mass_each(0.01), Fabric::default().with_thickness(0.02)));
    }
    rig.run(20);
    rig.run(0);
    let value = |path: DiagnosticPath| {
        rig.world().resource::<DiagnosticsStore>().get(&path).unwrap().value().unwrap()
    };
    let counts = [Cloths::CLOTHS, Cloths::PARTICLES, Cloths::AWAKE_PARTICLES, Cloths::CONTACTS];
    assert_eq!(counts.map(value), [2.0, 14.0, 14.0, 14.0]);
    assert_eq!([Cloths::DISPATCHES, Cloths::GPU_MEMORY].map(|it| value(it) > 0.0), [ON_GPU; 2]);
    assert!(value(Cloths::CPU_MEMORY) > 0.0);
    let times =
        [ClothStage::Contacts, ClothStage::Advance, ClothStage::Gas].map(Cloths::stage_time);
    assert_eq!(times.map(|it| value(it) > 0.0), [true, true, false]);
}
