//! Linked calls.
//!
//! A call copies its arguments into the callee's frame, so that most need no instruction of their own. Its words:
//!
//! | Word | Holds |
//! |---|---|
//! | 1 | the distance to the callee's frame; the result's register; arguments 0 and 1 |
//! | 2 | the target: an entry, a trivial callee's operand, or the offsets behind a method handle |
//! | 3 | the class id that the target is for, or the register of a method handle's member; arguments 2 and 3 |
//! | 4 | a [`Selector`], or the class that is being initialized |
//! | 5… | with more than four arguments: their number, and the rest of them |

use std::sync::atomic::Ordering::Acquire;

use ijen_runtime::{ClassId, HandleLayout, RawRef};

use super::arrays::Loaded;
use super::control::return_unless_faulted;
use super::operands::{Stored, operation};
use super::{Continuation, Dispatch, Exit, Ip, Machine, Object, SlowPath};
use crate::execute::slow;
use crate::frames::{Fp, Position};
use ijen_regcode::Register;

pub(crate) const INLINE_ARGUMENTS: usize = 4;
/// Stands for any number of arguments above [`INLINE_ARGUMENTS`].
pub(crate) const MANY: usize = INLINE_ARGUMENTS + 1;
/// The indexes of the words in the table above.
pub(crate) const TARGET: usize = 2;
pub(crate) const GUARD: usize = 3;
/// Until a call is linked with a class id, that part of word 3 holds this mark and the number of arguments.
pub(crate) const UNLINKED: u32 = 1 << 31;
pub(crate) const EXTRA: usize = 4;
const WORDS: usize = 5;
/// The length of [`TryIntrinsic`], in words.
pub(crate) const INTRINSIC_WORDS: usize = 3;

/// A call instruction.
#[derive(Clone, Copy)]
pub(crate) struct Call(pub Ip);

impl Call {
    #[inline(always)]
    pub fn argument(self, index: usize) -> Register {
        Register(match index {
            0 | 1 => self.0.field(2 + index),
            2 | 3 => self.0.read(4 * GUARD + index),
            _ => self.0.read(4 * WORDS + 1 + index - INLINE_ARGUMENTS),
        })
    }

    #[inline(always)]
    pub fn result(self) -> Register {
        self.0.register(1)
    }

    #[inline(always)]
    pub fn guard(self) -> ClassId {
        ClassId(self.0.read(2 * GUARD))
    }

    /// The class in the inline cache of a call that has cached its callee.
    pub fn cached_receiver(self) -> Option<ClassId> {
        Some(self.guard()).filter(|class| class.0 != 0 && class.0 & UNLINKED == 0)
    }

    #[inline(always)]
    pub fn callee_frame(self, fp: Fp) -> Fp {
        fp.above(self.0.field(0))
    }

    /// The instruction after a call with this many arguments.
    #[inline(always)]
    pub fn next(self, count: usize) -> Ip {
        self.0.forward(if count > INLINE_ARGUMENTS { WORDS + count / 4 } else { WORDS })
    }

    #[inline(always)]
    fn count<const N: usize>(self) -> usize {
        if N == MANY { self.0.read::<u16>(4 * WORDS).into() } else { N }
    }

    #[inline(always)]
    pub fn copy_arguments(self, from: Fp, to: Fp, count: usize) {
        for index in 0..count.min(INLINE_ARGUMENTS) {
            to.set(Register(index as u16), from.get(self.argument(index)));
        }
        for index in INLINE_ARGUMENTS..count {
            // Keeps the loop short: it is rarely long enough to repay unrolling.
            std::hint::black_box(());
            to.set(Register(index as u16), from.get(self.argument(index)));
        }
    }
}

/// The vtable or itable slot in which a polymorphic call finds its callee.
#[derive(Clone, Copy)]
pub(crate) struct Selector {
    /// The interface that the receiver must implement, or 0.
    pub named: ClassId,
    /// The interface that declares the method, or 0 for a class.
    pub declaring: ClassId,
    pub slot: u32,
}

impl Selector {
    const ID_BITS: u32 = ijen_runtime::MAX_CLASSES.ilog2();

    pub fn pack(self) -> u64 {
        (u64::from(self.slot) << Self::ID_BITS | u64::from(self.named.0)) << Self::ID_BITS | u64::from(self.declaring.0)
    }

    #[inline(always)]
    fn unpack(word: u64) -> Self {
        let id = |shift| ClassId((word >> shift) as u32 % ijen_runtime::MAX_CLASSES);
        Self { named: id(Self::ID_BITS), declaring: id(0), slot: (word >> (2 * Self::ID_BITS)) as u32 }
    }
}

/// The target word of a method handle call: three field offsets.
pub(crate) fn pack_layout(layout: HandleLayout) -> u64 {
    u64::from(layout.form) | u64::from(layout.entry) << 16 | u64::from(layout.target) << 32
}

#[inline(always)]
fn receiver(m: Machine) -> Option<Object> {
    m.object(m.fp.get(Call(m.ip).argument(0)).get())
}

/// A check that the cached target in word 2 is the right one. If it fails, the slow path makes the call or throws.
pub(crate) trait Guard: 'static {
    fn passes(m: Machine) -> bool;
}

pub(crate) struct Always;
pub(crate) struct NotNull;
pub(crate) struct SameClass;
/// Passes while a static method's class is being initialized by this thread (JVMS §5.5).
pub(crate) struct Initializing;

impl Guard for Always {
    #[inline(always)]
    fn passes(_: Machine) -> bool {
        true
    }
}

impl Guard for NotNull {
    #[inline(always)]
    fn passes(m: Machine) -> bool {
        receiver(m).is_some()
    }
}

impl Guard for SameClass {
    #[inline(always)]
    fn passes(m: Machine) -> bool {
        receiver(m).is_some_and(|receiver| receiver.class_id() == Call(m.ip).guard())
    }
}

impl Guard for Initializing {
    #[inline(always)]
    fn passes(m: Machine) -> bool {
        m.ip.class(EXTRA).is_being_initialized_by(m.context().id())
    }
}

/// A way to find the callee's entry; `None` leaves the call to the slow path.
pub(crate) trait Lookup: 'static {
    fn find(m: Machine) -> Option<Ip>;
}

impl<G: Guard> Lookup for G {
    #[inline(always)]
    fn find(m: Machine) -> Option<Ip> {
        G::passes(m).then(|| m.ip.target(TARGET))
    }
}

pub(crate) struct Vtable;
/// An itable lookup. With `CHECKED`, the call names an interface other than the one that declares the method.
pub(crate) struct Itable<const CHECKED: bool>;
/// The lookup of `invokeBasic`.
pub(crate) struct HandleForm;
/// The lookup of `linkToStatic` and `linkToSpecial`, or if `SELECTS`, of `linkToVirtual` and `linkToInterface`.
pub(crate) struct HandleMember<const HAS_RECEIVER: bool, const SELECTS: bool>;

impl Lookup for Vtable {
    #[inline(always)]
    fn find(m: Machine) -> Option<Ip> {
        m.selected(receiver(m)?, Selector::unpack(m.ip.word(EXTRA)).slot as usize)
    }
}

impl<const CHECKED: bool> Lookup for Itable<CHECKED> {
    #[inline(always)]
    fn find(m: Machine) -> Option<Ip> {
        let receiver = receiver(m)?;
        let selector = Selector::unpack(m.ip.word(EXTRA));
        let class = m.entry(receiver);
        if CHECKED {
            class.itable(selector.named)?;
        }
        let start = if CHECKED && selector.declaring.0 == 0 { 0 } else { class.itable(selector.declaring)? };
        Ip::new(Machine::table_of(class, (start + selector.slot) as usize).load(Acquire))
    }
}

#[inline(always)]
fn member_method(m: Machine, member: RawRef) -> Option<ijen_runtime::MethodRef> {
    let id = m.object(member)?.get::<u64>(m.ip.read::<u16>(4 * TARGET + 2).into());
    (id != 0).then(|| m.method(id))
}

impl Lookup for HandleForm {
    #[inline(always)]
    fn find(m: Machine) -> Option<Ip> {
        let follow = |object: Object, field: usize| RawRef(object.get(m.ip.read::<u16>(4 * TARGET + field).into()));
        let form = m.object(follow(receiver(m)?, 0))?;
        Ip::new(member_method(m, follow(form, 1))?.entry())
    }
}

impl<const HAS_RECEIVER: bool, const SELECTS: bool> Lookup for HandleMember<HAS_RECEIVER, SELECTS> {
    #[inline(always)]
    fn find(m: Machine) -> Option<Ip> {
        let method = member_method(m, m.fp.get(Register(Call(m.ip).guard().0 as u16)).get())?;
        if HAS_RECEIVER {
            let receiver = receiver(m)?;
            if SELECTS && let Some(slot) = method.table_slot() {
                let declaring = method.class();
                let start = if declaring.is_interface() { m.entry(receiver).itable(declaring.id())? } else { 0 };
                return m.selected(receiver, (start + slot) as usize);
            }
        }
        Ip::new(method.entry())
    }
}

/// Opens the callee's frame, which has its arguments, and continues `skip` words into its code.
#[inline(always)]
fn enter<const N: usize>(m: Machine, entry: Ip, skip: usize) -> Exit {
    let call = Call(m.ip);
    let fp = call.callee_frame(m.fp);
    fp.open(entry, call.next(call.count::<N>()), m.ip.word(1));
    let m = Machine { ip: entry.forward(skip), fp, ..m };
    if skip == 0 { m.enter(entry.entry_handler()) } else { Dispatch::run(m) }
}

/// Fills the callee's frame with the arguments, unless the thread must poll or the stack is full.
#[inline(always)]
fn pass_arguments<const N: usize>(m: Machine) -> Result<Fp, SlowPath> {
    let call = Call(m.ip);
    let fp = call.callee_frame(m.fp);
    if m.context().must_poll(fp.address()) {
        return Err(slow::poll_or_overflow);
    }
    call.copy_arguments(m.fp, fp, call.count::<N>());
    Ok(fp)
}

operation!(Invoke<L: Lookup; const N: usize>, |m, K| {
    let Some(entry) = L::find(m) else { return m.slow_with(slow::call, Call(m.ip).count::<N>() as u64) };
    if m.is_sample_due() {
        return m.slow_with(slow::poll_at_call, entry.address() as u64);
    }
    match pass_arguments::<N>(m) {
        Ok(_) => enter::<N>(m, entry, 0),
        Err(path) => m.slow_with(path, Call(m.ip).count::<N>() as u64),
    }
});

operation!(
    /// A call of a method that starts with [`TryIntrinsic`], which opens a frame only if the intrinsic declines.
    InvokeIntrinsic<G: Guard; const N: usize>,
    |m, K| {
        let call = Call(m.ip);
        let Some(entry) = G::find(m) else { return m.slow_with(slow::call, call.count::<N>() as u64) };
        // A crash report needs the position, and `Unsafe` can cause a crash.
        Position { ip: m.ip, fp: m.fp }.publish(m.context());
        // SAFETY: the intrinsic is the callee's, whose arguments have just been passed.
        match pass_arguments::<N>(m).map(|fp| unsafe { entry.intrinsic(2)(m.context(), fp.args()) }.get()) {
            Ok(Some(_)) if m.context().has_fault() => m.slow(slow::page_fault),
            Ok(Some(result)) => K::run(m.produce_any(call.result(), result).at(call.next(call.count::<N>()))),
            Ok(None) => enter::<N>(m.without_accumulators(), m.ip.target(TARGET), INTRINSIC_WORDS),
            Err(path) => m.slow_with(path, call.count::<N>() as u64),
        }
    }
);

operation!(
    /// The first instruction of a method that has an intrinsic, which is in word 2.
    TryIntrinsic,
    // SAFETY: the intrinsic is that of the frame's method, which has not started yet.
    |m, K| match unsafe { m.ip.intrinsic(2)(m.context(), m.fp.args()) }.get() {
        Some(result) => return_unless_faulted(m, result),
        None => K::run(m.without_accumulators().advance(INTRINSIC_WORDS)),
    }
);

operation!(
    /// A call of a method that only returns a field of its receiver, whose offset is the target.
    InvokeGetter<G: Guard, T: Loaded>,
    |m, K| match receiver(m).filter(|_| G::passes(m)) {
        Some(object) => K::run(m.produce_in(Call(m.ip).result(), object.get::<T>(m.ip.word(TARGET) as usize)).advance(WORDS)),
        None => m.slow_with(slow::call, 1),
    }
);

operation!(
    /// A call of a method that only stores its argument in a field of its receiver.
    InvokeSetter<G: Guard, T: Stored>,
    |m, K| match receiver(m).filter(|_| G::passes(m)) {
        Some(object) => {
            m.fp.get(Call(m.ip).argument(1)).get::<T>().store::<K>(m.advance(WORDS), object, m.ip.word(TARGET) as usize)
        }
        None => m.slow_with(slow::call, 2),
    }
);

operation!(
    /// A call of a method that only returns the constant in the target, or nothing.
    InvokeConstant<G: Guard; const N: usize>,
    |m, K| {
        let call = Call(m.ip);
        if !G::passes(m) {
            return m.slow_with(slow::call, call.count::<N>() as u64);
        }
        K::run(m.produce_any(call.result(), ijen_runtime::Slot(m.ip.word(TARGET))).at(call.next(call.count::<N>())))
    }
);
