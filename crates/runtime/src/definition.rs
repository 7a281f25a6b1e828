//! A request to define a class.

use std::sync::Arc;

use bytes::Bytes;
use ijen_classfile::JavaStr;

use crate::{Handle, Hidden};

/// A class file, and how to define it.
pub struct Definition<'a> {
    /// The class file.
    pub bytes: Bytes,
    /// The name that the class must have; for a hidden class, the name that it gets.
    pub name: Option<JavaStr<'a>>,
    /// Where the bytes came from.
    pub source: Option<Arc<str>>,
    /// Passed on to [`crate::ClassLoaders::fill_mirror`].
    pub protection_domain: Option<Handle>,
    /// Whether the class is the library's own, and so needs no checking. A standalone runtime ignores this.
    pub trusted: bool,
    /// Whether the VM honours the class's internal annotations, such as `@Contended` and `@Stable`.
    pub privileged: bool,
    /// Makes it a hidden class.
    pub hidden: Option<Hidden>,
}

impl Definition<'_> {
    /// An ordinary, untrusted class with whatever name its file gives it.
    pub fn new(bytes: Bytes) -> Self {
        Self {
            bytes,
            name: None,
            source: None,
            protection_domain: None,
            trusted: false,
            privileged: false,
            hidden: None,
        }
    }
}
