//! An offline VM: a runtime in which classes load and link as usual, but no code runs.

mod library;

use std::sync::Arc;

use bytes::Bytes;
use ijen_classfile::{ClassFile, JavaStr, ParseError, ParseOptions};
use ijen_interpreter::Interpreter;
use ijen_loader::{Builtin, BuiltinLoaders, ClassSource, Delegation, ExportTarget, FoundClass, ModuleId};
use ijen_runtime::{Config, Handle, LinkageDetail, LoaderRef, Runtime, Thread, Thrown, Uncaught};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::library::OfflineLibrary;
use crate::Error;

/// Loading recurses through supertypes. The runtime is told of half, since the thread pool uses some.
const WORKER_STACK: usize = 16 << 20;
/// Only mirrors and string constants live in the heap, and it takes memory as it fills.
const HEAP_LIMIT: usize = 1 << 30;
/// The number of items for which a worker attaches to the runtime once.
const BATCH: usize = 64;

#[derive(Clone, Copy)]
pub struct Settings {
    pub release: u16,
    pub preview: bool,
    /// Whether the JDK's own classes skip the checks, as they do in the VM.
    pub trusts_jdk: bool,
}

impl Settings {
    pub fn parse(&self, bytes: Bytes) -> Result<ClassFile, ParseError> {
        ClassFile::parse(bytes, &self.parse_options())
    }

    pub fn parse_options(&self) -> ParseOptions {
        ParseOptions { max_major: self.release + 44, preview: self.preview, ..ParseOptions::default() }
    }
}

/// A runtime with its worker threads. Dropping it frees its classes and loaders, so a `ClassRef` or `LoaderRef` from it
/// must never be stored in a public type.
pub struct OfflineVm {
    runtime: Arc<Runtime>,
    library: Arc<OfflineLibrary>,
    workers: ThreadPool,
    pub settings: Settings,
}

impl OfflineVm {
    pub fn new(builtin: BuiltinLoaders, settings: Settings) -> Result<Self, Error> {
        let mut config = Config { release: settings.release, preview: settings.preview, ..Config::default() };
        config.heap.limit = ijen_runtime::reservation(HEAP_LIMIT);
        let library = Arc::new(OfflineLibrary::new(builtin, settings.trusts_jdk));
        // SAFETY: it runs no code and unloads no class, and no pointer into it leaves this crate or outlives `Self`.
        let runtime = unsafe { Runtime::with_library(config, Box::new(Interpreter::default()), library.as_library()) }?;
        let workers = ThreadPoolBuilder::new().stack_size(WORKER_STACK).build()?;
        let vm = Self { runtime, library, workers, settings };
        vm.run(|t| try_catch(t, |t| vm.library.start(t)))?.map_err(Error::Bootstrap)?;
        vm.builtin().define_modules(&mut vm.runtime.modules().write(), |it| vm.library.loader(it).id())?;
        Ok(vm)
    }

    pub fn builtin(&self) -> &BuiltinLoaders {
        &self.library.builtin
    }

    pub fn app(&self) -> LoaderRef {
        self.library.loader(Builtin::App)
    }

    /// Adds a child of the application loader. One that asks itself first also has its own copy of the class path, so
    /// that a package which is split between the two stays one run-time package.
    pub fn add_loader(
        &self,
        t: &mut Thread,
        name: &str,
        delegation: Delegation,
        source: Arc<dyn ClassSource>,
    ) -> Result<LoaderRef, Uncaught> {
        try_catch(t, |t| self.library.add_child(t, name, delegation, source))
    }

    /// The class file that `loader` means by `name`, if it can be read.
    pub fn locate(&self, loader: LoaderRef, name: &[u8]) -> Option<FoundClass> {
        Some(self.library.locate(loader, name).ok()??.1)
    }

    /// Exports a package to the module `to`, or else to all unnamed ones. As in `java`, a wrong name does nothing.
    pub fn add_exports(&self, from: &str, package: &[u8], to: Option<&str>) {
        let to = to.map_or(Some(ExportTarget::AllUnnamed), |to| self.module(to).map(ExportTarget::Module));
        if let Some((from, to)) = self.module(from).zip(to) {
            _ = self.runtime.modules().write().add_exports(from, package, to);
        }
    }

    /// Like [`Self::add_exports`], for reading.
    pub fn add_reads(&self, from: &str, to: Option<&str>) {
        let to = to.map_or(Some(None), |to| self.module(to).map(Some));
        if let Some((from, to)) = self.module(from).zip(to) {
            self.runtime.modules().write().add_reads(from, to);
        }
    }

    fn module(&self, name: &str) -> Option<ModuleId> {
        self.runtime.modules().read().find(self.library.loader(self.builtin().module(name)?.loader).id(), name)
    }

    /// Runs `work` on a thread attached to the runtime.
    pub fn run<R: Send>(&self, work: impl FnOnce(&mut Thread) -> R + Send) -> Result<R, Error> {
        self.workers.install(|| Ok(self.runtime.attach(None)?.run(WORKER_STACK / 2, work)))
    }

    /// Runs `work` for each item, in parallel, and returns the results in order.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&mut Thread, &T) -> R + Sync,
    ) -> Result<Vec<R>, Error> {
        let batch = |batch: &[T]| self.run(|t| batch.iter().map(|item| t.scope(|t| work(t, item))).collect());
        let batches: Result<Vec<Vec<R>>, Error> = self.workers.install(|| items.par_chunks(BATCH).map(batch).collect());
        Ok(batches?.into_iter().flatten().collect())
    }
}

/// Runs `work` in a handle scope, and catches what it throws.
pub fn try_catch<T>(t: &mut Thread, work: impl FnOnce(&mut Thread) -> Result<T, Thrown>) -> Result<T, Uncaught> {
    t.scope(|t| work(t).map_err(|thrown| uncaught(t.take_exception(thrown))))
}

/// Unwraps a caught exception, which here never has a Java object.
pub fn uncaught(exception: Result<Handle, Uncaught>) -> Uncaught {
    exception.expect_err("a library that runs no code makes no exception objects")
}

/// The internal name of the class, or of the array's element class, that an error reports as missing.
pub fn missing_class(error: &Uncaught) -> Option<JavaStr<'_>> {
    match error.detail.as_deref()? {
        LinkageDetail::MissingClass(name) => Some(JavaStr(element_class(name))),
        _ => None,
    }
}

/// The element class of an array class; any other name is returned unchanged.
pub fn element_class(name: &[u8]) -> &[u8] {
    let element = &name[name.iter().take_while(|&&byte| byte == b'[').count()..];
    element.strip_suffix(b";").and_then(|rest| rest.strip_prefix(b"L")).unwrap_or(name)
}
