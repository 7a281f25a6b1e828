//! Class hierarchy analysis, and the breaking of its assumptions. The tests share a runtime, each with classes of its
//! own.

use std::sync::{Arc, LazyLock, Mutex, mpsc};

use ijen_classfile::{ClassBuilder, ClassFlags, MethodFlags, Opcode};
use ijen_interpreter::Interpreter;
use ijen_loader::Memory;
use ijen_runtime::{
    Assumption, ClassRef, CodePart, Config, Definition, Dependent, MethodRef, Runtime, Thread, Trigger,
};

const NATIVE_STACK: usize = 1 << 20;
const PUBLIC: Option<MethodFlags> = Some(MethodFlags::PUBLIC);
const PACKAGE: Option<MethodFlags> = Some(MethodFlags::empty());
const ABSTRACT: Option<MethodFlags> = Some(MethodFlags::PUBLIC.union(MethodFlags::ABSTRACT));

static RUNTIME: LazyLock<&Arc<Runtime>> = LazyLock::new(|| {
    Runtime::standalone(Config::default(), Box::new(Interpreter::default()), Memory::new("tests")).unwrap()
});

/// Runs one test at a time, so that only its own classes stop the world.
fn run(work: impl FnOnce(&mut Thread)) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    RUNTIME.attach(None).unwrap().run(NATIVE_STACK, work);
}

/// Defines a type, which declares `void run()` if that is given flags.
fn define(t: &mut Thread, mut class: ClassBuilder, supertypes: &[ClassRef], run: Option<MethodFlags>) -> ClassRef {
    for supertype in supertypes {
        if supertype.is_interface() {
            class.implements(supertype.name());
        } else {
            class.extends(supertype.name());
        }
    }
    match run {
        Some(flags) if flags.contains(MethodFlags::ABSTRACT) => _ = class.method(flags, "run", "()V"),
        Some(flags) => _ = class.method(flags, "run", "()V").code(|code| _ = code.op(Opcode::Return)),
        None => {}
    }
    t.define_class(RUNTIME.boot_loader(), Definition::new(class.finish().unwrap().into())).unwrap()
}

fn loaded(t: &mut Thread, name: &str, supertypes: &[ClassRef], run: Option<MethodFlags>) -> ClassRef {
    define(t, ClassBuilder::new(name), supertypes, run)
}

fn initialized(t: &mut Thread, name: &str, supertypes: &[ClassRef], run: Option<MethodFlags>) -> ClassRef {
    let class = loaded(t, name, supertypes, run);
    t.initialize(class, Trigger::New).unwrap();
    class
}

fn interface(t: &mut Thread, name: &str, supertypes: &[ClassRef], run: Option<MethodFlags>) -> ClassRef {
    define(t, ClassBuilder::interface(name), supertypes, run)
}

fn abstract_class(t: &mut Thread, name: &str, supertypes: &[ClassRef], run: Option<MethodFlags>) -> ClassRef {
    let mut class = ClassBuilder::new(name);
    class.flags(ClassFlags::PUBLIC | ClassFlags::ABSTRACT);
    define(t, class, supertypes, run)
}

fn run_of(class: ClassRef) -> MethodRef {
    class.declared_method("run", "()V").unwrap()
}

fn unique_target(receiver: ClassRef, target: ClassRef) -> Assumption {
    Assumption::UniqueTarget { receiver: receiver.id(), method: run_of(receiver).id(), target: run_of(target).id() }
}

/// Whether initializing a class stops the other threads.
fn stops_the_world(t: &mut Thread, class: ClassRef) -> bool {
    let (send_ready, ready) = mpsc::channel();
    let (send_done, done) = mpsc::channel();
    let mut observer = RUNTIME.attach(None).unwrap();
    let observer = std::thread::spawn(move || {
        observer.run(NATIVE_STACK, |t| {
            t.poll();
            send_ready.send(()).unwrap();
            loop {
                if t.must_poll(std::ptr::null()) {
                    return true;
                }
                if done.try_recv().is_ok() {
                    return false;
                }
                std::thread::yield_now();
            }
        })
    });
    ready.recv().unwrap();
    t.initialize(class, Trigger::New).unwrap();
    _ = send_done.send(());
    observer.join().unwrap()
}

#[test]
fn only_classes_that_may_have_instances_count() {
    run(|t| {
        let base = abstract_class(t, "a/Base", &[], ABSTRACT);
        let first = loaded(t, "a/First", &[base], PUBLIC);
        let second = loaded(t, "a/Second", &[base], PUBLIC);
        assert_eq!((t.unique_target(base, run_of(base)), t.only_subtype(base)), (None, None));
        t.initialize(first, Trigger::New).unwrap();
        assert_eq!((t.unique_target(base, run_of(base)), t.only_subtype(base)), (Some(run_of(first)), Some(first)));
        initialized(t, "a/Heir", &[first], None);
        assert_eq!((t.unique_target(base, run_of(base)), t.only_subtype(base)), (Some(run_of(first)), None));
        t.initialize(second, Trigger::New).unwrap();
        assert_eq!(t.unique_target(base, run_of(base)), None);
        assert_eq!(t.unique_target(first, run_of(base)), Some(run_of(first)));
        assert_eq!(t.only_subtype(second), Some(second));
    });
}

#[test]
fn an_instance_of_an_uninitialized_class_counts() {
    run(|t| {
        let base = initialized(t, "b/Base", &[], PUBLIC);
        let late = loaded(t, "b/Late", &[base], PUBLIC);
        t.link(late).unwrap();
        let pending = RUNTIME.assume_pending(vec![unique_target(base, base)]);
        assert!(pending.iter().all(|assumption| t.holds(assumption)));
        assert!(t.try_new_object(late).is_none());
        t.allocate_object(late).unwrap();
        assert!(!pending.hold() && !late.is_initialized());
    });
}

#[test]
fn a_selection_that_throws_is_no_target() {
    run(|t| {
        for package in ["abstracted", "conflicting", "inaccessible"] {
            let name = |name: &str| format!("{package}/{name}");
            let face = interface(t, &name("Face"), &[], PUBLIC);
            initialized(t, &name("Plain"), &[face], None);
            assert_eq!(t.unique_target(face, run_of(face)), Some(run_of(face)));
            let supertypes = match package {
                "abstracted" => vec![interface(t, &name("Other"), &[face], ABSTRACT)],
                "conflicting" => vec![face, interface(t, &name("Other"), &[], PUBLIC)],
                _ => vec![face, abstract_class(t, &name("Other"), &[], PACKAGE)],
            };
            let broken = initialized(t, &name("Broken"), &supertypes, None);
            assert_eq!(t.unique_target(face, run_of(face)), None, "{package}");
            assert_eq!(t.unique_target(broken, run_of(face)), None, "{package}");
        }
    });
}

#[test]
fn a_package_private_method_is_overridden_only_in_its_package() {
    run(|t| {
        let base = initialized(t, "c/Base", &[], PACKAGE);
        let stranger = initialized(t, "elsewhere/Stranger", &[base], PUBLIC);
        assert!(t.holds(unique_target(base, base)));
        initialized(t, "c/Returned", &[stranger], PACKAGE);
        assert!(!t.holds(unique_target(base, base)));
    });
}

#[test]
fn nothing_is_known_about_the_supertypes_of_arrays() {
    run(|t| {
        let cloneable = t.core().cloneable;
        initialized(t, "d/Copied", &[cloneable], None);
        assert_eq!(t.only_subtype(cloneable), None);
        assert_eq!(t.only_subtype(t.core().class), Some(t.core().class));
    });
}

#[test]
fn a_known_target_outlasts_the_limit_on_subtypes() {
    run(|t| {
        let face = interface(t, "e/Face", &[], ABSTRACT);
        let base = initialized(t, "e/Base", &[face], PUBLIC);
        assert!(t.holds(unique_target(base, base)));
        for number in 0..1100 {
            t.scope(|t| initialized(t, &format!("e/Heir{number}"), &[base], None));
        }
        assert!(t.holds(unique_target(base, base)));
        assert_eq!(t.unique_target(face, run_of(face)), None);
        initialized(t, "e/Last", &[base], PUBLIC);
        assert!(!t.holds(unique_target(base, base)));
    });
}

#[test]
fn the_world_stops_only_for_an_assumption_that_breaks() {
    run(|t| {
        let base = initialized(t, "f/Base", &[], PUBLIC);
        let only_subtype = Assumption::OnlySubtype { class: base.id(), subtype: base.id() };
        let [exact, direct] = [only_subtype, unique_target(base, base)].map(|it| RUNTIME.assume_pending(vec![it]));
        assert!(exact.iter().chain(direct.iter()).all(|assumption| t.holds(assumption)));
        let [first, second] = ["f/First", "f/Second"].map(|name| loaded(t, name, &[base], None));
        let [third, fourth] = ["f/Third", "f/Fourth"].map(|name| loaded(t, name, &[base], PUBLIC));

        assert!(stops_the_world(t, first));
        assert!(!exact.hold() && direct.hold());
        assert!(!stops_the_world(t, second));
        RUNTIME.assume(Dependent { method: run_of(base), part: CodePart::Compiled(0) }, unique_target(base, base));
        drop(direct);
        assert!(stops_the_world(t, third));
        assert!(!stops_the_world(t, fourth));

        assert!(t.holds(unique_target(third, third)));
        let unwatched = loaded(t, "f/Unwatched", &[third], PUBLIC);
        assert!(!stops_the_world(t, unwatched));
        assert!(!t.holds(unique_target(third, third)));
        assert_eq!((RUNTIME.class_changes(), RUNTIME.tracks_lazy_assumptions()), (0, false));
    });
}

#[test]
fn a_class_constant_is_given_only_once_it_is_resolved() {
    run(|t| {
        let other = loaded(t, "g/Other", &[], None);
        let mut class = ClassBuilder::new("g/User");
        let [own, index, missing] = ["g/User", "g/Other", "g/Missing"].map(|name| class.pool().class(name));
        let user = define(t, class, &[], None);
        assert_eq!((t.resolved_class(user, own), t.resolved_class(user, index)), (Some(user), None));
        t.resolve_class(user, index).unwrap();
        let thrown = t.resolve_class(user, missing).unwrap_err();
        _ = t.take_exception(thrown);
        assert_eq!(t.resolved_class(user, index), Some(other));
        for index in [0, missing, u16::MAX] {
            assert_eq!(t.resolved_class(user, index), None);
        }
    });
}
