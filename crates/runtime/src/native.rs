//! Methods whose bodies are Rust.

use ijen_heap::Obj;

use crate::{Context, Exception, MethodRef, Slot, SlotValue, Thread, Thrown};

/// The body of a native method. It runs in a frame of its own and may do anything; its handles end with the call.
/// A reference result is the slot of an object at the moment of return.
///
/// # Safety
/// The caller passes a method that the body is bound to, and the arguments of a running call of it. Safe code can get
/// both a body and [`Args`], but cannot put them together:
///
/// ```compile_fail,E0133
/// # fn confuse(t: &mut ijen_runtime::Thread, body: ijen_runtime::NativeFn, frame: ijen_runtime::Frame) {
/// body(t, frame.method, frame.args.unwrap());
/// # }
/// ```
pub type NativeFn = unsafe fn(&mut Thread, MethodRef, Args) -> Result<Slot, Thrown>;

/// A fast path for a method, native or not, that runs without a frame. It cannot collect, block or throw: where that is
/// needed it declines, having changed nothing, and the method's real body runs.
///
/// # Safety
/// The caller passes the arguments of a call that is starting, of a method that the intrinsic is bound to.
///
/// ```compile_fail,E0133
/// # fn confuse(context: &ijen_runtime::Context, intrinsic: ijen_runtime::Intrinsic, frame: ijen_runtime::Frame) {
/// intrinsic(context, frame.args.unwrap());
/// # }
/// ```
pub type Intrinsic = unsafe extern "C" fn(&Context, Args) -> IntrinsicResult;

/// An `Option<Slot>` that machine code can take, in two registers.
#[repr(C)]
pub struct IntrinsicResult(bool, Slot);

impl IntrinsicResult {
    /// `None` declines the call.
    #[inline(always)]
    pub fn new(result: Option<Slot>) -> Self {
        Self(result.is_some(), result.unwrap_or_default())
    }

    /// The reverse of [`IntrinsicResult::new`].
    #[inline(always)]
    pub fn get(self) -> Option<Slot> {
        self.0.then_some(self.1)
    }
}

/// The arguments of a call, one slot each, the receiver first. They stay current across collections.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Args(*const Slot);

impl Args {
    /// The arguments that start at `first`.
    ///
    /// # Safety
    /// `first` points to the arguments of a running call, and stays valid until that call ends.
    #[inline]
    pub unsafe fn new(first: *const Slot) -> Self {
        Self(first)
    }

    /// The arguments of a call of `method`, without any receiver.
    #[inline]
    pub fn after_receiver(self, method: MethodRef) -> Self {
        Self(self.0.wrapping_add(usize::from(!method.is_static())))
    }

    /// The argument at `index`, untyped.
    ///
    /// # Safety
    /// The call is still running, and has that argument.
    #[inline]
    pub unsafe fn slot(self, index: usize) -> Slot {
        // SAFETY: the caller's promise.
        unsafe { self.0.add(index).read() }
    }

    /// The primitive argument at `index`.
    ///
    /// # Safety
    /// As for [`Args::slot`].
    #[inline]
    pub unsafe fn get<T: SlotValue>(self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.slot(index) }.get()
    }

    /// The reference argument at `index`.
    ///
    /// # Safety
    /// As for [`Args::slot`], and the argument is a reference that the method has not overwritten.
    #[inline]
    pub unsafe fn obj(self, context: &Context, index: usize) -> Option<Obj<'_>> {
        // SAFETY: the caller's promise; the collector updates the frame that holds it.
        unsafe { context.obj_at(self.get(index)) }
    }
}

impl Thread {
    /// The body of a native method, bound at first use (JVMS §5.6).
    #[inline]
    pub fn native_body(&mut self, method: MethodRef) -> Result<NativeFn, Thrown> {
        let bound = method.native();
        if bound.is_null() {
            return self.bind_native(method);
        }
        // SAFETY: the promise of `Method::set_native`.
        Ok(unsafe { std::mem::transmute::<*mut (), NativeFn>(bound) })
    }

    #[cold]
    fn bind_native(&mut self, method: MethodRef) -> Result<NativeFn, Thrown> {
        let body = self.runtime().library.natives.bind_native(self, method)?;
        // SAFETY: the promise of `Runtime::with_library`.
        unsafe { bind_native(method, body) };
        body.ok_or_else(|| self.throw(Exception::UnsatisfiedLinkError, format_args!("'{method}'")))
    }
}

/// Sets the body of a native method, or makes its next call look for one again.
///
/// # Safety
/// `body` reads its arguments, and gives its result, as the method's descriptor says.
pub unsafe fn bind_native(method: MethodRef, body: Option<NativeFn>) {
    // SAFETY: the caller's promise.
    unsafe { method.set_native(body.map_or(std::ptr::null_mut(), |body| body as *mut ())) };
}
