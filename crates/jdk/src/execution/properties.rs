//! The system properties that the VM supplies; `libjava` adds those of the platform.

use std::ffi::{OsStr, OsString};

use ijen_runtime::{Handle, Thread, Thrown};

use super::{java_home, state};
use crate::binding::{Bindings, natives};
use crate::jni;
use crate::known::{KnownClass, KnownField, KnownMethod, Reference};
use crate::state::jdk;

const BOOT_LIBRARY_PATH: &str = "sun.boot.library.path";

pub(super) const RAW_PROPERTIES: Bindings = Bindings {
    class: "jdk/internal/util/SystemProps$Raw",
    natives: natives!["vmProperties" => vm_properties],
    intrinsics: &[],
};

/// Where Linux distributions put native libraries.
fn library_folders() -> String {
    let system = format!("{}-linux-gnu", std::env::consts::ARCH);
    format!(
        "/usr/java/packages/lib:/usr/lib/{system}/jni:/lib/{system}:/usr/lib/{system}:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib"
    )
}

/// Keys and values in turn.
fn vm_properties(t: &mut Thread) -> Result<Handle, Thrown> {
    let jdk = jdk();
    let settings = &state().settings;
    let mut library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    if !library_path.is_empty() {
        library_path.push(":");
    }
    library_path.push(library_folders());
    // The JDK's libraries stay first, whatever else is given.
    let mut boot_libraries = jdk.home.join("lib").into_os_string();
    for (_, folders) in settings.properties.iter().filter(|(key, _)| key == BOOT_LIBRARY_PATH) {
        boot_libraries.extend([":".as_ref(), folders.as_os_str()]);
    }
    let defaults: [(&str, OsString); _] = [
        ("java.home", java_home::published().map_or(&jdk.home, |home| &home.path).into()),
        (BOOT_LIBRARY_PATH, boot_libraries),
        ("java.library.path", library_path),
        ("java.class.path", "".into()),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", jdk.release.to_string().into()),
        ("java.vm.name", "ijen 64-Bit VM".into()),
        ("java.vm.vendor", "ijen".into()),
        ("java.vm.version", env!("CARGO_PKG_VERSION").into()),
        ("java.vm.info", "interpreted mode".into()),
        ("jdk.debug", "release".into()),
    ];
    let defaults = defaults.iter().map(|(key, value)| [key.as_ref(), value.as_os_str()]);
    let boot_path = settings.boot_path.iter().map(|path| ["jdk.boot.class.path.append".as_ref(), path.as_os_str()]);
    let given = settings.properties.iter().filter(|(key, _)| key != BOOT_LIBRARY_PATH);
    let given = given.map(|(key, value)| [key.as_os_str(), value]);
    platform_strings(t, defaults.chain(boot_path).chain(given).flatten().collect())
}

pub(super) fn platform_strings(t: &mut Thread, texts: Vec<&OsStr>) -> Result<Handle, Thrown> {
    let string = t.string_class()?;
    t.new_object_array(string, texts, |t, text| jni::platform_string(t, text).map(Some))
}

/// Sets a property once the first phase of boot has ended. No security manager is asked.
pub(super) fn set_property(t: &mut Thread, key: &str, value: Handle) -> Result<(), Thrown> {
    static SYSTEM: KnownClass = KnownClass::new("java/lang/System");
    static PROPERTIES: KnownField<Reference> = KnownField::new("java/lang/System", "props");
    static PUT: KnownMethod =
        KnownMethod::new("java/util/Properties", "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    let system = SYSTEM.load(t)?;
    let properties = PROPERTIES.load(t, t.root(t.mirror(system)));
    let key = t.new_string(key)?;
    PUT.call(t, &[properties.into(), key.into(), value.into()]).map(drop)
}
