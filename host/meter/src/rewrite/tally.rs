//! What a path through a function owes, and the places where it pays.
//!
//! The fuel is kept in a local. Prices are added up while rewriting, and carried along each path as
//! a pending cost, so most instructions get no code.

use wasmparser::Operator;

use super::code::Code;
use crate::prices;

/// The most work that a path may do before it checks the fuel. No count depends on this.
const MAX_UNCHECKED: u64 = 1000;
/// The work that a call counts as, since a short function that calls no other never checks.
const UNCHECKED_CALL: u64 = 100;

/// Whether the function's frame has been taken from the stack, which happens at its first call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claimed {
    No,
    Yes,
    OnSomePaths,
}

/// What holds on all the paths that reach a place.
#[derive(Clone, Copy)]
pub(super) struct Path {
    /// What is still to be taken from the fuel in the local.
    pub(super) pending: i64,
    pub(super) claimed: Claimed,
    /// The greatest cost since the count was posted.
    unposted: u64,
    /// The most work since the fuel was checked.
    unchecked: u64,
}

impl Path {
    pub(super) fn fresh(claimed: Claimed) -> Self {
        Self { pending: 0, claimed, unposted: 0, unchecked: 0 }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.unposted = self.unposted.max(other.unposted);
        self.unchecked = self.unchecked.max(other.unchecked);
        if self.claimed != other.claimed {
            self.claimed = Claimed::OnSomePaths;
        }
    }

    /// Pays for an instruction. `constant` is the value of an `i32.const` directly before it.
    pub(super) fn pay_for(&mut self, op: &Operator<'_>, constant: Option<u32>, code: &mut Code) {
        let fixed = prices::fixed(op);
        let grows = matches!(op, Operator::MemoryGrow { .. } | Operator::TableGrow { .. });
        match (prices::rate(op), constant) {
            (None, _) => self.charge(fixed, code),
            (Some(rate), Some(size)) if !grows => {
                self.charge(fixed + rate.each * u64::from(size), code)
            }
            (Some(rate), _) => {
                self.pending += fixed as i64;
                code.spend_by_size(rate);
                self.post(code);
                self.check(code);
            }
        }
    }

    pub(super) fn charge(&mut self, price: u64, code: &mut Code) {
        self.pending += price as i64;
        self.unposted += price;
        self.unchecked += price;
        if self.unposted > prices::MAX_UNPOSTED {
            self.post(code);
            self.check(code);
        }
    }

    /// Stores the exact count in the page, where callees and the host read it.
    pub(super) fn post(&mut self, code: &mut Code) {
        self.settle(0, code);
        code.store_fuel();
        self.unposted = 0;
    }

    /// Checks the fuel, which must just have been posted.
    pub(super) fn check(&mut self, code: &mut Code) {
        code.check_fuel();
        self.unchecked = 0;
    }

    /// Adjusts the fuel in the local, so that this much is pending.
    pub(super) fn settle(&mut self, pending: i64, code: &mut Code) {
        code.spend(self.pending - pending);
        self.pending = pending;
    }

    /// Comes before a call or a throw.
    pub(super) fn call(&mut self, code: &mut Code) {
        self.post(code);
        if self.claimed != Claimed::Yes {
            code.claim_frame();
            *self = Self::fresh(Claimed::Yes);
        } else if self.unchecked > MAX_UNCHECKED {
            self.check(code);
        }
        self.unchecked += UNCHECKED_CALL;
    }

    /// Comes before a return or a tail call.
    pub(super) fn leave(&mut self, code: &mut Code) {
        self.post(code);
        if self.claimed != Claimed::No {
            code.release_frame();
        }
    }
}
