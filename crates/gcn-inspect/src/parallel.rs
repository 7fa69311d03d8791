//! Work on several threads, with results in the order of one.

use std::num::NonZeroUsize;
use std::sync::mpsc::sync_channel;

/// How many results a thread may hold ready, which bounds memory when the consumer is slow.
const LOOKAHEAD: usize = 2;

/// Gives `consume` the result of `work` for each item in turn, and stops at its first error.
pub(crate) fn map_in_order<Item: Sync, Done: Send, E>(
    items: &[Item],
    threads: NonZeroUsize,
    work: impl Fn(&Item) -> Done + Sync,
    mut consume: impl FnMut(&Item, Done) -> Result<(), E>,
) -> Result<(), E> {
    let threads = threads.get().min(items.len()).max(1);
    std::thread::scope(|scope| {
        // The calling thread takes the first share, and that of any thread that the system refuses.
        let start = |share: usize| {
            let (sender, receiver) = sync_channel(LOOKAHEAD);
            let work = &work;
            let run = move || items.iter().skip(share).step_by(threads).all(|item| sender.send(work(item)).is_ok());
            std::thread::Builder::new().spawn_scoped(scope, run).ok().map(|_| receiver)
        };
        let helpers: Vec<_> = (0..threads).map(|share| (share > 0).then(|| start(share)).flatten()).collect();
        items.iter().zip(helpers.iter().cycle()).try_for_each(|(item, helper)| {
            let done = helper.as_ref().and_then(|results| results.recv().ok());
            consume(item, done.unwrap_or_else(|| work(item)))
        })
    })
}
