//! Work on several threads, with results in the order of one.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::mpsc;

/// How many results may wait for each thread, which bounds memory when the consumer is slow.
const LOOKAHEAD: usize = 3;

/// With fewer bytes to work on, starting threads takes longer than they save.
const SMALL_INPUT: usize = 128 << 10;

pub(crate) fn threads_for(bytes: usize, most: NonZeroUsize) -> NonZeroUsize {
    if bytes < SMALL_INPUT { NonZeroUsize::MIN } else { most }
}

/// Gives `consume` the result of `work` for each item in turn, on the calling thread, and stops at its first error.
pub fn map_in_order<Item: Sync, Done: Send, E>(
    items: &[Item],
    threads: NonZeroUsize,
    work: impl Fn(&Item) -> Done + Sync,
    mut consume: impl FnMut(&Item, Done) -> Result<(), E>,
) -> Result<(), E> {
    let threads = threads.get().min(items.len());
    // If the system refuses threads, the caller's does all the work.
    let Some(Ok(pool)) = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()) else {
        return items.iter().try_for_each(|item| consume(item, work(item)));
    };
    pool.in_place_scope_fifo(|scope| {
        let work = &work;
        let mut started = items.iter().map(|item| {
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn_fifo(move |_| drop(sender.send(work(item))));
            (item, receiver)
        });
        let mut window: VecDeque<_> = started.by_ref().take(threads * LOOKAHEAD).collect();
        // No result comes from work that has panicked, and the scope passes that panic on.
        while let Some((item, receiver)) = window.pop_front()
            && let Ok(done) = receiver.recv()
        {
            window.extend(started.next());
            consume(item, done)?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering};

    #[test]
    fn results_come_in_order_from_other_threads_and_work_keeps_near_the_consumer() {
        let (items, started, caller) = (Vec::from_iter(0..1000), AtomicUsize::new(0), std::thread::current().id());
        let work = |&item: &usize| (item, started.fetch_add(1, Ordering::Relaxed), std::thread::current().id());
        let mut expected = 0..;
        let outcome = map_in_order(&items, NonZeroUsize::new(4).unwrap(), work, |_, (item, _, thread)| {
            assert!(Some(item) == expected.next() && thread != caller);
            if item == 100 { Err(item) } else { Ok(()) }
        });
        assert_eq!(outcome, Err(100));
        assert_eq!(started.into_inner(), 101 + 4 * LOOKAHEAD);
    }
}
