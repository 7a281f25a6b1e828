//! Where a method's instructions start, and its exception table (JVMS §4.9.1).

use bitflags::bitflags;
use ijen_classfile::{Bci, Code, Coverage, DecodeError, DecodeErrorKind, Instruction, Opcode};

use crate::fault::{Checked, Expected, Reason, Violation};
use crate::types::Type;
use crate::verifier::Verifier;
use crate::{Hierarchy, Problem};

bitflags! {
    /// What is at a position in the code.
    #[derive(Copy, Clone)]
    pub(crate) struct Mark: u8 {
        const INSTRUCTION = 1;
        /// The range of a handler starts here.
        const PROTECTED = 2;
        /// Control can arrive here in more than one way, so there is a stored frame.
        const JOIN = 4;
    }
}

/// An entry of the exception table.
#[derive(Copy, Clone)]
pub(crate) struct Handler {
    pub start: Bci,
    pub end: Bci,
    pub target: Bci,
    pub caught: Type,
    /// Whether the entry names the class, rather than catching anything.
    is_typed: bool,
}

/// The instruction boundaries and exception table of the current method.
#[derive(Default)]
pub(crate) struct Layout {
    /// The marks of each byte of code.
    pub marks: Vec<Mark>,
    /// For each position, the number of its stored frame. It means nothing where there is none.
    pub frame_numbers: Vec<u16>,
    pub handlers: Vec<Handler>,
    pub coverage: Coverage,
    /// Whether a handler that covers the current instruction may not have seen the current locals.
    pub handlers_are_stale: bool,
}

impl Layout {
    #[inline]
    pub fn has(&self, position: usize, mark: Mark) -> bool {
        self.marks.get(position).is_some_and(|marks| marks.contains(mark))
    }

    /// Whether a range of instructions can end at `position`.
    pub fn is_boundary(&self, position: usize) -> bool {
        position == self.marks.len() || self.has(position, Mark::INSTRUCTION)
    }

    #[inline]
    pub fn locals_changed(&mut self) {
        self.handlers_are_stale = !self.handlers.is_empty();
    }
}

/// The length of the instruction that starts with each byte; zero where it varies or there is none.
///
/// Decoding alone cannot find the instructions: a bad operand is an error only when its instruction's turn comes.
const LENGTHS: [u8; 256] = {
    let mut lengths = [0; 256];
    let mut byte = 0;
    while let Some(opcode) = Opcode::of(byte) {
        use Opcode::*;
        lengths[byte as usize] = match opcode {
            Tableswitch | Lookupswitch | Wide => 0,
            Bipush | Ldc | Iload | Lload | Fload | Dload | Aload | Istore | Lstore | Fstore | Dstore | Astore | Ret
            | Newarray => 2,
            Sipush | LdcW | Ldc2W | Iinc | New | Anewarray | Checkcast | Instanceof | Ifnull | Ifnonnull => 3,
            Multianewarray => 4,
            Invokeinterface | Invokedynamic | GotoW | JsrW => 5,
            _ if byte >= Ifeq as u8 && byte <= Jsr as u8 => 3,
            _ if byte >= Getstatic as u8 && byte <= Invokestatic as u8 => 3,
            _ => 1,
        };
        byte += 1;
    }
    lengths
};

/// The length of one of HotSpot's internal instructions. Its type checker skips them at first, so a fault in the
/// method's tables is reported before they are.
fn internal_length(bytecode: &[u8], start: usize) -> Option<usize> {
    Some(match bytecode[start] {
        202 | 220 | 232 | 236 | 238 => 1,
        224 | 230 | 237 => 2,
        203..=219 | 226 | 227 | 231 | 233..=235 => 3,
        221..=223 | 225 => 4,
        228 | 229 => varying_length(Opcode::Lookupswitch, bytecode, start)?,
        _ => return None,
    })
}

/// The length of a switch or a wide instruction; `None` for anything else.
fn varying_length(opcode: Opcode, bytecode: &[u8], start: usize) -> Option<usize> {
    let aligned = (start + 4) & !3;
    let word = |n: usize| Some(i64::from(i32::from_be_bytes(*bytecode.get(aligned + 4 * n..)?.first_chunk()?)));
    let words = match opcode {
        Opcode::Wide => {
            let (_, length) = Instruction::decode(&bytecode[start..], Bci(0)).ok()?;
            return Some(length.index());
        }
        Opcode::Tableswitch => 3 + usize::try_from(word(2)? - word(1)?).ok()? + 1,
        Opcode::Lookupswitch => 2 + 2 * usize::try_from(word(1)?).ok()?,
        _ => return None,
    };
    Some(aligned - start + 4 * words)
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    /// Marks the start of each instruction.
    pub fn find_instructions(&mut self) -> Checked {
        let bytecode = self.bytecode;
        let uses_inference = self.uses_inference();
        let layout = &mut self.layout;
        if bytecode.len() > u16::MAX.into() {
            return Err(Problem::TooComplex.into());
        }
        layout.marks.clear();
        layout.marks.resize(bytecode.len(), Mark::empty());
        if layout.frame_numbers.len() < bytecode.len() {
            layout.frame_numbers.resize(bytecode.len(), 0);
        }
        let mut position = 0;
        while let Some(&byte) = bytecode.get(position) {
            let bci = Bci(position as u16);
            layout.marks[position] = Mark::INSTRUCTION;
            position += match LENGTHS[usize::from(byte)] {
                0 => match Opcode::of(byte) {
                    Some(opcode) => varying_length(opcode, bytecode, position),
                    None => internal_length(bytecode, position).filter(|_| !uses_inference),
                }
                .ok_or_else(|| at(Problem::BadInstruction { bci }, bci))?,
                length => length.into(),
            };
            if position > bytecode.len() {
                return Err(at(Problem::TruncatedInstruction { bci }, bci));
            }
        }
        Ok(())
    }

    /// Makes the instruction at `bci` the current one, and gives the position after it.
    #[inline(always)]
    pub fn decode(&mut self, bci: Bci) -> Checked<(Instruction<'a>, Bci)> {
        self.bci = Some(bci);
        Instruction::decode(self.bytecode, bci).map_err(|error| self.undecodable(error))
    }

    #[cold]
    fn undecodable(&self, DecodeError { bci, kind }: DecodeError) -> Box<Violation> {
        match kind {
            DecodeErrorKind::Truncated => Problem::TruncatedInstruction { bci },
            DecodeErrorKind::BadOpcode(_) | DecodeErrorKind::BadWide(_) | DecodeErrorKind::BadSwitch => {
                Problem::BadInstruction { bci }
            }
            DecodeErrorKind::BadTarget(target) => Problem::BadTarget { target },
            DecodeErrorKind::BadArrayType(_) => Problem::BadArrayType,
            DecodeErrorKind::NonZeroOperand => match self.opcode() {
                Opcode::Invokeinterface => Problem::NonZeroInterfaceOperand,
                _ => Problem::NonZeroDynamicOperand,
            },
        }
        .into()
    }

    /// The first byte of the current instruction.
    pub fn opcode(&self) -> Opcode {
        self.bci.and_then(|bci| Opcode::of(*self.bytecode.get(bci.index())?)).unwrap_or(Opcode::Nop)
    }

    /// Checks and records the exception table.
    pub fn read_handlers(&mut self, code: &Code<'a>) -> Checked {
        self.layout.handlers.clear();
        self.layout.handlers_are_stale = false;
        for entry in code.handlers() {
            let caught = entry.catch_type.map_or(Ok(Type::THROWABLE), |index| self.class_at(index.get()))?;
            let is_typed = entry.catch_type.is_some();
            self.layout.handlers.push(Handler {
                start: entry.start,
                end: entry.end,
                target: entry.handler,
                caught,
                is_typed,
            });
        }
        // HotSpot's inference goes through the table backwards, which shows in the order of its loads.
        if self.uses_inference() {
            self.layout.handlers.reverse();
        }
        self.layout.coverage.reset(self.layout.handlers.iter().map(|handler| handler.start..handler.end));
        for number in 0..self.layout.handlers.len() {
            self.check_handler_entry(self.layout.handlers[number])?;
        }
        Ok(())
    }

    fn check_handler_entry(&mut self, Handler { start, end, target, caught, is_typed }: Handler) -> Checked {
        if !self.layout.has(start.index(), Mark::INSTRUCTION) {
            return Err(Problem::BadHandlerStart { bci: start }.into());
        }
        if !self.layout.is_boundary(end.index()) || end <= start {
            return Err(Problem::BadHandlerEnd { bci: end }.into());
        }
        // HotSpot's inference lets no handler start where the method does.
        if !self.layout.has(target.index(), Mark::INSTRUCTION) || self.uses_inference() && target == Bci(0) {
            return Err(Problem::BadHandlerTarget { bci: target }.into());
        }
        // HotSpot's type checker loads even this catch type, so that catching `OutOfMemoryError` need not.
        if is_typed && caught == Type::THROWABLE && !self.uses_inference() {
            self.load(caught)?;
        }
        if !self.is_assignable(caught, Type::THROWABLE)? {
            let reason = Reason::Mismatch { found: caught, slot: None, wanted: Expected::Type(Type::THROWABLE) };
            return Err(Problem::BadCatchType { handler: target }.because(reason).at(target));
        }
        self.layout.marks[start.index()] |= Mark::PROTECTED;
        Ok(())
    }
}

#[cold]
fn at(problem: Problem, bci: Bci) -> Box<Violation> {
    Box::<Violation>::from(problem).at(bci)
}
