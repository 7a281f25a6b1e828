//! From the register form to a graph, in one pass that inlines, folds, and replaces objects with their fields as it goes.

mod arithmetic;
mod calls;
mod control;
mod escape;
mod exceptions;
mod fields;
mod frame_states;
mod implicit_exceptions;
mod inlining;
mod intrinsics;
mod loops;
mod merge;
mod monitors;
mod splits;
mod state;
mod switches;
mod targets;
mod type_tests;
mod types;
mod vector_boxes;

use std::num::NonZeroU32;
use std::rc::Rc;

use hashbrown::HashSet;
use ijen_backend::Features;
use ijen_codecache::convention::ARGUMENTS;
use ijen_ir::{Access, Alias, BasicType, Binary, BlockId, Graph, Kind, Op, StateId, Trap, Unary, Value, ValueTable};
use ijen_regcode::analysis::Analysis;
use ijen_regcode::frame::EntryPoint;
use ijen_regcode::profile::{Profile, StepProfile};
use ijen_regcode::{Op as StepOp, Operand, Register, Step};
use ijen_runtime::MethodRef;

use crate::MethodFilter;
use crate::analyses::Analyses;
use crate::bailout::{Bailout, MAX_BLOCKS, MAX_COPIED_REGISTERS, MAX_NODES};
use crate::broker::{Broker, Declaration, code_of};
use crate::method_state::{MethodState, Request, Tier};
use crate::profile::{ContextId, LayoutBuilder, Views};
use crate::speculation::Check;
use escape::Origin;
use loops::OpenLoop;
use state::{Path, State};
use types::{Type, Types};

/// How often a request is built at most, while that finds objects that escape in loops.
const ATTEMPTS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub features: Features,
    /// The count at which a profile of a step is believed.
    pub enough: f32,
    pub stress: Option<NonZeroU32>,
    pub filter: &'a MethodFilter,
    /// False for a method that is too large with its callees.
    pub inlines: bool,
    pub logs_inlining: bool,
}

pub(crate) struct Output {
    pub graph: Graph,
    /// The counters of code that takes a profile.
    pub counters: Option<LayoutBuilder>,
    /// A line for each decision, if those are logged.
    pub inlining_log: Vec<String>,
}

/// The method that is compiled, or one that is inlined in it.
struct Frame {
    analysis: Rc<Analysis>,
    profile: Profile,
    /// Its number in the broker's list.
    method: u16,
    /// The index of its first register in [`State::registers`].
    base: usize,
    /// The step that is being built.
    step: usize,
    /// By block, the paths that wait for it.
    pending: Vec<Vec<Path>>,
    open_loops: Vec<OpenLoop>,
    /// The paths on which the present step has thrown to a handler of this frame.
    caught: Vec<(Path, ijen_regcode::BlockId)>,
    /// They have the caller's registers, with the result.
    returns: Vec<Path>,
    /// The profiles to read, and the context to count in.
    views: Views,
    context: ContextId,
    origin: Origin,
    /// Its state in the latest call that was described, which the next description can mostly share.
    last_state: Option<StateId>,
}

/// Why building does not go on.
enum Stop {
    /// The present path has ended, as by deoptimizing.
    PathEnded,
    Bailout(Bailout),
}

impl From<Bailout> for Stop {
    fn from(bailout: Bailout) -> Self {
        Self::Bailout(bailout)
    }
}

type Built<T = ()> = Result<T, Stop>;

/// What follows a step.
enum Flow {
    /// The present path.
    Next,
    /// These paths, which are kept apart in case the next branch is decided on some of them.
    Fork(Vec<Path>),
}

struct Builder<'a, 't> {
    broker: &'a mut Broker<'t>,
    analyses: &'a mut Analyses,
    settings: Settings<'a>,
    request: Request,
    tier: Tier,
    graph: Graph,
    table: ValueTable,
    types: Types,
    /// Outermost first.
    frames: Vec<Frame>,
    block: BlockId,
    state: State,
    /// The arguments of the method that is compiled, even those that it does not use.
    parameters: Vec<Value>,
    counters: LayoutBuilder,
    /// Whether a second compilation could learn anything from running this one.
    needs_profile: bool,
    /// Whether a test that is decided now would not be on other paths to the same step.
    is_threading: bool,
    makes_calls: bool,
    /// For a check of the present step whose failure is an exception.
    exception_trap: Trap,
    virtual_objects: u32,
    copied_registers: usize,
    /// The allocations whose objects escape in a loop, as earlier attempts have found. `None` stands for all.
    escaping: Option<&'a HashSet<Origin>>,
    /// Those that this attempt has found.
    lessons: Vec<Origin>,
    inlining_log: Vec<String>,
}

pub(crate) fn build(
    broker: &mut Broker<'_>,
    analyses: &mut Analyses,
    settings: Settings<'_>,
    request: Request,
    tier: Tier,
) -> Result<Output, Bailout> {
    let mut escaping = HashSet::new();
    for attempt in 1.. {
        let mut builder = Builder {
            broker: &mut *broker,
            analyses: &mut *analyses,
            settings,
            request,
            tier,
            graph: Graph::default(),
            table: ValueTable::default(),
            types: Types::default(),
            frames: Vec::new(),
            block: BlockId::ENTRY,
            state: State::default(),
            parameters: Vec::new(),
            counters: LayoutBuilder::default(),
            needs_profile: false,
            is_threading: false,
            makes_calls: false,
            exception_trap: Trap::EVENT,
            virtual_objects: 0,
            copied_registers: 0,
            escaping: (tier == Tier::Optimizing && attempt < ATTEMPTS).then_some(&escaping),
            lessons: Vec::new(),
            inlining_log: Vec::new(),
        };
        if let Err(Stop::Bailout(bailout)) = builder.build_root() {
            return Err(bailout);
        }
        let Builder { graph, counters, needs_profile, lessons, inlining_log, .. } = builder;
        if lessons.is_empty() {
            return Ok(Output { graph, counters: needs_profile.then_some(counters), inlining_log });
        }
        if attempt == ATTEMPTS {
            break;
        }
        escaping.extend(lessons);
    }
    unreachable!("the last attempt keeps no object virtual in a loop")
}

impl Builder<'_, '_> {
    fn build_root(&mut self) -> Built {
        let method = self.request.method;
        self.push_frame(method)?;
        let (first_step, kinds) = match self.request.entry_point {
            EntryPoint::Method => (
                self.frame().analysis.form.blocks[0].steps.start,
                Vec::from_iter(method.argument_types().map(|it| it.kind())),
            ),
            EntryPoint::Loop(step) => {
                (step as usize, self.frame().analysis.kinds_before(step as usize).ok_or(Bailout::Unlinkable)?)
            }
        };
        self.frame_mut().step = first_step;
        self.load_parameters(&kinds);
        self.start_before_intrinsic();
        let poll = self.emit_with_state(Op::Poll, None, &[]);
        let tick = self.tick(true);
        let mut paths = Vec::new();
        let start = self.suspend();
        self.follow(Some(start), &mut paths, Self::try_own_intrinsic)?;
        let analysis = Rc::clone(&self.frame().analysis);
        let first_block = analysis.block_of(first_step).ok_or(Bailout::Unlinkable)?;
        self.build_steps(paths, first_step..analysis.form.block(first_block).steps.end)?;
        self.build_regions(&analysis.regions)?;
        // Without calls the stack cannot overflow, and each loop has a poll of its own.
        let is_needless = |value| value == poll && !self.makes_calls || Some(value) == tick && !self.needs_profile;
        self.graph.blocks[0].nodes.retain(|&value| !is_needless(value));
        Ok(())
    }

    fn load_parameters(&mut self, kinds: &[Option<Kind>]) {
        let method = self.request.method;
        let is_loop = self.request.entry_point != EntryPoint::Method;
        let in_registers = if is_loop { 0 } else { kinds.len().min(ARGUMENTS.len()) };
        let mut arrivals = Vec::new();
        for (index, kind) in kinds[..in_registers].iter().enumerate() {
            arrivals.push(self.emit(Op::Parameter(index as u8), kind.map(passed_as), &[]));
        }
        let slots = self.emit(Op::ParameterSlots, Some(Kind::Long), &[]);
        for (index, kind) in kinds.iter().enumerate() {
            let register = Register(index as u16);
            let Some(kind) =
                kind.filter(|_| !is_loop || self.frame().analysis.liveness.is_live_before(self.frame().step, register))
            else {
                continue;
            };
            let value = match arrivals.get(index) {
                Some(&arrival) => self.reinterpret(arrival, kind),
                None => {
                    self.emit(Op::Load(Access::new(kind.basic_type(), 8 * index, Alias::Unknown)), Some(kind), &[slots])
                }
            };
            self.state.registers[index] = Some(value);
            self.parameters.push(value);
            if kind == Kind::Reference && !is_loop {
                match index.checked_sub((!method.is_static()).into()) {
                    Some(parameter) => {
                        self.types.declare(value, Declaration::Parameter(method.id().0, parameter as u8))
                    }
                    // The verifier takes any object for an interface.
                    None => self
                        .types
                        .define(value, Type::below(Some(method.class()).filter(|it| !it.is_interface())).non_null()),
                }
            }
        }
    }

    /// Opens a frame whose registers are all dead.
    fn push_frame(&mut self, method: MethodRef) -> Result<(), Bailout> {
        let number = self.broker.method(method).ok_or(Bailout::Unlinkable)?;
        let code = code_of(&method).ok_or(Bailout::Unlinkable)?;
        if code.is_armed() {
            return Err(Bailout::Interrupted);
        }
        let analysis = self.analyses.of(code)?;
        let own_profiles = if self.tier == Tier::Optimizing {
            MethodState::of(code).profiles(self.broker.t, method)
        } else {
            Vec::new()
        };
        let (views, context, origin) = match self.frames.last() {
            Some(caller) => (
                caller.views.callee(caller.step, method.id(), own_profiles),
                if self.tier == Tier::Profiling {
                    self.counters.callee(caller.context, caller.step, method.id())
                } else {
                    caller.context
                },
                self.origin(),
            ),
            None => (Views::default().callee(0, method.id(), own_profiles), ContextId::default(), Origin::default()),
        };
        let base = self.state.registers.len();
        self.state.registers.resize(base + usize::from(analysis.form.registers), None);
        self.frames.push(Frame {
            profile: code.profile(&analysis.form),
            pending: analysis.form.blocks.iter().map(|_| Vec::new()).collect(),
            step: analysis.form.blocks[0].steps.start,
            analysis,
            method: number,
            base,
            open_loops: Vec::new(),
            caught: Vec::new(),
            returns: Vec::new(),
            views,
            context,
            origin,
            last_state: None,
        });
        Ok(())
    }

    fn frame(&self) -> &Frame {
        self.frames.last().expect("a method is being built")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a method is being built")
    }

    fn step(&self) -> &Step {
        &self.frame().analysis.form.steps[self.frame().step]
    }

    fn step_profile(&self) -> &StepProfile {
        self.frame().profile_at(self.frame().step)
    }

    fn check_budget(&mut self) -> Result<(), Bailout> {
        if self.graph.nodes.len() > MAX_NODES
            || self.graph.blocks.len() > MAX_BLOCKS
            || self.copied_registers > MAX_COPIED_REGISTERS
        {
            return Err(Bailout::TooLarge);
        }
        self.broker.poll()
    }

    /// The value of a register of the innermost frame.
    fn get(&self, register: Register) -> Built<Value> {
        // Only code that has not been verified reads a register that has no value.
        Ok(self.state.registers[self.frame().base + register.index()].ok_or(Bailout::Unbalanced)?)
    }

    fn operand(&mut self, kind: Kind, operand: Operand) -> Built<Value> {
        match operand {
            Operand::Register(register) => self.get(register),
            Operand::Constant(slot) => Ok(self.graph.constant(kind, slot.0)),
        }
    }

    /// Ends the step with its result, if it has one.
    fn define(&mut self, value: impl Into<Option<Value>>) -> Built<Flow> {
        if let Some((register, _)) = self.step().result {
            let index = self.frame().base + register.index();
            self.state.registers[index] = value.into().map(|value| self.state.current(value));
        }
        Ok(Flow::Next)
    }

    fn emit(&mut self, op: Op, kind: Option<Kind>, inputs: &[Value]) -> Value {
        self.graph.append(self.block, op, kind, inputs)
    }

    fn pure(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        self.table.pure(&mut self.graph, self.block, op, kind, inputs)
    }

    fn unary(&mut self, op: Unary, kind: Kind, x: Value) -> Value {
        self.pure(Op::Unary(op), kind, &[x])
    }

    fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.table.binary(&mut self.graph, self.block, op, x, y)
    }

    fn with_constant(&mut self, op: Binary, x: Value, y: i64) -> Value {
        self.table.with_constant(&mut self.graph, self.block, op, x, y)
    }

    fn int(&mut self, number: i32) -> Value {
        self.graph.int(number)
    }

    fn null(&mut self) -> Value {
        self.graph.constant(Kind::Reference, 0)
    }

    /// The same bits as a value of another kind of the same size.
    fn reinterpret(&mut self, value: Value, kind: Kind) -> Value {
        if self.graph.kind(value) == kind { value } else { self.unary(Unary::Bits, kind, value) }
    }

    /// Builds a step that does not end its block, unless by throwing or deoptimizing.
    fn build_step(&mut self, op: &StepOp) -> Built<Flow> {
        self.catch_implicit_exceptions(op)?;
        match *op {
            StepOp::Move(from) => {
                let value = self.operand(self.step().result.map_or(Kind::Int, |(_, kind)| kind), from)?;
                self.define(value)
            }
            StepOp::LoadConstant(index) => self.load_pool_constant(crate::broker::PoolOperand::Constant(index.0)),
            StepOp::LoadAppendix(_) => self.load_pool_constant(crate::broker::PoolOperand::Appendix(self.step().bci)),
            StepOp::Binary(kind, op, left, right) => self.arithmetic(kind, op, left, right),
            StepOp::Shift(_, op, value, distance) => self.shift(op, value, distance),
            StepOp::Negate(kind, value) => {
                let negated = self.unary(Unary::Negate, kind, self.get(value)?);
                self.define(negated)
            }
            StepOp::Convert(_, to, value) => {
                let converted = self.convert(self.get(value)?, to);
                self.define(converted)
            }
            StepOp::Compare(_, nan, left, right) => self.compare(nan, left, right),
            StepOp::ArrayLength(array) => {
                let array = self.get(array)?;
                self.check_not_null(array)?;
                let length = self.length_of(array);
                self.define(length)
            }
            StepOp::ArrayLoad { element, array, index } => self.array_load(element, array, index),
            StepOp::ArrayStore { element, array, index, value } => self.array_store(element, array, index, value),
            StepOp::GetField { field, object } => self.get_field(field, object),
            StepOp::PutField { field, object, value } => self.put_field(field, object, value),
            StepOp::Call { callee, ref arguments, .. } => self.call(callee, arguments),
            StepOp::Constructed(object) => self.constructed(self.get(object)?),
            StepOp::New(class) => self.new_object(class),
            StepOp::NewArray(element, length) => self.new_array(element, self.get(length)?),
            StepOp::NewMultiArray(class, ref lengths) => self.new_arrays(class, lengths),
            StepOp::CheckCast(_, object) | StepOp::CheckReceiver(object) | StepOp::InstanceOf(_, object) => {
                self.type_test(op, object)
            }
            StepOp::MonitorEnter(object) => self.enter_monitor(self.get(object)?),
            StepOp::MonitorExit(object) => self.exit_monitor(self.get(object)?),
            StepOp::EnterMethodMonitor => self.enter_method_monitor(),
            StepOp::LeaveMonitors => self.leave_monitors(),
            StepOp::Throw(exception) => self.throw(self.get(exception)?),
            StepOp::Probe(_) => Ok(Flow::Next),
            StepOp::Native | StepOp::Report(_) => self.deoptimize(Trap::EVENT),
            StepOp::Return(kind, value) => self.return_value(kind, value),
            StepOp::Goto(target) => self.go_to(target),
            StepOp::Branch { taken, otherwise, .. } => self.branch_step(taken, otherwise),
            StepOp::Switch { key, ref cases, default } => self.switch(self.get(key)?, cases, default),
        }
    }

    /// What the broker has found for the step's constant pool operand. The path ends if the step has never run.
    fn linked<T>(&mut self, find: impl FnOnce(&mut Broker<'_>, u16, u32) -> Option<T>) -> Built<T> {
        let &StepProfile { is_linked, position, .. } = self.step_profile();
        if !is_linked {
            return self.deoptimize(self.trap(Check::Unreached));
        }
        let method = self.frame().method;
        let found = find(self.broker, method, position);
        self.broker.poll()?;
        Ok(found.ok_or(Bailout::Unlinkable)?)
    }
}

impl Frame {
    /// The profile of the instruction that the interpreter runs for a step, or else next.
    fn profile_at(&self, mut step: usize) -> &StepProfile {
        loop {
            if let Some(profile) = &self.profile[step] {
                return profile;
            }
            let form = &self.analysis.form;
            step = form.block(form.steps[step].op.targets()[0]).steps.start;
        }
    }
}

/// The kind in which a call passes a value.
fn passed_as(kind: Kind) -> Kind {
    match kind {
        Kind::Float => Kind::Int,
        Kind::Double => Kind::Long,
        _ => kind,
    }
}

/// The access to an element of an array.
fn element_access(element: BasicType) -> Access {
    let memory = if element == BasicType::Boolean { BasicType::Byte } else { element };
    Access {
        memory,
        offset: ijen_heap::layout::ARRAY_DATA as i32,
        shift: memory.size().ilog2() as u8,
        alias: Alias::Elements(memory),
    }
}
