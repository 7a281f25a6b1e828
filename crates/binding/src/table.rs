//! Tables of bindings, and finding a method's body in them.

use ijen_runtime::{Intrinsic, MethodRef, NativeFn};

use crate::MethodType;

/// The natives and intrinsics of one class. Each method is named alone, or with the start of its descriptor: `get(I`.
///
/// A body binds only where its types agree with the descriptor, so one name can have a body for each release.
pub struct Bindings {
    /// The class's name in internal form.
    pub class: &'static str,
    /// The bodies of native methods, from [`natives!`](crate::natives).
    pub natives: &'static [(&'static str, Body<NativeFn>)],
    /// The intrinsics, from [`intrinsics!`](crate::intrinsics). A native method whose intrinsic never declines needs
    /// no entry in `natives`.
    pub intrinsics: &'static [(&'static str, Body<Intrinsic>)],
}

impl Bindings {
    /// The body for a native method of the class.
    pub fn native(&self, method: MethodRef) -> Option<NativeFn> {
        find(self.natives, method)
    }

    /// The intrinsic for a method of the class.
    pub fn intrinsic(&self, method: MethodRef) -> Option<Intrinsic> {
        find(self.intrinsics, method)
    }
}

fn find<F: Copy>(table: &[(&str, Body<F>)], method: MethodRef) -> Option<F> {
    let mut named = table.iter().filter(|(pattern, _)| matches_name(pattern, &method.name(), &method.descriptor()));
    named.find(|(_, body)| body.fits(MethodType::of(&method))).map(|(_, body)| body.function)
}

/// Whether a pattern, which is a name with as much of a descriptor as follows it, names a method.
pub fn matches_name(pattern: &str, name: &[u8], descriptor: &[u8]) -> bool {
    match pattern.as_bytes().strip_prefix(name) {
        Some(rest) => descriptor.starts_with(rest),
        None => false,
    }
}

/// A native or an intrinsic, with the test of which methods it can be bound to.
#[derive(Clone, Copy)]
pub struct Body<F> {
    function: F,
    fits: fn(MethodType<'_>) -> bool,
}

impl<F> Body<F> {
    /// Pairs a function with its test. The macros of this crate derive both from one typed function.
    ///
    /// # Safety
    /// For each method that passes `fits`, `function` reads the arguments and gives the result with the basic types
    /// of the descriptor. The classes of references are left to whoever binds it to a method.
    pub const unsafe fn new(function: F, fits: fn(MethodType<'_>) -> bool) -> Self {
        Self { function, fits }
    }

    /// A body for methods whose descriptors vary.
    ///
    /// # Safety
    /// As for [`Body::new`], for every method that its table names.
    pub const unsafe fn unchecked(function: F) -> Self {
        Self { function, fits: |_| true }
    }

    /// Whether it can be bound to a method of this type.
    pub fn fits(&self, method: MethodType<'_>) -> bool {
        (self.fits)(method)
    }
}
