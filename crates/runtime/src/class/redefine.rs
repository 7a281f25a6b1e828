//! Giving a loaded class a new version.
//!
//! A version is unloaded like any class, once nothing reaches its mirror. The original reaches the newest one, and a
//! frame or a backtrace reaches the version of its method.

use ijen_classfile::ClassFile;
use ijen_metadata::align_redefinition;

use crate::{Assumption, Class, ClassRef, Context, Exception, Thread, Thrown, Transformation, World};

/// Instructions hold the size of an object in 16 bits, as a count of 8 bytes.
const MAX_GROWN_SIZE: u32 = 8 * u16::MAX as u32;

impl Context {
    /// The newest version of a class, which a handle keeps alive to the end of the scope.
    pub fn hold_newest_version(&self, class: ClassRef) -> ClassRef {
        let Some(version) = class.replacement() else { return class };
        self.root(self.mirror(version));
        version
    }

    /// Puts versions in force, and returns whether the heap had room for that; `None` if they must be built again.
    fn switch_to(&self, world: &World, versions: &[ClassRef]) -> Option<bool> {
        let runtime = self.runtime();
        versions.iter().all(|&version| runtime.classes.has_room_for(version)).then_some(())?;
        let shapes = runtime.classes.shapes_with(versions);
        if !shapes.is_empty() && !self.grow_objects(world, shapes) {
            return Some(false);
        }
        // Any call may now select another method, and any allocation have another size.
        let changes_members = versions.iter().any(|version| version.changes_members());
        let changed = if changes_members { runtime.classes.all() } else { versions.to_vec() };
        // SAFETY: the world is stopped, and the rest has just been seen to.
        unsafe {
            runtime.classes.put_in_force(versions);
            runtime.break_assumptions(&changed.iter().map(|it| Assumption::NotRedefined(it.original().id())).collect());
            if changes_members {
                *runtime.hierarchy.lock() = None;
                changed.iter().flat_map(|it| it.bodies()).for_each(|method| runtime.engine.follow_layouts(method));
            }
        }
        Some(true)
    }
}

impl Thread {
    /// Redefines all these classes, or none. The caller keeps them alive.
    pub fn redefine(&mut self, changes: Vec<(ClassRef, Transformation)>) -> Result<(), Thrown> {
        let mut versions = Vec::<ClassRef>::new();
        for (class, change) in changes.clone() {
            versions.retain(|version| version.original() != class);
            let newest = class.newest_version();
            let base = newest.transformation().map_or(newest.own_file().bytes(), |it| &it.base);
            if (&change.bytes, &change.base) != (newest.own_file().bytes(), base) {
                versions.push(self.make_version(class, change, &versions)?);
            }
        }
        let switch = |t: &mut Self| t.stop_the_world("RedefineClasses", |own, world| own.switch_to(world, &versions));
        let outcome = match &versions[..] {
            [] => Some(true),
            all if all.iter().any(|it| it.grown_size().is_some()) => self.after_pins(switch).unwrap_or(Some(false)),
            _ => switch(self),
        };
        match outcome {
            Some(true) => Ok(()),
            Some(false) => Err(self.throw(
                Exception::OutOfMemoryError,
                "the heap is too full, or native code holds an array, for objects to get new fields",
            )),
            None => self.redefine(changes),
        }
    }

    /// Checks and verifies a new class file, and builds its version. A handle keeps that alive to the end of the scope.
    fn make_version(
        &mut self,
        class: ClassRef,
        change: Transformation,
        pending: &[ClassRef],
    ) -> Result<ClassRef, Thrown> {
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
        align_redefinition(&mut file, &class, runtime.config.changes_members).map_err(|change| {
            let message = format!("class redefinition failed: attempted to {change}");
            self.throw(Exception::UnsupportedOperationException, message)
        })?;
        self.verify_new_version(class, &file)?;
        self.check_class_space(change.bytes.len())?;

        self.hold_newest_version(class);
        let extent = || runtime.classes.extent_for(class, pending);
        // SAFETY: `install` puts it in the class table.
        let mut version = unsafe { Class::new_version(class, file, change, runtime.mirror_base(), extent) };
        version.set_id(self.reserve_id(&version)?);
        let version = self.install(version, None)?;
        if version.changes_members() {
            self.link_added_members(version)?;
        }
        Ok(version)
    }

    /// Does for the members that a version adds what linking has done for the others (JVMS §5.4.2).
    fn link_added_members(&mut self, version: ClassRef) -> Result<(), Thrown> {
        if version.grown_size() > Some(MAX_GROWN_SIZE) {
            let message = "class redefinition failed: attempted to change the schema of very large objects";
            return Err(self.throw(Exception::UnsupportedOperationException, message));
        }
        for field in version.held_statics() {
            if let Some(value) = self.constant_value(field)? {
                // SAFETY: the mirror has the field, and format checking has matched the constant to its type.
                unsafe { value.store(self, self.mirror(version), field.offset(), field.kind()) };
            }
        }
        let mut pairs = self.runtime().classes.namesakes_of(version).into_iter();
        pairs.try_for_each(|(method, other)| self.constrain_method(version.original(), method, other))
    }
}
