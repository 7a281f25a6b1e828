//! Pointing `jlink` at the JDK's own files.
//!
//! Where a JDK has no `jmods`, `jlink` copies the files below `java.home` and checks their hashes. In a home of ijen's,
//! `bin` is not the JDK's, so the class that copies reads another property.

use ijen_binding::jdk;
use ijen_natives::system::set_property;
use ijen_runtime::{Definition, Thread, Transformation};

const COPIER: &str = "jdk/tools/jlink/internal/JRTArchive";
const JDK_PROPERTY: &str = "ijen.jdk.home";

/// A `CONSTANT_Utf8_info` (JVMS §4.4.7) of ASCII text.
fn constant(text: &str) -> Vec<u8> {
    [&[1][..], &(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

/// The changed class file, if this defines the class that copies.
pub(crate) fn redirect_jlink(t: &mut Thread, definition: &Definition<'_>) -> Option<Transformation> {
    if definition.name? != COPIER {
        return None;
    }
    let old = constant("java.home");
    let start = definition.bytes.windows(old.len()).position(|bytes| bytes == old)?;
    let release = jdk().home.join("release").canonicalize().ok()?;
    let folder = release.parent()?.as_os_str();
    let set = ijen_jni::platform_string(t, folder).and_then(|folder| set_property(t, JDK_PROPERTY, folder));
    set.map_err(|thrown| t.take_exception(thrown)).ok()?;
    let changed =
        [&definition.bytes[..start], &constant(JDK_PROPERTY), &definition.bytes[start + old.len()..]].concat();
    Some(Transformation { bytes: changed.clone().into(), base: changed.into(), agents: Vec::new() })
}
