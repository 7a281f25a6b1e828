//! The settings of a runtime.

use ijen_classfile::ParseOptions;
use ijen_metadata::Contention;

/// Which classes are verified before they are linked (JVMS §4.10).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verification {
    /// No class. An invalid one can then corrupt the VM.
    None,
    /// All but those of the boot loader.
    #[default]
    Remote,
    /// Every class.
    All,
}

/// The settings of a runtime.
#[derive(Clone, Debug)]
pub struct Config {
    /// The heap's limit and stress mode.
    pub heap: ijen_heap::Config,
    /// The most threads that a collection uses; without a number, one for each processor.
    pub collector_threads: Option<std::num::NonZeroUsize>,
    /// The threads that collect while the program runs; `None` for a quarter of those.
    pub cycle_threads: Option<std::num::NonZeroUsize>,
    /// The size of a thread's stack in bytes, as `-Xss` gives it.
    pub stack_size: usize,
    /// The Java release, which sets the newest class file version and the wording of some messages.
    pub release: u16,
    /// Whether classes may use preview features.
    pub preview: bool,
    /// Which classes are verified.
    pub verification: Verification,
    /// The most bytes that the class files of live classes may take together, apart from the boot loader's.
    pub class_space: Option<usize>,
    /// Whether a string whose characters are all Latin-1 takes a byte for each.
    pub compact_strings: bool,
    /// Whether a redefinition may add and remove fields and methods.
    pub changes_members: bool,
    /// What `@Contended` does. A snapshot suits only the padding that it was made with.
    pub contention: Contention,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            heap: ijen_heap::Config::default(),
            collector_threads: None,
            cycle_threads: None,
            stack_size: 1 << 20,
            release: 25,
            preview: false,
            verification: Verification::default(),
            class_space: None,
            compact_strings: true,
            changes_members: false,
            contention: Default::default(),
        }
    }
}

impl Config {
    /// The options for parsing a class file, which is `trusted` if it is the library's own.
    pub fn parse_options(&self, trusted: bool) -> ParseOptions {
        let duplicate_members = self.verification == Verification::None;
        // JVMS §4.1, table 4.1-A.
        ParseOptions { max_major: self.release + 44, preview: self.preview, trusted, duplicate_members }
    }
}
