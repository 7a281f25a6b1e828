//! Array classes and primitive types, which have no class file (JVMS §5.3.3).

use ijen_classfile::BasicType;
use ijen_metadata::{BOOLEAN_ARRAY_ID, OBJECT_ARRAY_ID};

use crate::{Class, ClassRef, Exception, Linked, Runtime, Thread, Thrown};

/// The most dimensions that an array type may have (JVMS §4.3.2).
pub(super) const MAX_DIMENSIONS: usize = 255;

impl Thread {
    /// The class of arrays of `component`.
    #[inline]
    pub fn array_class(&mut self, component: ClassRef) -> Result<ClassRef, Thrown> {
        match component.existing_array_class() {
            Some(array) => Ok(array),
            None => self.scope(|t| t.make_array_class(component)),
        }
    }

    #[cold]
    fn make_array_class(&mut self, component: ClassRef) -> Result<ClassRef, Thrown> {
        let name = component.array_name();
        if component.basic_type() == BasicType::Void
            || name.iter().take_while(|&&byte| byte == b'[').count() > MAX_DIMENSIONS
        {
            return Err(self.raise(Exception::IllegalArgumentException));
        }
        // A snapshot may have made it already.
        if component.loader().is_boot() {
            self.runtime().materialize_named(&name);
        }
        if let Some(array) = component.existing_array_class() {
            return Ok(array);
        }
        self.root(self.mirror(component));
        let object = self.load_boot_class("java/lang/Object")?;
        let interfaces = [self.load_boot_class("java/lang/Cloneable")?, self.load_boot_class("java/io/Serializable")?];
        let mut array = self.runtime().new_array_class(component, Some(object), interfaces.into());
        let id = match component.basic_type() {
            BasicType::Boolean => BOOLEAN_ARRAY_ID,
            _ if component == object => OBJECT_ARRAY_ID,
            _ => self.reserve_id(&array)?,
        };
        array.set_id(id);
        let array = self.install(array, None)?;
        let winner = *component.linkage().array.get_or_init(|| array);
        winner.linkage().publish();
        Ok(winner)
    }

    pub(super) fn make_primitive(&mut self, kind: BasicType) -> Result<ClassRef, Thrown> {
        let mut class = self.runtime().new_primitive_class(kind);
        class.set_id(self.reserve_id(&class)?);
        let class = self.install(class, None)?;
        class.linkage().publish();
        Ok(class)
    }
}

/// These build classes that have no id yet, for [`Runtime::register_class`].
impl Runtime {
    pub(crate) fn new_array_class(
        &self,
        component: ClassRef,
        object: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
    ) -> Box<Class> {
        // SAFETY: no pointer to it leaves the runtime before the class table has it.
        unsafe { Class::new_array(component, object, interfaces, self.mirror_base()) }
    }

    pub(crate) fn new_primitive_class(&self, kind: BasicType) -> Box<Class> {
        // SAFETY: as above.
        unsafe { Class::new_primitive(kind, self.boot_loader(), self.mirror_base()) }
    }
}
