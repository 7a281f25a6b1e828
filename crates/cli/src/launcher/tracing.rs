//! The options of a trace, as `ijen explain` and `--explain` take them.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process;

use anyhow::{Context, Result, anyhow};
use clap::{Args, Command, FromArgMatches};
use ijen_explain::trace::TraceOptions;
use ijen_vm::words::after;

#[derive(Args)]
pub struct Tracing {
    /// List the program's classes in the order of their initialization, each with its trigger
    #[arg(long)]
    tree: bool,
    /// List the failures that the program handled, and the static fields that libraries read early
    #[arg(long)]
    handled: bool,
    /// Tell why CLASS was loaded and initialized, or where it was looked for; the package may be left out
    #[arg(long, value_name = "CLASS")]
    why: Vec<String>,
    /// Show what keeps each closed or replaced loader alive at the end
    #[arg(long)]
    leaks: bool,
    /// Sample where the program runs and allocates; the page of --html then has flame graphs
    #[arg(long)]
    profile: bool,
    /// Show each instruction of METHOD, such as Main.main, as it runs, with the variables and the operand stack
    #[arg(long, value_name = "METHOD")]
    steps: Vec<String>,
    /// Write the life of every class to FILE as JSON; %p stands for the process id
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write it to FILE as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Tracing {
    /// Whether a word is `--explain` or `--explain=OPTION`.
    pub fn is_option(word: &OsString) -> bool {
        word == "--explain" || after(word, "--explain=").is_some()
    }

    /// Reads words such as `--explain=html=run.html`, each of which stands for one option of `ijen explain`.
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let options = words
            .iter()
            .filter_map(|word| after(word, "--explain="))
            .map(|rest| OsString::from_iter(["--".as_ref(), rest]));
        let command = Command::new("--explain").no_binary_name(true).disable_help_flag(true).args_override_self(true);
        let matches = Self::augment_args(command).try_get_matches_from(options).map_err(|_| {
            anyhow!(
                "Error: --explain= takes one of tree, handled, leaks, profile, why=CLASS, steps=METHOD, json=FILE and html=FILE"
            )
        })?;
        Ok(Self::from_arg_matches(&matches)?)
    }

    /// Creates the files, since one that cannot be written is better found before the run than after it.
    pub fn open(self) -> Result<TraceOptions> {
        let Self { tree, handled, why, leaks, profile, steps, json, html } = self;
        let create = |path: PathBuf| {
            let path = path.to_str().map_or(path.clone(), |text| text.replace("%p", &process::id().to_string()).into());
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))
        };
        let [why, steps] =
            [why, steps].map(|names| names.iter().map(|name| name.replace('/', ".").replace("::", ".")).collect());
        let json = json.map(create).transpose()?;
        Ok(TraceOptions { tree, handled, why, leaks, profile, steps, json, html: html.map(create).transpose()? })
    }
}
