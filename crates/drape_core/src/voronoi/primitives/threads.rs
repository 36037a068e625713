//! Shares the stages of a step among threads. Those are the circles' own: on one of Bevy's pools, a job would wait
//! behind any long task of the game, and the step with it.
//!
//! How work is cut into jobs never depends on the number of threads, so neither does any result.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield, prelude::*};

use crate::sync::lock;

/// A thread stops waiting for the next stage after this many yields, about a millisecond. It might be waiting within a
/// job that the step needs.
const MOST_IDLE_YIELDS: u32 = 3000;

/// Keeps the threads from one step to the next.
#[derive(Default)]
pub struct Threads(Option<ThreadPool>);

/// Runs the jobs of a stage, side by side within [`Threads::run`].
#[derive(Clone, Copy)]
pub struct Jobs {
    is_shared: bool,
}

/// Tells the helping threads that the step is over, even if it panics.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Threads {
    /// Runs `step` with `count` threads for its jobs, or on the caller's alone where none can be started.
    pub fn run(&mut self, count: usize, step: &mut (dyn FnMut(Jobs) + Send)) {
        if count > 1 && self.0.as_ref().is_none_or(|it| it.current_num_threads() != count) {
            let builder = ThreadPoolBuilder::new().num_threads(count);
            self.0 = builder.thread_name(|it| format!("Circles ({it})")).build().ok();
        }
        let Some(pool) = self.0.as_ref().filter(|_| count > 1) else { return step(Jobs::ALONE) };
        let is_over = &AtomicBool::new(false);
        // One thread wakes the others once the caller sleeps. Woken together, two would often share a core.
        pool.scope(|scope| {
            let (_ending, leader) = (Ending(is_over), rayon::current_thread_index());
            // A stage is over sooner than a sleeping thread wakes, so they stay up until the step ends.
            scope.spawn_broadcast(move |_, thread| {
                let mut idle = if Some(thread.index()) == leader { MOST_IDLE_YIELDS } else { 0 };
                while idle < MOST_IDLE_YIELDS && !is_over.load(Relaxed) {
                    idle = if rayon::yield_now() == Some(Yield::Executed) { 0 } else { idle + 1 };
                    std::thread::yield_now();
                }
            });
            step(Jobs { is_shared: true });
        });
    }
}

impl Jobs {
    /// Runs every job on the caller's thread, in order.
    pub const ALONE: Self = Self { is_shared: false };

    /// Runs `job` for each item. A thread tends to get the same items in every stage, whose data its cache holds.
    pub fn each<T: Send>(self, items: impl IntoIterator<Item = T>, job: impl Fn(T) + Sync) {
        if !self.is_shared {
            return items.into_iter().for_each(job);
        }
        let items: Vec<_> = items.into_iter().map(|it| Mutex::new(Some(it))).collect();
        share(items.len(), &|index| lock(&items[index]).take().into_iter().for_each(&job));
    }

    /// Runs two jobs.
    pub fn both(self, mut first: impl FnMut() + Send, mut second: impl FnMut() + Send) {
        self.each([&mut first as &mut (dyn FnMut() + Send), &mut second], |job| job());
    }
}

/// Not generic, so that rayon's splitting is compiled once.
fn share(count: usize, job: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(job);
}
