//! The two ways in which guests call the machine.

pub(crate) mod missing;
pub(crate) mod p1;
pub(crate) mod p2;
