//! Rewrites a function's instructions, following each path through its labels.
//!
//! The first path to reach a label sets what cost is pending there, and so needs no code. Each later
//! one adjusts the fuel by the difference.

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{BlockType, Encode};
use wasmparser::{FunctionBody, Operator};

use super::code::{Code, Memories};
use super::outline::{Label, Outline, catch_label};
use super::survey::Exceptions;
use super::tally::{Claimed, Path};
use crate::error::Error;
use crate::prices;

pub(super) struct Context {
    pub(super) memories: Memories,
    pub(super) exceptions: Exceptions,
    /// The type of a block with the function's results.
    pub(super) results: BlockType,
    pub(super) result_count: u64,
    /// Whether the engine's own loops, which check nothing, may call the function.
    pub(super) may_be_realloc: bool,
}

/// A label that has not ended yet.
struct Open {
    label: Label,
    /// The paths that have branched to it so far.
    arrivals: Option<Path>,
    /// The path into its `else`, if it has one.
    alternative: Option<Path>,
    /// Whether a `try_table` that can be reached names it.
    is_handler: bool,
    /// Whether it is a `try_table`, or is inside one.
    in_try: bool,
}

struct Rewriter<'a> {
    context: &'a Context,
    code: Code,
    labels: std::slice::Iter<'a, Label>,
    open: Vec<Open>,
    path: Path,
    /// Inside code that cannot be reached, the number of labels that have opened in it.
    dead: Option<u32>,
    /// The value of the instruction before, if it was an `i32.const`.
    constant: Option<u32>,
}

pub(super) fn rewrite(
    original: &FunctionBody<'_>,
    outline: &Outline,
    context: &Context,
) -> Result<Code, Error> {
    let mut rewriter = Rewriter {
        context,
        code: Code::new(original, outline.locals, outline.frame, context.memories)?,
        labels: outline.labels.iter(),
        open: Vec::new(),
        path: Path::fresh(Claimed::No),
        dead: None,
        constant: None,
    };
    rewriter.enter(outline);
    let mut visible = outline.visible.iter().peekable();
    let mut reader = original.get_operators_reader()?;
    while !reader.eof() {
        let (op, offset) = reader.read_with_offset()?;
        let visible = visible.next_if(|arithmetic| arithmetic.offset == offset);
        if rewriter.skips(&op) {
            continue;
        }
        rewriter.instruction(op)?;
        if let Some(arithmetic) = visible {
            rewriter.code.make_canonical(arithmetic.result);
        }
    }
    if rewriter.dead.is_none() {
        rewriter.path.leave(&mut rewriter.code);
    }
    rewriter.code.op().end();
    Ok(rewriter.code)
}

impl Rewriter<'_> {
    /// Starts the function. Its body goes in a block, so that branches to its label can be metered.
    fn enter(&mut self, outline: &Outline) {
        self.code.load_fuel();
        if outline.calls {
            self.code.load_stack();
        }
        if self.context.may_be_realloc {
            self.code.check_fuel();
        }
        self.path.charge(
            prices::entry(u64::from(outline.locals) + self.context.result_count),
            &mut self.code,
        );
        self.code.op().block(self.context.results);
        self.begin(false);
    }

    /// Whether an instruction cannot be reached, and so is left out.
    fn skips(&mut self, op: &Operator<'_>) -> bool {
        use Operator::*;
        match (&mut self.dead, op) {
            (None, _) | (Some(0), Else | End) => return false,
            (Some(nested), End) => *nested -= 1,
            (Some(nested), Block { .. } | Loop { .. } | If { .. } | TryTable { .. }) => {
                *nested += 1;
                self.labels.next();
            }
            _ => {}
        }
        true
    }

    fn instruction(&mut self, op: Operator<'_>) -> Result<(), Error> {
        use Operator::*;
        self.path.pay_for(&op, self.constant, &mut self.code);
        self.constant = if let I32Const { value } = op { Some(value as u32) } else { None };
        match &op {
            Block { .. } => self.begin(false),
            Loop { .. } => return self.begin_loop(op),
            If { .. } => self.begin_if(),
            TryTable { try_table } => {
                for catch in &try_table.catches {
                    self.target(catch_label(catch)).is_handler = true;
                }
                self.begin(true);
            }
            Else => self.begin_else(),
            End => {
                self.end();
                return Ok(());
            }
            Br { relative_depth } => self.arrive(*relative_depth),
            BrIf { relative_depth } => {
                self.branch_if(*relative_depth);
                return Ok(());
            }
            BrTable { targets } => {
                for depth in targets.targets().chain([Ok(targets.default())]) {
                    self.arrive(depth?);
                }
            }
            Call { .. } | CallIndirect { .. } | Throw { .. } | ThrowRef => self.before_call(&op),
            ReturnCall { .. } | ReturnCallIndirect { .. } => {
                self.path.leave(&mut self.code);
                self.path.check(&mut self.code);
            }
            Return => self.path.leave(&mut self.code),
            Unreachable => self.path.post(&mut self.code),
            _ => {}
        }
        let is_call = matches!(op, Call { .. } | CallIndirect { .. });
        if matches!(
            op,
            Br { .. }
                | BrTable { .. }
                | Return
                | ReturnCall { .. }
                | ReturnCallIndirect { .. }
                | Throw { .. }
                | ThrowRef
                | Unreachable
        ) {
            self.dead = Some(0);
        }
        self.copy(op)?;
        if is_call {
            self.code.load_fuel();
        }
        Ok(())
    }

    fn copy(&mut self, op: Operator<'_>) -> Result<(), Error> {
        let mut memories = self.context.memories;
        memories.instruction(op)?.encode(&mut self.code.bytes);
        Ok(())
    }

    fn before_call(&mut self, op: &Operator<'_>) {
        self.path.call(&mut self.code);
        if matches!(op, Operator::Throw { .. }) {
            self.code.allocate_exception(self.context.exceptions);
        }
        if self.target(0).in_try {
            self.code.expect_exception();
        }
    }

    fn target(&mut self, depth: u32) -> &mut Open {
        let index = self.open.len() - 1 - depth as usize;
        &mut self.open[index]
    }

    /// Prepares the current path to go to a label.
    fn arrive(&mut self, depth: u32) {
        let target = self.target(depth);
        let pending = match target.arrivals {
            // All the labels of a table must agree, and a loop posts the count at once.
            _ if target.label.in_table || target.label.is_loop => 0,
            Some(arrivals) => arrivals.pending,
            None => self.path.pending,
        };
        self.path.settle(pending, &mut self.code);
        let path = self.path;
        self.target(depth).arrivals.get_or_insert(path).merge(path);
    }

    fn branch_if(&mut self, depth: u32) {
        self.arrive(depth);
        self.code.op().br_if(depth);
        if self.target(depth).label.is_loop {
            self.code.hide_fuel();
        }
    }

    fn begin(&mut self, is_try: bool) {
        let label = *self.labels.next().expect("the outline has every label");
        let in_try = is_try || self.open.last().is_some_and(|outer| outer.in_try);
        self.open.push(Open {
            label,
            arrivals: None,
            alternative: None,
            is_handler: false,
            in_try,
        });
    }

    fn begin_loop(&mut self, op: Operator<'_>) -> Result<(), Error> {
        self.path.settle(0, &mut self.code);
        self.copy(op)?;
        self.begin(false);
        let label = self.target(0).label;
        if label.calls && self.path.claimed == Claimed::No {
            self.path.claimed = Claimed::OnSomePaths;
        }
        if label.catches {
            self.code.catch(0);
        }
        self.path.post(&mut self.code);
        self.path.check(&mut self.code);
        Ok(())
    }

    fn begin_if(&mut self) {
        self.begin(false);
        if self.target(0).label.has_else {
            self.target(0).alternative = Some(self.path);
        } else {
            self.arrive(0);
        }
    }

    fn begin_else(&mut self) {
        if self.dead.take().is_none() {
            self.arrive(0);
        }
        self.path = self.target(0).alternative.expect("the outline saw this `else`");
    }

    fn end(&mut self) {
        let is_loop = self.target(0).label.is_loop;
        if self.dead.is_none() && !is_loop {
            self.arrive(0);
        }
        self.code.op().end();
        let ended = self.open.pop().expect("the function was validated");
        let mut onward =
            if is_loop { self.dead.is_none().then_some(self.path) } else { ended.arrivals };
        if ended.is_handler && !is_loop {
            let caught = Path::fresh(Claimed::Yes);
            let onward = onward.get_or_insert(caught);
            onward.merge(caught);
            self.code.catch(onward.pending);
        }
        match onward {
            Some(onward) => {
                self.path = onward;
                self.dead = None;
            }
            None => {
                self.code.op().unreachable();
                self.dead = Some(0);
            }
        }
    }
}
