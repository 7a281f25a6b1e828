//! Filling `StackTraceElement`s.

use ijen_binding::{Bindings, KnownClass, KnownField, Reference, natives};
use ijen_runtime::{Handle, Text, Thread, Thrown};

use super::trace::{Location, Trace};
use super::walker;

const NAME: &str = "java/lang/StackTraceElement";

pub(super) const STACK_TRACE_ELEMENT: Bindings =
    Bindings { class: NAME, natives: natives!["initStackTraceElement" => fill_from_frame_info], intrinsics: &[] };

pub(super) static CLASS: KnownClass = KnownClass::new(NAME);

const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

fn fill_from_frame_info(t: &mut Thread, element: Handle, info: Handle) -> Result<(), Thrown> {
    walker::location_of(t, info).and_then(|location| fill_trace_element(t, element, location))
}

/// Makes the `StackTraceElement[]` for a trace.
pub fn new_trace_elements(t: &mut Thread, trace: &Trace) -> Result<Handle, Thrown> {
    let class = CLASS.initialize(t)?;
    t.new_object_array(class, trace.unpack_locations(t), |t, location| {
        let element = t.allocate_object(class)?;
        fill_trace_element(t, element, location).map(|()| Some(element))
    })
}

/// Fills a `StackTraceElement` for one frame.
pub(crate) fn fill_trace_element(t: &mut Thread, element: Handle, location: Location) -> Result<(), Thrown> {
    static MIRROR: KnownField<Reference> = KnownField::new(NAME, "declaringClassObject");
    static LOADER: KnownField<Reference> = KnownField::new(NAME, "classLoaderName");
    static MODULE: KnownField<Reference> = KnownField::new(NAME, "moduleName");
    static VERSION: KnownField<Reference> = KnownField::new(NAME, "moduleVersion");
    static CLASS_NAME: KnownField<Reference> = KnownField::new(NAME, "declaringClass");
    static METHOD: KnownField<Reference> = KnownField::new(NAME, "methodName");
    static FILE: KnownField<Reference> = KnownField::new(NAME, "fileName");
    static LINE: KnownField<i32> = KnownField::new(NAME, "lineNumber");
    static NAME_OF_LOADER: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "name");

    let method = location.method;
    let class = location.method.class();
    let object = t.obj(element);
    MIRROR.set(t, object, Some(t.mirror(class)));
    LOADER.set(t, object, class.loader().object(t).and_then(|loader| NAME_OF_LOADER.get(t, loader)));
    LINE.set(t, object, if method.is_native() { NATIVE_LINE } else { location.line().map_or(UNKNOWN_LINE, i32::from) });

    let runtime = t.runtime();
    let class_name = class.to_string();
    let class_version = method.version();
    let [module, version] = {
        let id = runtime.module_of(class);
        let modules = runtime.modules().read();
        [modules.get(id).name(), modules.get(id).version()].map(|text| text.map(str::to_owned))
    };
    let texts = [
        (&MODULE, module.as_deref().map(Text::from)),
        (&VERSION, version.as_deref().map(Text::from)),
        (&CLASS_NAME, Some(class_name.as_str().into())),
        (&METHOD, Some(method.name().into())),
        (&FILE, class_version.file().and_then(|file| file.source_file()).map(Text::from)),
    ];
    for (field, text) in texts {
        let string = text.map(|text| t.intern(text)).transpose()?;
        field.store(t, element, string);
    }
    Ok(())
}
