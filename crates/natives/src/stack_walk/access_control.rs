//! The protection domains on the stack, which `AccessController` asks for before Java 24.

use std::ops::ControlFlow;

use ijen_binding::{Bindings, KnownClass, KnownField, Reference, natives, nothing_to_do};
use ijen_runtime::{ClassRef, Handle, Thread, ThreadRoot, Thrown};

use crate::loaders;
use crate::threads::THREAD;

pub(super) const ACCESS_CONTROLLER: Bindings = Bindings {
    class: "java/security/AccessController",
    natives: natives![
        "getProtectionDomain" => protection_domain,
        "ensureMaterializedForStackWalk" => nothing_to_do,
        "getStackAccessControlContext" => stack_context,
        "getInheritedAccessControlContext" => inherited_context,
    ],
    intrinsics: &[],
};

fn protection_domain(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    Ok(loaders::protection_domain(t, class))
}

fn inherited_context(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    static INHERITED: KnownField<Reference> = KnownField::new(THREAD, "inheritedAccessControlContext");
    Ok(t.own(ThreadRoot::Current).and_then(|thread| INHERITED.get(t, thread)).map(|context| t.root(context)))
}

/// The domains down to the nearest `doPrivileged`; null if that is the system's own and there are none.
fn stack_context(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    const CONTEXT: &str = "java/security/AccessControlContext";
    static CONTEXT_CLASS: KnownClass = KnownClass::new(CONTEXT);
    static DOMAIN_CLASS: KnownClass = KnownClass::new("java/security/ProtectionDomain");
    static DOMAINS: KnownField<Reference> = KnownField::new(CONTEXT, "context");
    static PRIVILEGED_CONTEXT: KnownField<Reference> = KnownField::new(CONTEXT, "privilegedContext");
    static IS_PRIVILEGED: KnownField<bool> = KnownField::new(CONTEXT, "isPrivileged");
    static IS_AUTHORIZED: KnownField<bool> = KnownField::new(CONTEXT, "isAuthorized");

    let mut domains: Vec<Handle> = Vec::new();
    let mut add = |class| {
        // A `DomainCombiner` sees this list, in which HotSpot merges only neighbours.
        let is_new = |&domain: &Handle| domains.last().is_none_or(|&last| t.obj(last) != t.obj(domain));
        if let Some(domain) = loaders::protection_domain(t, class).filter(is_new) {
            domains.push(domain);
        }
    };
    let privileged = t.walk(|frame| {
        let class = frame.method.class();
        let is_controller = class.loader().is_boot() && class.name() == ACCESS_CONTROLLER.class;
        if !is_controller || frame.method.name() != "executePrivileged" {
            add(class);
            return ControlFlow::Continue(());
        }
        // Its parameters are the action, a context and the caller.
        // SAFETY: both are references, which the method never assigns.
        let [context, caller] = [1, 2].map(|index| unsafe { frame.args?.obj(t, index) });
        if let Some(caller) = caller.and_then(|caller| t.mirrored(caller)) {
            add(caller);
        }
        ControlFlow::Break(context.map(|context| t.root(context)))
    });
    if domains.is_empty() && privileged == Some(None) {
        return Ok(None);
    }
    let context = CONTEXT_CLASS.allocate(t)?;
    if !domains.is_empty() {
        let class = DOMAIN_CLASS.load(t)?;
        let domains = t.new_object_array(class, domains, |_, domain| Ok(Some(domain)))?;
        DOMAINS.store(t, context, domains);
    }
    PRIVILEGED_CONTEXT.store(t, context, privileged.flatten());
    IS_PRIVILEGED.set(t, t.obj(context), privileged.is_some());
    IS_AUTHORIZED.set(t, t.obj(context), true);
    Ok(Some(context))
}
