//! Comparing, searching and slicing strings, and appending them to builders.

use ijen_ir::{BasicType, Binary, Cond, ShortRun, Test, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_regcode::library::{self, KnownField};
use ijen_runtime::{ClassRef, FieldRef};

use super::arrays::Start;
use super::cases::Cases;
use super::text::wide_access;
use super::{Call, Replaced};
use crate::build::{Builder, Built, element_access};

const BYTE: BasicType = BasicType::Byte;

/// The fields of strings, or of builders.
#[derive(Clone, Copy)]
struct Fields {
    bytes: FieldRef,
    coder: FieldRef,
}

impl Fields {
    fn of(class: ClassRef) -> Option<Self> {
        Some(Self { bytes: KnownField::TextBytes.of(class)?, coder: KnownField::TextCoder.of(class)? })
    }
}

/// What a string has, or a builder.
#[derive(Clone, Copy)]
struct Text {
    bytes: Value,
    coder: Value,
    /// The length of `bytes`.
    size: Value,
}

impl Builder<'_, '_> {
    /// The object is not null.
    fn text(&mut self, fields: Fields, object: Value) -> Text {
        let [bytes, coder] = [fields.bytes, fields.coder].map(|field| self.load_field(object, field));
        Text { bytes, coder, size: self.length_of(bytes) }
    }

    fn require_latin1(&mut self, cases: &mut Cases, texts: &[Text]) -> Built {
        let zero = self.int(0);
        let coders = texts.iter().fold(zero, |all, text| self.binary(Binary::Or, all, text.coder));
        self.require(cases, Test(Cond::Eq, coders, zero))
    }

    /// The index of the first byte at which a run of one text differs from the start of another, or at least `count`.
    fn mismatch_of(&mut self, text: Text, from: Value, other: Text, count: Value) -> Built<Value> {
        let [first, second] = [[self.materialize(text.bytes)?, from], [self.materialize(other.bytes)?, self.int(0)]];
        Ok(self.short_run(ShortRun::Mismatch(BYTE), count, first, &second))
    }

    pub(super) fn string_equals(&mut self, call: Call<'_>) -> Replaced {
        let string = call.method.class();
        let (&[own, other], Some(fields)) = (call.arguments, Fields::of(string)) else { return Ok(None) };
        let [no, yes] = [0, 1].map(|truth| self.int(truth));
        self.with_cases(call, |this, cases| {
            this.answer_if(cases, (Test(Cond::Eq, own, other), 0.3), yes, |this, cases| {
                let is_other = Test(Cond::Ne, this.class_id(other), this.id_constant(string));
                this.answer_if(cases, (is_other, 0.1), no, |this, cases| {
                    let [own, other] = [own, other].map(|object| this.text(fields, object));
                    this.answer_if(cases, (Test(Cond::Ne, own.size, other.size), 0.5), no, |this, cases| {
                        if this.settings.features.short_run_bytes() == 0 {
                            return this.call_body(call.method, call.number, call.arguments);
                        }
                        let count = if this.graph.number(other.size).is_some() { other.size } else { own.size };
                        this.require_short(cases, count, BYTE)?;
                        this.require(cases, Test(Cond::Eq, own.coder, other.coder))?;
                        let index = this.mismatch_of(own, no, other, count)?;
                        let truth = this.truth(Test(Cond::Ge, index, count));
                        this.define(truth)
                    })
                })
            })
        })
    }

    /// `compareTo`, `startsWith` and `endsWith`.
    pub(super) fn compare_strings(&mut self, call @ Call { id, arguments, .. }: Call<'_>) -> Replaced {
        let Some(fields) = Fields::of(call.method.class()) else { return Ok(None) };
        self.with_short_runs(call, |this, cases| {
            this.check_not_null(arguments[1])?;
            let [own, other] = [0, 1].map(|index| this.text(fields, arguments[index]));
            let [spare, zero] = [this.binary(Binary::Sub, own.size, other.size), this.int(0)];
            if id == Id::StringCompareTo {
                this.require_latin1(cases, &[own, other])?;
                let count = this.select(Test(Cond::Lt, own.size, other.size), own.size, other.size);
                this.require_short(cases, count, BYTE)?;
                let index = this.mismatch_of(own, zero, other, count)?;
                return this.answer_if(cases, (Test(Cond::Ge, index, count), 0.2), spare, |this, _| {
                    let [left, right] = [this.byte_at(own, index)?, this.byte_at(other, index)?];
                    let difference = this.binary(Binary::Sub, left, right);
                    this.define(difference)
                });
            }
            this.require(cases, Test(Cond::Eq, own.coder, other.coder))?;
            let spare = this.binary(Binary::Shr, spare, other.coder);
            let from = if id == Id::StringEndsWith { spare } else { arguments.get(2).copied().unwrap_or(zero) };
            // Both are not negative only if the other string fits there.
            let rest = this.binary(Binary::Sub, spare, from);
            let signs = this.binary(Binary::Or, rest, from);
            let signs = this.binary(Binary::Or, signs, spare);
            this.answer_if(cases, (Test(Cond::Lt, signs, zero), 0.1), zero, |this, cases| {
                this.require_short(cases, other.size, BYTE)?;
                let offset = this.binary(Binary::Shl, from, other.coder);
                let index = this.mismatch_of(own, offset, other, other.size)?;
                let truth = this.truth(Test(Cond::Ge, index, other.size));
                this.define(truth)
            })
        })
    }

    /// A character of a Latin-1 text, which has one at the index. The check ties the load to its place.
    fn byte_at(&mut self, text: Text, index: Value) -> Built<Value> {
        let bytes = self.materialize(text.bytes)?;
        self.check_index(bytes, index)?;
        let byte = self.load(element_access(BYTE), bytes, Some(index));
        Ok(self.with_constant(Binary::And, byte, 0xff))
    }

    /// `indexOf` for a character, or for a string of one, that is near or absent.
    pub(super) fn index_of(&mut self, call @ Call { id, arguments, .. }: Call<'_>) -> Replaced {
        let Some(fields) = Fields::of(call.method.class()) else { return Ok(None) };
        self.with_short_runs(call, |this, cases| {
            let own = this.text(fields, arguments[0]);
            let own = Text { bytes: this.materialize(own.bytes)?, ..own };
            let [zero, one, none] = [0, 1, -1].map(|number| this.int(number));
            let wanted = if matches!(id, Id::StringIndexOfString | Id::StringIndexOfStringFrom) {
                this.check_not_null(arguments[1])?;
                let other = this.text(fields, arguments[1]);
                let other = Text { bytes: this.materialize(other.bytes)?, ..other };
                // A UTF-16 string has an even size.
                this.require(cases, Test(Cond::Eq, other.size, one))?;
                this.byte_at(other, zero)?
            } else {
                let greatest = this.int(0xff);
                this.require(cases, Test(Cond::BelowOrEqual, arguments[1], greatest))?;
                arguments[1]
            };
            let from = arguments.get(2).copied().unwrap_or(zero);
            this.require_latin1(cases, &[own])?;
            this.require(cases, Test(Cond::BelowOrEqual, from, own.size))?;
            let rest = this.binary(Binary::Sub, own.size, from);
            let most = this.int(this.settings.features.short_run_bytes() as i32);
            let count = this.select(Test(Cond::Lt, rest, most), rest, most);
            let index = this.short_run(ShortRun::Find(BYTE), count, [own.bytes, from], &[wanted]);
            let found = this.binary(Binary::Add, from, index);
            this.answer_if(cases, (Test(Cond::Lt, index, count), 0.5), found, |this, cases| {
                this.require_short(cases, rest, BYTE)?;
                this.define(none)
            })
        })
    }

    /// A Latin-1 string of bytes that have been checked. It may stay virtual.
    fn new_string(&mut self, fields: Fields, [bytes, from]: Start, length: Value) -> Built<Value> {
        let source = [self.materialize(bytes)?, from];
        let [copy, zero] = [self.allocate(self.broker.t.core().array_of(BYTE), Some(length)), self.int(0)];
        self.copy_run(BYTE, [copy, zero], source, length)?;
        let string = self.new_instance(fields.bytes.class());
        self.store_field(string, fields.bytes, copy).map(|()| string)
    }

    /// The library shares the empty string, and gives back a whole one.
    pub(super) fn substring(&mut self, call @ Call { arguments, .. }: Call<'_>) -> Replaced {
        let Some(fields) = Fields::of(call.method.class()) else { return Ok(None) };
        self.with_cases(call, |this, cases| {
            let own = this.text(fields, arguments[0]);
            let (from, end) = (arguments[1], arguments.get(2).copied().unwrap_or(own.size));
            let length = this.binary(Binary::Sub, end, from);
            this.require_latin1(cases, &[own])?;
            this.require(cases, Test(Cond::BelowOrEqual, end, own.size))?;
            this.require(cases, Test(Cond::Below, from, end))?;
            this.answer_if(cases, (Test(Cond::Eq, length, own.size), 0.05), arguments[0], |this, _| {
                let string = this.new_string(fields, [own.bytes, from], length)?;
                this.define(string)
            })
        })
    }

    /// A builder's `toString`, and its `append` of a character or a string for which it has room.
    pub(super) fn builder(&mut self, call @ Call { id, arguments, .. }: Call<'_>) -> Replaced {
        let (class, builder) = (call.method.class(), arguments[0]);
        let (Some(fields), Some(strings), Some(length)) =
            (Fields::of(class), library::string_class(class).and_then(Fields::of), KnownField::BuilderLength.of(class))
        else {
            return Ok(None);
        };
        self.with_cases(call, |this, cases| {
            let own = this.text(fields, builder);
            let [count, zero] = [this.load_field(builder, length), this.int(0)];
            let end = match id {
                Id::BuilderToString => {
                    this.require_latin1(cases, &[own])?;
                    this.require(cases, Test(Cond::Ne, count, zero))?;
                    this.check(Cond::BelowOrEqual, count, own.size)?;
                    let string = this.new_string(strings, [own.bytes, zero], count)?;
                    return this.define(string);
                }
                Id::AppendChar => {
                    let append = |this: &mut Self, cases: &mut Cases, access, capacity| {
                        this.require(cases, Test(Cond::Below, count, capacity))?;
                        let bytes = this.materialize(own.bytes)?;
                        this.store(access, arguments[1], bytes, Some(count))?;
                        let end = this.with_constant(Binary::Add, count, 1);
                        this.store_field(builder, length, end)?;
                        this.define(builder)
                    };
                    let narrow = |this: &mut Self, cases: &mut Cases| {
                        let high = this.with_constant(Binary::Ushr, arguments[1], 8);
                        this.require(cases, Test(Cond::Eq, high, zero))?;
                        append(this, cases, element_access(BYTE), own.size)
                    };
                    return this.either(cases, (Test(Cond::Eq, own.coder, zero), 0.95), narrow, |this, cases| {
                        let capacity = this.with_constant(Binary::Ushr, own.size, 1);
                        append(this, cases, wide_access(), capacity)
                    });
                }
                _ => {
                    let null = this.null();
                    this.require(cases, Test(Cond::Ne, arguments[1], null))?;
                    let other = this.text(strings, arguments[1]);
                    let end = this.binary(Binary::Add, count, other.size);
                    this.require_latin1(cases, &[own, other])?;
                    this.require(cases, Test(Cond::BelowOrEqual, end, own.size))?;
                    this.check(Cond::Ge, count, zero)?;
                    let [target, source] = [this.materialize(own.bytes)?, this.materialize(other.bytes)?];
                    this.copy_run(BYTE, [target, count], [source, zero], other.size)?;
                    this.wrote_elements(BYTE);
                    end
                }
            };
            this.store_field(builder, length, end)?;
            this.define(builder)
        })
    }
}
