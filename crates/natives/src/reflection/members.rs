//! The `Field`, `Method`, `Constructor` and `RecordComponent` objects that describe members.
//!
//! Each names its member by the declaring class and, in `slot`, the position in the class file. Annotations, signatures
//! and the like come from the newest version of that class.

use ijen_binding::{Bindings, KnownClass, KnownField, KnownMethod, Reference, natives};
use ijen_classfile::{AnnotationAttribute, BasicType, ClassFlags, FieldFlags, FieldType, HasAttributes, MethodFlags};
use ijen_runtime::{ClassRef, Context, Exception, FieldRef, Handle, MethodRef, Obj, Thread, Thrown};

use super::constant_pool;
use crate::objects::{class_array, mirror_handle};

pub(super) const FIELD: Bindings = Bindings {
    class: "java/lang/reflect/Field",
    natives: natives!["getTypeAnnotationBytes0" => field_type_annotations],
    intrinsics: &[],
};

pub(super) const EXECUTABLE: Bindings = Bindings {
    class: "java/lang/reflect/Executable",
    natives: natives!["getParameters0" => parameters, "getTypeAnnotationBytes0" => method_type_annotations],
    intrinsics: &[],
};

/// One of the library's classes that describe members, with the fields that any of them has. No class has them all.
struct ReflectionClass {
    class: KnownClass,
    holder: KnownField<Reference>,
    slot: KnownField<i32>,
    name: KnownField<Reference>,
    modifiers: KnownField<i32>,
    signature: KnownField<Reference>,
    annotations: KnownField<Reference>,
    value_type: KnownField<Reference>,
    parameter_types: KnownField<Reference>,
    exception_types: KnownField<Reference>,
    parameter_annotations: KnownField<Reference>,
}

const METHOD_CLASS: &str = "java/lang/reflect/Method";
const COMPONENT_CLASS: &str = "java/lang/reflect/RecordComponent";

static FIELDS: ReflectionClass = ReflectionClass::new(FIELD.class, "type");
static METHODS: ReflectionClass = ReflectionClass::new(METHOD_CLASS, "returnType");
static CONSTRUCTORS: ReflectionClass = ReflectionClass::new("java/lang/reflect/Constructor", "clazz");
static COMPONENTS: ReflectionClass = ReflectionClass::new(COMPONENT_CLASS, "type");

static TRUSTED_FINAL: KnownField<bool> = KnownField::new(FIELD.class, "trustedFinal");
static ANNOTATION_DEFAULT: KnownField<Reference> = KnownField::new(METHOD_CLASS, "annotationDefault");
static ACCESSOR: KnownField<Reference> = KnownField::new(COMPONENT_CLASS, "accessor");
static COMPONENT_TYPE_ANNOTATIONS: KnownField<Reference> = KnownField::new(COMPONENT_CLASS, "typeAnnotations");

impl ReflectionClass {
    const fn new(class: &'static str, value_type: &'static str) -> Self {
        Self {
            class: KnownClass::new(class),
            holder: KnownField::new(class, "clazz"),
            slot: KnownField::new(class, "slot"),
            name: KnownField::new(class, "name"),
            modifiers: KnownField::new(class, "modifiers"),
            signature: KnownField::new(class, "signature"),
            annotations: KnownField::new(class, "annotations"),
            value_type: KnownField::new(class, value_type),
            parameter_types: KnownField::new(class, "parameterTypes"),
            exception_types: KnownField::new(class, "exceptionTypes"),
            parameter_annotations: KnownField::new(class, "parameterAnnotations"),
        }
    }

    fn of(method: MethodRef) -> &'static Self {
        if method.is_constructor() { &CONSTRUCTORS } else { &METHODS }
    }

    /// Makes an instance, and fills the fields that every kind of member has.
    fn new_object(&self, t: &mut Thread, version: ClassRef, member: &impl HasAttributes) -> Result<Handle, Thrown> {
        let mirror = mirror_handle(t, version.original());
        let object = self.class.allocate(t)?;
        let signature = signature(t, version, member)?;
        let annotations = annotation_bytes(t, version, member, AnnotationAttribute::Declaration)?;
        self.holder.store(t, object, mirror);
        self.signature.store(t, object, signature);
        self.annotations.store(t, object, annotations);
        Ok(object)
    }

    fn set_name_and_type(
        &self,
        t: &mut Thread,
        object: Handle,
        holder: ClassRef,
        name: ijen_classfile::JavaStr<'_>,
        value_type: Option<FieldType<'_>>,
    ) -> Result<(), Thrown> {
        // The library compares these names by identity.
        let name = t.intern(name)?;
        self.name.store(t, object, name);
        let value_type = t.load_type(holder, value_type)?;
        self.value_type.set(t, t.obj(object), Some(t.mirror(value_type)));
        Ok(())
    }

    fn set_slot_and_modifiers(&self, context: &Context, object: Handle, slot: u16, flags: u16, is_synthetic: bool) {
        let synthetic = if is_synthetic { MethodFlags::SYNTHETIC.bits() } else { 0 };
        self.slot.set(context, context.obj(object), slot.into());
        self.modifiers.set(context, context.obj(object), (flags | synthetic).into());
    }

    /// The declaring class and the slot, if the object is of this class.
    fn holder_and_slot(&self, context: &Context, object: Obj<'_>) -> Option<(ClassRef, usize)> {
        if !self.class.is_instance(context, object) {
            return None;
        }
        let holder = context.mirrored(self.holder.get(context, object)?)?;
        Some((holder, self.slot.get(context, object).try_into().ok()?))
    }

    fn array<T>(
        &self,
        t: &mut Thread,
        members: impl Iterator<Item = T>,
        mut reflect: impl FnMut(&mut Thread, T) -> Result<Handle, Thrown>,
    ) -> Result<Handle, Thrown> {
        let class = self.class.load(t)?;
        t.new_object_array(class, members.collect::<Vec<_>>(), |t, member| reflect(t, member).map(Some))
    }
}

/// The annotations of a version of a class or of one of its parts, as the library parses them.
pub(super) fn annotation_bytes(
    t: &mut Thread,
    version: ClassRef,
    owner: &impl HasAttributes,
    attribute: AnnotationAttribute,
) -> Result<Option<Handle>, Thrown> {
    let Some(content) = version.file().and_then(|file| file.attribute(owner, attribute.name())) else {
        return Ok(None);
    };
    if version == version.original() {
        return t.new_primitive_array(BasicType::Byte, content).map(Some);
    }
    let content = version.merge_annotations(attribute, content).ok_or_else(|| {
        let message = format_args!("the annotations of the versions of {version} name more than 65535 constants");
        t.throw(Exception::InternalError, message)
    })?;
    t.new_primitive_array(BasicType::Byte, &content).map(Some)
}

/// The method as the newest version of its class declares it. That version stays loaded to the end of the handle scope.
fn newest_declaration(context: &Context, method: MethodRef) -> MethodRef {
    context.hold_newest_version(method.class());
    method.newest_declaration()
}

/// The same for a field, as a version and an index in its class file.
fn newest_field_declaration(context: &Context, field: FieldRef) -> (ClassRef, usize) {
    context.hold_newest_version(field.class());
    field.newest_declaration()
}

/// The generic signature of a class or of one of its parts.
pub(super) fn signature(t: &mut Thread, class: ClassRef, owner: &impl HasAttributes) -> Result<Option<Handle>, Thrown> {
    class.file().and_then(|file| file.signature(owner)).map(|signature| t.new_string(signature)).transpose()
}

fn is_marked_synthetic(class: ClassRef, member: &impl HasAttributes) -> bool {
    class.file().is_some_and(|file| file.has_synthetic_attribute(member))
}

/// Makes the `Field` for a field.
pub fn reflect_field(t: &mut Thread, field: FieldRef) -> Result<Handle, Thrown> {
    let class = field.class();
    let (version, position) = newest_field_declaration(t, field);
    let info = &version.own_file().fields[position];
    let object = FIELDS.new_object(t, version, info)?;
    FIELDS.set_name_and_type(t, object, class, field.name(), Some(field.field_type()))?;
    FIELDS.set_slot_and_modifiers(t, object, field.index(), field.flags().bits(), is_marked_synthetic(version, info));
    TRUSTED_FINAL.set(t, t.obj(object), is_trusted_final(field));
    Ok(object)
}

/// Makes the `Method` or `Constructor` for a method.
pub fn reflect_method(t: &mut Thread, method: MethodRef) -> Result<Handle, Thrown> {
    let method = newest_declaration(t, method);
    let class = method.class();
    let version = method.version();
    let reflection_class = ReflectionClass::of(method);
    let info = method.info();
    let descriptor = method.signature();
    let object = reflection_class.new_object(t, version, info)?;
    let parameters = class_array(t, descriptor.parameters(), |t, it| t.load_type(class, Some(it)))?;
    reflection_class.parameter_types.store(t, object, parameters);
    if !method.is_constructor() {
        reflection_class.set_name_and_type(t, object, class, method.name(), descriptor.result())?;
        let default = annotation_bytes(t, version, info, AnnotationAttribute::Default)?;
        ANNOTATION_DEFAULT.store(t, object, default);
    }
    let exceptions = method.class_file().exceptions(info);
    let exceptions = class_array(t, exceptions, |t, index| t.resolve_class(version, index.get()))?;
    reflection_class.exception_types.store(t, object, exceptions);
    let annotations = annotation_bytes(t, version, info, AnnotationAttribute::Parameters)?;
    reflection_class.parameter_annotations.store(t, object, annotations);
    let is_synthetic = is_marked_synthetic(version, info);
    reflection_class.set_slot_and_modifiers(t, object, method.index(), method.flags().bits(), is_synthetic);
    Ok(object)
}

/// The method behind a `Method` or `Constructor`; `None` for any other object.
pub fn reflected_method(context: &Context, executable: Obj<'_>) -> Option<MethodRef> {
    let (class, slot) =
        METHODS.holder_and_slot(context, executable).or_else(|| CONSTRUCTORS.holder_and_slot(context, executable))?;
    class.method_at(slot)
}

/// The field behind a `Field`; `None` for any other object.
pub fn reflected_field(context: &Context, field: Obj<'_>) -> Option<FieldRef> {
    FIELDS.holder_and_slot(context, field).and_then(|(class, slot)| class.field_at(slot))
}

/// Like [`reflected_method`], for the argument of a native.
pub(super) fn method_argument(t: &mut Thread, executable: Handle) -> Result<MethodRef, Thrown> {
    reflected_method(t, t.obj(executable)).ok_or_else(|| t.throw(Exception::InternalError, "not a reflected method"))
}

/// The `Class[]` of the parameters of `method`, from the object that reflects it.
pub(super) fn parameter_types(context: &Context, method: MethodRef, executable: Handle) -> Option<Handle> {
    ReflectionClass::of(method).parameter_types.load(context, executable)
}

/// Whether reflection and method handles must refuse to write a final field.
pub fn is_trusted_final(field: FieldRef) -> bool {
    let class = field.class();
    field.flags().contains(FieldFlags::FINAL) && (field.is_static() || class.is_hidden() || is_record(class))
}

/// Whether a class is a record class (JLS §8.10).
pub(super) fn is_record(class: ClassRef) -> bool {
    class.flags().contains(ClassFlags::FINAL)
        && class.superclass().is_some_and(|it| it.name() == "java/lang/Record")
        && class.file().is_some_and(|file| file.record_components().is_some())
}

pub(super) fn declared_fields(t: &mut Thread, class: ClassRef, only_public: bool) -> Result<Handle, Thrown> {
    t.link(class)?;
    let fields = class.fields().filter(|field| !only_public || field.flags().contains(FieldFlags::PUBLIC));
    FIELDS.array(t, fields, reflect_field)
}

pub(super) fn declared_methods(t: &mut Thread, class: ClassRef, only_public: bool) -> Result<Handle, Thrown> {
    t.link(class)?;
    let methods = visible_methods(&class, only_public).filter(|method| !method.name().starts_with(b"<"));
    METHODS.array(t, methods, reflect_method)
}

pub(super) fn declared_constructors(t: &mut Thread, class: ClassRef, only_public: bool) -> Result<Handle, Thrown> {
    t.link(class)?;
    CONSTRUCTORS.array(t, visible_methods(&class, only_public).filter(|it| it.is_constructor()), reflect_method)
}

fn visible_methods(class: &ClassRef, only_public: bool) -> impl Iterator<Item = MethodRef> {
    class.methods().filter(move |method| !only_public || method.flags().contains(MethodFlags::PUBLIC))
}

/// The `RecordComponent[]` of a class with a `Record` attribute (JVMS §4.7.30).
pub(super) fn record_components(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    let version = t.hold_newest_version(class);
    let Some((file, components)) = version.file().and_then(|file| Some((file, file.record_components()?))) else {
        return Ok(None);
    };
    let reflect = |t: &mut Thread, component: ijen_classfile::RecordComponent| {
        let name = file.pool.utf8(component.name);
        let descriptor = file.pool.utf8(component.descriptor);
        let object = COMPONENTS.new_object(t, version, &component)?;
        COMPONENTS.set_name_and_type(t, object, class, name, FieldType::parse(descriptor))?;
        // HotSpot interns this signature, and no other.
        if let Some(signature) = file.signature(&component) {
            let signature = t.intern(signature)?;
            COMPONENTS.signature.store(t, object, signature);
        }
        let accessor = class.find_method(name, &[b"()", &*descriptor].concat()[..]);
        let accessor = accessor.map(|accessor| reflect_method(t, accessor)).transpose()?;
        ACCESSOR.store(t, object, accessor);
        let annotations = annotation_bytes(t, version, &component, AnnotationAttribute::Types)?;
        COMPONENT_TYPE_ANNOTATIONS.store(t, object, annotations);
        Ok(object)
    };
    COMPONENTS.array(t, components, reflect).map(Some)
}

fn field_type_annotations(t: &mut Thread, field: Handle) -> Result<Option<Handle>, Thrown> {
    let Some(field) = reflected_field(t, t.obj(field)) else { return Ok(None) };
    let (version, position) = newest_field_declaration(t, field);
    annotation_bytes(t, version, &version.own_file().fields[position], AnnotationAttribute::Types)
}

fn method_type_annotations(t: &mut Thread, executable: Handle) -> Result<Option<Handle>, Thrown> {
    let method = method_argument(t, executable)?;
    let method = newest_declaration(t, method);
    annotation_bytes(t, method.version(), method.info(), AnnotationAttribute::Types)
}

/// The `Parameter[]` from a `MethodParameters` attribute (JVMS §4.7.24). The library checks the names and the flags.
fn parameters(t: &mut Thread, executable: Handle) -> Result<Option<Handle>, Thrown> {
    static NEW: KnownMethod = KnownMethod::new(
        "java/lang/reflect/Parameter",
        "<init>",
        "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V",
    );
    let method = method_argument(t, executable)?;
    let method = newest_declaration(t, method);
    let version = method.version();
    let Some(parameters) = method.class_file().method_parameters(method.info()) else { return Ok(None) };
    let parameter_class = NEW.get(t)?.class();
    let array = t.new_object_array(parameter_class, parameters.zip(0..).collect::<Vec<_>>(), |t, (it, position)| {
        let name = (it.name_index != 0).then(|| constant_pool::utf8(t, version, it.name_index.into())).transpose()?;
        NEW.construct(t, &[name.into(), i32::from(it.flags).into(), executable.into(), i32::into(position)]).map(Some)
    });
    array.map(Some)
}
