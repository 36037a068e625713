//! Small things that both plugins use.

pub(crate) mod builders;
pub(crate) mod naming;
