//! Finding a class that is its own supertype while it is being loaded (JVMS §5.3.5 steps 3 and 4).

use ijen_classfile::JavaStr;
use ijen_metadata::PendingSupertype;

use crate::{ClassRef, Exception, LoaderRef, Thread, Thrown};

impl Thread {
    /// Loads a supertype of `class`, which `loader` has not finished defining.
    pub(super) fn load_supertype_of(
        &mut self,
        loader: LoaderRef,
        class: JavaStr<'_>,
        supertype: JavaStr<'_>,
    ) -> Result<ClassRef, Thrown> {
        if let Some(loaded) = loader.find_loaded(supertype) {
            return Ok(loaded);
        }
        let thread = self.id();
        let is_own = |it: &PendingSupertype| it.thread == thread && *it.class == *class.0;
        let pending = &loader.pending_supertypes;
        if pending.lock().iter().any(is_own) {
            return Err(self.throw(Exception::ClassCircularityError, class));
        }
        pending.lock().push(PendingSupertype { thread, class: class.0.into(), supertype: supertype.0.into() });
        let loaded = self.load_class(loader, supertype);
        pending.lock().retain(|it| !is_own(it));
        loaded
    }

    /// Call it before asking `loader` for `class`. A thread that is defining that class may hold the loader's lock for
    /// its name, and wait for a supertype whose lock this thread holds. Loading the supertype here too finds such a
    /// cycle before it becomes a deadlock.
    pub(super) fn check_circularity(&mut self, loader: LoaderRef, class: JavaStr<'_>) -> Result<(), Thrown> {
        let pending = loader.pending_supertypes.lock();
        let awaited = pending.iter().find(|it| *it.class == *class.0).map(|it| it.supertype.clone());
        drop(pending);
        if let Some(supertype) = awaited {
            self.load_supertype_of(loader, class, JavaStr(&supertype))?;
        }
        Ok(())
    }
}
