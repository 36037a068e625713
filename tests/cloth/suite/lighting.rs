//! How materials show a cloth.

use std::time::Duration;

use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat},
};
use bevy_drape::prelude::*;
use drape_support::headless::HeadlessOptions;

use super::BACKEND;
use crate::rig::*;

/// A weightless world, and the film of a camera on +Z that has the sun behind it.
fn studio() -> (Rig, Handle<Image>) {
    let mut rig =
        Rig::with(HeadlessOptions { takes_pictures: true, ..options_for(BACKEND) }, |_| ());
    rig.settings().gravity = Vec3::ZERO;
    let place = Transform::from_xyz(0.0, 0.0, 4.0);
    rig.spawn(DirectionalLight { illuminance: 2000.0, ..default() });
    let camera = rig.spawn((Camera3d::default(), Msaa::Off, place));
    let film = rig.film(camera, UVec2::splat(32));
    (rig, film)
}

fn colors_at<const N: usize>(rig: &mut Rig, film: &Handle<Image>, columns: [u32; N]) -> [Srgba; N] {
    (0..3).for_each(|_| rig.run(0));
    let image = rig.capture(film, Duration::ZERO).unwrap();
    columns.map(|it| image.get_color_at(it, 16).unwrap().into())
}

fn both_sides(color: Color) -> StandardMaterial {
    StandardMaterial { double_sided: true, cull_mode: None, ..color.into() }
}

#[test]
fn the_back_is_lit_as_the_front_is_with_a_normal_map_or_without() {
    let (mut rig, film) = studio();
    let material = rig.world_mut().add_asset::<StandardMaterial>(both_sides(Color::WHITE));
    for (x, turn) in [(-0.8, 0.0), (0.8, std::f32::consts::PI)] {
        let place = Transform::from_xyz(x, 0.0, 0.0).with_rotation(Quat::from_rotation_y(turn));
        rig.cloth((sheet(1.0, 3), MeshMaterial3d(material.clone()), place));
    }
    let [front, back] = colors_at(&mut rig, &film, [8, 23]).map(|it| it.red);
    assert!(front > 0.5 && (front - back).abs() < 0.02, "{front} and {back}");

    // It tilts the normal by 70°, which shows only if the tangents are back.
    let tilted = Image::new_fill(
        Extent3d::default(),
        TextureDimension::D2,
        &[128, 247, 171, 255],
        TextureFormat::Rgba8Unorm,
        RenderAssetUsages::default(),
    );
    let tilted = rig.world_mut().add_asset::<Image>(tilted);
    let mut materials = rig.world_mut().resource_mut::<Assets<StandardMaterial>>();
    materials.get_mut(&material).unwrap().normal_map_texture = Some(tilted);
    let mapped = colors_at(&mut rig, &film, [8, 23]).map(|it| it.red);
    assert!(
        (0.3..front - 0.08).contains(&mapped[0]) && (mapped[0] - mapped[1]).abs() < 0.02,
        "{mapped:?}"
    );
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_default_material_shows_the_back_of_cloth_alone_and_one_that_culls_fronts_is_reported() {
    let (mut rig, film) = studio();
    rig.insert_resource(ClearColor(Color::BLACK));
    let handle = rig.world_mut().add_asset::<StandardMaterial>(Color::WHITE);
    let material = MeshMaterial3d(handle.clone());
    let turned = |x: f32| Transform::from_xyz(x, 0.0, 0.0).looking_to(Vec3::Z, Vec3::Y);
    let closed = rig.mesh(Cuboid::from_length(0.6).into());
    rig.cloth((closed, material.clone(), Transform::from_xyz(-1.0, 0.0, -0.3)));
    let open = rig.cloth((sheet(0.8, 3), material.clone(), turned(0.0)));
    let pane = Mesh3d(rig.world_mut().add_asset::<Mesh>(Rectangle::from_length(0.8)));
    rig.spawn((pane, material, turned(1.0)));
    let [front, back, pane] = colors_at(&mut rig, &film, [6, 16, 25]).map(|it| it.red);
    assert!(front > 0.5 && (front - back).abs() < 0.02 && pane < 0.05, "{front} {back} {pane}");
    assert_eq!(rig.get::<MeshMaterial3d<StandardMaterial>>(open).0, handle);

    let edit = |rig: &mut Rig, change: fn(&mut StandardMaterial)| {
        let mut materials = rig.world_mut().resource_mut::<Assets<StandardMaterial>>();
        change(&mut materials.get_mut(&handle).unwrap());
        colors_at(rig, &film, [6, 16])
    };
    let [front, back] = edit(&mut rig, |it| it.base_color = Color::srgb(0.0, 0.0, 1.0));
    assert!(back.blue > back.red + 0.3 && (front.blue - back.blue).abs() < 0.02, "{back:?}");
    assert_eq!(rig.errors(), []);

    let [_, back] = edit(&mut rig, |it| {
        (it.cull_mode, it.unlit, it.base_color) = (Some(Face::Front), true, Color::WHITE)
    });
    assert!(back.red > 0.5, "{back:?}");
    let errors: Vec<_> = rig.errors().iter().map(|it| (it.entity, &it.problem)).collect();
    assert_eq!(errors, [(Some(open), &ClothProblem::SingleSided)]);
    assert_eq!(*rig.get::<ClothStatus>(open), ClothStatus::Running);
}

#[test]
fn transparent_cloth_is_sorted_by_where_it_has_gone() {
    let (mut rig, film) = studio();
    let [red, blue] =
        [Color::srgba(1.0, 0.0, 0.0, 0.8), Color::srgba(0.0, 0.0, 1.0, 0.8)].map(|it| {
            let material = StandardMaterial { unlit: true, ..both_sides(it) };
            MeshMaterial3d(rig.world_mut().add_asset::<StandardMaterial>(material))
        });
    let pane = Mesh3d(rig.world_mut().add_asset::<Mesh>(Rectangle::from_length(1.0)));
    rig.spawn((pane, blue));
    let hand = rig.spawn(Transform::IDENTITY);
    let held = Pins::above(-1.0).attached_to(hand);
    rig.cloth((sheet(1.0, 3), held, red, Transform::from_xyz(0.0, 0.0, -0.7)));
    let [behind] = colors_at(&mut rig, &film, [16]);
    rig.insert(hand, Transform::from_xyz(0.0, 0.0, 1.4));
    (0..4).for_each(|_| rig.run(2));
    let [before] = colors_at(&mut rig, &film, [16]);
    assert!(behind.blue > behind.red && before.red > before.blue, "{behind:?}, then {before:?}");
}
