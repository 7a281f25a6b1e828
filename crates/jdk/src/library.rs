//! The runtime's view of the JDK.

use ijen_classfile::JavaStr;
use ijen_heap::Strength;
use ijen_loader::SourceError;
use ijen_runtime::{
    BootClass, ClassRef, Context, Definition, DynamicConstant, Exception, Global, Handle, HandleLayout, HiddenField,
    Intrinsic, Library, LinkedCall, LoaderRef, MethodRef, NativeFn, Obj, Requester, Runtime, Thread, ThreadStatus,
    Thrown, Transformation, Value,
};

use crate::{agents, binding, classes, execution, invoke, jni};

/// The class library of the JDK that this process has booted.
pub struct OpenJdk(pub(crate) ());

impl OpenJdk {
    /// The library, for [`Runtime::with_library`].
    pub fn into_library(self) -> Library {
        Library {
            boot: Box::new(Parts),
            loaders: Box::new(Parts),
            transformer: Box::new(Parts),
            throwables: Box::new(Parts),
            natives: Box::new(Parts),
            references: Box::new(Parts),
            threads: Box::new(Parts),
            linker: Box::new(Parts),
        }
    }

    /// The fields that the VM adds to a class of the boot loader. It needs no booted JDK.
    pub fn hidden_fields_of(class: JavaStr<'_>) -> &'static [HiddenField] {
        let all = [classes::HIDDEN_FIELDS, execution::HIDDEN_FIELDS, invoke::HIDDEN_FIELDS];
        all.into_iter().flatten().find(|(name, _)| class == *name).map_or(&[], |(_, fields)| fields)
    }
}

struct Parts;

impl ijen_runtime::BootClasses for Parts {
    fn image(&self) -> &[u8] {
        crate::state::jdk().image.bytes()
    }

    fn trim_image(&self) {
        // SAFETY: `Image::open` has mapped it from a file, for reading only, so each page comes back as it was.
        unsafe { libc::madvise(self.image().as_ptr().cast_mut().cast(), self.image().len(), libc::MADV_DONTNEED) };
    }

    fn find_boot_class(&self, runtime: &Runtime, name: JavaStr<'_>) -> Result<Option<BootClass>, SourceError> {
        classes::find_boot_class(runtime, name)
    }

    fn hidden_fields(&self, class: JavaStr<'_>) -> &'static [HiddenField] {
        OpenJdk::hidden_fields_of(class)
    }

    fn reference_strength(&self, class: JavaStr<'_>) -> Option<Strength> {
        match class.strip_prefix(b"java/lang/ref/")? {
            b"SoftReference" => Some(Strength::Soft),
            b"WeakReference" => Some(Strength::Weak),
            b"FinalReference" => Some(Strength::Final),
            b"PhantomReference" => Some(Strength::Phantom),
            _ => None,
        }
    }

    fn is_unchecked(&self, class: JavaStr<'_>) -> bool {
        class == "jdk/internal/reflect/MagicAccessorImpl"
    }
}

impl ijen_runtime::ClassLoaders for Parts {
    fn load_class(&self, t: &mut Thread, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        classes::load_class(t, loader, name)
    }

    fn check_package_access(
        &self,
        t: &mut Thread,
        requester: Requester,
        loader: LoaderRef,
        class: ClassRef,
    ) -> Result<(), Thrown> {
        classes::check_package_access(t, requester, loader, class)
    }

    fn fill_mirror(&self, t: &mut Thread, class: ClassRef, protection_domain: Option<Handle>) -> Result<(), Thrown> {
        classes::fill_mirror(t, class, protection_domain)
    }

    fn add_class(&self, t: &mut Thread, loader: Handle, class: ClassRef) -> Result<(), Thrown> {
        classes::add_class(t, loader, class)
    }

    fn unnamed_module_name(&self, context: &Context, loader: LoaderRef) -> String {
        classes::unnamed_module_name(context, loader)
    }
}

impl ijen_runtime::Transformer for Parts {
    fn transform(&self, t: &mut Thread, loader: LoaderRef, definition: &Definition<'_>) -> Option<Transformation> {
        agents::transform(t, loader, definition).or_else(|| execution::redirect_jlink(t, definition))
    }
}

impl ijen_runtime::Throwables for Parts {
    fn new_throwable(
        &self,
        t: &mut Thread,
        kind: Exception,
        message: Option<&str>,
        cause: Option<Handle>,
    ) -> Result<Option<Handle>, Thrown> {
        execution::new_throwable(t, kind, message, cause)
    }

    fn repeat_failure(&self, t: &mut Thread, first: Handle, subject: Option<JavaStr<'_>>) -> Result<Handle, Thrown> {
        execution::repeat_failure(t, first, subject)
    }

    fn summarize(&self, context: &Context, throwable: Obj<'_>) -> String {
        execution::summary(context, throwable)
    }

    fn record_initializer_failure(&self, t: &mut Thread, failure: Handle) -> Result<Option<Handle>, Thrown> {
        execution::record_initializer_failure(t, failure)
    }
}

impl ijen_runtime::NativeMethods for Parts {
    fn bind_native(&self, t: &mut Thread, method: MethodRef) -> Result<Option<NativeFn>, Thrown> {
        for named in [Some(method), agents::wrapper_of(method)].into_iter().flatten() {
            let own = if named.class().loader().is_boot() { binding::native(named) } else { None };
            let body = if own.is_some() { own } else { jni::bind(t, method, named)? };
            if body.is_some() {
                return Ok(body);
            }
        }
        Ok(None)
    }

    fn intrinsic(&self, method: MethodRef) -> Option<Intrinsic> {
        match execution::intrinsic(method) {
            None if method.is_native() => agents::wrapper_of(method).and_then(execution::intrinsic),
            found => found,
        }
    }
}

impl ijen_runtime::References for Parts {
    fn register_finalizer(&self, t: &mut Thread, object: Handle) -> Result<(), Thrown> {
        execution::register_finalizer(t, object)
    }

    fn collected(&self, context: &Context, references_enqueued: bool) {
        execution::collected(context, references_enqueued);
    }
}

impl ijen_runtime::JavaThreads for Parts {
    fn set_thread_status(&self, context: &Context, status: ThreadStatus) {
        execution::set_thread_status(context, status);
    }

    fn is_interrupted(&self, context: &Context, clear: bool) -> bool {
        execution::is_interrupted(context, clear)
    }

    fn may_use_reserved_stack(&self, method: MethodRef) -> bool {
        execution::Stack::has_reserve_for(method)
    }

    fn unmount_to_enter(&self, t: &mut Thread, monitor: Handle) -> Result<bool, Thrown> {
        execution::unmount_to_enter(t, monitor)
    }

    fn notify_unmounted(&self, context: &Context, thread: Obj<'_>) {
        execution::notify_unmounted(context, thread);
    }

    fn unblock(&self, _: &Context, thread: Global) {
        execution::unblock(thread);
    }
}

impl ijen_runtime::DynamicLinker for Parts {
    fn link_constant(&self, t: &mut Thread, class: ClassRef, constant: DynamicConstant<'_>) -> Result<Value, Thrown> {
        invoke::link_constant(t, class, constant)
    }

    fn link_call(&self, t: &mut Thread, class: ClassRef, index: u16) -> Result<LinkedCall, Thrown> {
        invoke::link_call(t, class, index)
    }

    fn handle_layout(&self, t: &mut Thread) -> Result<HandleLayout, Thrown> {
        invoke::handle_layout(t)
    }
}
