//! A `java.home` that only links to the JDK, and that anyone may delete while the VM runs.
//!
//! The library boots on the JDK's own folder, so its native libraries and what it finds through `StaticProperty` need
//! no links. Only the property names them, and they are restored before any code reads below it or starts a process.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, io, ptr};

use ijen_binding::{KnownField, Reference};
use ijen_natives::system::set_property;
use ijen_runtime::{Args, Exception, MethodRef, NativeFn, Slot, Text, Thread, Thrown};

use crate::settings::settings;

/// See [`super::Installation::linked_from`].
type Restore = dyn Fn(Option<&Path>) -> io::Result<()> + Send + Sync;

/// A folder of links to a JDK's parts.
#[derive(Clone)]
pub(crate) struct LinkedHome {
    pub path: PathBuf,
    pub restore: Arc<Restore>,
    /// The value of the property, once that is set.
    pub name: OnceLock<Vec<u16>>,
}

impl fmt::Debug for LinkedHome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// Set if the JDK is reached through a folder of links.
pub(crate) static LINKED_HOME: OnceLock<LinkedHome> = OnceLock::new();

/// The linked home, if the property names it by now.
pub(crate) fn published() -> Option<&'static LinkedHome> {
    LINKED_HOME.get().filter(|home| home.name.get().is_some())
}

/// Points the property at the linked home, after the first phase of boot has taken its copy.
pub(crate) fn publish(t: &mut Thread) -> Result<(), Thrown> {
    let Some(home) = LINKED_HOME.get() else { return Ok(()) };
    if settings().properties.iter().all(|(key, _)| key != "java.home") {
        let name = ijen_jni::platform_string(t, home.path.as_os_str())?;
        home.name.get_or_init(|| t.text(t.obj(name)).units().collect());
        set_property(t, "java.home", name)?;
    }
    Ok(())
}

/// For a C function of the library that reads a path or starts a process, a body that first restores the home.
pub(crate) fn restoring_body(method: MethodRef) -> Option<NativeFn> {
    LINKED_HOME.get()?;
    let class = method.class();
    let name = method.name();
    let takes = |parameter: &str| method.descriptor().starts_with(parameter.as_bytes());
    if !class.loader().is_boot() {
        return None;
    }
    Some(match (class.name().as_bytes(), name.as_bytes()) {
        (b"java/io/FileInputStream" | b"java/io/RandomAccessFile", b"open0") => call_with_string,
        (b"java/io/UnixFileSystem", _) if takes("(Ljava/lang/String;") => call_with_string,
        (b"java/io/UnixFileSystem", _) if takes("(Ljava/io/File;") => call_with_file,
        (
            b"sun/nio/fs/UnixNativeDispatcher",
            b"access0" | b"exists0" | b"lstat0" | b"open0" | b"opendir0" | b"readlink0" | b"realpath0" | b"stat0"
            | b"stat1" | b"statvfs0",
        ) if takes("(J") => call_with_address,
        (b"java/lang/ProcessImpl", b"forkAndExec") => spawn,
        _ => return None,
    })
}

/// The path that a string names, if that is in the home.
fn path_in_home(path: &Text<'_>) -> Option<PathBuf> {
    let home = published()?;
    let name = home.name.get()?;
    let mut units = path.units();
    if !units.by_ref().take(name.len()).eq(name.iter().copied()) {
        return None;
    }
    let mut path = home.path.clone();
    path.as_mut_os_string().push(Text::from_units(units).to_string());
    Some(path)
}

unsafe fn call_with_string(t: &mut Thread, method: MethodRef, args: Args) -> Result<Slot, Thrown> {
    // SAFETY: `restoring_body` gives this body only to instance methods whose first parameter is a reference.
    if let Some(path) = unsafe { args.obj(t, 1) }.and_then(|path| path_in_home(&t.text(path))) {
        restore(t, Some(&path))?;
    }
    // SAFETY: this body stands in for that of a method which has been bound to a C function.
    unsafe { ijen_jni::call(t, method, args) }
}

unsafe fn call_with_file(t: &mut Thread, method: MethodRef, args: Args) -> Result<Slot, Thrown> {
    static PATH: KnownField<Reference> = KnownField::new("java/io/File", "path");
    // SAFETY: `restoring_body` gives this body only to instance methods whose first parameter is a reference.
    if let Some(path) = unsafe { args.obj(t, 1) }.and_then(|file| path_in_home(&t.text(PATH.get(t, file)?))) {
        restore(t, Some(&path))?;
    }
    // SAFETY: this body stands in for that of a method which has been bound to a C function.
    unsafe { ijen_jni::call(t, method, args) }
}

unsafe fn call_with_address(t: &mut Thread, method: MethodRef, args: Args) -> Result<Slot, Thrown> {
    // SAFETY: these functions take the address of a C string, which the caller keeps until they return.
    let path = unsafe { CStr::from_ptr(ptr::with_exposed_provenance::<c_char>(args.get::<i64>(0) as usize)) };
    if published().is_some_and(|home| path.to_bytes().starts_with(home.path.as_os_str().as_bytes())) {
        restore(t, Some(OsStr::from_bytes(path.to_bytes()).as_ref()))?;
    }
    // SAFETY: this body stands in for that of a method which has been bound to a C function.
    unsafe { ijen_jni::call(t, method, args) }
}

/// Restores the whole home before a process starts, since the child may be a script that was given its path.
unsafe fn spawn(t: &mut Thread, method: MethodRef, args: Args) -> Result<Slot, Thrown> {
    restore(t, None)?;
    // SAFETY: this body stands in for that of a method which has been bound to a C function.
    unsafe { ijen_jni::call(t, method, args) }
}

fn restore(t: &mut Thread, needed: Option<&Path>) -> Result<(), Thrown> {
    let Some(home) = published() else { return Ok(()) };
    match t.blocking(|| (home.restore)(needed)) {
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(t.throw(Exception::InternalError, format_args!("java.home cannot be trusted: {error}")))
        }
        // After any other failure the call itself reports what is missing.
        _ => Ok(()),
    }
}
