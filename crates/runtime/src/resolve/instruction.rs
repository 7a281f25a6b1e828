//! What the field and call instructions check after resolution: their linking exceptions in JVMS §6.5.

use ijen_classfile::FieldFlags;

use crate::{ClassRef, DynamicCall, Exception, Fault, FieldRef, Member, MethodRef, Thread, Thrown};

/// How an instruction uses a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldAccess {
    /// `getstatic` or `putstatic`.
    pub is_static: bool,
    /// `putfield` or `putstatic`.
    pub writes: bool,
}

/// The instruction that makes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CallKind {
    Static,
    Special,
    Virtual,
    Interface,
}

/// The signature polymorphic methods that the engine itself carries out. None checks a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleIntrinsic {
    /// Calls the method behind the receiver's form with the same arguments.
    InvokeBasic,
    /// Calls the method that the last argument names with the others.
    LinkTo(CallKind),
}

/// What a call instruction runs.
#[derive(Clone, Copy)]
pub enum CallTarget {
    /// This method, whatever the receiver.
    Direct(MethodRef),
    /// The method that the receiver selects.
    Selected {
        /// The resolved method, which has a table slot.
        method: MethodRef,
        /// For `invokeinterface`, the interface that the receiver must implement.
        interface: Option<ClassRef>,
    },
    /// What the library has linked a signature polymorphic call to.
    Dynamic(DynamicCall),
    /// A step inside a method handle.
    Handle(HandleIntrinsic),
}

impl HandleIntrinsic {
    /// The intrinsic that a signature polymorphic method is, if any.
    pub fn of(method: MethodRef) -> Option<Self> {
        Some(match method.is_signature_polymorphic().then(|| method.name().as_bytes())? {
            b"invokeBasic" => Self::InvokeBasic,
            b"linkToStatic" => Self::LinkTo(CallKind::Static),
            b"linkToSpecial" => Self::LinkTo(CallKind::Special),
            b"linkToVirtual" => Self::LinkTo(CallKind::Virtual),
            b"linkToInterface" => Self::LinkTo(CallKind::Interface),
            _ => return None,
        })
    }
}

impl Thread {
    /// Links a field instruction of `user`, whose constant is at `index`. It initializes nothing.
    pub fn link_field(&mut self, user: MethodRef, index: u16, access: FieldAccess) -> Result<FieldRef, Thrown> {
        let from = user.class();
        let field = self.resolve_field_at(user.version(), index)?;
        let kind_name = if access.is_static { "static" } else { "non-static" };
        if field.is_static() != access.is_static {
            let message = format!("Expected {kind_name} field {}", self.field_as_named(user.version(), index)?);
            let thrown = self.throw(Exception::IncompatibleClassChangeError, message);
            return Err(self.blame(thrown, Fault::DeclaringClass(field.class())));
        }
        if access.writes && field.flags().contains(FieldFlags::FINAL) {
            let initializer = if access.is_static { "<clinit>" } else { "<init>" };
            let is_initializer = if access.is_static { user.name() == initializer } else { user.is_constructor() };
            let origin = if field.class() != from {
                format!("class ({from}) than the field's declaring class")
            } else if !is_initializer && user.version().own_file().version.major >= 53 {
                // Like HotSpot, for older classes any method of the class will do.
                format!("method ({}) than the initializer method {initializer} ", user.name())
            } else {
                return Ok(field);
            };
            let named = self.field_as_named(user.version(), index)?;
            let message = format!("Update to {kind_name} final field {named} attempted from a different {origin}");
            let thrown = self.throw(Exception::IllegalAccessError, message);
            return Err(self.blame(thrown, Fault::DeclaringClass(field.class())));
        }
        Ok(field)
    }

    /// A resolved field as messages give it: with the class that the reference names.
    fn field_as_named(&mut self, from: ClassRef, index: u16) -> Result<String, Thrown> {
        let reference = from.own_file().pool.member(index).expect("the field has been resolved");
        Ok(format!("{}.{}", self.resolve_class(from, reference.class.get())?, reference.name))
    }

    /// Links a call instruction of a method of `from`, whose constant is at `index`. It initializes nothing.
    pub fn link_call(&mut self, from: ClassRef, index: u16, kind: CallKind) -> Result<CallTarget, Thrown> {
        self.check_constant_kind(from, index, kind)?;
        let (class, method) = self.resolve_method_at(from, index)?;
        if method.is_signature_polymorphic() && method.is_static() == (kind == CallKind::Static) {
            return Ok(match HandleIntrinsic::of(method) {
                Some(intrinsic) => CallTarget::Handle(intrinsic),
                None => CallTarget::Dynamic(self.link_polymorphic(from, index)?),
            });
        }
        self.call_target(Some(from.original()), class, method, kind)
    }

    /// HotSpot has its own words for a static or special call through the wrong kind of constant.
    fn check_constant_kind(&mut self, from: ClassRef, index: u16, kind: CallKind) -> Result<(), Thrown> {
        if matches!(kind, CallKind::Virtual | CallKind::Interface) {
            return Ok(());
        }
        let (class, in_interface) = self.class_of_method(from, index)?;
        if class.is_interface() == in_interface {
            return Ok(());
        }
        let reference = from.own_file().pool.member(index).expect("it names a method");
        let member = Member { class, name: reference.name, descriptor: reference.descriptor };
        let constant = if in_interface { "Methodref" } else { "InterfaceMethodref" };
        let message = format!("Method '{}' must be {constant} constant", member.signature());
        Err(self.throw(Exception::IncompatibleClassChangeError, message))
    }

    /// What a call of `method`, resolved through `class` on behalf of `from`, runs.
    pub fn call_target(
        &mut self,
        from: Option<ClassRef>,
        class: ClassRef,
        method: MethodRef,
        kind: CallKind,
    ) -> Result<CallTarget, Thrown> {
        if method.is_constructor() && method.class() != class {
            let name = method.name();
            let descriptor = method.descriptor();
            let signature = crate::Signature { class: None, name, descriptor };
            let thrown =
                self.throw(Exception::NoSuchMethodError, format_args!("{class}: method '{signature}' not found"));
            return Err(self.blame(thrown, Fault::Member(Member { class, name, descriptor })));
        }
        let expected = match (kind, method.is_static()) {
            (CallKind::Static, true) => return Ok(CallTarget::Direct(method)),
            (CallKind::Special, false) => return self.select_special(from, class, method).map(CallTarget::Direct),
            (CallKind::Virtual, false)
                if method.table_slot().is_none() || method.flags().contains(ijen_classfile::MethodFlags::FINAL) =>
            {
                return Ok(CallTarget::Direct(method));
            }
            (CallKind::Virtual, false) => return Ok(CallTarget::Selected { method, interface: None }),
            (CallKind::Interface, false) => return Ok(CallTarget::Selected { method, interface: Some(class) }),
            (CallKind::Static, false) => "Expected static method",
            (CallKind::Virtual | CallKind::Special, true) => "Expecting non-static method",
            (CallKind::Interface, true) => "Expected instance not static method",
        };
        let thrown = self.throw(Exception::IncompatibleClassChangeError, format_args!("{expected} '{method}'"));
        Err(self.blame(thrown, Fault::DeclaringClass(method.class())))
    }
}
