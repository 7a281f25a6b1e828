//! From stack bytecode to the register form.
//!
//! The operand stack exists only here, as a list of where each value is, so loads, constants and stack shuffles emit
//! nothing. The same pass infers which registers hold references: it translates a block again whenever a new path into
//! it changes that. It loads no class, and does not need a `StackMapTable`.

mod flow;
mod instructions;
mod stack;
mod subroutines;
mod watch;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ijen_classfile::{BasicType, ClassFile, Coverage, DecodeError, Instruction, Instructions, Kind, MethodFlags};
use ijen_runtime::{Method, Slot};
use smallvec::SmallVec;

use crate::{Block, BlockId, Form, Live, Op, Operand, Outcomes, Register, Step};
pub use watch::{ValueLocation, kind_of_tag};

use flow::{BlockEntry, ReturnAddresses};
use stack::{Entry, RegisterState, Type};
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

struct Translator<'a> {
    file: &'a ClassFile,
    bytecode: &'a [u8],
    result_type: BasicType,
    /// By local variable; `UNUSED` for one that no instruction names.
    variables: Vec<Register>,
    /// By bytecode offset: whether a jump or a handler leads there, and the newest block that starts there.
    targets: Vec<(bool, Option<BlockId>)>,
    coverage: Coverage,
    /// By block.
    entries: Vec<BlockEntry>,
    pending: BinaryHeap<Reverse<(u16, u32)>>,
    subroutines: Subroutines,
    work: usize,
    /// Where the last list in `form.references` starts.
    shared_references: usize,
    form: Form,

    block: BlockId,
    subroutine: u16,
    return_addresses: ReturnAddresses,
    first_step: usize,
    bci: u16,
    stack: Vec<Entry>,
    registers: Vec<RegisterState>,
    /// The registers of the operands that the current instruction has taken off the stack.
    held: SmallVec<[Register; 8]>,
    /// The step that [`locate_values`] asks about, and the stack below its operands.
    wanted_step: Option<usize>,
    wanted_stack: Vec<Entry>,
}

/// Translates a method that is not abstract. A native one gets a form that calls its body.
pub fn translate(method: &Method) -> Result<Form, TranslateError> {
    translate_as(method, false)
}

/// The form of a method that `is_watched` shows its frame before each instruction.
pub fn translate_as(method: &Method, is_watched: bool) -> Result<Form, TranslateError> {
    run(method, is_watched, None, |translator| translator.form)
}

/// Where a frame that is at one step has the values that the bytecode knows.
pub struct Locations {
    /// By local variable.
    pub variables: Vec<Option<Register>>,
    /// The operand stack from the bottom, without what the step itself has taken.
    pub operands: Vec<(Kind, Operand)>,
}

/// Translates a method again, to find where its frame has each value at `step`.
pub fn locate_values(method: &Method, is_watched: bool, step: usize) -> Option<Locations> {
    let operand = |entry: &Entry| match entry.kind {
        Type::Value(kind) => (kind, entry.at),
        other => (other.kind(), Operand::Constant(Slot(0))),
    };
    let locations = run(method, is_watched, Some(step), |translator| Locations {
        variables: translator.variables.iter().map(|&register| (register != UNUSED).then_some(register)).collect(),
        operands: translator.wanted_stack.iter().map(operand).collect(),
    });
    locations.ok()
}

fn run<T>(
    method: &Method,
    is_watched: bool,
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
        targets: vec![(false, None); bytecode.len()],
        coverage: Coverage::default(),
        entries: Vec::new(),
        pending: BinaryHeap::new(),
        subroutines: Subroutines::default(),
        work: 0,
        shared_references: 0,
        form: Form {
            steps: Vec::with_capacity(bytecode.len() / 2 + 4),
            handlers: code.iter().flat_map(|code| code.handlers()).collect(),
            is_watched,
            ..Form::default()
        },
        block: BlockId(0),
        subroutine: 0,
        return_addresses: Vec::new(),
        first_step: 0,
        bci: 0,
        stack: Vec::with_capacity(16),
        registers: Vec::with_capacity(32),
        held: SmallVec::new(),
        wanted_step,
        wanted_stack: Vec::new(),
    };
    translator.survey(method)?;
    translator.prologue(method)?;
    translator.translate_pending()?;
    translator.form.registers = translator.registers.len() as u16 + 1;
    Ok(finish(translator))
}

impl Translator<'_> {
    /// Gives each local variable a register, and finds where blocks start.
    fn survey(&mut self, method: &Method) -> Translated {
        let mut variable = 0;
        for kind in method.argument_types() {
            self.declare(variable)?.holds_reference = kind == BasicType::Reference;
            variable += kind.slots();
        }
        self.form.uses_monitors = method.flags().contains(MethodFlags::SYNCHRONIZED);
        self.coverage.reset(self.form.handlers.iter().map(|handler| handler.start..handler.end));
        let mut targets = std::mem::take(&mut self.targets);
        let mut mark = |bci: ijen_classfile::Bci| targets.get_mut(bci.index()).into_iter().for_each(|it| it.0 = true);
        self.form.handlers.iter().for_each(|handler| mark(handler.handler));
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
        if self.form.is_watched {
            self.declare_tags()?;
        }
        self.form.first_temporary = Register(self.registers.len() as u16);
        Ok(())
    }

    fn declare(&mut self, variable: usize) -> Translated<&mut RegisterState> {
        if variable >= self.variables.len() {
            self.variables.resize(variable + 1, UNUSED);
        }
        if self.variables[variable] == UNUSED {
            self.variables[variable] = self.add_register()?;
        }
        Ok(&mut self.registers[self.variables[variable].index()])
    }

    fn prologue(&mut self, method: &Method) -> Translated {
        self.add_block(0, 0, SmallVec::new());
        if self.form.is_watched {
            self.tag_arguments(method);
        }
        if method.flags().contains(MethodFlags::SYNCHRONIZED) {
            self.emit(Op::EnterMethodMonitor, None)?;
        }
        if method.is_native() {
            self.emit(Op::Native, self.result_type.kind())?;
            self.translate_return(self.result_type.kind())?;
        } else {
            self.jump(0)?;
        }
        self.form.blocks[0].steps = 0..self.form.steps.len();
        Ok(())
    }

    fn spend(&mut self, work: usize) -> Translated {
        self.work += work;
        if self.work > MAX_WORK { Err(TranslateError::TooComplex) } else { Ok(()) }
    }

    /// Emits a step that neither throws nor lets a collection happen.
    fn emit_simple(&mut self, op: Op, result: Option<Kind>) -> Translated {
        self.release_operands();
        self.push_step(op, result, Live::default())
    }

    /// Emits a step that may do both.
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
