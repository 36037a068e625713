//! Any triangle mesh becomes the cloth that its clean form would.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::{
    grid::{Grid, triangle_mesh},
    scenes::level,
};

use super::{BACKEND, sized};
use crate::rig::*;

fn grid() -> Grid {
    Grid::new(Vec2::ONE, UVec2::splat(5))
}

fn with_triangles(grid: &Grid, more: impl IntoIterator<Item = [u32; 3]>) -> Grid {
    Grid { triangles: grid.triangles.iter().copied().chain(more).collect(), ..grid.clone() }
}

/// The 5×5 grid in every form that exporters give it.
fn forms() -> Vec<(&'static str, Mesh)> {
    let grid = grid();
    let loose = grid.mesh().with_duplicated_vertices();
    assert_eq!(loose.count_vertices(), 96);

    let mut rounded = loose.clone();
    if let Some(VertexAttributeValues::Float32x3(positions)) =
        rounded.attribute_mut(Mesh::ATTRIBUTE_POSITION)
    {
        positions.iter_mut().step_by(5).for_each(|position| position[2] += 1e-6);
    }
    let mut rewound = grid.clone();
    rewound.triangles.iter_mut().step_by(3).for_each(|triangle| triangle.swap(1, 2));
    let backwards = Grid {
        positions: grid.positions.iter().rev().copied().collect(),
        uvs: grid.uvs.iter().rev().copied().collect(),
        triangles: grid.triangles.iter().map(|it| it.map(|corner| 24 - corner)).collect(),
        ..grid.clone()
    };
    let mut littered = with_triangles(&grid, [[0, 0, 1], [0, 2, 4], [3, 3, 3], [25, 25, 7]]);
    littered.positions.extend([Vec3::splat(40.0), Vec3::NAN]);
    littered.uvs.extend([Vec2::ZERO; 2]);
    let short_indices =
        Indices::U16(grid.triangles.as_flattened().iter().map(|&it| it as u16).collect());
    let skinned = (grid.mesh().with_inserted_indices(short_indices))
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_JOINT_INDEX,
            VertexAttributeValues::Uint16x4(vec![[0; 4]; 25]),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![Vec4::X; 25]);

    vec![
        ("flat-shaded", loose.clone().with_computed_flat_normals()),
        ("loose", loose),
        ("rounded apart", rounded),
        (
            "two-sided",
            with_triangles(&grid, grid.triangles.iter().map(|&[a, b, c]| [a, c, b])).mesh(),
        ),
        ("wound both ways", rewound.mesh()),
        ("in another order", backwards.mesh()),
        ("with degenerate faces and strays", littered.mesh()),
        ("skinned", skinned),
    ]
}

#[test]
fn every_form_of_a_grid_moves_as_the_indexed_one_and_keeps_its_uvs() {
    let mut rig = Rig::new(BACKEND);
    let mut hang = |mesh: Mesh| {
        let mesh = rig.mesh(mesh);
        let corners = Pins::inside(Vec3::new(-0.5, 0.5, -1.0), Vec3::new(-0.5, 0.25, 1.0))
            .and(Pins::above(0.5));
        rig.cloth((mesh, corners, SelfCollision::Off, level(0.0)))
    };
    let clean = hang(grid().mesh());
    let cloths: Vec<Entity> = forms().into_iter().map(|(_, mesh)| hang(mesh)).collect();
    rig.run(20);
    let (rest, expected) = (grid().positions, rig.positions(clean));
    assert!(center(&expected).y < -0.1);

    for (cloth, (name, source)) in cloths.into_iter().zip(forms()) {
        assert!((rig.get::<ClothInfo>(cloth).area() - 1.0).abs() < 1e-4, "{name}");
        let particles = &rig.get::<ClothParticles>(cloth).positions;
        assert_eq!(particles.len(), 25, "{name}");
        let twin = |at_rest: &Vec3| {
            expected[rest.iter().position(|it| it.distance(*at_rest) < 1e-4).unwrap()]
        };
        let gap =
            furthest_apart(&rig.positions(cloth), &particles.iter().map(twin).collect::<Vec<_>>());
        assert!(gap < 1e-3, "{name}: {gap}");

        let Some(VertexAttributeValues::Float32x2(uvs)) = source.attribute(Mesh::ATTRIBUTE_UV_0)
        else {
            panic!()
        };
        let drawn = rig.drawn(cloth);
        assert!(drawn.iter().map(|it| it.uv.unwrap().to_array()).eq(uvs.iter().copied()), "{name}");
        assert!(
            drawn.iter().all(|it| it.position.is_finite() && it.normal.is_normalized()),
            "{name}"
        );
        assert!(!rig.drawn_mesh(cloth).contains_attribute(Mesh::ATTRIBUTE_JOINT_INDEX));
        assert!(rig.bounds(cloth).iter().all(|corner| corner.length() < 2.0), "{name}");
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_sheet_with_a_face_of_no_area_stays_finite_and_quiet() {
    let mut rig = Rig::new(BACKEND);
    let side = sized(33, 8);
    let mesh =
        rig.mesh(with_triangles(&Grid::new(Vec2::ONE, UVec2::splat(side)), [[0, 1, 2]]).mesh());
    let cloth = rig.cloth((mesh, Pins::vertices([0, side - 1]), level(0.0)));
    rig.run(600);
    assert!(rig.strain(cloth).worst < 0.03 && center(&rig.positions(cloth)).y < -0.4);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_triangle_strip_is_cloth_too() {
    let mut rig = Rig::new(BACKEND);
    let indices = [0, 5, 1, 6, 2, 7, u16::MAX, 5, 10, 6, 11, 7, 12];
    let mesh = Mesh::new(PrimitiveTopology::TriangleStrip, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, grid().positions)
        .with_inserted_indices(Indices::U16(indices.into()));
    let mesh = rig.mesh(mesh);
    let cloth = rig.cloth(mesh);
    rig.run(0);
    assert_eq!(rig.positions(cloth).len(), 9);
    assert!((rig.get::<ClothInfo>(cloth).area() - 0.25).abs() < 1e-6);
    assert!(rig.drawn(cloth)[..3].iter().all(|it| it.normal.z > 0.999));
}

#[test]
fn a_fin_on_a_non_manifold_edge_stays_attached_and_upright() {
    let mut rig = Rig::new(BACKEND);
    let mut finned = with_triangles(&grid(), [[11, 12, 25], [12, 13, 25]]);
    finned.positions.push(Vec3::Z * 0.2);
    let mesh = rig.mesh(triangle_mesh(finned.positions, &finned.triangles));
    let cloth =
        rig.cloth((mesh, Pins::above(0.5), Fabric::default().with_bending(0.1).with_damping(5.0)));
    rig.settle(&[cloth]);
    let positions = rig.positions(cloth);
    assert!(
        rig.strain(cloth).worst < 0.01 && (positions[25] - positions[12]).z > 0.18,
        "{}",
        positions[25]
    );
}

#[test]
fn a_fan_of_a_thousand_slivers_and_a_closed_tetrahedron_hold_together() {
    let mut rig = Rig::new(BACKEND);
    let rim = (0..1000)
        .map(|it| 0.5 * Vec2::from_angle(it as f32 * std::f32::consts::TAU / 1000.0).extend(0.0));
    let spokes: Vec<[u32; 3]> = (0..1000).map(|it| [1000, it, (it + 1) % 1000]).collect();
    let fan = rig.mesh(triangle_mesh(rim.chain([Vec3::ZERO]).collect(), &spokes));
    let fan = rig.cloth((fan, Pins::above(0.45)));
    let solid = rig.mesh(Tetrahedron::default().into());
    let solid = rig.cloth((
        solid,
        Pins::vertices([0]),
        Fabric::default().with_bending(10.0),
        Transform::from_xyz(5.0, 0.0, 0.0),
    ));
    rig.run(sized(30, 10));
    assert_eq!(rig.positions(solid).len(), 4);
    assert!(rig.strain(solid).worst < 0.01);
    assert!(rig.positions(fan).iter().all(|it| it.length() < 0.51));
}

#[test]
fn mass_follows_area_and_not_the_count_of_vertices() {
    // The same spring carries a fine square and a coarse one of twice the area.
    let mut rig = Rig::new(BACKEND);
    let hang = |(size, vertices): (Vec2, u32)| {
        let grid = Grid::new(size, UVec2::splat(vertices));
        let [left, right] = [0, vertices - 1].map(|corner| grid.positions[corner as usize]);
        let count = vertices * vertices;
        // The pins' own triangle gives them a mass.
        let particles = ClothParticles::new(grid.positions.iter().copied().chain([
            left + Vec3::Y,
            right + Vec3::Y,
            Vec3::Y * 3.0,
        ]));
        let links = [(0, count), (vertices - 1, count + 1)]
            .map(|(a, b)| Link::new(a, b).with_stiffness(10.0));
        let triangles = [&grid.triangles[..], &[[count, count + 1, count + 2]]].concat();
        let constraints = ClothConstraints::from_triangles(triangles).with_links(links);
        let fabric = Fabric::default().with_damping(10.0);
        (rig.cloth((particles, constraints, Pins::above(1.0), fabric, SelfCollision::Off)), size)
    };
    let cloths = [(Vec2::splat(0.5), 9), (Vec2::new(1.0, 0.5), 2)].map(hang);
    rig.run(150);
    for (cloth, size) in cloths {
        let expected = Fabric::COTTON.density * size.element_product() * 9.81 / 20.0;
        let positions = rig.positions(cloth);
        let sunk = positions[0].distance(positions[positions.len() - 3]) - 1.0;
        assert!((sunk / expected - 1.0).abs() < 0.02, "{sunk} m for {expected}");
    }
}

#[test]
fn random_triangle_soups_stay_finite_and_near_their_pins() {
    let mut rig = Rig::new(BACKEND);
    let mut cloths = Vec::new();
    for seed in 0..24 {
        let mut rng = fastrand::Rng::with_seed(seed);
        // A coarse lattice makes repeated points, repeated faces and faces of no area common.
        let positions: Vec<Vec3> = (0..30)
            .map(|_| UVec3::new(rng.u32(..4), rng.u32(..4), rng.u32(..3)).as_vec3() * 0.1)
            .collect();
        let triangles: Vec<[u32; 3]> =
            (0..rng.u32(5..80)).map(|_| [(); 3].map(|()| rng.u32(..30))).collect();
        let mesh = rig.mesh(triangle_mesh(positions, &triangles));
        let fabric = Fabric::default().with_bending([0.0, 1e-4, 10.0][seed as usize % 3]);
        cloths.push(rig.cloth((
            mesh,
            fabric,
            Pins::above(0.2),
            Transform::from_xyz(seed as f32 * 3.0, 0.0, 0.0),
        )));
    }
    rig.run(60);
    for cloth in cloths {
        assert!(
            rig.top_speed(cloth) < 10.0 && rig.strain(cloth).worst < 0.1,
            "{:?}",
            rig.strain(cloth)
        );
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn editing_the_mesh_asset_restarts_the_cloth() {
    let mut rig = Rig::new(BACKEND);
    let source = rig.mesh(grid().mesh());
    let Cloth::Mesh(handle) = source.clone() else { panic!() };
    let cloth = rig.cloth(source);
    rig.run(10);
    rig.world_mut()
        .resource_mut::<Assets<Mesh>>()
        .get_mut(&handle)
        .unwrap()
        .scale_by(Vec3::splat(2.0));
    rig.run(0);
    rig.run(0);
    assert!((rig.get::<ClothInfo>(cloth).area() - 4.0).abs() < 1e-5);
    assert!(center(&rig.positions(cloth)).length() < 1e-5);
}

/// `mesh` under a parent that is scaled and turned is the same cloth as a copy transformed first.
pub fn check_scaled_parent(mesh: Mesh, pinned_vertices: &[u32]) {
    let parent = Transform::from_scale(Vec3::splat(0.01))
        .with_rotation(Quat::from_rotation_x(90_f32.to_radians()));
    let mut rig = Rig::new(BACKEND);
    let parts = (Pins::vertices(pinned_vertices.iter().copied()), SelfCollision::Off);
    let [raw, transformed] = [mesh.clone(), mesh.transformed_by(parent)].map(|mesh| rig.mesh(mesh));
    let parent = rig.spawn((parent, Visibility::default()));
    let child = rig.cloth((raw, parts.clone(), ChildOf(parent)));
    let copy = rig.cloth((transformed, parts));

    for (steps, tolerance) in [(0, 1e-5), (10, 2e-3)] {
        rig.run(steps);
        let areas = [child, copy].map(|it| rig.get::<ClothInfo>(it).area());
        assert!((areas[0] / areas[1] - 1.0).abs() < 1e-5);
        assert!(furthest_apart(&rig.positions(child), &rig.positions(copy)) < tolerance);
        assert!(
            furthest_apart(&rig.drawn_positions(child), &rig.drawn_positions(copy)) < tolerance
        );
        assert!(furthest_apart(&rig.bounds(child), &rig.bounds(copy)) < tolerance);
    }
}

#[test]
fn a_scaled_and_turned_parent_gives_the_cloth_of_a_transformed_copy() {
    check_scaled_parent(
        Grid::new(Vec2::new(60.0, 90.0), UVec2::new(7, 10)).irregular(4).mesh(),
        &[0, 6],
    );
}
