//! Entering and leaving monitors. The usual cases are inline: a monitor that is free or was entered last, and leaving the
//! one that was entered last. For any other a function of the runtime either succeeds or changes nothing.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, Block, InstBuilder, Type, Value};
use ijen_classfile::MethodFlags;
use ijen_regcode::{Op, Register};
use ijen_runtime::{Context, LockLayout};

use super::emit::Region;
use super::exits::Reason;
use super::{Lowered, Lowering, Path, Site};
use crate::support;

const ENTRY: i32 = LockLayout::ENTRY_SIZE as i32;

/// Where an inline case goes when it has succeeded, and when it does not apply.
#[derive(Clone, Copy)]
struct Ways {
    done: Block,
    otherwise: Block,
}

impl Lowering<'_> {
    pub(super) fn monitor(&mut self, site: Site<'_>) -> Lowered {
        let method = site.method();
        let is_synchronized = method.flags().contains(MethodFlags::SYNCHRONIZED);
        let (function, argument) = match site.form().op {
            Op::MonitorEnter(object) | Op::MonitorExit(object) => {
                let (cell, enters) = (self.cell(site, object), matches!(site.form().op, Op::MonitorEnter(_)));
                (
                    if enters { support::try_lock as *const () } else { support::unlock as *const () },
                    self.non_null(site, cell),
                )
            }
            Op::EnterMethodMonitor => {
                let object =
                    if method.is_static() { self.load_mirror(method.class()) } else { self.cell(site, Register(0)) };
                (support::try_lock as *const (), self.value_of(object))
            }
            _ => (support::leave_monitors as *const (), self.long(is_synchronized.into())),
        };
        let (frame, checkpoint) = (self.slot_address(site.frame.base), self.checkpoint(site));
        let ways = Ways { done: self.new_block(), otherwise: self.new_cold_block() };
        let top = self.load(Region::Thread, I64, self.context, Context::LOCKS_TOP);
        match site.form().op {
            Op::MonitorEnter(_) | Op::EnterMethodMonitor => self.enter(argument, frame, top, ways),
            Op::MonitorExit(_) => {
                self.require_last(argument, top, ways.otherwise);
                self.leave_last(frame, top, ways);
            }
            _ if is_synchronized => {
                // Only an entry of this frame has another below it.
                self.require_owner(frame, top, ways.otherwise);
                self.require_other_frame(frame, top, 2, ways.otherwise);
                self.leave_last(frame, top, ways);
            }
            _ => {
                self.require_other_frame(frame, top, 1, ways.otherwise);
                self.ins().jump(ways.done, &[]);
            }
        }
        self.block = ways.otherwise;
        let (has_succeeded, exit) =
            (self.call_support(function, &[argument, frame]), self.exit_block(checkpoint, Reason::Event));
        self.ins().brif(has_succeeded, ways.done, &[], exit, &[]);
        self.block = ways.done;
        self.state.checkpoint = None;
        Ok(Path::Continues)
    }

    /// A part of the lock stack's entry that is `depth` from its top.
    fn entry_part(&mut self, kind: Type, top: Value, depth: i32, part: usize) -> Value {
        let flags = self.flags(Region::Thread);
        self.ins().load(kind, flags, top, part as i32 - depth * ENTRY)
    }

    fn require_last(&mut self, object: Value, top: Value, otherwise: Block) {
        let (last, object) = (self.entry_part(I32, top, 1, LockLayout::OBJECT), self.ins().ireduce(I32, object));
        let is_same = self.ins().icmp(IntCC::Equal, last, object);
        self.continue_if(is_same, otherwise);
    }

    fn require_owner(&mut self, frame: Value, top: Value, otherwise: Block) {
        let owner = self.entry_part(I64, top, 1, LockLayout::OWNER);
        let is_own = self.ins().icmp(IntCC::Equal, owner, frame);
        self.continue_if(is_own, otherwise);
    }

    /// An entry of native code may hide more of this frame's.
    fn require_other_frame(&mut self, frame: Value, top: Value, depth: i32, otherwise: Block) {
        let owner = self.entry_part(I64, top, depth, LockLayout::OWNER);
        let is_other = self.ins().icmp(IntCC::NotEqual, owner, frame);
        self.continue_if(is_other, otherwise);
        self.continue_if(owner, otherwise);
    }

    fn enter(&mut self, object: Value, frame: Value, top: Value, ways: Ways) {
        let (context, push) = (self.context, self.new_block());
        let is_recursive = self.function.dfg.append_block_param(push, I8);
        let end = self.load(Region::Thread, I64, context, Context::LOCKS_END);
        let has_room = self.ins().icmp(IntCC::NotEqual, top, end);
        self.continue_if(has_room, ways.otherwise);

        let (acquire, address, flags) = (self.new_block(), self.address(object), self.flags(Region::Header));
        self.require_last(object, top, acquire);
        let yes = self.ins().iconst(I8, 1);
        self.ins().jump(push, &[yes.into()]);

        self.block = acquire;
        let header = self.ins().atomic_load(I32, flags, address);
        let free = self.ins().band_imm_u(header, i64::from(!LockLayout::HELD));
        let held = self.ins().bor_imm_u(header, i64::from(LockLayout::HELD));
        let (found, no) = (self.ins().atomic_cas(flags, address, free, held), self.ins().iconst(I8, 0));
        let has_acquired = self.ins().icmp(IntCC::Equal, found, free);
        self.ins().brif(has_acquired, push, &[no.into()], ways.otherwise, &[]);

        self.block = push;
        let (object, next) = (self.ins().ireduce(I32, object), self.ins().iadd_imm_s(top, i64::from(ENTRY)));
        for (value, part) in
            [(object, LockLayout::OBJECT), (is_recursive, LockLayout::RECURSIVE), (frame, LockLayout::OWNER)]
        {
            self.store(Region::Thread, value, top, part);
        }
        self.store(Region::Thread, next, context, Context::LOCKS_TOP);
        self.ins().jump(ways.done, &[]);
    }

    fn leave_last(&mut self, frame: Value, top: Value, ways: Ways) {
        self.require_owner(frame, top, ways.otherwise);
        let (is_recursive, object) =
            (self.entry_part(I8, top, 1, LockLayout::RECURSIVE), self.entry_part(I32, top, 1, LockLayout::OBJECT));
        let below = self.ins().iadd_imm_s(top, i64::from(-ENTRY));
        self.store(Region::Thread, below, self.context, Context::LOCKS_TOP);
        let releases = self.is_zero(is_recursive);
        self.continue_if(releases, ways.done);

        let (address, flags, change) =
            (self.address(object), self.flags(Region::Header), self.int(-LockLayout::HELD.cast_signed()));
        let header = self.ins().atomic_rmw(I32, flags, AtomicRmwOp::Add, address, change);
        let (has_entrants, wake) =
            (self.ins().band_imm_u(header, i64::from(LockLayout::HAS_ENTRANTS)), self.new_cold_block());
        self.ins().brif(has_entrants, wake, &[], ways.done, &[]);
        self.block = wake;
        let object = self.encode(object);
        self.call_rarely(support::wake_entrant, object);
        self.ins().jump(ways.done, &[]);
    }
}
