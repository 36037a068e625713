//! Both hashes against brute force.

use bevy::{
    prelude::*,
    render::{
        RenderApp,
        render_resource::{BufferInitDescriptor, BufferUsages},
        renderer::{RenderDevice, RenderQueue},
    },
};
use bevy_drape::spatial_hash::{
    SpatialHash, SpatialHashError,
    gpu::{GpuSpatialHash, HashPoint, HashSizes},
};

use crate::rig::Rig;

const RADIUS: f32 = 0.09375;

/// Multiples of 2^-10, so that near distances are exact and no result hangs on a rounding.
fn cloud(seed: u64, count: usize, width: f32) -> Vec<Vec3> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut coordinate = || ((rng.f32() - 0.5) * width * 1024.0).round() / 1024.0;
    (0..count).map(|_| Vec3::new(coordinate(), coordinate(), coordinate())).collect()
}

/// Points and table sizes.
fn cases() -> Vec<(Vec<Vec3>, u32)> {
    let mut cases = vec![(vec![Vec3::splat(-0.5); 40], 80), (cloud(1, 20_000, 4.0), 40_000)];
    for count in [0, 1, 2, 63, 64, 65, 255, 256, 257, 1023, 1024, 1025, 2049] {
        cases.push((cloud(count as u64, count, 1.0), (2 * count as u32).max(1)));
    }
    for slots in [1, 2, 7, 1023, 1024] {
        cases.push((cloud(slots.into(), 300, 0.6), slots));
    }
    cases.push((cloud(2, 300, 0.03).iter().map(|it| it - 0.0625).collect(), 600));
    cases
}

/// Each adjacent pair once, in order. Skipping by X alone keeps it quick and no less certain.
fn brute_force(points: &[Vec3], range: impl Fn(usize) -> f32) -> Vec<(u32, u32)> {
    let longest = (0..points.len()).map(&range).fold(0.0, f32::max);
    let mut by_x: Vec<usize> = (0..points.len()).filter(|&it| range(it) > 0.0).collect();
    by_x.sort_by(|&a, &b| points[a].x.total_cmp(&points[b].x));
    let mut pairs = Vec::new();
    for (place, &a) in by_x.iter().enumerate() {
        for &b in by_x[place + 1..].iter().take_while(|&&b| points[b].x - points[a].x <= longest) {
            if points[a].distance_squared(points[b]) <= range(a).max(range(b)).powi(2) {
                pairs.push((a.min(b) as u32, a.max(b) as u32));
            }
        }
    }
    pairs.sort();
    pairs
}

fn hash_points(positions: &[Vec3], range: impl Fn(usize) -> f32) -> Vec<HashPoint> {
    positions
        .iter()
        .enumerate()
        .map(|(id, &position)| HashPoint { position, range: range(id), ..default() })
        .collect()
}

fn roomy(points: usize, slots: u32) -> HashSizes {
    HashSizes::new(points as u32)
        .with_slots(slots)
        .with_pairs(1 << 21)
        .with_work_limit(u32::MAX - 1)
}

/// Each point's list, or `None` where it is unlisted. The hash runs twice, to show that it clears.
fn gpu_lists(rig: &Rig, points: &[HashPoint], sizes: HashSizes) -> Vec<Option<Vec<u32>>> {
    let world = rig.sub_app(RenderApp).world();
    let device = world.resource::<RenderDevice>();
    let padded = [points, &[default()]].concat();
    let contents = bytemuck::cast_slice(&padded);
    let buffer = device.create_buffer_with_data(&BufferInitDescriptor {
        label: None,
        contents,
        usage: BufferUsages::STORAGE,
    });
    let hash =
        GpuSpatialHash::new(device, world.resource(), world.resource(), &buffer, sizes).unwrap();
    let mut encoder = device.create_command_encoder(&default());
    for _ in 0..2 {
        hash.encode(&mut encoder.begin_compute_pass(&default()));
    }
    world.resource::<RenderQueue>().submit([encoder.finish()]);

    let [first, ids, unlisted] =
        [hash.first_adjacent(), hash.adjacent_ids(), hash.unlisted()].map(|it| rig.read_buffer(it));
    (0..points.len())
        .map(|id| {
            (unlisted[id] == 0)
                .then(|| (first[id]..first[id + 1]).map(|it| ids[it as usize]).collect())
        })
        .collect()
}

fn gpu_pairs(rig: &Rig, points: &[HashPoint], slots: u32) -> Vec<(u32, u32)> {
    let lists = gpu_lists(rig, points, roomy(points.len(), slots));
    let mut pairs: Vec<_> = (0..)
        .zip(lists)
        .flat_map(|(a, list)| list.unwrap().into_iter().map(move |b| (b.min(a), b.max(a))))
        .collect();
    pairs.sort();
    pairs
}

#[test]
fn cpu_lists_equal_brute_force() {
    for (points, slots) in cases() {
        let mut expected: Vec<_> = brute_force(&points, |_| RADIUS)
            .into_iter()
            .flat_map(|(a, b)| [(a, b), (b, a)])
            .collect();
        expected.sort();
        for mut hash in
            [SpatialHash::with_table_size(RADIUS, slots).unwrap(), SpatialHash::new(0.06).unwrap()]
        {
            hash.create(&cloud(9, 50, 1.0));
            hash.create(&points);
            hash.query_all(RADIUS);
            let mut found: Vec<_> = (0..points.len() as u32)
                .flat_map(|a| hash.adjacent(a).iter().map(move |&b| (a, b)))
                .collect();
            found.sort();
            assert!(found == expected, "{} points in {slots} slots", points.len());
        }
    }
}

#[test]
fn cpu_queries_equal_brute_force_at_any_radius() {
    let points = cloud(3, 2000, 2.0);
    let mut hash = SpatialHash::with_table_size(0.1, 97).unwrap();
    hash.create(&points);
    for center in cloud(4, 20, 2.5).into_iter().chain([points[7]]) {
        for radius in [0.0, 0.03, 0.1, 0.35, 50.0, f32::INFINITY] {
            let mut found: Vec<u32> = hash.query(center, radius).collect();
            found.sort();
            let near = (0..2000)
                .filter(|&it| points[it as usize].distance_squared(center) <= radius * radius);
            assert!(found.into_iter().eq(near), "{center} within {radius}");
        }
    }
}

#[test]
fn cpu_hash_takes_extreme_input() {
    assert_eq!(SpatialHash::new(0.0).unwrap_err(), SpatialHashError::InvalidSpacing(0.0));
    assert_eq!(SpatialHash::with_table_size(1.0, 0).unwrap_err(), SpatialHashError::EmptyTable);
    // The third point's cell hashes to `i32::MIN`.
    let far = Vec3::new(i32::MIN as f32, 0.0, 0.0);
    let mut hash = SpatialHash::new(1.0).unwrap();
    hash.create(&[Vec3::NAN, Vec3::INFINITY, far, far, Vec3::splat(1e30), Vec3::ZERO]);
    hash.query_all(1.0);
    let lists: Vec<&[u32]> = (0..7).map(|id| hash.adjacent(id)).collect();
    assert_eq!(lists, [&[][..], &[], &[3], &[2], &[], &[], &[]]);
    assert_eq!(hash.query(Vec3::ZERO, -1.0).chain(hash.query(Vec3::NAN, 1.0)).count(), 0);
}

#[test]
fn gpu_lists_equal_brute_force() {
    let rig = Rig::new(bevy_drape::ClothBackend::Gpu);
    for (points, slots) in cases() {
        let found = gpu_pairs(&rig, &hash_points(&points, |_| RADIUS), slots);
        assert!(
            found == brute_force(&points, |_| RADIUS),
            "{} points in {slots} slots",
            points.len()
        );
    }
}

#[test]
fn gpu_scans_of_many_blocks_are_right() {
    // Over 1,024² points and slots, in a long thin box so that brute force stays quick.
    let points: Vec<Vec3> = (0..)
        .zip(cloud(5, 1_100_000, 0.25))
        .map(|(id, it)| it + Vec3::X * (id / 256 - 2000) as f32)
        .collect();
    let range = 0.015625;
    let expected = brute_force(&points, |_| range);
    assert!(expected.len() > 100_000);
    assert!(
        gpu_pairs(
            &Rig::new(bevy_drape::ClothBackend::Gpu),
            &hash_points(&points, |_| range),
            2_200_000
        ) == expected
    );
}

#[test]
fn gpu_lists_hold_mixed_ranges_absent_points_and_far_origins() {
    let positions = cloud(6, 3000, 3.0);
    let range = |id: usize| {
        if id.is_multiple_of(500) { 1.5 } else { [0.0, 0.03125, 0.09375, 0.125, 0.25][id % 5] }
    };
    let mut points = hash_points(&positions, range);
    for (id, point) in (0..).zip(&mut points) {
        let shift = IVec3::new(id % 3 - 1, id % 2, id % 7 - 3);
        point.origin = IVec3::new(-10_000_001, 0, 70_000) + shift;
        point.position -= shift.as_vec3();
    }
    assert!(
        gpu_pairs(&Rig::new(bevy_drape::ClothBackend::Gpu), &points, 500)
            == brute_force(&positions, range)
    );
}

#[test]
fn gpu_lists_that_pass_a_limit_are_marked_and_the_rest_are_whole() {
    let rig = Rig::new(bevy_drape::ClothBackend::Gpu);
    let points =
        hash_points(&[cloud(7, 1000, 1.0), vec![Vec3::splat(5.0); 100]].concat(), |_| RADIUS);
    let sorted = |list: &Option<Vec<u32>>| list.clone().map(std::collections::BTreeSet::from_iter);
    let whole = gpu_lists(&rig, &points, roomy(1100, 2200));
    for sizes in [roomy(1100, 2200).with_pairs(500), roomy(1100, 2200).with_work_limit(50)] {
        let limited = gpu_lists(&rig, &points, sizes);
        assert!(limited[1000..1099].iter().all(Option::is_none));
        assert!(limited.iter().flatten().flatten().count() > 400);
        assert!(
            limited
                .iter()
                .zip(&whole)
                .all(|(list, whole)| list.is_none() || sorted(list) == sorted(whole))
        );
    }
}
