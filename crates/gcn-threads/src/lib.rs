//! Internal to `gcn-toolchain`. Work on several threads, with results in the order of one.
//!
//! The caller's thread does its share. With a pool such as rayon's it would only wait, and be woken for each result.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;

/// How many results may wait for each thread, which bounds memory when the consumer is slow.
const LOOKAHEAD: usize = 3;

/// With fewer bytes to work on, starting threads takes longer than they save.
const SMALL_INPUT: usize = 128 << 10;

/// Stands for one thread for each processor.
pub const ALL: NonZeroUsize = NonZeroUsize::MAX;

/// How many threads to use on so many bytes. Only a large input pays for counting the processors.
pub fn threads_for(bytes: usize, most: NonZeroUsize) -> NonZeroUsize {
    match most {
        _ if bytes < SMALL_INPUT => NonZeroUsize::MIN,
        ALL => thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
        _ => most,
    }
}

/// Gives `consume` the result of `work` for each item in turn, on the calling thread, and stops at its first error.
pub fn map_in_order<Item: Sync, Done: Send, E>(
    items: &[Item],
    threads: NonZeroUsize,
    work: impl Fn(&Item) -> Done + Sync,
    consume: impl FnMut(&Item, Done) -> Result<(), E>,
) -> Result<(), E> {
    map_with_tools(items, threads, || (), |(), item| work(item), consume)
}

/// As [`map_in_order`]. Each thread makes its own tools once, and has them for all its items.
pub fn map_with_tools<Item: Sync, Tools, Done: Send, E>(
    items: &[Item],
    threads: NonZeroUsize,
    make_tools: impl Fn() -> Tools + Sync,
    work: impl Fn(&mut Tools, &Item) -> Done + Sync,
    mut consume: impl FnMut(&Item, Done) -> Result<(), E>,
) -> Result<(), E> {
    let threads = threads.get().min(items.len());
    let board = Board::new(items.len(), threads * LOOKAHEAD);
    let take_turn = |tools: &mut Tools, index: usize| {
        board.post(index, catch_unwind(AssertUnwindSafe(|| work(tools, &items[index]))))
    };
    let help = || {
        let mut tools = make_tools();
        while let Some(index) = board.await_item() {
            take_turn(&mut tools, index);
        }
    };
    thread::scope(|scope| {
        let _closing = Closing(&board);
        // If the system refuses a thread, the others do its share.
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, help)));
        let mut tools = make_tools();
        items.iter().try_for_each(|item| {
            loop {
                match board.await_result_or_item() {
                    Turn::Consume(done) => break consume(item, done.unwrap_or_else(|panic| resume_unwind(panic))),
                    Turn::Work(index) => take_turn(&mut tools, index),
                }
            }
        })
    })
}

/// Which items have been taken, and the results that wait for their turn.
struct Board<Done> {
    state: Mutex<State<Done>>,
    changed: Condvar,
}

struct State<Done> {
    consumed: usize,
    /// For each item that has been taken and not consumed.
    results: VecDeque<Option<thread::Result<Done>>>,
    most_results: usize,
    /// No item is taken from this one on.
    end: usize,
}

enum Turn<Done> {
    Consume(thread::Result<Done>),
    Work(usize),
}

impl<Done> State<Done> {
    fn next(&self) -> usize {
        self.consumed + self.results.len()
    }

    fn take_item(&mut self) -> Option<usize> {
        let index = self.next();
        (index < self.end && self.results.len() < self.most_results).then(|| {
            self.results.push_back(None);
            index
        })
    }
}

const UNPOISONED: &str = "nothing panics under the lock";

impl<Done> Board<Done> {
    fn new(end: usize, most_results: usize) -> Board<Done> {
        let state = Mutex::new(State { consumed: 0, results: VecDeque::new(), most_results, end });
        Board { state, changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State<Done>> {
        self.state.lock().expect(UNPOISONED)
    }

    fn post(&self, index: usize, result: thread::Result<Done>) {
        let mut state = self.lock();
        let position = index - state.consumed;
        state.results[position] = Some(result);
        self.changed.notify_all();
    }

    fn await_item(&self) -> Option<usize> {
        let is_full = |state: &mut State<Done>| state.next() < state.end && state.results.len() >= state.most_results;
        self.changed.wait_while(self.lock(), is_full).expect(UNPOISONED).take_item()
    }

    fn await_result_or_item(&self) -> Turn<Done> {
        let mut state = self.lock();
        loop {
            if let Some(result) = state.results.pop_front_if(|result| result.is_some()).flatten() {
                state.consumed += 1;
                self.changed.notify_all();
                return Turn::Consume(result);
            } else if let Some(index) = state.take_item() {
                return Turn::Work(index);
            }
            state = self.changed.wait(state).expect(UNPOISONED);
        }
    }
}

/// Sends the helpers home, however the caller ends.
struct Closing<'b, Done>(&'b Board<Done>);

impl<Done> Drop for Closing<'_, Done> {
    fn drop(&mut self) {
        self.0.lock().end = 0;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    const FOUR: NonZeroUsize = NonZeroUsize::new(4).unwrap();

    #[test]
    fn results_come_in_order_and_work_keeps_near_the_consumer() {
        let (items, started, all_at_once) = (Vec::from_iter(0..1000), AtomicUsize::new(0), Barrier::new(4));
        let work = |&item: &usize| {
            started.fetch_add(1, Ordering::Relaxed);
            if item < 4 {
                all_at_once.wait();
            }
            item
        };
        let mut expected = 0..;
        let outcome = map_in_order(&items, FOUR, work, |_, item| {
            assert_eq!(Some(item), expected.next());
            if item == 100 { Err(item) } else { Ok(()) }
        });
        assert_eq!(outcome, Err(100));
        assert!((101..=101 + 4 * LOOKAHEAD).contains(&started.into_inner()));
    }

    #[test]
    fn a_panic_on_any_thread_reaches_the_caller() {
        for failing in 0..40 {
            let work = |&item: &usize| (item == failing).then(|| resume_unwind(Box::new(item)));
            let run = || map_in_order(&Vec::from_iter(0..100), FOUR, work, |_, _: Option<()>| Ok::<_, ()>(()));
            assert_eq!(catch_unwind(run).unwrap_err().downcast_ref(), Some(&failing));
        }
    }
}
