//! Starting the OS thread of an attachment.

use std::io;

pub use ijen_os::thread::set_name as name_os_thread;

use super::{Attachment, Thread};

impl Attachment {
    /// Runs `work` in the VM, on a new OS thread that nobody joins. A panic there aborts the process.
    pub fn spawn(self, name: &str, work: impl FnOnce(&mut Thread) + Send + 'static) -> io::Result<()> {
        let stack_size = self.0.0.native_stack_size;
        self.spawn_with_stack(name, stack_size, work)
    }

    /// Like [`Attachment::spawn`], with a native stack whose size does not follow from that of the Java stack.
    pub fn spawn_with_stack(
        mut self,
        name: &str,
        stack_size: usize,
        work: impl FnOnce(&mut Thread) + Send + 'static,
    ) -> io::Result<()> {
        if !crate::addresses::can_spare(stack_size) {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let name = name.to_owned();
        ijen_os::thread::spawn(stack_size, move || {
            let (start, size) = self.0.0.stack.signal_stack();
            name_os_thread(&name);
            // SAFETY: the memory is set aside for this, and the attachment frees it only afterwards. A panic aborts.
            unsafe { ijen_os::thread::with_signal_stack(start, size, || self.run(stack_size, work)) };
        })
    }
}
