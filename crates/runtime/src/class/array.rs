//! Array classes and primitive types, which have no class file (JVMS §5.3.3).

use ijen_classfile::{BasicType, ClassFlags};

use super::layout::Layout;
use super::supertypes::Supertypes;
use super::{BOOLEAN_ARRAY_ID, Body, Class, ClassRef, ClassState, LoaderRef, Traits};
use crate::{Exception, Thread, Thrown};

/// JVMS §4.3.2.
pub(super) const MAX_DIMENSIONS: usize = 255;

impl Class {
    /// The class of arrays of this type, if something has needed it yet.
    #[inline]
    pub fn existing_array_class(&self) -> Option<ClassRef> {
        self.array.get().copied()
    }
}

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
        let name = [b"[", &*component.descriptor()].concat();
        if component.basic_type() == BasicType::Void
            || name.iter().take_while(|&&byte| byte == b'[').count() > MAX_DIMENSIONS
        {
            return Err(self.raise(Exception::IllegalArgumentException));
        }
        self.root(self.mirror(component));
        let object = self.load_boot_class("java/lang/Object")?;
        let interfaces = [self.load_boot_class("java/lang/Cloneable")?, self.load_boot_class("java/io/Serializable")?];
        let supertypes = Supertypes::new(Some(object), interfaces.into(), object.supertypes.own_table_length);
        let mut array = self.synthesize(name, Body::Array { component }, component.loader, supertypes)?;
        array.flags |= component.flags & ClassFlags::PUBLIC;
        array.table = array.empty_table();
        if component.basic_type() == BasicType::Boolean {
            array.id = BOOLEAN_ARRAY_ID;
        } else if component == object {
            array.id = super::table::OBJECT_ARRAY_ID;
        }
        let array = self.install(array, None)?;
        let winner = *component.array.get_or_init(|| array);
        winner.publish();
        Ok(winner)
    }

    pub(super) fn make_primitive(&mut self, kind: BasicType) -> Result<ClassRef, Thrown> {
        let (loader, supertypes) = (self.runtime().boot_loader(), Supertypes::new(None, Box::default(), 0));
        let mut class = self.synthesize(kind.keyword().into(), Body::Primitive(kind), loader, supertypes)?;
        class.flags |= ClassFlags::PUBLIC;
        class.traits |= Traits::STRONG;
        let class = self.install(class, None)?;
        class.publish();
        Ok(class)
    }

    fn synthesize(
        &mut self,
        name: Vec<u8>,
        body: Body,
        loader: LoaderRef,
        supertypes: Supertypes,
    ) -> Result<Box<Class>, Thrown> {
        let layout = Layout::empty(self.runtime().mirror_base());
        let mut class = Box::new(Class::new(self.reserve_id()?, name.into(), body, loader, supertypes, layout));
        class.flags = ClassFlags::FINAL | ClassFlags::ABSTRACT;
        class.set_state(ClassState::Initialized);
        Ok(class)
    }
}
