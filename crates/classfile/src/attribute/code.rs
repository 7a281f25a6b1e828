//! The `Code` attribute and the attributes inside it.

use std::fmt;

use super::StackMapTable;
use crate::cursor::Decoder;
use crate::{Bci, Class, ClassFile, CpIndex, Instructions, JavaStr, MethodInfo, Table};

/// The body of a method (JVMS §4.7.3).
#[derive(Copy, Clone)]
pub struct Code<'a> {
    /// The greatest depth of the operand stack, in slots.
    pub max_stack: u16,
    /// The number of local variables, the parameters among them.
    pub max_locals: u16,
    /// The instructions.
    pub bytecode: &'a [u8],
    file: &'a ClassFile,
    handlers: u32,
    pub(super) attributes: u32,
}

/// An entry of a method's exception table.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    /// The start of the protected range.
    pub start: Bci,
    /// The first position after the protected range.
    pub end: Bci,
    /// Where the handler starts.
    pub handler: Bci,
    /// The class that it catches; `None` for any.
    pub catch_type: Option<CpIndex<Class>>,
}

/// An entry of `LineNumberTable` (JVMS §4.7.12).
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct LineNumber {
    /// Where the line's code starts.
    pub start: Bci,
    /// The line in the source file.
    pub line: u16,
}

/// An entry of `LocalVariableTable` or `LocalVariableTypeTable` (JVMS §4.7.13, §4.7.14).
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct LocalVariable<'a> {
    /// The start of the variable's live range.
    pub start: Bci,
    /// The length of its live range, in bytes of code.
    pub length: u16,
    /// Its name in the source.
    pub name: JavaStr<'a>,
    /// Its descriptor or, in the type table, its generic signature.
    pub descriptor: JavaStr<'a>,
    /// Its index among the locals.
    pub slot: u16,
}

impl<'a> LocalVariable<'a> {
    fn read(d: &mut Decoder<'a>) -> Option<Self> {
        Some(Self { start: Bci(d.u16()?), length: d.u16()?, name: d.utf8()?, descriptor: d.utf8()?, slot: d.u16()? })
    }
}

impl ClassFile {
    /// The body of a method; `None` if it is abstract or native.
    pub fn code(&self, method: &MethodInfo) -> Option<Code<'_>> {
        let mut d = self.decoder(method, "Code")?;
        let max_stack = d.u16()?;
        let max_locals = d.u16()?;
        let bytecode = d.input.sized()?;
        let handlers = d.offset();
        let count = d.u16()?;
        d.input.take(usize::from(count) * 8)?;
        Some(Code { max_stack, max_locals, bytecode, file: self, handlers, attributes: d.offset() })
    }
}

impl<'a> Code<'a> {
    /// Decodes the instructions in order.
    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::new(self.bytecode)
    }

    /// The exception table, in the order in which it is searched.
    #[inline]
    pub fn handlers(&self) -> Table<'a, Handler> {
        self.file.decoder_at(self.handlers as usize).table(|d| {
            let start = Bci(d.u16()?);
            let end = Bci(d.u16()?);
            let handler = Bci(d.u16()?);
            Some(Handler { start, end, handler, catch_type: d.optional(Decoder::class)? })
        })
    }

    /// The entries of every `LineNumberTable`.
    pub fn line_numbers(&self) -> impl Iterator<Item = LineNumber> + use<'a> {
        self.tables("LineNumberTable", |d| Some(LineNumber { start: Bci(d.u16()?), line: d.u16()? }))
    }

    /// The source line of the instruction at `bci`.
    pub fn line_number(&self, bci: Bci) -> Option<u16> {
        // Of entries with the same start, HotSpot takes the first at `bci` and the last before it.
        let mut nearest: Option<LineNumber> = None;
        for entry in self.line_numbers() {
            if entry.start == bci {
                return Some(entry.line);
            }
            if entry.start < bci && nearest.is_none_or(|nearest| entry.start >= nearest.start) {
                nearest = Some(entry);
            }
        }
        nearest.map(|entry| entry.line)
    }

    /// The entries of every `LocalVariableTable`.
    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable<'a>> + use<'a> {
        self.tables("LocalVariableTable", LocalVariable::read)
    }

    /// The entries of every `LocalVariableTypeTable`.
    pub fn local_variable_types(&self) -> impl Iterator<Item = LocalVariable<'a>> + use<'a> {
        self.tables("LocalVariableTypeTable", LocalVariable::read)
    }

    /// The frames for the type checker; `None` if the attribute is absent or, as on HotSpot, has no bytes.
    pub fn stack_map_table(&self) -> Option<StackMapTable<'a>> {
        self.file.decoder(self, "StackMapTable").filter(|d| !d.input.0.is_empty()).map(StackMapTable::new)
    }

    fn tables<T>(
        &self,
        name: &'static str,
        read: fn(&mut Decoder<'a>) -> Option<T>,
    ) -> impl Iterator<Item = T> + use<'a, T> {
        let pool = &self.file.pool;
        self.file
            .attributes(self)
            .filter(move |attribute| attribute.name == name)
            .flat_map(move |attribute| Decoder::new(pool, attribute.data).table(read))
    }
}

impl fmt::Debug for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Code")
            .field("max_stack", &self.max_stack)
            .field("max_locals", &self.max_locals)
            .field("bytecode", &self.bytecode)
            .field("handlers", &self.handlers())
            .finish_non_exhaustive()
    }
}
