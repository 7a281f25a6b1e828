//! `libjvm.so`: the VM for programs that call `JNI_CreateJavaVM`. The crate `ijen-jni` has the symbols that it exports.
//!
//! The executable cannot serve as this library, since its code finds thread-local data at offsets that suit only the
//! main program of a process.

use ijen_os::library::SharedObject;

#[global_allocator]
static ALLOCATOR: ijen_vm::StartupAllocator = ijen_vm::StartupAllocator;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    SharedObject::declare_own();
    ijen_vm::invocation::provide(ijen::create_vm);
}

/// A snapshot suits only the code that has made it, so the library runs as the command `ijen` to make its own.
#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    ijen::main()
}
