//! The figures of reports and comparisons, as numbers. Nothing here puts them in words.

pub(crate) mod answers;
pub(crate) mod checks;
pub(crate) mod conduct;
pub(crate) mod paired;
pub(crate) mod spending;
pub(crate) mod success;

pub use spending::Quantity;
