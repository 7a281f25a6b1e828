//! Why a class file is refused.

use std::fmt;

use crate::{JavaStr, Version};

/// The Java error that a refused class file causes.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum JavaError {
    /// `java.lang.ClassFormatError`
    ClassFormat,
    /// `java.lang.UnsupportedClassVersionError`
    UnsupportedClassVersion,
    /// `java.lang.NoClassDefFoundError`
    NoClassDefFound,
}

impl JavaError {
    /// The internal name of the error's class.
    pub const fn class_name(self) -> &'static str {
        match self {
            Self::ClassFormat => "java/lang/ClassFormatError",
            Self::UnsupportedClassVersion => "java/lang/UnsupportedClassVersionError",
            Self::NoClassDefFound => "java/lang/NoClassDefFoundError",
        }
    }
}

/// A refusal of a class file: what is wrong, and where. It is one word wide.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message(self.declared_name().unwrap_or("<Unknown>")))]
pub struct ParseError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    offset: usize,
    declared_name: Option<String>,
}

impl ParseError {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, offset: usize) -> Self {
        Self(Box::new(Details { kind, offset, declared_name: None }))
    }

    pub(crate) fn in_class(mut self, name: JavaStr<'_>) -> Self {
        self.0.declared_name = Some(name.to_string());
        self
    }

    /// What is wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// How far into the file the parser had read when it found out.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The internal name that the file gives its class, if the parser got that far.
    pub fn declared_name(&self) -> Option<&str> {
        self.0.declared_name.as_deref()
    }

    /// The error to throw.
    pub fn java_error(&self) -> JavaError {
        match self.kind() {
            ErrorKind::VersionTooOld { .. }
            | ErrorKind::VersionTooNew { .. }
            | ErrorKind::BadMinorVersion { .. }
            | ErrorKind::PreviewOfOtherRelease { .. }
            | ErrorKind::PreviewNotEnabled { .. } => JavaError::UnsupportedClassVersion,
            ErrorKind::IsModule => JavaError::NoClassDefFound,
            _ => JavaError::ClassFormat,
        }
    }

    /// HotSpot's message, given the internal name that the class was asked for by.
    /// For a class that was defined without a name, the `Display` form is the message.
    pub fn message(&self, class_name: impl fmt::Display) -> String {
        self.kind().message(&class_name)
    }
}

macro_rules! error_kinds {
    ($class:ident; $($variant:ident $({ $($field:ident: $type:ty),* })? => $message:literal,)*) => {
        /// The rule that a class file breaks. Each is documented by its message.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $(#[doc = concat!("`", $message, "`")] $variant $({ $(#[doc = "See the message."] $field: $type),* })?,)*
        }

        impl ErrorKind {
            fn message(&self, $class: &dyn fmt::Display) -> String {
                match self {
                    $(Self::$variant $({ $($field),* })? => format!($message),)*
                }
            }
        }
    };
}

error_kinds! { class;
    Truncated => "Truncated class file",
    ExtraBytes => "Extra bytes at the end of class file {class}",
    TooLarge => "Class file {class} is larger than 2 GB",
    BadMagic { magic: u32 } => "Incompatible magic value {magic} in class file {class}",
    VersionTooOld { version: Version } => "{class} (class file version {version}) was compiled with an invalid major version",
    VersionTooNew { version: Version, max_major: u16 } =>
        "{class} has been compiled by a more recent version of the Java Runtime (class file version {version}), \
         this version of the Java Runtime only recognizes class file versions up to {max_major}.0",
    BadMinorVersion { version: Version } =>
        "{class} (class file version {version}) was compiled with an invalid non-zero minor version",
    PreviewOfOtherRelease { version: Version, max_major: u16 } =>
        "{class} (class file version {version}) was compiled with preview features that are unsupported. \
         This version of the Java Runtime only recognizes preview features for class file version {max_major}.65535",
    PreviewNotEnabled { version: Version } =>
        "Preview features are not enabled for {class} (class file version {version}). Try running with '--enable-preview'",
    IsModule => "{class} is not a class because access_flag ACC_MODULE is set",
    NotModule => "Class file {class} has no valid module declaration",

    BadPoolSize => "Illegal constant pool size 0 in class file {class}",
    UnknownTag { tag: u8 } => "Unknown constant tag {tag} in class file {class}",
    TagTooNew { tag: u8 } => "Class file version does not support constant tag {tag} in class file {class}",
    WideConstantAtEnd { index: u16 } => "Invalid constant pool entry {index} in class file {class}",
    BadUtf8 => "Illegal UTF8 string in constant pool in class file {class}",
    BadPoolIndex { index: u16 } => "Invalid constant pool index {index} in class file {class}",
    BadHandleMember { index: u16, wanted: &'static str } =>
        "Invalid constant pool index {index} in class file {class} (not {wanted})",
    BadHandleKind { index: u16 } => "Bad method handle kind at constant pool index {index} in class file {class}",
    BadReferenceName { what: &'static str, index: u16 } => "Bad {what} name at constant pool index {index} in class file {class}",
    EmptyConstant { index: u16 } => "Illegal zero length constant pool entry at {index} in class {class}",

    BadClassName { name: String } => "Illegal class name \"{name}\" in class file {class}",
    BadMemberName { what: &'static str, name: String } => "Illegal {what} name \"{name}\" in class {class}",
    BadDescriptor { what: &'static str, name: String, descriptor: String } =>
        "{what} \"{name}\" in class {class} has illegal signature \"{descriptor}\"",
    BadNameInDescriptor => "Class name is empty or contains illegal character in descriptor in class file {class}",
    TooManyDimensions => "Array type descriptor has more than 255 dimensions in class file {class}",
    TooManyParameters => "Too many arguments in method signature in class file {class}",

    BadFlags { what: &'static str, flags: u16 } => "Illegal {what} modifiers in class {class}: {flags:#X}",
    BadThisClass { index: u16 } => "Invalid this class index {index} in constant pool in class file {class}",
    BadSuperclass { index: u16 } => "Invalid superclass index {index} in class file {class}",
    BadInterface { index: u16 } => "Interface name has bad constant pool index {index} in class file {class}",
    ArrayAsClass { what: &'static str } => "Bad {what} name in class file {class}",
    DuplicateInterface { name: String } => "Duplicate interface name \"{name}\" in class file {class}",
    InterfaceExtendsClass => "Interfaces must have java.lang.Object as superclass in class file {class}",
    ObjectImplements => "java.lang.Object cannot implement an interface in class file {class}",

    BadFieldIndex { what: &'static str, index: u16 } => "Invalid constant pool index {index} for field {what} in class file {class}",
    BadMethodIndex { what: &'static str, index: u16 } => "Illegal constant pool index {index} for method {what} in class file {class}",
    BadMethodFlags { name: String, flags: u16 } => "Method {name} in class {class} has illegal modifiers: {flags:#X}",
    InitializerNotStatic => "Method <clinit> is not static in class file {class}",
    ConstructorInInterface => "Interface cannot have a method named <init>, class file {class}",
    DuplicateMember { what: &'static str, name: String, descriptor: String } =>
        "Duplicate {what} name \"{name}\" with signature \"{descriptor}\" in class file {class}",

    BadClassAttributeName { index: u16 } => "Attribute name has bad constant pool index {index} in class file {class}",
    BadFieldAttributeName { index: u16 } => "Invalid field attribute index {index} in class file {class}",
    BadAttributeName { what: &'static str, index: u16 } => "Invalid {what} attribute name index {index} in class file {class}",
    RepeatedAttribute { name: &'static str, owner: &'static str } => "Multiple {name} attributes{owner} in class file {class}",
    InvalidLength { what: &'static str, length: u32 } => "Invalid {what} attribute length {length} in class file {class}",
    WrongLength { what: &'static str, length: u32 } => "Wrong {what} attribute length {length} in class file {class}",
    WrongSize { what: &'static str } => "Wrong {what} attribute length in class file {class}",
    WrongContentLength { what: &'static str } => "{what} has wrong length in class file {class}",
    BadConstantType { what: &'static str, index: u16 } => "{what} {index} has bad constant type in class file {class}",
    BadAttributeIndex { what: &'static str, index: u16 } =>
        "Invalid {what} attribute at constant pool index {index} in class file {class}",

    RepeatedConstantValue => "Duplicate ConstantValue attribute in class file {class}",
    BadConstantValueIndex { index: u16 } => "Bad initial value index {index} in ConstantValue attribute in class file {class}",
    ConstantValueMismatch => "Inconsistent constant value type in class file {class}",
    BadStringValue => "Bad string initial value in class file {class}",
    ArrayConstantValue { index: u16 } => "Unable to set initial value {index} in class file {class}",
    FieldSignatureLength { length: u32 } => "Wrong size {length} for field's Signature attribute in class file {class}",

    MissingCode => "Absent Code attribute in method that is not native or abstract in class file {class}",
    UnexpectedCode => "Code attribute in native or abstract methods in class file {class}",
    BadCodeLength { length: u32 } => "Invalid method Code length {length} in class file {class}",
    TooFewLocals => "Arguments can't fit into locals in class file {class}",
    BadHandler { what: &'static str } => "Illegal exception table {what} in class file {class}",
    BadCatchType => "Catch type in exception table has bad constant type in class file {class}",
    BadLineStart => "Invalid pc in LineNumberTable in class file {class}",
    BadVariable { what: &'static str, value: u16, table: &'static str } => "Invalid {what} {value} in {table} in class file {class}",
    BadVariableIndex { what: &'static str, index: u16, table: &'static str } =>
        "{what} index {index} in {table} has bad constant type in class file {class}",
    DuplicateVariable { table: &'static str, name: String } => "Duplicated {table} attribute entry for '{name}' in class file {class}",
    UnmatchedVariableType { name: String } => "LVTT entry for '{name}' in class file {class} does not match any LVT entry",
    BadException { index: u16 } => "Exception name has bad type at constant pool {index} in class file {class}",
    MethodParametersLength { length: u32 } => "Invalid MethodParameters method attribute length {length} in class file",

    BadClassSignature { index: u16 } => "Invalid constant pool index {index} in Signature attribute in class file {class}",
    BadEnclosingMethod { what: &'static str } => "Invalid {what} index in EnclosingMethod attribute in class file {class}",
    OuterIsArray => "Outer class is an array class in class file {class}",
    InnerIsOuter => "Class is both outer and inner class in class file {class}",
    DuplicateInnerClass => "Duplicate entry in InnerClasses attribute in class file {class}",
    ConflictingAttributes { first: &'static str, second: &'static str } =>
        "Conflicting {first} and {second} attributes in class file {class}",
    SealedAndFinal => "PermittedSubclasses attribute in final class file {class}",
    BadComponentIndex { what: &'static str, index: u16 } =>
        "Invalid constant pool index {index} for {what} in Record attribute in class file {class}",
    ComponentSignatureLength { length: u32 } =>
        "Invalid Signature attribute length {length} in Record component in class file {class}",
    MissingBootstrapMethods => "Missing BootstrapMethods attribute in class file {class}",
    TooFewBootstrapMethods => "Short length on BootstrapMethods in class file {class}",
    BootstrapMethodsOverrun =>
        "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value in class file {class}",
    BootstrapMethodsLength => "Bad length on BootstrapMethods in class file {class}",
}
