//! Why a class file is refused.

use std::fmt;

use crate::Version;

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
#[error("{}", self.message("<Unknown>"))]
pub struct ParseError(Box<(ErrorKind, usize)>);

impl ParseError {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, offset: usize) -> Self {
        Self(Box::new((kind, offset)))
    }

    /// What is wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.0
    }

    /// How far into the file the parser had read when it found out.
    pub fn offset(&self) -> usize {
        self.0.1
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

    /// HotSpot's message, given the internal name that the class was asked for by, or `<Unknown>`.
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
    BadPoolIndex { index: u16 } => "Invalid constant pool index {index} in class file {class}",
}
