//! `String` and `StringBuilder`.

use ijen_binding::{Bindings, KnownField, Reference, allocate, intrinsics};
use ijen_classfile::BasicType;
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{Context, Obj};

use super::chars::{Chars, TextBuffer};
use super::string_object::{self, StringObject};

pub(crate) const STRING: Bindings = Bindings {
    class: string_object::STRING,
    natives: &[],
    intrinsics: intrinsics![
        "intern" => |context: &Context, this: Obj| context.intern_object(this),
        Id::StringLength.signature() => |this: Chars| this.len(),
        Id::StringIsEmpty.signature() => |this: Chars| this.len() == 0,
        Id::StringIsLatin1.signature() => |this: Chars| !this.is_wide(),
        Id::StringCoder.signature() => |this: Chars| i8::from(this.is_wide()),
        Id::StringCharAt.signature() => |this: Chars, index: usize| this.get(index)?,
        Id::StringEquals.signature() => |context: &Context, this: Obj, other: Option<Obj>| match other {
            Some(other) => other.raw() == this.raw() || StringObject::of(context, this)?.equals(other)?,
            None => false,
        },
        Id::StringHashCode.signature() => |context: &Context, this: Obj| StringObject::of(context, this)?.hash_code(),
        Id::StringCompareTo.signature() => |this: Chars, other: Chars| this.compare(other),
        "startsWith(Ljava/lang/String;)" => |this: Chars, prefix: Chars| this.has_at(0, prefix),
        "startsWith(Ljava/lang/String;I)" => |this: Chars, prefix: Chars, start: usize| this.has_at(start, prefix),
        Id::StringEndsWith.signature() =>
            |this: Chars, end: Chars| this.len().checked_sub(end.len()).is_some_and(|at| this.has_at(at, end)),
        Id::StringIndexOf.signature() => |this: Chars, code_point: i32| index(this.find_unit(code_point.try_into().ok()?, 0)),
        Id::StringIndexOfFrom.signature() => |this: Chars, code_point: i32, from: usize| {
            index(this.find_unit(code_point.try_into().ok()?, from))
        },
        "lastIndexOf(I)" => |this: Chars, code_point: i32| index(this.find_last_unit(code_point.try_into().ok()?)),
        Id::StringIndexOfString.signature() => |this: Chars, wanted: Chars| this.index_of(wanted, 0)?,
        Id::StringIndexOfStringFrom.signature() => |this: Chars, wanted: Chars, from: usize| {
            this.index_of(wanted, from.min(this.len()))?
        },
        "substring(I)" => |context: &Context, this: Chars, start: usize| substring(context, this, start, this.len())?,
        "substring(II)" => |context: &Context, this: Chars, start: usize, end: usize| {
            substring(context, this, start, end)?
        },
    ],
};

/// The result of a search as Java has it: the index, or -1.
#[inline(always)]
pub(crate) fn index(found: Option<usize>) -> i32 {
    found.map_or(-1, |index| index as i32)
}

#[inline(always)]
fn substring<'t>(context: &'t Context, whole: Chars<'_>, start: usize, end: usize) -> Option<Obj<'t>> {
    let length = end.checked_sub(start).filter(|&length| length < whole.len())?;
    copy_narrow(context, whole.subslice(start, length)?)
}

/// Makes a `String` of Latin-1 characters. It declines for an empty one, which the library shares, and for UTF-16,
/// which may have to be compressed.
#[inline(always)]
fn copy_narrow<'t>(context: &'t Context, chars: Chars<'_>) -> Option<Obj<'t>> {
    if chars.is_wide() || chars.len() == 0 {
        return None;
    }
    chars.try_to_string(context)
}

const BUILDER: &str = "java/lang/AbstractStringBuilder";

static VALUE: KnownField<Reference> = KnownField::new(BUILDER, "value");
static CODER: KnownField<bool> = KnownField::new(BUILDER, "coder");
static COUNT: KnownField<u32> = KnownField::new(BUILDER, "count");

/// `StringBuilder` only passes these on to its superclass, as `StringBuffer` does once it holds its lock.
macro_rules! builder {
    ($class:expr) => {
        Bindings {
            class: $class,
            natives: &[],
            intrinsics: intrinsics![
                Id::AppendString.signature() =>
                    |context: &Context, this: Obj, text: Chars| append(context, this, text)?,
                Id::AppendChar.signature() => |context: &Context, this: Obj, unit: u16| {
                    append(context, this, TextBuffer::default().char(unit))?
                },
                "append(I)" => |context: &Context, this: Obj, number: i32| {
                    append(context, this, TextBuffer::default().decimal(number.into()))?
                },
                "append(J)" => |context: &Context, this: Obj, number: i64| {
                    append(context, this, TextBuffer::default().decimal(number))?
                },
                "charAt" => |context: &Context, this: Obj, index: usize| contents(context, this)?.get(index)?,
                Id::BuilderToString.signature() => |context: &Context, this: Obj| copy_narrow(context, contents(context, this)?)?,
            ],
        }
    };
}

pub(crate) const ABSTRACT_STRING_BUILDER: Bindings = builder!(BUILDER);
pub(crate) const STRING_BUILDER: Bindings = builder!("java/lang/StringBuilder");

#[inline(always)]
fn contents<'t>(context: &Context, builder: Obj<'t>) -> Option<Chars<'t>> {
    let all = Chars::of_array(VALUE.get(context, builder)?, CODER.get(context, builder));
    all.subslice(0, COUNT.get(context, builder) as usize)
}

/// Appends to a builder. It declines if the array would have to be inflated to UTF-16.
#[inline(always)]
fn append<'t>(context: &Context, builder: Obj<'t>, text: Chars<'_>) -> Option<Obj<'t>> {
    let count = COUNT.get(context, builder);
    let is_wide = CODER.get(context, builder);
    if text.write_to(VALUE.get(context, builder)?, is_wide, count as usize).is_none() {
        append_to_larger(context, builder, text)?;
    }
    COUNT.set(context, builder, count + text.len() as u32);
    Some(builder)
}

/// Gives a builder the capacity that `ensureCapacity` specifies, and writes the text after its own.
#[inline(never)]
fn append_to_larger(context: &Context, builder: Obj<'_>, text: Chars<'_>) -> Option<()> {
    /// Near the greatest length of an array, the library has rules of its own.
    const MAX_CAPACITY: usize = 1 << 24;
    let old = contents(context, builder).filter(|old| old.is_wide() || !text.is_wide())?;
    let shift = u8::from(old.is_wide());
    let capacity = (2 * (VALUE.get(context, builder)?.len() >> shift) + 2).max(old.len() + text.len());
    let size = Some(capacity).filter(|&capacity| capacity < MAX_CAPACITY)? << shift;
    let bytes = allocate::try_new_array(context, context.core().array_of(BasicType::Byte), size as u32)?;
    old.write_to(bytes, old.is_wide(), 0)?;
    text.write_to(bytes, old.is_wide(), old.len())?;
    VALUE.set(context, builder, Some(bytes));
    Some(())
}
