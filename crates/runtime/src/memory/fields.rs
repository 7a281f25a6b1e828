//! Checked access to fields and array elements.

use crate::{Context, Exception, FieldRef, Handle, Obj, Thread, Thrown, Value};

impl Context {
    /// Reads a field of `object`, which a static field ignores.
    ///
    /// # Panics
    /// If the object does not have the field.
    pub fn get_field(&self, object: Option<Obj<'_>>, field: FieldRef) -> Value {
        Value::load(self, self.holder(object, field), field.offset(), field.kind())
    }

    /// Writes an element of a reference array.
    ///
    /// # Panics
    /// If there is no such element, or the value fails the store check of JVMS §6.5 `aastore`.
    pub fn set_element(&self, array: Obj<'_>, index: usize, value: Option<Obj<'_>>) {
        let component = self.class_of(array).component().expect("the object is not an array");
        assert!(value.is_none_or(|value| self.is_instance(value, component)), "the array cannot hold the value");
        // SAFETY: the store check has just passed.
        unsafe { array.set_ref_element(index, value) };
    }

    fn holder<'t>(&'t self, object: Option<Obj<'t>>, field: FieldRef) -> Obj<'t> {
        if field.is_static() {
            return self.mirror(field.holder());
        }
        object.filter(|&object| self.is_instance(object, field.class())).expect("the object does not have the field")
    }
}

impl Thread {
    /// Writes a field of `object`, which a static field ignores. A value of another type is an
    /// `IllegalArgumentException`.
    ///
    /// # Panics
    /// If the object does not have the field.
    pub fn set_field(&mut self, object: Option<Handle>, field: FieldRef, value: Value) -> Result<(), Thrown> {
        if !self.has_type(value, field.class(), field.field_type())? {
            return Err(self.throw(Exception::IllegalArgumentException, format_args!("the value does not fit {field}")));
        }
        let holder = self.holder(object.map(|object| self.obj(object)), field);
        // SAFETY: the holder has the field, and the value has its type.
        unsafe { value.store(self, holder, field.offset(), field.kind()) };
        Ok(())
    }
}
