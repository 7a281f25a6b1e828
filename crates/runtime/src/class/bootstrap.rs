//! Loading the core classes of a new runtime.

use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::{BasicType, JavaStr};
use ijen_heap::Shape;
use ijen_metadata::{MIRROR_CLASS_ID, MIRROR_CLASS_NAME, mirror_shape};

use crate::{CoreClasses, Definition, Exception, Runtime, Thread, Thrown};

impl Runtime {
    /// Where static fields start in a mirror.
    pub(crate) fn mirror_base(&self) -> u32 {
        self.mirror_size.load(Relaxed)
    }
}

impl Thread {
    /// Loads the core classes. The first thread of a runtime calls it before anything else.
    pub fn bootstrap(&mut self) -> Result<(), Thrown> {
        use BasicType::{Boolean, Byte, Char, Double, Float, Int, Long, Short, Void};
        let runtime = self.runtime();
        assert!(runtime.mirror_base() == 0, "a runtime starts once");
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
        for class in early {
            runtime.library.loaders.fill_mirror(self, class, None)?;
        }
        Ok(())
    }

    /// `Class` needs its supertypes, and they need mirrors, so its layout is read ahead of it.
    fn lay_out_mirrors(&mut self) -> Result<(), Thrown> {
        let runtime = self.runtime();
        let name = JavaStr::from(MIRROR_CLASS_NAME);
        let boot = match runtime.library.boot.find_boot_class(&runtime, name) {
            Ok(Some(boot)) => boot,
            Ok(None) => return Err(self.throw(Exception::NoClassDefFoundError, name)),
            Err(error) => return Err(self.throw(Exception::NoClassDefFoundError, format_args!("{name}: {error}"))),
        };
        let file = runtime
            .parse_class(&Definition { trusted: boot.trusted, privileged: true, ..Definition::new(boot.found.bytes) })
            .map_err(|error| self.throw_parse_error(&error, Some(name)))?;
        let shape = mirror_shape(&file, runtime.library.boot.hidden_fields(name));
        if let Shape::Mirror { size, .. } = shape {
            runtime.mirror_size.store(size, Relaxed);
        }
        // SAFETY: no object exists yet.
        unsafe { runtime.heap.define_shape(MIRROR_CLASS_ID, shape) };
        Ok(())
    }
}
