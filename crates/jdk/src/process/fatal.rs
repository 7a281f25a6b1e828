//! What the flags ask for when the VM runs out of memory or crashes: commands, a file, and how the process ends.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ijen_binding::with_current_flags;
use ijen_flags::Flags;
use ijen_runtime::Thread;
use ijen_service::heap_dump::Dump;

use super::{crash, shutdown};

const OUT_OF_MEMORY_STATUS: i32 = 3;

/// The prefixes of the messages of those `OutOfMemoryError`s that the flags react to.
const EXHAUSTION: [&str; 4] =
    ["Java heap space", "Metaspace", "Requested array size exceeds VM limit", "unable to create native thread"];

/// The flags as they were at the start, which a crash can read without a lock.
fn flags() -> Option<&'static Flags> {
    crate::settings::try_settings().map(|settings| &settings.flags)
}

/// Runs before the VM throws an `OutOfMemoryError`. As on HotSpot, only the first one counts.
pub(crate) fn out_of_memory(t: &mut Thread, message: &str) {
    static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
    let Some(flags) = flags() else { return };
    if !EXHAUSTION.iter().any(|start| message.starts_with(start)) || HAS_HAPPENED.swap(true, Relaxed) {
        return;
    }
    let error = format_args!("java.lang.OutOfMemoryError: {message}");
    let current = with_current_flags(Flags::clone);
    if current.is_on("HeapDumpOnOutOfMemoryError") {
        flags.print(&format!("{error}\n"));
        dump_heap(t, &current);
    }
    if flags.text("OnOutOfMemoryError").is_some() {
        flags.print(&format!("#\n# {error}\n"));
        t.blocking(|| run_commands(flags, "OnOutOfMemoryError"));
    }
    if flags.is_on("CrashOnOutOfMemoryError") {
        flags.print(&format!("Aborting due to {error}\n"));
        crash::report(
            format_args!("OutOfMemory encountered: {message}"),
            "-XX:+CrashOnOutOfMemoryError asks for this.",
        );
    }
    if flags.is_on("ExitOnOutOfMemoryError") {
        flags.print(&format!("Terminating due to {error}\n"));
        shutdown::halt(t, OUT_OF_MEMORY_STATUS);
    }
}

fn dump_heap(t: &mut Thread, flags: &Flags) {
    let gzip_level = flags.number("HeapDumpGzipLevel").filter(|&level| level > 0);
    let mut path = PathBuf::from(with_process_id(flags.text("HeapDumpPath").unwrap_or_default().as_bytes()));
    if path.as_os_str().is_empty() || path.is_dir() {
        path.push(format!("java_pid{}.hprof{}", process::id(), if gzip_level.is_some() { ".gz" } else { "" }));
    }
    Dump { path: &path, collects: false, overwrites: false, gzip_level }.write_and_report(t, |line| flags.print(line));
}

/// Runs the commands of a flag in turn, and waits for each.
fn run_commands(flags: &Flags, name: &str) {
    let Some(commands) = flags.text(name) else { return };
    flags.print(&format!("# -XX:{name}=\"{}\"\n", commands.display()));
    for command in commands.as_bytes().split(|&byte| byte == b';').map(<[u8]>::trim_ascii_start) {
        if command.is_empty() {
            continue;
        }
        let command = with_process_id(command);
        flags.print(&format!("#   Executing /bin/sh -c \"{}\"...\n", command.display()));
        if let Err(error) = Command::new("/bin/sh").arg("-c").arg(command).status() {
            flags.print(&format!("#   It could not be started: {error}\n"));
        }
    }
}

/// Expands `%p` to the process id, and `%%` to `%`.
fn with_process_id(mut text: &[u8]) -> OsString {
    let mut expanded = Vec::new();
    loop {
        text = match text {
            [] => return OsString::from_vec(expanded),
            [b'%', b'p', rest @ ..] => {
                expanded.extend(process::id().to_string().bytes());
                rest
            }
            [b'%', byte @ b'%', rest @ ..] | [byte, rest @ ..] => {
                expanded.push(*byte);
                rest
            }
        };
    }
}

/// The destinations of a crash report.
pub(super) struct Report(Vec<Box<dyn Write>>);

impl Report {
    pub fn open() -> Self {
        let mut report = Self(vec![Box::new(io::stderr())]);
        let Some(flags) = flags() else { return report };
        if flags.is_on("SuppressFatalErrorMessage") {
            abort();
        }
        if flags.is_on("ErrorFileToStdout") {
            return Self(vec![Box::new(io::stdout())]);
        }
        let default = flags.is_on("CrashOnOutOfMemoryError").then_some(OsStr::new("hs_err_pid%p.log"));
        if let Some(pattern) = flags.text("ErrorFile").or(default).filter(|_| !flags.is_on("ErrorFileToStderr")) {
            let path = with_process_id(pattern.as_bytes());
            // A name that the user has not chosen must not replace a file, or follow a link.
            match if Some(pattern) == default { File::create_new(&path) } else { File::create(&path) } {
                Ok(file) => {
                    _ = writeln!(report, "\nThis report is also saved as {}", path.display());
                    report.0.push(Box::new(file));
                }
                Err(error) => _ = writeln!(report, "\nThis report cannot be saved as {}: {error}", path.display()),
            }
        }
        report
    }
}

impl Write for Report {
    /// Writes to each destination, whether or not another fails.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for out in &mut self.0 {
            _ = out.write_all(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Ends a process whose crash has been reported, or whose report has itself crashed.
pub(super) fn end_after_crash() -> ! {
    static HAS_RUN_COMMANDS: AtomicBool = AtomicBool::new(false);
    if let Some(flags) = flags().filter(|_| !HAS_RUN_COMMANDS.swap(true, Relaxed)) {
        run_commands(flags, "OnError");
    }
    abort()
}

fn abort() -> ! {
    if flags().is_some_and(|flags| flags.is_off("CreateCoredumpOnCrash")) {
        ijen_os::process::end_now(1);
    }
    process::abort()
}
