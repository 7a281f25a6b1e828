//! The functions that the JDK's libraries import from `libjvm.so`, whose place the executable takes.
//!
//! Most serve natives that the VM binds by name, so C code never calls them; `unused` has those.

mod management;
mod print;
mod system;
mod unused;

use std::sync::OnceLock;

use super::libraries::NativeLibrary;

/// Opens `libjava`, once. The error says what could not be opened, and why.
pub fn libjava() -> Result<NativeLibrary, &'static str> {
    static LIBJAVA: OnceLock<Result<NativeLibrary, String>> = OnceLock::new();
    let open = || check_exported().and_then(|()| NativeLibrary::of_jdk("libjava.so"));
    LIBJAVA.get_or_init(open).as_ref().copied().map_err(String::as_str)
}

/// Makes sure that the JDK's libraries will find this VM, and so never load another.
fn check_exported() -> Result<(), String> {
    let samples = [
        (c"JVM_NanoTime", system::JVM_NanoTime as *const ()),
        (c"JVM_Halt", unused::JVM_Halt as *const ()),
        (c"jio_vsnprintf", print::jio_vsnprintf as *const ()),
        (c"JNI_GetCreatedJavaVMs", super::invocation::JNI_GetCreatedJavaVMs as *const ()),
    ];
    let is_this_vm =
        |vm: NativeLibrary| samples.iter().all(|(name, own)| vm.find(name).is_some_and(|it| it.get() == own.addr()));
    if NativeLibrary::vm().is_ok_and(is_this_vm) {
        return Ok(());
    }
    Err("this program cannot stand in for libjvm.so, which the JDK's libraries need. Link it with \
         -Wl,-soname,libjvm.so -Wl,--export-dynamic-symbol=JVM_* -Wl,--export-dynamic-symbol=jio_* \
         -Wl,--export-dynamic-symbol=JNI_* (in build.rs, print each after `cargo::rustc-link-arg=`)"
        .to_owned())
}
