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
        let (step, is_over) = (Mutex::new(step), AtomicBool::new(false));
        pool.broadcast(|thread| {
            if thread.index() == 0 {
                let _ending = Ending(&is_over);
                lock(&step)(Jobs { is_shared: true });
            }
            // A stage is over sooner than a sleeping thread wakes.
            while !is_over.load(Relaxed) {
                if rayon::yield_now() != Some(Yield::Executed) {
                    std::thread::yield_now();
                }
            }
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
