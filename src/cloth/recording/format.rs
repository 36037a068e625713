//! Reads and writes a recording's bytes.
//!
//! They are `MAGIC`; the version, the length of the body, its length once inflated and its CRC-32, each as a
//! little-endian `u32`; and the body, which is a [`SavedRecording`] in postcard's encoding, deflated.

use miniz_oxide::{
    deflate::core::{
        CompressionStrategy, CompressorOxide, TDEFLFlush, compress_to_output,
        create_comp_flags_from_zip_params,
    },
    inflate::decompress_to_vec_with_limit,
};

use super::saved::SavedRecording;

const MAGIC: &[u8; 8] = b"DRAPEREC";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = MAGIC.len() + 16;
/// The most bytes of a body once inflated, and the most positions in all frames, which take 12 bytes each as they play.
const MOST_BYTES: usize = 1 << 28;
pub(super) const MOST_POSITIONS: usize = 1 << 25;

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
    if plain.len() > MOST_BYTES {
        return Err(RecordingError::TooLarge);
    }
    // Residuals are noise, but for the runs of still cloth. Looking for other matches makes the file a tenth larger,
    // and level 1 does so whatever the strategy.
    let flags = create_comp_flags_from_zip_params(6, 0, CompressionStrategy::RLE as i32);
    let mut body = Vec::new();
    compress_to_output(&mut CompressorOxide::new(flags), &plain, TDEFLFlush::Finish, |bytes| {
        body.extend_from_slice(bytes);
        true
    });
    let header = [VERSION, body.len() as u32, plain.len() as u32, crc32fast::hash(&body)];
    Ok([MAGIC, header.map(u32::to_le_bytes).as_flattened(), &body].concat())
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
    // The buffer grows only as the body fills it.
    let plain = decompress_to_vec_with_limit(body, plain_length).ok();
    let saved = plain.filter(|it| it.len() == plain_length).map(|it| postcard::from_bytes(&it));
    let saved: SavedRecording = saved.and_then(Result::ok).ok_or(RecordingError::Damaged)?;
    match saved.motion.residuals.len() > 3 * MOST_POSITIONS {
        true => Err(RecordingError::TooLarge),
        false => Ok(saved),
    }
}
