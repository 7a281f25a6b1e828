//! The `JNIEnv` of a thread, and the thread's transitions between C code and the VM.

use std::cell::{Cell, RefCell, RefMut};
use std::ffi::c_int;
use std::ops::Deref;
use std::ptr::NonNull;

use ijen_classfile::BasicType;
use ijen_runtime::{Attachment, Context, Obj, Thread, Thrown, Value};
use jni_sys::{JNI_ERR, JNI_OK};

use super::functions::critical::ArrayCopy;
use super::locals::{Locals, Ref};
use super::table::Table;
use super::types::JniType;

#[repr(C)]
pub(crate) struct EnvData {
    /// The function table, which is all that C code knows of the structure.
    pub functions: Cell<&'static Table>,
    context: NonNull<Context>,
    errno: *mut c_int,
    /// The copies that stand for arrays in open critical sections.
    pub copies: RefCell<Vec<ArrayCopy>>,
    locals: RefCell<Locals>,
    /// Keeps a thread that C code has attached registered.
    pub attachment: RefCell<Option<Attachment>>,
}

// SAFETY: only its own thread uses it. Another may drop it, which follows none of the pointers.
unsafe impl Send for EnvData {}

thread_local! {
    /// The current thread's `JNIEnv`. It has no destructor, so that C code can still detach a thread from one of its
    /// own.
    static CURRENT: Cell<Option<Env>> = const { Cell::new(None) };
}

/// A `JNIEnv*` of the current thread.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Env(NonNull<EnvData>);

impl Deref for Env {
    type Target = EnvData;

    #[inline]
    fn deref(&self) -> &EnvData {
        // SAFETY: the thread's context owns the data, and outlives the native call or the attachment.
        unsafe { self.0.as_ref() }
    }
}

impl Env {
    #[inline(always)]
    pub fn of(t: &Context) -> Self {
        Self(NonNull::from(t.extension(|| EnvData {
            functions: Cell::new(Table::current()),
            context: NonNull::from(t),
            errno: ijen_os::thread::errno_address(),
            copies: RefCell::default(),
            locals: RefCell::default(),
            attachment: RefCell::default(),
        })))
    }

    /// The `JNIEnv` of any thread, if that has one.
    pub fn existing(thread: &Context) -> Option<&EnvData> {
        thread.existing_extension()
    }

    /// The current thread's `JNIEnv`, if it is in a native call or C code has attached it.
    pub fn current() -> Option<Self> {
        // SAFETY: the thread is in C code, and making its `JNIEnv` uses neither the heap nor the frames.
        CURRENT.get().or_else(|| unsafe { Context::with_downcalling(Self::of) })
    }

    pub fn set_current(env: Option<Self>) {
        CURRENT.set(env);
    }

    #[inline]
    pub fn to_bits(self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    #[inline]
    pub fn locals(&self) -> RefMut<'_, Locals> {
        self.locals.borrow_mut()
    }

    /// Makes a local reference. It must come after the handles that the current JNI function releases.
    #[inline]
    pub fn local(self, context: &Context, object: Option<Obj<'_>>) -> Ref {
        self.locals().add(context, object)
    }

    /// Runs C code while the thread counts as stopped.
    #[inline(always)]
    pub fn leave<T>(self, t: &mut Thread, code: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(Some(self));
        // SAFETY: the thread is running, and `code` reaches it only through `enter`.
        unsafe { t.leave_vm() };
        let result = code();
        // SAFETY: the thread left the VM to run C code, which has now returned or called back.
        self.keeping_errno(|| unsafe { t.enter_vm() });
        CURRENT.set(outer);
        result
    }

    /// Brings the thread from C into the VM for the time of `work`. Every JNI function passes through here.
    #[inline]
    pub fn enter<T>(self, work: impl FnOnce(&mut Thread) -> T) -> T {
        // SAFETY: the context is the current thread's, and the caller of the C code lent it out by `leave`.
        let mut t = unsafe { Thread::from_context(self.context.as_ref()) };
        self.keeping_errno(|| {
            // SAFETY: the thread left the VM to run C code, which has now returned or called back.
            unsafe { t.enter_vm() };
            let result = work(&mut t);
            // SAFETY: the thread is running, and C code comes next.
            unsafe { t.leave_vm() };
            result
        })
    }

    /// Runs `work` and restores `errno`, since the JDK's libraries call JNI functions between a failed system call and
    /// reading it.
    #[inline]
    fn keeping_errno<T>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY: the address is that of the current thread's `errno`.
        let saved = unsafe { self.errno.read() };
        let result = work();
        // SAFETY: as above.
        unsafe { self.errno.write(saved) };
        result
    }

    /// Runs a function that may throw; C code then gets zero or null.
    #[inline]
    pub fn run<T: Default>(self, work: impl FnOnce(&mut Thread) -> Result<T, Thrown>) -> T {
        self.enter(|t| attempt(t, work).unwrap_or_default())
    }

    /// Like [`Env::run`], for a function that returns `JNI_OK` or `JNI_ERR`.
    pub fn run_for_status(self, work: impl FnOnce(&mut Thread) -> Result<(), Thrown>) -> i32 {
        self.enter(|t| attempt(t, work).map_or(JNI_ERR, |()| JNI_OK))
    }

    /// Like [`Env::run`], for a function that returns a Java value. An object gets a local reference.
    #[inline]
    pub fn run_for_value<T: JniType, V: Into<Value>>(self, work: impl FnOnce(&mut Thread) -> Result<V, Thrown>) -> T {
        self.enter(|t| {
            let slot = attempt(t, |t| {
                let value = work(t)?.into();
                Ok(if T::KIND == BasicType::Reference { value.handle().into() } else { value }.to_slot(t))
            });
            // SAFETY: a slot that is read as a reference was made from one, and nothing has collected since.
            unsafe { T::from_slot(self, t, slot.unwrap_or_default()) }
        })
    }
}

/// Runs `work` in a scope of its own. An exception that was pending is set aside meanwhile, and stays unless `work`
/// throws another.
#[inline]
fn attempt<T>(t: &mut Thread, work: impl FnOnce(&mut Thread) -> Result<T, Thrown>) -> Option<T> {
    t.scope(|t| {
        let earlier = t.check_pending().err().map(|thrown| t.take_exception(thrown));
        let result = work(t).ok()?;
        let _still_pending = earlier.map(|earlier| t.rethrow(earlier));
        Some(result)
    })
}
