//! The lattice of the reachability analysis: which kinds of error would go unhandled along a call path.

use ijen_runtime::Exception;

/// A kind of linkage error, as handlers and probes distinguish them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Risk {
    MissingClass,
    /// A class of a package that is wholly absent or not exported. In a library, any condition counts as a guard for it.
    AbsentPackage,
    MissingMethod,
    MissingField,
    AbstractMethod,
    Access,
    Incompatibility,
    Verification,
    Format,
    Other,
}

const RISKS: usize = Risk::Other as usize + 1;

impl Risk {
    pub fn of(error: Exception) -> Self {
        match error {
            Exception::NoClassDefFoundError => Self::MissingClass,
            Exception::NoSuchMethodError => Self::MissingMethod,
            Exception::NoSuchFieldError => Self::MissingField,
            Exception::AbstractMethodError => Self::AbstractMethod,
            Exception::IllegalAccessError => Self::Access,
            Exception::IncompatibleClassChangeError | Exception::InstantiationError => Self::Incompatibility,
            Exception::VerifyError => Self::Verification,
            Exception::ClassFormatError | Exception::UnsupportedClassVersionError => Self::Format,
            _ => Self::Other,
        }
    }
}

/// A set of [`Risk`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Risks(u16);

impl Risks {
    pub const CLASSES: Self = Self::of(&[Risk::MissingClass, Risk::AbsentPackage]);
    pub const MEMBERS: Self = Self::of(&[Risk::MissingMethod, Risk::MissingField, Risk::AbstractMethod]);

    pub const fn of(risks: &[Risk]) -> Self {
        match risks {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u16 | Self::of(rest).0),
        }
    }

    /// The risks that a handler for `class`, a `LinkageError` or a subclass of it, catches.
    pub fn caught_as(class: &[u8]) -> Self {
        match class.strip_prefix(b"java/lang/").unwrap_or_default() {
            b"LinkageError" => Self((1 << RISKS) - 1),
            b"IncompatibleClassChangeError" => Self::MEMBERS | Self::of(&[Risk::Access, Risk::Incompatibility]),
            b"NoClassDefFoundError" => Self::CLASSES,
            b"NoSuchMethodError" => Self::of(&[Risk::MissingMethod]),
            b"NoSuchFieldError" => Self::of(&[Risk::MissingField]),
            b"AbstractMethodError" => Self::of(&[Risk::AbstractMethod]),
            b"IllegalAccessError" => Self::of(&[Risk::Access]),
            b"VerifyError" => Self::of(&[Risk::Verification]),
            b"ClassFormatError" | b"UnsupportedClassVersionError" => Self::of(&[Risk::Format]),
            _ => Self(0),
        }
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl std::ops::BitOr for Risks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What protects an instruction.
#[derive(Clone, Copy, Default)]
pub struct Guard {
    /// The risks that the code handles or tests for, however deep in its callees they arise.
    pub expected: Risks,
    /// Whether a handler for `Throwable` or `Error` covers it and carries on.
    pub catches_all: bool,
}

/// A catch-all handler guards this many calls below it. Further away it is a last resort, not a guard.
const CATCH_ALL_DEPTH: u8 = 4;
const GUARDED: u8 = 0;
const EXPOSED: u8 = CATCH_ALL_DEPTH + 1;

/// For each risk: [`GUARDED`], [`EXPOSED`], or the number of calls from a catch-all handler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Exposure([u8; RISKS]);

impl Exposure {
    pub const FULL: Self = Self([EXPOSED; RISKS]);

    /// The exposure of an instruction with `guard`, in a method with this exposure.
    pub fn through(self, guard: Guard) -> Self {
        Self(self.without(guard.expected).0.map(|level| match level {
            GUARDED => GUARDED,
            _ if guard.catches_all => 1,
            _ => EXPOSED.min(level + 1),
        }))
    }

    /// This exposure with `risks` guarded.
    pub fn without(self, risks: Risks) -> Self {
        Self(std::array::from_fn(|risk| if risks.0 >> risk & 1 == 0 { self.0[risk] } else { GUARDED }))
    }

    /// The exposure of a call on an object that was created with the exposure `creation`. A guard on the creation also
    /// guards the call.
    pub fn on_object(self, creation: Self) -> Self {
        Self(std::array::from_fn(|risk| if creation.0[risk] == EXPOSED { self.0[risk] } else { GUARDED }))
    }

    /// The worse of the two for each risk.
    pub fn join(self, other: Self) -> Self {
        Self(std::array::from_fn(|risk| self.0[risk].max(other.0[risk])))
    }

    pub fn exposes(self, risk: Risk) -> bool {
        self.0[risk as usize] == EXPOSED
    }
}
