//! Breakpoints and watched fields.

use std::sync::atomic::Ordering::SeqCst;

use ijen_jni::tools::{ANNOUNCES_FIELDS, Ref};

use crate::debugger::rearm;
use crate::environment::{Can, Env, LIVE};
use crate::error::{Error, Result, require};
use crate::ids::{FieldId, MethodId};
use crate::state::{Breakpoint, Watch, state};

/// Adds an entry that a list lacks, or removes one that it has.
fn update<T: PartialEq>(list: &mut Vec<T>, entry: T, adds: bool) -> Result {
    match (list.iter().position(|it| *it == entry), adds) {
        (None, true) => list.push(entry),
        (Some(index), false) => _ = list.remove(index),
        (Some(_), true) => return Err(Error::DUPLICATE),
        (None, false) => return Err(Error::NOT_FOUND),
    }
    Ok(())
}

pub extern "C" fn breakpoint<const SETS: bool>(env: Env, id: MethodId, location: i64) -> Error {
    env.run(LIVE.and(Can::SET_BREAKPOINTS), |t| {
        let method = id.get(t)?;
        require(!id.is_obsolete(), Error::INVALID_METHODID)?;
        let code = method.bytecode().ok_or(Error::INVALID_LOCATION)?;
        // As on HotSpot, it may be within an instruction, and is then never reached.
        let bci = u16::try_from(location).ok().filter(|&bci| usize::from(bci) < code.bytecode.len());
        let bci = bci.ok_or(Error::INVALID_LOCATION)?;
        let breakpoint = Breakpoint { environment: env.get().index, method: method.original(), bci };
        update(&mut state().breakpoints, breakpoint, SETS)?;
        rearm(t, [method.class()]);
        Ok(())
    })
}

pub extern "C" fn watch<const WRITES: bool, const SETS: bool>(env: Env, class: Ref, field: FieldId) -> Error {
    env.run(LIVE.and(if WRITES { Can::WATCH_WRITES } else { Can::WATCH_READS }), |t| {
        let watch = Watch { environment: env.get().index, field: field.get(t, class)?, is_write: WRITES };
        update(&mut state().watches, watch, SETS)?;
        ANNOUNCES_FIELDS.store(true, SeqCst);
        rearm(t, t.loaded_classes());
        Ok(())
    })
}
