//! Reads the size of a native frame from the first instructions of a function that Cranelift made.

use pulley_interpreter::Opcode;

/// The return address and the frame pointer.
const LINKAGE: u64 = 16;

#[derive(Clone, Copy)]
pub(super) enum Machine {
    X86_64,
    Aarch64,
    Pulley,
}

/// The bytes of stack that a function takes, apart from the arguments that it is passed.
pub(super) fn frame_size(machine: Machine, code: &[u8]) -> u64 {
    let reserved = match machine {
        Machine::X86_64 => x86_64(code),
        Machine::Aarch64 => aarch64(code),
        Machine::Pulley => Some(pulley(code)),
    };
    // Only a function without a frame does not check the stack.
    LINKAGE + reserved.unwrap_or(0)
}

/// What the stack check adds to the limit, which it has loaded into `r10`.
fn x86_64(code: &[u8]) -> Option<u64> {
    // push rbp; mov rbp, rsp; mov r10, [vmctx + _]; mov r10, [r10 + _]
    let [0x55, 0x48, 0x89, 0xe5, 0x4c, 0x8b, _, _, 0x4d, 0x8b, 0x52, _, rest @ ..] = code else {
        return None;
    };
    let rest = match rest {
        // cmp r10, rsp; ja _. A large frame checks the bare limit first.
        [0x4c, 0x3b, 0xd4, 0x0f, 0x87, _, _, _, _, rest @ ..] => rest,
        _ => rest,
    };
    match rest {
        // add r10, _
        [0x49, 0x83, 0xc2, size, ..] => Some((*size).into()),
        [0x49, 0x81, 0xc2, size @ ..] => Some(u32::from_le_bytes(*size.first_chunk()?).into()),
        _ => None,
    }
}

/// What the stack check adds to the limit, which it has loaded into `x16`.
fn aarch64(code: &[u8]) -> Option<u64> {
    let mut x17 = 0;
    for word in code.as_chunks().0.iter().take(12).map(|word| u32::from_le_bytes(*word)) {
        let field = |start: u32, bits: u32| u64::from(word >> start) & ((1 << bits) - 1);
        let half_word = field(5, 16) << (16 * field(21, 2));
        match word {
            // add x16, x16, #_
            _ if word & 0xff80_03ff == 0x9100_0210 => {
                return Some(field(10, 12) << (12 * field(22, 1)));
            }
            // add x16, x16, x17, uxtx
            0x8b31_6210 => return Some(x17),
            // movz x17, #_
            _ if word & 0x7f80_001f == 0x5280_0011 => x17 = half_word,
            // movk x17, #_
            _ if word & 0x7f80_001f == 0x7280_0011 => x17 |= half_word,
            // orr x17, xzr, #_, whose operand is a rotated run of ones
            _ if word & 0xffc0_03ff == 0xb240_03f1 => {
                x17 = (u64::MAX >> (63 - field(10, 6))).rotate_right(field(16, 6) as u32);
            }
            _ => {}
        }
    }
    None
}

/// What the first instructions take from the stack.
fn pulley(mut code: &[u8]) -> u64 {
    let mut total = 0;
    while let Some((opcode, operands)) = code.split_first() {
        match Opcode::new(*opcode) {
            Some(Opcode::PushFrame) => code = operands,
            Some(Opcode::StackAlloc32) if let Some((size, rest)) = operands.split_first_chunk() => {
                total += u64::from(u32::from_le_bytes(*size));
                code = rest;
            }
            Some(Opcode::PushFrameSave) if let Some(size) = operands.first_chunk() => {
                return total + u64::from(u16::from_le_bytes(*size));
            }
            _ => break,
        }
    }
    total
}
