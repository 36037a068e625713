//! The substep that a stage belongs to.

use crate::abi::StepInputs;

#[derive(Clone, Copy)]
pub(crate) struct Substep<'a> {
    pub inputs: &'a StepInputs,
    /// Counts from zero in each step.
    pub index: u32,
}

impl Substep<'_> {
    #[inline]
    pub fn seconds(self) -> f32 {
        self.inputs.substep_seconds()
    }

    #[inline]
    pub fn is_last(self) -> bool {
        self.index + 1 == self.inputs.substeps
    }

    /// The share of the step that one substep takes.
    #[inline]
    pub fn share(self) -> f32 {
        (self.inputs.substeps as f32).recip()
    }
}
