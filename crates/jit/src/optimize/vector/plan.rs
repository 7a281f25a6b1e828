//! Whether the rounds of a loop can run side by side in the lanes of vectors, and by which instructions.

use cranelift_codegen::ir::types::{F32, I32, I64};
use cranelift_codegen::ir::{AliasRegion, Inst, Opcode, Type, Value};
use hashbrown::{HashMap, HashSet};

use super::assembler::{BASE_REGISTERS, Operation};
use crate::optimize::definition;
use crate::optimize::fast_loop::free_values;
use crate::optimize::preheader::{Linear, Preheader};
use crate::optimize::survey::{Change, End, Survey};

pub(super) const VECTOR_BYTES: u32 = 32;
/// One more is for packing.
pub(super) const REGISTERS: usize = 15;

/// A vector, by its position in [`Plan::vectors`].
pub(super) type Id = usize;

/// What a vector holds when a kernel starts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    /// This value in each lane.
    Fixed(Value),
    /// This value for the first rounds.
    Counter(Linear),
    /// A part of a result that this operation collects, for this one of the parameters that change freely.
    Total(Opcode, usize),
}

/// Consecutive elements.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub address: Linear,
    pub kind: Type,
    pub region: Option<AliasRegion>,
    pub is_store: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Access(Id, Access),
    Unary(Operation, Id, Id),
    Binary(Operation, Id, [Id; 2]),
}

pub(in crate::optimize) struct Plan {
    pub(super) lanes: u32,
    /// The type of each one's lanes, and what it starts with unless a step makes it.
    pub(super) vectors: Vec<(Type, Option<Input>)>,
    pub(super) steps: Vec<Step>,
    /// The starts of the accesses.
    pub(super) bases: Vec<Value>,
}

struct Planner<'a, 'f> {
    code: &'a mut Preheader<'f>,
    survey: &'a Survey<'a>,
    plan: Plan,
    made: HashMap<Value, Id>,
    /// The type of all lanes, if only that many low bits of any value matter.
    narrow: Option<Type>,
}

impl Plan {
    pub(in crate::optimize) fn of(code: &mut Preheader<'_>, survey: &Survey<'_>) -> Option<Self> {
        survey.pieces.iter().all(|piece| matches!(piece.end, End::Jump(_))).then_some(())?;
        let (function, dfg) = (&*code.function, &code.function.dfg);
        let totals = free_values(function, survey, dfg.block_params(survey.body.header()));
        let next: Vec<_> = survey.body.next_values(function).into_iter().map(|value| survey.source(value)).collect();
        let next = free_values(function, survey, &next);

        // Counters and addresses need no instructions, and nothing needs what only the dropped checks did.
        let (mut needed, mut instructions) = (next.iter().copied().collect::<HashSet<_>>(), Vec::new());
        for &inst in survey.pieces.iter().rev().flat_map(|piece| piece.instructions.iter().rev()) {
            let is_needed = |&it: &Value| needed.contains(&it) && !matches!(survey.change(it), Change::Linear(_));
            if !dfg.has_results(inst) || dfg.inst_results(inst).iter().any(is_needed) {
                needed.extend(dfg.inst_values(inst).map(|value| survey.source(value)));
                instructions.push(inst);
            }
        }
        instructions.reverse();
        let stored = instructions.iter().find(|&&inst| dfg.insts[inst].opcode() == Opcode::Store);
        let narrow = stored.map(|&inst| dfg.ctrl_typevar(inst)).filter(|kind| kind.bytes() < 4 && totals.is_empty());
        let mut attempt = |narrow| {
            let plan = Self { lanes: 0, vectors: Vec::new(), steps: Vec::new(), bases: Vec::new() };
            Planner { code, survey, plan, made: HashMap::new(), narrow }.plan(&instructions, &totals, &next)
        };
        narrow.and_then(|_| attempt(narrow)).or_else(|| attempt(None))
    }

    pub(super) fn accesses(&self) -> impl Iterator<Item = Access> + Clone {
        self.steps.iter().filter_map(|step| if let Step::Access(_, access) = step { Some(*access) } else { None })
    }
}

impl Planner<'_, '_> {
    fn plan(mut self, instructions: &[Inst], totals: &[Value], next: &[Value]) -> Option<Plan> {
        let mut links = HashSet::new();
        for (index, &total) in totals.iter().enumerate() {
            let operation = self.collector(instructions, total, (next, index), &mut links)?;
            let id = self.add(self.code.type_of(total), Some(Input::Total(operation, index)));
            self.made.insert(total, id);
        }
        for &inst in instructions {
            self.add_instruction(inst, links.contains(&inst))?;
        }
        let plan = Plan { lanes: VECTOR_BYTES / self.plan.vectors.iter().map(|it| it.0.bytes()).max()?, ..self.plan };
        let needs_packing = |access: Access| access.is_store && access.kind.bytes() < 4;
        let can_store = plan.lanes != VECTOR_BYTES / 8 || !plan.accesses().any(needs_packing);
        let agree = |a: Access| plan.accesses().all(|b| a.region != b.region || a.kind.bytes() == b.kind.bytes());
        let fits = plan.bases.len() <= BASE_REGISTERS.len() && plan.registers().is_some();
        (can_store && fits && plan.accesses().all(agree)).then_some(plan)
    }

    /// The operation by which a parameter collects integers, if the loop does nothing else with it. Adds the
    /// instructions that do so to `links`.
    fn collector(
        &self,
        instructions: &[Inst],
        total: Value,
        (next, index): (&[Value], usize),
        links: &mut HashSet<Inst>,
    ) -> Option<Opcode> {
        let (dfg, mut value, mut found) = (&self.code.function.dfg, total, None);
        loop {
            let uses_in = |inst| dfg.inst_values(inst).filter(|&it| self.survey.source(it) == value).count();
            let uses: usize = instructions.iter().map(|&inst| uses_in(inst)).sum();
            (uses + next.iter().filter(|&&it| it == value).count() == 1).then_some(())?;
            if value == next[index] {
                return found;
            }
            let inst = *instructions.iter().find(|&&inst| uses_in(inst) > 0)?;
            let operation = match dfg.insts[inst].opcode() {
                Opcode::Isub if self.survey.source(dfg.inst_args(inst)[0]) == value => Opcode::Iadd,
                it @ (Opcode::Iadd | Opcode::Band | Opcode::Bor | Opcode::Bxor | Opcode::Smin | Opcode::Smax) => it,
                _ => return None,
            };
            (*found.get_or_insert(operation) == operation && links.insert(inst)).then_some(())?;
            value = dfg.first_result(inst);
        }
    }

    fn add(&mut self, lane: Type, input: Option<Input>) -> Id {
        let known = input.and_then(|_| self.plan.vectors.iter().position(|&it| it == (lane, input)));
        known.unwrap_or_else(|| {
            self.plan.vectors.push((lane, input));
            self.plan.vectors.len() - 1
        })
    }

    fn lane(&self, kind: Type) -> Option<Type> {
        match self.narrow {
            Some(narrow) => (kind == I32 || kind == narrow).then_some(narrow),
            None => Some(if kind.bytes() < 4 { I32 } else { kind }),
        }
    }

    fn vector(&mut self, value: Value) -> Option<Id> {
        let kind = self.code.type_of(value);
        let lane = self.lane(kind)?;
        match self.survey.change(value) {
            Change::Never(value) => Some(self.add(lane, Some(Input::Fixed(value)))),
            Change::Linear(value) => Some(self.add(lane, Some(Input::Counter(value)))),
            Change::Unclear | Change::Freely => self.made.get(&self.survey.source(value)).copied(),
        }
    }

    fn number(&mut self, lane: Type, number: i64) -> Id {
        let number = self.code.number(lane.as_int(), number);
        self.add(lane, Some(Input::Fixed(number)))
    }

    fn binary(&mut self, opcode: Opcode, operands: [Id; 2], result: Option<Id>) -> Option<Id> {
        let lane = self.plan.vectors[operands[0]].0;
        let (operation, result) = (Operation::of(opcode, lane)?, result.unwrap_or_else(|| self.add(lane, None)));
        self.plan.steps.push(Step::Binary(operation, result, operands));
        Some(result)
    }

    fn with_number(&mut self, opcode: Opcode, operand: Id, number: i64) -> Option<Id> {
        let number = self.number(self.plan.vectors[operand].0, number);
        self.binary(opcode, [operand, number], None)
    }

    fn unary(&mut self, operation: Operation, operand: Id, lane: Type) -> Id {
        let result = self.add(lane, None);
        self.plan.steps.push(Step::Unary(operation, result, operand));
        result
    }

    /// The low part of each `int`, with its sign.
    fn low_part(&mut self, operand: Id, kind: Type) -> Option<Id> {
        let unused = i64::from(32 - kind.bits());
        let high = self.with_number(Opcode::Ishl, operand, unused)?;
        self.with_number(Opcode::Sshr, high, unused)
    }

    fn access(&mut self, inst: Inst, id: Id, kind: Type, is_store: bool) -> Option<Id> {
        let (dfg, data) = (&self.code.function.dfg, self.code.function.dfg.insts[inst]);
        let Change::Linear(address) = self.survey.change(*dfg.inst_args(inst).last()?) else { return None };
        (self.code.constant(address.step)? == i64::from(kind.bytes())).then_some(())?;
        let address = Linear { offset: address.offset + i64::from(data.load_store_offset()?), ..address };
        if !self.plan.bases.contains(&address.start) {
            self.plan.bases.push(address.start);
        }
        self.plan.steps.push(Step::Access(id, Access { address, kind, region: data.alias_region(dfg), is_store }));
        Some(id)
    }

    /// A link of a total updates that in place.
    fn add_instruction(&mut self, inst: Inst, is_link: bool) -> Option<()> {
        let dfg = &self.code.function.dfg;
        let (opcode, operands) = (dfg.insts[inst].opcode(), dfg.inst_args(inst).to_vec());
        let (result, from) = (dfg.inst_results(inst).first().copied(), dfg.value_type(*operands.first()?));
        let kind = result.map_or(from, |result| dfg.value_type(result));
        let is_loaded = definition(dfg, self.survey.source(operands[0])).is_some_and(|it| it.opcode() == Opcode::Load);
        let lane = self.lane(kind).filter(|_| opcode != Opcode::Uload32)?;
        if matches!(opcode, Opcode::Load | Opcode::Store) && self.narrow.is_some_and(|narrow| narrow != kind) {
            return None;
        }
        let first = if opcode == Opcode::Load { self.add(lane, None) } else { self.vector(operands[0])? };
        let id = match (opcode, &operands[1..]) {
            (Opcode::Load, _) => self.access(inst, first, kind, false)?,
            (Opcode::Store, _) => {
                let stored = if lane == kind { first } else { self.low_part(first, kind)? };
                return self.access(inst, stored, kind, true).map(drop);
            }
            (Opcode::Ireduce | Opcode::Sextend | Opcode::Uextend, _) if self.narrow.is_some() => first,
            (Opcode::Ireduce, _) if from == I32 => first,
            (Opcode::Sextend, _) if kind == I32 && is_loaded => first,
            (Opcode::Sextend, _) if kind == I32 => self.low_part(first, from)?,
            (Opcode::Uextend, _) if kind == I32 => self.with_number(Opcode::Band, first, (1 << from.bits()) - 1)?,
            (Opcode::Fneg, _) => self.with_number(Opcode::Bxor, first, -1 << (kind.bits() - 1))?,
            (Opcode::Fabs, _) => {
                self.with_number(Opcode::Band, first, if kind == F32 { i32::MAX.into() } else { i64::MAX })?
            }
            (Opcode::Sqrt | Opcode::Iabs, _) => self.unary(Operation::of(opcode, lane)?, first, lane),
            (_, []) => {
                self.unary(Operation::conversion(opcode, from, kind).filter(|_| from.bytes() == 4)?, first, lane)
            }
            (Opcode::Ishl | Opcode::Ushr | Opcode::Sshr, &[distance]) => {
                let Change::Never(distance) = self.survey.change(distance) else { return None };
                let mut distance = self.code.with_number(Opcode::Band, distance, i64::from(kind.bits() - 1));
                if kind == I64 && self.code.type_of(distance) == I32 {
                    distance = self.code.widen(distance);
                }
                (self.code.type_of(distance) == kind).then_some(())?;
                let distance = self.add(lane, Some(Input::Fixed(distance)));
                self.binary(opcode, [first, distance], None)?
            }
            (_, &[second]) => {
                let both = [first, self.vector(second)?];
                let is_total = |&id: &Id| is_link && matches!(self.plan.vectors[id].1, Some(Input::Total(..)));
                self.binary(opcode, both, both.into_iter().find(is_total))?
            }
            _ => return None,
        };
        self.made.insert(result?, id);
        Some(())
    }
}
