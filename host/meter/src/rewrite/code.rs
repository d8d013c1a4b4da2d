//! The pieces of code that the meter adds to a function. Each leaves the operand stack as it was.

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{
    BlockType, BranchHint, Encode, Ieee32, Ieee64, InstructionSink, MemArg, ValType,
};
use wasmparser::FunctionBody;

use super::nans::Float;
use super::survey::Exceptions;
use crate::error::Error;
use crate::page::Word;
use crate::prices::{self, Rate};

/// The types of the locals that are added after the guest's, in the order of [`Local`].
const LOCALS: [ValType; 6] =
    [ValType::I64, ValType::I64, ValType::I32, ValType::F32, ValType::F64, ValType::V128];
/// The validator's limit on a function's parameters and locals.
const MAX_LOCALS: u32 = 50_000;

/// The value of [`Local::Fuel`] during a call inside a `try_table`. By it, a label tells that it was
/// reached by an exception.
const IN_FLIGHT: i64 = i64::MIN;

const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8_0000_0000_0000;

#[derive(Clone, Copy)]
enum Local {
    /// The fuel that is left, before the pending cost of the current path.
    Fuel,
    /// The stack that was left when the function was entered.
    Stack,
    Size,
    F32,
    F64,
    V128,
}

/// A module's memories, with the page among them. Those of the guest that follow it move up by one.
#[derive(Clone, Copy)]
pub(super) struct Memories {
    pub(super) page: u32,
}

impl Reencode for Memories {
    type Error = Error;

    fn memory_index(&mut self, index: u32) -> Result<u32, reencode::Error<Error>> {
        Ok(index + u32::from(index >= self.page))
    }
}

/// A function body that is being written.
pub(super) struct Code {
    pub(super) bytes: Vec<u8>,
    pub(super) hints: Vec<BranchHint>,
    page: u32,
    first_local: u32,
    frame: i64,
}

impl Code {
    /// Starts a body with the locals of the original, of which there are `locals`, and the meter's.
    pub(super) fn new(
        original: &FunctionBody<'_>,
        locals: u32,
        frame: u64,
        mut memories: Memories,
    ) -> Result<Self, Error> {
        let most = MAX_LOCALS - LOCALS.len() as u32;
        if locals > most {
            return Err(Error::TooLarge(format!("a function has more than {most} locals")));
        }
        let mut bytes = Vec::with_capacity(2 * original.as_bytes().len());
        let groups = original.get_locals_reader()?;
        (groups.get_count() + LOCALS.len() as u32).encode(&mut bytes);
        for group in groups {
            let (count, ty) = group?;
            count.encode(&mut bytes);
            memories.val_type(ty)?.encode(&mut bytes);
        }
        for ty in LOCALS {
            1u32.encode(&mut bytes);
            ty.encode(&mut bytes);
        }
        Ok(Self {
            bytes,
            hints: Vec::new(),
            page: memories.page,
            first_local: locals,
            frame: frame as i64,
        })
    }

    pub(super) fn op(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    pub(super) fn load_fuel(&mut self) {
        self.load(Word::Fuel).set(Local::Fuel);
    }

    pub(super) fn load_stack(&mut self) {
        self.load(Word::Stack).set(Local::Stack);
    }

    /// Lowers the fuel in its local, or raises it for a negative cost.
    pub(super) fn spend(&mut self, cost: i64) {
        if cost != 0 {
            self.get(Local::Fuel).op().i64_const(-cost).i64_add();
            self.set(Local::Fuel);
        }
    }

    /// Lowers the fuel in its local by the size that is on top of the operand stack.
    pub(super) fn spend_by_size(&mut self, rate: Rate) {
        self.set(Local::Size).get(Local::Size).get(Local::Fuel).get(Local::Size);
        if rate.most != u32::MAX {
            self.op().i32_const(rate.most as i32);
            self.get(Local::Size).op().i32_const(rate.most as i32).i32_lt_u().select();
        }
        self.op().i64_extend_i32_u().i64_const(rate.each as i64).i64_mul().i64_sub();
        self.set(Local::Fuel);
    }

    /// Hides from the compiler how the fuel was computed, by mixing in a word that is zero.
    ///
    /// After a loop, it would otherwise work from the fuel at the loop's head. To keep that alive
    /// costs a register, and a move and a jump in every turn.
    pub(super) fn hide_fuel(&mut self) {
        self.get(Local::Fuel).load(Word::Throwing).op().i64_or();
        self.set(Local::Fuel);
    }

    pub(super) fn store_fuel(&mut self) {
        self.store(Word::Fuel, |code| _ = code.get(Local::Fuel));
    }

    /// Traps if the fuel is overdrawn or the host has raised the floor.
    ///
    /// In a loop this must follow a store to the page, or the compiler may read the floor only once.
    pub(super) fn check_fuel(&mut self) {
        self.get(Local::Fuel).load(Word::Floor).op().i64_lt_s();
        self.trap_if();
    }

    /// Takes the function's frame from the stack, and traps if that or the fuel is overdrawn.
    pub(super) fn claim_frame(&mut self) {
        self.store(Word::Stack, |code| _ = code.stack_left());
        self.get(Local::Fuel).stack_left().op().i64_or();
        self.load(Word::Floor).op().i64_lt_s();
        self.trap_if();
    }

    pub(super) fn release_frame(&mut self) {
        self.store(Word::Stack, |code| _ = code.get(Local::Stack));
    }

    /// Comes last before a call or a throw whose exception this function may catch.
    pub(super) fn expect_exception(&mut self) {
        self.op().i64_const(IN_FLIGHT);
        self.set(Local::Fuel);
    }

    /// Charges for a new exception by the depth of the stack, and traps if the heap has no room.
    pub(super) fn allocate_exception(&mut self, exceptions: Exceptions) {
        self.get(Local::Fuel)
            .stack_used()
            .op()
            .i64_const(prices::THROW_STACK_DIVISOR)
            .i64_div_u()
            .i64_sub();
        self.set(Local::Fuel);
        self.store_fuel();
        self.check_fuel();
        let size = exceptions.size as i64;
        self.store(Word::Thrown, |code| _ = code.load(Word::Thrown).op().i64_const(size).i64_add());
        let alive = |code: &mut Self| {
            code.load(Word::Thrown);
            if !exceptions.can_be_stored {
                // Frames count the exceptions that they can hold, so the stack bounds the old ones.
                code.stack_used().op().i64_const(size).i64_add();
                code.load(Word::Thrown)
                    .stack_used()
                    .op()
                    .i64_const(size)
                    .i64_add()
                    .i64_lt_s()
                    .select();
            }
        };
        alive(self);
        self.load(Word::Held).op().i64_gt_s().if_(BlockType::Empty);
        self.store(Word::Held, alive);
        self.op().end();
        self.load(Word::Held).load(Word::HeldLimit).op().i64_gt_s();
        self.trap_if();
        self.store(Word::Throwing, |code| _ = code.op().i64_const(1));
    }

    /// Comes first at a label that catches, where other paths arrive with this cost pending.
    pub(super) fn catch(&mut self, pending: i64) {
        self.get(Local::Fuel).op().i64_const(IN_FLIGHT).i64_eq().if_(BlockType::Empty);
        self.load(Word::Fuel).get(Local::Stack).load(Word::Stack);
        self.op().i64_sub().i64_const(prices::UNWIND_PER_BYTE).i64_mul().i64_sub();
        self.set(Local::Fuel);
        self.store_fuel();
        self.store(Word::Throwing, |code| _ = code.op().i64_const(0));
        self.claim_frame();
        self.spend(-pending);
        self.op().end();
    }

    /// Replaces the float on top of the operand stack, or each of its lanes, if it is a NaN.
    pub(super) fn make_canonical(&mut self, float: Float) {
        match float {
            // A branch that is never taken adds no latency to the result, as a `select` would.
            Float::F32 => {
                self.set(Local::F32).get(Local::F32).get(Local::F32).op().f32_ge();
                self.hint_likely();
                self.op().if_(BlockType::Result(ValType::F32));
                self.get(Local::F32).op().else_().f32_const(Ieee32::new(NAN_32)).end();
            }
            Float::F64 => {
                self.set(Local::F64).get(Local::F64).get(Local::F64).op().f64_ge();
                self.hint_likely();
                self.op().if_(BlockType::Result(ValType::F64));
                self.get(Local::F64).op().else_().f64_const(Ieee64::new(NAN_64)).end();
            }
            Float::F32x4 => {
                self.set(Local::V128)
                    .get(Local::V128)
                    .op()
                    .f32_const(Ieee32::new(NAN_32))
                    .f32x4_splat();
                self.get(Local::V128).get(Local::V128).op().f32x4_eq().v128_bitselect();
            }
            Float::F64x2 => {
                self.set(Local::V128)
                    .get(Local::V128)
                    .op()
                    .f64_const(Ieee64::new(NAN_64))
                    .f64x2_splat();
                self.get(Local::V128).get(Local::V128).op().f64x2_eq().v128_bitselect();
            }
        }
    }

    /// Tells the compiler that the condition of the next instruction nearly always holds.
    fn hint_likely(&mut self) {
        let branch_func_offset = self.bytes.len() as u32;
        self.hints.push(BranchHint { branch_func_offset, branch_hint_value: 1 });
    }

    /// Traps on the condition that is on the operand stack. The host tells why from the counters.
    fn trap_if(&mut self) {
        self.op().if_(BlockType::Empty).unreachable().end();
    }

    fn stack_left(&mut self) -> &mut Self {
        let frame = self.frame;
        self.get(Local::Stack).op().i64_const(-frame).i64_add();
        self
    }

    fn stack_used(&mut self) -> &mut Self {
        self.load(Word::StackLimit).stack_left().op().i64_sub();
        self
    }

    fn get(&mut self, local: Local) -> &mut Self {
        let index = self.first_local + local as u32;
        self.op().local_get(index);
        self
    }

    fn set(&mut self, local: Local) -> &mut Self {
        let index = self.first_local + local as u32;
        self.op().local_set(index);
        self
    }

    fn load(&mut self, word: Word) -> &mut Self {
        let place = self.place(word);
        self.op().i32_const(0).i64_load(place);
        self
    }

    fn store(&mut self, word: Word, value: impl FnOnce(&mut Self)) {
        let place = self.place(word);
        self.op().i32_const(0);
        value(self);
        self.op().i64_store(place);
    }

    fn place(&self, word: Word) -> MemArg {
        MemArg { offset: 8 * word as u64, align: 3, memory_index: self.page }
    }
}
