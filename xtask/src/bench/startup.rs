//! How soon short programs end, and in how much memory.

use std::cell::Cell;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::table::{Measure, Table};
use super::{Bench, Contender, interleave};
use crate::compat::job::Job;
use crate::compat::stage::Stage;
use crate::compile::compile;
use crate::process::{self, Finished};
use crate::program::Program;
use crate::vm::{self, Vm};

/// A row's name, and the arguments. Each `#` stands for a number that is new in each run.
type Row = (&'static str, &'static str);

/// Programs that start from folders of classes, for which HotSpot makes no AOT cache.
const FROM_FOLDERS: [Row; 4] = [
    ("Hello", "-cp Hello Hello"),
    ("Hello, as test runners start it", "-ea --add-opens java.base/java.lang=ALL-UNNAMED -Drun=# -cp Hello Hello"),
    ("javac Hello.java", "-m jdk.compiler/com.sun.tools.javac.Main -d out Hello.java"),
    ("Clojure, one form", "-cp clojure/* clojure.main -e (reduce,+,(range,10))"),
];
const FROM_JARS: [Row; 2] = [("Hello", "-jar Hello.jar"), ("Everyday", "-jar Everyday.jar")];
const FIRST_START: Row = ("Hello, with an empty cache", FROM_FOLDERS[0].1);

/// The first release with `-XX:AOTCacheOutput`.
const AOT_RELEASE: u32 = 25;

impl Bench<'_> {
    /// Prints the tables, and returns the number of rows.
    pub(super) fn startup(&self, runs: usize) -> Result<usize> {
        let selected =
            |rows: &[Row]| Vec::from_iter(rows.iter().copied().filter(|it| self.selects(&format!("startup/{}", it.0))));
        let tables = [
            ("Start-up", selected(&FROM_FOLDERS)),
            ("Start-up from a jar", selected(&FROM_JARS)),
            ("First start", selected(&[FIRST_START])),
        ];
        let folder = tempfile::tempdir()?;
        let count = Cell::new(0);
        let folder = folder.path();
        self.stage(folder)?;
        if let Some(job) =
            Job::all()?.iter().find(|job| job.name == "clojure" && self.selects("startup/Clojure, one form"))
        {
            symlink(Stage::prepare(job, &self.jdk)?.fresh_work()?.join("jars"), folder.join("clojure"))?;
        }
        let run = |contender: &Contender, row: Row| -> Result<Finished> {
            let number = count.replace(count.get() + 1).to_string();
            let cache = folder.join(if row == FIRST_START { format!("cache-{number}") } else { "cache".to_owned() });
            let mut command = contender.vm.command(&self.jdk);
            command.args(contender.flags).args(row.1.replace('#', &number).split(' ')).env("XDG_CACHE_HOME", cache);
            process::run(command.current_dir(folder), Duration::from_secs(120))?.expect_exit(0)
        };
        let ijen = |flags| Contender { vm: self.contenders[0].vm.clone(), flags };
        let hotspot = |flags| Contender { vm: Vm::HotSpot, flags };
        for (title, rows) in tables.iter().filter(|(_, rows)| !rows.is_empty()) {
            let has_aot = FROM_JARS.contains(&rows[0]) && self.jdk.release >= AOT_RELEASE;
            let mut contenders = vec![ijen(&[]), ijen(&["-Xshare:off"]), hotspot(&[])];
            contenders.extend(has_aot.then(|| hotspot(&["-XX:AOTCache=trained.aot", "-XX:AOTMode=on"])));
            let mut table = Table::start(title, &contenders, Measure::TimeProcessorAndMemory);
            for &row in rows {
                // These make the snapshot and the AOT cache.
                run(&contenders[0], row)?;
                if has_aot {
                    run(&hotspot(&["-XX:AOTCacheOutput=trained.aot"]), row)?;
                }
                table.row(row.0, &interleave(&contenders, runs, |contender| run(contender, row)).context(row.0)?);
            }
            table.finish();
        }
        Ok(tables.iter().map(|(_, rows)| rows.len()).sum())
    }

    /// Puts each program of `testdata/bench/startup` in `folder` as source, as a folder of classes and as a jar.
    fn stage(&self, folder: &Path) -> Result<()> {
        let mut programs = Program::all_in("bench")?;
        programs.retain(|it| it.name.starts_with("startup/"));
        for (program, classes) in programs.iter().zip(compile(&self.jdk, &programs)?) {
            let name = program.main_class();
            symlink(classes, folder.join(&name))?;
            symlink(&program.path, folder.join(format!("{name}.java")))?;
            let mut jar = vm::isolated(&self.jdk.tool("jar"));
            jar.args(["-cfe", &format!("{name}.jar"), &name, "-C", &name, "."]);
            ensure!(jar.current_dir(folder).status()?.success(), "jar failed");
        }
        Ok(())
    }
}
