//! The steps of a class's life, for whoever watches.

use crate::{ClassRef, Runtime};

/// Why a class is initialized (JVMS §5.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// An instance is being made.
    New,
    /// A static field is being read.
    GetStatic,
    /// A static field is being written.
    PutStatic,
    /// A static method is being called.
    InvokeStatic,
    /// This subclass or implementation is being initialized.
    Subclass(ClassRef),
    /// Reflection, a method handle or native code asked.
    Reflection,
    /// The VM needs the class, or it is the main class.
    Vm,
}

/// A step in a class's life. An observer must not keep the class, nor call into the VM.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The class has been defined (JVMS §5.3.5).
    Loaded(ClassRef),
    /// It has been verified and prepared (JVMS §5.4).
    Linked(ClassRef),
    /// This thread has taken on its initialization.
    Initializing(ClassRef, Trigger),
    /// Its initializer has returned.
    Initialized(ClassRef),
    /// Its initializer, or a supertype's, has thrown.
    InitializationFailed(ClassRef),
    /// It is about to be freed.
    Unloaded(ClassRef),
}

/// Receives each [`Event`] on the thread that causes it.
pub type Observer = Box<dyn Fn(Event) + Send + Sync>;

impl Runtime {
    /// Adds an observer of lifecycle events.
    pub fn observe(&self, observer: Observer) {
        self.observers.write().push(observer);
    }

    pub(crate) fn emit(&self, event: Event) {
        self.observers.read().iter().for_each(|observer| observer(event));
    }
}
