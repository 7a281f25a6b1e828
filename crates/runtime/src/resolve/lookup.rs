//! Resolving a reference to a field or a method (JVMS §5.4.3.2 to §5.4.3.4).

use ijen_classfile::FieldType;

use crate::{ClassRef, Exception, Fault, FieldRef, Member, MethodRef, Thread, Thrown};

impl Thread {
    /// Resolves a field on behalf of `from`; with `None`, there is no access control and no loader constraint.
    pub fn resolve_field(&mut self, from: Option<ClassRef>, member: Member<'_>) -> Result<FieldRef, Thrown> {
        let Member { class, name, descriptor } = member;
        let Some(field) = class.find_field(name, descriptor) else {
            let message = match FieldType::parse(descriptor).filter(|_| self.runtime().config.release >= 21) {
                Some(kind) => format!("Class {class} does not have member field '{kind} {name}'"),
                None => name.to_string(),
            };
            let thrown = self.throw(Exception::NoSuchFieldError, message);
            return Err(self.blame(thrown, Fault::Member(member)));
        };
        if let Some(from) = from {
            self.check_field_access(from, class, field)?;
            self.constrain_field(from, field)?;
        }
        Ok(field)
    }

    /// Resolves a method, of an interface or else of a class, on behalf of `from`; see [`Thread::resolve_field`].
    pub fn resolve_method(
        &mut self,
        from: Option<ClassRef>,
        member: Member<'_>,
        in_interface: bool,
    ) -> Result<MethodRef, Thrown> {
        let Member { class, name, descriptor } = member;
        if class.is_interface() != in_interface {
            let (found, expected) = if in_interface { ("class", "interface") } else { ("interface", "class") };
            let message = format!("Found {found} {class}, but {expected} was expected");
            return Err(self.throw(Exception::IncompatibleClassChangeError, message));
        }
        let Some(method) = class.find_method(name, descriptor) else {
            let thrown = self.throw(Exception::NoSuchMethodError, format_args!("'{}'", member.signature()));
            return Err(self.blame(thrown, Fault::Member(member)));
        };
        if let Some(from) = from {
            self.check_method_access(from, class, method)?;
            self.constrain_method(from, method, method)?;
        }
        Ok(method)
    }
}
