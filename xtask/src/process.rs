//! Runs a process with a time limit, and measures it.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Context, Result, bail, ensure};

use crate::samples::{self, Sample};

/// How much of each output stream is read.
const MAX_OUTPUT: u64 = 16 << 20;
/// How many lines of standard error a report shows from its start, and from its end.
const REPORTED_LINES: usize = 20;

/// A process that has ended.
pub struct Finished {
    pub stdout: Vec<u8>,
    pub wall_time: Duration,
    /// User and system time, with that of the children that it waited for.
    pub processor_time: Duration,
    /// Peak resident memory. Linux counts from before `exec`, so it is never below xtask's own few megabytes.
    pub peak_resident_kib: u64,
    /// One sample for each second of the run.
    pub samples: Vec<Sample>,
    pub command_line: String,
    stderr: Vec<u8>,
    status: ExitStatus,
    timed_out: bool,
}

/// How long a process that has run out of time gets to print its threads.
const THREAD_DUMP_TIME: Duration = Duration::from_secs(2);

/// Runs `command` with no input, and kills it after `limit`.
pub fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    let command_line = words.collect::<Vec<_>>().join(" ");
    // Unlike pipes, files neither fill up nor stay open in the children of a killed process.
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {command_line}"))?;
    let mut samples = Vec::new();
    let timed_out = wait_or_kill(&mut child, limit, &mut samples)?;
    let wall_time = start.elapsed();
    let (status, usage) = reap(child)?;
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let processor_time = duration(usage.ru_utime) + duration(usage.ru_stime);
    let peak_resident_kib = usage.ru_maxrss as u64;
    let stdout = read_back(stdout)?;
    let stderr = read_back(stderr)?;
    Ok(Finished {
        stdout,
        wall_time,
        processor_time,
        peak_resident_kib,
        samples,
        stderr,
        status,
        timed_out,
        command_line,
    })
}

impl Finished {
    /// Fails unless the process exited by itself with `code`.
    pub fn expect_exit(self, code: i32) -> Result<Self> {
        if self.timed_out {
            let stdout = String::from_utf8_lossy(&self.stdout);
            let threads = stdout.find("Full thread dump").map_or("", |start| &stdout[start..]);
            bail!("timed out after {:.0?}\n{}\n{threads}", self.wall_time, self.report());
        }
        ensure!(self.status.code() == Some(code), "{}, expected {code}\n{}", self.status, self.report());
        Ok(self)
    }

    /// Standard output, and then standard error.
    pub fn output(&self) -> String {
        format!("{}{}", String::from_utf8_lossy(&self.stdout), String::from_utf8_lossy(&self.stderr))
    }

    pub fn peak_megabytes(&self) -> f64 {
        (self.peak_resident_kib * 1024) as f64 / 1e6
    }

    /// The numbers that make up the last line of standard error.
    pub fn figures<const N: usize>(&self) -> Result<[f64; N]> {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let numbers = stderr.lines().last().unwrap_or_default().split(' ').map(|word| word.parse().ok());
        let numbers = numbers.collect::<Option<Vec<f64>>>().and_then(|numbers| numbers.try_into().ok());
        numbers.with_context(|| format!("expected {N} numbers at the end\n{}", self.report()))
    }

    /// The command line, the last line of standard output, and standard error.
    pub fn report(&self) -> String {
        let stdout = String::from_utf8_lossy(&self.stdout);
        let stderr = String::from_utf8_lossy(&self.stderr);
        let mut lines: Vec<&str> = stderr.lines().collect();
        if lines.len() > 2 * REPORTED_LINES {
            lines.splice(REPORTED_LINES..lines.len() - REPORTED_LINES, ["..."]);
        }
        let last = stdout.lines().last().unwrap_or_default();
        format!("command: {}\nlast line of stdout: {last}\nstderr:\n{}", self.command_line, lines.join("\n"))
    }
}

fn read_back(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Waits until `child` has ended, and says whether it had to be killed.
/// The child is not reaped, so the kill cannot hit another process that has taken over its id.
fn wait_or_kill(child: &mut Child, limit: Duration, samples: &mut Vec<Sample>) -> io::Result<bool> {
    let pid = child.id();
    let start = Instant::now();
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            while start.elapsed() < limit {
                let next = limit.min(samples::INTERVAL * (samples.len() as u32 + 1));
                if ended.recv_timeout(next.saturating_sub(start.elapsed())) != Err(RecvTimeoutError::Timeout) {
                    return false;
                }
                samples.push(Sample::of(pid).unwrap_or_default());
            }
            // A VM then prints its threads, which shows where it hangs.
            // SAFETY: the child has not been reaped, so the id is still its own.
            unsafe { libc::kill(pid as libc::pid_t, libc::SIGQUIT) };
            _ = ended.recv_timeout(THREAD_DUMP_TIME);
            child.kill().is_ok()
        });
        // SAFETY: `siginfo_t` is plain data, for which zero is valid, and it outlives the call that fills it.
        let result = unsafe { libc::waitid(libc::P_PID, pid, &mut mem::zeroed(), libc::WEXITED | libc::WNOWAIT) };
        let waited = if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
        drop(running);
        waited.map(|()| watchdog.join().expect("the watchdog does not panic"))
    })
}

/// Collects the exit status and the resources used, which the standard library does not offer.
fn reap(child: Child) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain data, for which zero is valid.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to locals that outlive the call.
    if unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_and_status_are_captured() {
        let script = ["-c", "echo out; echo cause >&2; exit 3"];
        let finished = run(Command::new("sh").args(script), Duration::from_secs(600)).unwrap().expect_exit(3).unwrap();
        assert_eq!(finished.stdout, b"out\n");
        assert!(finished.expect_exit(0).err().unwrap().to_string().ends_with("stderr:\ncause"));
    }

    #[test]
    fn a_process_that_overruns_is_killed() {
        let finished = run(Command::new("sleep").arg("600"), Duration::from_millis(10)).unwrap();
        assert!(finished.expect_exit(0).err().unwrap().to_string().starts_with("timed out"));
    }
}
