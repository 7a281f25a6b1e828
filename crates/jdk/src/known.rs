//! The library's classes, fields and methods that the VM uses, found by name at first use.
//!
//! Each is a `static` beside the code that needs it. All belong to the boot loader, whose classes are never unloaded.

use std::marker::PhantomData;
use std::sync::OnceLock;

use ijen_heap::Primitive;
use ijen_runtime::{ClassRef, Context, Exception, Handle, MethodRef, Obj, Thread, Thrown, Trigger, Value};
use smallvec::SmallVec;

pub(crate) struct KnownClass {
    name: &'static str,
    class: OnceLock<ClassRef>,
}

impl KnownClass {
    pub const fn new(name: &'static str) -> Self {
        Self { name, class: OnceLock::new() }
    }

    pub fn load(&self, t: &mut Thread) -> Result<ClassRef, Thrown> {
        match self.class.get() {
            Some(&class) => Ok(class),
            None => t.load_boot_class(self.name).map(|class| *self.class.get_or_init(|| class)),
        }
    }

    pub fn initialize(&self, t: &mut Thread) -> Result<ClassRef, Thrown> {
        let class = self.load(t)?;
        t.initialize(class, Trigger::Vm).map(|()| class)
    }

    /// The class, if something has loaded it.
    #[inline]
    pub fn if_loaded(&self, context: &Context) -> Option<ClassRef> {
        self.class.get().copied().or_else(|| {
            let class = context.runtime().boot_loader().find_loaded(self.name.into())?;
            Some(*self.class.get_or_init(|| class))
        })
    }

    pub fn is_instance(&self, context: &Context, object: Obj<'_>) -> bool {
        self.if_loaded(context).is_some_and(|class| context.is_instance(object, class))
    }

    /// Makes an instance without running a constructor.
    pub fn allocate(&self, t: &mut Thread) -> Result<Handle, Thrown> {
        let class = self.initialize(t)?;
        t.allocate_object(class)
    }
}

/// The type of a [`KnownField`] that holds a reference.
pub(crate) struct Reference;

/// A declared or hidden field of type `T`. The holder of a static one is its class's mirror.
pub(crate) struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    offset: OnceLock<Option<usize>>,
    kind: PhantomData<fn() -> T>,
}

impl<T> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self { class, name, offset: OnceLock::new(), kind: PhantomData }
    }

    /// The byte offset; `None` if the class is not loaded, or this release has no such field.
    #[inline]
    pub fn find(&self, context: &Context) -> Option<usize> {
        self.offset.get().copied().unwrap_or_else(|| self.look_up(context))
    }

    #[cold]
    fn look_up(&self, context: &Context) -> Option<usize> {
        let class = context.runtime().boot_loader().find_loaded(self.class.into())?;
        *self.offset.get_or_init(|| {
            class.field_named(self.name).map(|it| it.offset()).or_else(|| class.hidden_field(self.name))
        })
    }

    /// The byte offset, for a caller that has a holder, which proves that the class is loaded.
    #[inline]
    pub fn offset(&self, context: &Context) -> usize {
        self.find(context).unwrap_or_else(|| panic!("this JDK has no field {}.{}", self.class, self.name))
    }
}

impl<T: Primitive> KnownField<T> {
    #[inline]
    pub fn get(&self, context: &Context, holder: Obj<'_>) -> T {
        holder.get(self.offset(context))
    }

    #[inline]
    pub fn set(&self, context: &Context, holder: Obj<'_>, value: T) {
        // SAFETY: the holder is of the field's class, and the value of its type.
        unsafe { holder.set(self.offset(context), value) };
    }
}

impl KnownField<Reference> {
    #[inline]
    pub fn get<'t>(&self, context: &Context, holder: Obj<'t>) -> Option<Obj<'t>> {
        holder.get_ref(self.offset(context))
    }

    #[inline]
    pub fn set(&self, context: &Context, holder: Obj<'_>, value: Option<Obj<'_>>) {
        // SAFETY: the holder is of the field's class, and the value of its type.
        unsafe { holder.set_ref(self.offset(context), value) };
    }

    /// Like `get`, with handles.
    pub fn load(&self, context: &Context, holder: Handle) -> Option<Handle> {
        self.get(context, context.obj(holder)).map(|value| context.root(value))
    }

    /// Like `set`, with handles.
    pub fn store(&self, context: &Context, holder: Handle, value: impl Into<Option<Handle>>) {
        self.set(context, context.obj(holder), value.into().map(|value| context.obj(value)));
    }
}

pub(crate) struct KnownMethod {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<Option<MethodRef>>,
}

impl KnownMethod {
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> Self {
        Self { class: KnownClass::new(class), name, descriptor, method: OnceLock::new() }
    }

    /// The method; `None` if this release has no such one.
    pub fn find(&self, t: &mut Thread) -> Result<Option<MethodRef>, Thrown> {
        let class = self.class.load(t)?;
        Ok(*self.method.get_or_init(|| class.find_method(self.name, self.descriptor)))
    }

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
