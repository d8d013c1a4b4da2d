//! What the DRAT checker keeps in a clause's notes.

use crate::clauses::Notes;

/// The first note has these flags, and above them counts the clause's further copies.
#[derive(Clone, Copy)]
pub(super) enum Flag {
    /// It is the reason for a root literal.
    Locked = 1,
    /// Its watches are among those that are followed first.
    Hot = 2,
    /// It has led to a conflict since the watches were last rebuilt.
    Used = 4,
}

const COPY: u32 = 8;

pub(super) struct Status<'a>(pub(super) &'a mut Notes);

impl Status<'_> {
    #[inline]
    pub(super) fn is(&self, flag: Flag) -> bool {
        self.0[0] & flag as u32 != 0
    }

    /// Sets or clears a flag, and says whether it was set.
    #[inline]
    pub(super) fn replace(&mut self, flag: Flag, set: bool) -> bool {
        let before = self.is(flag);
        self.0[0] = if set { self.0[0] | flag as u32 } else { self.0[0] & !(flag as u32) };
        before
    }

    pub(super) fn add_copy(&mut self) {
        self.0[0] = self.0[0].checked_add(COPY).unwrap_or(self.0[0]);
    }

    /// Removes a copy and says so, unless it is the last.
    pub(super) fn remove_copy(&mut self) -> bool {
        self.0[0].checked_sub(COPY).map(|fewer| self.0[0] = fewer).is_some()
    }

    /// Where the last search for a literal to watch ended.
    #[inline]
    pub(super) fn searched(&mut self) -> &mut u32 {
        &mut self.0[1]
    }
}
