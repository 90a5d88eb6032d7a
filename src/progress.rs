//! How long work says how far it is, and learns that it should stop.

use crate::Error;
use core::ops::ControlFlow;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// How far a job is, in units of its own. `total` grows if the job turns out to be larger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The work done so far. It is never over `total`.
    pub done: u64,
    /// The work that is known.
    pub total: u64,
}

/// Called often during long work, from any of its threads. `Break` cancels the work.
pub type Watcher<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

#[derive(Default)]
pub(crate) struct Tracker<'a> {
    watcher: Option<Watcher<'a>>,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl<'a> Tracker<'a> {
    pub fn new(watcher: Option<Watcher<'a>>) -> Self {
        Self { watcher, ..Self::default() }
    }

    pub fn expect(&self, work: usize) {
        self.total.fetch_add(work as u64, Relaxed);
    }

    /// Counts `work` as done. It fails from the moment that the watcher has asked to stop.
    pub fn advance(&self, work: usize) -> Result<(), Error> {
        let Some(watcher) = self.watcher else { return Ok(()) };
        let (done, total) =
            (self.done.fetch_add(work as u64, Relaxed) + work as u64, self.total.load(Relaxed));
        if self.cancelled.load(Relaxed) || watcher(Progress { done: done.min(total), total }).is_break() {
            self.cancelled.store(true, Relaxed);
            return Err(Error::Cancelled);
        }
        Ok(())
    }
}
