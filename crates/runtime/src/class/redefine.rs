//! Giving the methods of a loaded class new bodies.
//!
//! A new class file lives in a *version*: an unpublished [`Class`] that has only a constant pool and methods, in the
//! original's order. Those belong to the original, and the pool resolves on its behalf. Everything outside the engine
//! goes on naming the original's methods, and frames that are running finish in the code that they began.
//!
//! A version is unloaded like any class, once nothing reaches its mirror. The original reaches the newest one, and a
//! frame or a backtrace reaches the version of its method.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bytes::Bytes;
use hashbrown::HashMap;
use ijen_classfile::{ClassFile, ClassFlags, FieldFlags, JavaStr, MethodFlags};

use super::layout::Layout;
use super::supertypes::Supertypes;
use super::{Body, Class, ClassRef, Method, MethodRef};
use crate::{Context, Exception, Meta, Thread, Thrown};

/// A class file that agents have changed.
#[derive(Clone)]
pub struct Transformation {
    /// The result.
    pub bytes: Bytes,
    /// What a later retransformation starts from.
    pub base: Bytes,
    /// The agents that changed it, in order.
    pub agents: Vec<Arc<str>>,
}

impl Class {
    /// The class that this is a version of, or else itself.
    #[inline]
    pub fn original(&self) -> ClassRef {
        self.original.unwrap_or_else(|| self.this())
    }

    /// The version whose bodies calls run, which is the class itself until it is redefined. Any other may be
    /// freed by the next collection; see [`Context::hold_newest_version`].
    #[inline]
    pub fn newest_version(&self) -> ClassRef {
        self.replacement().unwrap_or_else(|| self.this())
    }

    #[inline]
    pub(super) fn replacement(&self) -> Option<ClassRef> {
        // SAFETY: `redefine` stored a version, which is among the class's dependencies for as long as it is here.
        unsafe { Meta::from_ptr(self.newest_version.load(Acquire)) }
    }

    /// How agents made this version of the class, if they did.
    pub fn transformation(&self) -> Option<&Transformation> {
        self.transformation.as_deref()
    }

    /// Whether [`Thread::redefine`] takes it.
    pub fn is_redefinable(&self) -> bool {
        self.file().is_some() && !self.is_hidden()
    }
}

impl Method {
    /// The method whose code a call of this one runs.
    #[inline]
    pub fn newest_version(&self) -> MethodRef {
        let class = if self.is_native() { self.class() } else { self.class().newest_version() };
        Meta::new(&class.methods[usize::from(self.index())])
    }
}

impl Context {
    /// The newest version of a class, which a handle keeps alive to the end of the scope.
    pub fn hold_newest_version(&self, class: ClassRef) -> ClassRef {
        class.replacement().inspect(|&version| _ = self.root(self.mirror(version))).unwrap_or(class)
    }
}

impl Thread {
    /// Replaces the method bodies of all these classes, or of none. The caller keeps them alive.
    pub fn redefine(&mut self, changes: Vec<(ClassRef, Transformation)>) -> Result<(), Thrown> {
        let mut versions = Vec::new();
        for (class, change) in changes {
            let newest = class.newest_version();
            let base = newest.transformation().map_or(newest.own_file().bytes(), |it| &it.base);
            if (&change.bytes, &change.base) != (newest.own_file().bytes(), base) {
                versions.push(self.make_version(class, change)?);
            }
        }
        if versions.is_empty() {
            return Ok(());
        }
        self.stop_the_world(|context, _| {
            for version in versions {
                version.original().newest_version.store(version.as_ptr().cast_mut(), Release);
            }
            let runtime = context.runtime();
            runtime.epoch.fetch_add(1, Relaxed);
            runtime.classes.for_each(|class| {
                class.table.iter().for_each(|place| place.store(std::ptr::null_mut(), Relaxed));
                class.methods().for_each(|method| runtime.engine.forget_callees(method));
            });
        });
        Ok(())
    }

    /// The handle to the version's mirror keeps it alive to the end of the scope.
    fn make_version(&mut self, class: ClassRef, change: Transformation) -> Result<ClassRef, Thrown> {
        let runtime = self.runtime();
        let mut file = ClassFile::parse(change.bytes.clone(), &runtime.config.parse_options(false))
            .map_err(|error| self.throw_parse_error(&error, Some(class.name())))?;
        if file.name() != class.name() {
            let message = format!("{} (wrong name: {})", class.name(), file.name());
            return Err(self.throw(Exception::NoClassDefFoundError, message));
        }
        self.link(class)?;
        align(&mut file, class.own_file()).map_err(|change| {
            let message = format!("class redefinition failed: attempted to {change}");
            self.throw(Exception::UnsupportedOperationException, message)
        })?;
        self.verify_new_version(class, &file)?;
        self.check_class_space(change.bytes.len())?;

        let (supertypes, layout) = (Supertypes::new(None, Box::default(), 0), Layout::empty(runtime.mirror_base()));
        let mut version = Box::new(Class::new(class.name.clone(), Body::File(file), class.loader, supertypes, layout));
        version.id = self.reserve_id(&version)?;
        version.flags = class.flags | ClassFlags::ABSTRACT;
        version.original = Some(class);
        version.transformation = Some(Box::new(change));
        version.methods = class.methods().map(|method| method.in_version(version.this())).collect();
        self.install(version, None)
    }
}

/// Checks that only bodies have changed, and puts the methods in their old order. The error is the change that was
/// attempted, in HotSpot's words.
fn align(new: &mut ClassFile, old: &ClassFile) -> Result<(), &'static str> {
    let require = |holds: bool, change| holds.then_some(()).ok_or(change);
    let same_supertypes = new.super_name() == old.super_name() && new.interface_names().eq(old.interface_names());
    require(same_supertypes, "change superclass or interfaces")?;
    require(
        (new.flags ^ old.flags) & (ClassFlags::all() - ClassFlags::SUPER) == ClassFlags::empty(),
        "change the class modifiers",
    )?;
    require(
        relations(new) == relations(old) && record_components(new) == record_components(old),
        "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute",
    )?;
    require(fields(new).eq(fields(old)), "change the schema (add/remove fields)")?;

    let key = |file: &ClassFile, it: &ijen_classfile::MethodInfo| {
        (file.pool.utf8_bytes(it.name), file.pool.utf8_bytes(it.descriptor))
    };
    let positions: HashMap<_, _> = old.methods.iter().enumerate().map(|(at, it)| (key(old, it), at)).collect();
    require(new.methods.iter().all(|it| positions.contains_key(&key(new, it))), "add a method")?;
    require(new.methods.len() == old.methods.len(), "delete a method")?;
    let mut methods = std::mem::take(&mut new.methods);
    methods.sort_by_cached_key(|it| positions[&key(new, it)]);
    new.methods = methods;
    let mut changed_flags = new.methods.iter().zip(&old.methods).map(|(new, old)| new.flags ^ old.flags);
    require(changed_flags.all(|flags| !flags.intersects(MethodFlags::all())), "change method modifiers")
}

fn fields(file: &ClassFile) -> impl Iterator<Item = (FieldFlags, JavaStr<'_>, JavaStr<'_>)> {
    file.fields.iter().map(|it| (it.flags & FieldFlags::all(), file.pool.utf8(it.name), file.pool.utf8(it.descriptor)))
}

/// The names in the attributes that bind a class to others.
fn relations(file: &ClassFile) -> [Vec<&[u8]>; 3] {
    let sorted = |classes: &mut dyn Iterator<Item = _>| {
        let mut names: Vec<_> = classes.map(|class| file.pool.class_name(class).0).collect();
        names.sort_unstable();
        names
    };
    [
        sorted(&mut file.nest_host().into_iter()),
        sorted(&mut file.nest_members()),
        sorted(&mut file.permitted_subclasses().into_iter().flatten()),
    ]
}

/// The name, descriptor and generic signature of each component, if the class is a record.
fn record_components(file: &ClassFile) -> Option<Vec<(JavaStr<'_>, JavaStr<'_>, Option<JavaStr<'_>>)>> {
    let components = file.record_components()?;
    Some(components.map(|it| (file.pool.utf8(it.name), file.pool.utf8(it.descriptor), file.signature(&it))).collect())
}
