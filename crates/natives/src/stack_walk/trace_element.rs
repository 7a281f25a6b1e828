//! Filling `StackTraceElement`s.

use ijen_binding::{Bindings, KnownClass, KnownField, Reference, natives};
use ijen_runtime::{Context, Handle, Obj, Thread, Thrown};

use super::trace::{Location, Trace};
use super::walker;
use crate::{modules, reflection};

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
    let module = modules::MODULE_OF_CLASS.get(t, t.mirror(class));
    MODULE.set(t, object, module.and_then(|module| modules::NAME.get(t, module)));
    VERSION.set(t, object, module.and_then(|module| version_of(t, module)));

    let name = reflection::name_of(t, class)?;
    CLASS_NAME.store(t, element, name);
    let name = t.intern(method.name())?;
    METHOD.store(t, element, name);
    let version = method.version();
    let file = version.file().and_then(|file| file.source_file()).map(|name| t.intern(name)).transpose()?;
    FILE.store(t, element, file);
    Ok(())
}

/// The text of a `Module`'s version, if it has one that could be parsed.
fn version_of<'t>(context: &Context, module: Obj<'t>) -> Option<Obj<'t>> {
    static DESCRIPTOR: KnownField<Reference> = KnownField::new("java/lang/Module", "descriptor");
    static VERSION: KnownField<Reference> = KnownField::new("java/lang/module/ModuleDescriptor", "version");
    static TEXT: KnownField<Reference> = KnownField::new("java/lang/module/ModuleDescriptor$Version", "version");
    TEXT.get(context, VERSION.get(context, DESCRIPTOR.get(context, module)?)?)
}
