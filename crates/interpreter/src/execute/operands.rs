//! The types of values, and the locations that they are read from.

use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::fence;

use ijen_heap::Primitive;
use ijen_runtime::{RawRef, Slot, SlotValue};

use super::{Continuation, Exit, Machine, Object};

/// A type that instructions compute with.
pub(crate) trait Word: SlotValue + 'static {
    fn accumulated(m: &Machine) -> Self;
    fn accumulate(self, m: &mut Machine);
}

macro_rules! words {
    ($($integer:ty),*; $($float:ty: $accumulator:ident),*) => {
        $(impl Word for $integer {
            #[inline(always)]
            fn accumulated(m: &Machine) -> Self {
                Slot(m.integer).get()
            }

            #[inline(always)]
            fn accumulate(self, m: &mut Machine) {
                m.integer = self.to_slot().0;
            }
        })*
        $(impl Word for $float {
            #[inline(always)]
            fn accumulated(m: &Machine) -> Self {
                m.$accumulator
            }

            #[inline(always)]
            fn accumulate(self, m: &mut Machine) {
                m.$accumulator = self;
            }
        })*
    };
}

words!(bool, i8, u16, i16, i32, i64, RawRef; f32: float, f64: double);

/// A type that fields and arrays hold. A store continues with `K`; `m` is at the next instruction already.
pub(crate) trait Stored: Word {
    fn write(self, holder: Object, offset: usize);

    #[inline(always)]
    fn barrier<K: Continuation>(self, m: Machine, _holder: Object, _offset: usize) -> Exit {
        K::run(m)
    }

    #[inline(always)]
    fn store<K: Continuation>(self, m: Machine, holder: Object, offset: usize) -> Exit {
        self.write(holder, offset);
        self.barrier::<K>(m, holder, offset)
    }

    #[inline(always)]
    fn store_volatile<K: Continuation>(self, m: Machine, holder: Object, offset: usize) -> Exit {
        fence(Release);
        self.write(holder, offset);
        fence(SeqCst);
        self.barrier::<K>(m, holder, offset)
    }
}

impl<T: Word + Primitive> Stored for T {
    #[inline(always)]
    fn write(self, holder: Object, offset: usize) {
        holder.set(offset, self);
    }
}

/// A reference that is being stored, which needs the barrier. One that is only read or compared is an `i32`.
#[derive(Clone, Copy)]
pub(crate) struct Reference(pub RawRef);

impl SlotValue for Reference {
    #[inline(always)]
    fn from_slot(slot: Slot) -> Self {
        Self(slot.get())
    }

    #[inline(always)]
    fn to_slot(self) -> Slot {
        self.0.to_slot()
    }
}

words!(Reference;);

impl Stored for Reference {
    #[inline(always)]
    fn write(self, holder: Object, offset: usize) {
        // JLS §17.5: whoever sees the reference sees the object's final fields. It costs nothing on x86-64.
        fence(Release);
        holder.set(offset, self.0.0);
    }

    #[inline(always)]
    fn barrier<K: Continuation>(self, m: Machine, holder: Object, offset: usize) -> Exit {
        m.write_barrier::<K>(holder, offset, self.0)
    }
}

/// Where an operand is, as a type, so that each location gets a handler of its own.
pub(crate) trait Location: 'static {
    const IS_CONSTANT: bool = false;

    /// Reads the operand that `field` describes, in an instruction of `length` words without its constant.
    fn read<T: Word>(m: Machine, field: usize, length: usize) -> T;

    /// The words that the operand adds to its instruction.
    #[inline(always)]
    fn words<T>() -> usize {
        usize::from(Self::IS_CONSTANT && size_of::<T>() == 8)
    }
}

pub(crate) struct InFrame;
pub(crate) struct InAccumulator;
/// The 32-bit operand, or for a 64-bit type a last word.
pub(crate) struct Constant;
/// A 16-bit constant in the operand's own field.
pub(crate) struct SmallConstant;

impl Location for InFrame {
    #[inline(always)]
    fn read<T: Word>(m: Machine, field: usize, _: usize) -> T {
        m.fp.get(m.ip.register(field)).get()
    }
}

impl Location for InAccumulator {
    #[inline(always)]
    fn read<T: Word>(m: Machine, _: usize, _: usize) -> T {
        T::accumulated(&m)
    }
}

impl Location for Constant {
    const IS_CONSTANT: bool = true;

    #[inline(always)]
    fn read<T: Word>(m: Machine, _: usize, length: usize) -> T {
        Slot(if size_of::<T>() == 8 { m.ip.word(length) } else { m.ip.operand().into() }).get()
    }
}

impl Location for SmallConstant {
    #[inline(always)]
    fn read<T: Word>(m: Machine, field: usize, _: usize) -> T {
        Slot(m.ip.field(field).cast_signed() as u64).get()
    }
}

/// The object in field 1; `None` if it is null.
#[inline(always)]
pub(crate) fn object<P: Location>(m: Machine) -> Option<Object> {
    m.object(P::read(m, 1, 2))
}

/// Declares a type that stands for an operation, and so has no values.
macro_rules! operation {
    ($(#[$doc:meta])* $name:ident $(<$($type:ident: $bound:path),* $(; $(const $constant:ident: $kind:ty),*)?>)?, |$m:ident, $next:ident| $body:expr) => {
        $(#[$doc])*
        pub(crate) struct $name $(<$($type,)* $($(const $constant: $kind),*)?>(std::marker::PhantomData<($($type,)*)>))?;

        impl $(<$($type: $bound,)* $($(const $constant: $kind),*)?>)? $crate::execute::Operation for $name $(<$($type,)* $($($constant),*)?>)? {
            #[inline(always)]
            fn run<$next: $crate::execute::Continuation>($m: $crate::execute::Machine) -> $crate::execute::Exit {
                $body
            }
        }
    };
}
pub(crate) use operation;
