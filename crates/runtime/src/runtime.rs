//! The state that all threads share.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, OnceLock};

use ijen_heap::{Heap, HeapError};
use ijen_loader::{Constraints, LoaderId, Modules};
use ijen_metadata::{ClassTable, Hierarchy};
use parking_lot::{Condvar, Mutex, RwLock};

use crate::activity::Requests;
use crate::dependencies::Dependencies;
use crate::events::Listeners;
use crate::thread::{Monitors, Registry};
use crate::{ClassRef, Engine, Library, Loader, LoaderRef, Meta};
use ijen_tables::strings::Strings;
use ijen_tables::{ArchivedClasses, Cache, Collections, Config, CoreClasses, Pins, RootRegistry};

/// Why a runtime or a thread could not be made.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The heap could not be reserved.
    #[error(transparent)]
    Heap(#[from] HeapError),
    /// A table or a stack could not be reserved.
    #[error("cannot reserve memory: {0}")]
    Memory(#[from] io::Error),
    /// Safe code can make only one runtime.
    #[error("this process has a VM already")]
    NotFirst,
}

/// A heap, its classes and its threads.
pub struct Runtime {
    pub(crate) config: Config,
    pub(crate) heap: Heap,
    pub(crate) engine: Box<dyn Engine>,
    pub(crate) library: Library,
    /// Whether [`Runtime::standalone`] has made it.
    pub(crate) is_standalone: bool,
    /// The suffix of the next hidden class's name.
    pub(crate) next_hidden_suffix: AtomicU64,
    pub(crate) classes: ClassTable,
    pub(crate) archived: OnceLock<ArchivedClasses>,
    pub(crate) cache: Cache,
    pub(crate) core: OnceLock<CoreClasses>,
    pub(crate) throwable: OnceLock<ClassRef>,
    /// The size of a mirror without its class's static fields.
    pub(crate) mirror_size: AtomicU32,
    /// Whether bootstrapping has come far enough for the library to fill the fields of each new mirror.
    pub(crate) mirrors_filled: AtomicBool,
    pub(crate) boot_loader: Box<Loader>,
    pub(crate) loaders: Mutex<hashbrown::HashMap<LoaderId, Box<Loader>>>,
    pub(crate) next_loader: AtomicU32,
    pub(crate) dependencies: Dependencies,
    /// Built for the first query. Its lock is taken before those of the class table and the dependencies.
    pub(crate) hierarchy: Mutex<Option<Hierarchy>>,
    pub(crate) constraints: Mutex<Constraints<ClassRef>>,
    pub(crate) modules: RwLock<Modules>,
    /// Guards the states of classes. It lists those whose linking is being announced, and by which thread: no other may
    /// initialize one before a debugger has set its breakpoints.
    pub(crate) initialization: (Mutex<Vec<(crate::ClassRef, crate::ThreadId)>>, Condvar),
    pub(crate) pins: Pins,
    pub(crate) collections: Collections,
    pub(crate) roots: RootRegistry,
    pub(crate) strings: Strings,
    pub(crate) threads: Registry,
    pub(crate) monitors: Monitors,
    pub(crate) listeners: Listeners,
    pub(crate) requests: Requests,
}

impl Runtime {
    /// Makes a runtime with no classes, which unloads those that become unreachable. Its first thread calls
    /// [`crate::Thread::bootstrap`] or [`crate::Thread::restore`]. [`Runtime::standalone`] is the safe form.
    ///
    /// # Safety
    /// The caller answers for all code that gets hold of the runtime, its threads or its events:
    /// - it keeps to the rule of [`Meta`], and uses no pointer after the runtime is dropped;
    /// - it gives this runtime no class, object or root of another;
    /// - each class that is trusted, or that `config` leaves unverified, would pass verification;
    /// - it tells [`crate::Attachment::run`] of no more stack than there is;
    /// - it does not swap two [`crate::Thread`]s, and gives a thread only such roots as `library` expects there;
    /// - `library` keeps the contracts of its traits, and its natives fit their descriptors.
    pub unsafe fn with_library(
        config: Config,
        engine: Box<dyn Engine>,
        library: Library,
    ) -> Result<Arc<Self>, StartError> {
        Self::build(config, engine, library, false).map(Arc::new)
    }

    pub(crate) fn build(
        config: Config,
        engine: Box<dyn Engine>,
        library: Library,
        is_standalone: bool,
    ) -> Result<Self, StartError> {
        let heap = Heap::new(config.heap)?;
        if let Some(threads) = config.collector_threads {
            heap.set_collector_threads(threads);
        }
        Ok(Self {
            heap,
            config,
            engine,
            library,
            is_standalone,
            next_hidden_suffix: AtomicU64::new(0x8_0100_0000),
            classes: ClassTable::new()?,
            archived: OnceLock::new(),
            cache: Default::default(),
            core: OnceLock::new(),
            throwable: OnceLock::new(),
            mirror_size: AtomicU32::new(0),
            mirrors_filled: AtomicBool::new(false),
            boot_loader: Box::new(Loader::new(LoaderId::BOOT, "'bootstrap'".to_owned())),
            loaders: Mutex::default(),
            next_loader: AtomicU32::new(LoaderId::BOOT.0 + 1),
            dependencies: Dependencies::default(),
            hierarchy: Mutex::default(),
            constraints: Mutex::default(),
            modules: RwLock::default(),
            initialization: Default::default(),
            pins: Default::default(),
            collections: Default::default(),
            roots: RootRegistry::default(),
            strings: Strings::default(),
            threads: Registry::default(),
            monitors: Monitors::default(),
            listeners: Listeners::default(),
            requests: Requests::default(),
        })
    }

    /// The settings that it was made with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The heap, for its statistics and its pending references.
    #[inline]
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// The engine, if it is an `E`.
    pub fn engine<E: Engine>(&self) -> Option<&E> {
        (&*self.engine as &dyn std::any::Any).downcast_ref()
    }

    /// The class library.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// The boot loader.
    pub fn boot_loader(&self) -> LoaderRef {
        // SAFETY: it lasts as long as the runtime.
        unsafe { Meta::from_ref(&*self.boot_loader) }
    }

    /// The modules of all loaders. Do not hold the lock while the thread may collect.
    pub fn modules(&self) -> &RwLock<Modules> {
        &self.modules
    }
}
