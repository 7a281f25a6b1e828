//! Why a tool could not do its work.

use ijen_loader::{LayerError, ModuleError, SourceError};
use ijen_runtime::{StartError, Uncaught};
use ijen_vm::FindError;

/// Why a tool has no result. Faults in the classes that it examines are results, not errors.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// There is no usable JDK.
    #[error(transparent)]
    Jdk(#[from] FindError),
    /// A file that was named cannot be read.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The modules cannot be resolved.
    #[error(transparent)]
    Layer(#[from] LayerError),
    /// The modules cannot be defined.
    #[error(transparent)]
    Module(#[from] ModuleError),
    /// There is no memory for the runtime.
    #[error(transparent)]
    Start(#[from] StartError),
    /// The worker threads cannot be started.
    #[error(transparent)]
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// The JDK's first classes do not load.
    #[error("the JDK's core classes do not load: {0}")]
    Bootstrap(Uncaught),
    /// The target is not something that the tool can work on.
    #[error("{target}: {reason}")]
    Target { target: String, reason: String },
}

impl Error {
    pub(crate) fn target(target: impl ToString, reason: impl ToString) -> Self {
        Self::Target { target: target.to_string(), reason: reason.to_string() }
    }
}
