//! Work on several threads, with results in the order of one.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, MutexGuard};

/// How many results may wait for each thread, which bounds memory when the consumer is slow.
const LOOKAHEAD: usize = 3;

struct Progress<Done> {
    /// The first item that no thread has taken.
    taken: usize,
    consumed: usize,
    ready: BTreeMap<usize, std::thread::Result<Done>>,
}

/// Items that are taken in order by whichever thread is free.
struct Queue<Done, Work> {
    work: Work,
    length: usize,
    window: usize,
    progress: Mutex<Progress<Done>>,
    changed: Condvar,
}

impl<Done, Work: Fn(usize) -> Done> Queue<Done, Work> {
    fn lock(&self) -> MutexGuard<'_, Progress<Done>> {
        self.progress.lock().expect("no work runs under the lock")
    }

    /// Works on items, or waits where there is none to take, until `is_over` holds.
    fn work_until(&self, is_over: impl Fn(&Progress<Done>) -> bool) -> MutexGuard<'_, Progress<Done>> {
        let mut progress = self.lock();
        while !is_over(&progress) {
            let index = progress.taken;
            if index >= self.length.min(progress.consumed + self.window) {
                progress = self.changed.wait(progress).expect("no work runs under the lock");
                continue;
            }
            progress.taken += 1;
            drop(progress);
            let done = catch_unwind(AssertUnwindSafe(|| (self.work)(index)));
            progress = self.lock();
            progress.ready.insert(index, done);
            self.changed.notify_all();
        }
        progress
    }

    fn next_result(&self) -> Done {
        let mut progress = self.work_until(|progress| progress.ready.contains_key(&progress.consumed));
        progress.consumed += 1;
        let (_, done) = progress.ready.pop_first().expect("it is ready");
        drop(progress);
        self.changed.notify_all();
        done.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

/// Gives `consume` the result of `work` for each item in turn, on the calling thread, and stops at its first error.
pub fn map_in_order<Item: Sync, Done: Send, E>(
    items: &[Item],
    threads: NonZeroUsize,
    work: impl Fn(&Item) -> Done + Sync,
    mut consume: impl FnMut(&Item, Done) -> Result<(), E>,
) -> Result<(), E> {
    let (length, threads) = (items.len(), threads.get().min(items.len()));
    let queue = Queue {
        work: |index: usize| work(&items[index]),
        length,
        window: threads * LOOKAHEAD,
        progress: Mutex::new(Progress { taken: 0, consumed: 0, ready: BTreeMap::new() }),
        changed: Condvar::new(),
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            let help = || drop(queue.work_until(|progress| progress.taken == length));
            // If the system refuses a thread, the others do its share.
            drop(std::thread::Builder::new().spawn_scoped(scope, help));
        }
        let consume_all = || items.iter().try_for_each(|item| consume(item, queue.next_result()));
        let outcome = catch_unwind(AssertUnwindSafe(consume_all));
        queue.lock().taken = length;
        queue.changed.notify_all();
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    })
}
