//! Linked field instructions. The 32-bit operand is the field's offset.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::fence;

use super::arrays::Loaded;
use super::operands::{self, Location, Stored, operation};
use super::{Machine, Object, SlowPath};
use crate::execute::slow;

/// How an instruction finds the object that has its field.
pub(crate) trait Holder: 'static {
    /// The length of the instruction.
    const WORDS: usize;
    fn find(m: Machine) -> Result<Object, SlowPath>;
}

pub(crate) struct Instance<A>(PhantomData<A>);
/// A static field. Word 2 is the class, whose mirror has the field.
pub(crate) struct Static;
/// Like `Static`, while only the thread that is initializing the class may use it (JVMS §5.5).
pub(crate) struct EarlyStatic;

impl<A: Location> Holder for Instance<A> {
    const WORDS: usize = 2;

    #[inline(always)]
    fn find(m: Machine) -> Result<Object, SlowPath> {
        operands::object::<A>(m).ok_or(slow::null_pointer)
    }
}

impl Holder for Static {
    const WORDS: usize = 3;

    #[inline(always)]
    fn find(m: Machine) -> Result<Object, SlowPath> {
        Ok(m.known_object(m.ip.class(2).mirror_root().raw()))
    }
}

impl Holder for EarlyStatic {
    const WORDS: usize = 3;

    #[inline(always)]
    fn find(m: Machine) -> Result<Object, SlowPath> {
        if m.ip.class(2).is_being_initialized_by(m.context().id()) { Static::find(m) } else { Err(slow::link_field) }
    }
}

// A volatile access (JLS §17.4) is a plain one with fences, which only a store pays for on x86-64.
operation!(Get<T: Loaded, H: Holder; const VOLATILE: bool>, |m, K| match H::find(m) {
    Ok(holder) => {
        let value = holder.get::<T>(m.ip.operand() as usize);
        if VOLATILE {
            fence(Acquire);
        }
        K::run(m.produce(value).advance(H::WORDS))
    }
    Err(path) => m.slow(path),
});

operation!(Put<T: Stored, V: Location, H: Holder; const VOLATILE: bool>, |m, K| match H::find(m) {
    Ok(holder) => {
        let value = V::read::<T>(m, 0, 2);
        let offset = m.ip.operand() as usize;
        let m = m.advance(H::WORDS);
        if VOLATILE { value.store_volatile::<K>(m, holder, offset) } else { value.store::<K>(m, holder, offset) }
    }
    Err(path) => m.slow(path),
});
