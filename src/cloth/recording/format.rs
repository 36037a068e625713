//! Reads and writes a recording's bytes.
//!
//! They are `MAGIC`; the version, the length of the body, its length once inflated and its CRC-32, each as a
//! little-endian `u32`; and the body, which is a [`SavedRecording`] in postcard's encoding, deflated.

use zlib_rs::{DeflateConfig, InflateConfig, ReturnCode, Strategy};

use super::saved::SavedRecording;

const MAGIC: &[u8; 8] = b"DRAPEREC";
const VERSION: u32 = 1;
/// zlib's name for a window of 32 kB, with no header or checksum of its own.
const RAW_DEFLATE: i32 = -15;
/// Deflate shrinks nothing by more than this factor.
const GREATEST_RATIO: usize = 1032;
const HEADER_BYTES: usize = MAGIC.len() + 16;
/// The most bytes of a body once inflated, and the most positions in all frames, which take 12 bytes each as they play.
const MOST_BYTES: usize = 1 << 28;
pub(super) const MOST_POSITIONS: usize = 1 << 25;
const MOST_PARTS: usize = 1 << 16;

/// Why a [`ClothRecording`](crate::ClothRecording) cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// The bytes are something else.
    #[error(
        "it is not a cloth recording; make one with `ClothRecorder`, or with `drape --out FILE.clothrec`"
    )]
    NotARecording,
    /// The end is missing.
    #[error("it is truncated to {length} bytes; copy the whole of it again, or record it anew")]
    Truncated {
        /// The bytes that there are.
        length: usize,
    },
    /// The recording has changed since it was written.
    #[error("it is damaged; copy it again as binary data, or record it anew")]
    Damaged,
    /// A later release wrote it.
    #[error(
        "it has version {version} of the format, and this release reads up to {supported}; update \
         bevy_drape"
    )]
    LaterVersion {
        /// The recording's version.
        version: u32,
        /// The latest version that can be read.
        supported: u32,
    },
    /// The recording would take too much memory.
    #[error(
        "it is damaged, or larger than a recording can be; record fewer seconds, a coarser mesh or a \
         greater tolerance"
    )]
    TooLarge,
}

pub(super) fn write(saved: &SavedRecording) -> Result<Vec<u8>, RecordingError> {
    let plain = postcard::to_allocvec(saved).expect("plain data has an encoding");
    if plain.len() > MOST_BYTES || saved.parts.len() > MOST_PARTS {
        return Err(RecordingError::TooLarge);
    }
    // Residuals are noise, but for the runs of still cloth. Looking for other matches makes the file a tenth larger.
    let config =
        DeflateConfig { strategy: Strategy::Rle, window_bits: RAW_DEFLATE, ..Default::default() };
    let mut buffer = vec![0; zlib_rs::compress_bound(plain.len())];
    // With a buffer of that size it cannot fail.
    let (body, _) = zlib_rs::compress_slice(&mut buffer, &plain, config);
    let header = [VERSION, body.len() as u32, plain.len() as u32, crc32fast::hash(body)];
    Ok([MAGIC, header.map(u32::to_le_bytes).as_flattened(), body].concat())
}

pub(super) fn read(bytes: &[u8]) -> Result<SavedRecording, RecordingError> {
    let truncated = RecordingError::Truncated { length: bytes.len() };
    if !bytes.starts_with(MAGIC) {
        let is_cut = MAGIC.starts_with(bytes);
        return Err(if is_cut { truncated } else { RecordingError::NotARecording });
    }
    let word = |index: usize| {
        let word = bytes[MAGIC.len()..].as_chunks().0.get(index);
        word.map(|&it| u32::from_le_bytes(it)).ok_or(truncated.clone())
    };
    let version = word(0)?;
    if version > VERSION {
        return Err(RecordingError::LaterVersion { version, supported: VERSION });
    }
    let (length, plain_length, sum) = (word(1)? as usize, word(2)? as usize, word(3)?);
    if plain_length > MOST_BYTES {
        return Err(RecordingError::TooLarge);
    }
    let body = &bytes[HEADER_BYTES..];
    if body.len() < length {
        return Err(truncated);
    }
    if version != VERSION || body.len() != length || crc32fast::hash(body) != sum {
        return Err(RecordingError::Damaged);
    }
    if plain_length / GREATEST_RATIO > body.len() {
        return Err(RecordingError::Damaged);
    }
    let mut buffer = vec![0; plain_length];
    let (plain, outcome) =
        zlib_rs::decompress_slice(&mut buffer, body, InflateConfig { window_bits: RAW_DEFLATE });
    let is_whole = outcome == ReturnCode::Ok && plain.len() == plain_length;
    // A part takes twenty times its stored size in memory, so their count is read first.
    let head = postcard::take_from_bytes::<(f32, Option<u32>, u8, usize)>(plain);
    if head.is_ok_and(|((.., parts), _)| parts > MOST_PARTS) {
        return Err(RecordingError::TooLarge);
    }
    let saved: SavedRecording =
        postcard::from_bytes(plain).ok().filter(|_| is_whole).ok_or(RecordingError::Damaged)?;
    match saved.motion.residuals.len() > 3 * MOST_POSITIONS {
        true => Err(RecordingError::TooLarge),
        false => Ok(saved),
    }
}
