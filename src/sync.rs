//! Locking for the short lists that threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning: a panic elsewhere leaves these lists whole.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
