//! Access and property flags.

use bitflags::bitflags;

bitflags! {
    /// The flags of a class (JVMS §4.1) or of an `InnerClasses` entry (JVMS §4.7.6).
    #[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ClassFlags: u16 {
        /// Accessible outside its package.
        const PUBLIC = 0x0001;
        /// Declared `private`; for inner classes only.
        const PRIVATE = 0x0002;
        /// Declared `protected`; for inner classes only.
        const PROTECTED = 0x0004;
        /// Declared `static`; for inner classes only.
        const STATIC = 0x0008;
        /// Has no subclasses.
        const FINAL = 0x0010;
        /// Asks for the modern meaning of `invokespecial`.
        const SUPER = 0x0020;
        /// An interface.
        const INTERFACE = 0x0200;
        /// Has no instances of its own.
        const ABSTRACT = 0x0400;
        /// Absent from the source.
        const SYNTHETIC = 0x1000;
        /// An annotation interface.
        const ANNOTATION = 0x2000;
        /// An enum class.
        const ENUM = 0x4000;
        /// A module declaration.
        const MODULE = 0x8000;
    }

    /// The flags of a field (JVMS §4.5).
    #[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FieldFlags: u16 {
        /// Accessible outside its package.
        const PUBLIC = 0x0001;
        /// Accessible within its nest only.
        const PRIVATE = 0x0002;
        /// Accessible in subclasses.
        const PROTECTED = 0x0004;
        /// Belongs to the class.
        const STATIC = 0x0008;
        /// Assigned by initializers only.
        const FINAL = 0x0010;
        /// Declared `volatile`.
        const VOLATILE = 0x0040;
        /// Left out of serialization.
        const TRANSIENT = 0x0080;
        /// Absent from the source.
        const SYNTHETIC = 0x1000;
        /// An enum constant.
        const ENUM = 0x4000;
    }

    /// The flags of a method (JVMS §4.6).
    #[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MethodFlags: u16 {
        /// Accessible outside its package.
        const PUBLIC = 0x0001;
        /// Accessible within its nest only.
        const PRIVATE = 0x0002;
        /// Accessible in subclasses.
        const PROTECTED = 0x0004;
        /// Has no receiver.
        const STATIC = 0x0008;
        /// Cannot be overridden.
        const FINAL = 0x0010;
        /// Runs holding a monitor.
        const SYNCHRONIZED = 0x0020;
        /// A bridge that the compiler made.
        const BRIDGE = 0x0040;
        /// Of variable arity.
        const VARARGS = 0x0080;
        /// Implemented outside Java.
        const NATIVE = 0x0100;
        /// Has no body.
        const ABSTRACT = 0x0400;
        /// Declared `strictfp`.
        const STRICT = 0x0800;
        /// Absent from the source.
        const SYNTHETIC = 0x1000;
    }
}
