//! Giving the methods of a loaded class new bodies.
//!
//! A version is unloaded like any class, once nothing reaches its mirror. The original reaches the newest one, and a
//! frame or a backtrace reaches the version of its method.

use std::sync::atomic::Ordering::{Relaxed, Release};

use hashbrown::HashSet;
use ijen_classfile::{AnnotationAttribute, ClassFile};
use ijen_metadata::align_redefinition;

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
        self.stop_the_world("RedefineClasses", |context, _| {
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
        let mut parse = |bytes| {
            ClassFile::parse(bytes, &runtime.config.parse_options(false))
                .map_err(|error| self.throw_parse_error(&error, Some(class.name())))
        };
        let mut file = parse(change.bytes.clone())?;
        if let Some(bytes) = runtime.library.transformer.add_members(&file, class.superclass()) {
            file = parse(bytes)?;
        }
        if file.name() != class.name() {
            let message = format!("{} (wrong name: {})", class.name(), file.name());
            return Err(self.throw(Exception::NoClassDefFoundError, message));
        }
        self.link(class)?;
        align_redefinition(&mut file, class.own_file()).map_err(|change| {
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
