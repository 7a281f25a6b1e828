//! Misuse of the safe interface ends in an exception or a panic. A process has one standalone runtime, so the tests
//! share it, each with classes of its own.

#![forbid(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use ijen_classfile::{BasicType, ClassBuilder, FieldFlags, Kind, MethodFlags, Opcode};
use ijen_heap::{HeapError, LocalHeap};
use ijen_interpreter::Interpreter;
use ijen_loader::Memory;
use ijen_runtime::{
    ClassRef, Config, Definition, Exception, Global, LockOwner, Runtime, StartError, Thread, ThreadRoot, Thrown, Value,
};

const NATIVE_STACK: usize = 1 << 20;

fn new_runtime() -> Result<&'static Arc<Runtime>, StartError> {
    Runtime::standalone(Config::default(), Box::new(Interpreter::default()), Memory::new("tests"))
}

static RUNTIME: LazyLock<&Arc<Runtime>> = LazyLock::new(|| new_runtime().unwrap());

fn run<T>(work: impl FnOnce(&mut Thread) -> T) -> T {
    RUNTIME.attach(None).unwrap().run(NATIVE_STACK, work)
}

fn panics<T>(work: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_err()
}

/// The kind of exception that `work` throws, if it throws one.
fn thrown<T>(t: &mut Thread, work: impl FnOnce(&mut Thread) -> Result<T, Thrown>) -> Option<Exception> {
    let thrown = work(t).err()?;
    Some(t.take_exception(thrown).expect_err("there is no class library to make an object").kind)
}

fn define(t: &mut Thread, mut class: ClassBuilder) -> Result<ClassRef, Thrown> {
    t.define_class(RUNTIME.boot_loader(), Definition::new(class.finish().unwrap().into()))
}

/// A class with the fields `byte small` and `next` of its own type, and `int second(Self, byte)`, which returns its
/// last argument.
fn node(name: &str) -> ClassBuilder {
    let mut class = ClassBuilder::new(name);
    class.field(FieldFlags::PUBLIC, "small", "B");
    class.field(FieldFlags::PUBLIC, "next", format!("L{name};").as_str());
    class
        .method(MethodFlags::PUBLIC, "second", format!("(L{name};B)I").as_str())
        .code(|code| _ = code.load(Kind::Int, 2).op(Opcode::Ireturn));
    class
}

#[test]
fn a_process_has_one_owner_of_objects() {
    LazyLock::force(&RUNTIME);
    assert!(matches!(new_runtime(), Err(StartError::NotFirst)));
    assert!(matches!(LocalHeap::new(ijen_heap::Config::default()), Err(HeapError::ProcessClaimed)));
    run(|t| {
        let object = t.mirror(t.core().object);
        assert!(panics(|| t.register_loader(object, "'second'".to_owned(), None, false)));
    });
}

#[test]
fn a_call_checks_its_arguments() {
    run(|t| {
        let class = define(t, node("Called")).unwrap();
        let method = class.find_method("second", "(LCalled;B)I").unwrap();
        let object = Value::from(t.new_object(class).unwrap());
        let string = Value::from(t.new_string("text").unwrap());
        let seven = Value::Int(7);
        assert_eq!(t.call(method, &[object, Value::NULL, seven]).unwrap(), seven);
        let misfits: [&[Value]; 9] = [
            &[],
            &[object, object],
            &[object, object, seven, seven],
            &[string, object, seven],
            &[seven, object, seven],
            &[object, string, seven],
            &[object, seven, seven],
            &[object, object, Value::Long(7)],
            &[object, object, Value::Int(128)],
        ];
        for args in misfits {
            assert_eq!(thrown(t, |t| t.call(method, args)), Some(Exception::IllegalArgumentException), "{args:?}");
            assert_eq!(thrown(t, |t| t.call_virtual(method, args)), Some(Exception::IllegalArgumentException));
        }
        assert_eq!(thrown(t, |t| t.call(method, &[Value::NULL, object, seven])), Some(Exception::NullPointerException));
    });
}

#[test]
fn an_invalid_class_never_runs_even_if_called_trusted() {
    run(|t| {
        let mut class = ClassBuilder::new("Forger");
        class
            .method(MethodFlags::STATIC, "forge", "(I)Ljava/lang/Object;")
            .code(|code| _ = code.load(Kind::Int, 0).op(Opcode::Areturn));
        let definition = Definition { trusted: true, ..Definition::new(class.finish().unwrap().into()) };
        let class = t.define_class(RUNTIME.boot_loader(), definition).unwrap();
        let forge = class.method_at(0).unwrap();
        t.prepare_code(forge);
        assert!(!forge.has_run());
        assert!(panics(|| t.allocate_object(class)));
        assert_eq!(thrown(t, |t| t.call(forge, &[8.into()])), Some(Exception::VerifyError));
    });
}

#[test]
fn a_rejected_duplicate_cannot_be_linked() {
    run(|t| {
        let first = define(t, node("Twice")).unwrap();
        assert_eq!(thrown(t, |t| define(t, node("Twice"))), Some(Exception::LinkageError));
        let duplicate = t.inspect_heap(|context, _, objects| {
            objects.filter_map(|object| context.mirrored(object)).find(|&it| it.name() == "Twice" && it != first)
        });
        assert_eq!(thrown(t, |t| t.new_object(duplicate.unwrap())), Some(Exception::LinkageError));
    });
}

#[test]
fn a_stale_handle_names_no_object() {
    run(|t| {
        let stale = t.scope(|t| t.new_string("first").unwrap());
        let fresh = t.new_string("second").unwrap();
        assert_eq!(stale.to_bits(), fresh.to_bits());
        assert!(t.try_obj(stale).is_none());
        assert!(panics(|| t.obj(stale)));
    });
}

#[test]
fn a_store_to_a_field_checks_holder_and_value() {
    run(|t| {
        let class = define(t, node("Holder")).unwrap();
        let [small, next] = ["small", "next"].map(|name| class.field_named(name).unwrap());
        let object = t.new_object(class).unwrap();
        let string = t.new_string("text").unwrap();
        t.set_field(Some(object), next, object.into()).unwrap();
        for (field, value) in [(next, string.into()), (next, 8.into()), (small, 128.into()), (small, Value::NULL)] {
            let error = thrown(t, |t| t.set_field(Some(object), field, value));
            assert_eq!(error, Some(Exception::IllegalArgumentException), "{field} = {value:?}");
        }
        assert!(panics(|| t.set_field(Some(string), small, 1.into())));
        assert!(panics(|| t.set_field(None, small, 1.into())));
        assert!(panics(|| t.get_field(Some(t.obj(string)), next)));
        t.collect_garbage();
        let held = t.get_field(Some(t.obj(object)), next).handle().unwrap();
        assert_eq!(t.obj(held), t.obj(object));
    });
}

#[test]
fn a_store_to_an_array_checks_index_and_type() {
    run(|t| {
        let string_class = t.string_class().unwrap();
        let strings = t.new_object_array(string_class, 0..1, |_, _| Ok(None)).unwrap();
        let ints = t.new_primitive_array(BasicType::Int, &[0_i32]).unwrap();
        let string = t.new_string("text").unwrap();
        let [strings, ints, string] = [strings, ints, string].map(|handle| t.obj(handle));
        t.set_element(strings, 0, Some(string));
        assert!(panics(|| t.set_element(strings, 0, Some(ints))));
        assert!(panics(|| t.set_element(strings, 1, None)));
        assert!(panics(|| t.set_element(ints, 0, None)));
        assert!(panics(|| t.set_element(string, 0, None)));
        assert_eq!(strings.ref_element(0), Some(string));
    });
}

#[test]
fn one_os_thread_never_has_two_threads() {
    assert!(run(|t| t.blocking(|| panics(|| run(|_| ())))));
}

#[test]
fn a_panic_leaves_a_thread_in_the_right_state() {
    let mut attachment = RUNTIME.attach(None).unwrap();
    assert!(panics(|| attachment.run(NATIVE_STACK, |_| panic!("while running"))));
    run(Thread::collect_garbage);
    attachment.run(NATIVE_STACK, |t| {
        assert!(panics(|| t.blocking(|| panic!("while stopped"))));
        t.blocking(|| ());
        t.collect_garbage();
    });
}

#[test]
fn a_visitor_of_roots_may_make_roots() {
    run(|t| {
        let string = t.new_string("text").unwrap();
        let mut visits = 0;
        t.stop_the_world("InspectHeap", |context, world| {
            context.for_each_root(world, |_, object| {
                visits += usize::from(object == context.obj(string));
                for _ in 0..100 {
                    context.root(object);
                }
                Global::strong(context, object).release(context);
            });
        });
        assert_eq!(visits, 1);
    });
}

#[test]
fn leaving_the_monitor_of_a_waiting_thread_does_not_release_it_twice() {
    let mut waiter = RUNTIME.attach(None).unwrap();
    let peer = waiter.peer().clone();
    let (send_monitor, receive_monitor) = mpsc::channel();
    let waiter = std::thread::spawn(move || {
        waiter.run(NATIVE_STACK, |t| {
            let monitor = t.new_string("monitor").unwrap();
            t.lock(monitor, LockOwner::NATIVE);
            send_monitor.send(Global::strong(t, t.obj(monitor))).unwrap();
            t.wait(monitor, None).unwrap();
            (t.is_locked(t.obj(monitor)), t.text(t.obj(monitor)).to_string())
        })
    });
    let monitor = receive_monitor.recv().unwrap();
    run(|t| {
        let monitor = t.root(monitor.get(t).unwrap());
        while t.is_locked(t.obj(monitor)) {
            t.sleep(Duration::from_millis(1)).unwrap();
        }
        let has_left = t.handshake(&peer, |_, other| {
            other.unlock(other.own(ThreadRoot::Blocker).expect("it is waiting"), LockOwner::NATIVE)
        });
        assert_eq!(has_left, Some(true));
        t.synchronized(monitor, |t| t.notify(monitor, false)).unwrap();
    });
    assert_eq!(waiter.join().unwrap(), (false, "monitor".to_owned()));
}
