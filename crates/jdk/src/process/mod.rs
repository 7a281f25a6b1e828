//! The VM as a process: signals, crashes and shutdown.

mod crash;
mod fatal;
mod shutdown;
mod signals;

use ijen_binding::Bindings;

pub(crate) use self::fatal::out_of_memory;
pub(crate) use self::signals::{start, survive_failed_writes};

pub use self::crash::report_crashes;
pub use self::shutdown::shut_down;

pub(crate) const BINDINGS: &[Bindings] = &[shutdown::SHUTDOWN, signals::SIGNAL];
