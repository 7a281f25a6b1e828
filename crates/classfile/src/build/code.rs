//! The bytecode assembler.

use super::frames::Frames;
use super::{BuildError, List, PoolBuilder, Text, limits, put};
use crate::bytecode::{ARRAY_TYPES, FIRST_ARRAY_TYPE};
use crate::{BasicType, Kind, Opcode};

/// A position in one method's code, which may be used before it is bound.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Label(usize);

/// A branch offset that is filled in when all labels are bound.
#[derive(Debug)]
struct Fixup {
    target: Label,
    instruction: usize,
    operand: usize,
    is_wide: bool,
}

/// Assembles the body of a method. It computes `max_stack` and `max_locals` unless they are set, but no frames.
#[derive(Debug)]
pub struct CodeBuilder<'a> {
    pub(super) pool: &'a mut PoolBuilder,
    pub(super) frames: Frames,
    code: Vec<u8>,
    labels: Vec<Option<usize>>,
    fixups: Vec<Fixup>,
    handlers: Vec<([Label; 3], u16)>,
    variables: Vec<([Label; 2], [u16; 3])>,
    lines: List,
    attributes: List,
    max_stack: Option<u16>,
    max_locals: Option<u16>,
}

macro_rules! member_instructions {
    ($($name:ident: $opcode:ident $constant:ident,)*) => {$(
        #[doc = concat!("Emits [`Opcode::", stringify!($opcode), "`] with a [`PoolBuilder::", stringify!($constant), "`].")]
        pub fn $name(&mut self, class: impl Text, name: impl Text, descriptor: impl Text) -> &mut Self {
            let index = self.pool.$constant(class, name, descriptor);
            self.op_u16(Opcode::$opcode, index)
        }
    )*};
}

macro_rules! class_instructions {
    ($($name:ident: $opcode:ident,)*) => {$(
        #[doc = concat!("Emits [`Opcode::", stringify!($opcode), "`] with a [`PoolBuilder::class`].")]
        pub fn $name(&mut self, class: impl Text) -> &mut Self {
            let index = self.pool.class(class);
            self.op_u16(Opcode::$opcode, index)
        }
    )*};
}

impl<'a> CodeBuilder<'a> {
    pub(super) fn new(pool: &'a mut PoolBuilder) -> Self {
        Self {
            pool,
            frames: Frames::default(),
            code: Vec::with_capacity(64),
            labels: Vec::new(),
            fixups: Vec::new(),
            handlers: Vec::new(),
            variables: Vec::new(),
            lines: List::default(),
            attributes: List::default(),
            max_stack: None,
            max_locals: None,
        }
    }

    /// The constants of the class.
    pub fn pool(&mut self) -> &mut PoolBuilder {
        self.pool
    }

    /// How many bytes have been emitted.
    pub fn position(&self) -> usize {
        self.code.len()
    }

    /// Sets `max_stack`.
    pub fn max_stack(&mut self, slots: u16) -> &mut Self {
        self.max_stack = Some(slots);
        self
    }

    /// Sets `max_locals`.
    pub fn max_locals(&mut self, slots: u16) -> &mut Self {
        self.max_locals = Some(slots);
        self
    }

    /// Emits any bytes.
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.code.extend_from_slice(bytes);
        self
    }

    /// Emits an opcode.
    pub fn op(&mut self, opcode: Opcode) -> &mut Self {
        self.bytes(&[opcode as u8])
    }

    /// Emits several opcodes.
    pub fn ops(&mut self, opcodes: &[Opcode]) -> &mut Self {
        for &opcode in opcodes {
            self.op(opcode);
        }
        self
    }

    /// Emits an opcode and a two-byte operand.
    pub fn op_u16(&mut self, opcode: Opcode, operand: u16) -> &mut Self {
        self.op(opcode).bytes(&operand.to_be_bytes())
    }

    /// Pushes an `int` with the shortest instruction.
    pub fn int(&mut self, value: i32) -> &mut Self {
        match value {
            -1..=5 => self.bytes(&[(Opcode::Iconst0 as i32 + value) as u8]),
            -0x80..=0x7f => self.op(Opcode::Bipush).bytes(&[value as u8]),
            -0x8000..=0x7fff => self.op_u16(Opcode::Sipush, value as u16),
            _ => self.ldc(|pool| pool.int(value)),
        }
    }

    /// Pushes a `long` from the pool.
    pub fn long(&mut self, value: i64) -> &mut Self {
        self.ldc2(|pool| pool.long(value))
    }

    /// Pushes a `float` from the pool.
    pub fn float(&mut self, value: f32) -> &mut Self {
        self.ldc(|pool| pool.float(value))
    }

    /// Pushes a `double` from the pool.
    pub fn double(&mut self, value: f64) -> &mut Self {
        self.ldc2(|pool| pool.double(value))
    }

    /// Pushes a string.
    pub fn string(&mut self, text: impl Text) -> &mut Self {
        self.ldc(|pool| pool.string(text))
    }

    /// Emits `ldc` or `ldc_w`: `code.ldc(|pool| pool.class("T"))`.
    pub fn ldc(&mut self, constant: impl FnOnce(&mut PoolBuilder) -> u16) -> &mut Self {
        match constant(self.pool) {
            index @ 0..=0xff => self.op(Opcode::Ldc).bytes(&[index as u8]),
            index => self.op_u16(Opcode::LdcW, index),
        }
    }

    /// Emits `ldc2_w`.
    pub fn ldc2(&mut self, constant: impl FnOnce(&mut PoolBuilder) -> u16) -> &mut Self {
        let index = constant(self.pool);
        self.op_u16(Opcode::Ldc2W, index)
    }

    /// Pushes a local variable with the shortest instruction.
    pub fn load(&mut self, kind: Kind, slot: u16) -> &mut Self {
        self.local(Opcode::Iload, Opcode::Iload0, kind, slot)
    }

    /// Pops into a local variable with the shortest instruction.
    pub fn store(&mut self, kind: Kind, slot: u16) -> &mut Self {
        self.local(Opcode::Istore, Opcode::Istore0, kind, slot)
    }

    /// Emits a load or a store. The opcodes of each family are in the order of [`Kind`].
    fn local(&mut self, first: Opcode, first_short: Opcode, kind: Kind, slot: u16) -> &mut Self {
        match slot {
            0..=3 => self.bytes(&[first_short as u8 + 4 * kind as u8 + slot as u8]),
            _ => self.with_slot(first as u8 + kind as u8, slot),
        }
    }

    fn with_slot(&mut self, opcode: u8, slot: u16) -> &mut Self {
        match slot.to_be_bytes() {
            [0, low] => self.bytes(&[opcode, low]),
            [high, low] => self.op(Opcode::Wide).bytes(&[opcode, high, low]),
        }
    }

    /// Emits `iinc`.
    pub fn increment(&mut self, slot: u16, amount: i16) -> &mut Self {
        match (u8::try_from(slot), i8::try_from(amount)) {
            (Ok(slot), Ok(amount)) => self.op(Opcode::Iinc).bytes(&[slot, amount.cast_unsigned()]),
            _ => self.op(Opcode::Wide).op_u16(Opcode::Iinc, slot).bytes(&amount.to_be_bytes()),
        }
    }

    /// Emits `ret`, which ends a subroutine.
    pub fn ret(&mut self, slot: u16) -> &mut Self {
        self.with_slot(Opcode::Ret as u8, slot)
    }

    /// Returns a value of `kind` from the method, or nothing.
    pub fn return_kind(&mut self, kind: Option<Kind>) -> &mut Self {
        self.bytes(&[kind.map_or(Opcode::Return as u8, |kind| Opcode::Ireturn as u8 + kind as u8)])
    }

    member_instructions! {
        get_static: Getstatic field,
        put_static: Putstatic field,
        get_field: Getfield field,
        put_field: Putfield field,
        invoke_virtual: Invokevirtual method,
        invoke_special: Invokespecial method,
        invoke_static: Invokestatic method,
        invoke_special_interface: Invokespecial interface_method,
        invoke_static_interface: Invokestatic interface_method,
    }

    /// Emits `invokeinterface`.
    pub fn invoke_interface(&mut self, class: impl Text, name: impl Text, descriptor: impl Text) -> &mut Self {
        let index = self.pool.interface_method(class, name, descriptor);
        let count = self.pool.fit(self.pool.slots(index).parameters + 1, "the number of arguments");
        self.op_u16(Opcode::Invokeinterface, index).bytes(&[count, 0])
    }

    /// Emits `invokedynamic`, given a number from [`PoolBuilder::bootstrap_method`].
    pub fn invoke_dynamic(&mut self, bootstrap: u16, name: impl Text, descriptor: impl Text) -> &mut Self {
        let index = self.pool.invoke_dynamic(bootstrap, name, descriptor);
        self.op_u16(Opcode::Invokedynamic, index).bytes(&[0, 0])
    }

    class_instructions! {
        new_object: New,
        new_ref_array: Anewarray,
        check_cast: Checkcast,
        instance_of: Instanceof,
    }

    /// Emits `newarray`. A type that is not primitive gets the invalid code zero.
    pub fn new_array(&mut self, element: BasicType) -> &mut Self {
        let code = ARRAY_TYPES.iter().position(|&known| known == element).map_or(0, |n| n as u8 + FIRST_ARRAY_TYPE);
        self.op(Opcode::Newarray).bytes(&[code])
    }

    /// Emits `multianewarray`.
    pub fn new_multi_array(&mut self, descriptor: impl Text, dimensions: u8) -> &mut Self {
        let index = self.pool.class(descriptor);
        self.op_u16(Opcode::Multianewarray, index).bytes(&[dimensions])
    }

    /// Makes a label to bind later.
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// Makes several labels: `let [head, exit] = code.labels();`.
    pub fn labels<const N: usize>(&mut self) -> [Label; N] {
        std::array::from_fn(|_| self.label())
    }

    /// Binds a label to the current position.
    pub fn bind(&mut self, label: Label) -> &mut Self {
        self.bind_at(label, self.position())
    }

    /// Binds a label to any position, such as the middle of an instruction.
    pub fn bind_at(&mut self, label: Label, position: usize) -> &mut Self {
        match self.labels.get_mut(label.0) {
            Some(bound) => *bound = Some(position),
            None => self.pool.fail(BuildError::UnboundLabel),
        }
        self
    }

    /// Makes a label that is bound to the current position.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Emits a conditional branch, `goto`, `jsr`, or the wide form of one of the last two.
    pub fn branch(&mut self, opcode: Opcode, target: Label) -> &mut Self {
        let instruction = self.position();
        self.op(opcode).offset(instruction, target, matches!(opcode, Opcode::GotoW | Opcode::JsrW))
    }

    /// Emits `goto`.
    pub fn goto(&mut self, target: Label) -> &mut Self {
        self.branch(Opcode::Goto, target)
    }

    /// Emits `tableswitch` for the keys from `low` on.
    pub fn table_switch(&mut self, low: i32, targets: &[Label], default: Label) -> &mut Self {
        let instruction = self.switch(Opcode::Tableswitch, default);
        let high = low.wrapping_add(targets.len() as i32).wrapping_sub(1);
        self.bytes(&low.to_be_bytes()).bytes(&high.to_be_bytes());
        for &target in targets {
            self.offset(instruction, target, true);
        }
        self
    }

    /// Emits `lookupswitch` with the cases in the given order, which is valid if the keys ascend.
    pub fn lookup_switch(&mut self, cases: &[(i32, Label)], default: Label) -> &mut Self {
        let instruction = self.switch(Opcode::Lookupswitch, default);
        self.bytes(&(cases.len() as u32).to_be_bytes());
        for &(key, target) in cases {
            self.bytes(&key.to_be_bytes()).offset(instruction, target, true);
        }
        self
    }

    fn switch(&mut self, opcode: Opcode, default: Label) -> usize {
        let instruction = self.position();
        self.op(opcode).bytes(&[0; 3][instruction % 4..]).offset(instruction, default, true);
        instruction
    }

    fn offset(&mut self, instruction: usize, target: Label, is_wide: bool) -> &mut Self {
        self.fixups.push(Fixup { target, instruction, operand: self.position(), is_wide });
        self.bytes(if is_wide { &[0; 4] } else { &[0; 2] })
    }

    /// Adds an entry to the exception table. Without a class it catches everything.
    pub fn handler(&mut self, start: Label, end: Label, handler: Label, class: Option<&str>) -> &mut Self {
        self.handlers.push(([start, end, handler], class.map_or(0, |class| self.pool.class(class))));
        self
    }

    /// Records that a source line starts here.
    pub fn line(&mut self, line: u16) -> &mut Self {
        self.lines.push([self.pool.fit(self.code.len(), "a position in the code"), line]);
        self
    }

    /// Adds an entry to `LocalVariableTable`.
    pub fn local_variable(
        &mut self,
        slot: u16,
        name: impl Text,
        descriptor: impl Text,
        start: Label,
        end: Label,
    ) -> &mut Self {
        self.variables.push(([start, end], [self.pool.utf8(name), self.pool.utf8(descriptor), slot]));
        self
    }

    /// Adds an attribute to the `Code` attribute from its contents.
    pub fn attribute(&mut self, name: impl Text, data: &[u8]) -> &mut Self {
        self.attributes.attribute(self.pool, name, data);
        self
    }

    pub(super) fn resolve(&mut self, label: Label) -> u16 {
        let Some(&Some(position)) = self.labels.get(label.0) else {
            self.pool.fail(BuildError::UnboundLabel);
            return 0;
        };
        self.pool.fit(position, "a position in the code")
    }

    fn patch_branches(&mut self) {
        for Fixup { target, instruction, operand, is_wide } in std::mem::take(&mut self.fixups) {
            let offset = i32::from(self.resolve(target)).wrapping_sub(instruction as i32);
            if is_wide {
                self.code[operand..][..4].copy_from_slice(&offset.to_be_bytes());
            } else {
                let offset: i16 = self.pool.fit(offset, "the offset of a branch");
                self.code[operand..][..2].copy_from_slice(&offset.to_be_bytes());
            }
        }
    }

    /// The contents of the `Code` attribute.
    pub(super) fn finish(mut self, argument_slots: usize) -> Vec<u8> {
        self.patch_branches();
        let mut handlers = List::default();
        let mut entry_points = Vec::new();
        let mut variables = List::default();
        for (labels, class) in std::mem::take(&mut self.handlers) {
            let [start, end, handler] = labels.map(|label| self.resolve(label));
            handlers.push([start, end, handler, class]);
            entry_points.push(handler);
        }
        for (labels, [name, descriptor, slot]) in std::mem::take(&mut self.variables) {
            let [start, end] = labels.map(|label| self.resolve(label));
            variables.push([start, end.wrapping_sub(start), name, descriptor, slot]);
        }
        let frames = self.finish_frames();
        let Self { pool, code, mut attributes, .. } = self;
        attributes.table_attribute(pool, "LineNumberTable", &self.lines);
        attributes.table_attribute(pool, "LocalVariableTable", &variables);
        attributes.table_attribute(pool, "StackMapTable", &frames);

        let max_stack =
            self.max_stack.unwrap_or_else(|| pool.fit(limits::max_stack(&code, &entry_points, pool), "max_stack"));
        let max_locals =
            self.max_locals.unwrap_or_else(|| pool.fit(limits::max_locals(&code).max(argument_slots), "max_locals"));
        let mut out = Vec::with_capacity(12 + code.len() + handlers.bytes.len() + attributes.bytes.len());
        put(&mut out, [max_stack, max_locals]);
        out.extend(pool.fit::<_, u32>(code.len(), "the length of the code").to_be_bytes());
        out.extend(code);
        handlers.write(pool, &mut out);
        attributes.write(pool, &mut out);
        out
    }
}
