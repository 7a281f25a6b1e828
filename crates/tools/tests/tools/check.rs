//! `tests/java/app` is compiled against `new`, and checked against `old`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ijen_classfile::ClassBuilder;
use ijen_tools::check::{self, Baseline, Cause, CheckReport, Severity, Status};
use ijen_vm::{Entry, ModuleOption, Options, Program};

use crate::support::{assert_has, compile, text, tool, write};

const EXPORT: &str = "java.base/sun.security.util=ALL-UNNAMED";

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("check");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    compile(&folder, "new", &[]);
    compile(&folder, "old", &["-cp", "new", "--add-exports", EXPORT]);
    compile(&folder, "app", &["-cp", "new", "--add-exports", EXPORT]);
    write(folder.join("app/META-INF/services/java.lang.Runnable"), "# A comment\napp.Cases$Provider\n");
    folder.canonicalize().unwrap()
});

fn options(class_path: &[&str], entry: Option<Entry>) -> Options {
    Options {
        class_path: (!class_path.is_empty())
            .then(|| std::env::join_paths(class_path.iter().map(|it| BUILT.join(it))).unwrap()),
        program: entry.map(|entry| Program { entry, arguments: Vec::new() }),
        ..Options::default()
    }
}

fn case(name: &str) -> Option<Entry> {
    Some(Entry::Class(format!("app.Cases${name}").into()))
}

fn run(options: &Options) -> CheckReport {
    check::run(options, &Baseline::default(), &|_, _| {}).unwrap()
}

/// The report, without the folder of the classes.
fn shown(report: &CheckReport) -> String {
    text(report).replace(&format!("{}/", BUILT.display()), "")
}

fn errors(report: &CheckReport) -> Vec<Cause> {
    report.findings.iter().filter(|it| it.severity == Severity::Error).map(|it| it.cause).collect()
}

#[test]
fn each_change_is_found_with_the_old_library_alone() {
    for (name, cause, fact) in [
        ("Method", Cause::MissingMember, "NoSuchMethodError: 'java.lang.String lib.Text.pad(int)'"),
        ("Field", Cause::MissingMember, "NoSuchFieldError"),
        ("Lambda", Cause::MissingMember, "lib.Text.pad(int)"),
        ("Virtual", Cause::MissingMember, "used by app.Cases$Padding.act"),
        ("Callback", Cause::MissingMember, "used by app.Cases$Provider.run"),
        ("Service", Cause::MissingMember, "used by app.Cases$Provider.run"),
        ("Initializer", Cause::MissingMember, "used by app.Cases$Holder.<clinit>"),
        ("WrongHandler", Cause::MissingMember, "lib.Text.pad(int)"),
        ("AfterHandler", Cause::MissingMember, "lib.Text.pad(int)"),
        ("Rethrown", Cause::MissingMember, "lib.Text.pad(int)"),
        ("NowStatic", Cause::IncompatibleChange, "Expecting non-static method"),
        ("Unimplemented", Cause::UnimplementedMethod, "Receiver class app.Cases$Plain does not define"),
        ("Private", Cause::Access, "tried to access private method"),
        ("Absent", Cause::MissingClass, "app needs what no entry has: extra.Tool"),
        ("AfterProbe", Cause::MissingClass, "extra.Tool"),
        ("Verifier", Cause::MissingClass, "met in verifying and linking app.Cases$Verifier"),
        ("Transitive", Cause::MissingClass, "old needs what no entry has"),
    ] {
        let broken = run(&options(&["app", "old"], case(name)));
        assert_eq!(errors(&broken), [cause], "{name}:\n{}", shown(&broken));
        assert_has(&shown(&broken), &[fact]);
        let sound = run(&options(&["app", "new"], case(name)));
        assert_eq!(errors(&sound), [], "{name}:\n{}", shown(&sound));
    }
}

#[test]
fn what_is_guarded_optional_or_unreachable_is_no_error() {
    for (name, status, key) in [
        ("Handled", Status::Guarded, "from app.Cases.pad"),
        ("CatchAll", Status::Guarded, "from app.Cases.pad"),
        ("Flag", Status::Guarded, "extra.Tool from app.Cases$Flag.main"),
        ("Probe", Status::Guarded, "extra.Tool from app.Cases$Probe.main"),
        ("Optional", Status::Undecided, "from lib.Text.perhaps"),
        ("Optional", Status::Optional, "from lib.Text.debug"),
        ("Harmless", Status::Unreachable, "from app.Cases$Padding.act"),
    ] {
        let report = run(&options(&["app", "old"], case(name)));
        assert_eq!(errors(&report), [], "{name}:\n{}", shown(&report));
        let problem = report.findings.iter().flat_map(|it| &it.problems).find(|it| it.key.ends_with(key));
        assert_eq!(problem.map(|it| it.status), Some(status), "{name}");
    }
}

#[test]
fn a_finding_names_the_jars_and_the_path() {
    let report = run(&options(&["app", "old", "new", "typo"], case("Method")));
    let facts = [
        "error: old lacks 1 member that app uses",
        "used by app.Cases.pad (Cases.java:",
        "from app.Cases$Method.main (Cases.java:",
        "help: new has lib.Text.pad, but old shadows it",
        "warning: typo does not exist",
        "warning: old shadows 2 classes of new",
    ];
    assert_has(&shown(&report), &facts);
}

#[test]
fn a_baseline_accepts_only_what_it_lists() {
    let known = Baseline::parse(&Baseline::of(&run(&options(&["app", "old"], case("Method")))).to_string());
    let with_baseline = |name| errors(&check::run(&options(&["app", "old"], case(name)), &known, &|_, _| {}).unwrap());
    assert_eq!((with_baseline("Method"), with_baseline("Field")), (vec![], vec![Cause::MissingMember]));
}

#[test]
fn without_a_main_class_the_first_entry_is_the_start() {
    assert!(errors(&run(&options(&["app", "old"], None))).contains(&Cause::MissingMember));
    assert_eq!(errors(&run(&options(&["new"], None))), []);
    let lost = run(&options(&["app"], Some(Entry::Class("cases".into()))));
    assert_has(&shown(&lost), &["error: the main class cases is not among", "help: there is app.Cases"]);
}

#[test]
fn a_class_for_a_newer_java_is_named() {
    write(BUILT.join("future/lib/Text.class"), ClassBuilder::new("lib/Text").version(144, 0).finish().unwrap());
    assert_has(
        &shown(&run(&options(&["app", "future"], case("Method")))),
        &["error: future needs Java 100, and this is Java"],
    );
}

#[test]
fn module_errors_come_with_their_flag() {
    let mut options = options(&["app", "new"], case("Internal"));
    assert_has(&shown(&run(&options)), &[&format!("help: add `--add-exports {EXPORT}`")]);
    options.modules.push((ModuleOption::AddExports, EXPORT.into()));
    assert_eq!(errors(&run(&options)), []);
}

#[test]
fn a_module_path_is_resolved() {
    tool(&BUILT, "jar", &["cf", "text-lib-2.0.jar", "-C", "new", "."]);
    compile(&BUILT, "modular", &["-p", "text-lib-2.0.jar"]);
    let on_path = |path: &[&str]| {
        let mut modular = options(&[], Some(Entry::Module("modular/modular.Main".into())));
        modular.modules.push((ModuleOption::ModulePath, options(path, None).class_path.unwrap()));
        run(&modular)
    };
    assert_eq!(errors(&on_path(&["modular", "text-lib-2.0.jar"])), []);
    assert_has(&shown(&on_path(&["modular"])), &["error: Module text.lib not found, required by modular"]);
    tool(&BUILT, "jar", &["cf", "text-lib-1.0.jar", "-C", "old", "."]);
    assert_eq!(errors(&on_path(&["modular", "text-lib-1.0.jar"])), [Cause::MissingMember]);
}

#[test]
fn a_fat_jar_is_read_as_its_loader_would() {
    fs::create_dir_all(BUILT.join("fat/BOOT-INF/lib")).unwrap();
    tool(&BUILT, "jar", &["cf", "fat/BOOT-INF/lib/old.jar", "-C", "old", "."]);
    for name in ["app/Cases.class", "app/Cases$Method.class"] {
        write(BUILT.join("fat/BOOT-INF/classes").join(name), fs::read(BUILT.join("app").join(name)).unwrap());
    }
    write(BUILT.join("fat.txt"), "Main-Class: boot.Launcher\nStart-Class: app.Cases$Method\n");
    tool(&BUILT, "jar", &["cfm", "fat.jar", "fat.txt", "-C", "fat", "."]);
    let report = run(&options(&["new"], Some(Entry::Jar(BUILT.join("fat.jar").into()))));
    let facts = [
        "error: fat.jar!/BOOT-INF/lib/old.jar lacks 1 member that fat.jar!/BOOT-INF/classes/ uses",
        "warning: -jar makes java ignore the class path new",
    ];
    assert_has(&shown(&report), &facts);
}
