//! Initialization (JVMS §5.5).

use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashSet;

use crate::{ClassRef, ClassState};
use crate::{Event, Exception, Fault, Linked, Thread, ThreadRoot, Thrown, Trigger};

enum Claim {
    Granted,
    Unneeded,
    Failed,
}

impl Thread {
    /// Links and initializes a class, unless that is done or this thread is doing it.
    #[inline]
    pub fn initialize(&mut self, class: ClassRef, trigger: Trigger) -> Result<(), Thrown> {
        // Steps 3 and 4.
        if class.is_initialized() || class.is_being_initialized_by(self.id()) {
            Ok(())
        } else {
            self.scope(|t| t.initialize_slowly(class, trigger))
        }
    }

    #[cold]
    fn initialize_slowly(&mut self, class: ClassRef, trigger: Trigger) -> Result<(), Thrown> {
        // An error of earlier code must not make this class unusable.
        self.check_fault()?;
        self.link(class)?;
        self.allow_instances(class);
        match self.claim(class) {
            Claim::Granted => self.emit(Event::Initializing(class, trigger)),
            Claim::Unneeded => return Ok(()),
            Claim::Failed => {
                let cause =
                    class.linkage().initializer_failure.get().and_then(|root| root.get(self)).map(|it| self.root(it));
                let message = format!("Could not initialize class {class}");
                let thrown = self.throw_caused(Exception::NoClassDefFoundError, Some(&message), cause);
                return Err(self.blame(thrown, Fault::Erroneous(class)));
            }
        }
        if let Err(thrown) = self.initialize_supertypes(class) {
            return Err(self.fail(class, thrown));
        }
        // Steps 9 to 12.
        let initializer = class.declared_method("<clinit>", "()V");
        let result = self.runtime().library.transformer.before_initializer(self, class).and_then(|()| {
            // SAFETY: the class is linked, this thread is initializing it, and the method takes nothing.
            initializer.map(|initializer| unsafe { self.call_unchecked(initializer, &[]) }).transpose()
        });
        let Err(thrown) = result else {
            self.finish(class, ClassState::Initialized);
            // A standalone runtime frees no code, as safe code may have borrowed it from the method.
            let runtime = self.runtime();
            if let Some(initializer) = initializer
                && !runtime.is_standalone
            {
                // SAFETY: it has ended, and nothing can call an initializer (JVMS §2.9.2).
                unsafe { runtime.engine.retire(&runtime, initializer) };
            }
            self.emit(Event::Initialized(class));
            return Ok(());
        };
        let thrown = self.fail(class, thrown);
        if self.pending_is(Exception::Error) {
            return Err(thrown);
        }
        let cause = self.catch(thrown)?;
        let thrown = self.throw_caused(Exception::ExceptionInInitializerError, None, Some(cause));
        Err(self.blame(thrown, Fault::Erroneous(class)))
    }

    /// Waits for any other thread that is initializing the class, and claims it if it is still to do (steps 1, 2, 5 and
    /// 6).
    fn claim(&mut self, class: ClassRef) -> Claim {
        let runtime = self.runtime();
        let (lock, changed) = &runtime.initialization;
        let own = self.id();
        let is_taken = |announcing: &mut Vec<_>| {
            class.state() == ClassState::Initializing || announcing.iter().any(|&(it, by)| it == class && by != own)
        };
        loop {
            let mut guard = lock.lock();
            match class.state() {
                ClassState::Initialized => return Claim::Unneeded,
                ClassState::Failed => return Claim::Failed,
                _ if is_taken(&mut guard) => drop(guard),
                _ => {
                    class.linkage().initializer.store(self.id().0, Relaxed);
                    class.linkage().set_state(ClassState::Initializing);
                    return Claim::Granted;
                }
            }
            self.emit(Event::Awaiting(Some(class)));
            self.set_own(ThreadRoot::AwaitedClass, Some(self.mirror(class)));
            self.blocking(|| changed.wait_while(&mut lock.lock(), is_taken));
            self.set_own(ThreadRoot::AwaitedClass, None);
            self.emit(Event::Awaiting(None));
        }
    }

    /// Initializes the superclass, and the superinterfaces that have default methods (step 7).
    fn initialize_supertypes(&mut self, class: ClassRef) -> Result<(), Thrown> {
        if class.is_interface() {
            return Ok(());
        }
        self.check_native_stack()?;
        if let Some(superclass) = class.superclass() {
            self.initialize(superclass, Trigger::Subclass(class))?;
        }
        self.initialize_interfaces(class, class, &mut HashSet::new())
    }

    fn initialize_interfaces(
        &mut self,
        class: ClassRef,
        of: ClassRef,
        seen: &mut HashSet<ClassRef>,
    ) -> Result<(), Thrown> {
        for &interface in of.interfaces() {
            if seen.insert(interface) {
                self.check_native_stack()?;
                self.initialize_interfaces(class, interface, seen)?;
                if !interface.is_initialized() && interface.has_instance_code() {
                    self.initialize(interface, Trigger::Subclass(class))?;
                }
            }
        }
        Ok(())
    }

    /// Marks the class as erroneous, keeps a record of why, and throws the same exception on.
    fn fail(&mut self, class: ClassRef, thrown: Thrown) -> Thrown {
        let failure = self.take_exception(self.blame(thrown, Fault::InitializerThrew(class)));
        if let Ok(failure) = failure {
            match self.runtime().library.throwables.record_initializer_failure(self, failure) {
                Ok(record) => {
                    _ = class.linkage().initializer_failure.set(self.pin(class, record.map(|it| self.obj(it))))
                }
                // With no stack or memory left for the record, later errors go without a cause.
                Err(thrown) => _ = self.take_exception(thrown),
            }
        }
        self.finish(class, ClassState::Failed);
        self.emit(Event::InitializationFailed(class));
        self.rethrow(failure)
    }

    fn finish(&self, class: ClassRef, state: ClassState) {
        let runtime = self.runtime();
        let _guard = runtime.initialization.0.lock();
        class.linkage().set_state(state);
        class.linkage().initializer.store(0, Relaxed);
        runtime.initialization.1.notify_all();
    }
}
