//! Making and reading the library's objects.

use std::fmt::Display;

use ijen_binding::KnownMethod;
use ijen_runtime::{Handle, Thread, Thrown};

pub(crate) fn string_of(t: &Thread, string: Handle) -> String {
    t.text(t.obj(string)).to_string()
}

/// The elements of a `String[]` that are not null.
pub(crate) fn strings_of(t: &Thread, array: Handle) -> Vec<String> {
    let array = t.obj(array);
    (0..array.len()).filter_map(|index| Some(t.text(array.ref_element(index)?).to_string())).collect()
}

pub(crate) fn new_strings(t: &mut Thread, texts: Vec<&str>) -> Result<Handle, Thrown> {
    let string = t.string_class()?;
    t.new_object_array(string, texts, |t, text| t.new_string(text).map(Some))
}

/// Throws what a constructor makes of a message.
pub(crate) fn throw_new(t: &mut Thread, constructor: &KnownMethod, message: impl Display) -> Thrown {
    let made = t.new_string(&*message.to_string()).and_then(|message| constructor.construct(t, &[message.into()]));
    made.map_or_else(|thrown| thrown, |exception| t.throw_object(t.obj(exception)))
}

pub(crate) fn throw_io(t: &mut Thread, message: impl Display) -> Thrown {
    static NEW: KnownMethod = KnownMethod::new("java/io/IOException", "<init>", "(Ljava/lang/String;)V");
    throw_new(t, &NEW, message)
}

/// Makes a module of the JDK available, also if the program's modules do not need it.
pub(crate) fn load_module(t: &mut Thread, name: &str) -> Result<(), Thrown> {
    static LOAD_MODULE: KnownMethod =
        KnownMethod::new("jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");
    let name = t.new_string(name)?;
    LOAD_MODULE.call(t, &[name.into()]).map(drop)
}

/// The value that a system property was given at the start, or an empty text.
pub(crate) fn initial_property(key: &str) -> String {
    let given = ijen_binding::vm_options().properties.iter().rfind(|(own, _)| own == key);
    given.map(|(_, value)| value.to_string_lossy().into_owned()).unwrap_or_default()
}
