//! Making a call whose target has been found: by an intrinsic, by inlining, or for real.

use std::rc::Rc;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{BlockArg, InstBuilder, Value};
use ijen_classfile::Kind;
use ijen_regcode::frame::{COMPILED_ENTRY, ENTRY_WORD, EntryPoint, HEADER_WORDS, LINK_WORD, RETURN_WORD};
use ijen_regcode::profile::CallProfile;
use ijen_regcode::{Register, library};
use ijen_runtime::{Intrinsic, MethodRef, Slot};
use smallvec::SmallVec;

use super::emit::Region;
use super::exits::Reason;
use super::state::{Cell, Edge};
use super::{Frame, Lowered, Lowering, Path, Site};
use crate::analysis::Analysis;
use crate::support;

/// The longest bytecode that is inlined wherever it is called, and where its call is hot.
const ALWAYS_INLINED: usize = 35;
const INLINED_IF_HOT: usize = 250;
/// A call is hot if it has had about two samples.
const HOT_EVENTS: u32 = 500;
/// The sizes of the function, in backend instructions, at which each sort of inlining stops.
const HOT_BUDGET: usize = 2_000;
const BUDGET: usize = 5_000;
const MAX_DEPTH: usize = 30;
/// Keeps inlined frames well within the slack of the Java stack.
const MAX_BASE: usize = 4_000;

fn call_profile(site: Site<'_>) -> &CallProfile {
    site.profile().call.as_ref().expect("it is a call")
}

fn intrinsic_of(method: MethodRef) -> Option<Intrinsic> {
    support::code_of(&method)?.intrinsic()
}

fn callee_base(site: Site<'_>) -> usize {
    site.frame.base + usize::from(call_profile(site).distance)
}

impl Lowering<'_> {
    fn is_inlined(&self, site: Site<'_>, method: MethodRef) -> bool {
        let Some(length) = method.bytecode().map(|code| code.bytecode.len()) else { return false };
        let (chain, size) = (&site.frame.chain, self.function.dfg.num_insts());
        let is_plumbing = library::is_method_handle_code(&method);
        let is_hot = site.frame.is_hot && site.profile().events >= HOT_EVENTS;
        let is_reflective = is_hot && library::is_reflection_code(&method) && chain.len() <= 2;
        let fits = (length <= ALWAYS_INLINED || (is_plumbing || is_reflective) && length <= INLINED_IF_HOT)
            && size < BUDGET
            || is_hot && length <= INLINED_IF_HOT && size < HOT_BUDGET;
        fits && chain.len() < MAX_DEPTH
            && callee_base(site) < MAX_BASE
            && self.settings.filter.inlines(method)
            && (is_plumbing || chain.iter().filter(|&&outer| outer == method).count() < 2)
    }

    /// Whether testing for this callee is better than a call through a table.
    pub(super) fn gains_from_knowing(&self, site: Site<'_>, method: MethodRef) -> bool {
        self.is_inlined(site, method) || intrinsic_of(method).is_some()
    }

    fn analysis_of(&mut self, method: MethodRef) -> Option<Rc<Analysis>> {
        let adjust = |profile: &mut _| {
            self.saved_profile.into_iter().for_each(|saved_profile| saved_profile.apply(self.t, method, profile))
        };
        self.analyses
            .entry(method)
            .or_insert_with(|| Analysis::new(method, EntryPoint::Method, adjust).ok().flatten().map(Rc::new))
            .clone()
    }

    /// Calls exactly this method. A receiver has been checked.
    pub(super) fn call_method(&mut self, site: Site<'_>, arguments: &[Register], method: MethodRef) -> Lowered {
        let method = method.newest_version();
        self.rely_on_body(method);
        let cells: SmallVec<[Cell; 8]> = arguments.iter().map(|&argument| self.cell(site, argument)).collect();
        if let Some(result) = self.built_in(site, method, &cells) {
            return self.define(site, result);
        }
        let Some(code) = support::code_of(&method) else { return self.abandon(site, Reason::Guess) };
        let entry = code.entry();
        if let Some(intrinsic) = code.intrinsic() {
            let Some((result, other)) = self.shortcut(method, &cells) else {
                return self.call_intrinsic(site, arguments, intrinsic, entry);
            };
            let result = self.state.current(result);
            self.state.keep_needed(site.frame, site.step, false);
            self.leave_inlined(site, result);
            let usual = self.suspend();
            self.resume(other);
            self.call_intrinsic(site, arguments, intrinsic, entry)?;
            let other = self.suspend();
            self.merge(vec![usual, other]);
            return Ok(Path::Continues);
        }
        match self.is_inlined(site, method).then(|| self.analysis_of(method)).flatten() {
            Some(analysis) if !analysis.loops.iter().flatten().any(|found| found.has_side_entry) => {
                self.inline(site, &cells, analysis)
            }
            _ => {
                self.note_rarity(site);
                let entry = self.pointer(entry);
                self.call_entry(site, arguments, entry)
            }
        }
    }

    /// Takes a real call that was never sampled to be off the usual path.
    pub(super) fn note_rarity(&mut self, site: Site<'_>) {
        if site.profile().events == 0 {
            self.mark_cold();
        }
    }

    fn inline(&mut self, site: Site<'_>, arguments: &[Cell], analysis: Rc<Analysis>) -> Lowered {
        let (base, profile, method) = (callee_base(site), call_profile(site), analysis.method);
        self.state.keep_needed(site.frame, site.step, false);
        let arguments: SmallVec<[Cell; 8]> = arguments.iter().map(|&cell| self.state.current(cell)).collect();
        let cells = &mut self.state.cells;
        // The callee's frame takes the place of temporaries that are not in use.
        cells.truncate(base - HEADER_WORDS);
        cells.resize(base - ENTRY_WORD, Cell::default());
        cells.extend(
            [analysis.profile.entry, profile.return_to, profile.link.into()]
                .map(|word| Cell::constant(Kind::Long, Slot(word))),
        );
        cells.extend(arguments.iter().take(method.argument_types().count()).map(|cell| cell.copied()));
        cells.resize(base + usize::from(analysis.form.registers), Cell::default());

        let chain = site.frame.chain.iter().copied().chain([method]).collect();
        let is_hot = site.frame.is_hot && site.profile().events > 0;
        let returns =
            self.lower_frame(&Frame { caller: Some(site), analysis, base, chain, is_hot, origin: site.origin() })?;
        Ok(if self.merge(returns) { Path::Continues } else { Path::Ends })
    }

    /// Drops what a call has put above its frame.
    pub(super) fn drop_callee(&mut self, call: Site<'_>) {
        self.state.cells.truncate(callee_base(call) - HEADER_WORDS);
        self.state.cells.resize(call.frame.base + usize::from(call.frame.analysis.form.registers), Cell::default());
    }

    /// Does so, and sets its result.
    pub(super) fn leave_inlined(&mut self, call: Site<'_>, result: Cell) {
        self.drop_callee(call);
        _ = self.define(call, result);
    }

    fn pass_arguments(&mut self, site: Site<'_>, arguments: &[Register]) -> Value {
        // Reading comes first, as the callee's frame may lie over registers that are dead after the call.
        let cells: SmallVec<[Cell; 8]> = arguments.iter().map(|&argument| self.cell(site, argument)).collect();
        (callee_base(site)..).zip(cells).for_each(|(slot, cell)| self.store_slot(slot, cell));
        self.slot_address(callee_base(site))
    }

    fn result_of(&mut self, site: Site<'_>, bits: Value) -> Cell {
        site.form().result.map_or_else(Cell::default, |(_, kind)| Cell::of(kind, self.decode(kind, bits)))
    }

    /// A real call, during which the world may stop and objects move.
    pub(super) fn call_entry(&mut self, site: Site<'_>, arguments: &[Register], entry: Value) -> Lowered {
        let frame = self.pass_arguments(site, arguments);
        self.finish_call(site, frame, entry)
    }

    fn finish_call(&mut self, site: Site<'_>, frame: Value, entry: Value) -> Lowered {
        let (base, profile) = (callee_base(site), call_profile(site));
        self.store_slot(base - ENTRY_WORD, Cell::of(Kind::Long, entry));
        self.store_slot(base - RETURN_WORD, Cell::constant(Kind::Long, Slot(profile.return_to)));
        self.store_slot(base - LINK_WORD, Cell::constant(Kind::Long, Slot(profile.link.into())));
        self.state.keep_needed(site.frame, site.step, false);
        self.highest_frame = self.highest_frame.max(Some(base));
        let flags = self.flags(Region::Metadata);
        let function = self.ins().load(I64, flags, entry, COMPILED_ENTRY);
        let bits = self.call_outside(function, frame);
        let result = self.result_of(site, bits);
        self.leave_inlined(site, result);
        Ok(Path::Continues)
    }

    /// Calls a [`ijen_regcode::frame::CompiledFn`] with all state in memory, and passes on any outcome but a result.
    fn call_outside(&mut self, function: Value, frame: Value) -> Value {
        self.flush();
        let call = self.call_address(function, &[frame, self.context], 2);
        let &[value, status] = self.function.dfg.inst_results(call) else { unreachable!("an outcome is two words") };
        let (pass_on, next) = (self.pass_on_block(), self.new_block());
        self.ins().brif(status, pass_on, &[value, status].map(BlockArg::from), next, &[]);
        self.block = next;
        self.state.objects.clear();
        self.state.cells.iter_mut().for_each(|cell| (cell.value, cell.facts.fresh_since) = (None, None));
        value
    }

    /// The body of a native method, which the interpreter runs in this frame.
    pub(super) fn native(&mut self, site: Site<'_>) -> Lowered {
        let (instruction, context) = (self.pointer(site.profile().address), self.context);
        self.store(Region::Thread, instruction, context, ijen_runtime::Context::ANCHOR_INSTRUCTION);
        let (function, frame) =
            (self.pointer(ijen_interpreter::tiering::CALL_NATIVE as usize as u64), self.slot_address(site.frame.base));
        self.highest_frame = self.highest_frame.max(Some(site.frame.base));
        let bits = self.call_outside(function, frame);
        let result = self.result_of(site, bits);
        self.define(site, result)
    }

    /// The intrinsic's result, and whether it has given one.
    fn ask_intrinsic(&mut self, intrinsic: Intrinsic, arguments: Value) -> (Value, Value) {
        let [function, intrinsic] =
            [support::call_intrinsic as *const (), intrinsic as *const ()].map(|address| self.pointer(address as u64));
        let call = self.call_address(function, &[self.context, arguments, intrinsic], 2);
        let &[bits, has_answered] = self.function.dfg.inst_results(call) else {
            unreachable!("an answer is two words")
        };
        (bits, has_answered)
    }

    /// Goes on with the intrinsic's result, and returns the path on which it has declined.
    fn try_intrinsic(&mut self, intrinsic: Intrinsic, arguments: Value) -> (Value, Edge) {
        self.make_all();
        let (bits, has_answered) = self.ask_intrinsic(intrinsic, arguments);
        self.state.checkpoint = None;
        let declined = self.rare_path();
        self.continue_if(has_answered, declined.block);
        (bits, declined)
    }

    fn call_intrinsic(&mut self, site: Site<'_>, arguments: &[Register], intrinsic: Intrinsic, entry: u64) -> Lowered {
        let frame = self.pass_arguments(site, arguments);
        if self.may_speculate && self.state.unmade_units() > 0 {
            return self.rely_on_intrinsic(site, intrinsic, frame);
        }
        self.state.keep_needed(site.frame, site.step, false);
        let (bits, declined) = self.try_intrinsic(intrinsic, frame);
        let result = self.result_of(site, bits);
        self.leave_inlined(site, result);
        let answered = self.suspend();

        self.resume(declined);
        let entry = self.pointer(entry);
        self.finish_call(site, frame, entry)?;
        let called = self.suspend();
        self.merge(vec![answered, called]);
        Ok(Path::Continues)
    }

    /// Gives up if the intrinsic declines, since a path with a real call would have all objects made.
    fn rely_on_intrinsic(&mut self, site: Site<'_>, intrinsic: Intrinsic, arguments: Value) -> Lowered {
        // The arguments may lie over registers that were stored.
        self.state.cells.iter_mut().skip(callee_base(site)).for_each(|cell| cell.is_stored = false);
        self.state.checkpoint = None;
        let checkpoint = self.checkpoint(site);
        self.state.room = self.promised_room();
        self.move_buffer_end(-i64::from(self.state.room));
        let (bits, has_answered) = self.ask_intrinsic(intrinsic, arguments);
        self.move_buffer_end(self.state.room.into());
        let exit = self.exit_block(checkpoint, Reason::Guess);
        self.continue_if(has_answered, exit);
        self.state.checkpoint = None;
        self.state.keep_needed(site.frame, site.step, false);
        let result = self.result_of(site, bits);
        self.leave_inlined(site, result);
        Ok(Path::Continues)
    }

    /// Starts a method with its own intrinsic, for calls that did not know their target.
    pub(super) fn try_own_intrinsic(&mut self, method: MethodRef) {
        if let Some(intrinsic) = intrinsic_of(method) {
            let (bits, declined) = self.try_intrinsic(intrinsic, self.frame_pointer);
            let outcome = [bits, self.long(0)];
            self.ins().return_(&outcome);
            self.resume(declined);
        }
    }
}
