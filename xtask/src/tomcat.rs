//! `cargo xtask tomcat`: keeps Tomcat under load on loopback, first on ijen and then on HotSpot.

mod client;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::bench::table::print_row;
use crate::compat::job::Job;
use crate::compat::stage::Stage;
use crate::jdk::Jdk;
use crate::load::{CLIENTS, Served};
use crate::samples::Peaks;
use crate::vm::{Vm, VmOptions};

/// HotSpot is there for its throughput, which is steady by then.
const LONGEST_ON_HOTSPOT: Duration = Duration::from_secs(120);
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
    let on_ijen = serve(&vm, &jdk, &stage.fresh_work()?, length)?;
    print("`ijen`", &on_ijen)?;
    print("`java`", &serve(&Vm::HotSpot, &jdk, &stage.fresh_work()?, length.min(LONGEST_ON_HOTSPOT))?)?;
    Peaks::of(&on_ijen.server.samples).expect_flat()
}

fn serve(vm: &Vm, jdk: &Jdk, work: &Path, length: Duration) -> Result<Served> {
    let mut command = vm.command(jdk);
    command.args(OPENED.map(|package| format!("--add-opens={package}=ALL-UNNAMED")));
    command.args(["-cp", "built/classes:jars/*", "Serve", "built/one", "built/two"]);
    Served::run(command, work, length, client::run)
}

fn print(name: &str, served: &Served) -> Result<()> {
    let warm = served.second_half()?;
    let cells = [
        served.answers.iter().sum::<u64>().to_string(),
        format!("{:.0}", warm.answers_each_second),
        format!("{:.1} µs", warm.microseconds_each),
        Peaks::of(&served.server.samples).to_string(),
    ];
    print_row(name, cells);
    Ok(())
}
