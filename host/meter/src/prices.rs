//! Prices in fuel, and sizes in bytes. Records depend on every one of these, so none may change.

use wasmparser::Operator;

/// The most fuel that a path may use before the count is posted, and so the most that a trap loses.
pub(crate) const MAX_UNPOSTED: u64 = 1000;
/// A `throw` costs one more for each this many bytes of stack in use, since the collector walks it.
pub(crate) const THROW_STACK_DIVISOR: i64 = 64;
/// What catching costs for each byte of the frames that were searched for the handler.
pub(crate) const UNWIND_PER_BYTE: i64 = 16;
/// The bytes of memory that are set aside for each byte of a live exception. The collector has two
/// spaces, keeps them half empty, and grows by doubling.
pub(crate) const HEAP_PER_EXCEPTION_BYTE: u64 = 8;

/// The fixed price of an instruction.
pub(crate) fn fixed(op: &Operator<'_>) -> u64 {
    use Operator::*;
    match op {
        Nop | Drop | Block { .. } | Loop { .. } | Else | End | Return | Unreachable => 0,
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } => 8,
        TableCopy { .. } | TableFill { .. } | TableInit { .. } | ElemDrop { .. } => 20,
        RefFunc { .. } => 100,
        MemoryGrow { .. } | TableGrow { .. } => 200,
        Throw { .. } | ThrowRef => 1000,
        _ => 1,
    }
}

/// What a bulk instruction costs beyond its fixed price, by the size that is its last operand.
#[derive(Clone, Copy)]
pub(crate) struct Rate {
    pub(crate) each: u64,
    /// The greatest size that is charged for.
    pub(crate) most: u32,
}

pub(crate) fn rate(op: &Operator<'_>) -> Option<Rate> {
    use Operator::*;
    match op {
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } => {
            Some(Rate { each: 1, most: u32::MAX })
        }
        TableCopy { .. } | TableFill { .. } | TableInit { .. } => {
            Some(Rate { each: 4, most: u32::MAX })
        }
        MemoryGrow { .. } => Some(Rate { each: 1024, most: 1 << 16 }),
        TableGrow { .. } => Some(Rate { each: 4, most: 1 << 24 }),
        _ => None,
    }
}

/// The price of entering a function that has this many parameters, locals and results in all.
pub(crate) fn entry(values: u64) -> u64 {
    1 + values.saturating_sub(64)
}

/// The size of an exception that carries this many values.
pub(crate) fn exception_size(values: u64) -> u64 {
    32 + 16 * values
}

/// The size of a frame. Its slots are parameters, locals, operands and enclosing catch clauses.
pub(crate) fn frame_size(slots: u64, exception_bytes: u64) -> u64 {
    32 + 4 * slots + exception_bytes
}
