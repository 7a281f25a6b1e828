//! From the register form to Cranelift IR, in one pass that inlines as it goes.

mod allocation;
mod arithmetic;
mod calls;
mod control;
mod emit;
mod escape;
mod exits;
mod fields;
mod intrinsics;
mod joins;
mod monitors;
mod objects;
mod short_loops;
mod state;
mod targets;
mod throws;

use std::num::NonZeroU32;
use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, Function, InstBuilder, Value};
use hashbrown::{HashMap, HashSet};
use ijen_classfile::{BasicType, Kind};
use ijen_regcode::frame::EntryPoint;
use ijen_regcode::profile::StepProfile;
use ijen_regcode::{Op, Register, Step};
use ijen_runtime::{Assumption, ClassId, ClassRef, Context, MethodRef, Thread, Thrown};

use crate::analysis::Analysis;
use crate::backend::Bailout;
use crate::budget::{MAX_COPIED_SLOTS, MAX_INSTRUCTIONS};
use crate::code_cache::Request;
use crate::optimize::{Hints, optimize};
use crate::saved_profile::SavedProfile;
use emit::Region;
use escape::Origin;
use exits::{Checkpoint, Reason};
use state::{Cell, Facts, State};

/// How often a request is lowered at most, while that finds objects that escape in loops.
const ATTEMPTS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub has_float_instructions: bool,
    pub has_vectors: bool,
    /// The events that make code hot.
    pub threshold: u32,
    pub stress: Option<NonZeroU32>,
    pub filter: &'a crate::MethodFilter,
}

/// The method being compiled, or one that is inlined in it.
struct Frame<'a> {
    /// The call that it is inlined at.
    caller: Option<Site<'a>>,
    analysis: Rc<Analysis>,
    /// The slot of its first register.
    base: usize,
    /// The methods that it is inlined in, and its own.
    chain: Vec<MethodRef>,
    /// Whether its call is known to run often.
    is_hot: bool,
    /// That of its call.
    origin: Origin,
}

impl Frame<'_> {
    fn slot(&self, register: Register) -> usize {
        self.base + usize::from(register.0)
    }
}

/// A step of a frame.
#[derive(Clone, Copy)]
struct Site<'a> {
    frame: &'a Frame<'a>,
    step: usize,
}

impl<'a> Site<'a> {
    fn form(self) -> &'a Step {
        &self.frame.analysis.form.steps[self.step]
    }

    fn profile(self) -> &'a StepProfile {
        self.frame.analysis.profile.steps[self.step].as_ref().expect("only a forward jump can lack an instruction")
    }

    fn method(self) -> &'a MethodRef {
        &self.frame.analysis.method
    }

    fn origin(self) -> Origin {
        self.frame.origin.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(self.step as u64 + 1)
    }
}

/// Whether the path goes on after a step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    Continues,
    Ends,
}

type Lowered<T = Path> = Result<T, Bailout>;

struct Lowering<'t> {
    /// Only what has been linked is asked of it, so it runs no Java code and never collects.
    t: &'t mut Thread,
    request: Request,
    settings: Settings<'t>,
    function: Function,
    frame_pointer: Value,
    context: Value,
    /// The block after the entry's checks.
    body: Block,
    block: Block,
    state: State,
    checkpoints: Vec<Checkpoint>,
    pass_on: Option<Block>,
    caught: Vec<throws::Caught>,
    arrivals: joins::Arrivals,
    analyses: HashMap<MethodRef, Option<Rc<Analysis>>>,
    classes: HashSet<ClassId>,
    /// The classes whose methods it inlines or calls directly.
    callee_classes: HashSet<ClassId>,
    addresses: HashSet<u64>,
    saved_profile: Option<&'t SavedProfile>,
    /// Whether it has folded a value that may be the user's data.
    holds_data: bool,
    /// The slots of the frame states that have been copied for checkpoints and paths.
    copied_slots: usize,
    /// The slot of the highest frame that the code calls, or that is inlined and may be given up in.
    highest_frame: Option<usize>,
    /// The allocations whose objects escape in a loop, as earlier attempts have found, and as this one has.
    escaping: HashSet<Origin>,
    lessons: Vec<Origin>,
    /// The first blocks of the loops that have run often.
    hot_loops: Vec<Block>,
    /// No object stays unmade into a loop, so there can be no more lessons.
    is_last_attempt: bool,
    /// Whether guesses that no profile can correct are allowed, as the request's code has seldom been dropped.
    may_speculate: bool,
}

pub(crate) struct Output {
    pub function: Function,
    /// What must hold for as long as it is in use.
    pub assumptions: Vec<Assumption>,
    /// The constants in it that are addresses.
    pub addresses: HashSet<u64>,
    /// What leads to the same function again; `None` if it must not be kept.
    pub saved_profile: Option<SavedProfile>,
}

/// The function for a request. A saved profile takes the place of this run's profiles.
pub(crate) fn lower(
    t: &mut Thread,
    request: Request,
    settings: Settings<'_>,
    saved_profile: Option<&SavedProfile>,
) -> Lowered<Output> {
    let adjust = |profile: &mut _| {
        saved_profile.into_iter().for_each(|saved_profile| saved_profile.apply(t, request.method, profile))
    };
    let analysis = Rc::new(Analysis::new(request.method, request.entry_point, adjust)?.ok_or(Bailout::Unlinkable)?);
    let frame = Frame { caller: None, analysis, base: 0, chain: vec![request.method], is_hot: true, origin: 0 };
    let (mut analyses, mut escaping) = Default::default();
    for attempt in 1..=ATTEMPTS {
        let mut lowering = Lowering::new(t, request, settings, saved_profile);
        (lowering.analyses, lowering.escaping, lowering.is_last_attempt) = (analyses, escaping, attempt == ATTEMPTS);
        lowering.lower_root(&frame)?;
        if lowering.lessons.is_empty() {
            return lowering.output(&frame.analysis);
        }
        lowering.escaping.extend(lowering.lessons);
        (analyses, escaping) = (lowering.analyses, lowering.escaping);
    }
    unreachable!("the last attempt assumes nothing")
}

impl<'t> Lowering<'t> {
    fn new(
        t: &'t mut Thread,
        request: Request,
        settings: Settings<'t>,
        saved_profile: Option<&'t SavedProfile>,
    ) -> Self {
        let mut function = Function::new();
        function.signature = emit::signature([I64; 2], 2);
        let [entry, body] = [(); 2].map(|()| function.dfg.make_block());
        [entry, body].into_iter().for_each(|block| function.layout.append_block(block));
        let [frame_pointer, context] = [I64; 2].map(|kind| function.dfg.append_block_param(entry, kind));
        Self {
            t,
            request,
            settings,
            function,
            frame_pointer,
            context,
            body,
            block: body,
            state: State::default(),
            checkpoints: Vec::new(),
            pass_on: None,
            caught: Vec::new(),
            arrivals: Default::default(),
            analyses: HashMap::new(),
            classes: HashSet::new(),
            callee_classes: HashSet::new(),
            addresses: HashSet::new(),
            saved_profile,
            holds_data: false,
            copied_slots: 0,
            highest_frame: None,
            escaping: HashSet::new(),
            lessons: Vec::new(),
            hot_loops: Vec::new(),
            is_last_attempt: false,
            may_speculate: request.times_dropped() < 2
                && saved_profile.is_none_or(|saved_profile| saved_profile.may_speculate),
        }
    }

    fn output(mut self, root: &Analysis) -> Lowered<Output> {
        let (analyses, mut addresses) = (std::mem::take(&mut self.analyses), HashSet::new());
        let analyses = || analyses.values().flatten().map(|it| &**it).chain([root]);
        for profile in analyses().map(|it| &it.profile) {
            // These go into the headers of frames.
            let calls = profile.steps.iter().flatten().filter_map(|step| step.call.as_ref());
            addresses.extend(calls.map(|call| call.return_to).chain([profile.entry]));
        }
        self.finish(root)?;
        addresses.extend(self.addresses);
        let classes: Vec<_> = self.classes.into_iter().collect();
        let saved_profile =
            SavedProfile::new(self.t, self.may_speculate, &classes, analyses().map(|it| (it.method.id(), &it.profile)));
        // The code and constants of a class that the program has generated may be its user's data.
        let is_cacheable = !self.holds_data
            && classes.iter().all(|&id| self.t.class(id).is_some_and(|class| class.is_cacheable()))
            && analyses().all(|it| it.method.version().is_cacheable());
        let loaded = classes.into_iter().chain([root.method.version().id()]).map(Assumption::StaysLoaded);
        let assumptions = loaded.chain(self.callee_classes.into_iter().map(Assumption::NotRedefined)).collect();
        Ok(Output {
            function: self.function,
            assumptions,
            addresses,
            saved_profile: is_cacheable.then_some(saved_profile),
        })
    }

    fn check_budget(&self) -> Lowered<()> {
        let size = self.function.dfg.num_insts().max(self.function.dfg.num_values());
        if size > MAX_INSTRUCTIONS || self.copied_slots > MAX_COPIED_SLOTS { Err(Bailout::TooLarge) } else { Ok(()) }
    }

    fn lower_root(&mut self, frame: &Frame) -> Lowered<()> {
        let (analysis, method) = (&frame.analysis, self.request.method);
        let kinds = analysis.first_kinds();
        if kinds.is_empty() {
            return Err(Bailout::TooLarge);
        }
        self.rely_on_body(method);
        self.state.cells = kinds.into_iter().map(|kind| Cell { kind, is_stored: true, ..Cell::default() }).collect();
        if self.request.entry_point == EntryPoint::Method {
            // Only the arguments have values yet.
            self.state.cells.iter_mut().for_each(|cell| cell.is_stored = cell.kind.is_some());
            self.state.cells[0].facts.is_not_null = !method.is_static();
            self.try_own_intrinsic(method);
        } else {
            self.function.dfg.append_block_param(self.body, I8);
        }
        self.lower_frame(frame).map(drop)
    }

    /// Adds the checks at the entry, and the exits.
    fn finish(&mut self, analysis: &Analysis) -> Lowered<()> {
        self.block = self.function.layout.entry_block().expect("it was made first");
        let body = self.body;
        if self.request.entry_point != EntryPoint::Method {
            let [fits, can_nest] = self.has_room();
            let has_room = self.ins().band(fits, can_nest);
            self.ins().jump(body, &[has_room.into()]);
        } else {
            if self.highest_frame.is_some() {
                let checkpoint = self.add_checkpoint(State::default(), analysis.profile.entry, 0);
                let exit = self.exit_block(checkpoint, Reason::Event);
                self.has_room().into_iter().for_each(|condition| self.continue_if(condition, exit));
            }
            self.ins().jump(body, &[]);
        }
        self.finish_exits()?;
        self.remove_needless_parameters();
        let [thread, bytes] =
            [Region::Thread, Region::Elements(BasicType::Byte)].map(|it| self.flags(it).alias_region());
        let hints = Hints {
            hot_loops: std::mem::take(&mut self.hot_loops),
            thread,
            bytes,
            has_vectors: self.settings.has_vectors,
        };
        optimize(&mut self.function, &hints);
        Ok(())
    }

    /// Whether both stacks have room for all that the code does, and no thread waits for this one to stop. Only a call
    /// may overflow the stack, so the interpreter must never be left a frame past the limit.
    fn has_room(&mut self) -> [Value; 2] {
        let (context, highest) = (self.context, self.slot_address(self.highest_frame.unwrap_or(0)));
        let fits = self.is_below_limit(highest);
        let limit = self.load(Region::Thread, I64, context, Context::COMPILED_STACK_LIMIT);
        let stack = self.ins().get_stack_pointer(I64);
        [fits, self.ins().icmp(IntCC::UnsignedGreaterThan, stack, limit)]
    }

    /// Gives up at an instruction of the outermost frame, which has not been changed yet, if `condition` is zero.
    fn leave_unless(&mut self, condition: Value, instruction: u64) {
        let checkpoint = self.add_checkpoint(State::default(), instruction, 0);
        let exit = self.exit_block(checkpoint, Reason::Event);
        self.continue_if(condition, exit);
    }

    fn need_not_poll(&mut self) -> Value {
        self.is_below_limit(self.frame_pointer)
    }

    fn is_below_limit(&mut self, frame: Value) -> Value {
        let context = self.context;
        let (flags, address) = (self.flags(Region::Thread), self.ins().iadd_imm_u(context, Context::POLL as i64));
        let limit = self.ins().atomic_load(I64, flags, address);
        self.ins().icmp(IntCC::UnsignedLessThan, frame, limit)
    }

    /// Notes that the code must go if this class does.
    fn refer_to(&mut self, class: ClassRef) -> ClassRef {
        self.classes.insert(class.id());
        class
    }

    /// Records that the code must go if the method's class is unloaded or redefined.
    fn rely_on_body(&mut self, method: MethodRef) {
        self.refer_to(method.class());
        self.callee_classes.insert(method.class().id());
    }

    /// The result of linking an instruction again.
    fn linked<T>(&mut self, result: Result<T, Thrown>) -> Lowered<T> {
        result.map_err(|thrown| {
            _ = self.t.take_exception(thrown);
            Bailout::Unlinkable
        })
    }

    fn cell(&mut self, site: Site<'_>, register: Register) -> Cell {
        self.cell_of_slot(site.frame.slot(register))
    }

    fn value(&mut self, site: Site<'_>, register: Register) -> Value {
        self.value_of_slot(site.frame.slot(register))
    }

    /// Sets the step's result.
    fn define(&mut self, site: Site<'_>, cell: Cell) -> Lowered {
        if let Some((register, kind)) = site.form().result {
            self.state.cells[site.frame.slot(register)] =
                Cell { kind: Some(kind), ..self.state.current(cell).copied() };
        }
        Ok(Path::Continues)
    }

    fn define_value(&mut self, site: Site<'_>, value: Value) -> Lowered {
        self.define(site, Cell::of(Kind::Int, value))
    }

    /// Adds to what is known of every slot that holds this value.
    fn learn(&mut self, value: Value, learn: impl Fn(&mut Facts)) {
        self.state.all_cells_mut().filter(|cell| cell.value == Some(value)).for_each(|cell| learn(&mut cell.facts));
    }

    /// Lowers a step that does not end its block, unless by giving up.
    fn lower_step(&mut self, site: Site<'_>) -> Lowered {
        let op = &site.form().op;
        let needs_linking = matches!(
            op,
            Op::LoadConstant(_)
                | Op::LoadAppendix(_)
                | Op::GetField { .. }
                | Op::PutField { .. }
                | Op::Call { .. }
                | Op::New(_)
                | Op::NewArray(..)
        );
        if needs_linking && !site.profile().is_linked {
            return self.abandon(site, Reason::Guess);
        }
        match *op {
            Op::Move(from) => {
                let cell = self.operand(site, site.form().result.map_or(Kind::Int, |(_, kind)| kind), from);
                self.define(site, cell)
            }
            Op::LoadConstant(index) => self.load_pool_constant(site, index),
            Op::LoadAppendix(callee) => self.load_appendix(site, callee),
            Op::Binary(kind, op, left, right) => self.binary(site, kind, op, left, right),
            Op::Shift(_, op, value, distance) => self.shift(site, op, value, distance),
            Op::Negate(kind, value) => self.negate(site, kind, value),
            Op::Convert(from, to, value) => self.convert(site, from, to, value),
            Op::Compare(kind, nan, left, right) => self.compare(site, kind, nan, left, right),
            Op::ArrayLength(array) => self.array_length(site, array),
            Op::ArrayLoad { element, array, index } => self.array_load(site, element, array, index),
            Op::ArrayStore { element, array, index, value } => self.array_store(site, element, array, index, value),
            Op::GetField { field, object } => self.get_field(site, field, object),
            Op::PutField { field, object, value } => self.put_field(site, field, object, value),
            Op::Call { callee, ref arguments, .. } => self.call(site, callee, arguments),
            Op::Constructed(object) => self.constructed(site, object),
            Op::New(class) => self.new_object(site, class),
            Op::NewArray(element, length) => self.new_array(site, element, length),
            Op::CheckCast(_, object) | Op::CheckReceiver(object) | Op::InstanceOf(_, object) => {
                self.type_test(site, object)
            }
            Op::MonitorEnter(_) | Op::MonitorExit(_) | Op::EnterMethodMonitor | Op::LeaveMonitors => self.monitor(site),
            Op::Native => self.native(site),
            Op::NewMultiArray(class, ref lengths) if lengths.len() == 2 && site.profile().is_linked => {
                self.new_matrix(site, class, [lengths[0], lengths[1]])
            }
            Op::Throw(exception) => self.throw(site, exception),
            Op::NewMultiArray(..) | Op::Report(_) => self.abandon(site, Reason::Event),
            Op::Return(..) | Op::Goto(_) | Op::Branch { .. } | Op::Switch { .. } => unreachable!("these end blocks"),
        }
    }

    fn abandon(&mut self, site: Site<'_>, reason: Reason) -> Lowered {
        self.give_up(site, reason);
        Ok(Path::Ends)
    }
}
