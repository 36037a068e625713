//! The long forms: `DRAPE_LONG=1 scripts/test surface::`.

use bevy::prelude::*;
use drape_support::scenes;

use super::{heaps::*, *};

/// Runs until no particle gets 1 mm in a second, which must happen within 15. It goes by place, since
/// a few that are pinched in a heap go on trembling at a few cm/s.
fn settle_all(rig: &mut Rig) {
    let cloths = rig.cloths();
    assert!((0..15).any(|_| {
        let before = all_positions(rig);
        rig.run(60);
        furthest_apart(&before, &all_positions(rig)) < 1e-3
    }));
    let speed = greatest(cloths.iter().map(|&it| rig.top_speed(it)));
    let stretch = greatest(cloths.iter().map(|&it| rig.strain(it).worst));
    println!("still by step {}, at up to {speed} m/s, stretched by {stretch}", rig.steps());
    assert_eq!(Soup::of(rig.world(), &cloths).intersections(), 0);
}

#[test]
#[ignore = "slow"]
fn a_sheet_dropped_on_its_edge() {
    settle_all(&mut check_scene(sheet_on_its_edge, 300));
}

#[test]
#[ignore = "slow"]
fn a_mesh_whose_edges_vary_ten_to_one() {
    settle_all(&mut check_scene(|rig| uneven_sheet(rig, 30), 300));
}

#[test]
#[ignore = "slow"]
fn ten_stacked_sheets() {
    settle_all(&mut check_scene(|rig| sheets_on_a_rod(rig, 21), 300));
}

#[test]
#[ignore = "slow"]
fn a_ribbon_twisted_three_turns() {
    check_scene(|rig| ribbon(rig, UVec2::new(81, 17), 2.5), 300);
}

#[test]
#[ignore = "slow"]
fn two_sheets_thrown_together_at_10_metres_a_second() {
    check_scene(|rig| two_sheets_thrown(rig, 32), 60);
}

#[test]
#[ignore = "slow"]
fn random_drops() {
    (0..20).for_each(|seed| _ = check_scene(|rig| random_drop(rig, seed, 24), 120));
}

#[test]
#[ignore = "slow"]
fn the_piling_strip() {
    let strip = |rig: &mut Rig| {
        scenes::floor(rig.world_mut());
        scenes::piling_strip(rig.world_mut(), UVec2::new(30, 200));
    };
    settle_all(&mut check_scene(strip, 300));
}

#[test]
#[ignore = "slow"]
fn a_layered_skirt_on_a_runner() {
    check_layered_skirt(720);
}

mod real_meshes {
    use super::{
        super::{real_meshes::*, *},
        settle_all,
    };

    #[test]
    #[ignore = "slow, and needs DRAPE_MESHES"]
    fn the_poncho_drops() {
        settle_all(&mut check_scene(|rig| drop_garment(rig, PONCHO.whole()), 300));
    }

    #[test]
    #[ignore = "slow, and needs DRAPE_MESHES"]
    fn the_skirt_drops() {
        settle_all(&mut check_scene(|rig| drop_garment(rig, SKIRT.whole()), 300));
    }

    #[test]
    #[ignore = "slow, and needs DRAPE_MESHES"]
    fn the_shirt_drops() {
        settle_all(&mut check_scene(|rig| drop_garment(rig, SHIRT.whole()), 300));
    }

    #[test]
    #[ignore = "slow, and needs DRAPE_MESHES"]
    fn skirt_and_shirt_fall_freely() {
        check_free_fall([SKIRT.whole(), SHIRT.whole()], 120);
    }
}
