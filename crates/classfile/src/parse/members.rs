//! Reading and checking fields and methods (JVMS §4.5, §4.6).

use super::attributes::{Owner, Seen};
use super::{Parser, Result, first_duplicate, modifiers};
use crate::ErrorKind::*;
use crate::attribute::StandardAttribute;
use crate::{CpIndex, FieldFlags, FieldInfo, MethodFlags, MethodInfo, Tag, Utf8};

/// The size of a member without attributes.
const MEMBER_SIZE: usize = 8;

impl Parser<'_> {
    pub(super) fn fields(&mut self) -> Result<Vec<FieldInfo>> {
        self.members("field", Self::field, |field| (field.name, field.descriptor))
    }

    pub(super) fn methods(&mut self) -> Result<Vec<MethodInfo>> {
        self.members("method", Self::method, |method| (method.name, method.descriptor))
    }

    fn members<T>(
        &mut self,
        what: &'static str,
        read: impl Fn(&mut Self) -> Result<T>,
        key: impl Fn(&T) -> (CpIndex<Utf8>, CpIndex<Utf8>),
    ) -> Result<Vec<T>> {
        let count = self.u16()?;
        let mut members = Vec::with_capacity(self.capacity(count, MEMBER_SIZE));
        for _ in 0..count {
            members.push(read(self)?);
        }
        // Equal text can sit at two indices.
        let texts = |(name, descriptor)| (self.pool.utf8(name), self.pool.utf8(descriptor));
        if !self.options.trusted
            && !self.options.duplicate_members
            && let Some((name, descriptor)) = first_duplicate(&members, |member| texts(key(member)))
        {
            return Err(self.error(DuplicateMember {
                what,
                name: name.to_string(),
                descriptor: descriptor.to_string(),
            }));
        }
        Ok(members)
    }

    fn field(&mut self) -> Result<FieldInfo> {
        let checked = !self.options.trusted;
        let [flags, name, descriptor, count] = self.words()?;
        let flags = FieldFlags::from_bits_truncate(flags);
        let attributes = self.offset() - 2;
        if checked {
            self.check_field_flags(flags)?;
        }
        let name = self.utf8(name, || BadFieldIndex { what: "name", index: name })?;
        if checked {
            self.check_field_name(name.get())?;
        }
        let descriptor = self.utf8(descriptor, || BadFieldIndex { what: "signature", index: descriptor })?;
        let field = FieldInfo { flags, name, descriptor, attributes };
        if checked {
            self.check_field(&field, count)?;
        } else {
            self.skip_attributes(count)?;
        }
        Ok(field)
    }

    fn check_field(&mut self, field: &FieldInfo, count: u16) -> Result {
        self.check_field_descriptor(field.name.get(), field.descriptor.get())?;
        let mut seen = Seen::new(Owner::Field);
        for _ in 0..count {
            match self.attribute_header(Owner::Field)? {
                (Some(StandardAttribute::ConstantValue), length) if field.flags.contains(FieldFlags::STATIC) => {
                    ensure!(self, seen.insert(StandardAttribute::ConstantValue), RepeatedConstantValue);
                    ensure!(self, length == 2, InvalidLength { what: "ConstantValue field", length });
                    self.check_constant_value(field)?;
                }
                (known, length) => self.common_attribute(known, length, &mut seen)?,
            }
        }
        Ok(())
    }

    /// Checks that a `ConstantValue` suits the type of its field (JVMS §4.7.2).
    fn check_constant_value(&mut self, field: &FieldInfo) -> Result {
        let index = self.u16()?;
        ensure!(self, (1..self.pool.len()).contains(&index.into()), BadConstantValueIndex { index });
        let (wanted, error) = match self.pool.utf8(field.descriptor).0 {
            b"J" => (Tag::Long, ConstantValueMismatch),
            b"F" => (Tag::Float, ConstantValueMismatch),
            b"D" => (Tag::Double, ConstantValueMismatch),
            [_] => (Tag::Integer, ConstantValueMismatch),
            b"Ljava/lang/String;" => (Tag::String, BadStringValue),
            [b'L', ..] => return Err(self.error(BadStringValue)),
            _ => return Err(self.error(ArrayConstantValue { index })),
        };
        ensure!(self, self.pool.tag(index) == Some(wanted), error);
        Ok(())
    }

    fn method(&mut self) -> Result<MethodInfo> {
        let checked = !self.options.trusted;
        let [bits, name, descriptor, count] = self.words()?;
        let mut flags = MethodFlags::from_bits_truncate(bits);
        let attributes = self.offset() - 2;
        let name = self.utf8(name, || BadMethodIndex { what: "name", index: name })?;
        if checked {
            self.check_method_name(name.get())?;
        }
        let descriptor = self.utf8(descriptor, || BadMethodIndex { what: "signature", index: descriptor })?;
        if self.pool.utf8(name) == "<clinit>" {
            ensure!(self, self.major < 51 || flags.contains(MethodFlags::STATIC), InitializerNotStatic);
            flags = modifiers::initializer_flags(flags, self.major);
        } else if checked {
            self.check_method_flags(bits, name.get())?;
        }
        let method = MethodInfo { flags, name, descriptor, attributes };
        if checked {
            self.check_method(&method, count)?;
        } else {
            self.skip_attributes(count)?;
        }
        Ok(method)
    }

    fn check_method(&mut self, method: &MethodInfo, count: u16) -> Result {
        let parameters = self.check_method_type(method.name.get(), method.descriptor.get())?;
        let arguments = parameters.saturating_add((!method.flags.contains(MethodFlags::STATIC)).into());
        ensure!(self, arguments <= 255, TooManyParameters);
        let needs_code = !method.flags.intersects(MethodFlags::NATIVE | MethodFlags::ABSTRACT);
        let mut seen = Seen::new(Owner::Method);
        for _ in 0..count {
            match self.attribute_header(Owner::Method)? {
                (Some(StandardAttribute::Code), length) => {
                    ensure!(self, needs_code, UnexpectedCode);
                    self.at_most_once(StandardAttribute::Code, &mut seen)?;
                    self.check_code(length, arguments)?;
                }
                (Some(StandardAttribute::Exceptions), length) => {
                    self.at_most_once(StandardAttribute::Exceptions, &mut seen)?;
                    let error = WrongContentLength { what: "Exceptions attribute" };
                    self.check_class_list(length, |index| BadException { index }, error)?;
                }
                (Some(StandardAttribute::MethodParameters), length) => {
                    self.at_most_once(StandardAttribute::MethodParameters, &mut seen)?;
                    let count = u32::from(self.u8()?);
                    ensure!(self, length == 1 + 4 * count, MethodParametersLength { length });
                    self.skip(4 * count)?;
                }
                (known, length) => self.common_attribute(known, length, &mut seen)?,
            }
        }
        ensure!(self, !needs_code || seen.contains(StandardAttribute::Code), MissingCode);
        self.check_variables()
    }
}
