//! The first classes.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::{BasicType, JavaStr};

use super::layout::Layout;
use super::{ClassRef, MIRROR_CLASS_ID};
use crate::{Definition, Exception, Meta, Runtime, Thread, Thrown};

pub(super) const MIRROR_CLASS_NAME: &str = "java/lang/Class";

/// The classes that every runtime has.
pub struct CoreClasses {
    /// `java.lang.Object`.
    pub object: ClassRef,
    /// `java.lang.Class`.
    pub class: ClassRef,
    /// `java.lang.Cloneable`.
    pub cloneable: ClassRef,
    /// By `BasicType`, the type and the class of its arrays.
    pub(super) types: [(ClassRef, ClassRef); 10],
}

impl CoreClasses {
    /// The class of a primitive type or of `void`; `Object` for `Reference`.
    #[inline]
    pub fn primitive(&self, kind: BasicType) -> ClassRef {
        self.types[kind as usize].0
    }

    /// The class of arrays of a primitive type; `Object[]` for any other.
    #[inline]
    pub fn array_of(&self, kind: BasicType) -> ClassRef {
        self.types[kind as usize].1
    }
}

impl Runtime {
    /// Where static fields start in a mirror.
    pub(super) fn mirror_base(&self) -> u32 {
        self.mirror_size.load(Relaxed)
    }
}

impl Thread {
    /// Loads the core classes. The first thread of a runtime calls it before anything else.
    pub fn bootstrap(&mut self) -> Result<(), Thrown> {
        use BasicType::{Boolean, Byte, Char, Double, Float, Int, Long, Short, Void};
        let runtime = self.runtime();
        self.lay_out_mirrors()?;
        let object = self.load_boot_class("java/lang/Object")?;
        let class = self.load_boot_class(MIRROR_CLASS_NAME)?;
        let mut types = [(object, self.array_class(object)?); 10];
        for kind in [Boolean, Byte, Char, Short, Int, Long, Float, Double] {
            let primitive = self.make_primitive(kind)?;
            types[kind as usize] = (primitive, self.array_class(primitive)?);
        }
        types[Void as usize].0 = self.make_primitive(Void)?;
        let cloneable = self.load_boot_class("java/lang/Cloneable")?;
        runtime.core.get_or_init(|| CoreClasses { object, class, cloneable, types });

        let early = self.loaded_classes();
        runtime.mirrors_filled.store(true, Relaxed);
        early.into_iter().try_for_each(|class| runtime.library.fill_mirror(self, class, None))
    }

    /// `Class` needs its supertypes, and they need mirrors, so its layout is read ahead of it.
    fn lay_out_mirrors(&mut self) -> Result<(), Thrown> {
        let (runtime, name) = (self.runtime(), JavaStr::from(MIRROR_CLASS_NAME));
        let boot = match runtime.library.find_boot_class(&runtime, name) {
            Ok(Some(boot)) => boot,
            Ok(None) => return Err(self.throw(Exception::NoClassDefFoundError, name)),
            Err(error) => return Err(self.throw(Exception::NoClassDefFoundError, format_args!("{name}: {error}"))),
        };
        let file = runtime
            .outline(&Definition { trusted: boot.trusted, privileged: true, ..Definition::new(boot.found.bytes) })
            .map_err(|error| self.throw_parse_error(&error, Some(name)))?;
        // The fields, which alone would point to the class, are dropped unread.
        let no_class = Meta::from_non_null(NonNull::dangling());
        let (layout, _) = Layout::compute(no_class, &file, None, true, runtime.library.hidden_fields(name), 0);
        runtime.mirror_size.store(layout.end.next_multiple_of(8), Relaxed);
        runtime.heap.define_shape(MIRROR_CLASS_ID, layout.mirror_shape());
        Ok(())
    }
}
