//! A recording's bytes: those of a past release, and those that are damaged.

use bevy::prelude::*;
use bevy_drape::{RecordingError::*, prelude::*};

use super::{FLAG, positions_at, vectors_of};

#[test]
fn the_recording_of_0_2_plays_as_it_did() {
    let recording = ClothRecording::from_bytes(FLAG).unwrap();
    assert_eq!((recording.frame_count(), recording.part_count()), (91, 1));
    assert_eq!(recording.to_bytes(), FLAG);
    let cycle = recording.loop_range();
    assert_eq!([cycle.start, cycle.end].map(|it| (60.0 * it).round()), [31.0, 73.0]);
    let corners = [
        (0.0, false, vec3(0.29421, -0.14967, -0.14641), vec3(0.81704, 0.36693, 0.44476)),
        (0.71, false, vec3(0.31694, -0.17275, 0.12005), vec3(-0.16186, 0.48705, 0.85824)),
        (1.5, false, vec3(0.27883, -0.20283, -0.09698), vec3(0.47022, -0.6831, 0.55881)),
        (cycle.end - 0.2, true, vec3(0.2751, -0.18604, -0.09931), vec3(0.91314, -0.10084, 0.39497)),
    ];
    for (seconds, looped, position, normal) in corners {
        let mesh = recording.mesh_at(seconds, looped);
        let [positions, normals] =
            [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL].map(|it| vectors_of(&mesh, it));
        assert!(positions[0].distance(Vec3::new(-0.35, 0.2, 0.0)) < recording.tolerance());
        assert!(positions[39].distance(position) < 1e-4 && normals[39].distance(normal) < 1e-3);
        let uvs: &[Vec2] =
            bytemuck::cast_slice(mesh.attribute(Mesh::ATTRIBUTE_UV_0).unwrap().get_bytes());
        assert_eq!((uvs[0], uvs[39], mesh.indices().unwrap().len()), (Vec2::ZERO, Vec2::ONE, 168));
    }
}

fn with_word(index: usize, value: u32) -> Vec<u8> {
    let mut bytes = FLAG.to_vec();
    bytes[8 + 4 * index..][..4].copy_from_slice(&value.to_le_bytes());
    bytes
}

#[test]
fn bad_bytes_are_refused_with_their_cause() {
    let error = |bytes: &[u8]| ClothRecording::from_bytes(bytes).unwrap_err();
    for length in 0..FLAG.len() {
        assert_eq!(error(&FLAG[..length]), Truncated { length });
    }
    for index in (0..24).chain((24..FLAG.len()).step_by(7)) {
        let mut bytes = FLAG.to_vec();
        bytes[index] ^= 1 << (index % 8);
        let error = error(&bytes);
        assert!(index < 24 || error == Damaged, "{error} at {index}");
    }
    assert_eq!(error(include_bytes!("../../released/0.1/cut_sheet.snapshot")), NotARecording);
    assert_eq!(error(&with_word(0, 2)), LaterVersion { version: 2, supported: 1 });
    assert_eq!(error(&with_word(2, u32::MAX)), TooLarge);
    // As a transfer in text mode leaves it.
    let lines: Vec<&[u8]> = FLAG.split(|&it| it == b'\n').collect();
    assert_eq!(error(&lines.join(&b"\r\n"[..])), Damaged);
}

fn file_of(plain: &[u8]) -> Vec<u8> {
    let stored = zlib_rs::DeflateConfig { level: 0, window_bits: -15, ..default() };
    let body = zlib_rs::compress_slice(&mut vec![0; 1 << 16], plain, stored).0.to_vec();
    let header = [1, body.len() as u32, plain.len() as u32, crc32fast::hash(&body)];
    [&FLAG[..8], header.map(u32::to_le_bytes).as_flattened(), &body].concat()
}

/// The checksum is made right again, so that each check behind it has to hold by itself.
#[test]
fn a_body_that_makes_no_sense_is_refused_or_plays_without_a_panic() {
    let mut buffer = vec![0; 1 << 16];
    let plain = zlib_rs::decompress_slice(
        &mut buffer,
        &FLAG[24..],
        zlib_rs::InflateConfig { window_bits: -15 },
    )
    .0
    .to_vec();
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for case in 0..240 {
        let mut plain = plain.clone();
        // The counts and indices come first.
        let index = if case < 20 { case } else { random.usize(..3000) };
        plain[index] = [0, 0x7f, 0xff][case % 3];
        match ClothRecording::from_bytes(&file_of(&plain)) {
            Ok(recording) => assert_eq!(positions_at(&recording, 0.9, case % 2 == 0).len(), 40),
            Err(error) => refused += usize::from(error == Damaged),
        }
    }
    assert!(refused > 30, "{refused}");
    let with_millions_of_parts = [&plain[..6], &[0xff, 0xff, 0x7f]].concat();
    assert_eq!(
        ClothRecording::from_bytes(&file_of(&with_millions_of_parts)).unwrap_err(),
        TooLarge
    );
}
