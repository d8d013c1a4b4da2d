//! Rewrites a function's instructions.
//!
//! The fuel is kept in a local. Prices are added up while rewriting, and carried along each path as
//! a pending cost, so most instructions and branches get no code. The first path to reach a label
//! sets what is pending there, and each later one adjusts the local by the difference.

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{BlockType, Encode};
use wasmparser::{FunctionBody, Operator};

use super::code::{Code, Memories};
use super::outline::{Label, Outline, catch_label};
use super::survey::Exceptions;
use crate::error::Error;
use crate::prices;

/// The most work that a path may do before it checks the fuel. No count depends on this.
const MAX_UNCHECKED: u64 = 1000;
/// The work that a call counts as, since a short function that calls no other never checks.
const UNCHECKED_CALL: u64 = 100;

pub(super) struct Context {
    pub(super) memories: Memories,
    pub(super) exceptions: Exceptions,
    /// The type of a block with the function's results.
    pub(super) results: BlockType,
    pub(super) result_count: u64,
    /// Whether the engine's own loops, which check nothing, may call the function.
    pub(super) may_be_realloc: bool,
}

/// Whether the function's frame has been taken from the stack, which happens at its first call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claimed {
    No,
    Yes,
    OnSomePaths,
}

/// What holds on all the paths that reach a place.
#[derive(Clone, Copy)]
struct Path {
    /// What is still to be taken from the fuel in the local.
    pending: i64,
    /// The greatest cost since the count was posted.
    unposted: u64,
    /// The most work since the fuel was checked.
    unchecked: u64,
    claimed: Claimed,
}

impl Path {
    fn fresh(claimed: Claimed) -> Self {
        Self { pending: 0, unposted: 0, unchecked: 0, claimed }
    }

    fn merge(&mut self, other: Self) {
        self.unposted = self.unposted.max(other.unposted);
        self.unchecked = self.unchecked.max(other.unchecked);
        if self.claimed != other.claimed {
            self.claimed = Claimed::OnSomePaths;
        }
    }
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
    let mut cold_after = outline.cold_after.iter().peekable();
    let mut reader = original.get_operators_reader()?;
    while !reader.eof() {
        let (op, offset) = reader.read_with_offset()?;
        let visible = visible.next_if(|arithmetic| arithmetic.offset == offset);
        let next_is_cold = cold_after.next_if_eq(&&offset).is_some();
        if rewriter.skips(&op) {
            continue;
        }
        rewriter.instruction(op, next_is_cold)?;
        if let Some(arithmetic) = visible {
            rewriter.code.make_canonical(arithmetic.result);
        }
    }
    if rewriter.dead.is_none() {
        rewriter.leave();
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
        self.charge(prices::entry(u64::from(outline.locals) + self.context.result_count));
        self.code.op().block(self.context.results);
        self.begin(false);
    }

    fn leave(&mut self) {
        self.post();
        if self.path.claimed != Claimed::No {
            self.code.release_frame();
        }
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

    fn instruction(&mut self, op: Operator<'_>, next_is_cold: bool) -> Result<(), Error> {
        use Operator::*;
        self.pay_for(&op);
        self.constant = if let I32Const { value } = op { Some(value as u32) } else { None };
        match &op {
            Block { .. } => self.begin(false),
            Loop { .. } => return self.begin_loop(op),
            If { .. } => self.begin_if(next_is_cold),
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
                self.branch_if(*relative_depth, next_is_cold);
                return Ok(());
            }
            BrTable { targets } => {
                for depth in targets.targets().chain([Ok(targets.default())]) {
                    self.arrive(depth?);
                }
            }
            Call { .. } | CallIndirect { .. } | Throw { .. } | ThrowRef => self.before_call(&op),
            ReturnCall { .. } | ReturnCallIndirect { .. } => {
                self.leave();
                self.check();
            }
            Return => self.leave(),
            Unreachable => self.post(),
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

    fn pay_for(&mut self, op: &Operator<'_>) {
        let fixed = prices::fixed(op);
        let grows = matches!(op, Operator::MemoryGrow { .. } | Operator::TableGrow { .. });
        match (prices::rate(op), self.constant) {
            (None, _) if fixed == 0 => {}
            (None, _) => self.charge(fixed),
            (Some(rate), Some(size)) if !grows => self.charge(fixed + rate.each * u64::from(size)),
            (Some(rate), _) => {
                self.path.pending += fixed as i64;
                self.code.spend_by_size(rate);
                self.post();
                self.check();
            }
        }
    }

    fn charge(&mut self, price: u64) {
        self.path.pending += price as i64;
        self.path.unposted += price;
        self.path.unchecked += price;
        if self.path.unposted > prices::MAX_UNPOSTED {
            self.post();
            self.check();
        }
    }

    /// Stores the exact count in the page, where callees and the host read it.
    fn post(&mut self) {
        self.settle(0);
        self.code.store_fuel();
        self.path.unposted = 0;
    }

    /// Checks the fuel, which must just have been posted.
    fn check(&mut self) {
        self.code.check_fuel();
        self.path.unchecked = 0;
    }

    /// Adjusts the fuel in the local, so that this much is pending.
    fn settle(&mut self, pending: i64) {
        self.code.spend(self.path.pending - pending);
        self.path.pending = pending;
    }

    fn before_call(&mut self, op: &Operator<'_>) {
        self.post();
        if self.path.claimed != Claimed::Yes {
            self.code.claim_frame();
            self.path = Path::fresh(Claimed::Yes);
        } else if self.path.unchecked > MAX_UNCHECKED {
            self.check();
        }
        self.path.unchecked += UNCHECKED_CALL;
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

    /// What the current path must have pending when it branches to a label.
    fn pending_at(&mut self, depth: u32) -> i64 {
        let own = self.path.pending;
        let target = self.target(depth);
        match target.arrivals {
            // All the labels of a table must agree, and a loop posts the count at once.
            _ if target.label.in_table || target.label.is_loop => 0,
            Some(arrivals) => arrivals.pending,
            None => own,
        }
    }

    /// Prepares the current path to go to a label.
    fn arrive(&mut self, depth: u32) {
        let pending = self.pending_at(depth);
        self.settle(pending);
        let path = self.path;
        self.target(depth).arrivals.get_or_insert(path).merge(path);
    }

    fn branch_if(&mut self, depth: u32, next_is_cold: bool) {
        let label = self.target(depth).label;
        if label.is_cold && label.is_bare && self.pending_at(depth) != self.path.pending {
            // The adjustment goes on the cold edge alone.
            let onward = self.path;
            self.code.hint(false);
            self.code.op().if_(BlockType::Empty);
            self.arrive(depth);
            self.code.op().br(depth + 1).end();
            self.path = onward;
            return;
        }
        self.arrive(depth);
        if label.is_cold != next_is_cold {
            self.code.hint(next_is_cold);
        }
        self.code.op().br_if(depth);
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
        self.settle(0);
        self.copy(op)?;
        self.begin(false);
        let label = self.target(0).label;
        if label.calls && self.path.claimed == Claimed::No {
            self.path.claimed = Claimed::OnSomePaths;
        }
        if label.catches {
            self.code.catch(0);
        }
        self.post();
        self.check();
        Ok(())
    }

    fn begin_if(&mut self, next_is_cold: bool) {
        self.begin(false);
        if self.target(0).label.has_else {
            self.target(0).alternative = Some(self.path);
        } else {
            self.arrive(0);
        }
        if next_is_cold {
            self.code.hint(false);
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
