//! A garment that starts across a limb of its wearer, or deep inside one.

use bevy::{
    mesh::{
        VertexAttributeValues::Uint16x4,
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::grid::Grid;

use super::{BACKEND, sized};
use crate::{geometry::ray_hit, rig::*};

/// In degrees: how far each thigh is swung back, and how far both knees are bent.
#[derive(Clone, Copy, Debug)]
struct Stance([f32; 2], f32);

const STRIDE: Stance = Stance([-45.0, 45.0], 0.0);
const SITTING: Stance = Stance([-85.0; 2], 85.0);
const SPRINT: Stance = Stance([-70.0, 30.0], 100.0);

struct Walker {
    hips: Entity,
    /// The hip, the knee and the ankle of each leg.
    legs: [[Entity; 3]; 2],
    skirt: Entity,
}

impl Walker {
    /// `limb` is 0.4 m long, along Y. The skirt is `length` m long, in `rows` of cells.
    fn new(rig: &mut Rig, limb: ClothCollider, length: f32, rows: u32) -> Self {
        let hips = rig.spawn((Transform::default(), ClothWearer));
        let trunk = ClothCollider::tapered_capsule(0.14, 0.14, 0.4).with_friction(0.15);
        rig.spawn((trunk, Transform::from_xyz(0.0, 1.13, 0.0), ChildOf(hips)));
        let legs = [-0.075, 0.075].map(|x| {
            let hip = rig.spawn((Transform::from_xyz(x, 0.9, 0.0), ChildOf(hips)));
            let knee = rig.spawn((Transform::from_xyz(0.0, -0.4, 0.0), ChildOf(hip)));
            for bone in [hip, knee] {
                rig.spawn((
                    limb.with_friction(0.15),
                    Transform::from_xyz(0.0, -0.2, 0.0),
                    ChildOf(bone),
                ));
            }
            [hip, knee, rig.spawn((Transform::from_xyz(0.0, -0.4, 0.0), ChildOf(knee)))]
        });

        let mut grid = Grid::new(Vec2::ONE, UVec2::new(33, rows + 1));
        for point in &mut grid.positions {
            let (around, down) =
                ((point.x + 0.5) * std::f32::consts::TAU, (0.5 - point.y) * length);
            *point = Quat::from_rotation_y(around) * Vec3::new(0.0, 1.0 - down, 0.16 + 0.31 * down);
        }
        let count = grid.positions.len();
        let mesh = (grid.mesh())
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, Uint16x4(vec![[0; 4]; count]))
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_JOINT_WEIGHT,
                vec![[1.0_f32, 0.0, 0.0, 0.0]; count],
            );
        let inverse_bindposes =
            rig.world_mut().add_asset(SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY]));
        let (cloth, skin) = (rig.mesh(mesh), SkinnedMesh { inverse_bindposes, joints: vec![hips] });
        Self { hips, legs, skirt: rig.cloth((cloth, skin, Pins::edge(Vec3::Y))) }
    }

    fn in_a_skirt(rig: &mut Rig) -> Self {
        Self::new(rig, ClothCollider::tapered_capsule(0.07, 0.07, 0.4), 0.45, 10)
    }

    /// Takes `share` of a stance.
    fn pose(&self, rig: &mut Rig, Stance(thighs, knees): Stance, share: f32) {
        for ([hip, knee, _], thigh) in self.legs.into_iter().zip(thighs) {
            for (bone, degrees) in [(hip, thigh), (knee, knees)] {
                rig.world_mut().get_mut::<Transform>(bone).unwrap().rotation =
                    Quat::from_rotation_x(share * degrees.to_radians());
            }
        }
    }

    /// How many of the skirt's triangles the legs' bones pass through.
    fn piercings(&self, rig: &Rig) -> usize {
        let legs = self.legs.map(|leg| leg.map(|it| rig.get::<GlobalTransform>(it).translation()));
        legs.iter()
            .flat_map(|it| it.windows(2))
            .map(|it| piercings(rig, self.skirt, it[0], it[1]))
            .sum()
    }

    #[track_caller]
    fn assert_clear(&self, rig: &Rig, case: &str) {
        let (piercings, stretch) = (self.piercings(rig), rig.strain(self.skirt).worst);
        println!("{case}: {piercings} piercings, stretched by {stretch}");
        assert!(piercings == 0 && stretch < 0.1, "{case}: {piercings}, {stretch}");
    }
}

fn piercings(rig: &Rig, cloth: Entity, start: Vec3, end: Vec3) -> usize {
    let hits = rig.triangles(cloth).into_iter().filter_map(|it| ray_hit(start, end - start, it));
    hits.filter(|&it| it <= 1.0).count()
}

#[test]
fn a_skirt_that_starts_in_a_stride_hangs_round_both_legs_once_they_stand() {
    let mut rig = Rig::new(BACKEND);
    let walker = Walker::in_a_skirt(&mut rig);
    walker.pose(&mut rig, STRIDE, 1.0);
    rig.run(1);
    walker.assert_clear(&rig, "as it starts");
    for step in (0..30).rev() {
        walker.pose(&mut rig, STRIDE, step as f32 / 30.0);
        rig.frame_of(1);
    }
    rig.run(sized(180, 60));
    walker.assert_clear(&rig, "standing");
    let hem = greatest(rig.positions(walker.skirt)[320..].iter().map(|it| it.y));
    assert!(
        hem < 0.6 && rig.top_speed(walker.skirt) < 0.2,
        "{hem}, {}",
        rig.top_speed(walker.skirt)
    );
    assert_eq!(rig.errors(), []);
}

#[test]
fn any_convex_limb_in_any_stance_ends_up_under_a_skirt_or_a_coat() {
    let mut rig = Rig::new(BACKEND);
    let tapered = ClothCollider::tapered_capsule(0.05, 0.075, 0.4);
    let cases = [
        (tapered, SITTING, 0.45, 10),
        (ClothCollider::cuboid(Vec3::new(0.12, 0.48, 0.12)), STRIDE, 0.45, 8),
        (tapered, SITTING, 0.8, 12),
        (tapered, SPRINT, 0.8, 16),
        (tapered, STRIDE, 0.8, 8),
        // These capsules end short of the knee, where the cloth crosses.
        (ClothCollider::capsule(0.07, 0.26), Stance([-42.0, 42.0], 0.0), 0.6, 12),
    ];
    for &(limb, stance, length, rows) in &cases[..sized(6, 1)] {
        let walker = Walker::new(&mut rig, limb, length, rows);
        walker.pose(&mut rig, stance, 1.0);
        rig.run(sized(20, 2));
        walker.assert_clear(&rig, &format!("{:?}, {stance:?}, {length} m", limb.shape));
        [walker.skirt, walker.hips].into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
    }
}

#[test]
fn a_skirt_that_starts_clear_starts_in_its_pose_and_is_untangled_after_a_reset_and_a_blend() {
    let mut rig = Rig::new(BACKEND);
    let walker = Walker::in_a_skirt(&mut rig);
    rig.insert(walker.skirt, ClothGuide::default());
    walker.pose(&mut rig, STRIDE, 0.25);
    rig.run(0);
    let rest = rig.get::<ClothParticles>(walker.skirt).positions.clone();
    assert!(furthest_apart(&rig.positions(walker.skirt), &rest) < 1e-5);

    walker.pose(&mut rig, SITTING, 1.0);
    rig.insert(walker.hips, ClothTeleport::ResetShape);
    (0..4).for_each(|_| rig.frame_of(1));
    rig.run(0);
    walker.assert_clear(&rig, "after a reset");

    // A cloth that is read back does not pause.
    rig.world_mut().entity_mut(walker.skirt).remove::<ClothReadback>();
    rig.insert(walker.skirt, ClothGuide::default().with_blend(0.0));
    rig.frame_of(1);
    walker.pose(&mut rig, STRIDE, 1.0);
    (0..2).for_each(|_| rig.frame_of(1));
    assert_eq!(*rig.get::<ClothActivity>(walker.skirt), ClothActivity::Unseen);
    rig.insert(walker.skirt, (ClothGuide::default(), ClothReadback::default()));
    (0..4).for_each(|_| rig.frame_of(1));
    rig.run(0);
    walker.assert_clear(&rig, "after a blend");
}

#[test]
fn legs_that_run_on_while_a_skirt_settles_over_many_frames_stay_under_it() {
    let mut rig = Rig::new(BACKEND);
    let walker = Walker::in_a_skirt(&mut rig);
    rig.insert(walker.skirt, ClothMotion::default().with_settle_seconds(sized(4.0, 2.5)));
    let mut frames = 0;
    rig.wait_until("the skirt's start", |world| world.get::<ClothInfo>(walker.skirt).is_some())
        .unwrap();
    rig.insert(walker.hips, ClothTeleport::ResetShape);
    while frames == 0 || *rig.get::<ClothStatus>(walker.skirt) == ClothStatus::Building {
        walker.pose(&mut rig, STRIDE, (0.3 + 0.4 * frames as f32).min(1.2));
        rig.insert(walker.hips, Transform::from_xyz(0.0, 0.0, 0.1 * frames as f32));
        rig.frame_of(1);
        frames += 1;
    }
    rig.run(0);
    assert!(frames > 2, "{frames}");
    walker.assert_clear(&rig, "once it has settled");
}

#[test]
fn a_cape_comes_out_behind_an_arm_and_a_ball_and_the_world_is_left_alone() {
    let mut rig = Rig::new(BACKEND);
    // The capes look along +Z, away from their bodies. None has a `ClothWearer`.
    let mut dress = |x: f32, parts: &[(ClothCollider, Transform)]| {
        let place = Transform::from_xyz(x, 0.0, 0.0);
        let body = rig.spawn(place);
        parts.iter().for_each(|&it| _ = rig.spawn((it, ChildOf(body))));
        rig.cloth((sheet(0.6, 15), Pins::above(0.3).attached_to(body), place))
    };
    let trunk = (ClothCollider::capsule(0.1, 0.4), Transform::from_xyz(0.0, 0.0, -0.12));
    let (shoulder, hand) = (Vec3::new(0.1, 0.2, -0.12), Vec3::new(0.11, 0.01, 0.12));
    let arm = Transform::from_translation(shoulder.midpoint(hand))
        .with_rotation(Quat::from_rotation_arc(Vec3::Y, (hand - shoulder).normalize()));
    let arm = (ClothCollider::capsule(0.04, shoulder.distance(hand)), arm);
    let ball = |z: f32| (ClothCollider::sphere(0.1), Transform::from_xyz(0.01, 0.02, z));
    let capes =
        [dress(0.0, &[trunk, arm]), dress(2.0, &[trunk, ball(0.03)]), dress(4.0, &[ball(0.0)])];
    let by_a_post = dress(6.0, &[trunk]);
    rig.spawn((arm.0, arm.1.with_translation(arm.1.translation + 6.0 * Vec3::X)));
    rig.run(0);
    assert!(rig.extent(by_a_post).z < 1e-5);
    rig.world_mut().despawn(by_a_post);
    rig.run(5);
    let insides = [hand, Vec3::new(2.01, 0.02, 0.03), Vec3::new(4.01, 0.02, 0.0)];
    for (cape, inside) in capes.into_iter().zip(insides) {
        let ways = [Vec3::NEG_Z, Vec3::new(0.0, 0.3, 0.3)]
            .map(|it| piercings(&rig, cape, inside, inside + it));
        assert!(
            ways == [0, 1] && rig.strain(cape).worst < 0.05,
            "{inside}: {ways:?}, {}",
            rig.strain(cape).worst
        );
    }
}

#[test]
fn a_part_of_the_trunk_that_stands_out_through_a_skirt_does_not_make_the_body_grow_anew() {
    let mut rig = Rig::new(BACKEND);
    let walker = Walker::in_a_skirt(&mut rig);
    let buckle = Transform::from_xyz(0.0, 0.9, 0.19).with_rotation(Quat::from_rotation_x(1.5));
    rig.spawn((ClothCollider::capsule(0.01, 0.06), buckle, ChildOf(walker.hips)));
    rig.run(0);
    let rest = &rig.get::<ClothParticles>(walker.skirt).positions;
    assert!(furthest_apart(&rig.positions(walker.skirt), rest) < 1e-5);
}
