//! Asking the security manager whether a protection domain may use a class's package, before Java 24.
//!
//! As on HotSpot, a domain is checked once for each class and initiating loader, and keeps what it has used before a
//! manager was installed. Managers rely on that: their own code must link without asking them again.

use std::sync::LazyLock;

use hashbrown::HashMap;
use ijen_binding::{KnownClass, KnownField, KnownMethod, Reference};
use ijen_loader::LoaderId;
use ijen_runtime::{ClassId, ClassRef, Context, Handle, LoaderRef, Requester, Thread, Thrown};
use parking_lot::Mutex;

use crate::objects::{self, mirror_handle};

pub(super) const PROTECTION_DOMAIN: &str = "java/security/ProtectionDomain";
const SYSTEM: &str = "java/lang/System";

static SYSTEM_CLASS: KnownClass = KnownClass::new(SYSTEM);

pub(crate) static DOMAIN_OF_CLASS: KnownField<Reference> = KnownField::new(objects::CLASS, "protectionDomain");
static GRANTS: LazyLock<Mutex<Grants>> = LazyLock::new(Mutex::default);

/// A passed check: a domain may use a class through a loader. The loader keeps the class alive, and so its id valid.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Grant {
    domain: u64,
    loader: LoaderId,
    class: ClassId,
}

/// The checks that have passed.
#[derive(Default)]
pub(super) struct Grants {
    /// Each grant, with the loader of the class that asked for it.
    passed: HashMap<Grant, LoaderId>,
    last_domain: u64,
}

impl Grants {
    /// A stable id for a protection domain, assigned at its first check, since its address can change.
    fn domain_id(&mut self, context: &Context, domain: Handle) -> u64 {
        static ID: KnownField<i64> = KnownField::new(PROTECTION_DOMAIN, "vmDomain");
        let domain = context.obj(domain);
        if ID.get(context, domain) == 0 {
            self.last_domain += 1;
            ID.set(context, domain, self.last_domain.cast_signed());
        }
        ID.get(context, domain).cast_unsigned()
    }

    /// Records a grant. Before the table grows, it drops the grants of loaders that have been collected.
    fn insert(&mut self, context: &Context, grant: Grant, asking: LoaderId) {
        if self.passed.len() == self.passed.capacity() {
            let is_live = |loader| context.loader(loader).is_some();
            self.passed.retain(|grant, asking| is_live(grant.loader) && is_live(*asking));
            self.passed.reserve(self.passed.len());
        }
        self.passed.insert(grant, asking);
    }
}

/// Whether a security manager is installed.
pub fn has_security_manager(context: &Context) -> bool {
    static MANAGER: KnownField<Reference> = KnownField::new(SYSTEM, "security");
    let Some(system) = SYSTEM_CLASS.if_loaded(context) else { return false };
    MANAGER.find(context).is_some() && MANAGER.get(context, context.mirror(system)).is_some()
}

/// Whether a security manager is installed, or still can be.
fn allows_security_manager(context: &Context) -> bool {
    const NEVER: i32 = 1;
    static ALLOWED: KnownField<i32> = KnownField::new(SYSTEM, "allowSecurityManager");
    let Some(system) = SYSTEM_CLASS.if_loaded(context) else { return false };
    ALLOWED.find(context).is_some() && ALLOWED.get(context, context.mirror(system)) != NEVER
}

/// Throws what the security manager throws if `requester` may not use `class`, which `loader` has found for it.
pub(crate) fn check_package_access(
    t: &mut Thread,
    requester: Requester,
    loader: LoaderRef,
    mut class: ClassRef,
) -> Result<(), Thrown> {
    if loader.is_boot() || !allows_security_manager(t) {
        return Ok(());
    }
    while let Some(component) = class.component() {
        class = component;
    }
    t.scope(|t| {
        let (domain, asking) = match requester {
            // What the VM generates for a call site names only what the site has resolved, and the VM's own helpers.
            Requester::Class(from) if from.is_hidden() && from.is_trusted() => (None, loader),
            Requester::Class(from) => (protection_domain(t, from.original()), from.loader()),
            Requester::Subclass { protection_domain } => (protection_domain, loader),
        };
        match domain {
            Some(domain) if !class.is_primitive() => check_domain(t, domain, asking.id(), loader, class),
            _ => Ok(()),
        }
    })
}

fn check_domain(
    t: &mut Thread,
    domain: Handle,
    asking: LoaderId,
    loader: LoaderRef,
    class: ClassRef,
) -> Result<(), Thrown> {
    static CHECK: KnownMethod =
        KnownMethod::new(super::LOADER, "checkPackageAccess", "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V");
    if protection_domain(t, class).is_some_and(|own| t.obj(own) == t.obj(domain)) {
        return Ok(());
    }
    let mut grants = GRANTS.lock();
    let grant = Grant { domain: grants.domain_id(t, domain), loader: loader.id(), class: class.id() };
    if grants.passed.contains_key(&grant) {
        return Ok(());
    }
    if has_security_manager(t) {
        drop(grants);
        let object = loader.object(t).map(|object| t.root(object));
        CHECK.call(t, &[object.into(), mirror_handle(t, class).into(), domain.into()])?;
        grants = GRANTS.lock();
    }
    grants.insert(t, grant, asking);
    Ok(())
}

/// The protection domain of a class.
pub fn protection_domain(context: &Context, class: ClassRef) -> Option<Handle> {
    DOMAIN_OF_CLASS.get(context, context.mirror(class)).map(|domain| context.root(domain))
}
