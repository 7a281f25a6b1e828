//! Filling `StackTraceElement`s.

use ijen_runtime::{Exception, Handle, Text, Thread, Thrown};

use super::backtrace::{self, BACKTRACE, Place, Trace};
use super::stack_walker;
use crate::binding::{Bindings, natives};
use crate::known::{KnownClass, KnownField, Reference};

const NAME: &str = "java/lang/StackTraceElement";

pub(super) const STACK_TRACE_ELEMENT: Bindings = Bindings {
    class: NAME,
    natives: natives![
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;" => fill_from_throwable,
        "initStackTraceElements" => fill_from_backtrace,
        "initStackTraceElement" => fill_from_frame_info,
    ],
    intrinsics: &[],
};

pub(super) static CLASS: KnownClass = KnownClass::new(NAME);

const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

fn fill_from_throwable(t: &mut Thread, elements: Handle, throwable: Handle) -> Result<(), Thrown> {
    BACKTRACE.load(t, throwable).map_or(Ok(()), |backtrace| fill_from_backtrace(t, elements, backtrace))
}

fn fill_from_backtrace(t: &mut Thread, elements: Handle, backtrace: Handle) -> Result<(), Thrown> {
    super::evidence::report_trace_read(t);
    let places = backtrace::places(t, t.obj(backtrace), t.obj(elements).len());
    places.into_iter().enumerate().try_for_each(|(index, place)| {
        t.scope(|t| match t.obj(elements).ref_element(index).map(|element| t.root(element)) {
            Some(element) => fill(t, element, place),
            None => Err(t.raise(Exception::NullPointerException)),
        })
    })
}

fn fill_from_frame_info(t: &mut Thread, element: Handle, info: Handle) -> Result<(), Thrown> {
    stack_walker::place_of(t, info).and_then(|place| fill(t, element, place))
}

pub(crate) fn new_array(t: &mut Thread, trace: &Trace) -> Result<Handle, Thrown> {
    let class = CLASS.initialize(t)?;
    t.new_object_array(class, trace.places(t), |t, place| {
        let element = t.allocate_object(class)?;
        fill(t, element, place).map(|()| Some(element))
    })
}

fn fill(t: &mut Thread, element: Handle, place: Place) -> Result<(), Thrown> {
    static MIRROR: KnownField<Reference> = KnownField::new(NAME, "declaringClassObject");
    static LOADER: KnownField<Reference> = KnownField::new(NAME, "classLoaderName");
    static MODULE: KnownField<Reference> = KnownField::new(NAME, "moduleName");
    static VERSION: KnownField<Reference> = KnownField::new(NAME, "moduleVersion");
    static CLASS_NAME: KnownField<Reference> = KnownField::new(NAME, "declaringClass");
    static METHOD: KnownField<Reference> = KnownField::new(NAME, "methodName");
    static FILE: KnownField<Reference> = KnownField::new(NAME, "fileName");
    static LINE: KnownField<i32> = KnownField::new(NAME, "lineNumber");
    static NAME_OF_LOADER: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "name");

    let (method, class, object) = (place.method, place.method.class(), t.obj(element));
    MIRROR.set(t, object, Some(t.mirror(class)));
    LOADER.set(t, object, class.loader().object(t).and_then(|loader| NAME_OF_LOADER.get(t, loader)));
    LINE.set(t, object, if method.is_native() { NATIVE_LINE } else { place.line().map_or(UNKNOWN_LINE, i32::from) });

    let (runtime, class_name, class_version) = (t.runtime(), class.to_string(), method.version());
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
    texts.into_iter().try_for_each(|(field, text)| {
        let string = text.map(|text| t.intern(text)).transpose()?;
        field.store(t, element, string);
        Ok(())
    })
}
