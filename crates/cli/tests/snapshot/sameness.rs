//! Each setting reaches a program on a snapshot just as it reaches one without.

use std::fs::{self, File};
use std::process::Command;

use crate::{FOLDER, JDK, User, run};

const MAIN: &str = "app.Surroundings";
const OPENS: &str = "--add-opens java.base/java.util.concurrent=ALL-UNNAMED --add-opens java.base/jdk.internal.misc=ALL-UNNAMED \
                     --add-opens java.base/jdk.internal.loader=ALL-UNNAMED";

/// Compares a run with one under `-Xshare:off`, after a plain run has made a snapshot, and looks for what is special in it.
#[track_caller]
fn check(user: &User, line: &str, prepare: impl Fn(&mut Command) -> &mut Command, expected: &str, uses_snapshot: bool) {
    let (shared, was_used) = run(prepare(&mut user.ijen(line)));
    let (booted, was_used_anyway) = run(prepare(&mut user.ijen(&format!("-Xshare:off {line}"))));
    assert_eq!(shared, booted, "{line}");
    assert!(
        shared.stdout.contains(expected) || shared.stderr.contains(expected),
        "{line}: no {expected:?} in {shared:#?}"
    );
    assert_eq!((was_used, was_used_anyway), (uses_snapshot, false), "{line}");
}

fn user_with_snapshot() -> User {
    let user = User::new();
    check(&user, MAIN, |it| it, "assertions: false", true);
    user
}

#[track_caller]
fn check_options(user: &User, cases: &[(&str, &str)], uses_snapshot: bool) {
    for (options, expected) in cases {
        check(user, &format!("{options} {MAIN}"), |it| it, expected, uses_snapshot);
    }
}

#[test]
fn options_share_one_snapshot() {
    let user = user_with_snapshot();
    let cases = [
        ("-Dkey=value -Duser.name=ada", "key=value"),
        ("-Duser.language=de -Duser.country=DE", "locale: de_DE 1.234,5"),
        ("-Dfile.encoding=ISO-8859-1 -Dstdout.encoding=ISO-8859-1", "encoding: ISO-8859-1 \\xe9?"),
        ("-Duser.dir=/usr -Djava.io.tmpdir=/absent", "folder: /usr /usr"),
        ("-ea", "assertions: true"),
        ("-ea:app... --enable-preview", "assertions: true"),
        ("-Djava.system.class.loader=app.Surroundings$Loader", "loader: app.Surroundings$Loader"),
        ("--add-exports java.base/absent=ALL-UNNAMED --add-reads absent=java.base", "Unknown module: absent"),
        (&format!("{OPENS} -XX:ActiveProcessorCount=7"), "inside: 7 "),
        (&format!("{OPENS} -Xmx24m"), "true 25165824"),
    ];
    check_options(&user, &cases, true);
    check(&user, "-jar app.jar", |it| it, "app.jar", true);
    check(&user, &format!("--add-opens java.base {MAIN}"), |it| it, "initialization of boot layer", false);
    assert_eq!(user.snapshots().len(), 1);
}

#[test]
fn the_process_gives_each_run_its_own_surroundings() {
    let user = user_with_snapshot();
    check(&user, MAIN, |it| it.env("SECRET", "kumquat"), "SECRET=kumquat", true);
    check(&user, MAIN, |it| it.env("LD_LIBRARY_PATH", "/absent"), "java.library.path=/absent:", true);
    check(&user, MAIN, |it| it.env("TZ", "Asia/Tokyo"), "zone: Asia/Tokyo", true);
    check(&user, MAIN, |it| it.env("LC_ALL", "C"), " ??\n", true);
    check(&user, MAIN, |it| it.env_remove("CLASSPATH").current_dir(FOLDER.join("classes")), "classes/\nlocale", true);
    check(
        &user,
        MAIN,
        |it| it.stdin(File::open(FOLDER.join("Surroundings.java")).unwrap()),
        "input: package app;",
        true,
    );
    assert_eq!(user.snapshots().len(), 1);
}

#[test]
fn a_program_can_set_properties_before_the_library_reads_them() {
    check(&user_with_snapshot(), &format!("{MAIN} late"), |it| it, "jar version: 9", true);
}

#[test]
fn a_choice_of_modules_has_a_snapshot_of_its_own() {
    let user = user_with_snapshot();
    let cases = [
        ("--limit-modules java.logging", "modules: [java.base, java.logging]"),
        ("--add-modules ALL-DEFAULT", "java.sql"),
    ];
    check_options(&user, &cases, true);
    assert_eq!(user.snapshots().len(), 3);
}

#[test]
fn what_a_snapshot_cannot_serve_boots() {
    let cases = [
        ("-Djava.lang.Integer.IntegerCache.high=1000", "boxes: true"),
        ("-Dline.separator=|", "|"),
        (&format!("-esa {OPENS}"), " false "),
        ("-Xbootclasspath/a:absent", "loader: "),
        ("-p absent", "jdk.module.path=absent"),
        ("--add-modules jdk.incubator.vector", "Using incubator modules"),
        ("--add-modules absent", "Module absent not found"),
    ];
    let user = user_with_snapshot();
    check_options(&user, &cases, false);
    let (logged, was_used) = run(&mut user.ijen(&format!("-verbose:class {MAIN}")));
    assert!(logged.stdout.contains("java.lang.Object source: jrt:/java.base") && !was_used);
}

#[test]
fn random_seeds_differ_between_runs() {
    let user = user_with_snapshot();
    let runs = [(); 4].map(|()| run(&mut user.ijen(&format!("{MAIN} seeds"))));
    assert!(runs.iter().all(|(_, was_used)| *was_used));
    for line in 0..4 {
        let values = runs.each_ref().map(|(seen, _)| seen.stdout.lines().nth(line).unwrap());
        assert!(values.iter().any(|value| *value != values[0]), "{values:?}");
    }
}

#[test]
fn collections_and_threads_work_on_a_snapshot() {
    check(
        &user_with_snapshot(),
        &format!("{MAIN} churn"),
        |it| it,
        "classes: 4\nfresh memory: 0\ninterned: true",
        true,
    );
}

#[test]
fn nothing_of_the_run_that_made_a_snapshot_is_in_it() {
    let user = User::new();
    let (_, was_used) = run(user.ijen(&format!("-Dsecret=kumquat {MAIN} kumquat")).env("SECRET", "kumquat"));
    assert!(was_used);
    let content = fs::read(&user.snapshots()[0]).unwrap();
    let paths = [&FOLDER, user.0.path(), JDK.home()].map(|path| path.to_str().unwrap());
    for private in ["kumquat", "Surroundings"].into_iter().chain(paths) {
        assert!(!content.windows(private.len()).any(|it| it == private.as_bytes()), "{private}");
    }
}
