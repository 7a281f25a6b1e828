//! The system properties and patches through which the class library learns the options.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use ijen_jdk::{Entry, Program};

use super::{ModuleOption, Options};

impl Options {
    /// The `module=path` of each [`ModuleOption::PatchModule`]. The library reports those of another form.
    pub(crate) fn patches(&self) -> Vec<(String, OsString)> {
        let split = |patch: &OsString| {
            let mut parts = patch.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
            Some((parts.next()?.to_str()?.to_owned(), parts.next()?.to_owned()))
        };
        let patches = self.modules.iter().filter(|(option, _)| *option == ModuleOption::PatchModule);
        patches.filter_map(|(_, patch)| split(patch)).collect()
    }

    /// The given properties, and those through which the library learns the other options.
    pub(crate) fn all_properties(&self) -> Vec<(OsString, OsString)> {
        let mut all = self.properties.clone();
        let mut set = |key: &str, value: &OsStr| all.push((key.into(), value.to_owned()));
        if self.compiles() {
            set("java.vm.info", "mixed mode".as_ref());
            set("sun.management.compiler", "ijen Tiered Compiler".as_ref());
        }
        if let Some(path) = &self.class_path {
            set("java.class.path", &ijen_loader::expand_wildcards(path));
        }
        let mut modules = self.modules.clone();
        if !self.agents.at_start.is_empty() {
            modules.push((ModuleOption::AddModules, "java.instrument".into()));
        }
        if let Some(Program { entry, arguments }) = &self.program {
            let words: Vec<_> = [entry.name()].into_iter().chain(arguments.iter().map(OsString::as_os_str)).collect();
            set("sun.java.command", &words.join(OsStr::new(" ")));
            match entry {
                Entry::Class(_) => {}
                Entry::Jar(path) => set("java.class.path", path),
                Entry::Module(name) => {
                    let module = name.as_bytes().split(|&byte| byte == b'/').next().unwrap_or_default();
                    set("jdk.module.main", OsStr::from_bytes(module));
                }
                Entry::Source(_) => modules.push((ModuleOption::AddModules, "ALL-DEFAULT".into())),
            }
        }
        let mut counts = HashMap::new();
        for (option, value) in &modules {
            let key = option.property();
            let count = counts.entry(key).or_insert(0);
            set(&if key.ends_with('.') { format!("{key}{count}") } else { key.to_owned() }, value);
            *count += 1;
        }
        all
    }
}
