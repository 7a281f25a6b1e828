//! Goes through a loop once, moves what it can to the preheader, and lists what is left for the fast copy.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, Inst, InstructionData, Opcode, Value};
use hashbrown::HashMap;

use super::body::Body;
use super::preheader::{Linear, Preheader};
use super::{Hints, Target, definition, is_pure, last, targets};

/// A greater constant is no offset, so that sums of offsets fit an address.
const MAX_OFFSET: i64 = 1 << 20;

/// How a value changes from round to round.
#[derive(Clone, Copy)]
pub(super) enum Change {
    /// It is this value from before the loop.
    Never(Value),
    Linear(Linear),
    /// It comes only from what never changes, but is still computed in the loop.
    Unclear,
    Freely,
}

/// How a block of the fast copy ends.
pub(super) enum End {
    Jump(Target),
    Branch(Value, [Target; 2]),
}

pub(super) struct CodeBlock {
    pub block: Block,
    /// Whether several jumps lead to it.
    pub is_join: bool,
    pub instructions: Vec<Inst>,
    /// Whether the round may have had an effect by its end.
    pub has_effect: bool,
    pub end: End,
}

pub(super) struct Survey<'a> {
    pub body: &'a Body,
    hints: &'a Hints,
    changes: HashMap<Value, Change>,
    /// The arguments for the parameters of blocks that only one jump leads to.
    passed: HashMap<Value, Value>,
    /// Cleared at a check that stays in the loop, though it may be what makes a load from a fixed address safe.
    may_hoist: bool,
    /// Set at a branch that may be such a check too, should one of its sides never reach the next round.
    has_steady_fork: bool,
    pub pieces: Vec<CodeBlock>,
    pub poll: Option<Inst>,
}

impl<'a> Survey<'a> {
    /// `None` if the loop has a volatile read.
    pub fn of(before: &mut Preheader<'_>, body: &'a Body, hints: &'a Hints) -> Option<Self> {
        let (changes, passed, pieces) = Default::default();
        let mut survey =
            Self { body, hints, changes, passed, may_hoist: true, has_steady_fork: false, pieces, poll: None };
        survey.classify_parameters(before);
        let mut arrivals = HashMap::<Block, Vec<(Target, bool)>>::from([(body.header(), Vec::new())]);
        for &block in &body.blocks {
            let Some(arrived) = arrivals.remove(&block) else { continue };
            // No path goes around this block.
            let always_runs = arrivals.is_empty();
            survey.arrive(before, block, &arrived);
            let (mut instructions, jump) = (Vec::new(), last(before.function, block));
            for inst in before.function.layout.block_insts(block).filter(|&it| it != jump).collect::<Vec<_>>() {
                instructions.extend(survey.visit(before, inst, always_runs)?.then_some(inst));
            }
            let is_effect = |&inst: &Inst| before.function.dfg.insts[inst].opcode().can_store();
            let has_effect = arrived.iter().any(|&(_, has_effect)| has_effect) || instructions.iter().any(is_effect);
            let end = survey.end(before, jump, always_runs);
            survey.may_hoist &=
                !survey.has_steady_fork || end.targets().iter().any(|(target, _)| body.blocks.contains(target));
            for target in end.targets().iter().filter(|(target, _)| body.blocks[1..].contains(target)) {
                arrivals.entry(target.0).or_default().push((target.clone(), has_effect));
            }
            survey.pieces.push(CodeBlock { block, is_join: arrived.len() > 1, instructions, has_effect, end });
        }
        (survey.pieces.last()?.block == *body.blocks.last()?).then_some(survey)
    }

    /// The value that a parameter merely passes on, or else the value itself.
    pub fn source(&self, value: Value) -> Value {
        self.passed.get(&value).map_or(value, |&argument| self.source(argument))
    }

    pub fn change(&self, value: Value) -> Change {
        let value = self.source(value);
        self.changes.get(&value).copied().unwrap_or(Change::Never(value))
    }

    fn fixed(&self, value: Value) -> Option<Value> {
        if let Change::Never(value) = self.change(value) { Some(value) } else { None }
    }

    /// That of a value that comes from these.
    fn derived(&self, values: impl IntoIterator<Item = Value>) -> Change {
        let changes = |value| matches!(self.change(value), Change::Linear(_) | Change::Freely);
        if values.into_iter().any(changes) { Change::Freely } else { Change::Unclear }
    }

    fn classify_parameters(&mut self, before: &mut Preheader<'_>) {
        let parameters = before.function.dfg.block_params(self.body.header()).to_vec();
        let initial = before.function.dfg.block_params(before.block).to_vec();
        for ((parameter, start), next) in
            parameters.into_iter().zip(initial).zip(self.body.next_values(before.function))
        {
            let step = (before.type_of(parameter) == I32).then(|| self.step(before, parameter, next)).flatten();
            let change = match step {
                _ if next == parameter => Change::Never(start),
                Some(step) => Change::Linear(Linear { start, offset: 0, step }),
                None => Change::Freely,
            };
            self.changes.insert(parameter, change);
        }
    }

    /// What `value` adds to `parameter`, if that is the same in each round.
    fn step(&self, before: &mut Preheader<'_>, parameter: Value, value: Value) -> Option<Value> {
        if value == parameter {
            return Some(before.number(I32, 0));
        }
        let &InstructionData::Binary { opcode: opcode @ (Opcode::Iadd | Opcode::Isub), args } =
            definition(&before.function.dfg, value).filter(|_| self.body.defines(before.function, value))?
        else {
            return None;
        };
        let [earlier, added] = args.map(|value| self.body.source(value));
        let added = match before.constant(added) {
            Some(known) => before.number(I32, known),
            None => Some(added).filter(|&added| !self.body.defines(before.function, added))?,
        };
        let earlier = self.step(before, parameter, earlier)?;
        Some(before.binary(opcode, earlier, added))
    }

    fn arrive(&mut self, before: &Preheader<'_>, block: Block, arrived: &[(Target, bool)]) {
        for (index, &parameter) in before.function.dfg.block_params(block).iter().enumerate() {
            match arrived {
                [] => {}
                [((_, arguments), _)] => _ = self.passed.insert(parameter, arguments[index]),
                _ => {
                    _ = self.changes.insert(parameter, self.derived(arrived.iter().map(|(target, _)| target.1[index])))
                }
            }
        }
    }

    /// Whether the instruction stays in the loop.
    fn visit(&mut self, before: &mut Preheader<'_>, inst: Inst, always_runs: bool) -> Option<bool> {
        let dfg = &mut before.function.dfg;
        let (data, results) = (dfg.insts[inst], dfg.inst_results(inst).to_vec());
        let region = data.alias_region(dfg);
        if data.opcode() == Opcode::AtomicLoad {
            (region == self.hints.thread).then_some(())?;
            // No frame lies this high, so the poll passes.
            self.changes.insert(results[0], Change::Never(before.number(I64, -1)));
            self.poll = Some(inst);
            return Some(false);
        }
        let is_free = is_pure(dfg, inst);
        let is_repeatable = match data.opcode() {
            Opcode::Load | Opcode::Uload32 => {
                region.is_some_and(|it| !self.body.written.contains(&it)) && region != self.hints.bytes
            }
            opcode => matches!(opcode, Opcode::Sdiv | Opcode::Srem),
        };
        let derived = self.derived(dfg.inst_values(inst));
        let mut change = None;
        if (is_free || is_repeatable) && dfg.inst_values(inst).all(|value| self.fixed(value).is_some()) {
            let copy = dfg.clone_inst(inst);
            dfg.map_inst_values(copy, |value| self.fixed(value).unwrap_or(value));
            change = before.share(copy, is_free || always_runs && self.may_hoist).map(Change::Never);
        } else if is_free {
            change = self.linear(before, data, results[0]).map(Change::Linear);
        }
        self.changes.extend(results.into_iter().map(|result| (result, change.unwrap_or(derived))));
        Some(!matches!(change, Some(Change::Never(_))))
    }

    fn as_linear(&self, before: &mut Preheader<'_>, value: Value) -> Option<Linear> {
        match self.change(value) {
            Change::Linear(linear) => Some(linear),
            Change::Never(start) => {
                let step = before.number(before.type_of(start), 0);
                let small = before.constant(start).filter(|offset| (-MAX_OFFSET..MAX_OFFSET).contains(offset));
                Some(Linear { start: small.map_or(start, |_| step), offset: small.unwrap_or(0), step })
            }
            Change::Unclear | Change::Freely => None,
        }
    }

    fn linear(&self, before: &mut Preheader<'_>, data: InstructionData, result: Value) -> Option<Linear> {
        let kind = Some(before.type_of(result)).filter(|&kind| kind == I32 || kind == I64)?;
        let linear = match data {
            InstructionData::Unary { opcode: opcode @ (Opcode::Uextend | Opcode::Sextend), arg } if kind == I64 => {
                let Change::Linear(index) = self.change(arg) else { return None };
                before.widen_linear(index, opcode == Opcode::Uextend)?
            }
            InstructionData::Binary { opcode: opcode @ (Opcode::Iadd | Opcode::Isub), args: [a, b] } => {
                let (a, b) = (self.as_linear(before, a)?, self.as_linear(before, b)?);
                let offset = if opcode == Opcode::Iadd { a.offset + b.offset } else { a.offset - b.offset };
                Linear {
                    start: before.binary(opcode, a.start, b.start),
                    offset,
                    step: before.binary(opcode, a.step, b.step),
                }
            }
            InstructionData::Binary { opcode: Opcode::Imul, args: [a, b] } => {
                let (linear, factor) = self.fixed(b).map(|b| (a, b)).or_else(|| Some((b, self.fixed(a)?)))?;
                self.scaled(before, linear, factor)?
            }
            InstructionData::Binary { opcode: Opcode::Ishl, args: [a, b] } => {
                let distance = before.constant(self.fixed(b)?)? & i64::from(kind.bits() - 1);
                let factor = before.number(kind, 1 << distance);
                self.scaled(before, a, factor)?
            }
            _ => return None,
        };
        (linear.offset.abs() < MAX_OFFSET << 4).then_some(linear)
    }

    fn scaled(&self, before: &mut Preheader<'_>, value: Value, factor: Value) -> Option<Linear> {
        let Linear { start, offset, step } = self.as_linear(before, value)?;
        let (start, offset) = match before.constant(factor).filter(|factor| (-MAX_OFFSET..MAX_OFFSET).contains(factor))
        {
            Some(factor) => (start, offset * factor),
            None => (before.with_number(Opcode::Iadd, start, offset), 0),
        };
        let [start, step] = [start, step].map(|value| before.binary(Opcode::Imul, value, factor));
        Some(Linear { start, offset, step })
    }

    /// The `int` that a condition bounds if it `holds` or not, with its least and its greatest value.
    fn range(&self, before: &mut Preheader<'_>, condition: Value, holds: bool) -> Option<(Linear, [Value; 2])> {
        let &InstructionData::IntCompare { cond, args: [a, b], .. } = definition(&before.function.dfg, condition)?
        else {
            return None;
        };
        let cond = if holds { cond } else { cond.complement() };
        let (cond, value, bound) = match (self.change(a), self.change(b)) {
            (Change::Linear(value), Change::Never(bound)) => (cond, value, bound),
            (Change::Never(bound), Change::Linear(value)) => (cond.swap_args(), value, bound),
            _ => return None,
        };
        (before.type_of(bound) == I32 && before.constant(value.step) != Some(0)).then_some(())?;
        let bound = before.widen(bound);
        let [below, above] = [-1, 1].map(|distance| before.with_number(Opcode::Iadd, bound, distance));
        let [min, zero, max] = [i32::MIN, 0, i32::MAX].map(|number| before.number(I64, number.into()));
        // An unsigned bound past 2³¹ reads as negative, and leaves no rounds.
        let bounds = match cond {
            IntCC::SignedLessThan => [min, below],
            IntCC::SignedLessThanOrEqual => [min, bound],
            IntCC::SignedGreaterThan => [above, max],
            IntCC::SignedGreaterThanOrEqual => [bound, max],
            IntCC::UnsignedLessThan => [zero, below],
            IntCC::UnsignedLessThanOrEqual => [zero, bound],
            _ => return None,
        };
        Some((value, bounds))
    }

    /// Whether the preheader has seen to it that the condition `holds` or not, or does so now if it `may_add` tests.
    fn settle(&self, before: &mut Preheader<'_>, condition: Value, holds: bool, may_add: bool) -> bool {
        if let Some(condition) = self.fixed(condition) {
            if may_add {
                before.require(condition, holds);
            }
            return before.has_required(condition, holds);
        }
        self.range(before, condition, holds).is_some_and(|(value, bounds)| {
            if may_add {
                before.require_range(value, bounds);
            }
            before.has_range(value, bounds)
        })
    }

    /// The length that a condition tests an index against, if that never changes.
    fn length_in(&self, before: &Preheader<'_>, condition: Value) -> Option<Value> {
        match *definition(&before.function.dfg, condition)? {
            InstructionData::IntCompare { cond: IntCC::UnsignedLessThan, args: [_, length], .. } => self.fixed(length),
            _ => None,
        }
    }

    fn end(&mut self, before: &mut Preheader<'_>, jump: Inst, always_runs: bool) -> End {
        let mut sides = targets(&before.function.dfg, jump);
        let InstructionData::Brif { arg, .. } = before.function.dfg.insts[jump] else {
            return End::Jump(sides.remove(0));
        };
        let (condition, layout) = (self.source(arg), &before.function.layout);
        let stays = [0, 1].map(|side| self.body.blocks.contains(&sides[side].0));
        let rarity = [0, 1].map(|side| (!stays[side], layout.is_cold(sides[side].0)));
        for side in (0..2).filter(|&side| stays[side]) {
            let is_usual = rarity[side] < rarity[1 - side] && (!stays[1 - side] || self.fixed(condition).is_some());
            if self.settle(before, condition, side == 0, always_runs && is_usual) {
                return End::Jump(sides.remove(side));
            }
        }
        if !matches!(self.change(condition), Change::Linear(_) | Change::Freely) {
            self.has_steady_fork = true;
            self.may_hoist &= stays == [true; 2];
        } else if let Some(length) = self.length_in(before, condition).filter(|_| !stays[1]) {
            // A bounds check is also the null check for what follows.
            before.require(length, true);
        }
        End::Branch(condition, [sides.remove(0), sides.remove(0)])
    }
}

impl End {
    pub fn targets(&self) -> &[Target] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
        }
    }
}
