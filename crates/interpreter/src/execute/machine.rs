//! The state that handlers pass on in processor registers, and their unchecked access to code and objects.
//!
//! A [`Machine`] exists only while a thread runs code that `encode` made from a verified method. Every `unsafe` block
//! here rests on that: an instruction has the words that its handler reads, a value has the type that the handler takes
//! it for, and no collection happens between one slow path and the next.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use ijen_heap::Primitive;
use ijen_heap::layout::{ARRAY_DATA, ARRAY_LENGTH, CLASS_SHIFT, UNIT};
use ijen_runtime::{Class, ClassEntry, ClassId, Context, Intrinsic, MethodId, MethodRef, RawRef, Root, Slot};

use super::operands::Word;
use super::{Continuation, Dispatch, Exit, Handler};
use crate::code::{CODE_WORD, COMPILED_WORD, Code, ENTRY, ENTRY_HANDLER_WORD};
use crate::frames::Fp;
use ijen_regcode::Register;

/// The address of an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Ip(NonNull<u64>);

impl Ip {
    #[inline(always)]
    pub fn new(address: *const u64) -> Option<Self> {
        NonNull::new(address.cast_mut()).map(Self)
    }

    pub fn of<T>(words: &[T]) -> Self {
        Self(NonNull::from(words).cast())
    }

    #[inline(always)]
    pub fn address(self) -> *const u64 {
        self.0.as_ptr()
    }

    #[inline(always)]
    pub fn forward(self, words: usize) -> Self {
        // SAFETY: see the module.
        Self(unsafe { self.0.add(words) })
    }

    /// The last word of the previous instruction.
    #[inline(always)]
    pub fn back(self) -> Self {
        // SAFETY: it is used only on the instruction after a call.
        Self(unsafe { self.0.sub(1) })
    }

    #[inline(always)]
    pub fn handler(self) -> Handler {
        // SAFETY: an instruction starts with a handler's address.
        unsafe { std::mem::transmute::<u64, Handler>(AtomicU64::from_ptr(self.0.as_ptr()).load(Acquire)) }
    }

    #[inline(always)]
    fn before_entry(self, word: usize) -> Self {
        // SAFETY: it is used only on a method's entry, which these words precede.
        Self(unsafe { self.0.sub(ENTRY - word) })
    }

    /// For a method's entry, the handler that calls dispatch to.
    #[inline(always)]
    pub fn entry_handler(self) -> Handler {
        self.before_entry(ENTRY_HANDLER_WORD).handler()
    }

    /// For a method's entry, the address that compiled code calls to run it.
    #[inline(always)]
    pub fn compiled_entry(self) -> usize {
        self.before_entry(COMPILED_WORD).handler() as usize
    }

    /// For a method's entry, its code.
    #[inline(always)]
    pub fn code<'a>(self) -> &'a Code {
        self.before_entry(CODE_WORD).read(0)
    }

    /// The operand at this many `T`s from the start of the instruction.
    #[inline(always)]
    pub fn read<T: Copy>(self, index: usize) -> T {
        // SAFETY: see the module. Operands are set before the handler that reads them is installed.
        unsafe { self.0.cast::<T>().add(index).read() }
    }

    #[inline(always)]
    pub fn word(self, index: usize) -> u64 {
        self.read(index)
    }

    #[inline(always)]
    pub fn field(self, index: usize) -> u16 {
        self.read(4 + index)
    }

    #[inline(always)]
    pub fn register(self, field: usize) -> Register {
        Register(self.field(field))
    }

    /// The 32-bit operand.
    #[inline(always)]
    pub fn operand(self) -> u32 {
        self.read(3)
    }

    #[inline(always)]
    pub fn target(self, word: usize) -> Self {
        self.read(word)
    }

    #[inline(always)]
    pub fn root<'a>(self, word: usize) -> &'a Root {
        self.read(word)
    }

    #[inline(always)]
    pub fn class<'a>(self, word: usize) -> &'a Class {
        self.read(word)
    }

    #[inline(always)]
    pub fn intrinsic(self, word: usize) -> Intrinsic {
        self.read(word)
    }
}

/// The arguments of every handler.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Machine {
    pub ip: Ip,
    pub fp: Fp,
    /// This and the next two are the accumulators. The one for its type holds a copy of the last result.
    pub integer: u64,
    pub double: f64,
    pub float: f32,
    pub(super) heap: *mut u8,
    pub(super) context: NonNull<Context>,
}

/// The address of an object, which is valid until the next slow path.
#[derive(Clone, Copy)]
pub(crate) struct Object {
    pub raw: RawRef,
    address: *mut u8,
}

impl Machine {
    #[inline(always)]
    pub fn context<'a>(self) -> &'a Context {
        // SAFETY: the thread outlives its machine.
        unsafe { self.context.as_ref() }
    }

    #[inline(always)]
    pub fn advance(self, words: usize) -> Self {
        Self { ip: self.ip.forward(words), ..self }
    }

    #[inline(always)]
    pub fn at(self, ip: Ip) -> Self {
        Self { ip, ..self }
    }

    /// Writes the instruction's result to the register in field 0.
    #[inline(always)]
    pub fn produce<T: Word>(self, value: T) -> Self {
        self.produce_in(self.ip.register(0), value)
    }

    #[inline(always)]
    pub fn produce_in<T: Word>(mut self, register: Register, value: T) -> Self {
        self.fp.set(register, value.to_slot());
        value.accumulate(&mut self);
        self
    }

    /// Writes a result of unknown type.
    #[inline(always)]
    pub fn produce_any(self, register: Register, value: Slot) -> Self {
        self.fp.set(register, value);
        Self { integer: value.0, double: value.get(), float: value.get(), ..self }
    }

    /// Clears the accumulators, so that they need not be saved across a call of a Rust function.
    #[inline(always)]
    pub fn without_accumulators(self) -> Self {
        Self { integer: 0, double: 0.0, float: 0.0, ..self }
    }

    #[inline(always)]
    pub fn must_poll(self) -> bool {
        self.context().must_poll(self.fp.address())
    }

    /// Counts a call or a loop iteration, and returns whether it is to be sampled.
    #[inline(always)]
    pub fn is_sample_due(self) -> bool {
        let sample_countdown = &self.context().sample_countdown;
        sample_countdown.set(sample_countdown.get().wrapping_sub(1));
        sample_countdown.get() < 0
    }

    #[inline(always)]
    pub fn object(self, raw: RawRef) -> Option<Object> {
        (!raw.is_null()).then(|| self.known_object(raw))
    }

    /// An object that is known not to be null.
    #[inline(always)]
    pub fn known_object(self, raw: RawRef) -> Object {
        Object { raw, address: self.heap.wrapping_add(raw.0 as usize * UNIT) }
    }

    #[inline(always)]
    pub fn entry<'a>(self, object: Object) -> &'a ClassEntry {
        // SAFETY: a live object keeps its class alive.
        unsafe { self.context().entries().get(object.class_id()) }
    }

    /// Whether an object is an instance of a resolved class; `None` if that takes a slow path.
    #[inline(always)]
    pub fn is_instance(self, object: Object, class: ClassId) -> Option<bool> {
        // SAFETY: the object keeps the one class alive, and the class that resolved it the other.
        unsafe { self.context().entries().quick_subtype(object.class_id(), class) }
    }

    /// The entry in a slot of the object's vtable or itables, once a call has selected it.
    #[inline(always)]
    pub fn selected(self, object: Object, index: usize) -> Option<Ip> {
        Ip::new(self.table(object, index).load(Acquire))
    }

    #[inline(always)]
    pub fn table<'a>(self, object: Object, index: usize) -> &'a AtomicPtr<u64> {
        Self::table_of(self.entry(object), index)
    }

    #[inline(always)]
    pub fn table_of(class: &ClassEntry, index: usize) -> &AtomicPtr<u64> {
        // SAFETY: see the module: the receiver is an instance of the class that declares the method.
        unsafe { class.table(index) }
    }

    /// The method that a member of a method handle names, which the member keeps alive.
    #[inline(always)]
    pub fn method(self, id: u64) -> MethodRef {
        // SAFETY: the library stores only ids of methods there.
        unsafe { self.context().method(MethodId(id)) }
    }

    #[inline(always)]
    pub fn allocate(self, class: ClassId, units: u32, length: Option<u32>) -> Option<RawRef> {
        // SAFETY: linking took the size from the class.
        unsafe { self.context().try_allocate(class, units, length) }
    }

    /// Runs the collector's write barrier after the store of a reference, and continues with `K`.
    #[inline(always)]
    pub fn write_barrier<K: Continuation>(self, holder: Object, offset: usize, value: RawRef) -> Exit {
        if self.context().must_remember(holder.raw, value) {
            std::hint::cold_path();
            return Self { integer: holder.address as u64 + offset as u64, ..self }.enter(remember);
        }
        K::run(self)
    }
}

/// The barrier's slow path, out of line so that stores need few registers. `slot` is the address that was written.
#[inline(never)]
extern "C" fn remember(
    ip: Ip,
    fp: Fp,
    slot: u64,
    heap: *mut u8,
    context: NonNull<Context>,
    double: f64,
    float: f32,
) -> Exit {
    let m = Machine { ip, fp, integer: 0, double, float, heap, context };
    // SAFETY: `write_barrier` has found that it is a slot of an old object.
    unsafe { m.context().heap().remember(slot as *mut u32) };
    Dispatch::run(m)
}

impl Object {
    #[inline(always)]
    pub fn get<T: Primitive>(self, offset: usize) -> T {
        // SAFETY: see the module. The offset is a linked field's, or a checked element's.
        unsafe { T::load(self.address.add(offset)) }
    }

    #[inline(always)]
    pub fn set<T: Primitive>(self, offset: usize, value: T) {
        // SAFETY: as in `get`.
        unsafe { value.store(self.address.add(offset)) }
    }

    #[inline(always)]
    pub fn class_id(self) -> ClassId {
        // SAFETY: every object starts with its header.
        ClassId(unsafe { std::sync::atomic::AtomicU32::from_ptr(self.address.cast()) }.load(Relaxed) >> CLASS_SHIFT)
    }

    #[inline(always)]
    pub fn length(self) -> u32 {
        // SAFETY: see the module: it is an array, whose length never changes.
        unsafe { self.address.add(ARRAY_LENGTH).cast::<u32>().read() }
    }

    /// The offset of an element of `size` bytes; `None` if the index is out of bounds.
    #[inline(always)]
    pub fn element(self, index: i32, size: usize) -> Option<usize> {
        (index.cast_unsigned() < self.length()).then(|| ARRAY_DATA + index.cast_unsigned() as usize * size)
    }
}
