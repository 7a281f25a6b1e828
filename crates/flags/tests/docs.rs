//! The table agrees with `docs/options.md`, which `UPDATE_DOCS=1 cargo test -p ijen-flags` rewrites, and with the code.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use ijen_flags::table::{self, Group};
use ijen_flags::{Effect, Value};

const MARKER: &str =
    "<!-- The rest is made from crates/flags/src/table.txt by `UPDATE_DOCS=1 cargo test -p ijen-flags`. -->\n";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn groups_with(effect: Effect) -> impl Iterator<Item = Group> {
    table::groups().filter(move |group| group.effect == effect)
}

fn names(group: Group) -> String {
    group.rows().map(|row| format!("`{}`", row.name)).collect::<Vec<_>>().join(" ")
}

fn describe_each(out: &mut String, group: Group) {
    *out += "\n| Option | Default | Meaning |\n|---|---|---|\n";
    for row in group.rows() {
        let default = match group.flag(row).map(|flag| flag.default_value()) {
            Some(Value::Bool(is_on)) => if is_on { "on" } else { "off" }.to_owned(),
            Some(Value::Integer(number)) if number == u64::MAX.into() => "no limit".to_owned(),
            Some(Value::Double(number)) => number.to_string(),
            Some(value) => value.to_string(),
            None => String::new(),
        };
        writeln!(out, "| `{}` | {default} | {} |", row.name, row.description).unwrap();
    }
}

fn reference() -> String {
    let mut out = String::from("\n## Honoured\n");
    for group in groups_with(Effect::Honoured) {
        writeln!(out, "\n### {}", group.text).unwrap();
        describe_each(&mut out, group);
    }
    for (effect, title) in [(Effect::Refused, "Refused"), (Effect::Warning, "Ignored with a warning")] {
        writeln!(out, "\n## {title}\n\n| Message | Options |\n|---|---|").unwrap();
        for group in groups_with(effect) {
            writeln!(out, "| {} | {} |", group.text, names(group)).unwrap();
        }
    }
    out += "\n## No effect\n";
    for group in groups_with(Effect::Fixed) {
        writeln!(out, "\n**{}.** These keep their defaults, since programs compute sizes from them.", group.text)
            .unwrap();
        describe_each(&mut out, group);
    }
    for group in groups_with(Effect::None) {
        writeln!(out, "\n**{}.**\n{}", group.text, names(group)).unwrap();
    }
    out
}

#[test]
fn the_page_is_current() {
    let path = root().join("docs/options.md");
    let page = fs::read_to_string(&path).unwrap();
    let current = format!("{}{MARKER}{}", page.split_once(MARKER).unwrap().0, reference());
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &current).unwrap();
    } else {
        assert!(page == current, "run `UPDATE_DOCS=1 cargo test -p ijen-flags`");
    }
}

fn read_sources(folder: &Path, all: &mut String) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            read_sources(&path, all);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            *all += fs::read_to_string(path).unwrap().split("#[cfg(test)]").next().unwrap();
        }
    }
}

#[test]
fn the_code_reads_each_honoured_flag() {
    let mut sources = String::new();
    for package in fs::read_dir(root().join("crates")).unwrap() {
        read_sources(&package.unwrap().path().join("src"), &mut sources);
    }
    for flag in table::flags().filter(|flag| flag.group.effect == Effect::Honoured) {
        assert!(sources.contains(&format!("\"{}\"", flag.name)), "nothing reads {}", flag.name);
    }
}
