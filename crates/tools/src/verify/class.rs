//! Verifying one class of a target, and telling its own faults from those of the classes that it needs.

use std::sync::Arc;

use hashbrown::HashMap;
use ijen_classfile::{ClassFile, JavaStr};
use ijen_loader::{Builtin, Delegation, Memory, Subfolder};
use ijen_runtime::{ClassRef, Exception, LoaderRef, Thread, Uncaught};
use ijen_verifier::Failure;
use parking_lot::Mutex;

use super::{Fault, Target, Unjudged};
use crate::disassemble;
use crate::offline::{OfflineVm, missing_class, try_catch, uncaught};

const LINES_BEFORE: usize = 5;
const LINES_AFTER: usize = 2;

/// The result for one class.
pub enum Outcome {
    Verified,
    Faulty(Vec<Fault>),
    Unjudged(Unjudged),
}

/// Verifies the classes of one target.
pub struct TargetVerifier<'a> {
    vm: &'a OfflineVm,
    target: &'a Target,
    /// Loaders for classes that the application loader would not take from the target, by their root folder.
    loaders: Mutex<HashMap<Vec<u8>, LoaderRef>>,
}

impl<'a> TargetVerifier<'a> {
    pub fn new(vm: &'a OfflineVm, target: &'a Target) -> Self {
        Self { vm, target, loaders: Mutex::default() }
    }

    pub fn check(&self, t: &mut Thread, stored_name: &[u8]) -> Outcome {
        let name = JavaStr(stored_name);
        let class = match try_catch(t, |t| t.load_class(self.vm.app(), name)) {
            Ok(class) if class.source() == Some(&self.target.origin) => Ok(class),
            _ => self.load_from_target(t, name),
        };
        class.map_or_else(|outcome| outcome, |class| self.verify(t, class))
    }

    /// Loads a class that is shadowed, lies below a folder such as `WEB-INF/classes`, or is stored under another name for
    /// a loader of the program's own. On failure, it decides whether the class itself or a supertype is at fault.
    fn load_from_target(&self, t: &mut Thread, stored_name: JavaStr<'_>) -> Result<ClassRef, Outcome> {
        let faulty = |error, message| Outcome::Faulty(vec![self.fault(stored_name, error, message)]);
        let unreadable = |message| faulty(Exception::ClassFormatError.class_name(), message);
        let found = self.target.source.find(&stored_name).map_err(|error| unreadable(error.to_string()))?;
        let found = found.ok_or_else(|| unreadable("the file has gone".to_owned()))?;
        let file = self.vm.settings.parse(found.bytes.clone());
        let file = file.map_err(|error| faulty(error.java_error().class_name(), error.message(stored_name)))?;

        let root = stored_name.strip_suffix(&*file.name()).and_then(|prefix| prefix.strip_suffix(b"/"));
        let name = file.name();
        let is_visible = name == stored_name
            && matches!(self.vm.builtin().find(Builtin::App, &name), Ok(Some((_, it))) if it.origin == found.origin);
        if name.starts_with(b"java/") && found.module.is_none() {
            let message = Some("only the JDK may define a class in java.*".to_owned());
            return Err(self.unjudged(name, &Uncaught::new(Exception::SecurityException, message)));
        }
        let loader = if is_visible {
            Ok(self.vm.app())
        } else if root.is_some() || name == stored_name {
            self.own_loader(t, root.unwrap_or_default())
        } else {
            let alone = Memory::new(&self.target.origin).with(&name, found.bytes);
            self.vm.add_loader(t, &self.target.origin, Delegation::ChildFirst, Arc::new(alone))
        };
        let loader = loader.map_err(|error| self.unjudged(name, &error))?;
        let error = match try_catch(t, |t| t.load_class(loader, name)) {
            Ok(class) => return Ok(class),
            Err(error) => error,
        };
        let mut supertypes = file.interface_names().chain(file.super_name());
        let is_inherited = error.kind != Exception::ClassCircularityError
            && supertypes.any(|supertype| try_catch(t, |t| t.load_class(loader, supertype)).is_err());
        Err(if is_inherited {
            self.unjudged(name, &error)
        } else {
            faulty(error.kind.class_name(), error.message.unwrap_or_default())
        })
    }

    fn own_loader(&self, t: &mut Thread, root: &[u8]) -> Result<LoaderRef, Uncaught> {
        if let Some(loader) = self.loaders.lock().get(root) {
            return Ok(*loader);
        }
        let whole = self.target.source.clone();
        let source = if root.is_empty() { whole } else { Arc::new(Subfolder::new(whole, root)) };
        let loader = self.vm.add_loader(t, &self.target.origin, Delegation::ChildFirst, source)?;
        Ok(*self.loaders.lock().entry_ref(root).or_insert(loader))
    }

    fn verify(&self, t: &mut Thread, class: ClassRef) -> Outcome {
        let mut faults = Vec::new();
        let mut load_error = None;
        for failure in t.verification_failures(class) {
            match failure {
                Failure::Fault(fault) => faults.extend(class.file().map(|file| self.code_fault(file, *fault))),
                Failure::Hierarchy(exception) => _ = load_error.get_or_insert(uncaught(exception)),
            }
        }
        match load_error {
            _ if !faults.is_empty() => Outcome::Faulty(faults),
            Some(error) => self.unjudged(class.name(), &error),
            None => Outcome::Verified,
        }
    }

    fn fault(&self, class: JavaStr<'_>, error: &str, message: String) -> Fault {
        let class = class.dotted();
        let source = self.target.origin.clone();
        Fault { class, source, error: error.replace('/', "."), message, ..Fault::default() }
    }

    fn code_fault(&self, file: &ClassFile, fault: ijen_verifier::Fault) -> Fault {
        let general = self.fault(file.name(), fault.java_error().class_name(), fault.headline());
        let offset = fault.bci.map(|bci| bci.0);
        let code = file.code(&file.methods[fault.method]).zip(offset).map(|(code, offset)| {
            let lines = disassemble::instructions(file, &code);
            let end = lines.partition_point(|line| line.offset <= offset);
            lines[end.saturating_sub(LINES_BEFORE + 1)..lines.len().min(end + LINES_AFTER)].to_vec()
        });
        let (locals, stack) = fault.frame.map(|frame| (frame.locals, frame.stack)).unzip();
        Fault {
            method: Some(fault.method_name + &fault.method_descriptor),
            offset,
            reason: Some(fault.reason),
            expected: fault.expected,
            found: fault.found,
            locals,
            stack,
            code: code.unwrap_or_default(),
            ..general
        }
    }

    fn unjudged(&self, class: JavaStr<'_>, error: &Uncaught) -> Outcome {
        Outcome::Unjudged(Unjudged {
            class: class.dotted(),
            source: self.target.origin.clone(),
            missing: missing_class(error).map(JavaStr::dotted),
            reason: error.to_string(),
        })
    }
}
