//! The attributes of fields and methods, apart from code.

use crate::cursor::Decoder;
use crate::{Class, ClassFile, Constant, CpIndex, FieldFlags, FieldInfo, JavaStr, MethodInfo, Table};

/// An entry of `MethodParameters` (JVMS §4.7.24).
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct MethodParameter<'a> {
    /// The name; `None` if `name_index` names no text.
    pub name: Option<JavaStr<'a>>,
    /// The raw `name_index`. Reflection must reject it unless it is zero or refers to a `Utf8` entry.
    pub name_index: u16,
    /// The final, synthetic and mandated bits, unchecked.
    pub flags: u16,
}

impl ClassFile {
    /// The initial value of a static field (JVMS §4.7.2). The attribute is ignored on an instance field.
    pub fn constant_value(&self, field: &FieldInfo) -> Option<Constant<'_>> {
        self.pool.constant(self.constant_value_index(field)?)
    }

    /// The index in the pool of [`ClassFile::constant_value`].
    pub fn constant_value_index(&self, field: &FieldInfo) -> Option<u16> {
        if !field.flags.contains(FieldFlags::STATIC) {
            return None;
        }
        self.decoder(field, "ConstantValue")?.u16()
    }

    /// The checked exceptions that a method declares (JVMS §4.7.5).
    pub fn exceptions(&self, method: &MethodInfo) -> Table<'_, CpIndex<Class>> {
        self.table(method, "Exceptions", Decoder::class)
    }

    /// The names and flags of a method's parameters, if the compiler kept them.
    pub fn method_parameters(&self, method: &MethodInfo) -> Option<Table<'_, MethodParameter<'_>>> {
        let mut d = self.decoder(method, "MethodParameters")?;
        let count = d.input.u8()?;
        Some(d.counted(count.into(), |d| {
            let name_index = d.u16()?;
            let name = d.pool.utf8_index(name_index).map(|index| d.pool.utf8(index));
            Some(MethodParameter { name, name_index, flags: d.u16()? })
        }))
    }
}
