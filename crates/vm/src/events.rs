//! Observing the loading, linking, initialization and unloading of classes.

use std::fmt;

use ijen_runtime::{Class, ClassRef, Context, Listener};

use crate::unwind::abort_on_panic;

/// A step in a class's life.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The class has been defined (JVMS §5.3.5).
    Loaded(ClassView<'a>),
    /// The class has been verified and prepared (JVMS §5.4).
    Linked(ClassView<'a>),
    /// A thread has begun to initialize the class (JVMS §5.5).
    Initializing(ClassView<'a>),
    /// The initializer of the class has returned.
    Initialized(ClassView<'a>),
    /// The initializer of the class or of a supertype has thrown.
    InitializationFailed(ClassView<'a>),
    /// The class is about to be freed.
    Unloaded(ClassView<'a>),
}

/// Receives each [`Event`] on the thread that causes it. A panic there aborts the process.
pub type Observer = Box<dyn Fn(Event<'_>) + Send + Sync>;

/// A class during one event. It shows as `Class.getName` does. A class may be unloaded, so a view cannot be kept:
///
/// ```compile_fail,E0521
/// let kept = std::sync::Mutex::new(Vec::new());
/// let observer: ijen_vm::Observer = Box::new(move |event| {
///     if let ijen_vm::Event::Unloaded(class) = event {
///         kept.lock().unwrap().push(class);
///     }
/// });
/// ```
///
/// Nor does it lead to the VM's own data:
///
/// ```compile_fail,E0599
/// let observer: ijen_vm::Observer = Box::new(|event| {
///     if let ijen_vm::Event::Linked(class) = event {
///         for method in class.methods() {}
///     }
/// });
/// ```
#[derive(Clone, Copy)]
pub struct ClassView<'a>(&'a Class);

impl<'a> ClassView<'a> {
    /// The name in internal form, such as `java/lang/String`.
    pub fn name(self) -> String {
        self.0.name().to_string()
    }

    /// A number that no other loaded class has.
    pub fn id(self) -> u32 {
        self.0.id().0
    }

    /// The defining loader, as error messages name it.
    pub fn loader(self) -> String {
        self.0.loader().to_string()
    }

    /// Where the class file came from, if that is known.
    pub fn source(self) -> Option<&'a str> {
        self.0.source()
    }

    /// The bytes of the class file; `None` for an array class or a primitive type.
    pub fn bytes(self) -> Option<&'a [u8]> {
        self.0.file().map(|file| &file.bytes()[..])
    }
}

impl fmt::Display for ClassView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for ClassView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

/// A listener to all of the runtime's events, which has been vouched for.
pub struct TrustedListener(pub(crate) Box<dyn Listener>);

impl TrustedListener {
    /// Vouches for a listener.
    ///
    /// # Safety
    /// The listener keeps the contract of [`ijen_runtime::Runtime::with_library`]: above all, it keeps no pointer to
    /// a class past the event that has given it.
    pub unsafe fn new(listener: impl Listener + 'static) -> Self {
        Self(Box::new(listener))
    }
}

impl From<Observer> for TrustedListener {
    fn from(observer: Observer) -> Self {
        Self(Box::new(ObserverAdapter(observer)))
    }
}

struct ObserverAdapter(Observer);

impl Listener for ObserverAdapter {
    fn on_event(&self, _: &Context, event: ijen_runtime::Event<'_>) {
        let event = match &event {
            ijen_runtime::Event::Loaded(class) => Event::Loaded(ClassView(class)),
            ijen_runtime::Event::Linked(class) => Event::Linked(ClassView(class)),
            ijen_runtime::Event::Initializing(class, _) => Event::Initializing(ClassView(class)),
            ijen_runtime::Event::Initialized(class) => Event::Initialized(ClassView(class)),
            ijen_runtime::Event::InitializationFailed(class) => Event::InitializationFailed(ClassView(class)),
            _ => return,
        };
        abort_on_panic(|| self.0(event));
    }

    fn on_unload(&self, class: ClassRef) {
        abort_on_panic(|| self.0(Event::Unloaded(ClassView(&class))));
    }

    fn needs_whole_history(&self) -> bool {
        true
    }
}
