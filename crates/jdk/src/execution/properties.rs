//! The system properties that the VM supplies; `libjava` adds those of the platform.

use std::borrow::Cow;

use ijen_runtime::{Handle, Thread, Thrown};

use super::state;
use crate::binding::{Bindings, natives};
use crate::state::jdk;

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
    let library_path = match std::env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty()) {
        Some(path) => format!("{}:{}", path.display(), library_folders()).into(),
        None => library_folders().into(),
    };
    let defaults: [(&str, Cow<str>); _] = [
        ("java.home", jdk.home.to_string_lossy()),
        ("sun.boot.library.path", format!("{}/lib", jdk.home.display()).into()),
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
    let settings = &state().settings;
    let boot_path = settings.boot_path.iter().map(|path| ["jdk.boot.class.path.append".into(), path.to_string_lossy()]);
    let given = settings.properties.iter().map(|(key, value)| [key.to_string_lossy(), value.to_string_lossy()]);
    let defaults = defaults.into_iter().map(|(key, value)| [key.into(), value]);
    new_strings(t, defaults.chain(boot_path).chain(given).flatten().collect())
}

pub(super) fn new_strings(t: &mut Thread, texts: Vec<Cow<'_, str>>) -> Result<Handle, Thrown> {
    let string = t.string_class()?;
    t.new_object_array(string, texts, |t, text| t.new_string(&*text).map(Some))
}
