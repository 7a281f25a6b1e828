//! Running the verifier on a loaded class (JVMS §5.4.1).

use ijen_archive::Key;
use ijen_classfile::{ClassFile, JavaStr};
use ijen_metadata::cache::{DependencyRecorder, RecordKind, dependencies_hold};
use ijen_verifier::{Failure, Hierarchy, JavaError};

use crate::{ClassRef, Event, Exception, Fault, Handle, MethodRef, Thread, Thrown, Uncaught, Verification};

/// An exception that is no longer pending, so that verification can go on.
type Caught = Result<Handle, Uncaught>;

/// Answers the verifier by loading through the class's own loader, which then keeps the answers alive.
struct LoaderHierarchy<'t> {
    thread: &'t mut Thread,
    class: ClassRef,
    method: Option<MethodRef>,
    /// The class that failed to load while cached dependencies were checked, with the error. The loader is not asked
    /// twice.
    failed_load: Option<(Vec<u8>, Caught)>,
}

impl Hierarchy for LoaderHierarchy<'_> {
    type Class = ClassRef;
    type Error = Caught;

    fn current(&self) -> ClassRef {
        self.class
    }

    fn load(&mut self, name: JavaStr<'_>) -> Result<ClassRef, Caught> {
        if let Some((_, caught)) = self.failed_load.take_if(|(failed_load, _)| failed_load == name.0) {
            return Err(caught);
        }
        if let Some(method) = self.method {
            self.thread.emit(Event::VerifierNeeds { method, name });
        }
        self.thread.load_class_for(self.class, name).map_err(|thrown| self.thread.take_exception(thrown))
    }

    fn superclass(&mut self, class: &ClassRef) -> Result<Option<ClassRef>, Caught> {
        Ok(class.superclass())
    }

    fn interfaces(&mut self, class: &ClassRef) -> Result<Vec<ClassRef>, Caught> {
        Ok(class.interfaces().to_vec())
    }

    fn file<'a>(&'a self, class: &'a ClassRef) -> &'a ClassFile {
        class.own_file()
    }

    fn shares_package(&self, class: &ClassRef) -> bool {
        self.class.shares_package(class)
    }

    fn release(&self) -> u16 {
        self.thread.runtime().config.release
    }

    fn begin_method(&mut self, index: usize) {
        self.method = self.class.method_at(index);
    }

    fn is_hidden(&self) -> bool {
        self.class.is_hidden()
    }
}

impl Thread {
    /// Verifies every method of a loaded class, whatever the settings, and gives the first failure of each that has
    /// one. It neither links the class nor leaves an exception pending.
    pub fn verification_failures(&mut self, class: ClassRef) -> Vec<Failure<Caught>> {
        ijen_verifier::failures(
            class.own_file(),
            &mut LoaderHierarchy { thread: self, class, method: None, failed_load: None },
        )
    }

    pub(super) fn verify(&mut self, class: ClassRef) -> Result<(), Thrown> {
        let runtime = self.runtime();
        let is_wanted = match runtime.config.verification {
            Verification::None => false,
            // Before release 25, HotSpot trusts what an agent makes of the boot loader's classes, and agents may rely
            // on that.
            Verification::Remote if class.transformation().is_some() && runtime.config.release >= 25 => true,
            Verification::Remote => !class.loader().is_boot() && !class.is_trusted(),
            Verification::All => true,
        };
        if is_wanted {
            self.verify_file(class, class.own_file(), RecordKind::Verification.key_of(&class))
        } else {
            Ok(())
        }
    }

    /// Verifies a redefinition. An agent's class file is untrusted, whichever loader the class has.
    pub(super) fn verify_new_version(&mut self, class: ClassRef, file: &ClassFile) -> Result<(), Thrown> {
        if self.runtime().config.verification == Verification::None {
            Ok(())
        } else {
            self.verify_file(class, file, None)
        }
    }

    fn verify_file(&mut self, class: ClassRef, file: &ClassFile, key: Option<Key>) -> Result<(), Thrown> {
        if class.is_unchecked() {
            return Ok(());
        }
        let runtime = self.runtime();
        let mut hierarchy = LoaderHierarchy { thread: self, class, method: None, failed_load: None };
        if let Some(mut record) = key.and_then(|key| runtime.find_record(key)) {
            match dependencies_hold(&mut hierarchy, record.bytes()) {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(failed_load) => hierarchy.failed_load = Some(failed_load),
            }
        }
        let mut recorder = DependencyRecorder::new(&mut hierarchy, key.is_some());
        let Err(failure) = ijen_verifier::verify(file, &mut recorder) else {
            if let Some(dependencies) = recorder.finish() {
                runtime.add_record(key, |out| out.bytes(dependencies.as_bytes()));
            }
            return Ok(());
        };
        let method = failure.fault().map_or(hierarchy.method, |fault| class.method_at(fault.method));
        let thrown = match &failure {
            Failure::Hierarchy(caught) => self.rethrow(caught.clone()),
            Failure::Fault(fault) => match fault.java_error() {
                JavaError::Verify => self.throw(Exception::VerifyError, fault),
                JavaError::ClassFormat => self.throw(Exception::ClassFormatError, fault),
            },
        };
        let Some(method) = method else { return Err(thrown) };
        Err(self.blame(thrown, Fault::Verification { method, violation: failure.fault() }))
    }
}
