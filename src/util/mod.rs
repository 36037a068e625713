//! Small things that both plugins use.

pub(crate) mod builders;
pub(crate) mod cores;
pub(crate) mod naming;
