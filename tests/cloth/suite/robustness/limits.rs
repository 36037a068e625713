use drape_support::grid::Grid;

use super::*;

/// A sheet that is 5 cm thick and 3 cm wide, within one cell of every hash.
fn crush(mode: SelfCollision, side: u32) {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(2);
    let witness = rig.cloth((sheet(1.0, 4), UNDAMPED, Transform::from_xyz(50.0, 0.0, 0.0)));
    let mesh = rig.mesh(Grid::new(Vec2::splat(0.03), UVec2::splat(side)).mesh());
    let place = Transform::from_translation(Vec3::splat(0.03));
    let crushed = rig.cloth((mesh, Fabric::default().with_thickness(0.05), mode, place));
    rig.run(1);
    let bytes = rig.solver_bytes();
    let allocated = allocation_counter::measure(|| rig.run(1)).bytes_max;
    println!("{bytes} bytes held, and {allocated} more at most");
    assert!(
        rig.solver_bytes() == bytes && allocated < bytes && bytes < 1500 * u64::from(side * side)
    );
    assert!(rig.positions(crushed).len() as u32 == side * side);
    assert!((rig.velocity(witness).y + 9.81 / 30.0).abs() < 1e-3);
    let is_named = |it: &ClothError| match mode {
        SelfCollision::Surface => it.problem == ClothProblem::HeldStill,
        _ => matches!(it.problem, ClothProblem::ContactsCut { .. }),
    };
    assert!(rig.errors().iter().any(is_named), "{:?}", rig.errors());
}

#[test]
fn a_hundred_thousand_particles_crushed_into_one_cell() {
    crush(SelfCollision::Particles, 317);
}

#[test]
fn a_surface_of_as_many_crushed_into_one_cell() {
    crush(SelfCollision::Surface, 317);
}

#[test]
fn a_zone_or_a_seam_past_its_limit_is_named_and_left_out() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(1);
    let cloths = [0.0, 1.0].map(|x| rig.cloth((sheet(0.5, 2), Transform::from_xyz(x, 0.0, 0.0))));
    (0..1024).for_each(|_| _ = rig.spawn(WindZone::sphere(9.0, Vec3::ZERO)));
    let zone = rig.spawn(WindZone::sphere(9.0, Vec3::Z * 9.0));
    let seam = rig.spawn(ClothSeam::new(cloths[0], cloths[1], vec![[1, 0]; 16_385]));
    rig.run(5);
    assert!(rig.velocity(cloths[0]).xz().length() < 1e-3);
    for (culprit, words) in [(zone, "1024 wind zones"), (seam, "16384 stitches")] {
        let mut errors = rig.errors().iter().filter(|it| it.entity == Some(culprit));
        assert!(
            errors.next().unwrap().problem.to_string().contains(words) && errors.next().is_none()
        );
    }
}

#[test]
fn grabs_past_the_limit_of_their_grip_are_named_and_left_out() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(1);
    let cloth = rig.cloth((sheet(0.5, 16), SelfCollision::Off));
    let grab = (ClothGrab::new(cloth, ClothPoint::vertex(0).with_radius(9.0)), Transform::IDENTITY);
    let grabs: Vec<Entity> = (0..513).map(|_| rig.spawn(grab)).collect();
    rig.frame_of(0);
    rig.frame_of(0);
    let [error] = rig.errors() else { panic!("{:?}", rig.errors()) };
    assert!(
        error.entity == Some(grabs[512]) && error.problem.to_string().contains("131072 particles")
    );
}
