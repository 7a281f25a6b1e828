// The tests and examples embed the VM, so they link as the README tells any embedder to.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for targets in ["tests", "examples"] {
        println!("cargo::rustc-link-arg-{targets}=-Wl,-soname,libjvm.so");
        for prefix in ["JVM_", "jio_", "JNI_"] {
            println!("cargo::rustc-link-arg-{targets}=-Wl,--export-dynamic-symbol={prefix}*");
        }
    }
}
