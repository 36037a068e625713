//! The backend interface.

mod kernel_groups;

pub(crate) use kernel_groups::KernelGroup;
