//! Object layout, allocation and a precise, moving, generational collector.
//!
//! The heap knows nothing of class files or threads. Its user describes each class with a [`Shape`], allocates
//! through a [`Tlab`], and, when allocation fails, stops every thread and calls [`Heap::collect`] with its [`Roots`].
//! While a cycle collects the old generation, some thread calls [`Heap::step`] beside the others.
//! That interface is unsafe. A [`LocalHeap`] does all of it safely, for one thread.
//!
//! # Invariants
//!
//! - One reservation holds the old generation at the bottom and the nursery at the top, so an object is young
//!   exactly when its reference is at least [`Heap::young_start`].
//! - Every slot of an old object that refers to a young one is in the remembered set. That includes new objects:
//!   a large one is old from the start.
//! - While a cycle is marking, an unmarked old object that a marked one holds is queued for marking, or its slot is in the
//!   remembered set.
//! - Objects move, and the boundary between the generations changes, only inside [`Heap::collect`].
//! - Dead memory is never parsed, so it needs no filler objects.
#![warn(missing_docs)]

mod allocate;
mod array;
mod barrier;
mod check;
mod claim;
mod collect;
mod copy;
mod heap;
mod image;
pub mod layout;
mod local;
mod object;
mod primitive;
mod remembered;
mod roots;
mod shape;
mod side_table;
mod stats;
mod system;
mod view;

pub use allocate::Tlab;
pub use barrier::{BarrierSteps, Boundaries, write_barrier};
pub use check::{Census, Corruption};
pub use claim::claim_process;
pub use collect::{Outcome, Progress, Request, Stage};
pub use copy::{move_bytes, move_elements};
pub use heap::{Config, Heap, HeapError};
pub use layout::{
    ClassId, LOCK_BITS, MAX_CLASSES, MIRROR_CLASS, MIRROR_FIELDS, MIRROR_SIZE, MIRROR_STATIC_REFERENCES, RawRef,
};
pub use local::{LocalHeap, LocalRoot};
pub use object::Obj;
pub use primitive::Primitive;
pub use roots::{ClassRoots, Collected, Phase, Roots};
pub use shape::{ReferenceFields, Shape, Strength};
pub use side_table::SideTable;
pub use stats::{CollectionStats, Generations, Pause, PauseKind, Stats, Tenuring, Usage};
