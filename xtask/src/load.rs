//! Keeps a server under load on loopback.

pub mod http;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use crate::process::{self, Finished};

pub const CLIENTS: u64 = 8;
/// A server that overruns its time by this much hangs.
const GRACE: Duration = Duration::from_secs(300);

/// Sends requests, and returns the right answers in each of `seconds` from `start`. The first wrong one is an error.
pub type Client = fn(port: u16, seed: u64, start: Instant, seconds: usize) -> Result<Vec<u64>>;

pub struct Served {
    pub server: Finished,
    /// The answers in each second since the server was started.
    pub answers: Vec<u64>,
}

pub struct Rate {
    pub answers_each_second: f64,
    /// The server's processor time for an answer.
    pub microseconds_each: f64,
}

impl Served {
    /// Starts a server in `work`, and loads it for `length` once it listens.
    ///
    /// Its last argument is a file. It writes its port there when it listens, and stops when the file is gone.
    pub fn run(mut server: Command, work: &Path, length: Duration, client: Client) -> Result<Self> {
        let port_file = work.join("port");
        server.arg(&port_file).current_dir(work);
        let start = Instant::now();
        thread::scope(|scope| {
            let server = scope.spawn(|| process::run(&mut server, length + GRACE)?.expect_exit(0));
            while !port_file.exists() && !server.is_finished() {
                thread::sleep(Duration::from_millis(20));
            }
            let seconds = (start.elapsed() + length).as_secs_f64().ceil() as usize;
            let answers = run_clients(client, &port_file, start, seconds);
            let stopped = fs::remove_file(&port_file);
            // If the server has failed, that is why the clients did.
            let server = server.join().expect("running a program does not panic")?;
            let answers = answers.with_context(|| server.report())?;
            stopped?;
            Ok(Self { server, answers })
        })
    }

    /// The rate in the second half of the time from the first answer to the last.
    pub fn second_half(&self) -> Result<Rate> {
        let samples = &self.server.samples;
        let first = self.answers.iter().position(|&count| count > 0).unwrap_or(0);
        let last = self.answers.iter().take(samples.len()).rposition(|&count| count > 0).unwrap_or(0);
        ensure!(first < last, "the server answered for too short a time to measure it");
        let half = first.midpoint(last) + 1;
        let answers = self.answers[half..=last].iter().sum::<u64>() as f64;
        let time = samples[last].processor_time.saturating_sub(samples[half - 1].processor_time);
        Ok(Rate {
            answers_each_second: answers / (last + 1 - half) as f64,
            microseconds_each: time.as_secs_f64() * 1e6 / answers,
        })
    }
}

/// The right answers that all clients got in each of `seconds` from `start`.
fn run_clients(client: Client, port_file: &Path, start: Instant, seconds: usize) -> Result<Vec<u64>> {
    let port = fs::read_to_string(port_file)?.parse()?;
    thread::scope(|scope| {
        let clients: Vec<_> =
            (0..CLIENTS).map(|seed| scope.spawn(move || client(port, seed, start, seconds))).collect();
        clients.into_iter().try_fold(vec![0; seconds], |sums, client| {
            let answers = client.join().expect("a client does not panic")?;
            Ok(sums.iter().zip(answers).map(|(sum, more)| sum + more).collect())
        })
    })
}
