//! What the entries of a run-time constant pool have resolved to (JVMS §5.1).

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;

use bytes::Bytes;
use hashbrown::HashMap;
use ijen_classfile::Tag;
use parking_lot::Mutex;

use crate::{Class, ClassRef, Meta, MethodRef, OnceBox, Root, Slot};

/// A loadable constant, resolved (JVMS §4.4, table 4.4-C).
#[derive(Clone, Copy)]
pub enum PoolValue {
    /// A number.
    Primitive(Slot),
    /// An object or null, which lives as long as the class.
    Reference(Meta<Root>),
}

/// A dynamically linked call: of a static method, with `appendix` as an extra last argument.
#[derive(Clone, Copy)]
pub struct DynamicCall {
    /// The method to call.
    pub method: MethodRef,
    /// The extra argument, which the method ignores if it is null.
    pub appendix: Meta<Root>,
}

/// A constant or a call site, each of which is resolved once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Resolvable {
    /// The entry at this index.
    Constant(u16),
    /// An `invokedynamic` instruction, each of which is a call site of its own (JVMS §6.5).
    CallSite {
        /// The index of its method.
        method: u16,
        /// Its offset in the bytecode.
        bci: u16,
    },
}

/// The outcome of a resolution (JVMS §5.4.3).
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants are named after what they hold")]
pub enum Resolution {
    Class(ClassRef),
    Value(PoolValue),
    Call(DynamicCall),
    Failed(Meta<Root>),
}

const GROUP: usize = 16;

type Group = OnceBox<[AtomicPtr<()>; GROUP]>;

/// The resolved entries of one constant pool.
#[derive(Default)]
pub struct ResolvedPool {
    /// By pool index: the class, field, method or string's root that the entry's kind calls for. Most of a pool is
    /// never resolved, so they come in groups.
    pointers: OnceLock<Box<[Group]>>,
    /// The outcomes of the resolutions that may fail or run Java code. The first thread to finish decides for all.
    pub outcomes: Mutex<HashMap<Resolvable, Resolution>>,
    /// What the entries had resolved to when a snapshot was made, in the runtime's encoding.
    pub archived: Bytes,
}

impl ResolvedPool {
    /// What an entry has resolved to, or null.
    pub fn pointer(&self, index: u16) -> *mut () {
        let group = self.pointers.get().and_then(|groups| groups[usize::from(index) / GROUP].get());
        group.map_or(ptr::null_mut(), |group| group[usize::from(index) % GROUP].load(Acquire))
    }

    /// The cell behind [`ResolvedPool::pointer`], in a pool of `length` entries.
    #[inline]
    pub fn cell(&self, index: u16, length: usize) -> &AtomicPtr<()> {
        let groups = self.pointers.get_or_init(|| (0..length.div_ceil(GROUP)).map(|_| OnceBox::default()).collect());
        &groups[usize::from(index) / GROUP].get_or_init(Default::default)[usize::from(index) % GROUP]
    }
}

impl Class {
    /// What a class constant of this class's file has resolved to, if it has.
    pub fn resolved_class(&self, index: u16) -> Option<ClassRef> {
        if self.file()?.pool.tag(index)? != Tag::Class {
            return None;
        }
        // SAFETY: a class constant's cell holds a class, which this one keeps alive.
        unsafe { Meta::from_ptr(self.linkage.resolved.pointer(index).cast()) }
    }
}
