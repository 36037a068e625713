//! The number and access of each binding in `bindings.wgsl`.

use crate::gpu_util::{
    Access::{Read, Record, Write, WrittenRecord},
    Binding,
};

pub(crate) const INPUTS: Binding = Binding(0, Record);
pub(crate) const CURRENT_ROUND: Binding = Binding(1, Record);
pub(crate) const PARTICLES: Binding = Binding(2, Write);
pub(crate) const RESTS: Binding = Binding(3, Read);
pub(crate) const SCRATCHES: Binding = Binding(4, Write);
pub(crate) const STARTS: Binding = Binding(5, Write);
pub(crate) const CLOTHS: Binding = Binding(6, Read);
pub(crate) const STATES: Binding = Binding(7, Write);
pub(crate) const WORDS: Binding = Binding(8, Read);
pub(crate) const CONSTRAINTS: Binding = Binding(9, Read);
pub(crate) const PATCHES: Binding = Binding(10, Read);
pub(crate) const ANCHORS: Binding = Binding(11, Read);
pub(crate) const COLLIDER_BUFFER: Binding = Binding(12, Read);
pub(crate) const CHAINS: Binding = Binding(13, Write);
pub(crate) const NEIGHBOR_LISTS: Binding = Binding(14, Write);
pub(crate) const BLOCK_SUMMARIES: Binding = Binding(17, Write);
pub(crate) const ZONES: Binding = Binding(18, Read);
pub(crate) const EDDIES: Binding = Binding(19, Read);
pub(crate) const BLOCK_GAS: Binding = Binding(20, Write);
pub(crate) const TELEPORTS: Binding = Binding(21, Read);
pub(crate) const ATTACHMENTS: Binding = Binding(26, Read);
pub(crate) const TERMS: Binding = Binding(27, Read);
pub(crate) const BODIES: Binding = Binding(28, Read);
pub(crate) const PARTS: Binding = Binding(29, Read);
pub(crate) const PROXY_OFFSETS: Binding = Binding(30, Write);
pub(crate) const MOVED_COLLIDER_BUFFER: Binding = Binding(31, Write);
pub(crate) const PULLS: Binding = Binding(32, Write);
pub(crate) const CURRENT_PHASE: Binding = Binding(34, Record);
pub(crate) const OPEN_INPUTS: Binding = Binding(35, WrittenRecord);
pub(crate) const OPEN_CLOTHS: Binding = Binding(37, Write);
pub(crate) const CLOTH_STEPS: Binding = Binding(38, Read);
pub(crate) const ISLAND_NODES: Binding = Binding(39, Write);
