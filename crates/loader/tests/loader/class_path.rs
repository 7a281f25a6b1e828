use std::env;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use ijen_loader::{ClassPath, ClassSource, Fault, Folder, expand_wildcards};
use tempfile::tempdir;

use crate::support::{MANIFEST, Zip, content, names, write};

/// Writes a jar whose class `A` holds the jar's file name.
fn write_jar(path: PathBuf, class_path: &str) {
    let zip = Zip::default().stored("A.class", path.file_name().unwrap().to_str().unwrap());
    write(&path, zip.stored(MANIFEST, &format!("Class-Path: {class_path}\n")).finish());
}

fn parse(root: &Path, entries: &[&str]) -> ClassPath {
    ClassPath::parse(env::join_paths(entries.iter().map(|entry| root.join(entry))).unwrap(), 17)
}

fn order(class_path: &ClassPath) -> Vec<String> {
    class_path.sources().map(|source| content(source, "A").unwrap()).collect()
}

#[test]
fn names_cannot_leave_a_folder() {
    let root = tempdir().unwrap();
    write(root.path().join("Outside.class"), "outside");
    write(root.path().join("classes/a/B.class"), "inside");
    write(root.path().join("classes/Folder.class/readme"), "");
    symlink("..", root.path().join("classes/a/loop")).unwrap();
    symlink("nowhere", root.path().join("classes/Dangling.class")).unwrap();
    let folder = Folder::new(root.path().join("classes"));
    assert_eq!(content(&folder, "a/B").unwrap(), "inside");
    assert_eq!(names(&folder), ["a/B"]);
    let absolute = root.path().join("Outside");
    for name in ["../Outside", "a/../../Outside", absolute.to_str().unwrap(), "a//B", "", "Folder", &"x".repeat(5000)] {
        assert_eq!(content(&folder, name), None, "{name}");
    }
    assert_eq!(folder.find(b"a\xC0\x80").unwrap(), None);
}

#[test]
fn a_manifests_entries_follow_its_jar_once_each() {
    let root = tempdir().unwrap();
    let root = root.path();
    write_jar(root.join("real/app.jar"), &format!("lib/a%20b+c.jar classes/ file://{}/url.jar", root.display()));
    write_jar(root.join("real/lib/a b+c.jar"), "../app.jar deep.jar");
    write_jar(root.join("real/lib/deep.jar"), "");
    write(root.join("real/classes/A.class"), "classes");
    write_jar(root.join("url.jar"), "");
    write_jar(root.join("last.jar"), "");
    symlink("real/app.jar", root.join("link.jar")).unwrap();
    let class_path = parse(root, &["link.jar", "last.jar", "url.jar"]);
    assert_eq!(order(&class_path), ["app.jar", "a b+c.jar", "deep.jar", "classes", "url.jar", "last.jar"]);
    assert_eq!(content(&class_path, "A").unwrap(), "app.jar");
    assert_eq!(names(&class_path), ["A"]);
    assert!(class_path.skipped().is_empty());
}

#[test]
fn skipped_entries_keep_their_cause() {
    let root = tempdir().unwrap();
    let root = &root.path().canonicalize().unwrap();
    write(root.join("cut.jar"), "PK");
    write(root.join("classes/A.class"), "classes");
    write_jar(root.join("app.jar"), "classes ftp:x.jar *");
    let class_path = parse(root, &["absent", "cut.jar", "app.jar"]);
    assert_eq!(order(&class_path), ["app.jar"]);
    let [absent, cut, no_slash, remote, star] = class_path.skipped() else { panic!("{:?}", class_path.skipped()) };
    assert!(absent.error.is_absent() && absent.named_by.is_none());
    assert!(matches!(cut.error.fault, Fault::Zip(_)) && cut.error.path == root.join("cut.jar"));
    assert!(matches!(no_slash.error.fault, Fault::NotAFile));
    assert!(matches!(remote.error.fault, Fault::NotALocalUrl));
    assert!(star.error.is_absent() && star.named_by == Some(root.join("app.jar")));
}

#[test]
fn wildcards_match_jars_only() {
    let root = tempdir().unwrap();
    for name in ["a.jar", "B.JAR", ".hidden.jar", "c.Jar", "d.zip", "sub/e.jar"] {
        write_jar(root.path().join(name), "");
    }
    let mut found = order(&parse(root.path(), &["*"]));
    found.sort();
    assert_eq!(found, [".hidden.jar", "B.JAR", "a.jar"]);
    let root = root.path().display();
    let expanded = expand_wildcards(format!("{root}/sub/*::{root}/*.jar:{root}/none/*"));
    assert_eq!(expanded, *format!("{root}/sub/e.jar::{root}/*.jar:{root}/none/*"));
}

#[test]
fn an_empty_entry_is_the_current_folder_except_for_the_boot_loader() {
    assert_eq!(ClassPath::parse("", 17).sources().len(), 1);
    assert_eq!(ClassPath::parse_boot("").sources().len(), 0);
}

#[test]
fn the_boot_loader_ignores_manifests() {
    let root = tempdir().unwrap();
    write_jar(root.path().join("boot.jar"), "other.jar");
    write_jar(root.path().join("other.jar"), "");
    assert_eq!(order(&ClassPath::parse_boot(root.path().join("boot.jar"))), ["boot.jar"]);
}
