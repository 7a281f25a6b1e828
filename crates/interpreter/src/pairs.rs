//! Superinstructions: one handler for two instructions in a row, which saves the dispatch between them.
//!
//! The second instruction keeps its own handler and operands, so a jump to it, or a slow path in either, needs nothing
//! special. The lists are the variants that run most in javac and in ordinary loops; each of the first list pairs with
//! each of both.

use crate::execute::arithmetic::{Add, And, Binary, Convert, LoadRoot, Move, Mul, Or, Shl, Sub, Ushr, Xor};
use crate::execute::arrays::{Length, Load, Store};
use crate::execute::calls::{Always, Invoke, InvokeGetter, NotNull, SameClass, Vtable};
use crate::execute::control::{Branch, Goto, Return, ReturnVoid, TableSwitch};
use crate::execute::fields::{Get, Instance, Put, Static};
use crate::execute::objects::{CheckCast, Constructed, InstanceOf, New};
use crate::execute::operands::{Constant as C, InAccumulator as A, InFrame as F, Reference, SmallConstant as S};
use crate::execute::{Continuation, Exit, Handler, Machine, Operation, handler};

/// A variant's index in the lists below.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PairId(pub u8);

/// Gives a default id to the variants that are not listed. An inherent constant of a listed one takes precedence.
pub(crate) trait Unpaired {
    const PAIR_ID: PairId = PairId(u8::MAX);
}

impl<O: Operation> Unpaired for O {}

struct Pair<First, Second>(First, Second);
struct Then<Second, K>(Second, K);

impl<First: Operation, Second: Operation> Operation for Pair<First, Second> {
    #[inline(always)]
    fn run<K: Continuation>(m: Machine) -> Exit {
        First::run::<Then<Second, K>>(m)
    }
}

impl<Second: Operation, K: Continuation> Continuation for Then<Second, K> {
    #[inline(always)]
    fn run(m: Machine) -> Exit {
        Second::run::<K>(m)
    }
}

macro_rules! common {
    (either { $($either:ident: $either_type:ty,)* } second { $($second:ident: $second_type:ty,)* }) => {
        enum Name { $($either,)* $($second,)* }

        $(impl $either_type { pub const PAIR_ID: PairId = PairId(Name::$either as u8); })*
        $(impl $second_type { pub const PAIR_ID: PairId = PairId(Name::$second as u8); })*

        /// The handler for an instruction of the variant `first` that comes before one of `second`; `None` if `first`
        /// starts no pair.
        pub(crate) fn handler_for(first: PairId, second: PairId) -> Option<Handler> {
            match first {
                $(<$either_type>::PAIR_ID => Some(followed_by::<$either_type>(second)),)*
                _ => None,
            }
        }

        fn followed_by<First: Operation>(second: PairId) -> Handler {
            // A constant condition keeps the pairs from being compiled at all.
            if const { !cfg!(pairs) } {
                return handler::<First>;
            }
            match second {
                $(<$either_type>::PAIR_ID => handler::<Pair<First, $either_type>>,)*
                $(<$second_type>::PAIR_ID => handler::<Pair<First, $second_type>>,)*
                _ => handler::<First>,
            }
        }
    };
}

common! {
    either {
        GetF: Get<i32, Instance<F>, false>, GetA: Get<i32, Instance<A>, false>, GetStatic: Get<i32, Static, false>,
        GetLong: Get<i64, Instance<F>, false>, GetDouble: Get<f64, Instance<F>, false>, GetByte: Get<i8, Instance<F>, false>,
        PutF: Put<i32, F, Instance<F>, false>, PutA: Put<i32, A, Instance<F>, false>,
        PutReferenceF: Put<Reference, F, Instance<F>, false>, PutReferenceA: Put<Reference, A, Instance<F>, false>,
        MoveF: Move<i32, F>, MoveC: Move<i32, C>, Root: LoadRoot,

        AddFC: Binary<i32, Add, F, C>, AddAC: Binary<i32, Add, A, C>, AddFF: Binary<i32, Add, F, F>, AddAF: Binary<i32, Add, A, F>,
        SubFF: Binary<i32, Sub, F, F>, SubAF: Binary<i32, Sub, A, F>, MulFC: Binary<i32, Mul, F, C>, MulFF: Binary<i32, Mul, F, F>,
        AndAC: Binary<i32, And, A, C>, AndAF: Binary<i32, And, A, F>, AndFC: Binary<i32, And, F, C>,
        XorAF: Binary<i32, Xor, A, F>, OrAF: Binary<i32, Or, A, F>,
        ShlFC: Binary<i32, Shl, F, C>, UshrFC: Binary<i32, Ushr, F, C>, UshrAC: Binary<i32, Ushr, A, C>,
        LongAdd: Binary<i64, Add, A, F>, LongMul: Binary<i64, Mul, F, C>, LongXor: Binary<i64, Xor, A, F>,
        WidenF: Convert<i32, i64, F>, WidenA: Convert<i32, i64, A>,
        DoubleAdd: Binary<f64, Add, A, F>, DoubleSub: Binary<f64, Sub, F, A>,
        DoubleMulFF: Binary<f64, Mul, F, F>, DoubleMulAF: Binary<f64, Mul, A, F>,

        LoadFF: Load<i32, F, F>, LoadFA: Load<i32, F, A>, LoadAF: Load<i32, A, F>, LoadByte: Load<i8, F, F>,
        LoadDoubleFF: Load<f64, F, F>, LoadDoubleAF: Load<f64, A, F>, LengthF: Length<F>, LengthA: Length<A>,
        StoreA: Store<i32, A, F, F>,

        CastF: CheckCast<F>, CastA: CheckCast<A>, Test: InstanceOf<F>, Allocate: New, Construct: Constructed,
        Getter: InvokeGetter<NotNull, i32>, GuardedGetter: InvokeGetter<SameClass, i32>,

        EqAC: Branch<i32, A, C, 2, false>, NeAC: Branch<i32, A, C, 5, false>,
        EqFC: Branch<i32, F, C, 2, false>, NeFC: Branch<i32, F, C, 5, false>,
        LtFC: Branch<i32, F, C, 1, false>, GeFC: Branch<i32, F, C, 6, false>,
        EqAF: Branch<i32, A, F, 2, false>, NeAF: Branch<i32, A, F, 5, false>,
        LeAF: Branch<i32, A, F, 3, false>, GeAF: Branch<i32, A, F, 6, false>,
        GeFF: Branch<i32, F, F, 6, false>,
    }
    second {
        LtAF: Branch<i32, A, F, 1, false>, GtAF: Branch<i32, A, F, 4, false>, GeAC: Branch<i32, A, C, 6, false>,
        LeAC: Branch<i32, A, C, 3, false>,
        LoopLt: Branch<i32, A, F, 1, true>, LoopLe: Branch<i32, A, F, 3, true>, LoopGt: Branch<i32, A, F, 4, true>,
        LoopLtC: Branch<i32, A, C, 1, true>, LoopNeC: Branch<i32, A, C, 5, true>, LoopGeC: Branch<i32, A, C, 6, true>,
        Forward: Goto<false>, Back: Goto<true>, Switch: TableSwitch<A>,

        ReturnA: Return<i32, A>, ReturnF: Return<i32, F>, ReturnBoolean: Return<bool, S>, ReturnLong: Return<i64, A>,
        ReturnDouble: Return<f64, A>, ReturnNothing: ReturnVoid,

        Static1: Invoke<Always, 1>, Static2: Invoke<Always, 2>, Static3: Invoke<Always, 3>,
        Direct1: Invoke<NotNull, 1>, Direct2: Invoke<NotNull, 2>, Direct3: Invoke<NotNull, 3>,
        Guarded1: Invoke<SameClass, 1>, Guarded2: Invoke<SameClass, 2>, Virtual1: Invoke<Vtable, 1>, Virtual2: Invoke<Vtable, 2>,
    }
}
