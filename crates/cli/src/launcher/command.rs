//! The launcher's own options: what to run, or what to print instead.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use ijen_vm::words::{after, assignment};
use ijen_vm::{CLASS_PATH, Entry, ModuleOption, Options, Program, Query};

use super::argument_file::Words;
use super::{Tracing, vm_options};

/// The variable whose options come before the command line's. Unlike the VM's variables, it may hold any option.
const LAUNCHER_OPTIONS: &str = "JDK_JAVA_OPTIONS";

/// What a command line is for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Run,
    /// Loading the main class, without running it.
    DryRun,
    /// Printing the answers to the queries, and no more.
    Answer,
    Help {
        to_stderr: bool,
    },
}

impl Goal {
    pub fn needs_program(self) -> bool {
        matches!(self, Self::Run | Self::DryRun)
    }
}

/// A parsed command line.
pub struct Command {
    pub options: Options,
    /// What to print before the program runs, such as the version.
    pub queries: Vec<Query>,
    pub goal: Goal,
    /// Whether failures get their diagnoses.
    pub explains: bool,
    /// What `--explain` asks for.
    pub tracing: Option<Tracing>,
}

impl Command {
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let mut parser = Parser::default();
        parser.vm_options.extend(env::var_os("CLASSPATH").map(|path| joined(CLASS_PATH, &path)));
        let preset = if crate::home::runs_a_tool() {
            Vec::new()
        } else {
            ijen_vm::options_in_variable(LAUNCHER_OPTIONS, "NOTE: ")?
        };
        let in_variable = parser.read(Words::new(preset))?;
        ensure!(
            in_variable.is_none() && !parser.is_jar && parser.goal == Goal::Run,
            "Error: Cannot specify main class, -jar or an option that exits in environment variable {LAUNCHER_OPTIONS}"
        );
        let program = parser.read(Words::new(words.to_vec()))?;
        let Parser { vm_options, jdk, queries, goal, is_jar, .. } = parser;
        let queries = select_queries(queries);
        ensure!(!is_jar || program.is_some() || !goal.needs_program(), "Error: -jar requires jar file specification");
        let mut words = ijen_vm::with_environment(vm_options)?;
        let explains = words.extract_if(.., |(word, _)| word == "--no-explain").count() == 0;
        let traced: Vec<_> = words.extract_if(.., |(word, _)| Tracing::is_option(word)).map(|(word, _)| word).collect();
        let tracing = (!traced.is_empty()).then(|| Tracing::parse(&traced)).transpose()?;
        let mut options = vm_options::parse(words).map_err(vm_options::describe)?;
        options.properties.insert(0, ("sun.java.launcher".into(), "SUN_STANDARD".into()));
        Ok(Self { options: Options { jdk, program, ..options }, queries, goal, explains, tracing })
    }
}

#[derive(Default)]
struct Parser {
    /// The options that are the VM's, each with any value attached.
    vm_options: Vec<OsString>,
    jdk: Option<PathBuf>,
    queries: Vec<Query>,
    goal: Goal,
    is_jar: bool,
    is_source: bool,
    ignores_files: bool,
    /// Whether an option has made the rest of the line irrelevant.
    is_done: bool,
}

impl Parser {
    /// Reads options up to the program, and returns that with its arguments.
    fn read(&mut self, mut words: Words) -> Result<Option<Program>> {
        while !self.is_done {
            words.reads_files = !self.ignores_files;
            let Some(word) = words.take()? else { break };
            let entry =
                if after(&word, "-").is_some() { self.option(word, &mut words)? } else { Some(self.entry(word)) };
            if let Some(entry) = entry {
                return Ok(Some(Program { entry, arguments: words.rest() }));
            }
        }
        Ok(None)
    }

    fn entry(&self, word: OsString) -> Entry {
        let names_source = word.as_encoded_bytes().ends_with(b".java") && Path::new(&word).exists();
        match word {
            path if self.is_jar => Entry::Jar(path),
            path if self.is_source || names_source => Entry::Source(path),
            name => Entry::Class(name),
        }
    }

    /// Applies an option, and takes its value from `rest` if it needs one. Only `--module` names an entry.
    fn option(&mut self, word: OsString, rest: &mut Words) -> Result<Option<Entry>> {
        let (name, attached) = if after(&word, "--").is_some() { assignment(&word) } else { (&*word, None) };
        let name = name.to_str().unwrap_or_default();
        let missing = |what: &str| anyhow!("Error: {} requires {what}", word.display());
        let mut any_value = |what: &str| match attached {
            Some(value) => Ok(value.to_owned()),
            None => rest.take()?.filter(|next| after(next, "-").is_none()).ok_or_else(|| missing(what)),
        };
        if let "-cp" | "-classpath" | "--class-path" = name {
            self.vm_options.push(joined(CLASS_PATH, &any_value("class path specification")?));
            return Ok(None);
        }
        let mut value = |what: &str| Some(any_value(what)?).filter(|it| !it.is_empty()).ok_or_else(|| missing(what));
        match name {
            "--jdk" => self.jdk = Some(value("the folder of a JDK")?.into()),
            "-p" | "--module-path" => {
                self.vm_options.push(joined("--module-path", &value("module path specification")?));
            }
            "-jar" => self.is_jar = true,
            "-m" | "--module" => return Ok(Some(Entry::Module(value("module name")?))),
            "--source" => {
                self.vm_options.push(joined("-Djdk.internal.javac.source", &value("source version")?));
                self.is_source = true;
            }
            "--disable-@files" => self.ignores_files = true,
            "--dry-run" if self.goal == Goal::Run => self.goal = Goal::DryRun,
            "--dry-run" => {}
            "--validate-modules" => {
                self.vm_options.push("-Djdk.module.validation=true".into());
                self.goal = Goal::Answer;
            }
            "--show-module-resolution" => self.vm_options.push("-Djdk.module.showModuleResolution=true".into()),
            "-version" | "--version" => self.answer_at_once(Query::Version { to_stderr: name == "-version" }),
            "-fullversion" => self.answer_at_once(Query::FullVersion { to_stderr: true }),
            "--full-version" => self.answer_at_once(Query::FullVersion { to_stderr: false }),
            "--list-modules" => self.only_answer(Query::Modules),
            "-d" | "--describe-module" => self.only_answer(Query::Module(value("module name")?)),
            "-showversion" => self.queries.push(Query::Version { to_stderr: true }),
            "--show-version" => self.queries.push(Query::Version { to_stderr: false }),
            "-h" | "-help" | "-?" | "-X" | "--help" | "--help-extra" => {
                self.goal = Goal::Help { to_stderr: !name.starts_with("--") };
                self.is_done = true;
            }
            "-verbosegc" => self.vm_options.push("-verbose:gc".into()),
            "-noclassgc" => self.vm_options.push("-Xnoclassgc".into()),
            "-verify" => self.vm_options.push("-Xverify:all".into()),
            "-verifyremote" => self.vm_options.push("-Xverify:remote".into()),
            _ if ["-ms", "-mx", "-ss"].iter().any(|old| name.starts_with(old)) => {
                self.vm_options.push(format!("-X{}", &name[1..]).into());
            }
            _ if name.split(':').next() == Some("-XshowSettings") => self.queries.push(Query::Settings(word)),
            _ if ModuleOption::named(name).is_some() => {
                self.vm_options.push(joined(name, &value("modules to be specified")?))
            }
            _ => self.vm_options.push(word),
        }
        Ok(None)
    }

    fn only_answer(&mut self, query: Query) {
        self.queries.push(query);
        self.goal = Goal::Answer;
    }

    fn answer_at_once(&mut self, query: Query) {
        self.only_answer(query);
        self.is_done = true;
    }
}

/// The queries that `java` answers, in order: the last settings, then the modules or else the last version.
fn select_queries(queries: Vec<Query>) -> Vec<Query> {
    let (settings, others): (Vec<_>, Vec<_>) = queries.into_iter().partition(|it| matches!(it, Query::Settings(_)));
    let chosen = others.into_iter().max_by_key(|query| match query {
        Query::Modules => 2,
        Query::Module(_) => 1,
        _ => 0,
    });
    settings.into_iter().next_back().into_iter().chain(chosen).collect()
}

/// The option `name=value`.
fn joined(name: &str, value: &OsStr) -> OsString {
    [name.as_ref(), value].join(OsStr::new("="))
}
