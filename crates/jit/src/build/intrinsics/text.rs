//! Single characters of strings.

use ijen_ir::{Access, BasicType, Binary, Cond, Test, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_regcode::library::KnownField;

use super::Call;
use crate::build::{Builder, Built, element_access};
use crate::speculation::Check;

/// A `byte[]` as UTF-16 units.
pub(super) fn wide_access() -> Access {
    Access { alias: element_access(BasicType::Byte).alias, ..element_access(BasicType::Char) }
}

impl Builder<'_, '_> {
    /// The bytes and the coder of a string.
    fn text_of(&mut self, call: Call<'_>, text: Value) -> Option<[Value; 2]> {
        let class = call.method.class();
        Some(
            [KnownField::TextBytes.of(class)?, KnownField::TextCoder.of(class)?]
                .map(|field| self.load_field(text, field)),
        )
    }

    pub(super) fn string(&mut self, call: Call<'_>) -> Built<Option<Value>> {
        let Some([bytes, coder]) = self.text_of(call, call.arguments[0]) else { return Ok(None) };
        let zero = self.int(0);
        let size = self.length_of(bytes);
        Ok(Some(match call.id {
            Id::StringLength => self.binary(Binary::Ushr, size, coder),
            Id::StringIsEmpty => self.truth(Test(Cond::Eq, size, zero)),
            Id::StringCoder => coder,
            Id::StringIsLatin1 => self.truth(Test(Cond::Eq, coder, zero)),
            _ => {
                let (bytes, index) = (self.materialize(bytes)?, call.arguments[1]);
                let [narrow, wide] = self.split(Test(Cond::Eq, coder, zero), Check::Case(0), 0.95)?;
                let mut paths = Vec::new();
                self.compute(narrow, &mut paths, |this| {
                    this.check_index(bytes, index)?;
                    let byte = this.load(element_access(BasicType::Byte), bytes, Some(index));
                    Ok(this.with_constant(Binary::And, byte, 0xff))
                })?;
                self.compute(wide, &mut paths, |this| this.wide_text(&[bytes, index]))?;
                self.join(paths)?
            }
        }))
    }

    /// Reads a unit of a `byte[]` at an index, or writes the third argument there.
    pub(super) fn wide_text(&mut self, arguments: &[Value]) -> Built<Value> {
        let (bytes, index) = (self.materialize(arguments[0])?, arguments[1]);
        let size = self.length_of(bytes);
        let length = self.with_constant(Binary::Ushr, size, 1);
        self.check(Cond::Below, index, length)?;
        match arguments.get(2) {
            Some(&unit) => self.store(wide_access(), unit, bytes, Some(index)).map(|()| unit),
            None => Ok(self.load(wide_access(), bytes, Some(index))),
        }
    }
}
