// What the README of `ijen-vm` tells an embedder to do.

fn main() {
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    for prefix in ["JVM_", "jio_", "JNI_"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={prefix}*");
    }
}
