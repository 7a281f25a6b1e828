//! Exceptions as plain data.

use std::fmt::{self, Display};

use ijen_loader::AccessDenial;

use crate::Exception;

/// An exception for which the class library could make no object. Java code cannot catch it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uncaught {
    /// The exception's class.
    pub kind: Exception,
    /// The exception's detail message.
    pub message: Option<String>,
    /// What it is about, if it is a linkage error.
    pub detail: Option<Box<LinkageDetail>>,
}

/// The innermost fault behind an [`Uncaught`] error, as owned data. Class names are in internal form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkageDetail {
    /// No class or array class of this name was found.
    MissingClass(Vec<u8>),
    /// The class file that was found under this name could not be defined.
    Definition(Vec<u8>),
    /// A member that this class declares is inaccessible, or of the wrong kind.
    DeclaringClass(Vec<u8>),
    /// The module system denies access to this class.
    ModuleAccess(Vec<u8>, AccessDenial),
}

impl Uncaught {
    /// An exception of class `kind`, with no detail beyond its message.
    pub fn new(kind: Exception, message: Option<String>) -> Self {
        Self { kind, message, detail: None }
    }
}

impl Display for Uncaught {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind.class_name().replace('/', "."))?;
        if let Some(message) = &self.message {
            write!(f, ": {message}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Uncaught {}
