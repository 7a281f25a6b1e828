//! Choosing an instruction's handler from its types and the locations of its operands.

use ijen_classfile::{BasicType, BinaryOp, Kind, NanResult, ShiftOp};

use crate::execute::arithmetic::{self, Binary};
use crate::execute::calls::{self, MANY};
use crate::execute::fields::{self, EarlyStatic, Instance, Static};
use crate::execute::operands::{Constant, InAccumulator, InFrame, Reference, SmallConstant};
use crate::execute::{Handler, arrays, control, objects};
use crate::pairs::PairId;
use ijen_regcode::Outcomes;

/// One instance of a generic operation, with its id for pairing.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    pub handler: Handler,
    pub pair_id: PairId,
}

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Frame,
    Accumulator,
    Constant,
}

/// Turns values into types or constants: `pick!(T = kind { Kind::Int => i32, _ => i64 }; A = register(a); Negate<T, A>)`.
macro_rules! pick {
    ($name:ident = register($source:expr); $($rest:tt)+) => {
        pick!($name = ($source) { Source::Accumulator => InAccumulator, _ => InFrame }; $($rest)+)
    };
    ($name:ident = operand($source:expr); $($rest:tt)+) => {
        pick!($name = ($source) { Source::Frame => InFrame, Source::Accumulator => InAccumulator, Source::Constant => Constant }; $($rest)+)
    };
    ($name:ident = stored($source:expr); $($rest:tt)+) => {
        pick!($name = ($source) { Source::Frame => InFrame, Source::Accumulator => InAccumulator, Source::Constant => SmallConstant }; $($rest)+)
    };
    ($name:ident = number($kind:expr); $($rest:tt)+) => {
        pick!($name = ($kind) { Kind::Int | Kind::Reference => i32, Kind::Long => i64, Kind::Float => f32, Kind::Double => f64 }; $($rest)+)
    };
    ($name:ident = integer($kind:expr); $($rest:tt)+) => {
        pick!($name = ($kind) { Kind::Long => i64, _ => i32 }; $($rest)+)
    };
    ($name:ident = loaded($type:expr); $($rest:tt)+) => {
        pick!($name = ($type) {
            BasicType::Boolean | BasicType::Byte => i8, BasicType::Char => u16, BasicType::Short => i16,
            BasicType::Long => i64, BasicType::Float => f32, BasicType::Double => f64, _ => i32
        }; $($rest)+)
    };
    ($name:ident = written($type:expr); $($rest:tt)+) => {
        pick!($name = ($type) {
            BasicType::Boolean => bool, BasicType::Byte => i8, BasicType::Char | BasicType::Short => i16, BasicType::Long => i64,
            BasicType::Float => f32, BasicType::Double => f64, BasicType::Reference => Reference, _ => i32
        }; $($rest)+)
    };
    ($name:ident = arguments($count:expr); $($rest:tt)+) => {
        pick!(const $name: usize = ($count) { 0 => 0, 1 => 1, 2 => 2, 3 => 3, 4 => 4, _ => MANY }; $($rest)+)
    };
    ($name:ident = flag($flag:expr); $($rest:tt)+) => {
        pick!(const $name: bool = ($flag) { true => true, false => false }; $($rest)+)
    };
    ($name:ident = ($value:expr) $arms:tt; $($rest:tt)+) => {
        pick!(@types $name $value, $arms ($($rest)+))
    };
    (const $name:ident: $type:ty = ($value:expr) $arms:tt; $($rest:tt)+) => {
        pick!(@constants $name $type, $value, $arms ($($rest)+))
    };
    (@types $name:ident $value:expr, { $($pattern:pat => $type:ty),* } $rest:tt) => {
        match $value { $($pattern => { type $name = $type; pick! $rest })* }
    };
    (@constants $name:ident $type:ty, $value:expr, { $($pattern:pat => $constant:expr),* } $rest:tt) => {
        match $value { $($pattern => { const $name: $type = $constant; pick! $rest })* }
    };
    ($operation:ty) => {
        {
            #[allow(unused_imports, reason = "a listed variant has a constant of its own")]
            use $crate::pairs::Unpaired;
            $crate::variants::Variant { handler: $crate::execute::handler::<$operation>, pair_id: <$operation>::PAIR_ID }
        }
    };
}
pub(crate) use pick;

pub(crate) fn copy(kind: Kind, from: Source) -> Variant {
    pick!(T = number(kind); A = operand(from); arithmetic::Move<T, A>)
}

pub(crate) fn binary(kind: Kind, op: BinaryOp, left: Source, right: Source) -> Variant {
    use BinaryOp::{Add, And, Div, Mul, Or, Rem, Sub, Xor};
    match op {
        Add | Sub | Mul | Div | Rem => pick!(
            T = number(kind);
            O = (op) { Add => arithmetic::Add, Sub => arithmetic::Sub, Mul => arithmetic::Mul, Div => arithmetic::Div, _ => arithmetic::Rem };
            A = register(left); B = operand(right); Binary<T, O, A, B>
        ),
        And | Or | Xor => pick!(
            T = integer(kind);
            O = (op) { And => arithmetic::And, Or => arithmetic::Or, _ => arithmetic::Xor };
            A = register(left); B = operand(right); Binary<T, O, A, B>
        ),
    }
}

pub(crate) fn shift(kind: Kind, op: ShiftOp, value: Source, distance: Source) -> Variant {
    pick!(
        T = integer(kind);
        O = (op) { ShiftOp::Shl => arithmetic::Shl, ShiftOp::Shr => arithmetic::Shr, ShiftOp::Ushr => arithmetic::Ushr };
        A = register(value); B = operand(distance); Binary<T, O, A, B>
    )
}

pub(crate) fn negate(kind: Kind, value: Source) -> Variant {
    pick!(T = number(kind); A = register(value); arithmetic::Negate<T, A>)
}

pub(crate) fn convert(from: Kind, to: BasicType, value: Source) -> Variant {
    pick!(T = number(from); U = loaded(to); A = register(value); arithmetic::Convert<T, U, A>)
}

pub(crate) fn compare(kind: Kind, nan: NanResult) -> Variant {
    pick!(T = number(kind); const NAN: i32 = (nan) { NanResult::Less => -1, NanResult::Greater => 1 }; arithmetic::Compare<T, NAN>)
}

pub(crate) fn branch(kind: Kind, outcomes: Outcomes, left: Source, right: Source, polls: bool) -> Variant {
    if let Kind::Float | Kind::Double = kind {
        // Few loops end in these, so they all poll rather than have twice the variants.
        return pick!(
            T = (kind) { Kind::Float => f32, _ => f64 };
            const OUTCOMES: u8 = (outcomes.0) { 1 => 1, 2 => 2, 3 => 3, 4 => 4, 6 => 6, 9 => 9, 11 => 11, 12 => 12, 14 => 14, _ => 13 };
            A = register(left); B = (right) { Source::Constant => Constant, _ => InFrame };
            control::Branch<T, A, B, OUTCOMES, true>
        );
    }
    pick!(
        T = integer(kind);
        const OUTCOMES: u8 = (outcomes.0 & !Outcomes::UNORDERED) { 1 => 1, 2 => 2, 3 => 3, 4 => 4, 6 => 6, _ => 5 };
        A = register(left); B = (right) { Source::Constant => Constant, _ => InFrame }; POLLS = flag(polls);
        control::Branch<T, A, B, OUTCOMES, POLLS>
    )
}

pub(crate) fn switch(is_dense: bool, key: Source) -> Variant {
    if is_dense {
        pick!(A = register(key); control::TableSwitch<A>)
    } else {
        pick!(A = register(key); control::LookupSwitch<A>)
    }
}

pub(crate) fn return_value(kind: BasicType, value: Source) -> Variant {
    match kind {
        BasicType::Void => pick!(control::ReturnVoid),
        BasicType::Boolean => pick!(A = stored(value); control::Return<bool, A>),
        _ => pick!(T = loaded(kind); A = stored(value); control::Return<T, A>),
    }
}

pub(crate) fn array_length(array: Source) -> Variant {
    pick!(A = register(array); arrays::Length<A>)
}

pub(crate) fn array_load(element: BasicType, array: Source, index: Source) -> Variant {
    pick!(T = loaded(element); A = register(array); I = operand(index); arrays::Load<T, A, I>)
}

pub(crate) fn array_store(element: BasicType, value: Source, array: Source, index: Source) -> Variant {
    match element {
        BasicType::Boolean | BasicType::Byte => {
            pick!(V = stored(value); A = register(array); I = operand(index); arrays::StoreByte<V, A, I>)
        }
        BasicType::Reference => {
            pick!(V = stored(value); A = register(array); I = operand(index); arrays::StoreReference<V, A, I>)
        }
        _ => pick!(
            T = (element) { BasicType::Int => i32, BasicType::Long => i64, BasicType::Float => f32, BasicType::Double => f64, _ => i16 };
            V = stored(value); A = register(array); I = operand(index); arrays::Store<T, V, A, I>
        ),
    }
}

/// How a field instruction finds its object.
#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Instance(Source),
    Static,
    EarlyStatic,
}

pub(crate) fn field(kind: BasicType, holder: Holder, value: Option<Source>, is_volatile: bool) -> Variant {
    macro_rules! with_holder {
        ($($rest:tt)+) => {
            pick!(
                H = (holder) {
                    Holder::Instance(Source::Accumulator) => Instance<InAccumulator>, Holder::Instance(_) => Instance<InFrame>,
                    Holder::Static => Static, Holder::EarlyStatic => EarlyStatic
                };
                VOLATILE = flag(is_volatile); $($rest)+
            )
        };
    }
    match value {
        None => with_holder!(T = loaded(kind); fields::Get<T, H, VOLATILE>),
        Some(value) => with_holder!(T = written(kind); V = stored(value); fields::Put<T, V, H, VOLATILE>),
    }
}

pub(crate) fn new_array(element_shift: u8) -> Variant {
    pick!(const SHIFT: u8 = (element_shift) { 0 => 0, 1 => 1, 2 => 2, _ => 3 }; objects::NewArray<SHIFT>)
}

pub(crate) fn type_test(is_cast: bool, object: Source) -> Variant {
    if is_cast {
        pick!(A = register(object); objects::CheckCast<A>)
    } else {
        pick!(A = register(object); objects::InstanceOf<A>)
    }
}

/// What a call with a known target checks first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Guard {
    Always,
    NotNull,
    SameClass,
}

/// What a call with a known target does once its guard has passed.
#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Method,
    Intrinsic,
    Getter(BasicType),
    Setter(BasicType),
    Constant,
}

pub(crate) fn direct_call(guard: Guard, callee: Callee, count: usize) -> Variant {
    macro_rules! with_guard {
        ($($rest:tt)+) => {
            pick!(G = (guard) { Guard::Always => calls::Always, Guard::NotNull => calls::NotNull, Guard::SameClass => calls::SameClass }; $($rest)+)
        };
    }
    match callee {
        Callee::Method => with_guard!(N = arguments(count); calls::Invoke<G, N>),
        Callee::Intrinsic => with_guard!(N = arguments(count); calls::InvokeIntrinsic<G, N>),
        Callee::Constant => with_guard!(N = arguments(count); calls::InvokeConstant<G, N>),
        Callee::Getter(kind) => with_guard!(T = loaded(kind); calls::InvokeGetter<G, T>),
        Callee::Setter(kind) => with_guard!(T = written(kind); calls::InvokeSetter<G, T>),
    }
}

/// How a call finds its callee if it has no fixed target, or needs a check on each run.
#[derive(Clone, Copy)]
pub(crate) enum Lookup {
    Initializing,
    Vtable,
    Itable,
    CheckedItable,
    HandleForm,
    StaticMember,
    SpecialMember,
    SelectedMember,
}

pub(crate) fn call(lookup: Lookup, count: usize) -> Variant {
    pick!(
        L = (lookup) {
            Lookup::Initializing => calls::Initializing, Lookup::Vtable => calls::Vtable, Lookup::Itable => calls::Itable<false>,
            Lookup::CheckedItable => calls::Itable<true>,
            Lookup::HandleForm => calls::HandleForm, Lookup::StaticMember => calls::HandleMember<false, false>,
            Lookup::SpecialMember => calls::HandleMember<true, false>, Lookup::SelectedMember => calls::HandleMember<true, true>
        };
        N = arguments(count); calls::Invoke<L, N>
    )
}
