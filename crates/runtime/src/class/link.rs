//! Checking a class against its supertypes, and linking it (JVMS §5.3.5, §5.4).

use ijen_classfile::{ClassFlags, Constant, JavaStr, MethodFlags};

use crate::{ClassRef, ClassState, FieldRef};
use crate::{Event, Exception, Fault, Linked, Thread, Thrown, Value};

impl Thread {
    /// The checks of JVMS §5.3.5 steps 3 and 4 that need the class itself.
    pub(super) fn check_supertypes(&mut self, class: ClassRef) -> Result<(), Thrown> {
        for &supertype in class.superclass().iter().chain(class.interfaces()) {
            let fault = Fault::Supertype(supertype);
            self.check_permitted(class, supertype).map_err(|thrown| self.blame(thrown, fault))?;
            self.check_supertype_access(class, supertype).map_err(|thrown| self.blame(thrown, fault))?;
        }
        self.check_final_methods(class)
    }

    fn check_permitted(&mut self, class: ClassRef, supertype: ClassRef) -> Result<(), Thrown> {
        let Some(mut permitted) = supertype.own_file().permitted_subclasses() else { return Ok(()) };
        let runtime = self.runtime();
        let reason = if runtime.module_of(class) != runtime.module_of(supertype) {
            let describe = |class: ClassRef| {
                let module = self.module_name(class).unwrap_or_else(|| "unnamed module".to_owned());
                format!("{class} is in module '{module}' with loader {}", class.loader())
            };
            format!("Failed same module check: subclass {}, and sealed class {}", describe(class), describe(supertype))
        } else if !class.flags().contains(ClassFlags::PUBLIC) && !class.shares_package(&supertype) {
            let describe = |class: ClassRef| {
                let package = if class.package().is_empty() { "unnamed".into() } else { JavaStr(class.package()) };
                format!("{class} is in package '{package}' with classloader {}", class.loader())
            };
            let own = describe(class);
            let other = describe(supertype);
            format!("Failed same package check: non-public subclass {own}, and sealed class {other}")
        } else if !permitted.any(|it| supertype.own_file().pool.class_name(it) == class.name()) {
            format!("Failed listed permitted subclass check: class {class} is not a permitted subclass of {supertype}")
        } else {
            return Ok(());
        };
        let relation = match (supertype.is_interface(), class.is_interface()) {
            (true, true) => "extend sealed interface",
            (true, false) => "implement sealed interface",
            (false, _) => "inherit from sealed class",
        };
        let message =
            if runtime.config.release < 25 { format!("class {class} cannot {relation} {supertype}") } else { reason };
        Err(self.throw(Exception::IncompatibleClassChangeError, message))
    }

    fn check_final_methods(&mut self, class: ClassRef) -> Result<(), Thrown> {
        let unrelated = MethodFlags::STATIC | MethodFlags::PRIVATE;
        for superclass in class.superclasses().skip(1) {
            for final_method in
                superclass.methods().filter(|it| it.flags() & (unrelated | MethodFlags::FINAL) == MethodFlags::FINAL)
            {
                let name = final_method.name();
                let descriptor = final_method.descriptor();
                let visible = final_method.flags().intersects(MethodFlags::PUBLIC | MethodFlags::PROTECTED)
                    || class.shares_package(&superclass);
                if visible
                    && class.declared_method(name, descriptor).is_some_and(|own| !own.flags().intersects(unrelated))
                {
                    let message = format!("class {class} overrides final method {superclass}.{name}{descriptor}");
                    return Err(self.throw(Exception::IncompatibleClassChangeError, message));
                }
            }
        }
        Ok(())
    }

    /// Verifies and prepares a class, after its supertypes. Threads that race each do the checks.
    pub fn link(&mut self, class: ClassRef) -> Result<(), Thrown> {
        if class.state() != ClassState::Loaded {
            return Ok(());
        }
        // The verifier takes a class's own name to mean that class, which is false of a rejected duplicate.
        if self.runtime().is_standalone
            && !class.is_published()
            && class.loader().find_loaded(class.name()) != Some(class)
        {
            return Err(
                self.throw(Exception::LinkageError, format_args!("the definition of {class} has not succeeded"))
            );
        }
        self.check_native_stack()?;
        for supertype in class.superclass().iter().chain(class.interfaces()) {
            self.link(*supertype)?;
        }
        self.emit(Event::Linking(class));
        self.scope(|t| {
            t.verify(class)?;
            t.constrain_overrides(class)?;
            t.prepare(class)
        })
    }

    /// Preparation (JVMS §5.4.2). Static fields start as zero with the mirror; this sets those with a `ConstantValue`
    /// (JVMS §4.7.2).
    fn prepare(&mut self, class: ClassRef) -> Result<(), Thrown> {
        let mut constants = Vec::new();
        for field in class.fields().filter(|field| field.is_static()) {
            constants.extend(self.constant_value(field)?.map(|value| (field, value)));
        }
        let runtime = self.runtime();
        let mut announcing = runtime.initialization.0.lock();
        if class.state() == ClassState::Loaded {
            for (field, value) in constants {
                // SAFETY: the mirror has the field, and format checking has matched the constant to its type (JVMS §4.7.2).
                unsafe { value.store(self, self.mirror(class), field.offset(), field.kind()) };
            }
            class.linkage().set_state(ClassState::Linked);
            announcing.push((class, self.id()));
            drop(announcing);
            self.emit(Event::Linked(class));
            self.announce(crate::Notice::Prepared(class));
            runtime.initialization.0.lock().retain(|&(other, _)| other != class);
            runtime.initialization.1.notify_all();
        }
        Ok(())
    }

    pub(super) fn constant_value(&mut self, field: FieldRef) -> Result<Option<Value>, Thrown> {
        Ok(match field.holder().own_file().constant_value(field.info()) {
            Some(Constant::Integer(value)) => Some(value.into()),
            Some(Constant::Long(value)) => Some(value.into()),
            Some(Constant::Float(value)) => Some(value.into()),
            Some(Constant::Double(value)) => Some(value.into()),
            Some(Constant::String(text)) => Some(self.intern(text)?.into()),
            _ => None,
        })
    }
}
