//! The versions of a class that agents have redefined.
//!
//! Each redefinition makes a *version*: an unpublished [`Class`] that has only a constant pool and methods, in the
//! original's order. Its methods count as the original's, and its pool resolves on the original's behalf. Everything
//! outside the engine goes on naming the original's methods, and running frames finish in the code that they began
//! with.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use bytes::Bytes;

use crate::{Class, ClassRef, Meta, Method, MethodRef};

/// A class file that agents have changed.
#[derive(Clone)]
pub struct Transformation {
    /// The class file after the last agent.
    pub bytes: Bytes,
    /// The class file that a later retransformation starts from.
    pub base: Bytes,
    /// The agents that changed it, in order.
    pub agents: Vec<Arc<str>>,
}

impl Class {
    /// The redefined class of which this is a version, or else this class itself.
    #[inline]
    pub fn original(&self) -> ClassRef {
        self.original.unwrap_or_else(|| self.this())
    }

    /// The version whose bodies calls run, which is the class itself until it is redefined. Any other may be
    /// freed by the next collection.
    #[inline]
    pub fn newest_version(&self) -> ClassRef {
        self.replacement().unwrap_or_else(|| self.this())
    }

    /// The newest version, if the class has been redefined.
    #[inline]
    pub fn replacement(&self) -> Option<ClassRef> {
        // SAFETY: `redefine` stored a version, which is among the class's dependencies for as long as it is here.
        unsafe { Meta::from_ptr(self.linkage.newest_version.load(Acquire)) }
    }

    /// How agents made this version of the class, if they did.
    pub fn transformation(&self) -> Option<&Transformation> {
        self.transformation.as_deref()
    }

    /// Whether an agent may redefine it.
    pub fn is_redefinable(&self) -> bool {
        self.file().is_some() && !self.is_hidden()
    }
}

impl Method {
    /// The method whose code a call of this one runs.
    #[inline]
    pub fn newest_version(&self) -> MethodRef {
        let class = if self.is_native() { self.class() } else { self.class().newest_version() };
        Meta::new(&class.methods[usize::from(self.index())])
    }
}
