//! The system properties that the VM supplies; `libjava` adds those of the platform.

use std::ffi::OsString;

use ijen_binding::{Bindings, jdk, natives};
use ijen_runtime::{Handle, Thread, Thrown};

use crate::home;
use crate::settings::settings;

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
        "/usr/java/packages/lib:/usr/lib/{system}/jni:/lib/{system}:/usr/lib/{system}:\
         /usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib"
    )
}

/// The VM's properties, as a `String[]` of alternating keys and values.
fn vm_properties(t: &mut Thread) -> Result<Handle, Thrown> {
    let properties = ijen_jvmti::with_agents_properties(all());
    ijen_jni::platform_strings(t, properties.iter().flat_map(|(key, value)| [key.as_os_str(), value]).collect())
}

/// The VM's properties. A later one replaces an earlier one.
pub(super) fn all() -> Vec<(OsString, OsString)> {
    let jdk = jdk();
    let settings = &settings();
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
        ("java.home", home::published().map_or(&jdk.home, |home| &home.path).into()),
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
    defaults.chain(boot_path).chain(given).map(|[key, value]| (key.to_owned(), value.to_owned())).collect()
}
