//! The tools that a first argument selects.

mod check;
mod explain;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser};
use ijen_explain::{Report, Scope, inspect, printable, verify};
use indicatif::ProgressBar;

/// The names of the verbs, listed here so that a launch does not pay for clap.
const NAMES: [&str; 5] = ["verify", "inspect", "check", "explain", "completions"];

const FOUND_FAULTS: i32 = 1;
const MISUSE: i32 = 2;

#[derive(Parser)]
#[command(name = "ijen", disable_help_subcommand = true)]
enum Verb {
    /// Verify classes without running them
    #[command(after_help = "\
Exit status: 0 no fault, 1 faults, 2 misuse.

Examples:
  ijen verify target/classes
  ijen verify -cp 'lib/*' app.jar
  ijen verify --json Patched.class
  ijen verify jrt:/java.base")]
    Verify {
        #[command(flatten)]
        common: Common,
        /// Class files, folders, jars, and modules of the JDK as jrt:/NAME (jrt:/ is all)
        #[arg(required = true, value_name = "TARGET")]
        targets: Vec<PathBuf>,
    },
    /// Show a class: its file, loader, field layout, dispatch tables and register code
    #[command(after_help = "\
Exit status: 0 shown, 2 misuse or no readable class.

Examples:
  ijen inspect java.util.ArrayList
  ijen inspect target/classes/app/Main.class
  ijen inspect -cp 'lib/*' --json com.google.gson.Gson")]
    Inspect {
        #[command(flatten)]
        common: Common,
        /// A class file, or the name of a class
        target: PathBuf,
    },
    /// Find the linkage errors that a `java` command line can run into, without running it
    #[command(after_help = "\
With no main class, the walk starts from the public methods of the first entry.
Exit status: 0 no error, 1 errors, 2 misuse.

Examples:
  ijen check -cp 'app.jar:lib/*' app.Main
  ijen check -jar boot-app.jar
  ijen check -p mods -m app/app.Main
  ijen check --write-baseline known.txt -jar app.jar
  ijen check --baseline known.txt --json -jar app.jar")]
    Check(check::Arguments),
    /// Run a program, and tell what went wrong with its classes and where their time went
    #[command(after_help = "\
The account goes to standard error. The program's output and exit status stay as they were.

Examples:
  ijen explain -jar app.jar
  ijen explain --tree --handled -jar app.jar
  ijen explain --why app.Config -cp 'app.jar:lib/*' app.Main
  ijen explain --leaks -jar server.jar
  ijen explain --steps Main.main -cp classes Main
  ijen explain --html run.html -jar app.jar")]
    Explain(explain::Arguments),
    /// Print a script that completes ijen's verbs in a shell
    #[command(after_help = "\
Examples:
  source <(ijen completions bash)
  ijen completions fish > ~/.config/fish/completions/ijen.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
struct Common {
    /// Where to find the classes that are needed; -cp is the same
    #[arg(long, value_name = "PATH", overrides_with = "class_path", value_hint = clap::ValueHint::AnyPath)]
    class_path: Option<OsString>,
    /// The JDK to use [default: JAVA_HOME, then the `java` on PATH]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Common {
    fn scope(&self) -> Scope {
        Scope { jdk: self.jdk.clone(), class_path: self.class_path.clone() }
    }
}

pub fn is_verb(word: &OsStr) -> bool {
    NAMES.iter().any(|name| word == *name)
}

/// Carries out a command line that starts with a verb, and returns the exit status.
pub fn run(words: &[OsString]) -> i32 {
    // Clap has no long options with one dash. `check` and `explain` leave them to the launcher.
    let is_class_path =
        |word: &OsString| words[0] != "check" && words[0] != "explain" && (word == "-cp" || word == "-classpath");
    let words = words.iter().map(|word| if is_class_path(word) { "--class-path".as_ref() } else { &**word });
    run_verb(Verb::parse_from([OsStr::new("ijen")].into_iter().chain(words))).unwrap_or_else(|error| {
        let lines: Vec<_> = format!("{error:#}").trim_start_matches("Error: ").split('\n').map(printable).collect();
        _ = writeln!(io::stderr(), "error: {}", lines.join("\n       "));
        MISUSE
    })
}

fn run_verb(verb: Verb) -> Result<i32> {
    let has_faults = match verb {
        Verb::Verify { common, targets } => {
            let verdict = with_progress(|progress| verify::run(&common.scope(), &targets, progress))?;
            show(&verdict, common.json)?;
            !verdict.faults.is_empty()
        }
        Verb::Inspect { common, target } => {
            show(&inspect::run(&common.scope(), target.as_os_str())?, common.json)?;
            false
        }
        Verb::Check(arguments) => check::run(arguments)?,
        Verb::Explain(arguments) => return Ok(explain::run(arguments)),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Verb::command(), "ijen", &mut script);
            print(&script)?;
            false
        }
    };
    Ok(if has_faults { FOUND_FAULTS } else { 0 })
}

/// Runs `work` with a progress bar on standard error, if that is a terminal.
fn with_progress<T>(work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
    let bar = ProgressBar::no_length();
    let result = work(&|done, total| {
        if done % 64 == 0 {
            bar.update(|state| {
                state.set_len(total as u64);
                state.set_pos(done as u64);
            });
        }
    });
    bar.finish_and_clear();
    result
}

fn show(report: &impl Report, as_json: bool) -> io::Result<()> {
    print(if as_json { report.to_json() } else { report.to_text() }.as_bytes())
}

/// Writes to standard output, with colours only on a terminal. A closed pipe, as after `head`, is no error.
fn print(text: &[u8]) -> io::Result<()> {
    match anstream::stdout().lock().write_all(text) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_are_those_of_the_verbs() {
        Verb::command().debug_assert();
        assert!(Verb::command().get_subcommands().map(clap::Command::get_name).eq(NAMES));
    }
}
