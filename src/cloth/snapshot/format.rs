//! Reads and writes a snapshot's bytes.
//!
//! They are `MAGIC`; the version, the length of the body and the body's CRC-32, each as a
//! little-endian `u32`; and the body, which is a [`SavedCloth`] in postcard's encoding.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{saved::SavedCloth, version_1::Version1};
use crate::cloth::components::SnapshotError;

const MAGIC: &[u8; 8] = b"DRAPESNP";
const VERSION: u32 = 2;
const HEADER_BYTES: usize = MAGIC.len() + 12;

/// A cloth's motion and tears at one moment, for saved games and rollback. It is cheap to clone, and
/// serialises as [its bytes](Self::to_bytes).
///
/// What you authored is not in it: the mesh, the fabric, pins, grabs and seams.
#[derive(Clone, PartialEq)]
pub struct ClothSnapshot(pub(crate) Arc<SavedCloth>);

impl ClothSnapshot {
    /// The stored form, which is the same on every platform and which later releases read.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = postcard::to_allocvec(&*self.0).expect("plain data has an encoding");
        let header = [VERSION, body.len() as u32, crc32fast::hash(&body)].map(u32::to_le_bytes);
        [MAGIC, header.as_flattened(), &body].concat()
    }

    /// Reads the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SnapshotError> {
        let truncated = SnapshotError::Truncated { length: bytes.len() };
        if !bytes.starts_with(MAGIC) {
            return Err(if MAGIC.starts_with(bytes) {
                truncated
            } else {
                SnapshotError::NotASnapshot
            });
        }
        let word = |index: usize| {
            let word = bytes[MAGIC.len()..].as_chunks().0.get(index);
            word.map(|&it| u32::from_le_bytes(it)).ok_or(truncated.clone())
        };
        let version = word(0)?;
        if version > VERSION {
            return Err(SnapshotError::LaterVersion { version, supported: VERSION });
        }
        let (length, sum) = (word(1)?, word(2)?);
        let body = bytes[HEADER_BYTES..].get(..length as usize).ok_or(truncated)?;
        let saved = match version {
            _ if crc32fast::hash(body) != sum => None,
            VERSION => postcard::from_bytes::<SavedCloth>(body).ok(),
            1 => postcard::from_bytes::<Version1>(body).ok().map(SavedCloth::from),
            _ => None,
        };
        saved
            .filter(SavedCloth::is_sound)
            .map(|it| Self(Arc::new(it)))
            .ok_or(SnapshotError::Damaged)
    }
}

impl std::fmt::Debug for ClothSnapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "ClothSnapshot of {} particles", self.0.particles.len())
    }
}

impl Serialize for ClothSnapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_bytes().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ClothSnapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Vec::<u8>::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
