//! What agents change of JNI: its function table, and the names of native methods.

use ijen_binding::jdk;
use ijen_jni::tools::{self, CText};

use crate::environment::{ANY, Can, Env, STARTED};
use crate::error::{Error, Result};
use crate::pointers::{self, In, Out};

/// The length of the table in the JDK's `jni.h`, with which the agent was compiled.
fn table_length() -> i32 {
    let later = [19, 24].into_iter().filter(|&release| jdk().release < release).count();
    (tools::function_table().len() - later) as i32
}

pub extern "C" fn functions(env: Env, table: Out<*mut *const ()>) -> Error {
    env.plain(STARTED, |_| {
        table.check().and_then(|()| table.set(pointers::allocate_array(tools::function_table().to_vec())?))
    })
}

pub extern "C" fn set_functions(env: Env, table: In<*const ()>) -> Error {
    // SAFETY: the agent has passed a whole table, and answers for its functions.
    env.run(STARTED, |t| unsafe { table.read(table_length()).map(|functions| tools::set_function_table(t, functions)) })
}

fn store_prefixes(env: Env, read: impl FnOnce() -> Result<Vec<Vec<u8>>>) -> Error {
    env.plain(ANY.and(Can::SET_PREFIX), |environment| read().map(|prefixes| *environment.prefixes.lock() = prefixes))
}

/// Null removes the prefix.
pub extern "C" fn set_prefix(env: Env, prefix: CText) -> Error {
    store_prefixes(env, || Ok(Vec::from_iter(prefix.get().map(|prefix| prefix.to_vec()))))
}

pub extern "C" fn set_prefixes(env: Env, count: i32, prefixes: In<CText>) -> Error {
    store_prefixes(env, || {
        // SAFETY: the agent has passed the length of the array.
        let given = unsafe { prefixes.read(count) }?.iter();
        given.map(|prefix| Ok(prefix.get().ok_or(Error::NULL_POINTER)?.to_vec())).collect()
    })
}
