//! Shares the jobs of a step's stages among threads. Those are the solver's own: on one of Bevy's pools, a worker
//! would wait behind any long task of the game, and the step with it.
//!
//! A step has dozens of stages, each far shorter than waking a thread takes. So every worker walks
//! through all of them, and between two waits only for jobs that are under way. One that the pool
//! starts late skips what is done; only the step's end waits for it.

use std::sync::atomic::{
    AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

use bevy_tasks::{TaskPool, TaskPoolBuilder};

/// Spins before a waiting worker offers its core to others: some tens of microseconds.
const SPIN_LIMIT: u32 = 2000;

/// An atomic count in a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicU64);

#[derive(Default)]
pub(crate) struct WorkerPool {
    /// The threads beside the calling one, once a step has had a use for any.
    pub threads: Option<TaskPool>,
    progress: Progress,
}

/// How far the workers of one step have got.
#[derive(Default)]
struct Progress {
    /// For each worker's share: the stage in the high half, and how many of its jobs are taken.
    claims: Vec<Counter>,
    /// Jobs finished, over all stages.
    done: Counter,
}

/// One thread's way through the stages of a step.
pub(crate) struct Worker<'a> {
    /// `None` for a worker that shares with no other.
    progress: Option<&'a Progress>,
    index: usize,
    stage: u64,
    /// Jobs in the stages so far.
    due: u64,
}

impl WorkerPool {
    /// Runs `work` once for each of `memories`, the first on this thread. All must call
    /// [`Worker::share`] with the same counts in the same order.
    pub fn run<T: Send>(&mut self, memories: &mut [T], work: impl Fn(Worker, &mut T) + Sync) {
        self.progress.claims.clear();
        self.progress.claims.resize_with(memories.len(), Counter::default);
        self.progress.done = Counter::default();
        let (progress, work) = (Some(&self.progress), &work);
        let start = move |index: usize, memory: &mut T| {
            work(Worker { progress, index, stage: 0, due: 0 }, memory);
        };
        match memories {
            [] => {}
            [only] => work(Worker::alone(), only),
            [first, others @ ..] => {
                self.threads.take_if(|it| it.thread_num() < others.len());
                let builder =
                    || TaskPoolBuilder::new().num_threads(others.len()).thread_name("Cloth".into());
                self.threads.get_or_insert_with(|| builder().build()).scope_with_executor(
                    false,
                    None,
                    |scope| {
                        for (index, memory) in (1..).zip(others) {
                            scope.spawn(async move { start(index, memory) });
                        }
                        start(0, first);
                    },
                );
            }
        }
    }
}

impl Worker<'_> {
    pub fn alone() -> Self {
        Self { progress: None, index: 0, stage: 0, due: 0 }
    }

    /// Runs some of the jobs `0..count`, and returns once all are finished.
    ///
    /// A worker starts on the same share in every stage, whose data its cache holds, and then helps
    /// with the others.
    pub fn share(&mut self, count: usize, mut job: impl FnMut(usize)) {
        self.run_stage(count, &mut job);
    }

    /// Not generic, so that each stage's job is compiled once.
    fn run_stage(&mut self, count: usize, job: &mut dyn FnMut(usize)) {
        let Some(Progress { claims, done }) = self.progress else {
            return (0..count).for_each(job);
        };
        let workers = claims.len();
        self.stage += 1;
        self.due += count as u64;
        let mut finished = 0;
        for share in (self.index..workers).chain(0..self.index) {
            let (first, end) = (count * share / workers, count * (share + 1) / workers);
            while let Some(taken) = self.claim(&claims[share], (end - first) as u64) {
                job(first + taken as usize);
                finished += 1;
            }
        }
        done.0.fetch_add(finished, Release);
        let mut spins = 0;
        while done.0.load(Acquire) < self.due {
            if spins < SPIN_LIMIT {
                spins += 1;
                std::hint::spin_loop();
            } else {
                std::thread::yield_now();
            }
        }
    }

    fn claim(&self, share: &Counter, length: u64) -> Option<u64> {
        let first = self.stage << 32;
        let next = |old: u64| Some(old.max(first) + 1).filter(|&new| new <= first + length);
        let old = share.0.fetch_update(Relaxed, Relaxed, next).ok()?;
        Some(old.max(first) - first)
    }
}

impl Drop for Worker<'_> {
    /// The others must not wait for ever for the job of a worker that panicked.
    fn drop(&mut self) {
        if let Some(progress) = self.progress.filter(|_| std::thread::panicking()) {
            progress.done.0.fetch_or(1 << 63, Release);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_job_runs_once_and_after_the_stage_before() {
        let counts = [5, 0, 1, 64, 3, 200, 2].repeat(30);
        let mut pool = WorkerPool::default();
        for workers in [1, 2, 7] {
            let runs: Vec<Vec<AtomicU64>> = counts
                .iter()
                .map(|&count| (0..count).map(|_| AtomicU64::new(0)).collect())
                .collect();
            let is_done = |stage: &Vec<AtomicU64>| stage.iter().all(|it| it.load(Relaxed) == 1);
            pool.run(&mut vec![(); workers], |mut worker, ()| {
                for stage in &runs {
                    worker.share(stage.len(), |job| _ = stage[job].fetch_add(1, Relaxed));
                    assert!(is_done(stage));
                }
            });
            assert!(runs.iter().all(is_done));
        }
    }
}
