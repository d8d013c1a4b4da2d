//! Python as a guest.

pub(crate) mod toolchain;
