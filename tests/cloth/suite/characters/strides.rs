//! Garments that start across a limb.
