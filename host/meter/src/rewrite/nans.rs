//! Finds the results of float arithmetic whose bits can be seen, and so must be made canonical.
//!
//! Arithmetic and comparisons treat all NaNs alike. A result that reaches only those, directly or
//! through locals, `select` and sign changes, can stay as the processor made it. Every other use
//! counts as seeing it. Since only results are changed, a float that was loaded keeps its bits.

use wasmparser::{FuncValidator, Operator, ValType, ValidatorResources};

/// The type of an arithmetic result.
#[derive(Clone, Copy)]
pub(super) enum Float {
    F32,
    F64,
    F32x4,
    F64x2,
}

/// A set of float widths. A vector may be made in lanes of one width, and read in the other.
type Widths = u8;
const NARROW: Widths = 1;
const WIDE: Widths = 2;
const BOTH: Widths = NARROW | WIDE;

impl Float {
    fn width(self) -> Widths {
        match self {
            Self::F32 | Self::F32x4 => NARROW,
            Self::F64 | Self::F64x2 => WIDE,
        }
    }
}

/// What an instruction does with floats.
enum Role {
    /// It cannot tell apart NaNs of this width, and may make a NaN of its own.
    Computes(Widths, Float),
    /// It cannot tell apart NaNs of this width, and makes no float.
    Tests(Widths),
    /// It passes on NaNs of these widths, and depends on nothing in them.
    Moves(Widths),
    Sees,
}

fn role(op: &Operator<'_>) -> Role {
    use Operator::*;
    match op {
        F32Add | F32Sub | F32Mul | F32Div | F32Min | F32Max | F32Sqrt | F32Ceil | F32Floor
        | F32Trunc | F32Nearest => Role::Computes(NARROW, Float::F32),
        F64Add | F64Sub | F64Mul | F64Div | F64Min | F64Max | F64Sqrt | F64Ceil | F64Floor
        | F64Trunc | F64Nearest => Role::Computes(WIDE, Float::F64),
        F32x4Add | F32x4Sub | F32x4Mul | F32x4Div | F32x4Min | F32x4Max | F32x4Sqrt | F32x4Ceil
        | F32x4Floor | F32x4Trunc | F32x4Nearest | F32x4RelaxedMin | F32x4RelaxedMax
        | F32x4RelaxedMadd | F32x4RelaxedNmadd => Role::Computes(NARROW, Float::F32x4),
        F64x2Add | F64x2Sub | F64x2Mul | F64x2Div | F64x2Min | F64x2Max | F64x2Sqrt | F64x2Ceil
        | F64x2Floor | F64x2Trunc | F64x2Nearest | F64x2RelaxedMin | F64x2RelaxedMax
        | F64x2RelaxedMadd | F64x2RelaxedNmadd => Role::Computes(WIDE, Float::F64x2),
        F32DemoteF64 => Role::Computes(WIDE, Float::F32),
        F64PromoteF32 => Role::Computes(NARROW, Float::F64),
        F32x4DemoteF64x2Zero => Role::Computes(WIDE, Float::F32x4),
        F64x2PromoteLowF32x4 => Role::Computes(NARROW, Float::F64x2),
        F32Eq | F32Ne | F32Lt | F32Gt | F32Le | F32Ge | I32TruncF32S | I32TruncF32U
        | I64TruncF32S | I64TruncF32U | I32TruncSatF32S | I32TruncSatF32U | I64TruncSatF32S
        | I64TruncSatF32U | F32x4Eq | F32x4Ne | F32x4Lt | F32x4Gt | F32x4Le | F32x4Ge
        | I32x4TruncSatF32x4S | I32x4TruncSatF32x4U => Role::Tests(NARROW),
        F64Eq
        | F64Ne
        | F64Lt
        | F64Gt
        | F64Le
        | F64Ge
        | I32TruncF64S
        | I32TruncF64U
        | I64TruncF64S
        | I64TruncF64U
        | I32TruncSatF64S
        | I32TruncSatF64U
        | I64TruncSatF64S
        | I64TruncSatF64U
        | F64x2Eq
        | F64x2Ne
        | F64x2Lt
        | F64x2Gt
        | F64x2Le
        | F64x2Ge
        | I32x4TruncSatF64x2SZero
        | I32x4TruncSatF64x2UZero => Role::Tests(WIDE),
        Drop => Role::Tests(BOTH),
        F32Neg | F32Abs | F32x4Neg | F32x4Abs | F32x4PMin | F32x4PMax => Role::Moves(NARROW),
        F64Neg | F64Abs | F64x2Neg | F64x2Abs | F64x2PMin | F64x2PMax => Role::Moves(WIDE),
        Select | TypedSelect { .. } => Role::Moves(BOTH),
        _ => Role::Sees,
    }
}

/// A place that may hold an arithmetic result: a local, by its index, or else an operand.
type Node = usize;

struct Operand {
    /// How many operands are beneath it.
    position: u32,
    node: Node,
}

struct Flow {
    from: Node,
    to: Node,
}

/// An arithmetic instruction, by its offset in the guest.
pub(super) struct Arithmetic {
    pub(super) offset: usize,
    pub(super) result: Float,
    node: Node,
}

/// Where the floats of one function go.
pub(super) struct Flows {
    /// For each node, the widths of NaN whose bits can be seen if they are in it.
    seen: Vec<Widths>,
    flows: Vec<Flow>,
    /// Those operands on the stack that have nodes.
    operands: Vec<Operand>,
    arithmetic: Vec<Arithmetic>,
}

impl Flows {
    pub(super) fn new(locals: u32) -> Self {
        let seen = vec![0; locals as usize];
        Self { seen, flows: Vec::new(), operands: Vec::new(), arithmetic: Vec::new() }
    }

    /// Follows an instruction that the validator is about to be given.
    pub(super) fn step(
        &mut self,
        op: &Operator<'_>,
        offset: usize,
        validator: &FuncValidator<ValidatorResources>,
    ) {
        let height = validator.operand_stack_height();
        // A branch discards operands without popping them.
        while self.operands.pop_if(|operand| operand.position >= height).is_some() {}
        if validator.get_control_frame(0).is_none_or(|frame| frame.unreachable) {
            return;
        }
        let is_float = |local| {
            matches!(
                validator.get_local_type(local),
                Some(ValType::F32 | ValType::F64 | ValType::V128)
            )
        };
        match *op {
            Operator::LocalGet { local_index } if is_float(local_index) => {
                self.operands.push(Operand { position: height, node: local_index as Node });
            }
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index }
                if is_float(local_index) =>
            {
                if let Some(top) = self.operands.pop_if(|operand| operand.position + 1 == height) {
                    self.flows.push(Flow { from: top.node, to: local_index as Node });
                    if matches!(op, Operator::LocalTee { .. }) {
                        self.operands.push(top);
                    }
                }
            }
            _ => {
                let role = role(op);
                if !self.operands.is_empty() || matches!(role, Role::Computes(..)) {
                    // An instruction without an arity is invalid, as the validator is about to say.
                    let popped = op.operator_arity(validator).map_or(0, |(popped, _)| popped);
                    self.apply(role, offset, height.saturating_sub(popped));
                }
            }
        }
    }

    /// Follows an instruction that takes the operands from this position up.
    fn apply(&mut self, role: Role, offset: usize, position: u32) {
        let node = self.seen.len();
        let hidden = match role {
            Role::Computes(widths, _) | Role::Tests(widths) | Role::Moves(widths) => widths,
            Role::Sees => 0,
        };
        while let Some(operand) = self.operands.pop_if(|operand| operand.position >= position) {
            self.seen[operand.node] |= BOTH & !hidden;
            if matches!(role, Role::Moves(_)) {
                self.flows.push(Flow { from: operand.node, to: node });
            }
        }
        if let Role::Computes(_, result) = role {
            self.arithmetic.push(Arithmetic { offset, result, node });
        }
        if matches!(role, Role::Computes(..) | Role::Moves(_)) {
            self.seen.push(0);
            self.operands.push(Operand { position, node });
        }
    }

    /// The arithmetic whose results can be seen, in the order of the code.
    pub(super) fn finish(self) -> Vec<Arithmetic> {
        let Self { mut seen, mut flows, mut arithmetic, .. } = self;
        if arithmetic.is_empty() {
            return arithmetic;
        }
        flows.sort_unstable_by_key(|flow| flow.to);
        let mut changed: Vec<Node> = (0..seen.len()).filter(|&node| seen[node] != 0).collect();
        while let Some(node) = changed.pop() {
            let first = flows.partition_point(|flow| flow.to < node);
            for flow in flows[first..].iter().take_while(|flow| flow.to == node) {
                if seen[node] & !seen[flow.from] != 0 {
                    seen[flow.from] |= seen[node];
                    changed.push(flow.from);
                }
            }
        }
        arithmetic.retain(|arithmetic| seen[arithmetic.node] & arithmetic.result.width() != 0);
        arithmetic
    }
}
