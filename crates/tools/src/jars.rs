//! What jars say of themselves and of their dependencies, and the advice that follows from it. `check` and the
//! diagnoses of a run share it.

mod advice;
mod annotations;
mod library;
mod packaging;
mod pom;

pub use self::advice::{Advice, Libraries, Need};
pub use self::annotations::steering_annotations;
pub(crate) use self::packaging::is_folder;
pub use self::packaging::{SignatureFault, lost_versions, services_files, signature_fault};
