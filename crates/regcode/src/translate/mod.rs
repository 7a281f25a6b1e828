//! From stack bytecode to the register form.
//!
//! The operand stack exists only here, as a list of operand locations, so loads, constants and stack shuffles emit
//! nothing. The same pass infers which registers hold references: it translates a block again whenever a new path into
//! it changes that. It loads no class, and does not need a `StackMapTable`.

mod flow;
mod instructions;
mod probes;
mod stack;
mod subroutines;
mod watch;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ijen_classfile::{BasicType, ClassFile, Coverage, DecodeError, Instruction, Instructions, Kind, MethodFlags};
use ijen_runtime::{Method, Slot};
use smallvec::SmallVec;

use crate::{Block, BlockId, Form, Live, Op, Operand, Outcomes, Probe, Register, Step, Style};
pub use watch::{ValueLocation, kind_of_tag};

use flow::{BlockEntry, ReturnAddresses};
use stack::{RegisterState, StackEntry, StackType};
use subroutines::Subroutines;

/// The most registers that a method may need, which leaves room to address a callee's frame in 16 bits.
pub const MAX_REGISTERS: usize = 65_000;
/// The most work that translating one method may take, in instructions, registers and handlers visited. The largest
/// methods that compilers make take under a tenth of it.
pub const MAX_WORK: usize = 100_000_000;

/// Why a method has no register form. Only the limits can stop a method that verifies.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TranslateError {
    /// The bytes are not instructions.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// The code breaks a rule of JVMS §4.9.
    #[error("{0}")]
    Invalid(&'static str),
    /// See [`MAX_REGISTERS`].
    #[error("it needs more than {MAX_REGISTERS} variables and operands at once")]
    TooManyRegisters,
    /// See [`MAX_WORK`].
    #[error("it is too complex to run")]
    TooComplex,
}

type Translated<T = ()> = Result<T, TranslateError>;

const UNUSED: Register = Register(u16::MAX);

/// What is known of one bytecode offset.
#[derive(Clone, Copy, Default)]
struct Target {
    /// Whether a jump or an exception handler leads here.
    is_target: bool,
    /// The newest block that starts here.
    newest_block: Option<BlockId>,
}

struct Translator<'a> {
    file: &'a ClassFile,
    bytecode: &'a [u8],
    result_type: BasicType,
    /// The register of each local variable; `UNUSED` for one that no instruction names.
    variables: Vec<Register>,
    /// Indexed by bytecode offset.
    targets: Vec<Target>,
    coverage: Coverage,
    /// The state at the start of each block.
    entries: Vec<BlockEntry>,
    /// The blocks that have yet to be translated, as bytecode offset and id, lowest first.
    pending: BinaryHeap<Reverse<(u16, u32)>>,
    subroutines: Subroutines,
    /// The work so far, which [`MAX_WORK`] limits.
    work: usize,
    /// Where the last list in `form.references` starts.
    shared_references: usize,
    form: Form,

    // The rest is the state within the block that is being translated.
    block: BlockId,
    subroutine: u16,
    return_addresses: ReturnAddresses,
    first_step: usize,
    bci: u16,
    stack: Vec<StackEntry>,
    registers: Vec<RegisterState>,
    /// The registers of the operands that the current instruction has taken off the stack.
    taken_operands: SmallVec<[Register; 8]>,
    /// The step that [`locate_values`] asks about, and the stack below its operands.
    wanted_step: Option<usize>,
    wanted_stack: Vec<StackEntry>,
}

/// Translates a method that is not abstract. A native one gets a form that calls its body.
pub fn translate(method: &Method) -> Result<Form, TranslateError> {
    translate_as(method, Style::Plain)
}

/// Like [`translate`], in any style.
pub fn translate_as(method: &Method, style: Style) -> Result<Form, TranslateError> {
    run(method, style, None, |translator| translator.form)
}

/// Where a frame has its local variables and its operand stack at one step.
pub struct Locations {
    /// The register of each local variable that the method uses.
    pub variables: Vec<Option<Register>>,
    /// The operand stack from the bottom, without what the step itself has taken.
    pub operands: Vec<(Kind, Operand)>,
}

/// Translates a method again, to find where its frame has each value at `step`.
pub fn locate_values(method: &Method, style: Style, step: usize) -> Option<Locations> {
    let operand = |entry: &StackEntry| match entry.kind {
        StackType::Value(kind) => (kind, entry.at),
        other => (other.kind(), Operand::Constant(Slot(0))),
    };
    let locations = run(method, style, Some(step), |translator| Locations {
        variables: translator.variables.iter().map(|&register| (register != UNUSED).then_some(register)).collect(),
        operands: translator.wanted_stack.iter().map(operand).collect(),
    });
    locations.ok()
}

fn run<T>(
    method: &Method,
    style: Style,
    wanted_step: Option<usize>,
    finish: impl FnOnce(Translator<'_>) -> T,
) -> Translated<T> {
    let class = method.version();
    let file = class.file().ok_or(TranslateError::Invalid("the class has no class file"))?;
    let code = method.bytecode();
    let bytecode = code.as_ref().map_or(&[][..], |code| code.bytecode);
    let mut translator = Translator {
        file,
        bytecode,
        result_type: method.result_type(),
        variables: Vec::with_capacity(16),
        targets: vec![Target::default(); bytecode.len()],
        coverage: Coverage::default(),
        entries: Vec::new(),
        pending: BinaryHeap::new(),
        subroutines: Subroutines::default(),
        work: 0,
        shared_references: 0,
        form: Form {
            steps: Vec::with_capacity(bytecode.len() / 2 + 4),
            handlers: code.iter().flat_map(|code| code.handlers()).collect(),
            style,
            ..Form::default()
        },
        block: BlockId(0),
        subroutine: 0,
        return_addresses: Vec::new(),
        first_step: 0,
        bci: 0,
        stack: Vec::with_capacity(16),
        registers: Vec::with_capacity(32),
        taken_operands: SmallVec::new(),
        wanted_step,
        wanted_stack: Vec::new(),
    };
    translator.scan(method)?;
    translator.prologue(method)?;
    translator.translate_pending()?;
    translator.form.registers = translator.registers.len() as u16 + 1;
    Ok(finish(translator))
}

impl Translator<'_> {
    /// Gives each local variable a register, and finds where blocks start.
    fn scan(&mut self, method: &Method) -> Translated {
        let mut variable = 0;
        for kind in method.argument_types() {
            self.declare(variable)?.holds_reference = kind == BasicType::Reference;
            variable += kind.slots();
        }
        self.form.uses_monitors = method.flags().contains(MethodFlags::SYNCHRONIZED);
        self.coverage.reset(self.form.handlers.iter().map(|handler| handler.start..handler.end));
        let mut targets = std::mem::take(&mut self.targets);
        let mut mark = |bci: ijen_classfile::Bci| {
            if let Some(target) = targets.get_mut(bci.index()) {
                target.is_target = true;
            }
        };
        for handler in &self.form.handlers {
            mark(handler.handler);
        }
        for decoded in Instructions::new(self.bytecode) {
            match decoded?.1 {
                Instruction::Store(_, variable) => _ = self.declare(variable.into())?,
                Instruction::Jsr(start) => {
                    mark(start);
                    self.declare_subroutine(start)?;
                }
                Instruction::MonitorEnter => self.form.uses_monitors = true,
                other => other.for_each_target(&mut mark),
            }
        }
        self.targets = targets;
        if self.form.style == Style::Watched {
            self.declare_tags()?;
        }
        self.form.first_temporary = Register(self.registers.len() as u16);
        Ok(())
    }

    /// Gives a local variable a register, unless it has one.
    fn declare(&mut self, variable: usize) -> Translated<&mut RegisterState> {
        if variable >= self.variables.len() {
            self.variables.resize(variable + 1, UNUSED);
        }
        if self.variables[variable] == UNUSED {
            self.variables[variable] = self.add_register()?;
        }
        Ok(&mut self.registers[self.variables[variable].index()])
    }

    /// Emits block 0, which enters the monitor of a synchronized method and then runs the body.
    fn prologue(&mut self, method: &Method) -> Translated {
        self.add_block(0, 0, SmallVec::new());
        if self.form.style == Style::Watched {
            self.tag_arguments(method);
        }
        if method.flags().contains(MethodFlags::SYNCHRONIZED) {
            self.emit(Op::EnterMethodMonitor, None)?;
        }
        self.probe(Probe::Entry)?;
        if method.is_native() {
            self.emit(Op::Native, self.result_type.kind())?;
            self.probe(Probe::Exit(self.form.first_temporary))?;
            self.translate_return(self.result_type.kind())?;
        } else {
            self.jump(0)?;
        }
        self.form.blocks[0].steps = 0..self.form.steps.len();
        Ok(())
    }

    /// Counts work against [`MAX_WORK`].
    fn charge(&mut self, work: usize) -> Translated {
        self.work += work;
        if self.work > MAX_WORK { Err(TranslateError::TooComplex) } else { Ok(()) }
    }

    /// Emits a step that neither throws nor lets a collection happen.
    fn emit_simple(&mut self, op: Op, result: Option<Kind>) -> Translated {
        self.release_operands();
        self.push_step(op, result, Live::default())
    }

    /// Emits a step that may throw or let a collection happen.
    fn emit(&mut self, op: Op, result: Option<Kind>) -> Translated {
        self.reach_handlers()?;
        let live = self.live()?;
        if self.wanted_step == Some(self.form.steps.len()) {
            self.wanted_stack.clone_from(&self.stack);
        }
        self.push_step(op, result, live)
    }

    fn push_step(&mut self, op: Op, kind: Option<Kind>, live: Live) -> Translated {
        let result = kind.map(|kind| self.push_result(kind).map(|register| (register, kind))).transpose()?;
        self.form.steps.push(Step { op, result, bci: self.bci, live });
        Ok(())
    }
}
