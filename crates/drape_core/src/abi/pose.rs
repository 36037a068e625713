//! Maps and fields that stay exact far from the world's origin.

use bevy_math::{Affine3A, DAffine3, DMat3, DVec3, prelude::*};

use super::{declare::shared, wgsl::RUST_ONLY};

shared! {
    /// An affine map whose translation is split into whole metres and the rest.
    #[derive(PartialEq)]
    pub struct Pose {
        pub linear: [[f32; 4]; 3] as "mat3x3f",
        offset: [f32; 4] as "vec3f",
        origin: [i32; 4] as "vec3i",
    }

    /// Moves a cloth as a whole, before the frame's steps.
    pub struct Teleport {
        /// The map to the world from points that are measured from `pivot`. Its origin becomes the cloth's.
        pub motion: Pose,
        /// The same for the pieces that are torn off, which a wearer leaves behind.
        pub piece_motion: Pose,
        pub pivot: IVec3,
        pub slot: u32,
        /// What all velocities gain once they have turned, as the cloth enters or leaves a vehicle's space.
        pub boost: Vec3,
        pub first_particle: u32,
        pub particle_count: u32,
        pub padding: [u32; 3] as RUST_ONLY,
    }
}

impl From<DAffine3> for Pose {
    fn from(affine: DAffine3) -> Self {
        let (origin, offset) = split_metres(affine.translation);
        Self {
            linear: [0, 1, 2].map(|axis| affine.matrix3.col(axis).as_vec3().extend(0.0).to_array()),
            offset: offset.extend(0.0).to_array(),
            origin: origin.extend(0).to_array(),
        }
    }
}

impl Pose {
    /// A field of vectors that is `value` at `pivot`, and changes by `gradient` from there.
    pub fn field(pivot: DVec3, value: DVec3, gradient: DMat3) -> Self {
        let origin = pivot.round();
        let value = (value + gradient * (origin - pivot)).as_vec3();
        let at_origin = Self::from(DAffine3::from_mat3_translation(gradient, origin));
        Self { offset: value.extend(0.0).to_array(), ..at_origin }
    }

    /// The sum of two [fields](Self::field).
    pub fn plus_field(self, other: Self) -> Self {
        let origin = self.origin();
        let [own, other] = [self, other].map(|it| it.field_from(origin).as_daffine3());
        Self::field(
            origin.as_dvec3(),
            own.translation + other.translation,
            own.matrix3 + other.matrix3,
        )
    }

    /// The map itself, for points that are measured from `origin`.
    pub fn seen_from(&self, origin: IVec3) -> Affine3A {
        let metres = self.origin().wrapping_sub(origin).as_vec3a();
        Affine3A { matrix3: self.matrix(), translation: Vec3A::from_slice(&self.offset) + metres }
    }

    /// A [`field`](Self::field), as a map from points that are measured from `origin`.
    pub fn field_from(&self, origin: IVec3) -> Affine3A {
        let moved = self.matrix() * origin.wrapping_sub(self.origin()).as_vec3a();
        Affine3A { matrix3: self.matrix(), translation: Vec3A::from_slice(&self.offset) + moved }
    }

    pub fn origin(&self) -> IVec3 {
        IVec3::from_slice(&self.origin)
    }

    fn matrix(&self) -> Mat3A {
        let [x, y, z] = self.linear.map(|column| Vec3A::from_slice(&column));
        Mat3A::from_cols(x, y, z)
    }
}

/// The nearest whole metres, and the rest.
pub fn split_metres(position: DVec3) -> (IVec3, Vec3) {
    let origin = position.round().as_ivec3();
    (origin, (position - origin.as_dvec3()).as_vec3())
}
