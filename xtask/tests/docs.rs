//! Every link, heading and source path that a Markdown file names exists.

use std::fs;
use std::path::{Path, PathBuf};

/// Code spans that start or end like this name a file or folder of the repository.
const PATH_STARTS: [&str; 4] = ["crates/", "docs/", "testdata/", "xtask/"];
const PATH_ENDS: [&str; 3] = [".rs", ".md", ".txt"];

fn walk(folder: &Path, paths: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() && !path.ends_with("target") && !path.ends_with(".git") {
            walk(&path, paths);
        }
        paths.push(path);
    }
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).any(|line| {
        let words = line.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != ' ' && c != '-', "");
        words.trim().replace(' ', "-") == anchor
    })
}

#[test]
fn links_and_paths_exist() {
    let mut paths = Vec::new();
    walk(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(), &mut paths);
    let mut missing = Vec::new();
    for page in paths.iter().filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let text = fs::read_to_string(page).unwrap();
        for (link, _) in text.split("](").skip(1).filter_map(|rest| rest.split_once(')')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_found = target.exists() && (anchor.is_empty() || has_heading(&target, anchor));
            if !is_found && !link.contains("://") {
                missing.push(format!("{}: {link}", page.display()));
            }
        }
        for span in text.lines().flat_map(|line| line.split('`').skip(1).step_by(2)) {
            let is_path =
                PATH_STARTS.iter().any(|it| span.starts_with(it)) || PATH_ENDS.iter().any(|it| span.ends_with(it));
            // A page may leave out the folders that its context gives, so the end of a path is enough.
            if is_path && !span.contains([' ', '<', '*']) && !paths.iter().any(|path| path.ends_with(span)) {
                missing.push(format!("{}: {span}", page.display()));
            }
        }
    }
    assert!(missing.is_empty(), "these do not exist:\n{}", missing.join("\n"));
}
