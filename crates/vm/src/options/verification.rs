//! Which classes are verified.

/// Which classes are verified before they are linked (JVMS §4.10).
///
/// An unverified class can corrupt memory, so safe code cannot turn verification off:
///
/// ```compile_fail,E0133
/// let options = ijen_vm::Options { verification: ijen_vm::Verification::none(), ..Default::default() };
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verification {
    /// No class. [`Verification::none`] makes this value.
    None(Unverified),
    /// All classes but those of the boot loader.
    #[default]
    Remote,
    /// Every class.
    All,
}

/// Shows that unsafe code has called [`Verification::none`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unverified(());

impl Verification {
    /// Turns verification off, as `-Xverify:none` does.
    ///
    /// # Safety
    /// Every class that the VM loads would pass verification.
    pub const unsafe fn none() -> Self {
        Self::None(Unverified(()))
    }

    pub(super) fn to_runtime(self) -> ijen_runtime::Verification {
        match self {
            Self::None(_) => ijen_runtime::Verification::None,
            Self::Remote => ijen_runtime::Verification::Remote,
            Self::All => ijen_runtime::Verification::All,
        }
    }
}
