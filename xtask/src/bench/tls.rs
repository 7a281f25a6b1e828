//! The processor time of a TLS 1.3 client and server on loopback.

use std::time::Duration;

use anyhow::{Context, Result};

use super::table::{median, print_row};
use super::{Bench, interleave};
use crate::compile::compile;
use crate::process;
use crate::program::Program;

/// The name of each row, and the arguments of `Tls.java`.
const CASES: [(&str, &str); 6] = [
    ("bulk/AES-128-GCM", "bulk TLS_AES_128_GCM_SHA256 8192"),
    ("bulk/AES-256-GCM", "bulk TLS_AES_256_GCM_SHA384 8192"),
    ("bulk/ChaCha20-Poly1305", "bulk TLS_CHACHA20_POLY1305_SHA256 8192"),
    ("handshakes/ECDSA-X25519", "handshakes EC x25519 5000"),
    ("handshakes/ECDSA-P256", "handshakes EC secp256r1 5000"),
    ("handshakes/RSA-X25519", "handshakes RSA x25519 5000"),
];
const TIME_LIMIT: Duration = Duration::from_secs(600);

impl Bench<'_> {
    /// Prints the table, and returns its number of rows.
    pub(super) fn tls(&self, runs: usize) -> Result<usize> {
        let cases: Vec<_> = CASES.into_iter().filter(|(name, _)| self.selects(&format!("tls/{name}"))).collect();
        if cases.is_empty() {
            return Ok(0);
        }
        let program = Program::all_in("bench/tls")?.pop().context("testdata/bench/tls is empty")?;
        let classes = compile(&self.jdk, [&program])?.remove(0);

        println!();
        print_row("TLS 1.3, processor time", ["`ijen`", "`java`", "ratio to `java`"].map(String::from));
        print_row("---", ["--:"; 3].map(String::from));
        for &(name, arguments) in &cases {
            let samples = interleave(&self.defaults(), runs, |contender| {
                let mut command = contender.vm.command(&self.jdk);
                command.arg("-cp").arg(&classes).arg("Tls").args(arguments.split(' '));
                process::run(&mut command, TIME_LIMIT)?.expect_exit(0)
            })
            .context(name)?;
            let [ijen, java] = [0, 1].map(|vm| median(samples[vm].iter().map(|run| run.processor_time.as_secs_f64())));
            print_row(name, [format!("{ijen:.2} s"), format!("{java:.2} s"), format!("{:.2}", java / ijen)]);
        }
        Ok(cases.len())
    }
}
