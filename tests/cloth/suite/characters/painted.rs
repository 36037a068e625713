//! Painted max distance, stiffness and mass.
