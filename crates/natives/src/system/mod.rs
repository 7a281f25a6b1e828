//! What the library asks about the VM and the machine.

mod machine;
mod services;

use ijen_binding::{Bindings, KnownClass, KnownField, KnownMethod, Reference};
use ijen_runtime::{Handle, Thread, Thrown};

pub use self::machine::{available_processors, processor_count};

pub(crate) const BINDINGS: &[Bindings] = &[machine::RUNTIME, services::CDS, services::PREVIEW_FEATURES, services::VM];

/// Sets a property once the first phase of boot has ended. No security manager is asked.
pub fn set_property(t: &mut Thread, key: &str, value: Handle) -> Result<(), Thrown> {
    static SYSTEM: KnownClass = KnownClass::new("java/lang/System");
    static PROPERTIES: KnownField<Reference> = KnownField::new("java/lang/System", "props");
    static PUT: KnownMethod =
        KnownMethod::new("java/util/Properties", "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    let system = SYSTEM.load(t)?;
    let properties = PROPERTIES.load(t, t.root(t.mirror(system)));
    let key = t.new_string(key)?;
    PUT.call(t, &[properties.into(), key.into(), value.into()]).map(drop)
}
