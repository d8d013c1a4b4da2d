//! Validates a function, and notes what its rewriting must know ahead of time.

use wasmparser::{Catch, FuncValidator, FunctionBody, Operator, ValType, ValidatorResources};

use super::nans::{Arithmetic, Flows};
use super::survey::Exceptions;
use crate::error::Error;
use crate::prices;

/// What is known of a `block`, `loop`, `if` or `try_table`, or of the function's own label.
#[derive(Clone, Copy, Default)]
pub(super) struct Label {
    pub(super) is_loop: bool,
    pub(super) has_else: bool,
    /// Whether there is a call, a throw or a `try_table` inside it.
    pub(super) calls: bool,
    /// Whether a `br_table` names it.
    pub(super) in_table: bool,
    /// Whether a catch clause names it.
    pub(super) catches: bool,
}

pub(super) struct Outline {
    /// The labels in the order in which they open, starting with the function's.
    pub(super) labels: Vec<Label>,
    /// The arithmetic whose result must be made canonical, in order.
    pub(super) visible: Vec<Arithmetic>,
    /// The number of parameters and locals.
    pub(super) locals: u32,
    /// The size of its frame.
    pub(super) frame: u64,
    /// Whether it calls, throws or catches. A tail call does not count.
    pub(super) calls: bool,
}

pub(super) fn catch_label(catch: &Catch) -> u32 {
    let (Catch::One { label, .. }
    | Catch::OneRef { label, .. }
    | Catch::All { label }
    | Catch::AllRef { label }) = catch;
    *label
}

impl Outline {
    pub(super) fn of(
        body: &FunctionBody<'_>,
        validator: &mut FuncValidator<ValidatorResources>,
        exceptions: Exceptions,
    ) -> Result<Self, Error> {
        validator.read_locals(&mut body.get_binary_reader())?;
        let locals = validator.len_locals();
        let mut structure = Structure::new();
        let mut flows = Flows::new(locals);
        let mut most_operands = 0;
        let mut exnrefs = Exnrefs::default();
        let mut reader = body.get_operators_reader()?;
        while !reader.eof() {
            let (op, offset) = reader.read_with_offset()?;
            flows.step(&op, offset, validator);
            let arity = if exceptions.size > 0 { op.operator_arity(validator) } else { None };
            validator.op(offset, &op)?;
            most_operands = most_operands.max(validator.operand_stack_height());
            if let Some((_, pushed)) = arity {
                exnrefs.step(pushed, validator);
            }
            structure.step(&op)?;
        }
        reader.finish()?;

        let slots = u64::from(locals) + u64::from(most_operands) + structure.most_clauses;
        let is_exnref = |local: &u32| validator.get_local_type(*local) == Some(ValType::EXNREF);
        let exnref_locals =
            if exceptions.size > 0 { (0..locals).filter(is_exnref).count() } else { 0 };
        let held = (exnref_locals + exnrefs.most) as u64 * exceptions.size;
        Ok(Self {
            calls: structure.labels[0].calls,
            labels: structure.labels,
            visible: flows.finish(),
            locals,
            frame: prices::frame_size(slots, held),
        })
    }
}

/// The operands of type `exnref`.
#[derive(Default)]
struct Exnrefs {
    /// For each one on the stack, how many operands are beneath it.
    positions: Vec<u32>,
    most: usize,
}

impl Exnrefs {
    /// Follows an instruction that the validator has just been given.
    fn step(&mut self, pushed: u32, validator: &FuncValidator<ValidatorResources>) {
        let height = validator.operand_stack_height();
        let untouched = height.saturating_sub(pushed);
        while self.positions.pop_if(|position| *position >= untouched).is_some() {}
        self.positions.extend((untouched..height).filter(|position| {
            validator.get_operand_type((height - 1 - position) as usize)
                == Some(Some(ValType::EXNREF))
        }));
        self.most = self.most.max(self.positions.len());
    }
}

/// A label that has not ended yet.
struct Open {
    label: usize,
    /// The number of catch clauses that are in force inside it.
    clauses: u64,
}

/// The control structure of a function, as far as it has been read and found valid.
struct Structure {
    labels: Vec<Label>,
    open: Vec<Open>,
    most_clauses: u64,
}

impl Structure {
    fn new() -> Self {
        Self {
            labels: vec![Label::default()],
            open: vec![Open { label: 0, clauses: 0 }],
            most_clauses: 0,
        }
    }

    fn step(&mut self, op: &Operator<'_>) -> Result<(), Error> {
        use Operator::*;
        match op {
            Block { .. } | If { .. } => self.begin(Label::default(), 0),
            Loop { .. } => self.begin(Label { is_loop: true, ..Label::default() }, 0),
            TryTable { try_table } => {
                for catch in &try_table.catches {
                    self.label(catch_label(catch)).catches = true;
                }
                // Handlers use the frame, even if nothing can throw.
                let label = Label { calls: true, ..Label::default() };
                self.begin(label, try_table.catches.len() as u64);
            }
            Else => self.label(0).has_else = true,
            End => self.end(),
            BrTable { targets } => {
                for depth in targets.targets().chain([Ok(targets.default())]) {
                    self.label(depth?).in_table = true;
                }
            }
            Call { .. } | CallIndirect { .. } | Throw { .. } | ThrowRef => {
                self.label(0).calls = true
            }
            _ => {}
        }
        Ok(())
    }

    fn label(&mut self, depth: u32) -> &mut Label {
        &mut self.labels[self.open[self.open.len() - 1 - depth as usize].label]
    }

    fn begin(&mut self, label: Label, clauses: u64) {
        let clauses = clauses + self.open.last().map_or(0, |outer| outer.clauses);
        self.most_clauses = self.most_clauses.max(clauses);
        self.open.push(Open { label: self.labels.len(), clauses });
        self.labels.push(label);
    }

    fn end(&mut self) {
        let Some(ended) = self.open.pop() else { return };
        let label = self.labels[ended.label];
        if !self.open.is_empty() {
            self.label(0).calls |= label.calls;
        }
    }
}
