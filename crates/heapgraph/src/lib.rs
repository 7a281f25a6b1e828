//! The heap as a graph: which objects are reachable, a dump of them, and what keeps the most of them alive.
//!
//! Everything here traces from the roots while the world is stopped, with marks of its own. So it knows nothing of the
//! collector's spaces, and never sees a dead object.
#![warn(missing_docs)]

mod histogram;
mod hprof;
mod live;
mod retention;
mod trace;

pub use histogram::{ClassShare, histogram};
pub use hprof::write_hprof;
pub use live::LiveObjects;
pub use retention::{Link, Step, heaviest_path};
