//! The forms in which cache files and snapshots store what is known of classes and modules.

mod keys;
mod modules;
mod verification_dependencies;

pub use keys::{MethodRecord, RecordKind, is_in_image, is_of_compiled_code};
pub use modules::{restore_modules, save_modules};
pub use verification_dependencies::{DependencyRecorder, dependencies_hold};
