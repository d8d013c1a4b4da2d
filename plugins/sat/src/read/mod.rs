//! The file formats. Nothing here holds more of a file than one clause or step.

mod binary;
pub(crate) mod certificate;
pub(crate) mod dimacs;
pub(crate) mod proof;
mod source;
pub(crate) mod text;

use crate::fault::{Checked, over_limit};

/// The most literals, hints or deleted ids in one list.
const MAX_LIST: usize = 1 << 25;

#[inline]
fn append(list: &mut Vec<i64>, number: i64) -> Checked {
    if list.len() == MAX_LIST {
        return Err(over_limit(MAX_LIST, "numbers in one clause or step"));
    }
    list.push(number);
    Ok(())
}
