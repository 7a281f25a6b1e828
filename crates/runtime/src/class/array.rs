//! Array classes and primitive types, which have no class file (JVMS §5.3.3).

use ijen_classfile::{BasicType, ClassFlags};

use super::layout::Layout;
use super::supertypes::Supertypes;
use super::{BOOLEAN_ARRAY_ID, Body, Class, ClassRef, ClassState, LoaderRef, Traits};
use crate::{Exception, Runtime, Thread, Thrown};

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
        let name = array_name(component);
        if component.basic_type() == BasicType::Void
            || name.iter().take_while(|&&byte| byte == b'[').count() > MAX_DIMENSIONS
        {
            return Err(self.raise(Exception::IllegalArgumentException));
        }
        // A snapshot may have made it already.
        if component.loader.is_boot() {
            self.runtime().wake_named(&name);
        }
        if let Some(array) = component.existing_array_class() {
            return Ok(array);
        }
        self.root(self.mirror(component));
        let object = self.load_boot_class("java/lang/Object")?;
        let interfaces = [self.load_boot_class("java/lang/Cloneable")?, self.load_boot_class("java/io/Serializable")?];
        let mut array = self.runtime().new_array_class(component, Some(object), interfaces.into());
        array.id = match component.basic_type() {
            BasicType::Boolean => BOOLEAN_ARRAY_ID,
            _ if component == object => super::table::OBJECT_ARRAY_ID,
            _ => self.reserve_id(&array)?,
        };
        let array = self.install(array, None)?;
        let winner = *component.array.get_or_init(|| array);
        winner.publish();
        Ok(winner)
    }

    pub(super) fn make_primitive(&mut self, kind: BasicType) -> Result<ClassRef, Thrown> {
        let mut class = self.runtime().new_primitive_class(kind);
        class.id = self.reserve_id(&class)?;
        let class = self.install(class, None)?;
        class.publish();
        Ok(class)
    }
}

fn array_name(component: ClassRef) -> Vec<u8> {
    [b"[", &*component.descriptor()].concat()
}

/// These build classes that have no id yet.
impl Runtime {
    pub(super) fn new_array_class(
        &self,
        component: ClassRef,
        object: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
    ) -> Box<Class> {
        let supertypes = Supertypes::new(object, interfaces, object.map_or(0, |it| it.supertypes.own_table_length));
        let mut array = self.synthesize(array_name(component), Body::Array { component }, component.loader, supertypes);
        array.flags |= component.flags & ClassFlags::PUBLIC;
        array.table = array.empty_table();
        array
    }

    pub(super) fn new_primitive_class(&self, kind: BasicType) -> Box<Class> {
        let supertypes = Supertypes::new(None, Box::default(), 0);
        let mut class = self.synthesize(kind.keyword().into(), Body::Primitive(kind), self.boot_loader(), supertypes);
        class.flags |= ClassFlags::PUBLIC;
        class.traits |= Traits::STRONG;
        class
    }

    fn synthesize(&self, name: Vec<u8>, body: Body, loader: LoaderRef, supertypes: Supertypes) -> Box<Class> {
        let layout = Layout::empty(self.mirror_base());
        let mut class = Box::new(Class::new(name.into(), body, loader, supertypes, layout));
        class.flags = ClassFlags::FINAL | ClassFlags::ABSTRACT;
        class.set_state(ClassState::Initialized);
        class
    }
}
