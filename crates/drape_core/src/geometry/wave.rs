//! A sine for results that must repeat.

/// Nearly the sine of so many whole cycles, and unlike `sin` the same on every platform.
pub fn wave(cycles: f32) -> f32 {
    let part = cycles - cycles.round_ties_even();
    8.0 * part * (1.0 - 2.0 * part.abs())
}
