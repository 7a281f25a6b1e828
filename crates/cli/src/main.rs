//! `ijen`: a Java virtual machine that takes the arguments of `java`.

#[global_allocator]
static ALLOCATOR: ijen_vm::StartupAllocator = ijen_vm::StartupAllocator;

fn main() {
    ijen::main()
}
