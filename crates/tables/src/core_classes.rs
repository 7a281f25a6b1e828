//! The classes that every runtime has.

use ijen_classfile::BasicType;
use ijen_metadata::ClassRef;

/// The classes that every runtime has.
pub struct CoreClasses {
    /// `java.lang.Object`.
    pub object: ClassRef,
    /// `java.lang.Class`.
    pub class: ClassRef,
    /// `java.lang.Cloneable`.
    pub cloneable: ClassRef,
    /// By `BasicType`, the type and the class of its arrays.
    pub types: [(ClassRef, ClassRef); 10],
}

impl CoreClasses {
    /// The class of a primitive type or of `void`; `Object` for `Reference`.
    #[inline]
    pub fn primitive(&self, kind: BasicType) -> ClassRef {
        self.types[kind as usize].0
    }

    /// The class of arrays of a primitive type; `Object[]` for any other.
    #[inline]
    pub fn array_of(&self, kind: BasicType) -> ClassRef {
        self.types[kind as usize].1
    }
}
