//! The options of `java`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use ijen_vm::{Entry, HeapLimit, ModuleOption, Options, Program, Query, Verification};

use super::words::{after, assignment, size};
use super::{class_log, tuning};

const CANNOT_CREATE: &str =
    "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.";

const MODULE_OPTIONS: [(&str, ModuleOption); 10] = [
    ("--module-path", ModuleOption::ModulePath),
    ("--upgrade-module-path", ModuleOption::UpgradeModulePath),
    ("--limit-modules", ModuleOption::LimitModules),
    ("--illegal-native-access", ModuleOption::IllegalNativeAccess),
    ("--add-modules", ModuleOption::AddModules),
    ("--add-reads", ModuleOption::AddReads),
    ("--add-exports", ModuleOption::AddExports),
    ("--add-opens", ModuleOption::AddOpens),
    ("--patch-module", ModuleOption::PatchModule),
    ("--enable-native-access", ModuleOption::EnableNativeAccess),
];

/// What a command line is for.
#[derive(Clone, Copy, Default)]
pub enum Goal {
    #[default]
    Run,
    /// Only the queries.
    Answer,
    Help {
        to_stderr: bool,
    },
}

#[derive(Default)]
pub struct Command {
    pub options: Options,
    /// What to print first.
    pub queries: Vec<Query>,
    pub goal: Goal,
}

impl Command {
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let mut parser = Parser::default();
        parser.command.options.class_path = env::var_os("CLASSPATH");
        parser.command.options.properties.push(("sun.java.launcher".into(), "SUN_STANDARD".into()));
        parser.read(&mut words.iter().cloned())?;
        parser.finish()
    }
}

#[derive(Default)]
struct Parser {
    command: Command,
    /// The VM's own options, with any value attached.
    vm_options: Vec<OsString>,
    is_jar: bool,
    is_source: bool,
    initial_heap: usize,
    logs_classes: bool,
}

impl Parser {
    /// Reads the launcher's options and the program, and sets the others aside.
    fn read(&mut self, words: &mut dyn Iterator<Item = OsString>) -> Result<()> {
        let entry = loop {
            let Some(word) = words.next() else {
                ensure!(!self.is_jar, "Error: -jar requires jar file specification");
                return Ok(());
            };
            if after(&word, "-").is_none() {
                break self.entry(word);
            }
            if let Some(entry) = self.launcher_option(word, words)? {
                break entry;
            }
            if !matches!(self.command.goal, Goal::Run) {
                return Ok(());
            }
        };
        self.command.options.program = Some(Program { entry, arguments: words.collect() });
        Ok(())
    }

    fn entry(&self, word: OsString) -> Entry {
        let names_source = word.as_encoded_bytes().ends_with(b".java") && Path::new(&word).exists();
        match word {
            path if self.is_jar => Entry::Jar(path),
            path if self.is_source || names_source => Entry::Source(path),
            name => Entry::Class(name),
        }
    }

    fn launcher_option(&mut self, word: OsString, rest: &mut dyn Iterator<Item = OsString>) -> Result<Option<Entry>> {
        let (name, attached) = if after(&word, "--").is_some() { assignment(&word) } else { (&*word, None) };
        let name = name.to_str().unwrap_or_default();
        let mut value = |what: &str| {
            attached
                .map(OsStr::to_owned)
                .or_else(|| rest.next())
                .ok_or_else(|| anyhow!("Error: {name} requires {what}"))
        };
        let Command { options, queries, goal } = &mut self.command;
        let mut answer = |query| {
            queries.push(query);
            *goal = Goal::Answer;
        };
        match name {
            "--jdk" => options.jdk = Some(value("the folder of a JDK")?.into()),
            "-cp" | "-classpath" | "--class-path" => options.class_path = Some(value("class path specification")?),
            "-jar" => self.is_jar = true,
            "-m" | "--module" => return Ok(Some(Entry::Module(value("module name")?))),
            "--source" => {
                self.vm_options.push(joined("-Djdk.internal.javac.source", &value("source version")?));
                self.is_source = true;
            }
            "-version" | "--version" => answer(Query::Version { to_stderr: name == "-version" }),
            "--list-modules" => answer(Query::Modules),
            "-d" | "--describe-module" => answer(Query::Module(value("module name")?)),
            "-showversion" | "--show-version" => queries.push(Query::Version { to_stderr: name == "-showversion" }),
            "-h" | "-help" | "-?" | "-X" => *goal = Goal::Help { to_stderr: true },
            "--help" | "--help-extra" => *goal = Goal::Help { to_stderr: false },
            "-p" => self.vm_options.push(joined("--module-path", &value("module path specification")?)),
            _ if name == "-XshowSettings" || name.starts_with("-XshowSettings:") => queries.push(Query::Settings(word)),
            _ if MODULE_OPTIONS.iter().any(|(known, _)| *known == name) => {
                self.vm_options.push(joined(name, &value("a value")?));
            }
            _ => self.vm_options.push(word),
        }
        Ok(None)
    }

    fn finish(mut self) -> Result<Command> {
        let vm_options = std::mem::take(&mut self.vm_options);
        vm_options.iter().try_for_each(|word| self.vm_option(word)).map_err(|it| anyhow!("{it}\n{CANNOT_CREATE}"))?;
        let options = &mut self.command.options;
        options.arguments = vm_options;
        options.observers.extend(self.logs_classes.then(class_log::observer));
        if self.initial_heap > 0 && self.initial_heap > options.heap_limit.bytes() {
            ensure!(
                matches!(options.heap_limit, HeapLimit::Percent(_)),
                "Error occurred during initialization of VM\n\
                 Initial heap size set to a larger value than the maximum heap size"
            );
            options.heap_limit = HeapLimit::Bytes(self.initial_heap);
        }
        Ok(self.command)
    }

    fn vm_option(&mut self, word: &OsStr) -> Result<()> {
        let options = &mut self.command.options;
        let (name, value) = assignment(word);
        let text = word.to_string_lossy();
        let size_after =
            |prefix: &str, what: &str| size(&text[prefix.len()..]).context(format!("Invalid {what}: {text}"));
        if let Some(key) = after(name, "-D") {
            if key == "java.class.path" {
                options.class_path = None;
            }
            options.properties.push((key.to_owned(), value.unwrap_or_default().to_owned()));
        } else if let Some(path) = after(word, "-Xbootclasspath/a:") {
            options.boot_path.push(path.to_owned());
        } else if let Some(((_, option), value)) = MODULE_OPTIONS.iter().find(|(known, _)| *known == name).zip(value) {
            options.modules.push((*option, value.to_owned()));
        } else if let Some(flag) = text.strip_prefix("-XX:") {
            tuning::apply(flag, options)?;
        } else if text.starts_with("-Xmx") {
            options.heap_limit = HeapLimit::Bytes(size_after("-Xmx", "maximum heap size")?);
        } else if text.starts_with("-Xms") {
            self.initial_heap = size_after("-Xms", "initial heap size")?;
        } else if text.starts_with("-Xss") {
            options.stack_size = Some(size_after("-Xss", "thread stack size")?).filter(|&size| size > 0);
        } else {
            match &*text {
                "--enable-preview" => options.preview = true,
                "-Xverify:none" | "-noverify" => options.verification = Verification::None,
                "-Xverify:remote" => options.verification = Verification::Remote,
                "-Xverify:all" | "-Xverify" => options.verification = Verification::All,
                "-verbose:class" | "-verbose" => self.logs_classes = true,
                "-Xrs" => options.leaves_signals = true,
                "-Xint" => {}
                _ => ensure!(options.assertions.add_flag(&text), "Unrecognized option: {text}"),
            }
        }
        Ok(())
    }
}

fn joined(name: &str, value: &OsStr) -> OsString {
    [name.as_ref(), value].join(OsStr::new("="))
}
