//! The page: a tiny linear memory that holds the counters, which guest and host both use.

/// The size of the page in bytes. A guest's own memories are multiples of 64 KiB, so none has it.
pub(crate) const SIZE: usize = 64;
pub(crate) const WORDS: usize = SIZE / 8;

/// The start of every name that the meter adds to a guest.
pub(crate) const RESERVED: &str = "fumehood-meter";
/// The name under which a core module exports the page, or imports it inside a component.
pub(crate) const NAME: &str = "fumehood-meter-page";
/// The export that replaces a core module's start section, so that the host can set counters first.
pub(crate) const START: &str = "fumehood-meter-start";
/// The name under which a module in a component imports the memories that were moved out of it.
pub(crate) const HEAP: &str = "fumehood-meter-heap";
/// The function that a component imports, and passes its page to before any of its own code runs.
pub(crate) const ATTACH: &str = "fumehood-meter-attach";

/// One of the page's signed, little-endian, 64-bit words.
#[derive(Clone, Copy)]
pub(crate) enum Word {
    /// The fuel that was left when the count was last posted. It is negative once overdrawn.
    Fuel,
    /// What the guest compares its fuel with. It is zero until the host raises it to stop the guest.
    Floor,
    /// The bytes of stack that are left. It is negative once overdrawn.
    Stack,
    /// The bytes of stack that the guest was given.
    StackLimit,
    /// The bytes of all exceptions that were ever thrown.
    Thrown,
    /// The most bytes of exceptions that can have been alive at once.
    Held,
    /// The limit on [`Word::Held`].
    HeldLimit,
    /// One between a `throw` and its handler, and otherwise zero.
    Throwing,
}
