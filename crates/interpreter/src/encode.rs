//! Encoding the register form as instruction words; see [`crate::code`] for the format.

use std::ops::Range;

use ijen_classfile::{BinaryOp, Kind};
use ijen_runtime::{Intrinsic, Method};

use crate::code::ENTRY;
use crate::execute::calls::{self, INLINE_ARGUMENTS};
use crate::execute::slow;
use crate::execute::{control, monitors, objects};
use crate::pairs::{self, PairId};
use crate::sites::{HandlerEntry, Site, Sites};
use crate::variants::{self, Source, Variant, pick};
use ijen_regcode::frame::HEADER_WORDS;
use ijen_regcode::{BlockId, Form, Op, Operand, Outcomes, Register, Step, Style};

/// A switch becomes a table if that has at most this many entries for each case.
const TABLE_DENSITY: i64 = 8;

struct Encoder<'a> {
    form: &'a Form,
    words: Vec<u64>,
    sites: Vec<Site>,
    pair_ids: Vec<PairId>,
    /// The words that hold a block's id, which becomes its offset.
    jumps: Vec<u32>,
    probes: Vec<u32>,
    /// The site of the next instruction, whose offset is not set yet.
    site: Site,
    /// The register that the previous instruction wrote, whose value is in the accumulators too.
    accumulated: Option<Register>,
    block: BlockId,
    next_block: Option<BlockId>,
}

/// What [`crate::code::Code`] is made of, before it has an address.
pub(crate) struct Encoded {
    pub words: Vec<u64>,
    pub sites: Sites,
    pub pair_ids: Vec<PairId>,
    /// The words that hold the offset of another word, which becomes its address.
    pub jumps: Vec<u32>,
    /// The range of the class file that holds the bytecode.
    pub bytecode: Range<u32>,
    pub first_temporary: Register,
    pub registers: u16,
    pub uses_monitors: bool,
    pub is_watched: bool,
    /// The offset of each probe.
    pub probes: Vec<u32>,
    pub intrinsic: Option<Intrinsic>,
}

pub(crate) fn encode(method: &Method, form: &Form, intrinsic: Option<Intrinsic>) -> Encoded {
    let site = Site {
        offset: 0,
        step: u32::MAX,
        closes_loop: false,
        live: Default::default(),
        bci: 0,
        subroutine: 0,
        accumulated: Register(0),
        sources: [Source::Frame; 2],
    };
    let mut encoder = Encoder {
        form,
        words: Vec::with_capacity(form.steps.len() * 4),
        sites: Vec::with_capacity(form.steps.len()),
        pair_ids: Vec::with_capacity(form.steps.len()),
        jumps: Vec::new(),
        probes: Vec::new(),
        site,
        accumulated: None,
        block: BlockId(0),
        next_block: None,
    };
    encoder.words.resize(ENTRY, 0);
    if let Some(intrinsic) = intrinsic {
        let may_be_skipped = form.style == Style::Probed;
        let variant = if may_be_skipped { pick!(slow::TryIntrinsicUnlessProbed) } else { pick!(calls::TryIntrinsic) };
        encoder.emit(variant, [0; 4], [intrinsic as usize as u64]);
    }
    let layout = form.layout();
    let mut starts = vec![0; form.blocks.len()];
    let mut handler_entries = Vec::new();
    for (position, &id) in layout.iter().enumerate() {
        let block = form.block(id);
        let offset = encoder.words.len() as u32;
        starts[id.index()] = offset;
        if block.is_handler {
            handler_entries.push(HandlerEntry { bci: block.bci, subroutine: block.subroutine, offset });
        }
        encoder.block = id;
        encoder.next_block = layout.get(position + 1).copied();
        encoder.accumulated = None;
        for (index, step) in block.steps.clone().map(|index| (index as u32, &form.steps[index])) {
            encoder.site = Site { step: index, live: step.live, bci: step.bci, subroutine: block.subroutine, ..site };
            encoder.step(step);
            encoder.accumulated = step.result.map(|(register, _)| register);
        }
    }
    handler_entries.sort_unstable();

    let Encoder { words, sites, pair_ids, jumps, probes, .. } = encoder;
    // A copy has no spare room, and the original's memory serves the next method.
    let mut words = words.to_vec();
    for &jump in &jumps {
        let word = &mut words[jump as usize];
        *word = starts[*word as usize].into();
    }
    let sites = Sites::new(&sites, words.len(), form, &handler_entries);
    let &Form { first_temporary, registers, uses_monitors, style, .. } = form;
    Encoded {
        words,
        sites,
        pair_ids,
        jumps,
        bytecode: bytecode_range(method).unwrap_or_default(),
        first_temporary,
        registers,
        uses_monitors,
        is_watched: style == Style::Watched,
        probes,
        intrinsic,
    }
}

fn bytecode_range(method: &Method) -> Option<Range<u32>> {
    let bytecode = method.bytecode()?.bytecode;
    let start = bytecode.as_ptr().addr() - method.version().file()?.bytes().as_ptr().addr();
    Some(start as u32..(start + bytecode.len()) as u32)
}

fn pack(fields: [u16; 4]) -> u64 {
    fields.iter().rev().fold(0, |word, &field| word << 16 | u64::from(field))
}

/// An operand as one 16-bit field: a register, or a small constant.
fn field(operand: Operand) -> u16 {
    match operand {
        Operand::Register(register) => register.0,
        Operand::Constant(value) => value.0 as u16,
    }
}

/// The fields of an instruction whose last operand may be a 32-bit constant.
fn fields(first: u16, second: Register, last: Operand) -> [u16; 4] {
    match last {
        Operand::Register(register) => [first, second.0, register.0, 0],
        Operand::Constant(value) => [first, second.0, value.0 as u16, (value.0 >> 16) as u16],
    }
}

/// The word that a 64-bit constant operand adds at the end of an instruction.
fn wide_constant(kind: Kind, operand: Operand) -> Option<u64> {
    if let (Operand::Constant(value), 2) = (operand, kind.slots()) { Some(value.0) } else { None }
}

impl Encoder<'_> {
    fn emit(&mut self, variant: Variant, fields: [u16; 4], more: impl IntoIterator<Item = u64>) {
        let accumulated = self.accumulated.unwrap_or_default();
        if let Some((previous, &first)) = self.sites.last().zip(self.pair_ids.last())
            && let Some(paired) = pairs::handler_for(first, variant.pair_id)
        {
            self.words[previous.offset as usize] = paired as usize as u64;
        }
        self.pair_ids.push(variant.pair_id);
        self.sites.push(Site { offset: self.words.len() as u32, accumulated, ..self.site });
        self.words.extend([variant.handler as usize as u64, pack(fields)]);
        self.words.extend(more);
    }

    /// Emits a word that becomes the address of a block.
    fn emit_target(&mut self, block: BlockId) {
        self.jumps.push(self.words.len() as u32);
        self.words.push(block.0.into());
    }

    fn source(&self, register: Register) -> Source {
        if self.accumulated == Some(register) { Source::Accumulator } else { Source::Frame }
    }

    fn operand(&self, operand: Operand) -> Source {
        if let Operand::Register(register) = operand { self.source(register) } else { Source::Constant }
    }

    fn step(&mut self, step: &Step) {
        let (to, kind) = step.result.map_or((0, Kind::Int), |(register, kind)| (register.0, kind));
        let unary = |from: Register| [to, from.0, 0, 0];
        match step.op {
            Op::Move(from) => {
                let variant = variants::copy(kind, self.operand(from));
                self.emit(variant, fields(to, Register(0), from), wide_constant(kind, from));
            }
            Op::LoadConstant(_) => self.emit(pick!(slow::LinkConstant), [to, 0, 0, 0], [0]),
            Op::LoadAppendix(_) => self.emit(pick!(slow::LinkAppendix), [to, 0, 0, 0], [0]),
            Op::Binary(kind, op, mut left, mut right) => {
                // With the accumulator always on the left, fewer variants are hot.
                if let (Operand::Register(last), Source::Accumulator) = (right, self.operand(right))
                    && !matches!(op, BinaryOp::Sub | BinaryOp::Div | BinaryOp::Rem)
                {
                    right = Operand::Register(left);
                    left = last;
                }
                let variant = variants::binary(kind, op, self.source(left), self.operand(right));
                self.emit(variant, fields(to, left, right), wide_constant(kind, right));
            }
            Op::Shift(kind, op, value, distance) => {
                self.emit(
                    variants::shift(kind, op, self.source(value), self.operand(distance)),
                    fields(to, value, distance),
                    [],
                );
            }
            Op::Negate(kind, value) => self.emit(variants::negate(kind, self.source(value)), unary(value), []),
            Op::Convert(from, into, value) => {
                self.emit(variants::convert(from, into, self.source(value)), unary(value), [])
            }
            Op::Compare(kind, nan, left, right) => {
                self.emit(variants::compare(kind, nan), [to, left.0, right.0, 0], [])
            }

            Op::ArrayLength(array) => self.emit(variants::array_length(self.source(array)), unary(array), []),
            Op::ArrayLoad { element, array, index } => {
                self.emit(
                    variants::array_load(element, self.source(array), self.operand(index)),
                    fields(to, array, index),
                    [],
                );
            }
            Op::ArrayStore { element, array, index, value } => {
                let variant =
                    variants::array_store(element, self.operand(value), self.source(array), self.operand(index));
                self.emit(variant, fields(field(value), array, index), []);
            }
            Op::GetField { object, .. } => self.field_access(to, Source::Frame, object),
            Op::PutField { object, value, .. } => self.field_access(field(value), self.operand(value), object),
            Op::Call { ref arguments, free, .. } => {
                self.call(step.result.map_or(free, |(register, _)| register), arguments, free)
            }

            Op::Constructed(object) => self.emit(pick!(objects::Constructed), unary(object), []),
            Op::New(_) => self.emit(pick!(slow::LinkNew), [to, 0, 0, 0], []),
            Op::NewArray(_, length) => self.emit(pick!(slow::LinkNewArray), unary(length), []),
            Op::NewMultiArray(_, ref lengths) => {
                self.emit(pick!(slow::NewMultiArray), [to, 0, 0, 0], lengths.iter().map(|length| length.0.into()));
            }
            Op::CheckCast(_, object) | Op::CheckReceiver(object) | Op::InstanceOf(_, object) => {
                self.site.sources[1] = self.source(object);
                self.emit(pick!(objects::UnlinkedTypeTest), unary(object), []);
            }
            Op::MonitorEnter(object) => self.emit(pick!(monitors::Enter), unary(object), []),
            Op::MonitorExit(object) => self.emit(pick!(monitors::Exit), unary(object), []),
            Op::EnterMethodMonitor => self.emit(pick!(monitors::EnterForMethod), [0; 4], []),
            Op::LeaveMonitors => self.emit(pick!(monitors::LeaveAll), [0; 4], []),
            Op::Native => self.emit(pick!(slow::CallNative), [to, step.result.is_some().into(), 0, 0], []),
            Op::Report(ref locations) => {
                self.emit(pick!(slow::Report), [0; 4], []);
                self.words.pop();
                self.words.extend(
                    [locations.len() as u64].into_iter().chain(locations.iter().map(|it| pack(it.to_fields()))),
                );
            }
            Op::Probe(probe) => {
                let [sort, first, second] = probe.to_fields();
                self.probes.push(self.words.len() as u32);
                self.emit(pick!(slow::CheckProbe), [0, sort, first, second], []);
            }
            Op::Throw(exception) => self.emit(pick!(slow::Throw), unary(exception), []),

            Op::Return(kind, value) => {
                self.emit(variants::return_value(kind, self.operand(value)), [field(value), 0, 0, 0], [])
            }
            Op::Goto(target) => self.goto(target),
            Op::Branch { kind, outcomes, left, right, taken, otherwise } => {
                self.branch(kind, outcomes, left, right, [taken, otherwise])
            }
            Op::Switch { key, ref cases, default } => self.switch(key, cases, default),
        }
    }

    fn field_access(&mut self, first: u16, value: Source, object: Option<Register>) {
        self.site.sources = [value, object.map_or(Source::Frame, |object| self.source(object))];
        self.emit(pick!(slow::LinkField), [first, object.unwrap_or_default().0, 0, 0], object.is_none().then_some(0));
    }

    fn call(&mut self, result: Register, arguments: &[Register], free: Register) {
        let argument = |index: usize| arguments.get(index).map_or(0, |register| register.0);
        let more = (arguments.len() > INLINE_ARGUMENTS).then(|| {
            let rest = (INLINE_ARGUMENTS..arguments.len() + 1).step_by(4);
            // The count comes first.
            rest.map(|at| {
                pack(std::array::from_fn(|it| {
                    if at + it == INLINE_ARGUMENTS { arguments.len() as u16 } else { argument(at + it - 1) }
                }))
            })
        });
        let words = [0, pack([arguments.len() as u16, 0, argument(2), argument(3)]) | u64::from(calls::UNLINKED), 0];
        let fields = [free.0 + HEADER_WORDS as u16, result.0, argument(0), argument(1)];
        self.emit(pick!(slow::LinkCall), fields, words.into_iter().chain(more.into_iter().flatten()));
    }

    fn goto(&mut self, target: BlockId) {
        let polls = self.form.is_backward(self.block, target);
        self.site.closes_loop = polls && self.sites.last().is_none_or(|last| last.step != self.site.step);
        if polls || Some(target) != self.next_block {
            let variant = if polls { pick!(control::Goto<true>) } else { pick!(control::Goto<false>) };
            self.emit(variant, [0; 4], []);
            self.words.pop();
            self.emit_target(target);
        }
    }

    fn branch(
        &mut self,
        kind: Kind,
        mut outcomes: Outcomes,
        mut left: Register,
        mut right: Operand,
        mut targets: [BlockId; 2],
    ) {
        let is_backward = |target| self.form.is_backward(self.block, target);
        if !is_backward(targets[0]) && (is_backward(targets[1]) || Some(targets[0]) == self.next_block) {
            outcomes = outcomes.negated();
            targets.reverse();
        }
        if let (Operand::Register(last), Source::Accumulator) = (right, self.operand(right)) {
            right = Operand::Register(left);
            left = last;
            outcomes = outcomes.swapped();
        }
        let variant = variants::branch(kind, outcomes, self.source(left), self.operand(right), is_backward(targets[0]));
        self.site.closes_loop = is_backward(targets[0]);
        self.emit(variant, fields(0, left, right), []);
        self.emit_target(targets[0]);
        self.words.extend(wide_constant(kind, right));
        // The jump that follows no longer needs the operands.
        self.site.live.total = self.site.live.lasting;
        self.goto(targets[1]);
    }

    fn switch(&mut self, key: Register, cases: &[(i32, BlockId)], default: BlockId) {
        let low = cases.first().map_or(0, |case| case.0);
        let high = cases.last().map_or(0, |case| case.0);
        let span = i64::from(high) - i64::from(low) + 1;
        let is_dense = span <= cases.len() as i64 * TABLE_DENSITY;
        let count = if is_dense { span as u64 } else { cases.len() as u64 };
        let low_field = Operand::Constant(ijen_runtime::SlotValue::to_slot(low));
        self.emit(variants::switch(is_dense, self.source(key)), fields(0, key, low_field), [count]);
        self.emit_target(default);
        if is_dense {
            for key in low..=high {
                self.emit_target(
                    cases.binary_search_by_key(&key, |case| case.0).map_or(default, |found| cases[found].1),
                );
            }
        } else {
            for &(key, target) in cases {
                self.words.push(u64::from(key.cast_unsigned()));
                self.emit_target(target);
            }
        }
    }
}
