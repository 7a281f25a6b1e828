//! Machine code for x86-64.

mod arithmetic;
mod assembler;
mod calls;
mod control;
mod memory;
mod moves;
mod selection;
mod short_runs;
mod simd;
mod sites;
mod stubs;
mod unmasked_runs;
mod vectors;

use hashbrown::HashMap;
use ijen_codecache::{Overflow, SiteKind, TableWriter};
use ijen_ir::{Binary, BlockId, Graph, Kind, Op, Schedule, ShortRun, Value};
use ijen_runtime::Context;
use serde::{Deserialize, Serialize};

use crate::machine::{Register, RegisterSet, VECTOR_SLOTS};
use crate::regalloc::{Allocation, Assigned, Instruction, Location};
use crate::{MachineCode, layout};
use assembler::{Alu, Assembler, Flag, Label, RAX, RSP, Rm, THREAD, Width};
use moves::PlacedMove;
pub(crate) use selection::Selection;
pub use stubs::Stub;

/// A loop whose header runs this often for each run of the entry is aligned.
const ALIGNED_FREQUENCY: f32 = 16.0;
/// The largest frame, which the native stack always has room for below its limit.
const MAX_FRAME: u32 = 16 << 10;

/// The optional instructions that a processor has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Features {
    /// `Floor`, `Ceil` and `Rint` may be used.
    pub rounding: bool,
    /// `FusedMultiplyAdd` may be used.
    pub fma: bool,
    /// `LeadingZeros`, `TrailingZeros` and `BitCount` may be used.
    pub bit_counts: bool,
    /// `FromHalf` and `ToHalf` may be used.
    pub halves: bool,
    /// Shifts by any register.
    pub bmi2: bool,
    /// Vectors of 256 bits.
    pub avx2: bool,
    /// Every `ShortRun` may be used, and not only the searches among bytes and the copies of a constant count.
    pub masks: bool,
}

impl Features {
    /// Those of this processor; `None` if it is not an x86-64.
    pub fn detect() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        return Some(Self {
            rounding: is_x86_feature_detected!("sse4.1"),
            fma: is_x86_feature_detected!("fma"),
            bit_counts: is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("popcnt"),
            halves: is_x86_feature_detected!("f16c"),
            bmi2: is_x86_feature_detected!("bmi2"),
            avx2: is_x86_feature_detected!("avx2"),
            // Processors without VBMI2 slow down when they run 512-bit instructions.
            masks: is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512vbmi2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2"),
        });
        #[cfg(not(target_arch = "x86_64"))]
        None
    }

    /// Without what came after AVX (1), AVX2 (2) or AVX-512 (3).
    pub fn up_to_avx(self, level: u32) -> Self {
        Self {
            fma: self.fma && level >= 1,
            halves: self.halves && level >= 1,
            avx2: self.avx2 && level >= 2,
            masks: self.masks && level >= 3,
            ..self
        }
    }

    /// The most bytes of each array that a `ShortRun` may have; 0 if none may be used.
    pub fn short_run_bytes(self) -> usize {
        match self {
            Self { masks: true, .. } => short_runs::MAX_BYTES,
            Self { avx2: true, bmi2: true, bit_counts: true, .. } => unmasked_runs::MAX_BYTES,
            _ => 0,
        }
    }
}

/// An operand as an instruction takes it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    Rm(Rm),
    Immediate(i32),
    /// An immediate that a relocation fills.
    Object(u16),
}

/// Code that is emitted after all blocks.
type Deferred<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    graph: &'a Graph,
    selection: &'a Selection<'a>,
    allocation: &'a Allocation,
    asm: Assembler,
    /// The slots at the top of the frame, which hold arguments during calls.
    outgoing_slots: u32,
    frame_size: u32,
    /// By block, the one with code that it leads straight to.
    targets: Vec<BlockId>,
    labels: Vec<Label>,
    /// The block that follows the present one in the code.
    next_block: Option<BlockId>,
    /// The registers that have vectors during the present node.
    live_vectors: RegisterSet,
    deferred: Vec<Deferred<'a>>,
    /// The constants that instructions read from memory.
    pool: Vec<(u64, Label)>,
    thunks: Vec<(calls::Thunk, Label)>,
    tables: TableWriter,
    sites: Vec<sites::PendingSite>,
    /// The code that deoptimizes, by frame record and trap.
    exits: HashMap<(u32, u32), Label>,
}

pub(crate) fn emit(
    graph: &Graph,
    schedule: &Schedule,
    selection: &Selection<'_>,
    allocation: &Allocation,
) -> Result<MachineCode, Overflow> {
    let nodes = schedule.order.iter().flat_map(|&block| &graph[block].nodes);
    let outgoing_slots = nodes.map(|&value| calls::outgoing_slots(graph, value)).max().unwrap_or(0);
    let save_slots = VECTOR_SLOTS * allocation.vector_registers.0.count_ones();
    // With the return address, it is a multiple of 16.
    let frame_size = 8 * ((outgoing_slots + allocation.slot_count + save_slots) | 1);
    if frame_size > MAX_FRAME {
        return Err(Overflow);
    }
    let mut asm = Assembler::default();
    asm.prefers_vex = graph.has_vectors;
    let labels = graph.blocks.iter().map(|_| asm.label()).collect();
    let mut emitter = Emitter {
        graph,
        selection,
        allocation,
        asm,
        outgoing_slots,
        frame_size,
        targets: (0..graph.blocks.len() as u32).map(BlockId).collect(),
        labels,
        next_block: None,
        live_vectors: RegisterSet::default(),
        deferred: Vec::new(),
        pool: Vec::new(),
        thunks: Vec::new(),
        tables: TableWriter::default(),
        sites: Vec::new(),
        exits: HashMap::new(),
    };
    emitter.emit_blocks(schedule);
    emitter.finish()
}

fn width_of(kind: Kind) -> Width {
    if kind.slots() == 2 { Width::Quad } else { Width::Double }
}

impl Assigned {
    fn register(&self, index: usize) -> Register {
        let Location::Register(register) = self.operands[index] else { unreachable!("the operand needs a register") };
        register
    }

    fn output(&self) -> Register {
        self.result.expect("the node has a result")
    }
}

impl<'a> Emitter<'a> {
    fn emit_blocks(&mut self, schedule: &Schedule) {
        let graph = self.graph;
        let mut edge_moves: Vec<Vec<PlacedMove>> = vec![Vec::new(); graph.blocks.len()];
        for &block in schedule.order.iter().rev() {
            edge_moves[block.index()] = self.place_edge_moves(block);
            let is_silent = |instruction: &Instruction| match instruction {
                Instruction::Node(node) => matches!(graph[node.value].op, Op::Goto | Op::EnterLoop(_)),
                Instruction::Define(value, _) => !self.allocation.is_spilled_at_definition.contains(value.index()),
                _ => false,
            };
            // Every loop polls at its header, so that is never skipped.
            if block != BlockId::ENTRY
                && edge_moves[block.index()].is_empty()
                && schedule.loop_at(block).is_none()
                && self.allocation.instructions[block.index()].iter().all(is_silent)
            {
                self.targets[block.index()] = self.targets[graph[block].successors[0].index()];
            }
        }
        let order = layout::order(graph, schedule, &self.targets);
        self.asm.alu_immediate(Width::Quad, Alu::Sub, RSP, self.frame_size as i32);
        for (index, &block) in order.iter().enumerate() {
            self.next_block = order.get(index + 1).copied();
            if schedule.loop_at(block).is_some() && graph[block].frequency >= ALIGNED_FREQUENCY {
                self.asm.align(16);
            }
            self.asm.bind(self.labels[block.index()]);
            for instruction in &self.allocation.instructions[block.index()] {
                match *instruction {
                    Instruction::Node(ref node) => {
                        if graph[node.value].op.ends_block() {
                            self.move_in_parallel(std::mem::take(&mut edge_moves[block.index()]));
                        }
                        self.node(block, node);
                    }
                    Instruction::Move(it) => self.copy(self.place(it.to), self.place(it.from)),
                    Instruction::Spill(value, register) | Instruction::Define(value, register) => {
                        let is_definition = matches!(instruction, Instruction::Define(..));
                        if is_definition == self.allocation.is_spilled_at_definition.contains(value.index()) {
                            self.copy(self.place(Location::Slot(value)), self.place(Location::Register(register)));
                        }
                    }
                }
            }
        }
    }

    fn finish(mut self) -> Result<MachineCode, Overflow> {
        let usual_end = self.asm.here();
        while !self.deferred.is_empty() {
            for emit in std::mem::take(&mut self.deferred) {
                emit(&mut self);
            }
        }
        let lazy_deoptimization = self.emit_thunks();
        for (bits, label) in std::mem::take(&mut self.pool) {
            self.asm.align(8);
            self.asm.bind(label);
            self.asm.bytes(&bits.to_le_bytes());
        }
        let (bytes, relocations) = self.asm.finish();
        self.write_sites();
        let lazy_deoptimization = lazy_deoptimization.map_or(0, |label| self.asm.offset_of(label));
        Ok(MachineCode {
            bytes,
            relocations,
            tables: self.tables.finish(self.frame_size, lazy_deoptimization, self.asm.offset_of(usual_end))?,
        })
    }

    /// Leaves the usual path if a flag is set, for code that comes after all blocks.
    fn rarely(&mut self, flag: Flag, emit: impl FnOnce(&mut Self) + 'a) {
        let start = self.asm.label();
        self.asm.jump_if(flag, start);
        self.defer(start, emit);
    }

    /// Emits code for the present node after all blocks.
    fn defer(&mut self, start: Label, emit: impl FnOnce(&mut Self) + 'a) {
        let live_vectors = self.live_vectors;
        self.deferred.push(Box::new(move |this| {
            this.live_vectors = live_vectors;
            this.asm.bind(start);
            emit(this);
        }));
    }

    /// Like [`Emitter::rarely`], for code that comes back.
    fn detour(&mut self, flag: Flag, emit: impl FnOnce(&mut Self) + 'a) {
        let back = self.asm.label();
        self.rarely(flag, move |this| {
            emit(this);
            this.asm.jump(back);
        });
        self.asm.bind(back);
    }

    fn label_of(&self, block: BlockId) -> Label {
        self.labels[self.targets[block.index()].index()]
    }

    fn slot_number(&self, value: Value) -> u32 {
        self.outgoing_slots + self.allocation.slots[value.index()]
    }

    fn pooled(&mut self, bits: u64) -> Rm {
        if self.pool.iter().all(|entry| entry.0 != bits) {
            self.pool.push((bits, self.asm.label()));
        }
        Rm::Label(self.pool.iter().find(|entry| entry.0 == bits).expect("it has been added").1)
    }

    /// An operand that the register allocator has left in a register, a slot or an immediate.
    fn operand(&mut self, node: &Assigned, index: usize) -> Operand {
        let input = self.graph[node.value].inputs[index];
        if self.selection.is_fused(input)
            && let Op::Load(access) = self.graph[input].op
        {
            return Operand::Rm(self.address(access, &self.graph[input].inputs, &node.operands[index..=index], RAX));
        }
        match node.operands[index] {
            Location::Register(register) => Operand::Rm(register.into()),
            Location::Slot(value) => Operand::Rm(Rm::at(RSP, 8 * self.slot_number(value) as usize)),
            Location::Constant(value) => match self.graph[value].op {
                Op::Constant(bits) if self.graph.is_floating_point(value) => Operand::Rm(self.pooled(bits)),
                Op::Constant(bits) => Operand::Immediate(bits as i32),
                Op::Object(index) => Operand::Object(index),
                op => unreachable!("{op:?} is no immediate"),
            },
        }
    }

    fn node(&mut self, block: BlockId, node: &'a Assigned) {
        let op = self.graph[node.value].op;
        self.live_vectors = node.vectors;
        if matches!(op, Op::Call(_) | Op::CallIntrinsic(_) | Op::CallHelper(_) | Op::Return) {
            self.clear_upper_halves();
        }
        match op {
            Op::Caught => self.asm.load(Width::Double, node.output(), RAX),
            Op::Unary(op) => self.unary(node, op),
            Op::Binary(Binary::Min) => self.minimum(node),
            Op::Binary(op) if self.graph.is_floating_point(node.value) => self.floating_binary(node, op),
            Op::Binary(op) => self.binary(node, op),
            Op::FusedMultiplyAdd => self.fused_multiply_add(node),
            Op::Select(cond) => self.select(node, cond),
            Op::ClassId => self.class_id(node),
            Op::ClassEntry => self.class_entry(node),
            Op::Itable(interface) => self.itable(node, interface),
            Op::IsSubtype => self.is_subtype(node),
            Op::Load(access) => self.load(node, access),
            Op::ElementAddress(access) => self.element_address(node, access),
            Op::Store(access) => self.store(node, access),
            Op::Barrier(access) => self.barrier(node, access),
            Op::CompareExchange(access) => self.compare_exchange(node, access),
            Op::Exchange(access) => self.exchange(node, access, &[0x86], &[0x87]),
            Op::FetchAdd(access) => self.exchange(node, access, &[0xf0, 0x0f, 0xc0], &[0xf0, 0x0f, 0xc1]),
            Op::Fence { is_full: true } => self.full_fence(),
            Op::SpinWait => self.asm.bytes(&[0xf3, 0x90]),
            Op::Fence { is_full: false } | Op::KeepAlive => {}
            Op::VectorLoop(index) => self.vector_loop(node, &self.graph.vector_loops[index as usize]),
            Op::VectorTotal(register) => self.vector_total(node, register),
            Op::Simd(op) => self.simd(node, op),
            Op::LoadVector(access, extent) => self.load_lanes(node, access, extent),
            Op::StoreVector(access, extent) => self.store_lanes(node, access, extent),
            Op::Allocate { class, units } => self.allocate(node, class, units, None),
            Op::AllocateArray { class, shift } => self.allocate_array(node, class, shift),
            Op::ShortRun(op) if self.selection.features.masks => self.short_run(node, op),
            Op::ShortRun(ShortRun::Copy(element)) => self.constant_copy(node, element),
            Op::ShortRun(op) => self.short_search(node, op),
            Op::Lock => self.lock(node),
            Op::Unlock => {
                self.copy_to_scratch(node.operands[0]);
                self.call_stub(Stub::Unlock);
            }
            Op::Guard(cond, trap) => {
                let holds = self.test(node, cond);
                let exit = self.exit(node, trap);
                self.asm.jump_if(!holds, exit);
            }
            Op::Poll => {
                self.asm.alu(Width::Quad, Alu::Cmp, RSP, Rm::at(THREAD, Context::COMPILED_POLL));
                self.detour(Flag::BELOW, move |this| this.call_runtime(node, SiteKind::Poll));
            }
            Op::Count(offset) => self.asm.op(Width::Double, &[0xff], 0, Rm::Profile(offset as i32)),
            Op::CountClass(offset) => self.count_class(node, offset),
            Op::Tick(weight) => {
                self.asm.alu_immediate(Width::Double, Alu::Sub, Rm::Profile(-1), weight.min(127).into());
                self.detour(Flag::SIGN, move |this| this.call_runtime(node, SiteKind::Tick));
            }
            Op::Call(callee) => self.call_java(block, node, callee),
            Op::CallIntrinsic(method) => self.call_intrinsic(node, method),
            Op::CallHelper(helper) => self.call_helper(node, helper),
            Op::Goto | Op::EnterLoop(_) | Op::MayThrow => self.go_to(self.graph[block].successors[0]),
            Op::Branch(cond) => self.branch(block, node, cond),
            Op::Switch(table) => self.switch(block, node, table),
            Op::Return => {
                if let Some(&result) = node.operands.first() {
                    self.copy_to_scratch(result);
                }
                self.asm.alu_immediate(Width::Quad, Alu::Add, RSP, self.frame_size as i32);
                self.asm.bytes(&[0xc3]);
            }
            Op::Throw { may_be_caught } => {
                self.copy_to_scratch(node.operands[0]);
                self.call_runtime(node, SiteKind::Throw { may_be_caught });
            }
            Op::Deoptimize(trap) => {
                let frame = self.frame_record(node);
                self.deoptimize(frame, trap.0);
            }
            op => unreachable!("{op:?} has no instruction"),
        }
    }
}
