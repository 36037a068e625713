//! The tolerances and the series that make both backends' arithmetic agree.

use super::declare::shared;

shared! {
    /// Keeps divisions finite without changing any length that matters.
    pub const TINY: f32 = 1e-30;
    /// In m. A shorter vector has no direction.
    pub const LEAST_LENGTH: f32 = 1e-9;
    /// The squared sine of the angle within which an edge is parallel to another edge, or to a triangle.
    pub const PARALLEL_SINE_SQUARED: f32 = 1e-6;
    /// The least that a pivot can be, as a share of its entry on the diagonal.
    pub const LEAST_PIVOT_SHARE: f32 = 1e-6;

    /// The coefficients of the odd powers of `x` in `atan(x)`. From 0 to 1 the angle is right to 2e-6.
    pub const ATAN_1ST: f32 = 0.999_977_26;
    pub const ATAN_3RD: f32 = -0.332_623_47;
    pub const ATAN_5TH: f32 = 0.193_543_46;
    pub const ATAN_7TH: f32 = -0.116_432_87;
    pub const ATAN_9TH: f32 = 0.052_653_32;
    pub const ATAN_11TH: f32 = -0.011_721_2;
}
