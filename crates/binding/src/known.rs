//! The library's classes, fields and methods that the VM uses, found by name at first use.
//!
//! Each is a `static` beside the code that needs it. All belong to the boot loader, whose classes are never unloaded.
//! Resolving one panics unless a JDK is [installed](crate::Jdk::install).

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ijen_classfile::{BasicType, FieldType, JavaStr};
use ijen_heap::Primitive;
use ijen_runtime::{ClassRef, Context, Exception, Handle, MethodRef, Obj, Thread, Thrown, Trigger, Value};
use smallvec::SmallVec;

/// A class of the boot loader.
pub struct KnownClass {
    name: &'static str,
    class: OnceLock<ClassRef>,
}

impl KnownClass {
    /// Names a class in internal form.
    pub const fn new(name: &'static str) -> Self {
        Self { name, class: OnceLock::new() }
    }

    /// Loads the class, if it is not loaded yet.
    pub fn load(&self, t: &mut Thread) -> Result<ClassRef, Thrown> {
        if let Some(&class) = self.class.get() {
            return Ok(class);
        }
        require_jdk();
        let class = t.load_boot_class(self.name)?;
        Ok(*self.class.get_or_init(|| class))
    }

    /// Loads and initializes the class.
    pub fn initialize(&self, t: &mut Thread) -> Result<ClassRef, Thrown> {
        let class = self.load(t)?;
        t.initialize(class, Trigger::Vm).map(|()| class)
    }

    /// The class, if something has loaded it.
    #[inline]
    pub fn if_loaded(&self, context: &Context) -> Option<ClassRef> {
        self.class.get().copied().or_else(|| {
            let class = loaded_boot_class(context, self.name.into())?;
            Some(*self.class.get_or_init(|| class))
        })
    }

    /// Whether an object is an instance of the class. It loads nothing.
    pub fn is_instance(&self, context: &Context, object: Obj<'_>) -> bool {
        self.if_loaded(context).is_some_and(|class| context.is_instance(object, class))
    }

    /// Makes an instance without running a constructor.
    pub fn allocate(&self, t: &mut Thread) -> Result<Handle, Thrown> {
        let class = self.initialize(t)?;
        t.allocate_object(class)
    }
}

/// The type parameter of a [`KnownField`] that holds a reference.
pub struct Reference;

/// The type parameter of a [`KnownField`]: a primitive type, [`Reference`], or `()` for only the offset.
pub trait FieldKind {
    /// Whether a field of this Java type can be accessed as `Self`.
    fn fits(kind: BasicType) -> bool;
}

macro_rules! primitive_kinds {
    ($($type:ty),*) => {$(
        impl FieldKind for $type {
            fn fits(kind: BasicType) -> bool {
                kind != BasicType::Reference && kind.size() == size_of::<Self>()
            }
        }
    )*};
}

primitive_kinds!(bool, i8, u16, i16, i32, u32, i64, u64, f32, f64);

impl FieldKind for Reference {
    fn fits(kind: BasicType) -> bool {
        kind == BasicType::Reference
    }
}

impl FieldKind for () {
    fn fits(_: BasicType) -> bool {
        true
    }
}

/// A declared or hidden field of type `T`. The holder of a static one is its class's mirror.
///
/// The field's type is checked when it is resolved, and the holder and any reference value at each access. A mismatch
/// is a bug in the VM, and panics.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    resolved: OnceLock<Option<Resolved>>,
    /// For an instance field, the id of the first permanent class that was found to have it, in the low half, and the
    /// offset in the high half. Until then it is 0, which is no object's class.
    inline_cache: AtomicU64,
    /// The declared class of a reference field, found at the first store of an object.
    value_class: OnceLock<ClassRef>,
    kind: PhantomData<fn() -> T>,
}

struct Resolved {
    class: ClassRef,
    is_static: bool,
    offset: u32,
}

impl<T: FieldKind> KnownField<T> {
    /// Names a field of a class of the boot loader.
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self {
            class,
            name,
            resolved: OnceLock::new(),
            inline_cache: AtomicU64::new(0),
            value_class: OnceLock::new(),
            kind: PhantomData,
        }
    }

    /// The byte offset; `None` if the class is not loaded, or this release has no such field.
    #[inline]
    pub fn find(&self, context: &Context) -> Option<usize> {
        self.try_resolve(context).map(|field| field.offset as usize)
    }

    /// The byte offset, for a caller that knows that the class is loaded.
    #[inline]
    pub fn offset(&self, context: &Context) -> usize {
        self.resolve(context).offset as usize
    }

    #[inline(always)]
    fn try_resolve(&self, context: &Context) -> Option<&Resolved> {
        match self.resolved.get() {
            Some(resolved) => resolved.as_ref(),
            None => self.look_up(context),
        }
    }

    #[inline(always)]
    fn resolve(&self, context: &Context) -> &Resolved {
        self.try_resolve(context).unwrap_or_else(|| self.fail("does not exist in this JDK"))
    }

    #[cold]
    fn look_up(&self, context: &Context) -> Option<&Resolved> {
        let class = loaded_boot_class(context, self.class.into())?;
        let resolved = self.resolved.get_or_init(|| {
            let (kind, offset, is_static) = match class.field_named(self.name) {
                Some(field) => (field.kind(), field.offset(), field.is_static()),
                None => {
                    let (field, offset) = class.hidden_fields().find(|(field, _)| field.name == self.name)?;
                    (field.kind, offset, false)
                }
            };
            if !T::fits(kind) {
                self.fail("has another type");
            }
            Some(Resolved { class, is_static, offset: offset as u32 })
        });
        resolved.as_ref()
    }

    /// The byte offset in `holder`, which is checked to have the field.
    #[inline(always)]
    fn offset_in(&self, context: &Context, holder: Obj<'_>) -> usize {
        let cached = self.inline_cache.load(Relaxed);
        if holder.class_id().0 == cached as u32 { (cached >> 32) as usize } else { self.check_holder(context, holder) }
    }

    #[cold]
    #[inline(never)]
    fn check_holder(&self, context: &Context, holder: Obj<'_>) -> usize {
        let field = self.resolve(context);
        let has_field = if field.is_static {
            holder == context.mirror(field.class)
        } else {
            context.is_instance(holder, field.class)
        };
        if !has_field {
            self.fail("is not in the given object");
        }
        // The id of a class that is unloaded may go to another.
        if !field.is_static && self.inline_cache.load(Relaxed) == 0 && context.class_of(holder).is_permanent() {
            self.inline_cache.store(u64::from(field.offset) << 32 | u64::from(holder.class_id().0), Relaxed);
        }
        field.offset as usize
    }

    #[cold]
    fn fail(&self, problem: &str) -> ! {
        panic!("the field {}.{} {problem}", self.class, self.name)
    }
}

impl<T: FieldKind + Primitive> KnownField<T> {
    /// Reads the field.
    #[inline(always)]
    pub fn get(&self, context: &Context, holder: Obj<'_>) -> T {
        // SAFETY: the holder has a primitive field of this size there.
        unsafe { holder.get_unchecked(self.offset_in(context, holder)) }
    }

    /// Writes the field.
    #[inline(always)]
    pub fn set(&self, context: &Context, holder: Obj<'_>, value: T) {
        // SAFETY: as in `get`. Only the VM's own code has a thread of the installed JDK, and it keeps the invariants
        // of the library's fields.
        unsafe { holder.set(self.offset_in(context, holder), value) };
    }
}

impl KnownField<Reference> {
    /// Reads the field.
    #[inline(always)]
    pub fn get<'t>(&self, context: &Context, holder: Obj<'t>) -> Option<Obj<'t>> {
        // SAFETY: the holder has a reference field there.
        unsafe { holder.get_ref_unchecked(self.offset_in(context, holder)) }
    }

    /// Writes the field.
    #[inline(always)]
    pub fn set(&self, context: &Context, holder: Obj<'_>, value: Option<Obj<'_>>) {
        let offset = self.offset_in(context, holder);
        if let Some(value) = value {
            let class = self.value_class.get().copied().unwrap_or_else(|| self.find_value_class(context));
            if !context.is_instance(value, class) {
                self.fail("cannot hold the given object");
            }
        }
        // SAFETY: the holder has a reference field there, and the value has its type.
        unsafe { holder.set_ref(offset, value) };
    }

    /// Like `get`, with handles.
    pub fn load(&self, context: &Context, holder: Handle) -> Option<Handle> {
        self.get(context, context.obj(holder)).map(|value| context.root(value))
    }

    /// Like `set`, with handles.
    pub fn store(&self, context: &Context, holder: Handle, value: impl Into<Option<Handle>>) {
        self.set(context, context.obj(holder), value.into().map(|value| context.obj(value)));
    }

    /// An object that fits the field proves that this class is loaded. A hidden field holds any object.
    #[cold]
    fn find_value_class(&self, context: &Context) -> ClassRef {
        let class = match self.resolve(context).class.field_named(self.name) {
            Some(field) => loaded_type(context, field.field_type()),
            None => Some(context.core().object),
        };
        let class = class.unwrap_or_else(|| self.fail("cannot hold the given object"));
        *self.value_class.get_or_init(|| class)
    }
}

fn loaded_type(context: &Context, field_type: FieldType<'_>) -> Option<ClassRef> {
    match (field_type.component(), field_type.class_name()) {
        (Some(component), _) => loaded_type(context, component)?.existing_array_class(),
        (None, Some(name)) => loaded_boot_class(context, name),
        (None, None) => Some(context.core().primitive(field_type.basic_type())),
    }
}

fn loaded_boot_class(context: &Context, name: JavaStr<'_>) -> Option<ClassRef> {
    require_jdk();
    context.runtime().boot_loader().find_loaded(name)
}

/// Keeps code that relies on the JDK's classes from running on look-alikes in a runtime that safe code has made.
fn require_jdk() {
    crate::jdk();
}

/// A method of a class of the boot loader. Its arguments are checked at each call.
pub struct KnownMethod {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<Option<MethodRef>>,
}

impl KnownMethod {
    /// Names a method that the class declares or inherits.
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> Self {
        Self { class: KnownClass::new(class), name, descriptor, method: OnceLock::new() }
    }

    /// The method; `None` if this release has no such one.
    pub fn find(&self, t: &mut Thread) -> Result<Option<MethodRef>, Thrown> {
        let class = self.class.load(t)?;
        Ok(*self.method.get_or_init(|| class.find_method(self.name, self.descriptor)))
    }

    /// The method, or a `NoSuchMethodError`.
    pub fn get(&self, t: &mut Thread) -> Result<MethodRef, Thrown> {
        let Self { class, name, descriptor, .. } = self;
        self.find(t)?
            .ok_or_else(|| t.throw(Exception::NoSuchMethodError, format_args!("{}.{name}{descriptor}", class.name)))
    }

    /// Calls it as `invokestatic` or `invokevirtual` would; a constructor runs on `args[0]`.
    pub fn call(&self, t: &mut Thread, args: &[Value]) -> Result<Value, Thrown> {
        let method = self.get(t)?;
        if method.is_static() {
            t.initialize(method.class(), Trigger::Vm)?;
        }
        if method.table_slot().is_some() { t.call_virtual(method, args) } else { t.call(method, args) }
    }

    /// Makes an instance with this constructor.
    pub fn construct(&self, t: &mut Thread, args: &[Value]) -> Result<Handle, Thrown> {
        let object = self.class.allocate(t)?;
        let args: SmallVec<[Value; 8]> = [object.into()].into_iter().chain(args.iter().copied()).collect();
        self.call(t, &args).map(|_| object)
    }
}
