//! The options that configure the VM, wherever they were given.

use std::ffi::{OsStr, OsString};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ijen_vm::{HeapLimit, ModuleOption, Options, Verification};

use super::words::{after, assignment, size};
use super::{class_log, note, tuning};
use crate::cache;

/// What `-cp` and `CLASSPATH` stand for.
pub const CLASS_PATH: &str = "-Djava.class.path";

const CANNOT_CREATE: &str =
    "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.";

pub fn module_option(name: &str) -> Option<ModuleOption> {
    Some(match name {
        "--module-path" => ModuleOption::ModulePath,
        "--upgrade-module-path" => ModuleOption::UpgradeModulePath,
        "--limit-modules" => ModuleOption::LimitModules,
        "--illegal-native-access" => ModuleOption::IllegalNativeAccess,
        "--add-modules" => ModuleOption::AddModules,
        "--add-reads" => ModuleOption::AddReads,
        "--add-exports" => ModuleOption::AddExports,
        "--add-opens" => ModuleOption::AddOpens,
        "--patch-module" => ModuleOption::PatchModule,
        "--enable-native-access" => ModuleOption::EnableNativeAccess,
        _ => return None,
    })
}

/// The options so far, with those whose meaning depends on others.
#[derive(Default)]
pub struct Draft {
    pub options: Options,
    /// An explicit size wins over a share of the memory, whichever comes last.
    pub max_heap: Option<usize>,
    pub initial_heap: usize,
    pub tolerates_unknown: bool,
    pub logs_classes: bool,
}

pub fn parse(words: Vec<OsString>) -> Result<Options> {
    let tolerance = words.iter().rfind(|word| word.as_encoded_bytes().ends_with(b"IgnoreUnrecognizedVMOptions"));
    let tolerates_unknown = tolerance.is_some_and(|word| after(word, "-XX:+").is_some());
    let mut draft = Draft { tolerates_unknown, ..Draft::default() };
    cache::share(&mut draft.options, true);
    draft.set_property("sun.java.launcher", "SUN_STANDARD");
    words.iter().try_for_each(|word| draft.apply(word)).map_err(|error| anyhow!("{error}\n{CANNOT_CREATE}"))?;

    let Draft { mut options, max_heap, initial_heap, logs_classes, .. } = draft;
    ensure!(
        max_heap.is_none_or(|max| initial_heap <= max),
        "Error occurred during initialization of VM\nInitial heap size set to a larger value than the maximum heap size"
    );
    if let Some(bytes) = max_heap.or((initial_heap > 0).then(|| initial_heap.max(options.max_heap()))) {
        options.heap_limit = HeapLimit::Bytes(bytes);
    }
    options.observers.extend(logs_classes.then(class_log::observer));
    options.arguments = words.into_iter().filter(|word| assignment(word).0 != CLASS_PATH).collect();
    Ok(options)
}

impl Draft {
    pub fn set_property(&mut self, key: impl Into<OsString>, value: impl Into<OsString>) {
        self.options.properties.push((key.into(), value.into()));
    }

    fn apply(&mut self, word: &OsStr) -> Result<()> {
        let (name, value) = assignment(word);
        if name == CLASS_PATH {
            self.options.class_path = value.map(OsStr::to_owned);
        } else if let Some(key) = after(name, "-D") {
            self.set_property(key, value.unwrap_or_default());
        } else if let Some(path) = after(word, "-Xbootclasspath/a:") {
            self.options.boot_path.push(path.to_owned());
        } else if let Some(agent) = after(word, "-javaagent:") {
            self.options.agents.at_start.push(agent.to_owned());
        } else if let Some((option, value)) = name.to_str().and_then(module_option).zip(value) {
            self.options.modules.push((option, value.to_owned()));
        } else {
            self.apply_text(&word.to_string_lossy())?;
        }
        Ok(())
    }

    fn apply_text(&mut self, text: &str) -> Result<()> {
        let bytes = |what: &str| size(&text[4..]).with_context(|| format!("Invalid {what}: {text}"));
        match text.get(..4) {
            Some("-Xmx") => self.max_heap = Some(bytes("maximum heap size")?),
            Some("-Xms") => self.initial_heap = bytes("initial heap size")?,
            Some("-Xmn") => _ = bytes("initial young generation size")?,
            Some("-Xss") => self.options.stack_size = Some(bytes("thread stack size")?).filter(|&size| size > 0),
            Some("-XX:") => tuning::apply(&text[4..], self)?,
            _ => self.apply_named(text)?,
        }
        Ok(())
    }

    fn apply_named(&mut self, text: &str) -> Result<()> {
        match text.split_once([':', '=']).unwrap_or((text, "")) {
            ("--enable-preview", "") => self.options.preview = true,
            ("-Xverify", "none") | ("-noverify", "") => self.options.verification = Verification::None,
            ("-Xverify", "remote") => self.options.verification = Verification::Remote,
            ("-Xverify", "all" | "") => self.options.verification = Verification::All,
            ("-verbose", "class" | "") | ("-Xlog", "class+load" | "class+load=info") => self.logs_classes = true,
            ("-Xshare", "auto" | "on") => cache::share(&mut self.options, true),
            ("-Xshare", "off") => cache::share(&mut self.options, false),
            ("-Xrs", "") => self.options.leaves_signals = true,
            ("--sun-misc-unsafe-memory-access", mode @ ("allow" | "warn" | "debug" | "deny")) => {
                self.set_property("sun.misc.unsafe.memory.access", mode);
            }
            // These choose among HotSpot's compilers, or are obsolete there too.
            (mode @ ("-Xint" | "-Xmixed"), "") => self.options.only_interprets = mode == "-Xint",
            ("-Xbatch", "") => self.options.compiler.waits = true,
            ("-Xcomp", "") => (self.options.compiler.waits, self.options.compiler.threshold) = (true, 1),
            ("-Xnoclassgc" | "-Xdebug" | "-server" | "-client", "")
            | ("-Xlog", "disable")
            | ("--finalization", "enabled")
            | ("--illegal-access", _) => {}
            ("-Xlog", selection) if selection.split(':').next().is_some_and(|tags| tags.ends_with("=off")) => {}
            ("-Xlog" | "-Xloggc", _) | ("-verbose", "gc" | "jni" | "module") | ("-Xcheck", "jni") => {
                note(format_args!("Warning: ijen does not have this log or check of HotSpot's; ignoring {text}"));
            }
            ("-agentlib", agent) if agent.starts_with("jdwp") => {
                bail!("Error: ijen does not support debuggers: {text}")
            }
            ("-Xrunjdwp", _) => bail!("Error: ijen does not support debuggers: {text}"),
            ("-agentlib" | "-agentpath", _) => bail!("Error: ijen does not support native agents: {text}"),
            ("-Xshare", "dump") | ("--finalization", "disabled") | ("-splash", _) => {
                bail!("Error: ijen does not support {text}")
            }
            _ if self.options.assertions.add_flag(text) || self.tolerates_unknown => {}
            _ => bail!("Unrecognized option: {text}"),
        }
        Ok(())
    }
}
