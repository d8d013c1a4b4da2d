//! The host's handle on a guest's counters.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::mirror::Mirror;
use crate::page::{self, Word};
use crate::prices::HEAP_PER_EXCEPTION_BYTE;

/// The most that is put in a counter. The rest of the range keeps the guest's sums from wrapping.
const MOST: u64 = (1 << 62) - 1;
/// The most bytes that wasmtime's heap for exceptions can have.
const MAX_HEAP: u64 = 4 << 30;

/// Why the meter ends a guest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It has used more fuel than it was given.
    OutOfFuel,
    /// Its frames need more stack than it was given.
    OutOfStack,
    /// Its exceptions need more memory than they were given.
    ExceptionHeap,
    /// [`Counters::stop`] was called.
    Stopped,
}

/// The counters of one guest. Clones share them, and may be used from any thread at any time.
///
/// They start at zero. Only [`Self::stop`] and the readings are meant for a guest that is running;
/// set the limits before it starts, or while it is in a host call.
#[derive(Clone, Default)]
pub struct Counters(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The words, while there is no page.
    parked: [AtomicI64; page::WORDS],
    /// The fuel that does not fit in its word.
    reserve: u64,
    /// The store that has promised to detach its pages before it frees them, by its data's address.
    owner: Option<usize>,
    /// The address of the first page.
    page: Option<usize>,
    /// What makes any further pages the same memory as the first.
    mirror: Option<Mirror>,
}

impl Counters {
    /// The fuel that is left, or `None` if the guest has used more than it had.
    ///
    /// In a host call and after any ending, this is what the rules say. A guest that is running is
    /// at most one loop iteration or call ahead of it.
    pub fn fuel(&self) -> Option<u64> {
        self.state().fuel()
    }

    /// Sets the fuel that is left.
    pub fn set_fuel(&self, fuel: u64) {
        self.state().set_fuel(fuel);
    }

    /// Takes fuel for the host's work, and returns what is left. If there is not enough, or the
    /// guest had already used too much, it is out of fuel and the host call must do nothing.
    #[must_use]
    pub fn charge(&self, price: u64) -> Option<u64> {
        let mut state = self.state();
        let left = state.fuel().and_then(|fuel| fuel.checked_sub(price));
        match left {
            Some(left) => state.set_fuel(left),
            None => state.set(Word::Fuel, -1),
        }
        left
    }

    /// Sets the size of the stack in bytes. No call of the guest may be under way.
    pub fn set_stack_limit(&self, bytes: u64) {
        let state = self.state();
        state.set(Word::StackLimit, bytes.min(MOST) as i64);
        state.set(Word::Stack, bytes.min(MOST) as i64);
    }

    /// The bytes of the frames that are on the stack and have made a call, or were when it trapped.
    pub fn stack_used(&self) -> u64 {
        let state = self.state();
        state.get(Word::StackLimit).abs_diff(state.get(Word::Stack))
    }

    /// Sets the limit on [`Self::exception_memory`].
    pub fn set_exception_limit(&self, bytes: u64) {
        self.state().set(Word::HeldLimit, (bytes.min(MAX_HEAP) / HEAP_PER_EXCEPTION_BYTE) as i64);
    }

    /// The bytes of memory that the guest's exceptions count as. It never falls.
    pub fn exception_memory(&self) -> u64 {
        self.state().get(Word::Held) as u64 * HEAP_PER_EXCEPTION_BYTE
    }

    /// Whether a memory that is growing to this size is the meter's page or the heap for exceptions.
    ///
    /// A `ResourceLimiter` must allow such growth, and must neither count nor record it, since when
    /// it happens is up to the engine.
    pub fn is_own_growth(&self, to: usize) -> bool {
        to == page::SIZE || self.state().get(Word::Throwing) != 0
    }

    /// Makes the guest trap soon, wherever it is looping. It cannot be undone.
    pub fn stop(&self) {
        self.state().set(Word::Floor, i64::MAX);
    }

    /// Why the meter ended the guest, if it has a reason to. The meter's traps are `unreachable`.
    ///
    /// The first three reasons hold however the guest ended: it may return, or trap by itself, before
    /// it notices that its fuel is overdrawn. [`Reason::Stopped`] says only that a stop was asked for.
    pub fn reason(&self) -> Option<Reason> {
        let state = self.state();
        if state.get(Word::Fuel) < 0 {
            Some(Reason::OutOfFuel)
        } else if state.get(Word::Stack) < 0 {
            Some(Reason::OutOfStack)
        } else if state.get(Word::Held) > state.get(Word::HeldLimit) {
            Some(Reason::ExceptionHeap)
        } else {
            (state.get(Word::Floor) != 0).then_some(Reason::Stopped)
        }
    }

    /// Ties the counters to a store, which must call [`Self::detach`] before it frees its memories.
    pub(super) fn bind(&self, owner: usize) {
        let mut state = self.state();
        assert!(state.owner.is_none(), "counters serve one store at a time");
        state.owner = Some(owner);
    }

    /// Moves the counters into a guest's page.
    ///
    /// # Safety
    ///
    /// `address` must be the start of a linear memory of the store `owner` that has the page's type.
    #[expect(unsafe_code, reason = "the counters are in the guest's mapped memory")]
    pub(super) unsafe fn attach(&self, owner: usize, address: usize) -> wasmtime::Result<()> {
        let mut state = self.state();
        wasmtime::ensure!(state.owner == Some(owner), "the counters belong to another store");
        let words = state.snapshot();
        let first = *state.page.get_or_insert(address);
        let mirrored = if first == address {
            Ok(())
        } else {
            // SAFETY: both are pages of the owner, which calls `detach` and so drops the mirror in time.
            unsafe { Mirror::join(&mut state.mirror, first, address) }
        };
        state.restore(words);
        Ok(mirrored?)
    }

    /// Moves the counters out of the guest's pages.
    pub(super) fn detach(&self) {
        let mut state = self.state();
        let words = state.snapshot();
        state.owner = None;
        state.page = None;
        state.mirror = None;
        state.restore(words);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    #[expect(unsafe_code, reason = "the counters are in the guest's mapped memory")]
    fn words(&self) -> &[AtomicI64; page::WORDS] {
        match self.page {
            // SAFETY: a page is aligned, has this size and cannot move, since it cannot grow. Its
            // store clears `self.page` before freeing it, under the lock that `self` is behind.
            // Besides these atomics, only the guest touches it, by aligned loads and stores of words.
            Some(address) => unsafe { &*std::ptr::with_exposed_provenance(address) },
            None => &self.parked,
        }
    }

    fn get(&self, word: Word) -> i64 {
        i64::from_le(self.words()[word as usize].load(Ordering::Relaxed))
    }

    fn set(&self, word: Word, value: i64) {
        self.words()[word as usize].store(value.to_le(), Ordering::Relaxed);
    }

    fn snapshot(&self) -> [i64; page::WORDS] {
        self.words().each_ref().map(|word| word.load(Ordering::Relaxed))
    }

    fn restore(&self, values: [i64; page::WORDS]) {
        for (word, value) in self.words().iter().zip(values) {
            word.store(value, Ordering::Relaxed);
        }
    }

    fn fuel(&self) -> Option<u64> {
        Some(u64::try_from(self.get(Word::Fuel)).ok()?.saturating_add(self.reserve))
    }

    fn set_fuel(&mut self, fuel: u64) {
        self.reserve = fuel.saturating_sub(MOST);
        self.set(Word::Fuel, fuel.min(MOST) as i64);
    }
}
