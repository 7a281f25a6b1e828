//! Throwing and catching from Rust.

use std::fmt::Display;

use ijen_heap::{Obj, RawRef};

use crate::{Context, Exception, Fault, Handle, LinkageDetail, Thread, Uncaught};

/// A token that says that the thread has a pending exception. Nothing unsafe rests on it: handling one whose exception
/// has been taken already panics.
#[derive(Debug)]
#[must_use]
pub struct Thrown(());

pub(crate) fn record_fault(uncaught: &mut Uncaught, fault: Fault<'_>) {
    let detail = match fault {
        Fault::MissingClass { name, .. } => LinkageDetail::MissingClass(name.to_vec()),
        Fault::Definition { definition, .. } => {
            LinkageDetail::Definition(definition.name.map(|name| name.to_vec()).unwrap_or_default())
        }
        Fault::DeclaringClass(class) => LinkageDetail::DeclaringClass(class.name().to_vec()),
        Fault::ModuleAccess { to, denial, .. } => LinkageDetail::ModuleAccess(to.name().to_vec(), denial),
        _ => return,
    };
    uncaught.detail.get_or_insert(Box::new(detail));
}

/// Making an exception can raise another; past this depth the library is taken to be broken.
const MAX_NESTED_THROWS: u8 = 24;

impl Thread {
    /// Throws a new exception with a message.
    #[cold]
    pub fn throw(&mut self, kind: Exception, message: impl Display) -> Thrown {
        self.throw_caused(kind, Some(&message.to_string()), None)
    }

    /// Throws a new exception with no message.
    #[cold]
    pub fn raise(&mut self, kind: Exception) -> Thrown {
        self.throw_caused(kind, None, None)
    }

    /// Throws a new exception, or whatever making it throws.
    #[cold]
    pub fn throw_caused(&mut self, kind: Exception, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        if let (Exception::OutOfMemoryError, Some(message)) = (kind, message) {
            self.runtime().listeners().for_each(|listener| listener.on_out_of_memory(self, message));
        }
        let depth = self.nested_throws.get();
        let runs_no_code = matches!(kind, Exception::StackOverflowError | Exception::OutOfMemoryError);
        let made = if depth < MAX_NESTED_THROWS + u8::from(runs_no_code) {
            self.nested_throws.set(depth + 1);
            let made = self.runtime().library.throwables.new_throwable(self, kind, message, cause);
            self.nested_throws.set(depth);
            made
        } else {
            Ok(None)
        };
        match made {
            Ok(Some(throwable)) if kind.is_incompatibility() => {
                self.blame(self.throw_object(self.obj(throwable)), Fault::Incompatible)
            }
            Ok(Some(throwable)) => self.throw_object(self.obj(throwable)),
            Ok(None) => self.throw_uncaught(Uncaught::new(kind, message.map(str::to_owned))),
            Err(thrown) => thrown,
        }
    }
}

impl Context {
    /// Throws an existing object.
    ///
    /// # Panics
    /// If it is no `Throwable`.
    #[inline]
    pub fn throw_object(&self, throwable: Obj<'_>) -> Thrown {
        let runtime = self.runtime();
        let class = runtime.throwable.get().copied().or_else(|| {
            let class = runtime.boot_loader.find_loaded("java/lang/Throwable".into())?;
            Some(*runtime.throwable.get_or_init(|| class))
        });
        // A continuation is left by unwinding with its own object, which no handler sees.
        let is_throwable = || class.is_some_and(|class| self.is_instance(throwable, class));
        assert!(self.is_leaving_continuation() || is_throwable(), "the object is not a Throwable");
        self.pending.set(throwable.raw());
        Thrown(())
    }

    fn throw_uncaught(&self, uncaught: Uncaught) -> Thrown {
        self.pending.set(RawRef::NULL);
        self.uncaught.replace(Some(uncaught));
        Thrown(())
    }

    /// The pending exception's object, which stays pending.
    #[inline]
    pub fn pending_exception(&self) -> Option<Obj<'_>> {
        // SAFETY: the field is a root of this thread.
        unsafe { self.obj_at(self.pending.get()) }
    }

    /// `Err` if an exception is pending, as after native code that may have thrown.
    #[inline]
    pub fn check_pending(&self) -> Result<(), Thrown> {
        if self.pending.get().is_null() && self.uncaught.borrow().is_none() { Ok(()) } else { Err(Thrown(())) }
    }

    /// Catches the pending exception. One that has no object stays pending.
    pub fn catch(&self, thrown: Thrown) -> Result<Handle, Thrown> {
        let throwable = self.root(self.pending_exception().ok_or(thrown)?);
        self.pending.set(RawRef::NULL);
        Ok(throwable)
    }

    /// Catches the pending exception if it is an instance of `kind`.
    pub fn catch_kind(&self, thrown: Thrown, kind: Exception) -> Result<Handle, Thrown> {
        if self.pending_is(kind) { self.catch(thrown) } else { Err(thrown) }
    }

    /// Whether the pending exception is an instance of `kind`. It loads no class.
    pub fn pending_is(&self, kind: Exception) -> bool {
        self.pending_exception().is_some_and(|it| self.class_of(it).extends_boot_class(kind.class_name()))
    }

    /// Clears the pending exception, and returns its object or, if it has none, its description.
    pub fn take_exception(&self, thrown: Thrown) -> Result<Handle, Uncaught> {
        let uncaught = self.uncaught.take();
        self.catch(thrown).map_err(|_| uncaught.expect("a `Thrown` stands for a pending exception"))
    }

    /// Throws again what [`Context::take_exception`] returned.
    pub fn rethrow(&self, exception: Result<Handle, Uncaught>) -> Thrown {
        match exception {
            Ok(throwable) => self.throw_object(self.obj(throwable)),
            Err(uncaught) => self.throw_uncaught(uncaught),
        }
    }
}
