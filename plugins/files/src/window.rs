//! Pages of results that are counted in items.

use fumehood_sdk::{Result, ensure};
use page::Next;

/// Chooses one page from items that arrive in order.
pub(crate) struct Window {
    offset: usize,
    limit: usize,
    seen: usize,
    used: usize,
    full: bool,
}

impl Window {
    pub(crate) fn new(offset: Option<usize>, limit: usize) -> Result<Self> {
        ensure!(limit > 0, "limit must be at least 1");
        Ok(Self { offset: offset.unwrap_or(0), limit, seen: 0, used: 0, full: false })
    }

    /// Counts an item if it comes before the page.
    pub(crate) fn skips(&mut self) -> bool {
        let before = self.seen < self.offset;
        self.seen += usize::from(before);
        before
    }

    /// Counts an item of this many bytes if the page has room. The first always has.
    pub(crate) fn takes(&mut self, cost: usize) -> bool {
        let taken = self.seen - self.offset;
        self.used += cost;
        self.full |= taken == self.limit || (taken > 0 && self.used > page::ROOM);
        self.seen += usize::from(!self.full);
        !self.full
    }

    pub(crate) fn next(&self) -> Option<Next> {
        self.full.then_some(Next { offset: self.seen })
    }
}
