//! The flags as a VM reports them, with the values that it derives.

use ijen_flags::Flags;

use super::Options;

impl Options {
    /// Prints the lists of flags that the options ask for. Returns false if no VM is to start afterwards.
    pub fn print_flags(&self) -> bool {
        let flags = &self.flags;
        if self.prints_log_help {
            flags.print(&ijen_log::help());
            return false;
        }
        if flags.is_on("PrintFlagsInitial") {
            flags.print(&Flags::default().listing());
            return false;
        }
        if flags.is_on("PrintCommandLineFlags") {
            flags.print(&self.final_flags().command_line());
        }
        if flags.is_on("PrintFlagsFinal") {
            flags.print(&self.final_flags().listing());
        }
        true
    }

    /// The flags that a VM with these options reports: those that were given, and what it derives.
    pub fn final_flags(&self) -> Flags {
        self.flags_with(&self.heap_config())
    }

    pub(crate) fn flags_with(&self, heap: &ijen_heap::Config) -> Flags {
        let mut flags = self.flags.clone();
        flags.derive("MaxHeapSize", heap.limit);
        flags.derive("InitialHeapSize", heap.initial);
        for (name, bytes) in [("MinHeapSize", heap.initial), ("SoftMaxHeapSize", heap.limit)] {
            if flags.number(name).is_none_or(|given: usize| given == 0) {
                flags.derive(name, bytes);
            }
        }
        if let Some(bytes) = self.stack_size {
            flags.derive("ThreadStackSize", bytes.div_ceil(1024));
        }
        if !self.compiles() {
            flags.derive("UseCompiler", false);
        }
        if self.exits_on_full_heap {
            flags.derive("ExitOnOutOfMemoryError", true);
        }
        if self.hides_null_details {
            flags.derive("ShowCodeDetailsInExceptionMessages", false);
        }
        flags
    }
}
