//! Contacts between particles, and the friction and sums that contacts between triangles share with them.

use super::declare::shared;

shared! {
    /// The most particles or tiles in one slot of the hash that self-collision takes on.
    pub const WORK_LIMIT: u32 = 512;
    /// Parts of one cloth touch at this share of their distance at rest, if that is less than their size.
    /// Otherwise close ones would push each other apart for ever.
    pub const REST_SHARE: f32 = 0.85;
    /// How far apart two discs keep where their cloths lie flat on each other, in sizes.
    pub const DISC_THICKNESS: f32 = 0.18;
    /// How fast that grows with the squares of their curvatures, and with one less the cosine between them.
    pub const DISC_SWELLING: f32 = 4.0;
    /// A disc's normal lags the cloth's by this many radians plus its curvature.
    pub const LEAST_NORMAL_PLAY: f32 = 0.03;
    /// The most that it lags.
    pub const GREATEST_NORMAL_PLAY: f32 = 0.15;
    /// A disc's curvature lags the cloth's by this share of that play.
    pub const CURVATURE_PLAY_SHARE: f32 = 0.5;
    /// In sizes at rest: parts of one cloth that are nearer meet as spheres, since the fold between them can close within
    /// one step. At twice the distance they are discs in full.
    pub const TIGHT_FOLD: f32 = 5.0;
    /// In s: the least time in which two discs may close the gap between them. One sweep cannot stop a whole layer
    /// within a disc's thickness.
    pub const CUSHION_SECONDS: f32 = 0.04;
    /// In m/s: discs may always close at this speed, so that those at rest do not press on each other from afar.
    pub const CUSHIONED_SPEED: f32 = 0.1;
    /// In sizes: how near a sewn particle comes to the others of its family. Their nearest lie further from the seam.
    pub const SEAM_REACH: f32 = 0.6;
    /// In m/s: the fastest that particles which overlap part. It bounds the load that a contact bears.
    pub const PARTICLE_PARTING_SPEED: f32 = 2.0;
    /// In m: particles that keep further apart than this part more slowly, in proportion. They bear little.
    pub const PARTING_REACH: f32 = 0.04;
    /// In sizes: two discs that are this near to one plane have no sides to tell, and pass through each other. Otherwise
    /// the hems of an unpicked seam would hook together.
    pub const COPLANAR_GAP: f32 = 0.02;
    /// In m/s: the parting speed of the largest particles, and of a new cloth, which may start out
    /// overlapping and must not burst apart.
    pub const FIRST_PARTING_SPEED: f32 = 0.5;
    /// The least share of `recent_motion` that a substep forgets. Layers at rest creep in proportion to it.
    pub const LEAST_FORGETTING: f32 = 0.002;
    /// The greatest share of `recent_motion` that a substep forgets. It keeps layers from springing back after a slide.
    pub const MOST_FORGETTING: f32 = 0.02;
    /// How much more of `recent_motion` a substep forgets for each metre of it.
    pub const FORGETTING_PER_METRE: f32 = 20.0;
    /// Units of the contact sums in one particle size. A sum has room for 128 sizes.
    pub const CORRECTION_UNITS: f32 = 16_777_216.0;
    /// Units in the count of one contact. Between triangles, the corners share it.
    pub const CONTACT_COUNT_UNITS: f32 = 1024.0;
    /// In sizes: further than any contact reaches.
    pub const LONGEST_CORRECTION: f32 = 4.0;
    /// The share of its crowding that a particle keeps each substep. Any less, and contacts that come
    /// and go change its share of mass fast enough to shake a heap.
    pub const CROWDING_MEMORY: f32 = 0.995;
}
