//! `-Xcheck:jni`. A call that is wrong but harmless gives a warning, and one that would corrupt the process ends it.
//! Tests look for HotSpot's words, so the messages have them.

mod globals;
mod guarded;
mod rules;
mod signals;
mod table;

use std::cell::Cell;
use std::io::{self, Write};
use std::process;

pub(crate) use self::signals::watch_handlers;
pub(crate) use self::table::CHECKED;
use crate::env::Env;
use crate::functions::exceptions::print_with_stack;
use crate::functions::strings;
use crate::locals::Ref;

/// The index of a function in the table.
macro_rules! slot {
    ($name:ident) => {
        std::mem::offset_of!(jni_sys::JNINativeInterface__24, $name) / size_of::<usize>()
    };
}
use slot;

/// The integer arguments after the `JNIEnv`.
type Registers = [u64; 4];
type Checked<T = ()> = Result<T, &'static str>;

thread_local! {
    static CRITICAL_SECTIONS: Cell<usize> = const { Cell::new(0) };
}

const OPEN_CRITICAL: [usize; 2] = [slot!(GetPrimitiveArrayCritical), slot!(GetStringCritical)];
const CLOSE_CRITICAL: [usize; 2] = [slot!(ReleasePrimitiveArrayCritical), slot!(ReleaseStringCritical)];

fn require(holds: bool, fault: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(fault) }
}

/// Checks a call, and gives its function the memory that a guarded copy has stood for.
#[inline(never)]
fn before(slot: usize, env: u64, arguments: &mut Registers) -> Env {
    let Some(env) = Env::current().filter(|own| own.to_bits() == env) else {
        _ = writeln!(io::stdout(), "FATAL ERROR in native method: Using JNIEnv in the wrong thread");
        process::abort()
    };
    env.enter(|t| {
        if CLOSE_CRITICAL.contains(&slot) {
            CRITICAL_SECTIONS.set(CRITICAL_SECTIONS.get().saturating_sub(1));
        } else if CRITICAL_SECTIONS.get() > 0 && !OPEN_CRITICAL.contains(&slot) {
            let scope = "Get/ReleasePrimitiveArrayCritical or Get/ReleaseStringCritical";
            print_with_stack(t, format_args!("Warning: Calling other JNI functions in the scope of {scope}"));
        }
        if !rules::is_for_cleanup(slot) {
            let start = "WARNING in native method: JNI call made";
            if t.pending_exception().is_some() {
                print_with_stack(t, format_args!("{start} with exception pending"));
            }
            let unchecked = env.locals().replace_unchecked_call(None);
            if let Some(name) = unchecked.and_then(|slot| rules::name_of_call(slot.into())) {
                print_with_stack(t, format_args!("{start} without checking exceptions when required to from {name}"));
            }
        } else if [slot!(ExceptionCheck), slot!(ExceptionOccurred), slot!(ExceptionClear)].contains(&slot) {
            env.locals().replace_unchecked_call(None);
        }
        let checked = rules::check(t, slot, *arguments)
            .and_then(|()| globals::before(slot, arguments[0]))
            .and_then(|()| guarded::take_back(slot, arguments));
        if let Err(fault) = checked {
            print_with_stack(t, format_args!("FATAL ERROR in native method: {fault}"));
            process::abort()
        }
    });
    env
}

/// Records what a call has done, and returns the result for C code.
#[inline(never)]
fn after(slot: usize, env: Env, arguments: Registers, result: u64) -> u64 {
    if rules::call_in(slot).is_some() {
        env.locals().replace_unchecked_call(slot.try_into().ok());
        return result;
    }
    if result == 0 {
        return result;
    }
    if OPEN_CRITICAL.contains(&slot) {
        CRITICAL_SECTIONS.set(CRITICAL_SECTIONS.get() + 1);
    }
    if slot == slot!(GetStringUTFLength) && result as i32 == strings::MAX_UTF_LENGTH {
        // SAFETY: C code has given these bits as a `jobject`.
        let length = strings::long_utf_length(env, unsafe { Ref::from_bits(arguments[0]) });
        if length > strings::MAX_UTF_LENGTH.into() {
            let fault = format!("modified UTF-8 length {length} is reporting a reduced length of {}", result as i32);
            let advice = "use GetStringUTFLengthAsLong instead";
            env.enter(|t| print_with_stack(t, format_args!("WARNING: large String with {fault} - {advice}")));
        }
    }
    globals::after(slot, env, result);
    guarded::lend(slot, env, arguments, result)
}
