//! Single characters of strings and of their builders, and the quick cases of comparing strings.

use ijen_ir::{Access, BasicType, Binary, Cond, Test, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_regcode::library::KnownField;

use super::{Call, Replaced};
use crate::build::{Builder, Built, Flow, element_access};
use crate::speculation::Check;

/// A `byte[]` as UTF-16 units.
fn wide_access() -> Access {
    Access { alias: element_access(BasicType::Byte).alias, ..element_access(BasicType::Char) }
}

impl Builder<'_, '_> {
    /// The bytes and the coder of a string or a builder.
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
                let [narrow, wide] = self.split(Test(Cond::Eq, coder, zero), Check::Case, 0.95)?;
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

    /// Answers for the same string, and for one of another length.
    pub(super) fn string_equals(&mut self, call: Call<'_>) -> Replaced {
        let [own, other] = [call.arguments[0], call.arguments[1]];
        let string = call.method.class();
        let Some(field) = KnownField::TextBytes.of(string) else { return Ok(None) };
        let mut paths = Vec::new();
        let [same, different] = self.split(Test(Cond::Eq, own, other), Check::Case, 0.3)?;
        self.follow(same, &mut paths, |this| this.define_truth(true))?;
        self.follow(different, &mut paths, |this| {
            let test = Test(Cond::Eq, this.class_id(other), this.id_constant(string));
            let [is_string, is_other] = this.split(test, Check::Null, 0.9)?;
            let mut paths = Vec::new();
            this.follow(is_other, &mut paths, |this| this.define_truth(false))?;
            this.follow(is_string, &mut paths, |this| {
                let [size, other_size] = [own, other].map(|text| {
                    let bytes = this.load_field(text, field);
                    this.length_of(bytes)
                });
                this.usually(call, Test(Cond::Ne, size, other_size), Check::OtherCase, |this| this.define_truth(false))
            })?;
            Ok(Flow::Fork(paths))
        })?;
        Ok(Some(Flow::Fork(paths)))
    }

    /// Appends a Latin-1 character to a Latin-1 builder that has room for it.
    pub(super) fn append_char(&mut self, call: Call<'_>) -> Replaced {
        let (builder, unit) = (call.arguments[0], call.arguments[1]);
        let (Some([bytes, coder]), Some(length)) =
            (self.text_of(call, builder), KnownField::BuilderLength.of(call.method.class()))
        else {
            return Ok(None);
        };
        let [count, zero] = [self.load_field(builder, length), self.int(0)];
        let high = self.with_constant(Binary::Ushr, unit, 8);
        let wide = self.binary(Binary::Or, high, coder);
        let append = |this: &mut Self| {
            let bytes = this.materialize(bytes)?;
            let next = this.with_constant(Binary::Add, count, 1);
            this.store(element_access(BasicType::Byte), unit, bytes, Some(count))?;
            this.store_field(builder, length, next)?;
            this.define(builder)
        };
        let flow = self.usually(call, Test(Cond::Eq, wide, zero), Check::Case, |this| {
            let size = this.length_of(bytes);
            this.usually(call, Test(Cond::Below, count, size), Check::OtherCase, append)
        });
        flow.map(Some)
    }
}
