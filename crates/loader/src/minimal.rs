//! The classes that a VM needs even without a class library.

use ijen_classfile::{ClassBuilder, ClassFlags, FieldFlags, JavaStr, MethodFlags, Opcode};

/// The smallest class file for `Object`, `Class`, `String`, `Cloneable` or `Serializable`; `None` for any other name.
pub fn minimal_class(name: JavaStr<'_>) -> Option<Vec<u8>> {
    let mut class = ClassBuilder::new(name);
    match name.as_bytes() {
        b"java/lang/Object" => {
            class.no_superclass().method(MethodFlags::PUBLIC, "<init>", "()V").code(|code| _ = code.op(Opcode::Return));
        }
        b"java/lang/Class" => _ = class.flags(ClassFlags::PUBLIC | ClassFlags::FINAL),
        b"java/lang/String" => {
            class.flags(ClassFlags::PUBLIC | ClassFlags::FINAL);
            class.field(FieldFlags::PRIVATE, "value", "[B");
            class.field(FieldFlags::PRIVATE, "coder", "B");
        }
        b"java/lang/Cloneable" | b"java/io/Serializable" => class = ClassBuilder::interface(name),
        _ => return None,
    }
    class.finish().ok()
}
