//! What the renderer is given, and what it draws.

use std::{sync::mpsc, time::Duration};

use bevy::{
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::{
        render_resource::AsBindGroup,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
};
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    headless::HeadlessOptions,
    scenes::{self, level},
};

use super::BACKEND;
use crate::rig::*;

fn filmed() -> HeadlessOptions {
    HeadlessOptions { takes_pictures: true, ..options_for(BACKEND) }
}

/// Angle-weighted normals of the particles, by Bevy's own routine.
fn recomputed_normals(rig: &Rig, cloth: Entity, triangle_count: usize) -> Vec<Vec3> {
    let triangles = &rig.get::<ClothConstraints>(cloth).triangles[..triangle_count];
    let mesh = drape_support::grid::triangle_mesh(rig.positions(cloth), triangles)
        .scaled_by(Vec3::splat(100.0));
    let mesh = mesh.with_computed_smooth_normals();
    mesh.attribute(Mesh::ATTRIBUTE_NORMAL)
        .unwrap()
        .as_float3()
        .unwrap()
        .iter()
        .map(|&it| it.into())
        .collect()
}

/// Pausing draws the end of the last step, which is what the readback holds.
fn pause(rig: &mut Rig) {
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    rig.run(0);
}

#[test]
fn normals_and_tangents_follow_a_sheet_over_a_sphere_across_its_seams() {
    let mut rig = Rig::with(filmed(), |_| ());
    let cloth = rig.scene(|world| scenes::sheet_over_sphere(world, 33));
    // Every edge is a seam, under an uneven scale.
    let grid = Grid::new(Vec2::new(2.0, 0.5), UVec2::splat(33));
    let mesh = grid
        .mesh()
        .with_computed_smooth_normals()
        .with_generated_tangents()
        .unwrap()
        .with_duplicated_vertices();
    let mesh = rig.mesh(mesh);
    let place = rig.get::<Transform>(cloth).with_scale(Vec3::new(0.5, 2.0, 1.0));
    rig.insert(cloth, (mesh, place));
    rig.run(40);
    pause(&mut rig);

    let (normals, positions) = (recomputed_normals(&rig, cloth, 2048), rig.positions(cloth));
    assert!(normals.iter().any(|it| it.y < 0.2), "it has draped");
    let drawn = rig.drawn(cloth);
    let (mut normal_errors, mut tangent_errors) = (Vec::new(), Vec::new());
    for (face, corners) in (0..).zip(drawn.chunks(3)) {
        let [first, second] = [1, 2].map(|it| {
            (
                corners[it].position - corners[0].position,
                corners[it].uv.unwrap() - corners[0].uv.unwrap(),
            )
        });
        let along_u = (first.0 * second.1.y - second.0 * first.1.y) / first.1.perp_dot(second.1);
        for (vertex, corner) in (3 * face..).zip(corners) {
            let particle = rig.get::<ClothInfo>(cloth).particle_of_vertex(vertex).unwrap() as usize;
            assert!(corner.position.distance(positions[particle]) < 1e-5);
            normal_errors.push(corner.normal.angle_between(normals[particle]).to_degrees());
            let tangent = corner.tangent.unwrap();
            assert!(tangent.xyz().dot(corner.normal).abs() < 1e-3 && tangent.w.abs() == 1.0);
            tangent_errors
                .push(tangent.xyz().angle_between(along_u.reject_from(corner.normal)).to_degrees());
        }
    }
    // Faces are weighted by their angles at rest, which buckling changes.
    let errors = [normal_errors, tangent_errors].map(greatest);
    println!("{errors:?}°");
    assert!(errors[0] < 3.0 && errors[1] < 5.0);
}

#[test]
fn hard_edges_stay_hard_and_the_two_sides_of_a_mesh_stay_opposite() {
    let mut rig = Rig::with(filmed(), |_| ());
    let cube = rig.mesh(Cuboid::from_length(0.3).into());
    let cube = rig.cloth((cube, Pins::vertices([0]), Transform::from_xyz(3.0, 0.0, 0.0)));
    let front = Grid::new(Vec2::ONE, UVec2::splat(9)).mesh().with_computed_smooth_normals();
    let mut both = front.clone();
    both.merge(&front.with_inverted_winding().unwrap().with_computed_smooth_normals()).unwrap();
    let both = rig.mesh(both);
    let both = rig.cloth((both, Pins::vertices([0, 8]), level(0.0)));
    rig.run(25);
    pause(&mut rig);

    for side in rig.drawn(cube).chunks(4) {
        let facing = (side[2].position - side[0].position)
            .cross(side[3].position - side[1].position)
            .normalize();
        assert!(side.iter().all(|it| it.normal.dot(facing).abs() > 0.996));
        assert!(facing.abs().max_element() < 0.99, "it has turned");
    }
    let drawn = rig.drawn(both);
    for ((front, back), expected) in
        drawn[..81].iter().zip(&drawn[81..]).zip(recomputed_normals(&rig, both, 128))
    {
        assert!(front.normal.dot(expected) > 0.999 && back.normal.dot(expected) < -0.999);
    }
}

#[test]
fn authored_normals_survive_at_rest_under_a_mirror() {
    let mut rig = Rig::with(filmed(), |_| ());
    let grid = Grid::new(Vec2::ONE, UVec2::splat(4));
    let normals: Vec<Vec3> = grid.positions.iter().map(|it| it.with_z(1.0).normalize()).collect();
    let mesh =
        rig.mesh(grid.mesh().with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals.clone()));
    let mirror = Vec3::new(-1.0, 1.0, 1.0);
    let cloth = rig.cloth((mesh, Transform::from_scale(mirror)));
    rig.run(0);
    assert!(
        rig.drawn(cloth)
            .iter()
            .zip(normals)
            .all(|(drawn, normal)| drawn.normal.distance(normal * mirror) < 1e-4)
    );
}

#[test]
fn bounds_hold_a_whipped_cloth_in_every_frame_and_fit_it_at_rest() {
    let mut rig = Rig::with(filmed(), |_| ());
    let anchor = rig.spawn(Transform::IDENTITY);
    let (cloth, pins) = cape();
    let cape = rig.cloth((
        cloth,
        pins.attached_to(anchor),
        Transform::from_rotation(Quat::from_rotation_y(1.0)),
    ));
    rig.run(0);
    for frame in 0..40 {
        rig.insert(
            anchor,
            Transform::from_xyz(0.0, 0.0, 0.4 * (frame as f32 - 5.0).clamp(0.0, 10.0)),
        );
        rig.frame_of(2);
        // The CPU's bounds touch the cloth, to within rounding.
        let [low, high] = rig.bounds(cape);
        let (low, high) = (low - 1e-5, high + 1e-5);
        assert!(
            rig.drawn_positions(cape).iter().all(|it| it.cmpge(low).all() && it.cmple(high).all()),
            "frame {frame}"
        );
    }
    rig.run(0);
    let [low, high] = rig.bounds(cape);
    assert!(low.distance(high) < 2.5);
}

fn count_pixels(image: &Image, is_wanted: impl Fn([u8; 4]) -> bool) -> usize {
    image.data.as_ref().unwrap().as_chunks().0.iter().filter(|&&pixel| is_wanted(pixel)).count()
}

fn is_red([red, green, ..]: [u8; 4]) -> bool {
    red > 150 && green < 90
}

fn red() -> StandardMaterial {
    StandardMaterial {
        base_color: Color::srgb(1.0, 0.0, 0.0),
        unlit: true,
        cull_mode: None,
        ..default()
    }
}

/// A camera over a white floor under a noon sun, and its film.
fn set_up_view(rig: &mut Rig) -> Handle<Image> {
    rig.insert_resource(ClearColor(Color::WHITE))
        .insert_resource(bevy::light::DirectionalLightShadowMap { size: 512 });
    let floor = rig.world_mut().add_asset::<Mesh>(Plane3d::new(Vec3::Y, Vec2::splat(30.0)));
    let white = rig.world_mut().add_asset::<StandardMaterial>(Color::WHITE);
    rig.spawn((Mesh3d(floor), MeshMaterial3d(white)));
    rig.spawn((DirectionalLight { shadow_maps_enabled: true, ..default() }, level(0.0)));
    let camera = rig.spawn((
        Camera3d::default(),
        Msaa::Off,
        Transform::from_xyz(0.0, 4.0, 4.0).looking_at(Vec3::Y, Vec3::Y),
    ));
    rig.film(camera, UVec2::new(128, 128))
}

#[test]
fn a_sheet_that_falls_into_view_is_drawn_with_its_shadow_in_every_frame_paused_or_not() {
    let mut rig = Rig::with(filmed(), |_| ());
    let film = set_up_view(&mut rig);
    let material = MeshMaterial3d(rig.world_mut().add_asset::<StandardMaterial>(red()));
    let cloth = rig.cloth((sheet(1.0, 9), UNDAMPED, material, level(12.5)));
    rig.run(80);
    let is_shadow = |[red, green, ..]: [u8; 4]| red < 120 && green < 120;
    let (sender, shots) = mpsc::channel();
    let mut heights = Vec::new();
    for frame in 0..18_usize {
        let sender = sender.clone();
        rig.world_mut().spawn(Screenshot::image(film.clone())).observe(
            move |shot: On<ScreenshotCaptured>| {
                sender
                    .send((
                        frame,
                        count_pixels(&shot.image, is_red),
                        count_pixels(&shot.image, is_shadow),
                    ))
                    .unwrap();
            },
        );
        if frame == 14 {
            rig.world_mut().resource_mut::<Time<Virtual>>().pause();
        }
        rig.frame_of(1);
        heights.push(center(&rig.drawn_positions(cloth)).y);
    }
    let mut counts = Vec::new();
    rig.wait_until("the screenshots", |_| {
        counts.extend(shots.try_iter());
        counts.len() == heights.len()
    })
    .unwrap();

    // The top of the view is at a height of 2.98 m above the origin.
    assert!(heights[0] > 3.5 && (0.5..1.5).contains(&heights[17]), "{heights:?}");
    for (frame, red, shadow) in counts {
        assert!(
            heights[frame] > 2.9 || (red > 100 && shadow > 100),
            "{red} and {shadow} at {} m",
            heights[frame]
        );
        assert!(heights[frame] < 3.5 || red == 0);
    }
}

#[derive(Asset, AsBindGroup, Reflect, Clone)]
struct Plain {}

impl MaterialExtension for Plain {}

#[test]
fn a_custom_material_draws_a_cloth_and_a_rope_where_they_are() {
    type Custom = ExtendedMaterial<StandardMaterial, Plain>;
    let mut rig =
        Rig::with(filmed(), |app| _ = app.add_plugins(MaterialPlugin::<Custom>::default()));
    let film = set_up_view(&mut rig);
    let material = MeshMaterial3d(
        rig.world_mut().add_asset::<Custom>(Custom { base: red(), extension: Plain {} }),
    );
    let cloth = rig.cloth((sheet(1.0, 5), UNDAMPED, material.clone(), level(6.0)));
    let rope = (
        ClothParticles::new([Vec3::X, Vec3::NEG_X]).with_mass_each(1.0),
        ClothConstraints::from_links([Link::new(0, 1)]),
    );
    rig.cloth((rope, UNDAMPED, material, Transform::from_xyz(0.0, 6.0, 1.0)));
    let red_after = |rig: &mut Rig, steps: u32| {
        rig.run(steps);
        count_pixels(&rig.capture(&film, Duration::ZERO).unwrap(), is_red)
    };
    assert_eq!(red_after(&mut rig, 0), 0);
    assert!(red_after(&mut rig, 60) > 300);
    rig.world_mut().despawn(cloth);
    assert!((30..150).contains(&red_after(&mut rig, 0)));
}
