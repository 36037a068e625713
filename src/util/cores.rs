//! How many threads the machine runs at once.

use std::sync::LazyLock;

/// Asked once, since the answer takes system calls. It is 1 where the platform cannot tell.
pub(crate) static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
