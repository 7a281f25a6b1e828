//! Throwing, inspecting and clearing exceptions.

use std::io::{self, Write};
use std::ops::ControlFlow;

use ijen_binding::{KnownField, KnownMethod, Reference};
use ijen_runtime::{Exception, Handle, Thread, ThreadRoot, Thrown, Value};
use jni_sys::JNI_OK;

use super::objects::instantiate;
use crate::env::Env;
use crate::locals::Ref;
use crate::pointers::CText;

/// Throws the object that `make` returns. The status is `JNI_OK` if that object is what is now pending.
fn throw_made(env: Env, make: impl FnOnce(&mut Thread) -> Result<Handle, Thrown>) -> i32 {
    let mut is_made = false;
    let status = env.run_for_status(|t| {
        let throwable = make(t)?;
        let class = t.class_of(t.obj(throwable));
        is_made = class.extends_boot_class("java/lang/Throwable");
        Err(match is_made {
            true => t.throw_object(t.obj(throwable)),
            false => t.throw(Exception::IllegalArgumentException, format_args!("{class} is not a Throwable")),
        })
    });
    if is_made { JNI_OK } else { status }
}

pub extern "C" fn throw(env: Env, throwable: Ref) -> i32 {
    throw_made(env, |t| throwable.require(t))
}

pub extern "C" fn throw_new(env: Env, class: Ref, message: CText) -> i32 {
    throw_made(env, |t| {
        let throwable = instantiate(t, class)?;
        let class = class.class(t)?;
        let message = message.get().map(|message| t.new_string(message)).transpose()?;
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.declared_method("<init>", descriptor) else {
            let signature =
                ijen_runtime::Signature { class: None, name: "<init>".into(), descriptor: descriptor.into() };
            return Err(t.throw(Exception::NoSuchMethodError, format_args!("{class}: method '{signature}' not found")));
        };
        let args: Vec<_> = [throwable].into_iter().chain(message).map(Value::from).collect();
        t.call(constructor, &args).map(|_| throwable)
    })
}

pub extern "C" fn check(env: Env) -> bool {
    env.enter(|t| t.check_pending().is_err())
}

pub extern "C" fn occurred(env: Env) -> Ref {
    env.enter(|t| env.local(t, t.pending_exception()))
}

/// Takes the pending exception. One that has no object stays pending, since only the VM's caller can report it.
fn catch(t: &Thread) -> Option<Handle> {
    t.catch(t.check_pending().err()?).ok()
}

pub extern "C" fn clear(env: Env) {
    env.enter(|t| t.scope(|t| _ = catch(t)));
}

pub extern "C" fn describe(env: Env) {
    static THREAD_NAME: KnownField<Reference> = KnownField::new("java/lang/Thread", "name");
    static PRINT: KnownMethod = KnownMethod::new("java/lang/Throwable", "printStackTrace", "()V");
    let print = |t: &mut Thread| {
        let Some(throwable) = catch(t) else { return };
        if let Some(name) = t.own(ThreadRoot::Current).and_then(|thread| THREAD_NAME.get(t, thread)) {
            let heading = format!("Exception in thread \"{}\" ", t.text(name));
            _ = t.blocking(|| io::stderr().write_all(heading.as_bytes()));
        }
        if PRINT.call(t, &[throwable.into()]).is_err() {
            catch(t);
        }
    };
    env.enter(|t| t.scope(print));
}

pub extern "C" fn fatal_error(env: Env, message: CText) -> ! {
    env.enter(|t| print_with_stack(t, format_args!("FATAL ERROR in native method: {}", message.or_empty())));
    std::process::abort()
}

/// Prints a line and the thread's Java frames on standard output.
pub fn print_with_stack(t: &Thread, line: std::fmt::Arguments<'_>) {
    let mut out = io::stdout();
    _ = writeln!(out, "{line}");
    t.walk(|frame| match writeln!(out, "\tat {}.{}", frame.method.class(), frame.method.name()) {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    });
}
