//! `libjvm.so` in a home, under a C program and under the JDK's own launcher.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use ijen_vm::Installation;
use tempfile::TempDir;

/// The exit status and all output of a command that has its cache in `folder`.
fn run(command: &mut Command, folder: &Path) -> (Option<i32>, String) {
    let output = command.env_clear().env("HOME", folder).current_dir(folder).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn compile(source: &str, output: &Path, jdk: &Path, options: &[&str]) {
    let mut cc = Command::new("cc");
    cc.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library").join(source)).args(options);
    cc.arg("-I").arg(jdk.join("include")).arg("-I").arg(jdk.join("include/linux"));
    assert!(cc.args(["-ldl", "-o"]).arg(output).status().unwrap().success());
}

#[test]
fn other_programs_start_ijen_through_its_library() {
    let jdk = Installation::find(None).expect("the tests need a JDK").home().to_owned();
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_ijen"), folder.join("ijen")).unwrap();
    let make_home = || run(Command::new(folder.join("ijen")).args(["home", "home", "--jdk"]).arg(&jdk), folder);
    let home = folder.join("home");
    let library = home.join("lib/server/libjvm.so");
    assert!(make_home().1.contains("there is no libjvm.so beside") && library.is_symlink() && !library.exists());
    // Cargo leaves a dependency beside the tests.
    fs::hard_link(env::current_exe().unwrap().with_file_name("libjvm.so"), folder.join("libjvm.so")).unwrap();
    assert_eq!(make_home(), (Some(0), format!("JAVA_HOME={}\n", home.display())));
    assert_eq!(library.canonicalize().unwrap(), library);

    let host = folder.join("host");
    compile("host.c", &host, &jdk, &[]);
    let start = format!(
        "version 1.1 -1, with a stack of 1048576\n\
         a wrong version -3\nan unknown option -6\nfound 0, created 0\nfound 1, again -5\n\
         java.vm.vendor=ijen\njava.home={}\ngiven=yes\n\
         the host's handler of signal 11\nthe host's handler of signal 7\n",
        home.display()
    );
    let interrupted = "the host's handler of signal 2\n";
    let destroyed = format!("destroyed 0\nfound 0, again -1\n{interrupted}");
    for (ending, status, end) in [("destroy", 0, &*destroyed), ("exit", 7, "exit hook 7\n")] {
        let expected = format!("{start}{end}Unrecognized option: -Xunknown\n");
        assert_eq!(run(Command::new(&host).arg(&library).arg(ending), folder), (Some(status), expected));
    }
    let (_, cache) = run(Command::new(folder.join("ijen")).args(["cache", "list"]), folder);
    assert_eq!(cache.matches("/snapshots/").count(), 1, "{cache}");

    let (status, text) = run(Command::new(&host).arg(&library).arg("fail"), folder);
    assert!(status == Some(0) && text.contains(&format!("created -1\n{interrupted}")), "{text}");

    let finder = folder.join("libfinder.so");
    compile("finder.c", &finder, &jdk, &["-shared", "-fPIC"]);
    let mut ijen = Command::new(home.join("bin/java"));
    ijen.arg(format!("-agentpath:{}={}", finder.display(), library.display())).arg("--version");
    let (status, text) = run(&mut ijen, folder);
    assert!(
        status == Some(0) && text.contains("found 1, the running one 1, again -5\nattached -1\ndetached -1\n"),
        "{text}"
    );

    let mut java = Command::new(jdk.join("bin/java"));
    java.arg(format!("-XXaltjvm={}", home.join("lib/server").display())).arg("-XshowSettings:properties");
    let (status, text) = run(java.args(["-m", "jdk.jartool/sun.tools.jar.Main", "--version"]), folder);
    assert!(status == Some(0) && text.starts_with("jar ") && text.contains("java.vm.vendor = ijen"), "{text}");
}
