//! `cargo xtask graphs`: compares the optimized graphs of small programs with their snapshots.
//!
//! A snapshot lists only the operations of each block. So it does not change with the numbers of values, blocks or classes,
//! with the offsets of fields, or with frequencies.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use libtest_mimic::{Arguments, Trial};

use crate::compile::compile;
use crate::jdk::Jdk;
use crate::program::Program;
use crate::trials::write_if_changed;
use crate::vm::{Vm, VmOptions};
use crate::workspace;

const FOLDER: &str = "graphs";
/// The class that the programs share.
const SHARED: &str = "graphs/Tiers";
/// The threshold is low enough for the shortest methods to be compiled too.
const FLAGS: [&str; 3] = ["-Xbatch", "-XX:JitThreshold=200", "-XX:CompileCommand=quiet"];
/// Operations that show no optimization.
const UNLISTED: [&str; 2] = ["Parameter", "Goto"];

#[derive(clap::Args, Default)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
    /// Write the snapshots from the newest JDK first
    #[arg(long)]
    record: bool,
    /// Run only the programs whose names contain this
    filter: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let vm = options.vm.vm()?;
    ensure!(matches!(vm, Vm::Ijen(..)), "only ijen has these graphs");
    let mut programs = Program::all_in(FOLDER)?;
    programs.retain(|program| program.name != SHARED && options.filter.iter().all(|it| program.name.contains(it)));
    for program in &mut programs {
        let folder = workspace::testdata(FOLDER).display().to_string();
        program.directives.javac_flags.extend(["-sourcepath".to_owned(), folder]);
    }
    let mut trials = Vec::new();
    for (index, jdk) in options.vm.jdks()?.iter().rev().enumerate() {
        let runnable = Vec::from_iter(programs.iter().filter(|program| program.runs_on(jdk)).cloned());
        let folders = compile(jdk, &runnable)?;
        for (program, classes) in runnable.into_iter().zip(folders) {
            if options.record && index == 0 {
                let snapshot = snapshot(&program, &vm, jdk, &classes)?;
                write_if_changed(&program.path.with_extension("graphs"), snapshot.as_bytes())?;
            }
            let vm = vm.clone();
            let jdk = jdk.clone();
            trials.push(Trial::test(format!("{}::jdk{}", program.name, jdk.release), move || {
                Ok(check(&program, &vm, &jdk, &classes).map_err(|error| format!("{error:#}"))?)
            }));
        }
    }
    ensure!(!trials.is_empty(), "no program matches");
    let conclusion = libtest_mimic::run(&Arguments::default(), trials);
    ensure!(!conclusion.has_failed(), "{} of the snapshots differ", conclusion.num_failed);
    Ok(())
}

fn check(program: &Program, vm: &Vm, jdk: &Jdk, classes: &Path) -> Result<()> {
    let file = program.path.with_extension("graphs");
    let expected = fs::read_to_string(&file)
        .with_context(|| format!("cannot read {}; `cargo xtask graphs --record` writes it", file.display()))?;
    let actual = snapshot(program, vm, jdk, classes)?;
    ensure!(
        expected == actual,
        "expected:\n{}\n\nactual:\n{}\n\nIf that is no worse, `cargo xtask graphs --record` accepts it.",
        methods_only_in(&expected, &actual),
        methods_only_in(&actual, &expected)
    );
    Ok(())
}

fn methods_only_in(snapshot: &str, other: &str) -> String {
    let others = Vec::from_iter(other.trim_end().split("\n\n"));
    Vec::from_iter(snapshot.trim_end().split("\n\n").filter(|method| !others.contains(method))).join("\n")
}

/// Runs a program, whose `main` is interpreted so that it inlines none of the methods under test.
fn snapshot(program: &Program, vm: &Vm, jdk: &Jdk, classes: &Path) -> Result<String> {
    let class = program.main_class();
    let exclude = format!("-XX:CompileCommand=exclude,{class}::main");
    let print = format!("-XX:CompileCommand=print,{class}::*");
    let flags = [&FLAGS[..], &[&exclude, &print]].concat();
    let output = String::from_utf8(program.run(vm, jdk, &flags, classes)?.stdout)?;
    let mut graphs = last_graphs(&output);
    let mut methods = Vec::new();
    for name in subjects(&program.source) {
        let graph = graphs.remove(format!("{class}::{name}").as_str());
        methods.push(format!("{name}\n{}", outline(graph.with_context(|| format!("{name} was not optimized"))?)));
    }
    ensure!(!methods.is_empty(), "{class} has no method to test");
    Ok(methods.join("\n"))
}

/// The methods under test: the static ones of the top-level class that have no access modifier.
fn subjects(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| {
        let (head, _) = line.strip_prefix("    static ")?.split_once('(')?;
        head.rsplit(' ').next().filter(|_| !head.contains('='))
    })
}

/// The latest graph of each method, apart from those for on-stack replacement.
fn last_graphs(output: &str) -> BTreeMap<&str, &str> {
    let graphs = output.split("graph of ").filter_map(|graph| graph.split_once('\n'));
    graphs.filter(|(_, text)| !text.contains("ParameterSlots")).collect()
}

#[derive(Default)]
struct Block {
    operations: Vec<String>,
    /// The lowest number of a successor.
    first_successor: Option<usize>,
}

/// A line for each block that does anything, with a `*` for each loop around it.
fn outline(graph: &str) -> String {
    let mut blocks: Vec<Block> = Vec::new();
    for line in graph.lines().filter(|line| !line.is_empty()) {
        let (Some(node), Some(block)) = (line.strip_prefix("  "), blocks.last_mut()) else {
            blocks.push(Block::default());
            continue;
        };
        let node = node.split_once("  [").map_or(node, |(node, _state)| node);
        block.operations.extend(operation(node));
        block.first_successor = node.split(' ').filter_map(|word| word.strip_prefix('b')?.parse().ok()).min();
    }
    // The blocks of a loop are consecutive, from its header to the last one that jumps back.
    let back_edges = blocks.iter().enumerate().filter_map(|(from, block)| Some((block.first_successor?, from)));
    let loops = BTreeMap::from_iter(back_edges.filter(|(header, from)| header <= from));
    let mut text = String::new();
    for (index, block) in blocks.iter().enumerate().filter(|(_, block)| !block.operations.is_empty()) {
        let depth = loops.iter().filter(|&(&header, &last)| (header..=last).contains(&index)).count();
        text += &format!("  {}{}\n", "* ".repeat(depth), block.operations.join(", "));
    }
    text
}

/// A node's operation, with the target of a call, the type of an access, or the constant that is returned.
fn operation(node: &str) -> Option<String> {
    let node = node.split_once(" = ").map_or(node, |(_result, node)| node);
    let mut words = node.split([' ', '(', '+']);
    let name = words.next().filter(|name| !UNLISTED.contains(name))?;
    let detail = words.next().filter(|word| match name {
        "Load" | "Store" | "Call" | "CallIntrinsic" => true,
        "Return" => !word.starts_with('v'),
        _ => false,
    });
    Some(detail.map_or(name.to_owned(), |detail| format!("{name} {detail}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_has_operations_and_loops_but_no_numbers() {
        let graph = "\
b0: ×1.000
  v0: Reference = Parameter(0)
  Guard Ne v0, null  [A::walk@0: v0]
  Goto b1
loop b1: ×4.000
  v1: Reference = Phi v0, v2
  v2: Reference = Load Reference+8 v1
  Branch(Eq) v2, null b3 b2
b2: ×3.000
  Goto b1
b3: ×1.000
  Return 7
";
        assert_eq!(outline(graph), "  Guard\n  * Phi, Load Reference, Branch\n  Return 7\n");
    }
}
