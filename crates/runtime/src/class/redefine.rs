//! Giving the methods of a loaded class new bodies.
//!
//! A version is unloaded like any class, once nothing reaches its mirror. The original reaches the newest one, and a
//! frame or a backtrace reaches the version of its method.

use std::sync::atomic::Ordering::{Relaxed, Release};

use hashbrown::{HashMap, HashSet};
use ijen_classfile::{AnnotationAttribute, ClassFile, ClassFlags, FieldFlags, JavaStr, MethodFlags};

use crate::{Assumption, Class, ClassRef, Context, Exception, Linked, Runtime, Thread, Thrown, Transformation};

impl Context {
    /// The newest version of a class, which a handle keeps alive to the end of the scope.
    pub fn hold_newest_version(&self, class: ClassRef) -> ClassRef {
        let Some(version) = class.replacement() else { return class };
        self.root(self.mirror(version));
        version
    }
}

impl Runtime {
    /// Clears the entry points of these classes' methods, and the vtable and itable slots that hold them, so that the
    /// next calls find the newest versions. The world is stopped.
    fn clear_entries_of(&self, redefined: &[ClassRef]) {
        let ids: HashSet<_> = redefined.iter().map(|class| class.id()).collect();
        let mut stale = HashSet::new();
        self.classes.for_each(|class| {
            if ids.contains(&class.original().id()) {
                for method in class.methods().filter(|method| !method.entry().is_null()) {
                    stale.insert(method.entry());
                    // SAFETY: null makes the next call look again.
                    unsafe { method.set_entry(std::ptr::null_mut()) };
                }
            }
        });
        self.classes.for_each(|class| {
            for slot in class.linkage().table.iter().filter(|slot| stale.contains(&slot.load(Relaxed))) {
                slot.store(std::ptr::null_mut(), Relaxed);
            }
        });
    }
}

impl Thread {
    /// Like [`Class::merge_annotations`], but throws if the pool is full.
    pub fn merge_annotations(
        &mut self,
        version: ClassRef,
        attribute: AnnotationAttribute,
        content: &[u8],
    ) -> Result<Vec<u8>, Thrown> {
        version.merge_annotations(attribute, content).ok_or_else(|| {
            let message = format_args!("the annotations of the versions of {version} name more than 65535 constants");
            self.throw(Exception::InternalError, message)
        })
    }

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
            for version in &versions {
                version.original().linkage().newest_version.store(version.as_ptr().cast_mut(), Release);
            }
            let redefined: Vec<_> = versions.iter().map(|version| version.original()).collect();
            let runtime = context.runtime();
            runtime.clear_entries_of(&redefined);
            let broken = redefined.iter().map(|class| Assumption::NotRedefined(class.id())).collect();
            // SAFETY: the world is stopped.
            unsafe { runtime.break_assumptions(&broken) };
        });
        Ok(())
    }

    /// Checks and verifies a new class file, and builds its version. A handle keeps that alive to the end of the scope.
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

        // SAFETY: `install` puts it in the class table.
        let mut version = unsafe { Class::new_version(class, file, change, runtime.mirror_base()) };
        version.set_id(self.reserve_id(&version)?);
        self.install(version, None)
    }
}

/// Checks that only bodies have changed, and puts the methods in their old order. The error is the change that was
/// attempted, in HotSpot's words.
fn align(new: &mut ClassFile, old: &ClassFile) -> Result<(), &'static str> {
    let require = |holds: bool, change| if holds { Ok(()) } else { Err(change) };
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
