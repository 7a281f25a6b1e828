//! `cargo xtask layout`: the rules for how crates and their folders depend on each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use proc_macro2::{TokenStream, TokenTree};
use serde_json::Value;

use crate::workspace;

/// Each package may use only those before it.
const LAYERS: &[&str] = &[
    "ijen-flags",
    "ijen-os",
    "ijen-log",
    "ijen-jfr",
    "ijen-classfile",
    "ijen-verifier",
    "ijen-loader",
    "ijen-heap",
    "ijen-archive",
    "ijen-metadata",
    "ijen-tables",
    "ijen-runtime",
    "ijen-regcode",
    "ijen-codecache",
    "ijen-interpreter",
    "ijen-ir",
    "ijen-backend",
    "ijen-jit",
    "ijen-binding",
    "ijen-crypto",
    "ijen-intrinsics",
    "ijen-natives",
    "ijen-invoke",
    "ijen-jni",
    "ijen-heapgraph",
    "ijen-service",
    "ijen-jvmti",
    "ijen-jdk",
    "ijen-vm",
    "ijen-tools",
    "ijen-explain",
    "ijen",
    "ijen-jvm",
    "xtask",
];

/// The most lines in a crate's `src`.
const MAX_LINES: usize = 8_500;

/// By top-level module, the others that it imports, each with one file that does.
type Imports = BTreeMap<String, BTreeMap<String, String>>;

pub fn run() -> Result<()> {
    check_layers(&workspace::metadata()?)?;
    let mut faults = Vec::new();
    for entry in fs::read_dir(workspace::root().join("crates"))? {
        let source = entry?.path().join("src");
        let files = workspace::files(&source, "rs")?;
        let texts = files.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
        let name = source.strip_prefix(workspace::root())?.display().to_string();
        let lines: usize = texts.iter().map(|text| text.lines().count()).sum();
        if lines > MAX_LINES {
            faults.push(format!("{name} has {lines} lines, and at most {MAX_LINES} are allowed"));
        }
        let relative = files.iter().map(|file| file.strip_prefix(&source).expect("it was found there"));
        let imports = imports(&relative.zip(texts.iter().map(String::as_str)).collect::<Vec<_>>())?;
        for cycle in cycles(&imports) {
            if cycle.iter().filter(|module| source.join(module).is_dir()).count() > 1 {
                faults.push(format!("{name} has an import cycle across folders:{}", describe(&imports, &cycle)));
            }
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// Checks that packages depend downward only. Their tests and benchmarks may use any.
fn check_layers(metadata: &Value) -> Result<()> {
    let layer_of = |package: &Value| LAYERS.iter().position(|&name| package["name"] == name);
    for package in metadata["packages"].as_array().context("cargo metadata lists no packages")? {
        let name = &package["name"];
        let layer = layer_of(package).with_context(|| format!("{name} has no place in LAYERS of {}", file!()))?;
        for used in package["dependencies"].as_array().into_iter().flatten().filter(|used| used["kind"] != "dev") {
            ensure!(layer_of(used) < Some(layer), "{name} depends on {}, which is above it", used["name"]);
        }
    }
    Ok(())
}

fn imports(files: &[(&Path, &str)]) -> Result<Imports> {
    let parse = |(path, text): &(&Path, &str)| text.parse().map_err(|error| anyhow!("{}: {error}", path.display()));
    let is_root = |path: &Path| path == Path::new("lib.rs") || path == Path::new("main.rs");
    let mut owners = BTreeMap::new();
    for file in files.iter().filter(|(path, _)| is_root(path)) {
        find_reexports(parse(file)?, &mut owners);
    }
    let mut imports = Imports::new();
    for file @ (path, _) in files.iter().filter(|(path, _)| !is_root(path)) {
        let stem = path.with_extension("");
        let modules: Vec<_> = stem.iter().map(|part| part.to_string_lossy()).filter(|part| part != "mod").collect();
        let mut names = Vec::new();
        find_root_names(parse(file)?, modules.len(), &mut names);
        for name in names {
            let module = owners.get(&name).unwrap_or(&name);
            if *module != modules[0] {
                imports
                    .entry(modules[0].to_string())
                    .or_default()
                    .insert(module.clone(), format!("{} ({name})", path.display()));
            }
        }
    }
    Ok(imports)
}

/// Finds the module behind each name that the crate's root imports.
fn find_reexports(root: TokenStream, owners: &mut BTreeMap<String, String>) {
    let text = root.to_string();
    for statement in text.split(';') {
        let words = statement.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let mut path =
            words.skip_while(|&word| word != "use").skip(1).filter(|word| !["", "self", "crate"].contains(word));
        if let Some(module) = path.next() {
            let is_item = |name: &&str| !text.contains(&format!("mod {name} ;"));
            owners.extend(path.filter(is_item).map(|name| (name.to_owned(), module.to_owned())));
        }
    }
}

/// Finds the names that code at `depth` modules below the crate's root takes from that root.
fn find_root_names(code: TokenStream, depth: usize, names: &mut Vec<String>) {
    let tokens = Vec::from_iter(code);
    let is_word = |index: usize, word: &str| matches!(tokens.get(index), Some(TokenTree::Ident(it)) if it == word);
    let is_colon = |index: usize| matches!(tokens.get(index), Some(TokenTree::Punct(it)) if it.as_char() == ':');
    for (index, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = index >= 2 && is_word(index - 2, "mod");
            find_root_names(group.stream(), depth + usize::from(is_module), names);
        }
        // `::` is two tokens.
        let steps = if is_word(index, "crate") { 1 } else { depth };
        let reaches_root = is_word(index, "crate") || (0..steps).all(|step| is_word(index + 3 * step, "super"));
        match tokens.get(index + 3 * steps).filter(|_| reaches_root && is_colon(index + 1)) {
            Some(TokenTree::Ident(name)) => names.push(name.to_string()),
            Some(TokenTree::Group(list)) => {
                let items = Vec::from_iter(list.stream());
                let items = items.split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ','));
                names.extend(items.filter_map(|item| Some(item.first()?.to_string())));
            }
            _ => {}
        }
    }
}

/// The sets of modules in which each leads to all the others.
fn cycles(imports: &Imports) -> BTreeSet<BTreeSet<&str>> {
    let reached_from = |start: &str| {
        let mut reached = BTreeSet::new();
        let mut pending = vec![start];
        while let Some(module) = pending.pop() {
            let next = imports.get(module).into_iter().flat_map(BTreeMap::keys);
            pending.extend(next.map(String::as_str).filter(|&it| reached.insert(it.to_owned())));
        }
        reached
    };
    let reach: BTreeMap<&str, _> = imports.keys().map(|module| (module.as_str(), reached_from(module))).collect();
    let cycle_of = |module: &str| {
        let is_mutual = |other: &&str| reach[module].contains(*other) && reach[other].contains(module);
        reach.keys().copied().filter(is_mutual).collect::<BTreeSet<_>>()
    };
    reach.keys().map(|module| cycle_of(module)).filter(|cycle| !cycle.is_empty()).collect()
}

fn describe(imports: &Imports, cycle: &BTreeSet<&str>) -> String {
    let mut text = String::new();
    for &module in cycle {
        for (other, file) in imports[module].iter().filter(|(other, _)| cycle.contains(other.as_str())) {
            text += &format!("\n    {module} uses {other} in {file}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_downward_dependencies_pass() {
        let passes = |name: &str, used: &str| {
            check_layers(&json!({ "packages": [{ "name": name, "dependencies": [{ "name": used }] }] })).is_ok()
        };
        assert!(passes("ijen-runtime", "ijen-heap") && passes("ijen-classfile", "bytes"));
        assert!(!passes("ijen-heap", "ijen-runtime") && !passes("ijen-unplaced", "bytes"));
    }

    #[test]
    fn a_cycle_is_found_through_reexports_and_relative_paths() {
        let cycles_with = |code: &str| {
            let files = [
                ("lib.rs", "mod a; mod b; mod c; pub use a::{One, Two};"),
                ("a/inner.rs", "use super::super::b::Three;"),
                ("b/mod.rs", code),
            ];
            let imports = imports(&files.map(|(path, text)| (Path::new(path), text))).unwrap();
            cycles(&imports).iter().map(|cycle| Vec::from_iter(cycle.iter().copied()).join(" ")).collect::<Vec<_>>()
        };
        assert_eq!(cycles_with("use crate::{c::Four, Two};"), ["a b"]);
        assert_eq!(cycles_with("fn f() { super::a::g() }"), ["a b"]);
        assert!(cycles_with("/// See [`crate::One`].\npub(crate) fn f() {} mod tests { use super::One; }").is_empty());
    }
}
