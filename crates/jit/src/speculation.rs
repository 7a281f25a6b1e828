//! What compiled code guesses at a step, and the traps that say which guess was wrong.

use std::fmt;

use ijen_ir::Trap;
use serde::{Deserialize, Serialize};

/// The most methods that one compilation may name.
pub(crate) const MAX_METHODS: usize = 1 << METHOD_BITS;
const METHOD_BITS: u32 = 12;
const STEP_BITS: u32 = 16;
const CASES: u8 = 7;

/// One of the things that a step decides, which a profile counts and compiled code may guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Check {
    /// That the step, which has never run, will not.
    Unreached,
    /// The way that a branch, a switch or an `instanceof` goes.
    Branch,
    /// Whether an operand is null.
    Null,
    /// The class of an operand.
    Type,
    /// Whether an intrinsic gives a result.
    Answer,
    /// One of the first [`CASES`] decisions within an intrinsic.
    Case(u8),
    /// Whether an intrinsic's run of elements is short.
    Length,
    /// The target of a mutable call site.
    Target,
    /// How often a loop is entered and repeated, and that its invariant guards hold before it.
    Loop,
}

impl Check {
    const PLAIN: [Self; 8] = {
        use Check::*;
        [Unreached, Branch, Null, Type, Answer, Length, Target, Loop]
    };

    /// Each check has a number from 1 to 15.
    fn all() -> impl Iterator<Item = (u32, Self)> {
        (1..).zip(Self::PLAIN.into_iter().chain((0..CASES).map(Self::Case)))
    }
}

/// A guess of one compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Speculation {
    /// An index into the compilation's methods.
    pub method: u16,
    pub step: u16,
    pub check: Check,
}

impl Speculation {
    pub fn trap(self) -> Trap {
        let (number, _) = Check::all().find(|it| it.1 == self.check).expect("no intrinsic has more cases");
        Trap(((number << METHOD_BITS | u32::from(self.method)) << STEP_BITS) | u32::from(self.step))
    }

    pub fn of_trap(trap: u32) -> Option<Self> {
        let (_, check) = Check::all().find(|it| it.0 == trap >> (METHOD_BITS + STEP_BITS))?;
        Some(Self { method: ((trap >> STEP_BITS) as usize % MAX_METHODS) as u16, step: trap as u16, check })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreached => "new code ran",
            Self::Branch => "a branch went another way",
            Self::Null => "an operand was null, or was not",
            Self::Type => "an operand had another class",
            Self::Answer => "an intrinsic declined",
            Self::Case(_) | Self::Length => "an intrinsic met another case",
            Self::Target => "a call site got another target",
            Self::Loop => "a check failed before its loop",
        })
    }
}
