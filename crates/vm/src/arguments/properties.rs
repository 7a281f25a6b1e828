//! The system properties that `-D` cannot set, and the checks of `--patch-module` that are the VM's.

use std::ffi::OsStr;

use super::words::{after, assignment};
use super::{ArgumentError, Arguments};
use crate::ModuleOption;

/// The properties that `-D` cannot set: the VM's description of itself, and those that it derives from other options.
const RESERVED: [&str; 9] = [
    "java.vm.name",
    "java.vm.vendor",
    "java.vm.version",
    "java.vm.specification.name",
    "java.vm.specification.vendor",
    "java.vm.specification.version",
    "jdk.boot.class.path.append",
    "jdk.debug",
    "sun.nio.MaxDirectMemorySize",
];

/// What follows `jdk.module.` in the properties that carry the module options, alone or before a dot.
const MODULE_OPTIONS: [&str; 10] = [
    "addexports",
    "addmods",
    "addopens",
    "addreads",
    "enable.native.access",
    "illegal.native.access",
    "limitmods",
    "patch",
    "path",
    "upgrade.path",
];

fn carries_module_option(key: &OsStr) -> bool {
    let Some(rest) = after(key, "jdk.module.") else { return false };
    MODULE_OPTIONS.iter().filter_map(|name| after(rest, name)).any(|end| end.is_empty() || after(end, ".").is_some())
}

impl Arguments {
    /// Applies `-Dkey=value`.
    pub(super) fn define(&mut self, key: &OsStr, value: &OsStr) -> Result<(), ArgumentError> {
        if (key == "java.endorsed.dirs" || key == "java.ext.dirs") && !value.is_empty() && value != "\"\"" {
            let option = format!("-D{}={}", key.display(), value.display());
            return Err(ArgumentError::Invalid(format!("{option} is not supported; use the class path")));
        }
        if carries_module_option(key) {
            self.warnings.push(format!("Ignoring system property option -D{}; use a module option", key.display()));
        } else if !RESERVED.iter().any(|reserved| key == *reserved) {
            self.set_property(key, value);
        }
        Ok(())
    }

    /// Checks the form of `--patch-module`, and that `java.base` is patched once. The library checks for other
    /// duplicates, but has loaded classes of `java.base` by then.
    pub(super) fn check_patches(&self) -> Result<(), ArgumentError> {
        let mut patches_base = false;
        for (_, patch) in self.options.modules.iter().filter(|(option, _)| *option == ModuleOption::PatchModule) {
            let (module, path) = assignment(patch);
            if path.is_none() {
                return Err(ArgumentError::Invalid("Missing '=' in --patch-module specification".into()));
            }
            if module == "java.base" && std::mem::replace(&mut patches_base, true) {
                return Err(ArgumentError::Invalid("Cannot specify java.base more than once to --patch-module".into()));
            }
        }
        Ok(())
    }
}
