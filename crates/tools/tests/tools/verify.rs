use std::path::{Path, PathBuf};

use ijen_classfile::{ClassBuilder, ClassFlags, Opcode};
use ijen_tools::verify::{self, VerifyReport};
use ijen_tools::{Report, Scope, inspect};
use tempfile::tempdir;

use crate::support::{assert_has, class, text, write};

const OBJECT: &str = "java/lang/Object";

fn run(targets: &[&Path]) -> VerifyReport {
    verify::run(&Scope::default(), &targets.iter().map(PathBuf::from).collect::<Vec<_>>(), &|_, _| {}).unwrap()
}

fn sound(root: &Path, name: &str, superclass: &str) -> PathBuf {
    class(root, name, superclass, "()V", |code| _ = code.op(Opcode::Return))
}

fn unsound(root: &Path, name: &str) -> PathBuf {
    class(root, name, OBJECT, "()I", |code| _ = code.string("text").op(Opcode::Ireturn))
}

#[test]
fn a_fault_is_shown_beside_its_instructions() {
    let folder = tempdir().unwrap();
    let verdict = run(&[&unsound(folder.path(), "p/Bad")]);
    let [fault] = &verdict.faults[..] else { panic!("{verdict:?}") };
    assert_eq!((fault.offset, fault.found.as_deref()), (Some(2), Some("java/lang/String")));
    assert_has(
        &text(&verdict),
        &["java.lang.VerifyError", "--> p.Bad.run()I", "\"text\"", ">     2: ireturn", "expected: integer"],
    );
}

#[test]
fn a_class_is_not_blamed_for_what_it_needs() {
    let folder = tempdir().unwrap();
    let root = folder.path();
    write(root.join("Cut.class"), b"\xca\xfe\xba\xbe");
    write(
        root.join("Last.class"),
        ClassBuilder::new("Last").flags(ClassFlags::PUBLIC | ClassFlags::FINAL).finish().unwrap(),
    );
    for (name, superclass) in [("OfCut", "Cut"), ("OfGone", "Gone"), ("OfLast", "Last"), ("Own", "Own")] {
        sound(root, name, superclass);
    }
    class(root, "Widens", OBJECT, "(Lp/Sub;)Lp/Base;", |code| _ = code.ops(&[Opcode::Aload0, Opcode::Areturn]));
    let verdict = run(&[root]);
    let faults: Vec<_> = verdict.faults.iter().map(|it| (&*it.class, &it.error["java.lang.".len()..])).collect();
    assert_eq!(
        faults,
        [("Cut", "ClassFormatError"), ("OfLast", "IncompatibleClassChangeError"), ("Own", "ClassCircularityError")]
    );
    let unjudged: Vec<_> = verdict.unjudged.iter().map(|it| (&*it.class, it.missing.as_deref())).collect();
    assert_eq!(unjudged, [("OfCut", None), ("OfGone", Some("Gone")), ("Widens", Some("p.Base"))]);
    assert_eq!((verdict.classes, verdict.verified), (7, 1));
}

#[test]
fn the_class_path_supplies_dependencies_and_is_not_verified() {
    let own = tempdir().unwrap();
    let library = tempdir().unwrap();
    sound(own.path(), "Sub", "Base");
    unsound(library.path(), "Base");
    let scope = Scope { class_path: Some(library.path().into()), jdk: None };
    let verdict = verify::run(&scope, &[own.path().into()], &|_, _| {}).unwrap();
    assert_eq!((verdict.classes, verdict.verified), (1, 1));
}

#[test]
fn shadowed_and_nested_copies_are_verified_too() {
    let first = tempdir().unwrap();
    let second = tempdir().unwrap();
    sound(first.path(), "p/Twice", OBJECT);
    unsound(second.path(), "p/Twice");
    unsound(second.path(), "org/w3c/dom/Node");
    unsound(&second.path().join("WEB-INF/classes"), "p/Inner");
    let verdict = run(&[first.path(), second.path()]);
    assert_eq!(
        verdict.faults.iter().map(|it| &it.class).collect::<Vec<_>>(),
        ["p.Inner", "org.w3c.dom.Node", "p.Twice"]
    );
    assert!(
        verdict.faults.iter().all(|it| it.error == "java.lang.VerifyError" && Path::new(&it.source) == second.path())
    );
}

#[test]
fn a_class_under_another_name_is_judged_by_its_code() {
    let built = tempdir().unwrap();
    let folder = tempdir().unwrap();
    std::fs::copy(sound(built.path(), "os$py", OBJECT), folder.path().join("posix$py.class")).unwrap();
    std::fs::copy(unsound(built.path(), "re$py"), folder.path().join("sre$py.class")).unwrap();
    let verdict = run(&[folder.path()]);
    let faults: Vec<_> = verdict.faults.iter().map(|it| (&*it.class, &*it.error)).collect();
    assert_eq!((verdict.verified, faults), (1, vec![("re$py", "java.lang.VerifyError")]));
}

#[test]
fn a_module_of_the_jdk_verifies() {
    let verdict = run(&[Path::new("jrt:/java.sql")]);
    assert!(verdict.classes > 50 && verdict.verified == verdict.classes, "{verdict:?}");
    let error = verify::run(&Scope::default(), &["jrt:/no.such".into()], &|_, _| {}).unwrap_err();
    assert_eq!(error.to_string(), "jrt:/no.such: the JDK has no such module");
}

#[test]
fn names_cannot_steer_a_terminal() {
    let folder = tempdir().unwrap();
    let name = "A\x1bc\n\u{9b}\u{202e}B";
    let file = unsound(folder.path(), name);
    let verdict = run(&[&file]);
    let inspection = inspect::run(&Scope::default(), file.as_os_str()).unwrap();
    for output in [verdict.to_text(), inspection.to_text()] {
        assert_has(&output, &[r"A\u001bc\u000a\u009b\u202eB"]);
        assert!(!output.contains("\x1bc") && !output.contains(['\u{9b}', '\u{202e}']));
    }
    let json = verdict.to_json();
    assert!(json.is_ascii() && !json.contains('\x1b'));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["faults"][0]["class"], name);
}

#[test]
fn damaged_classes_get_a_verdict() {
    let jdk = ijen_vm::Installation::find(None).unwrap();
    let image = ijen_loader::Image::open(jdk.home().join("lib/modules")).unwrap();
    let name = "sun/net/www/ParseUtil";
    let original = image.find_in("java.base", name.as_bytes()).unwrap().unwrap().bytes;
    let folder = tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    for number in 0..400 {
        let mut bytes = original.to_vec();
        bytes[random.usize(..original.len())] = random.u8(..);
        let file = write(folder.path().join(format!("m{number}/{name}.class")), bytes);
        if number % 40 == 0 {
            _ = inspect::run(&Scope::default(), file.as_os_str()).map(|it| it.to_text());
        }
    }
    let verdict = run(&[folder.path()]);
    assert!(verdict.classes == 400 && verdict.verified > 20 && verdict.faults.iter().any(|it| !it.code.is_empty()));
}
