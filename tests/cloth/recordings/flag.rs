//! Ten seconds of a flag of 1,000 particles in a gusty 8 m/s, against the solver's own particles.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::props::row_of_flags;

use super::{positions_at, vectors_of};
use crate::rig::*;

const STEP: f32 = 1.0 / 60.0;

/// The least and the greatest length of any of `edges`, and of all together, as shares of those `at_rest`.
fn length_ranges(shapes: &[Vec<Vec3>], edges: &[[usize; 2]], at_rest: &[Vec3]) -> [[f32; 2]; 2] {
    let length = |shape: &[Vec3], [a, b]: [usize; 2]| shape[a].distance(shape[b]);
    let total = |shape: &[Vec3]| edges.iter().map(|&it| length(shape, it)).sum::<f32>();
    let each = shapes
        .iter()
        .flat_map(|shape| edges.iter().map(|&it| length(shape, it) / length(at_rest, it)));
    let all = shapes.iter().map(|it| total(it) / total(at_rest));
    [each.collect(), all.collect()]
        .map(|it: Vec<f32>| [-greatest(it.iter().map(|it| -it)), greatest(it)])
}

/// In m: the greatest move from frame to frame, and the greatest change of that, each as a mean over a seventh of
/// the vertices.
fn sharpest_motion(shapes: &[Vec<Vec3>]) -> [f32; 2] {
    let of_three = |it: &[Vec<Vec3>], weights: [f32; 3]| {
        let sum = |vertex: usize| (0..3).map(|k| weights[k] * it[k][vertex]).sum::<Vec3>().length();
        (0..it[0].len()).step_by(7).map(sum).sum::<f32>() * 7.0 / it[0].len() as f32
    };
    [[0.0, -1.0, 1.0], [1.0, -2.0, 1.0]]
        .map(|weights| greatest(shapes.windows(3).map(|it| of_three(it, weights))))
}

#[test]
fn it_is_small_and_true_and_loops_without_a_jump() {
    let mut rig = Rig::new(ClothBackend::Cpu);
    rig.keep_recordings();
    row_of_flags(rig.world_mut(), 1);
    let flag = rig.cloths()[0];
    rig.insert(flag, (ClothReadback::default(), ClothRecorder::new(10.0).with_delay(1.0)));
    rig.run(0);
    rig.run(60);
    let from_world = rig.get::<GlobalTransform>(flag).affine().inverse();
    let (mut truth, mut normals) = (Vec::<Vec<Vec3>>::new(), Vec::new());
    for frame in 0..=600 {
        truth.push(rig.positions(flag).iter().map(|&it| from_world.transform_point3(it)).collect());
        rig.frame_of(1);
        // A frame that ends on a tick draws the start of its last step.
        if frame % 50 == 7 {
            normals.push((frame, vectors_of(rig.drawn_mesh(flag), Mesh::ATTRIBUTE_NORMAL)));
        }
    }
    let bytes = rig.recording_of(flag).1.to_bytes();
    let recording = ClothRecording::from_bytes(&bytes).unwrap();
    assert_eq!((truth[0].len(), recording.frame_count(), rig.errors()), (1000, 601, &[][..]));
    assert!((recording.seconds() - 10.0).abs() < 1e-4);

    let played = |frame: usize| positions_at(&recording, frame as f32 * STEP, false);
    let error =
        greatest(truth.iter().enumerate().map(|(frame, it)| furthest_apart(it, &played(frame))));
    let mut angles = Vec::new();
    for (frame, truth) in normals {
        let own =
            vectors_of(&recording.mesh_at(frame as f32 * STEP, false), Mesh::ATTRIBUTE_NORMAL);
        angles.extend(own.iter().zip(truth).map(|(a, b)| a.angle_between(b).to_degrees()));
    }
    angles.sort_by(f32::total_cmp);
    let [median, high] = [50, 99].map(|it| angles[angles.len() * it / 100]);
    println!("{} bytes, within {error} m; normals within {median}° and {high}°", bytes.len());
    assert!(bytes.len() < 1_000_000 && error < recording.tolerance() + 2e-5 && error < 7e-4);
    assert!(median < 1.0 && high < 6.0);

    // The seam, and some frames to either side of it.
    let cycle = recording.loop_range();
    let join = Vec::from_iter(
        (-28..4).map(|it| positions_at(&recording, cycle.end + it as f32 * STEP, true)),
    );
    let (usual, joined) = (sharpest_motion(&truth), sharpest_motion(&join));
    let cut = furthest_apart(&truth[(cycle.end / STEP).round() as usize], &join[28]);
    println!(
        "{cycle:?} s; {joined:?} m in the seam and {usual:?} m elsewhere; a cut would jump {cut} m"
    );
    assert!(cycle.end - cycle.start > 5.5 && usual[0] > 0.01 && cut > 0.02);
    assert!(joined[0] <= 1.01 * usual[0] && joined[1] <= 1.01 * usual[1]);
    // At the join itself the vertices go on as the recording has them go into the loop's start.
    let start = (cycle.start / STEP).round() as usize;
    assert!(furthest_apart(&join[27], &truth[start - 1]) < 0.01 * cut + 2e-3);
    assert!(furthest_apart(&join[28], &truth[start]) < 1e-3);

    let triangles = rig.get::<ClothInfo>(flag).triangles().iter();
    let edges = Vec::from_iter(
        triangles
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
            .map(|it| it.map(|it| it as usize)),
    );
    let at_rest = &rig.get::<ClothParticles>(flag).positions;
    let some = Vec::from_iter(truth.into_iter().step_by(7));
    let [usual, joined] = [&some, &join].map(|it| length_ranges(it, &edges, at_rest));
    println!("lengths of {joined:?} in the seam and {usual:?} elsewhere");
    // The solver lets an edge shorten by 30% for folds finer than the mesh. A plain blend shortens some by 90%.
    assert!(joined[0][0] > 0.65 && joined[0][1] < 1.2);
    assert!(joined[1][0] > usual[1][0] - 0.005 && joined[1][1] < usual[1][1] + 0.005);
}
