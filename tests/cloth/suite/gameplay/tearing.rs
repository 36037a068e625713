//! Cloth tears past its strength.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{banner, grid::Grid, scenes::level};

use super::*;

/// Hangs strips 0.2 m by 1 m at 80% and at 120% of their strength, at two resolutions and on an irregular
/// mesh. `load` brings one of them to a share of `tension` N/m.
fn assert_strips_hold_and_tear(tension: f32, load: impl Fn(&mut Rig, (Entity, UVec2), f32)) {
    let mut rig = plain_rig();
    let mut strips = Vec::new();
    for (vertices, is_irregular) in
        [(UVec2::new(5, 21), false), (UVec2::new(9, 41), false), (UVec2::new(6, 26), true)]
    {
        for share in [0.8, 1.2] {
            let size = Vec2::new(0.2, 1.0);
            let mesh = if is_irregular {
                rig.mesh(Grid::new(size, vertices).irregular(1).mesh())
            } else {
                Cloth::sheet(size, vertices)
            };
            let fabric = Fabric::default().with_strength(tension / share).with_damping(5.0);
            let place = Transform::from_xyz(strips.len() as f32, 0.0, 0.0);
            strips.push((
                rig.cloth((mesh, Pins::above(0.5), fabric, SelfCollision::Off, place)),
                vertices,
                share,
            ));
        }
    }
    rig.run(0);
    for frame in 1..=30 {
        let ramp = (frame as f32 / 15.0).min(1.0);
        strips.iter().for_each(|&(strip, vertices, _)| load(&mut rig, (strip, vertices), ramp));
        rig.frame_of(2);
    }
    play(&mut rig, 40, 2);
    let outcomes: Vec<_> = (strips.iter())
        .map(|&(strip, vertices, share)| {
            let count = tears(&rig).iter().filter(|it| it.cloth == strip && !it.is_cut).count();
            let lowest = -greatest(rig.positions(strip).iter().map(|it| -it.y));
            println!("{vertices} at {share}: {count} tears, down to {lowest}");
            (share, count, lowest)
        })
        .collect();
    for (share, count, lowest) in outcomes {
        assert!(if share < 1.0 {
            count == 0 && lowest > -0.55
        } else {
            count > 0 && lowest < -0.7
        });
    }
}

#[test]
fn a_strip_holds_its_own_weight_at_80_percent_of_its_strength_and_tears_at_120() {
    assert_strips_hold_and_tear(9.81 * Fabric::COTTON.density, |rig, _, ramp| {
        rig.settings().gravity = Vec3::Y * -9.81 * ramp;
    });
}

#[test]
fn a_strip_holds_a_load_at_80_percent_of_its_strength_and_tears_at_120() {
    const TENSION: f32 = 20.0;
    assert_strips_hold_and_tear(TENSION, |rig, (strip, vertices), ramp| {
        let whole = 0.2 * ramp * (TENSION - 9.81 * Fabric::COTTON.density);
        let hem = along_row(vertices, vertices.y - 1, Vec3::NEG_Y * whole);
        // What has come off is let go, or it would fly away.
        let is_off = rig.positions(strip).iter().any(|it| it.y < -0.8);
        rig.insert(strip, Loaded(hem.filter(|_| !is_off).collect()));
    });
}

#[test]
fn a_pulled_banner_rips_in_a_line_and_each_tear_is_reported_where_it_is() {
    let mut rig =
        rig_with(options_for(BACKEND), |app| _ = app.add_systems(FixedUpdate, banner::haul));
    let size = sized(49, 17);
    let banner = rig.scene(|world| banner::banner(world, size, 100.0));
    play(&mut rig, 10, 2);
    assert_eq!(tears(&rig), []);
    banner::rip(rig.world_mut(), banner, size);
    let mut count = 0;
    for _ in 0..200 {
        rig.frame_of(1);
        let (positions, info) = (rig.positions(banner), rig.get::<ClothInfo>(banner));
        for tear in &tears(&rig)[std::mem::replace(&mut count, tears(&rig).len())..] {
            let copies =
                (size * size..positions.len() as u32).flat_map(|it| [it, info.original_of(it)]);
            assert!(
                copies.map(|it| positions[it as usize]).any(|it| it.distance(tear.position) < 0.2)
            );
        }
    }
    let length: f32 = tears(&rig).iter().map(|it| it.length).sum();
    let added = rig.positions(banner).len() as u32 - size * size;
    println!(
        "{count} tears, {length} m long, added {added} particles; stretched by {}",
        rig.strain(banner).worst
    );
    assert!((0.2..3.0).contains(&length) && rig.strain(banner).worst < 0.3);
    assert!((0.5..1.3).contains(&(added as f32 * 1.2 / (size - 1) as f32 / length)));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_balloon_bursts_where_laplace_says_and_loses_its_gas() {
    let mut rig = plain_rig();
    rig.settings().gravity = Vec3::ZERO;
    let ball = rig.mesh(Sphere::new(0.3).mesh().ico(3).unwrap());
    let tension = 0.5 * 400.0 * 0.3;
    let balloons = [0.6, 1.5].map(|share| {
        let fabric = Fabric::LEATHER.with_strength(tension / share).with_damping(20.0);
        rig.cloth((
            ball.clone(),
            fabric,
            SelfCollision::Off,
            Transform::from_xyz(10.0 * share, 0.0, 0.0),
        ))
    });
    for frame in 1..=30 {
        balloons
            .iter()
            .for_each(|&it| rig.insert(it, Pressure::new(400.0 * (frame as f32 / 20.0).min(1.0))));
        rig.frame_of(2);
    }
    rig.run(20);
    assert!(!tears(&rig).is_empty() && tears(&rig).iter().all(|it| it.cloth == balloons[1]));
    assert!(rig.strain(balloons[1]).mean < 0.3 * rig.strain(balloons[0]).mean);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_loose_strip_holds_at_80_percent_of_its_strength_and_tears_at_130() {
    let mut rig = plain_rig();
    rig.settings().gravity = Vec3::ZERO;
    let mut strips = Vec::new();
    for vertices in [UVec2::new(3, 6), UVec2::new(9, 21)] {
        for share in [0.8, 1.3] {
            let fabric = Fabric::default().with_strength(20.0 / share).with_damping(5.0);
            let sheet = Cloth::sheet(Vec2::new(0.2, 0.5), vertices);
            strips.push((rig.cloth((sheet, fabric, SelfCollision::Off)), vertices, share));
        }
    }
    rig.run(0);
    for frame in 1..=20 {
        for &(strip, vertices, _) in &strips {
            let force = Vec3::Y * 0.2 * 20.0 * (frame as f32 / 15.0).min(1.0);
            let ends =
                along_row(vertices, 0, force).chain(along_row(vertices, vertices.y - 1, -force));
            let is_whole = tears(&rig).iter().all(|it| it.cloth != strip);
            rig.insert(strip, Loaded(ends.filter(|_| is_whole).collect()));
        }
        rig.frame_of(2);
    }
    let torn: Vec<_> = strips
        .iter()
        .map(|it| (it.1.x, it.2, tears(&rig).iter().any(|tear| tear.cloth == it.0)))
        .collect();
    println!("{torn:?}");
    assert!(torn.iter().all(|it| it.2 == (it.1 > 1.0)));
}

/// Spreads a force evenly over the width of a row.
fn along_row(
    vertices: UVec2,
    row: u32,
    force: Vec3,
) -> impl Iterator<Item = (Option<ClothPoint>, Vec3)> {
    (0..vertices.x).map(move |column| {
        let share =
            if column % (vertices.x - 1) == 0 { 0.5 } else { 1.0 } / (vertices.x - 1) as f32;
        (Some(ClothPoint::vertex(vertices.x * row + column)), force * share)
    })
}

#[test]
fn a_piece_that_comes_off_stretches_as_it_lands_no_more_than_a_loose_sheet() {
    let mut rig = plain_rig();
    let side = sized(33, 17);
    let width = 0.015 * (side - 1) as f32;
    let [loose, pinned] = [0.0, 3.0].map(|x| {
        rig.spawn((
            ClothCollider::sphere(0.2 * width),
            Transform::from_xyz(x, -0.3 - 0.2 * width, 0.0),
        ));
        rig.cloth((
            sheet(width, side),
            SelfCollision::Off,
            UNDAMPED,
            level(0.0).with_translation(Vec3::X * x),
        ))
    });
    rig.insert(pinned, Pins::edge(Vec3::NEG_X));
    rig.run(0);
    let x = 3.0 - 0.5 * width + 0.016;
    cut(&mut rig, Vec2::new(x, -1.0), Vec2::new(x, 1.0));
    let mut worst = [0.0_f32; 2];
    for _ in 0..30 {
        rig.frame_of(1);
        worst = [worst[0].max(rig.strain(loose).worst), worst[1].max(rig.strain(pinned).worst)];
    }
    println!("{worst:?}");
    assert!(tears(&rig).len() == 1 && worst[1] < 1.5 * worst[0], "{worst:?}");
}
