//! Single characters of strings and of their builders.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value};
use ijen_classfile::{BasicType, Kind};
use ijen_heap::layout::ARRAY_DATA;
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_regcode::library::KnownField;
use ijen_runtime::ClassRef;

use crate::lower::emit::Region;
use crate::lower::exits::Reason;
use crate::lower::state::{Cell, Edge};
use crate::lower::{Lowering, Site};

const BYTES: Region = Region::Elements(BasicType::Byte);

impl Lowering<'_> {
    pub(super) fn string(&mut self, site: Site<'_>, class: ClassRef, id: Id, arguments: &[Cell]) -> Option<Value> {
        let fields = [KnownField::TextBytes.of(class)?, KnownField::TextCoder.of(class)?]
            .map(|it| self.field_of(arguments[0], it));
        let [bytes, coder] = fields.map(|cell| self.value_of(cell));
        let size = self.length_of(bytes);
        let length = self.ins().ushr(size, coder);
        let &[_, index] = arguments else {
            let is_zero = self.is_zero(if id == Id::StringIsEmpty { size } else { coder });
            return Some(match id {
                Id::StringLength => length,
                Id::StringCoder => coder,
                _ => self.ins().uextend(I32, is_zero),
            });
        };
        let index = self.value_of(index);
        let is_inside = self.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.guard(site, is_inside, Reason::Event);
        let (data, is_latin1) = (self.address(bytes), self.is_zero(coder));
        let narrow = self.indexed(data, index, 0);
        let byte = self.read(BYTES, BasicType::Byte, narrow, ARRAY_DATA, false);
        let latin1 = self.ins().band_imm_u(byte, 0xff);
        Some(self.usually(is_latin1, latin1, |this| {
            let wide = this.indexed(data, index, 1);
            this.read(BYTES, BasicType::Char, wide, ARRAY_DATA, false)
        }))
    }

    /// A `byte[]` as UTF-16 units.
    pub(super) fn wide_text(&mut self, site: Site<'_>, arguments: &[Cell]) -> Value {
        let values = self.values(arguments);
        let size = self.length_of(values[0]);
        let length = self.ins().ushr_imm_u(size, 1);
        let is_inside = self.ins().icmp(IntCC::UnsignedLessThan, values[1], length);
        self.guard(site, is_inside, Reason::Event);
        let data = self.address(values[0]);
        let address = self.indexed(data, values[1], 1);
        let Some(&unit) = values.get(2) else {
            return self.read(BYTES, BasicType::Char, address, ARRAY_DATA, false);
        };
        self.store_as(BYTES, BasicType::Char, unit, (address, ARRAY_DATA));
        self.state.checkpoint = None;
        unit
    }

    /// Appends a Latin-1 character to a Latin-1 builder that has room for it.
    pub(super) fn append_char(&mut self, class: ClassRef, arguments: &[Cell]) -> Option<(Cell, Edge)> {
        let fields =
            [KnownField::TextBytes.of(class)?, KnownField::TextCoder.of(class)?, KnownField::BuilderLength.of(class)?];
        let (builder, unit) = (self.made(arguments[0]), self.value_of(arguments[1]));
        let [bytes, coder, count] = fields.map(|field| self.field_of(builder, field)).map(|cell| self.value_of(cell));
        let (high, size, other) = (self.ins().ushr_imm_u(unit, 8), self.length_of(bytes), self.rare_path());
        let wide = self.ins().bor(high, coder);
        let conditions = [self.is_zero(wide), self.ins().icmp(IntCC::UnsignedLessThan, count, size)];
        conditions.into_iter().for_each(|condition| self.continue_if(condition, other.block));

        let (data, object, offset) = (self.address(bytes), self.value_of(builder), fields[2].offset());
        let (element, object, next) =
            (self.indexed(data, count, 0), self.address(object), self.ins().iadd_imm_u(count, 1));
        self.store_as(BYTES, BasicType::Byte, unit, (element, ARRAY_DATA));
        self.write(Region::Field(offset), BasicType::Int, builder, (object, offset), Cell::of(Kind::Int, next));
        self.state.checkpoint = None;
        Some((builder, other))
    }
}
