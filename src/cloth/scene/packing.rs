//! Long arrays of bytes as the text of a scene file: zlib, in Base64.
//!
//! Each byte is stored as its difference from the same byte of the element before, as PNG's filter `Sub` does. Neighbouring
//! texels and vertices are alike, so this compresses far better.

use data_encoding::BASE64;
use zlib_rs::ReturnCode;

/// Deflate shrinks nothing by more than this factor.
const GREATEST_RATIO: usize = 1032;

/// `stride` is the size of an element, in bytes.
#[cfg(feature = "inspector")]
pub(super) fn pack(bytes: &[u8], stride: usize) -> String {
    let mut differences = bytes.to_vec();
    for (byte, earlier) in differences.iter_mut().skip(stride).zip(bytes) {
        *byte = byte.wrapping_sub(*earlier);
    }
    let mut buffer = vec![0; zlib_rs::compress_bound(bytes.len())];
    // With a buffer of that size it cannot fail.
    let (packed, _) = zlib_rs::compress_slice(&mut buffer, &differences, Default::default());
    BASE64.encode(packed)
}

/// `None` unless the text holds exactly `length` bytes, with their checksum.
pub(super) fn unpack(text: &str, stride: usize, length: usize) -> Option<Vec<u8>> {
    let packed = BASE64.decode(text.as_bytes()).ok()?;
    if length / GREATEST_RATIO > packed.len() {
        return None;
    }
    let mut bytes = vec![0; length];
    let (filled, outcome) = zlib_rs::decompress_slice(&mut bytes, &packed, Default::default());
    if outcome != ReturnCode::Ok || filled.len() != length {
        return None;
    }
    for index in stride..length {
        bytes[index] = bytes[index].wrapping_add(bytes[index - stride]);
    }
    Some(bytes)
}
