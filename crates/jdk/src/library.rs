//! Opening and booting the JDK, and joining the crates below into the runtime's [`Library`].

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use ijen_binding::{Jdk, VmOptions, jdk};
use ijen_classfile::{ClassFile, JavaStr};
use ijen_heap::Strength;
use ijen_loader::{ClassPath, Image, SourceError};
use ijen_natives::exceptions::ExceptionObjects;
use ijen_natives::loaders;
use ijen_natives::references::ReferenceObjects;
use ijen_natives::reflection::ClassObjects;
use ijen_natives::threads::ThreadObjects;
use ijen_runtime::{
    BootClass, BootClasses, ClassRef, Definition, HiddenField, Intrinsic, Library, LoaderRef, MethodRef, NativeFn,
    NativeMethods, Runtime, Snapshot, Thread, Thrown, Transformation, Transformer,
};
use ijen_service::{agents, recorder};

use crate::boot::{self, BootError};
use crate::home::{self, Installation};
use crate::settings::Settings;
use crate::{process, registry, snapshot};

/// The class library of the JDK that this process has opened.
pub struct OpenJdk(());

impl OpenJdk {
    /// Opens a JDK's class library. This claims the process (see [`ijen_runtime::claim_process`]), so it succeeds once,
    /// and only `unsafe` code can make a runtime afterwards.
    pub fn open(installation: &Installation, mut settings: Settings) -> Result<Self, BootError> {
        let release = installation.release();
        prepare_process(&settings.flags);
        for path in settings.agents.at_start.iter().flat_map(|agent| agents::boot_path_of(agent, release)) {
            match &mut settings.boot_path {
                Some(list) => list.extend([":".as_ref(), path.as_os_str()]),
                None => settings.boot_path = Some(path.into()),
            }
        }
        let jdk = Jdk {
            home: installation.home().to_owned(),
            release,
            version: installation.version.clone(),
            image: Image::open(installation.home().join("lib/modules"))?,
            started: Instant::now(),
            options: VmOptions {
                properties: settings.properties.clone(),
                arguments: settings.arguments.clone(),
                flags: settings.flags.clone(),
                processors: settings.processors,
                trace_depth: settings.trace_depth,
                records_traces: settings.records_traces,
                runs_finalizers: settings.runs_finalizers,
            },
        };
        if !jdk.install() {
            return Err(BootError::AlreadyBooted);
        }
        ijen_log::set_start(ijen_binding::jdk().started);
        for command in &settings.logs {
            command.apply()?;
        }
        if let Some(home) = &installation.linked_home {
            home::LINKED_HOME.get_or_init(|| home.clone());
        }
        agents::configure(settings.agents.clone());
        loaders::set_assertions(settings.assertions.clone());
        for (module, path) in &settings.patches {
            loaders::patch_boot_module(module, ClassPath::parse_boot(path));
        }
        if let Some(path) = &settings.boot_path {
            loaders::append_to_boot_path(ClassPath::parse_boot(path));
        }
        settings.install();
        Ok(Self(()))
    }

    /// Loads what the first native methods of a boot need. Call it on another thread, once the library is open.
    pub fn load_ahead() {
        _ = ijen_jni::libjava();
        ijen_os::process::load_locale();
    }

    /// The library, for [`Runtime::with_library`].
    pub fn into_library(self) -> Library {
        Library {
            boot: Box::new(BootLoader),
            loaders: Box::new(ClassObjects),
            transformer: Box::new(Transformers),
            throwables: Box::new(ExceptionObjects { on_out_of_memory: process::out_of_memory }),
            natives: Box::new(NativeBinder),
            references: Box::new(ReferenceObjects),
            threads: Box::new(ThreadObjects),
            linker: Box::new(ijen_invoke::Linker {
                link_to_native: ijen_jni::link_to_native,
                direct_downcall: ijen_jni::direct_downcall,
            }),
        }
    }

    /// The fields that the VM adds to a class of the boot loader. It needs no booted JDK.
    pub fn hidden_fields_of(class: JavaStr<'_>) -> &'static [HiddenField] {
        registry::hidden_fields(class)
    }
}

/// Sets the process up as programs expect of a JVM.
fn prepare_process(flags: &ijen_flags::Flags) {
    ijen_os::memory::fit_allocator_to_limit();
    if flags.is_off("UseContainerSupport") {
        ijen_os::limits::ignore_control_groups();
    }
    if !flags.is_off("MaxFDLimit") {
        ijen_os::limits::raise_open_files();
    }
}

/// Boots the library of `runtime`, an [`OpenJdk`], and makes `t` its thread "main". It starts from `snapshot`, one
/// for its [`Settings::snapshot_variant`], unless that assumes something that does not hold.
///
/// # Panics
/// If no [`OpenJdk`] is open, as with any runtime that safe code has made.
pub fn boot(runtime: &Arc<Runtime>, t: &mut Thread, snapshot: Option<Snapshot>) -> Result<(), BootError> {
    // The cache may be written from the first class on.
    process::survive_failed_writes();
    boot::run_steps(runtime, t, |t| {
        let has_boot_layer = match snapshot.and_then(|snapshot| snapshot::resume(t, snapshot)) {
            Some(resumed) => resumed?,
            None => {
                boot::start_core(t, true)?;
                boot::make_boot_layer(t)?
            }
        };
        if has_boot_layer {
            boot::finish(t)?;
        }
        Ok(has_boot_layer)
    })
}

struct BootLoader;

impl BootClasses for BootLoader {
    fn image(&self) -> &[u8] {
        jdk().image.bytes()
    }

    fn trim_image(&self) {
        // SAFETY: `Image::open` has mapped it from a file, for reading only, so each page comes back as it was.
        unsafe { ijen_os::memory::drop_file_pages(self.image()) };
    }

    fn find_boot_class(&self, runtime: &Runtime, name: JavaStr<'_>) -> Result<Option<BootClass>, SourceError> {
        loaders::find_boot_class(runtime, name)
    }

    fn hidden_fields(&self, class: JavaStr<'_>) -> &'static [HiddenField] {
        registry::hidden_fields(class)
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

struct Transformers;

impl Transformer for Transformers {
    fn transform(&self, t: &mut Thread, loader: LoaderRef, definition: &Definition<'_>) -> Option<Transformation> {
        agents::transform(t, loader, definition).or_else(|| home::redirect_jlink(t, definition))
    }

    fn add_members(&self, file: &ClassFile, superclass: Option<ClassRef>) -> Option<Bytes> {
        recorder::add_members(file, superclass)
    }

    fn before_initializer(&self, t: &mut Thread, class: ClassRef) -> Result<(), Thrown> {
        recorder::before_initializer(t, class)
    }
}

struct NativeBinder;

impl NativeMethods for NativeBinder {
    fn bind_native(&self, t: &mut Thread, method: MethodRef) -> Result<Option<NativeFn>, Thrown> {
        for named in [Some(method), agents::wrapper_of(method)].into_iter().flatten() {
            if named.class().loader().is_boot()
                && let Some(body) = registry::native(named)
            {
                return Ok(Some(body));
            }
            if let Some(body) = ijen_jni::bind(t, method, named)? {
                return Ok(Some(home::restoring_body(method).unwrap_or(body)));
            }
        }
        Ok(None)
    }

    fn intrinsic(&self, method: MethodRef) -> Option<Intrinsic> {
        match snapshot::intrinsic(method) {
            None if method.is_native() => agents::wrapper_of(method).and_then(snapshot::intrinsic),
            found => found,
        }
    }
}
