fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for arguments in [
        // The JDK's libraries import from this name.
        "-Wl,-soname,libjvm.so",
        // The VM's threads outlive a `dlclose`.
        "-Wl,-z,nodelete",
        // Snapshots are keyed by it.
        "-Wl,--build-id=sha1",
        // The C library's entry point, which calls `main`.
        "-Wl,-l:Scrt1.o,--entry=_start",
    ] {
        println!("cargo::rustc-link-arg-cdylib={arguments}");
    }
}
