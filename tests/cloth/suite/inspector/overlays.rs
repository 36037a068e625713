use std::collections::HashSet;

use bevy::prelude::*;
use bevy_drape::{inspector::*, prelude::*};

use super::desk;
use crate::{desk::Desk, rig::*};

fn crosses(desk: &mut Desk, overlay: Overlay) -> Vec<Vec3> {
    desk.lines_of(overlay).iter().step_by(3).map(|it| it.0[0].midpoint(it.0[1])).collect()
}

#[test]
fn each_shows_what_the_cloth_has() {
    let (mut desk, _folder) = desk();
    let soft = Fabric::RUBBER.with_warp_stiffness(20.0).with_density(0.2);
    let guide = ClothGuide::default().with_backstop(0.04);
    let cloth = desk.spawn((sheet(1.0, 6), Pins::above(0.5), soft, guide));
    desk.spawn((
        ClothCollider::sphere(0.1),
        Transform::from_xyz(2.0, 0.0, 0.0).with_scale(Vec3::splat(3.0)),
    ));
    desk.run(0);
    desk.settle(&[cloth]);
    let (positions, rests) =
        (desk.positions(cloth), desk.get::<ClothParticles>(cloth).positions.clone());

    assert!(furthest_apart(&crosses(&mut desk, Overlay::Particles), &positions) < 1e-5);
    assert!(furthest_apart(&crosses(&mut desk, Overlay::Pins), &rests[..6]) < 1e-5);
    assert_eq!(crosses(&mut desk, Overlay::Contacts), []);

    // The top row bears the whole weight, of 2 N for each metre, and the bottom row a tenth of it.
    let edges = desk.lines_of(Overlay::Strain);
    let redness_below = |vertex: usize| {
        let ends = [positions[vertex], positions[vertex + 6]];
        edges.iter().find(|it| it.0 == ends).unwrap().1.red
    };
    assert_eq!(edges.len(), 2 * 5 * 6 + 25);
    assert!(
        redness_below(2) > 0.9 && redness_below(26) < 0.4,
        "{} {}",
        redness_below(2),
        redness_below(26)
    );

    let tethers = desk.lines_of(Overlay::Tethers);
    assert!(tethers.iter().all(|it| positions[..6].contains(&it.0[1])));
    assert!(
        (6..36).all(|it| tethers.iter().any(|line| line.0 == [positions[it], positions[it % 6]]))
    );

    let backstops = desk.lines_of(Overlay::Backstops);
    assert!(
        backstops.len() == 4 * 36 && backstops.iter().all(|it| (it.0[0].z + 0.04).abs() < 1e-5)
    );

    let outline = desk.lines_of(Overlay::Obstacles);
    assert!(
        outline.len() > 50
            && outline.iter().all(|it| (it.0[0].distance(Vec3::X * 2.0) - 0.3).abs() < 1e-5)
    );

    let cells = desk.lines_of(Overlay::HashCells);
    let width = cells[0].0[0].distance(cells[0].0[1]);
    let occupied: HashSet<IVec3> =
        positions.iter().map(|it| (it / width).floor().as_ivec3()).collect();
    let drawn: HashSet<IVec3> =
        cells.iter().step_by(12).map(|it| (it.0[0] / width).as_ivec3()).collect();
    assert!(width == 0.5 && drawn == occupied, "{width}");
}

#[test]
fn contacts_are_the_particles_that_a_collider_or_cloth_pushes() {
    let (mut desk, _folder) = desk();
    desk.settings().substeps = Some(10);
    desk.spawn((
        ClothCollider::cuboid(Vec3::new(19.0, 2.0, 1.0)),
        Transform::from_xyz(0.0, -1.0, 0.0),
    ));
    // The first ten beads of the lower row lie on the box, and the rest fall. Every third bears one.
    let [lower, upper] = [(0.02, 1), (0.04, 3)].map(|(height, spacing)| {
        let beads = (0..40).map(|it| Vec3::new((spacing * it) as f32, height, 0.0));
        let beads = ClothParticles::new(
            beads.map(|it| it + Vec3::Y * f32::from(spacing == 3 && it.x > 9.5)),
        );
        desk.spawn((beads.with_mass_each(0.01), Fabric::default().with_thickness(0.02)))
    });
    desk.run(0);
    desk.run(15);
    for (cloth, count) in [(lower, 10), (upper, 4)] {
        desk.inspector().selected = Some(cloth);
        let touching: Vec<bool> = (0..40).map(|it| it < count).collect();
        assert_eq!(desk.get::<ClothReadback>(cloth).touching(), touching);
        assert!(
            furthest_apart(&crosses(&mut desk, Overlay::Contacts), &desk.positions(cloth)[..count])
                < 1e-5
        );
    }
    desk.inspector().overlays_all_cloths = true;
    assert_eq!(crosses(&mut desk, Overlay::Contacts).len(), 14);
}
