//! The cached code of a program makes later runs quicker, and changes nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{JDK, User};

/// Prints the classes that are asked of its loader, and what `Work` gives.
const HOST: &str = r#"
import java.net.*;
import java.nio.file.*;

public class Host {
    public static void main(String[] arguments) throws Exception {
        var loader = new URLClassLoader(new URL[] {Path.of("work").toUri().toURL()}) {
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                System.out.print(name + " ");
                return super.findClass(name);
            }
        };
        try {
            System.out.println(loader.loadClass("Work").getMethod("run", int.class).invoke(null, arguments.length));
        } catch (LinkageError error) {
            System.out.println(error.getClass().getSimpleName());
        }
    }
}"#;

const SHAPE: &str = "class Shape { static final int SCALE = Integer.getInteger(\"scale\", 1); int side = 2; int area() { return side * SCALE; } }";
const SQUARE: &str = "class Square extends Shape { int area() { return side * side * SCALE; } }";

/// Only verification knows that a `Square` must be a `Shape`. The padding and the mixing make both cache files
/// worth writing.
fn work() -> String {
    let padding: String = (0..400)
        .map(|it| format!("static int pad{it}(int x) {{ return {}; }}\n", ["x * x / 3"; 8].join(" + ")))
        .collect();
    let mixing: String = (1..200).map(|it| format!("total = total * {it} ^ total >>> 7;")).collect();
    let calls: String = (0..400).map(|it| format!("pad{it}(1);")).collect();
    format!(
        "public class Work {{
            static Shape make(int kind) {{ return kind == 0 ? new Square() : new Shape(); }}
            static int step(Shape shape, int total) {{ for (int i = 0; i < 3; i++) total = total * 31 + shape.area(); return total; }}
            public static int run(int kind) {{
                {calls}
                Shape shape = make(kind);
                int total = 0;
                for (int i = 0; i < 20_000; i++) {{ total = step(shape, total); {mixing} }}
                return total;
            }}
            {padding}
        }}"
    )
}

struct Project(User);

impl Project {
    /// A project that has run once.
    fn new() -> Self {
        let project = Self(User::new());
        project.compile(".", &[("Host", HOST)]);
        project.compile("work", &[("Work", &work()), ("Shape", SHAPE), ("Square", SQUARE)]);
        assert!(!project.run("").has_cached_code);
        assert_eq!(project.cache_files().len(), 2);
        project
    }

    fn folder(&self) -> &Path {
        self.0.0.path()
    }

    fn compile(&self, folder: &str, sources: &[(&str, &str)]) {
        let mut javac = Command::new(JDK.home().join("bin/javac"));
        for (name, source) in sources {
            fs::write(self.folder().join(format!("{name}.java")), source).unwrap();
            javac.arg(format!("{name}.java"));
        }
        assert!(javac.args(["-cp", folder, "-d", folder]).current_dir(self.folder()).status().unwrap().success());
    }

    fn cache_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.folder().join("ijen/programs")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    fn inodes(&self) -> Vec<u64> {
        self.cache_files().iter().map(|path| fs::metadata(path).unwrap().ino()).collect()
    }

    /// Runs with these flags, and then arguments after `Host`, and checks that HotSpot prints the same.
    #[track_caller]
    fn run(&self, line: &str) -> Run {
        let line = format!("-cp . {}", if line.contains("Host") { line.to_owned() } else { format!("{line} Host") });
        let output = |command: &mut Command| {
            let output = command.current_dir(self.folder()).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        let own = output(&mut self.0.ijen(&format!("-Xbatch -XX:+PrintCompilation {line}")));
        let expected = output(&mut self.0.command(JDK.home().join("bin/java"), &line));
        // A compilation may be reported in the middle of a line.
        let printed = own.lines().map(|line| {
            line.split_once(" µs ").map_or(line, |(start, _)| start.trim_end_matches(|it: char| it.is_ascii_digit()))
        });
        assert!(printed.flat_map(str::split_whitespace).eq(expected.split_whitespace()), "{own}\nis not\n{expected}");
        Run {
            has_cached_code: own.lines().any(|line| line.contains("Work::") && line.ends_with("(kept)")),
            printed: expected,
        }
    }
}

struct Run {
    has_cached_code: bool,
    printed: String,
}

#[test]
fn a_second_run_uses_the_cache_and_loads_the_same_classes() {
    let project = Project::new();
    let classes = || project.cache_files().into_iter().find(|path| path.extension().unwrap() == "classes").unwrap();
    let first = fs::metadata(classes()).unwrap();
    assert!(project.run("").has_cached_code);
    assert_eq!((fs::metadata(classes()).unwrap().ino(), first.mode() & 0o777), (first.ino(), 0o600));
}

#[test]
fn a_class_is_verified_again_when_another_has_changed() {
    let project = Project::new();
    project.compile("work", &[("Square", "class Square {}")]);
    assert!(project.run("").printed.contains("VerifyError"));
    fs::remove_file(project.folder().join("work/Square.class")).unwrap();
    assert!(project.run("").printed.contains("NoClassDefFoundError"));
}

#[test]
fn cached_code_is_not_used_where_what_it_assumed_has_changed() {
    let project = Project::new();
    let mut results = vec![project.run("").printed];
    // A constant, the class of a receiver, the offset of a field, and the body of an inlined method.
    results.push(project.run("-Dscale=3").printed);
    results.push(project.run("Host other").printed);
    project.compile("work", &[("Shape", &SHAPE.replace("int side = 2;", "long first = 7; int side = 5;"))]);
    results.push(project.run("").printed);
    project.compile("work", &[("Square", &SQUARE.replace("side * side", "side + 12"))]);
    results.push(project.run("").printed);
    results.sort();
    results.dedup();
    assert_eq!(results.len(), 5);
    assert!(project.run("").has_cached_code);
}

#[test]
fn a_value_that_compiled_code_has_folded_is_not_stored() {
    let project = Project::new();
    let secret = 0x5ec2_e7a5_u32;
    project.compile("work", &[("Square", &SQUARE.replace("side * side * SCALE", "side ^ SCALE"))]);
    project.run(&format!("-Dscale={secret}"));
    for content in project.cache_files().into_iter().map(|path| fs::read(path).unwrap()) {
        assert!(!content.windows(4).any(|bytes| bytes == secret.to_le_bytes()));
    }
}

#[test]
fn compiled_code_is_the_same_whatever_characters_a_constant_string_has() {
    let project = Project::new();
    let square = SQUARE.replace("side * side * SCALE", "KEY.codePointAt(1)");
    let key = "{ static final String KEY = System.getProperty(\"key\"); int area";
    project.compile("work", &[("Square", &square.replace("{ int area", key))]);
    for path in project.cache_files() {
        fs::remove_file(path).unwrap();
    }
    project.run("-Dkey=secret");
    assert!(project.run("-Dkey=public").has_cached_code);
}

#[test]
fn damaged_files_are_not_used_but_replaced() {
    let project = Project::new();
    let damage = |path: &Path| {
        let mut content = fs::read(path).unwrap();
        for byte in content.iter_mut().step_by(23) {
            *byte ^= 0x10;
        }
        fs::write(path, content).unwrap();
    };
    let truncate = |path: &Path| fs::write(path, &fs::read(path).unwrap()[..1000]).unwrap();
    let empty = |path: &Path| fs::write(path, "").unwrap();
    let open_to_others = |path: &Path| fs::set_permissions(path, Permissions::from_mode(0o622)).unwrap();
    for spoil in [&damage as &dyn Fn(&Path), &truncate, &empty, &open_to_others] {
        for path in &project.cache_files() {
            spoil(path);
        }
        assert!(!project.run("").has_cached_code);
        assert!(project.run("").has_cached_code);
    }
}

#[test]
fn the_files_are_left_alone_without_sharing_and_cleared_with_the_cache() {
    let project = Project::new();
    let before = project.inodes();
    assert!(!project.run("-Xshare:off").has_cached_code);
    assert_eq!(project.inodes(), before);
    let listed = project.0.ijen("cache list").output().unwrap().stdout;
    assert_eq!(String::from_utf8(listed).unwrap().matches("/programs/").count(), 2);
    assert!(project.0.ijen("cache clear").status().unwrap().success());
    assert!(project.cache_files().is_empty());
}

#[test]
fn runs_that_race_or_cannot_write_leave_no_broken_files() {
    let project = Project::new();
    let expected = project.run("").printed.into_bytes();
    let run =
        |mut command: Command| assert_eq!(command.current_dir(project.folder()).output().unwrap().stdout, expected);
    for path in project.cache_files() {
        fs::remove_file(path).unwrap();
    }
    let mut limited = project.0.command("/bin/sh", "-c");
    limited.args(["ulimit -f 8; exec \"$0\" -Xint -cp . Host", crate::IJEN]);
    run(limited);
    assert!(project.cache_files().is_empty());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| run(project.0.ijen("-Xbatch -cp . Host")));
        }
    });
    assert!(project.run("").has_cached_code && project.cache_files().len() == 2);
}

#[test]
fn the_folder_of_earlier_versions_is_removed() {
    let user = User::new();
    let old = user.0.path().join("ijen/notes");
    for line in ["-version", "cache clear"] {
        fs::create_dir_all(&old).unwrap();
        fs::set_permissions(&old, Permissions::from_mode(0o700)).unwrap();
        fs::write(old.join("jdk25-0.classes"), "stale").unwrap();
        assert!(user.ijen(line).output().unwrap().status.success());
        assert!(!old.exists(), "{line}");
    }
}
