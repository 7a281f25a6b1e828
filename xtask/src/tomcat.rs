//! `cargo xtask tomcat`: keeps Tomcat under load on loopback, first on ijen and then on HotSpot.

mod client;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use crate::bench::table::print_row;
use crate::compat::job::Job;
use crate::compat::stage::Stage;
use crate::jdk::Jdk;
use crate::process::{self, Finished};
use crate::samples::Peaks;
use crate::vm::{Vm, VmOptions};

const CLIENTS: u64 = 8;
/// HotSpot is there for its throughput, which is steady by then.
const LONGEST_ON_HOTSPOT: Duration = Duration::from_secs(120);
/// A server that overruns its time by this much hangs.
const GRACE: Duration = Duration::from_secs(300);
/// Tomcat cleans up after a stopped application by reflection.
const OPENED: [&str; 3] = ["java.base/java.lang", "java.base/java.io", "java.rmi/sun.rmi.transport"];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// The JDK whose class library and HotSpot are used [default: the newest found]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// How long ijen serves. HotSpot serves as long, but at most two minutes
    #[arg(long, default_value = "0.9")]
    minutes: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let vm = options.vm.vm()?;
    let jdk = options.vm.jdk_at_or_newest(options.jdk.as_deref())?;
    let length = Duration::try_from_secs_f64(60.0 * options.minutes).context("--minutes")?;
    ensure!(length.as_secs() >= 6, "--minutes must be at least 0.1");
    let job = Job::all()?.into_iter().find(|job| job.name == "tomcat").context("testdata/compat has no tomcat")?;
    let stage = Stage::prepare(&job, &jdk)?;

    println!(
        "JDK {}, {CLIENTS} clients. Throughput and processor time are of the second half of a run.\n",
        jdk.version
    );
    let titles = ["Right answers", "Each second", "Server's time for each", "Resident peak of each sixth"];
    print_row("VM", titles.map(String::from));
    print_row("---", ["--:"; 4].map(String::from));
    let on_ijen = Served::on(&vm, &jdk, &stage.fresh_work()?, length)?;
    on_ijen.print("`ijen`");
    Served::on(&Vm::HotSpot, &jdk, &stage.fresh_work()?, length.min(LONGEST_ON_HOTSPOT))?.print("`java`");
    Peaks::of(&on_ijen.server.samples).expect_flat()
}

struct Served {
    server: Finished,
    /// The answers in each second since the server was started.
    answers: Vec<u64>,
}

impl Served {
    fn on(vm: &Vm, jdk: &Jdk, work: &Path, length: Duration) -> Result<Self> {
        // The server makes this file when it listens, and stops when the file is gone.
        let port_file = work.join("port");
        let mut command = vm.command(jdk);
        command.args(OPENED.map(|package| format!("--add-opens={package}=ALL-UNNAMED"))).current_dir(work);
        command.args(["-cp", "built/classes:jars/*", "Serve", "built/one", "built/two"]).arg(&port_file);
        let start = Instant::now();
        thread::scope(|scope| {
            let server = scope.spawn(|| process::run(&mut command, length + GRACE)?.expect_exit(0));
            while !port_file.exists() && !server.is_finished() {
                thread::sleep(Duration::from_millis(20));
            }
            let answers = load(&port_file, start, length.as_secs() as usize);
            let stopped = fs::remove_file(&port_file);
            // If the server has failed, that is why the clients did.
            let server = server.join().expect("running a program does not panic")?;
            let answers = answers.with_context(|| server.report())?;
            stopped?;
            Ok(Self { server, answers })
        })
    }

    fn print(&self, name: &str) {
        let samples = &self.server.samples;
        let half = self.answers.len() / 2;
        let end = self.answers.len().min(samples.len());
        let warm = self.answers[half..end].iter().sum::<u64>() as f64;
        let time = samples[end - 1].processor_time.saturating_sub(samples[half - 1].processor_time);
        let cells = [
            self.answers.iter().sum::<u64>().to_string(),
            format!("{:.0}", warm / (end - half) as f64),
            format!("{:.1} µs", time.as_secs_f64() * 1e6 / warm),
            Peaks::of(samples).to_string(),
        ];
        print_row(name, cells);
    }
}

/// The right answers that all clients got in each of `seconds` from `start`.
fn load(port_file: &Path, start: Instant, seconds: usize) -> Result<Vec<u64>> {
    let port = fs::read_to_string(port_file)?.parse()?;
    thread::scope(|scope| {
        let clients: Vec<_> =
            (0..CLIENTS).map(|seed| scope.spawn(move || client::run(port, seed, start, seconds))).collect();
        clients.into_iter().try_fold(vec![0; seconds], |sums, client| {
            let answers = client.join().expect("a client does not panic")?;
            Ok(sums.iter().zip(answers).map(|(sum, more)| sum + more).collect())
        })
    })
}
