//! Text from the operating system, which is in the encoding of the locale.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use ijen_runtime::{Exception, Handle, Thread, Thrown};

use super::abi::Call;
use super::env::Env;
use super::locals::Ref;

/// Decodes an option or a path as the library decodes the names of files. Unless the text is ASCII, the library must
/// have read the platform's properties.
pub fn platform_string(t: &mut Thread, text: &OsStr) -> Result<Handle, Thrown> {
    let c_text = if text.is_ascii() { None } else { CString::new(text.as_bytes()).ok() };
    let Some(c_text) = c_text else { return t.new_string(&*text.to_string_lossy()) };
    let decode = t.blocking(|| crate::symbols::libjava().ok()?.find(c"JNU_NewStringPlatform"));
    let decode = decode.ok_or_else(|| t.throw(Exception::UnsatisfiedLinkError, "JNU_NewStringPlatform"))?;

    let env = Env::of(t);
    env.locals().open(t, false);
    let mut call = Call::default();
    call.push_integer(env.to_bits());
    call.push_integer(c_text.as_ptr().expose_provenance() as u64);
    // SAFETY: the function takes a `JNIEnv *` and a C string, and returns a local reference or null.
    let result = unsafe { Ref::from_bits(env.leave(t, || call.run(decode.get())).integer) };
    let checked = t.check_pending();
    let string = result.get(t).filter(|_| checked.is_ok());
    env.locals().close_call(t);
    checked?;
    string.map(|string| t.root(string)).ok_or_else(|| t.raise(Exception::NullPointerException))
}

/// Makes a `String[]` by [`platform_string`].
pub fn platform_strings(t: &mut Thread, texts: Vec<&OsStr>) -> Result<Handle, Thrown> {
    let string = t.string_class()?;
    t.new_object_array(string, texts, |t, text| platform_string(t, text).map(Some))
}
