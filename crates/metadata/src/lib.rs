#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod class;
mod contended;
mod derive;
mod entry;
mod field;
mod layout;
mod loader;
mod lookup;
mod member;
mod merged_pool;
mod meta;
mod method;
mod names;
mod parsed;
mod pool;
mod root;
mod select;
mod slot;
mod standalone;
mod supertypes;
mod table;
mod version;

pub use class::{Class, ClassRef, ClassState, Linkage, Nest, ThreadId};
pub use contended::Contention;
pub use derive::{Derivation, Hidden, LimitError, MIRROR_CLASS_NAME};
pub use entry::{ClassEntries, ClassEntry};
pub use field::{Field, FieldRef};
pub use ijen_heap::claim_process;
pub use layout::{HiddenField, mirror_shape};
pub use loader::{ClassArchive, Loader, LoaderRef, PendingSupertype};
pub use lookup::{Member, most_specific};
pub use meta::{Meta, OnceBox};
pub use method::{Method, MethodId, MethodRef};
pub use names::{Dotted, Signature};
pub use parsed::{Digest, ParsedClass};
pub use pool::{DynamicCall, PoolValue, Resolution, Resolvable, ResolvedPool};
pub use root::{Mutator, Root};
pub use select::defaults_among;
pub use slot::{Slot, SlotValue};
pub use standalone::{DefineError, StandaloneClasses};
pub use table::{BOOLEAN_ARRAY_ID, ClassTable, MIRROR_CLASS_ID, OBJECT_ARRAY_ID};
pub use version::Transformation;
