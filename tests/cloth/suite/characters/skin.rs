//! Skinned cloth, paint and the guide.

use std::time::Duration;

use bevy::{
    mesh::{
        VertexAttributeValues::{Float32x4, Uint16x4},
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    prelude::*,
};
use bevy_drape::{ClothSkin, prelude::*};
use drape_support::{
    crowd::{Figure, figure},
    grid::Grid,
    scenes::level,
};

use super::{BACKEND, motion::drawn_stretch};
use crate::rig::*;

/// Each vertex of a skinned cloth where Bevy would draw it.
pub fn skinned_pose(rig: &Rig, cloth: Entity) -> Vec<Vec3> {
    let (Cloth::Mesh(mesh), skin) = (rig.get(cloth), rig.get::<ClothSkin>(cloth)) else { panic!() };
    skinned(rig, mesh, &skin.inverse_bindposes, &skin.joints)
}

pub fn skinned(
    rig: &Rig,
    mesh: &Handle<Mesh>,
    bindposes: &Handle<SkinnedMeshInverseBindposes>,
    bones: &[Entity],
) -> Vec<Vec3> {
    let mesh = rig.world().resource::<Assets<Mesh>>().get(mesh).unwrap();
    let bindposes =
        rig.world().resource::<Assets<SkinnedMeshInverseBindposes>>().get(bindposes).unwrap();
    let attributes =
        [Mesh::ATTRIBUTE_JOINT_INDEX, Mesh::ATTRIBUTE_JOINT_WEIGHT].map(|it| mesh.attribute(it));
    let [Some(Uint16x4(joints)), Some(Float32x4(weights))] = attributes else { panic!() };
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
    let by_joint = |joint: usize, point: Vec3| {
        *rig.get::<GlobalTransform>(bones[joint]) * bindposes[joint].transform_point3(point)
    };
    (positions.iter().zip(joints).zip(weights))
        .map(|((&point, joints), weights)| {
            (0..4).map(|k| weights[k] * by_joint(joints[k].into(), point.into())).sum()
        })
        .collect()
}

fn dance(rig: &mut Rig, figure: &Figure, x: f32, time: f32) {
    rig.insert(
        figure.root,
        Transform::from_xyz(x, 0.0, 3.0 * time).with_rotation(Quat::from_rotation_y(time)),
    );
    for (&joint, rate) in figure.joints.iter().zip([5.0, 7.0, -6.0]) {
        let place = *rig.get::<Transform>(joint);
        rig.insert(
            joint,
            place.with_rotation(Quat::from_rotation_x(0.3 * (rate * time + 1.0).sin())),
        );
    }
}

#[test]
fn pins_and_a_blend_are_drawn_on_the_skin_of_the_frame_shown() {
    let mut rig = Rig::new(BACKEND);
    let figures = [0.0, 5.0, 10.0].map(|x| {
        let figure = figure(rig.world_mut(), default());
        dance(&mut rig, &figure, x, 0.0);
        rig.insert(
            figure.cape,
            (ClothReadback::default(), ClothGuide::default().with_blend(1.0 - 0.1 * x)),
        );
        figure
    });
    rig.run(0);
    let [free, half, animated] = [0, 1, 2].map(|it| figures[it].cape);
    assert!(
        furthest_apart(&rig.positions(free), &skinned_pose(&rig, free)) < 1e-5,
        "it starts posed"
    );
    assert!(rig.world().get::<SkinnedMesh>(free).is_none());
    for frame in 1..=100 {
        (0..3).for_each(|it| dance(&mut rig, &figures[it], 5.0 * it as f32, frame as f32 / 144.0));
        rig.frame(Duration::from_secs(1) / 144);
        assert!(
            furthest_apart(&rig.drawn_positions(free)[..13], &skinned_pose(&rig, free)[..13])
                < 1e-4
        );
        assert!(
            furthest_apart(&rig.drawn_positions(animated), &skinned_pose(&rig, animated)) < 1e-4
        );
        assert!(drawn_stretch(&rig, free) < 0.1, "{}", drawn_stretch(&rig, free));
    }
    let [whole, part] =
        [free, half].map(|it| center(&rig.drawn_positions(it)) - center(&skinned_pose(&rig, it)));
    assert!(whole.length() > 0.1 && part.distance(0.5 * whole) < 0.01, "{whole} and {part}");

    // A restart finds the skin that the plugin kept.
    let cloth = rig.get::<Cloth>(free).clone();
    rig.insert(free, (cloth, Pins::vertices(0..26)));
    rig.run(0);
    assert!(
        furthest_apart(&rig.drawn_positions(free), &skinned_pose(&rig, free)) < 1e-4
            && rig.errors().is_empty()
    );
}

#[test]
fn paint_grades_the_max_distance_the_backstop_and_the_pull() {
    let mut rig = Rig::new(BACKEND);
    // So limp that each vertex falls by itself.
    let limp = UNDAMPED
        .with_warp_stiffness(1e-6)
        .with_weft_stiffness(1e-6)
        .with_shear_stiffness(1e-6)
        .with_bending(0.0)
        .with_damping(20.0);
    let paint: Vec<f32> = (0..25).map(|it| (it % 5) as f32 / 4.0).collect();
    let guides = [
        ClothGuide::default().with_max_distance(0.08),
        ClothGuide::default().with_backstop(0.08),
        ClothGuide::default().with_pull(9.81 / 0.08),
    ];
    let cloths = guides.map(|it| {
        rig.cloth((sheet(1.0, 5), limp, it, PinMask(paint.clone()), SelfCollision::Off, level(0.0)))
    });
    let upside_down = Transform::from_rotation(Quat::from_rotation_x(90_f32.to_radians()));
    let in_front = rig.cloth((sheet(1.0, 5), limp, guides[1], SelfCollision::Off, upside_down));
    rig.run(90);
    for cloth in cloths {
        let errors = rig
            .positions(cloth)
            .into_iter()
            .zip(&paint)
            .map(|(it, paint)| (it.y + 0.08 * (1.0 - paint)).abs());
        assert!(greatest(errors) < 0.003, "{:?}", rig.positions(cloth));
    }
    assert!(center(&rig.positions(in_front)).y < -0.5);
    rig.insert(cloths[0], ClothGuide::default().with_max_distance(0.0));
    rig.run(1);
    assert!(rig.positions(cloths[0]).iter().all(|it| it.y.abs() < 1e-5));
}

#[test]
fn vertex_colours_pin_without_tinting_and_useless_paint_is_named() {
    let mut rig = Rig::new(BACKEND);
    let painted = |paint: fn(usize) -> f32| {
        let colors: Vec<[f32; 4]> = (0..16).map(|it| [paint(it); 4]).collect();
        Grid::new(Vec2::ONE, UVec2::splat(4))
            .mesh()
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
    };
    let good = rig.mesh(painted(|it| if it < 4 { 0.995 } else { 0.9 }));
    let [masked, tinted] = [Pins::painted(), Pins::above(0.5)]
        .map(|pins| rig.cloth((good.clone(), pins, SelfCollision::Off, level(0.0))));
    let bare = Grid::new(Vec2::ONE, UVec2::splat(4)).mesh();
    let faults = [
        (bare, "has no paint; export"),
        (painted(|_| 1.0), "paint what should move black"),
        (painted(|_| 0.0), "paint what should be held white"),
    ];
    let names = faults.map(|(mesh, words)| {
        let (name, mesh) = (format!("{words} on {BACKEND:?}!"), rig.mesh(mesh));
        rig.spawn((mesh, Pins::painted(), Name::new(name.clone())));
        (name, words)
    });
    rig.run(20);
    assert!(rig.positions(masked) == rig.positions(tinted) && rig.positions(masked)[4].y < -0.05);
    assert_eq!(
        [masked, tinted].map(|it| rig.drawn_mesh(it).contains_attribute(Mesh::ATTRIBUTE_COLOR)),
        [false, true]
    );
    for (name, words) in names {
        assert!(matches!(&logged(&name)[..], [line] if line.matches(words).count() == 2), "{name}");
    }
    assert_eq!(rig.errors().len(), 3);
}
