//! A library for running bytecode without a JDK.

use ijen_classfile::{ClassBuilder, ClassFlags, JavaStr, MethodFlags, Opcode};
use ijen_loader::{ClassSource, FoundClass, SourceError};

use crate::{BootClass, Library, Runtime};

/// Boots from any class source, and supplies empty versions of the four types that every runtime needs: `Object`,
/// `Class`, `Cloneable` and `Serializable`.
pub struct BareLibrary<S>(pub S);

impl<S: ClassSource> Library for BareLibrary<S> {
    fn find_boot_class(&self, _: &Runtime, name: JavaStr<'_>) -> Result<Option<BootClass>, SourceError> {
        Ok(match self.0.find(&name)? {
            Some(found) => Some(BootClass { found, trusted: false }),
            None => core_class(name).map(|bytes| BootClass {
                found: FoundClass { bytes: bytes.into(), origin: "built in".into(), module: None },
                trusted: true,
            }),
        })
    }
}

fn core_class(name: JavaStr<'_>) -> Option<Vec<u8>> {
    let mut class = ClassBuilder::new(name);
    match name.as_bytes() {
        b"java/lang/Object" => {
            class.no_superclass().method(MethodFlags::PUBLIC, "<init>", "()V").code(|code| _ = code.op(Opcode::Return));
        }
        b"java/lang/Class" => _ = class.flags(ClassFlags::PUBLIC | ClassFlags::FINAL),
        b"java/lang/Cloneable" | b"java/io/Serializable" => class = ClassBuilder::interface(name),
        _ => return None,
    }
    class.finish().ok()
}
