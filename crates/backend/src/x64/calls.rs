//! Calls of Java methods, of Rust functions, and of stubs.

use ijen_codecache::SiteKind;
use ijen_codecache::convention::{ARGUMENT_SLOTS, ARGUMENTS, CODE_ADDRESS};
use ijen_ir::{BlockId, Callee, Graph, Helper, Kind, Op, Value};

use super::assembler::{Alu, Flag, Label, RAX, RCX, RDI, RDX, RSI, RSP, Rm, THREAD, Width};
use super::moves::Place;
use super::selection::HELPER_ARGUMENTS;
use super::{Emitter, Stub, width_of};
use crate::Target;
use crate::machine::Register;
use crate::regalloc::{Assigned, Location};

/// The extensions of the opcode `0xff`.
const CALL: u8 = 2;
const JUMP: u8 = 4;
/// The length of `call rel32`, which invalidation writes after each call of Java code.
const PATCH_LENGTH: usize = 5;

/// A jump at the end of the code, to something that may be too far for a relative call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Thunk {
    Runtime,
    Stub(Stub),
    Method(u16),
}

/// The slots at the top of the frame that a node passes arguments in.
pub(super) fn outgoing_slots(graph: &Graph, value: Value) -> u32 {
    let count = graph[value].inputs.len();
    match graph[value].op {
        Op::Call(_) => count.saturating_sub(ARGUMENTS.len()) as u32,
        Op::CallIntrinsic(_) => count as u32,
        _ => 0,
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn thunk(&mut self, thunk: Thunk) -> Label {
        if self.thunks.iter().all(|it| it.0 != thunk) {
            self.thunks.push((thunk, self.asm.label()));
        }
        self.thunks.iter().find(|it| it.0 == thunk).expect("it has been added").1
    }

    /// Returns the code that invalid code calls after a call of Java code, if it makes any.
    pub(super) fn emit_thunks(&mut self) -> Option<Label> {
        let makes_calls = self.sites.iter().any(|site| matches!(site.kind, SiteKind::Call { .. }));
        let lazy_deoptimization = makes_calls.then(|| {
            self.asm.bytes(&[0xcc; PATCH_LENGTH]);
            let label = self.asm.here();
            self.asm.alu_immediate(Width::Quad, Alu::Sub, Rm::at(RSP, 0), PATCH_LENGTH as i32);
            let runtime = self.thunk(Thunk::Runtime);
            self.asm.jump(runtime);
            label
        });
        for (thunk, label) in std::mem::take(&mut self.thunks) {
            self.asm.bind(label);
            let target = match thunk {
                Thunk::Runtime => Target::Runtime,
                Thunk::Stub(stub) => Target::Stub(stub),
                Thunk::Method(method) => {
                    self.asm.load_relocated(RAX, Target::Entry(method));
                    self.asm.op(Width::Double, &[0xff], JUMP, Rm::Memory(RAX, None, CODE_ADDRESS));
                    continue;
                }
            };
            let address = self.asm.label();
            self.asm.op(Width::Double, &[0xff], JUMP, Rm::Label(address));
            self.asm.bind(address);
            self.asm.relocated(target, 8);
        }
        lazy_deoptimization
    }

    pub(super) fn call_stub(&mut self, stub: Stub) {
        let thunk = self.thunk(Thunk::Stub(stub));
        if matches!(stub, Stub::Lock | Stub::CountClass) {
            // These run no Rust code, and touch no floating-point register.
            return self.asm.call(thunk);
        }
        self.save_vectors();
        self.asm.call(thunk);
        self.restore_vectors();
    }

    pub(super) fn lock(&mut self, node: &'a Assigned) {
        self.copy_to_scratch(node.operands[0]);
        self.call_stub(Stub::Lock);
        self.asm.op(Width::Double, &[0x85], RAX.0, RAX);
        self.detour(!Flag::EQUAL, move |this| this.call_runtime(node, SiteKind::Lock));
    }

    pub(super) fn count_class(&mut self, node: &Assigned, offset: u32) {
        self.copy_to_scratch(node.operands[0]);
        self.asm.with_register(Width::Double, &[0x50], RCX);
        self.asm.lea(Width::Quad, RCX, Rm::Profile(offset as i32));
        self.call_stub(Stub::CountClass);
        self.asm.with_register(Width::Double, &[0x58], RCX);
    }

    fn store_outgoing(&mut self, arguments: &[Location]) {
        for (slot, &argument) in (0..).zip(arguments) {
            self.copy(Place::Slot(slot), self.place(argument));
        }
    }

    fn pass_in_registers(&mut self, registers: impl Iterator<Item = u8>, arguments: impl Iterator<Item = Location>) {
        let moves = registers
            .zip(arguments)
            .map(|(number, argument)| (Place::Register(Register(number)), self.place(argument)));
        self.move_in_parallel(moves.collect());
    }

    fn take_result(&mut self, node: &Assigned, from: Register) {
        if let Some(result) = node.result {
            self.asm.load(width_of(self.graph.kind(node.value)), result, from);
        }
    }

    pub(super) fn call_java(&mut self, block: BlockId, node: &Assigned, callee: Callee) {
        let (arguments, entry) = node.operands.split_at(node.operands.len() - usize::from(callee.method.is_none()));
        let (first, rest) = arguments.split_at(arguments.len().min(ARGUMENTS.len()));
        self.store_outgoing(rest);
        let registers = ARGUMENTS[..first.len()].iter().copied().chain([RAX.0]);
        self.pass_in_registers(registers, first.iter().chain(entry).copied());
        if !rest.is_empty() {
            self.asm.lea(Width::Quad, Register(ARGUMENT_SLOTS), Rm::Memory(RSP, None, -8 * ARGUMENTS.len() as i32));
        }
        // Either way, the call and the move of its entry are as long as a patch.
        match callee.method {
            Some(method) => {
                let thunk = self.thunk(Thunk::Method(method));
                self.asm.patchable_call(method, thunk);
            }
            None => self.asm.op(Width::Double, &[0xff], CALL, Rm::Memory(RAX, None, CODE_ADDRESS)),
        }
        let nodes = &self.graph[block].nodes;
        let is_last = nodes[nodes.len() - 2] == node.value && self.graph[nodes[nodes.len() - 1]].op == Op::MayThrow;
        let landing_pad = is_last.then(|| self.label_of(self.graph[block].successors[1]));
        let returns_reference = self.graph[node.value].kind == Some(Kind::Reference);
        self.add_site(node, SiteKind::Call { returns_reference, may_be_caught: callee.may_be_caught }, landing_pad);
        self.take_result(node, RAX);
    }

    fn call_rust(&mut self, function: Target) {
        self.copy_register(RDI, THREAD);
        self.asm.load_relocated(RAX, function);
        self.asm.op(Width::Double, &[0xff], CALL, RAX);
    }

    pub(super) fn call_intrinsic(&mut self, node: &Assigned, method: u16) {
        self.store_outgoing(&node.operands);
        self.copy_register(RSI, RSP);
        self.call_rust(Target::Intrinsic(method));
        self.take_result(node, RDX);
    }

    pub(super) fn call_helper(&mut self, node: &Assigned, helper: Helper) {
        self.pass_in_registers(HELPER_ARGUMENTS.into_iter(), node.operands.iter().copied());
        self.call_rust(Target::Helper(helper.number));
        self.take_result(node, RAX);
    }
}
