#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]
#![warn(missing_docs)]

mod builtin;
mod constraints;
mod hierarchy;
mod minimal;
mod modules;
mod namespace;
mod source;
mod timer;

pub use builtin::{Builtin, BuiltinLoaders, LayerError, LayerModule, Paths};
pub use constraints::{Constraints, Violation};
pub use hierarchy::{Delegation, Hierarchy, LoadedClass};
pub use minimal::minimal_class;
pub use modules::{AccessDenial, ExportTarget, Module, ModuleDefinition, ModuleError, ModuleId, Modules};
pub use namespace::{LoaderId, Namespace};
pub use source::class_path::{ClassPath, SkippedEntry, class_path_entry, expand_wildcards};
pub use source::folder::Folder;
pub use source::image::Image;
pub use source::jar::Jar;
pub use source::manifest::{Attributes, Manifest, ManifestError, ManifestFault};
pub use source::memory::Memory;
pub use source::provenance::Provenance;
pub use source::subfolder::Subfolder;
pub use source::{ClassSource, Fault, FoundClass, MAX_ENTRY_SIZE, SourceError, package_of};
pub use timer::LoadTimer;
