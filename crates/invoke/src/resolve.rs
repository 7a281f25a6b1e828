//! The member behind a direct method handle (JVMS §5.4.3.5).

use ijen_classfile::{MethodFlags, RefKind};
use ijen_runtime::{CallKind, CallTarget, ClassRef, Exception, FieldRef, Member, MethodRef, Thread, Thrown};

/// A member, and the kind of reference that really reaches it.
#[derive(Clone, Copy)]
pub(crate) enum Resolved {
    Field {
        field: FieldRef,
        kind: RefKind,
    },
    /// `class` declares the method, or inherits it from an interface.
    Method {
        method: MethodRef,
        class: ClassRef,
        kind: RefKind,
    },
}

/// The kind of reference by which a method is dispatched when it is called through its own class.
pub(crate) fn dispatch_kind(method: MethodRef) -> RefKind {
    if method.is_static() {
        RefKind::InvokeStatic
    } else if method.table_slot().is_none() || method.flags().intersects(MethodFlags::PRIVATE | MethodFlags::FINAL) {
        RefKind::InvokeSpecial
    } else if method.class().is_interface() {
        RefKind::InvokeInterface
    } else {
        RefKind::InvokeVirtual
    }
}

/// Resolves a member as the instruction that `kind` stands for would, in code of `caller`.
pub(crate) fn resolve_member(
    t: &mut Thread,
    caller: Option<ClassRef>,
    kind: RefKind,
    mut member: Member<'_>,
) -> Result<Resolved, Thrown> {
    if member.class.is_array() {
        member.class = t.core().object;
    }
    t.link(member.class)?;
    let call = match kind {
        RefKind::InvokeStatic => CallKind::Static,
        RefKind::InvokeSpecial | RefKind::NewInvokeSpecial => CallKind::Special,
        RefKind::InvokeVirtual => CallKind::Virtual,
        RefKind::InvokeInterface => CallKind::Interface,
        _ => return resolve_field(t, caller, kind, member),
    };
    let in_interface = call == CallKind::Interface || call != CallKind::Virtual && member.class.is_interface();
    let method = t.resolve_method(caller, member, in_interface)?;
    // `invoke` and its like have no code of their own: the library builds handles for them.
    let is_invoker = method.is_signature_polymorphic() && method.flags().contains(MethodFlags::PUBLIC);
    if is_invoker || method.name() == "<clinit>" {
        return Err(t.throw(Exception::NoSuchMethodError, "method resolution failed"));
    }
    let (method, kind) = match t.call_target(caller, member.class, method, call)? {
        CallTarget::Direct(selected) if call == CallKind::Special => (selected, RefKind::InvokeSpecial),
        _ => (method, dispatch_kind(method)),
    };
    Ok(if call == CallKind::Virtual && kind == RefKind::InvokeInterface {
        Resolved::Method { method, class: member.class, kind: RefKind::InvokeVirtual }
    } else {
        Resolved::Method { method, class: method.class(), kind }
    })
}

/// Resolves a field. The library checks the access to it, and whether it is static.
fn resolve_field(
    t: &mut Thread,
    caller: Option<ClassRef>,
    kind: RefKind,
    member: Member<'_>,
) -> Result<Resolved, Thrown> {
    let field = t.resolve_field(None, member)?;
    if let Some(caller) = caller {
        t.constrain_field(caller, field)?;
    }
    let kind = match (matches!(kind, RefKind::PutField | RefKind::PutStatic), field.is_static()) {
        (false, false) => RefKind::GetField,
        (false, true) => RefKind::GetStatic,
        (true, false) => RefKind::PutField,
        (true, true) => RefKind::PutStatic,
    };
    Ok(Resolved::Field { field, kind })
}
