//! Reads the VM's options as `java` and `JNI_CreateJavaVM` take them. `docs/options.md` lists them.

mod compile_commands;
mod environment;
mod files;
mod flags;
mod logs;
mod properties;
pub mod words;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use ijen_flags::{Effect, FlagError, Origin, Value, parse_size, table};

pub use self::environment::{options_in_variable, with_environment};
use self::words::{after, assignment};
use crate::{ModuleOption, NativeAgent, Options};

/// The option that a launcher makes of `-cp` and `CLASSPATH`.
pub const CLASS_PATH: &str = "-Djava.class.path";

/// HotSpot's limit for a thread's stack.
const MAX_STACK: usize = 1 << 30;

/// Why the options were rejected.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum ArgumentError {
    #[error(transparent)]
    Flag(#[from] FlagError),
    #[error("Unrecognized option: {0}")]
    Unrecognized(String),
    #[error("{0}")]
    Invalid(String),
    #[error("Error: {reason} {option}")]
    Unsupported { option: String, reason: &'static str },
    #[error("Could not open options file '{}': {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("Error: Unmatched quote in environment variable {variable}")]
    UnmatchedQuote { variable: &'static str },
    #[error("Initial heap size set to a larger value than the maximum heap size")]
    InitialHeap,
}

/// What the VM's options ask for.
#[derive(Default)]
pub struct Arguments {
    /// The settings of the VM.
    pub options: Options,
    /// A line for each option that is ignored although the user may rely on it.
    pub warnings: Vec<String>,
    /// What HotSpot prints as it reads these options.
    pub echo: String,
    /// Whether an option such as `-Xverify:none` asks for [`crate::Verification::none`]. That is an unsafe choice, so
    /// it is left to the caller: `options` has verification on.
    pub skips_verification: bool,
    /// Whether the VM is to do without snapshots and other caches.
    pub avoids_caches: bool,
    gc_log_file: Option<OsString>,
    ignores_unrecognized: bool,
}

impl Arguments {
    /// Reads the words in order. Each is a whole option, with any value attached.
    pub fn parse(words: Vec<(OsString, Origin)>) -> Result<Self, ArgumentError> {
        let words = files::expand(words)?;
        // The two flags that are read in this way also apply to the words before them.
        let is_on = |name: &str| {
            let last = words
                .iter()
                .rfind(|(word, _)| ["-XX:+", "-XX:-"].iter().any(|it| after(word, it) == Some(name.as_ref())));
            last.is_some_and(|(word, _)| after(word, "-XX:+").is_some())
        };
        let mut parsed = Self { ignores_unrecognized: is_on("IgnoreUnrecognizedVMOptions"), ..Self::default() };
        if is_on("PrintVMOptions") {
            for flag in words.iter().filter_map(|(word, _)| after(word, "-XX:")) {
                parsed.echo += &format!("VM option '{}'\n", flag.display());
            }
        }
        for (word, origin) in &words {
            match parsed.apply(word, *origin) {
                Err(ArgumentError::Unrecognized(_) | ArgumentError::Flag(FlagError::Unrecognized { .. }))
                    if parsed.ignores_unrecognized => {}
                result => result?,
            }
        }
        parsed.options.take_fields_from_flags()?;
        let flags = &parsed.options.flags;
        parsed.skips_verification =
            flags.is_off("BytecodeVerificationRemote") && !flags.is_on("BytecodeVerificationLocal");
        parsed.add_gc_log()?;
        parsed.check_patches()?;
        parsed.read_compile_commands();
        if parsed.options.flags.is_off("PrintWarnings") {
            parsed.warnings.clear();
        }
        let words = words.into_iter().map(|(word, _)| word);
        parsed.options.arguments = words.filter(|word| assignment(word).0 != CLASS_PATH).collect();
        Ok(parsed)
    }

    /// Prints the echo where the flags send the VM's output, and the warnings on standard error.
    pub fn print_messages(&self) {
        if !self.echo.is_empty() {
            self.options.flags.print(&self.echo);
        }
        for warning in &self.warnings {
            _ = writeln!(io::stderr(), "Warning: {warning}");
        }
    }

    fn apply(&mut self, word: &OsStr, origin: Origin) -> Result<(), ArgumentError> {
        let (name, value) = assignment(word);
        if name == CLASS_PATH {
            self.options.class_path = value.map(OsStr::to_owned);
        } else if let Some(key) = after(name, "-D") {
            self.define(key, value.unwrap_or_default())?;
        } else if let Some(text) = after(word, "-XX:") {
            let (flag, value) = self.options.flags.parse(text, origin)?;
            if value != flag.default_value() {
                self.report(flag.group, &word.to_string_lossy())?;
            }
        } else if let Some(path) = after(word, "-Xbootclasspath/a:") {
            self.options.boot_path.push(path.to_owned());
        } else if let Some(agent) = after(word, "-javaagent:") {
            self.options.agents.at_start.push(agent.to_owned());
        } else if let Some(agent) = native_agent(word) {
            self.options.agents.native.push(agent);
        } else if let Some((option, value)) = name.to_str().and_then(ModuleOption::named).zip(value) {
            self.options.modules.push((option, value.to_owned()));
        } else if !self.apply_log_option(word)? {
            self.apply_sized(&word.to_string_lossy(), origin)?;
        }
        Ok(())
    }

    fn set_property(&mut self, key: impl Into<OsString>, value: impl Into<OsString>) {
        self.options.properties.push((key.into(), value.into()));
    }

    /// Applies an option that ends in a size, such as `-Xmx64m`, or else any other named option.
    fn apply_sized(&mut self, text: &str, origin: Origin) -> Result<(), ArgumentError> {
        let bytes = |what: &str, min: usize, max: usize| {
            let size = parse_size(&text[4..]).and_then(|size| size.try_into().ok());
            size.filter(|size| (min..=max).contains(size))
                .ok_or_else(|| ArgumentError::Invalid(format!("Invalid {what}: {text}")))
        };
        let flags = &mut self.options.flags;
        match text.get(..4) {
            Some("-Xmx") => flags.set("MaxHeapSize", bytes("maximum heap size", 1, usize::MAX)?, origin),
            Some("-Xms") => {
                let size = bytes("initial heap size", 0, usize::MAX)?;
                flags.set("InitialHeapSize", size, origin);
                flags.set("MinHeapSize", size, origin);
            }
            Some("-Xmn") => {
                let size = bytes("initial young generation size", 0, usize::MAX)?;
                flags.set("NewSize", size, origin);
                flags.set("MaxNewSize", size, origin);
            }
            Some("-Xss") => {
                flags.set("ThreadStackSize", bytes("thread stack size", 0, MAX_STACK)?.div_ceil(1024), origin);
            }
            _ => self.apply_named(text, origin)?,
        }
        Ok(())
    }

    fn apply_named(&mut self, text: &str, origin: Origin) -> Result<(), ArgumentError> {
        let flags = &mut self.options.flags;
        let mut verify = |local: bool, remote: bool| {
            flags.set("BytecodeVerificationLocal", local, origin);
            flags.set("BytecodeVerificationRemote", remote, origin);
        };
        match text.split_once([':', '=']).unwrap_or((text, "")) {
            ("--enable-preview", "") => self.options.preview = true,
            ("--finalization", mode @ ("enabled" | "disabled")) => self.options.skips_finalizers = mode == "disabled",
            ("-Xverify", "none") | ("-noverify", "") => verify(false, false),
            ("-Xverify", "remote") | ("-verifyremote", "") => verify(false, true),
            ("-Xverify", "all" | "") | ("-verify", "") => verify(true, true),
            ("-Xshare", mode @ ("auto" | "on" | "off")) => self.avoids_caches = mode == "off",
            ("-Xcheck", "jni") => flags.set("CheckJNICalls", true, origin),
            ("-Xrs", "") => flags.set("ReduceSignalUsage", true, origin),
            ("--sun-misc-unsafe-memory-access", mode @ ("allow" | "warn" | "debug" | "deny")) => {
                self.set_property("sun.misc.unsafe.memory.access", mode);
            }
            // Not `Unrecognized`, which -XX:+IgnoreUnrecognizedVMOptions would let pass.
            (option @ ("--finalization" | "--sun-misc-unsafe-memory-access"), mode) if text.contains('=') => {
                return Err(ArgumentError::Invalid(format!("Value specified to {option} not recognized: '{mode}'")));
            }
            (mode @ ("-Xint" | "-Xmixed"), "") => flags.set("UseCompiler", mode == "-Xmixed", origin),
            // The warning starts as HotSpot's does.
            ("--illegal-access", _) => self.warnings.push(format!("Ignoring option {text}; use --add-opens")),
            ("-Xbatch", "") => flags.set("BackgroundCompilation", false, origin),
            ("-Xcomp", "") => {
                flags.set("BackgroundCompilation", false, origin);
                flags.set("JitThreshold", Value::Integer(1), origin);
            }
            _ if self.options.assertions.add_flag(text) || self.apply_unhonoured(text)? => {}
            _ => return Err(ArgumentError::Unrecognized(text.to_owned())),
        }
        Ok(())
    }

    /// Warns of or refuses an option that ijen does not implement. Returns whether the table has it.
    fn apply_unhonoured(&mut self, option: &str) -> Result<bool, ArgumentError> {
        let Some(group) = table::unhonoured_option(option) else { return Ok(false) };
        self.report(group, option)?;
        Ok(true)
    }

    /// Warns of or refuses an option, if the effect of its group says so.
    fn report(&mut self, group: table::Group, option: &str) -> Result<(), ArgumentError> {
        match group.effect {
            Effect::Honoured | Effect::Fixed | Effect::None => {}
            Effect::Warning => self.warnings.push(format!("{}; ignoring {option}", group.text)),
            Effect::Refused => {
                return Err(ArgumentError::Unsupported { option: option.to_owned(), reason: group.text });
            }
        }
        Ok(())
    }
}

/// The agent that an option names, if it is one of those for native agents.
fn native_agent(word: &OsStr) -> Option<NativeAgent> {
    let forms = [("-agentlib:", b'=', false), ("-agentpath:", b'=', true), ("-Xrun", b':', false)];
    forms.into_iter().find_map(|(prefix, separator, is_path)| {
        let parts = after(word, prefix)?.as_bytes().splitn(2, |&byte| byte == separator);
        let mut parts = parts.map(|part| OsStr::from_bytes(part).to_owned());
        Some(NativeAgent { library: parts.next()?, is_path, options: parts.next() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Arguments, ArgumentError> {
        Arguments::parse(line.split(' ').map(|word| (word.into(), Origin::CommandLine)).collect())
    }

    #[test]
    fn a_misspelt_mode_is_refused_where_unrecognized_options_are_ignored() {
        for option in ["--finalization", "--sun-misc-unsafe-memory-access"] {
            let error = parse(&format!("-XX:+IgnoreUnrecognizedVMOptions {option}=dney")).err().unwrap();
            assert_eq!(error.to_string(), format!("Value specified to {option} not recognized: 'dney'"));
        }
    }

    #[test]
    fn each_option_of_the_table_has_its_effect() {
        for group in table::groups() {
            for row in group.rows().filter(|row| row.name.starts_with('-')) {
                let examples = [("<size>", "64m"), ("<file>", "/dev/null"), ("<mode>", "warn"), ("<log>", "gc*")];
                let word = examples.iter().fold(row.name.to_owned(), |word, (what, it)| word.replace(what, it));
                match (group.effect, parse(&word)) {
                    (Effect::Refused, Err(ArgumentError::Unsupported { option, .. })) => assert_eq!(option, word),
                    (Effect::Warning, Ok(parsed)) => assert!(parsed.warnings[0].contains(&word), "{word}"),
                    (Effect::Honoured | Effect::None, Ok(parsed)) => assert!(parsed.warnings.is_empty(), "{word}"),
                    (effect, result) => panic!("{word} should be {effect:?}, but gave {:?}", result.err()),
                }
            }
        }
    }

    #[test]
    fn a_flag_warns_only_if_it_asks_for_something() {
        let warnings = |line| parse(line).unwrap().warnings;
        assert_eq!(
            warnings("-XX:+SafepointTimeout"),
            ["ijen does not have this log of HotSpot's; ignoring -XX:+SafepointTimeout"]
        );
        assert!(warnings("-XX:-SafepointTimeout -XX:NativeMemoryTracking=off").is_empty());
        assert!(warnings("-XX:+SafepointTimeout -XX:-PrintWarnings").is_empty());
        assert_eq!(warnings("-Xlog:gc*,gc+age=trace,os=off").len(), 1);
        assert_eq!(warnings("-XX:CompileCommand=log,p.C::m -XX:CompileCommand=exclude,C").len(), 2);
    }

    #[test]
    fn parsing_never_turns_verification_off() {
        for line in ["-Xverify:none", "-noverify", "-XX:-BytecodeVerificationRemote"] {
            let parsed = parse(line).unwrap();
            assert!(parsed.skips_verification, "{line}");
            assert_eq!(parsed.options.verification, crate::Verification::Remote);
        }
        assert!(!parse("-Xverify:none -Xverify:all").unwrap().skips_verification);
    }

    #[test]
    fn the_heap_is_sized_as_on_hotspot() {
        for (line, initial, limit) in [
            ("-XX:MaxRAM=100m", 8, 50),
            ("-XX:MaxRAM=100m -XX:MinRAMPercentage=80", 8, 80),
            ("-XX:MaxRAM=100m -XX:MaxRAMPercentage=80", 8, 50),
            ("-XX:MaxRAM=1g -XX:MaxRAMPercentage=75 -XX:InitialRAMPercentage=50", 512, 768),
            ("-XX:MaxRAM=1g -XX:MaxRAMFraction=2", 8, 512),
            ("-XX:MaxRAM=1g -Xms600m", 600, 600),
            ("-Xmx64m -XX:MaxRAM=1g -XX:MaxRAMPercentage=75 -XX:InitialRAMPercentage=50", 64, 64),
        ] {
            let heap = parse(line).unwrap().options.heap_config();
            assert_eq!((heap.initial >> 20, heap.limit >> 20), (initial, limit), "{line}");
        }
    }
}
