//! String concatenation by a recipe: a `byte[]` with a call site's constants and operand types.
//!
//! The array is a list of pieces. A piece is an [`Operand`]'s number, which stands for the next argument, or else
//! `NARROW` or `WIDE`, a count of characters, and the characters. The count is two bytes, and wide characters are
//! aligned.

use std::mem::MaybeUninit;

use ijen_binding::{Bindings, Body};
use ijen_classfile::{BasicType, JavaStr};
use ijen_runtime::{Args, Context, Exception, MethodRef, Obj, Slot, Thread, Thrown};

use crate::chars::{Chars, TextBuffer};
use crate::string_object::NewString;
use crate::view::subslice;

/// The generated classes that declare `static native String join(byte[] recipe, ...)`.
pub const CLASS: &str = "java/lang/String$$StringConcat";

pub(crate) const JOIN: Bindings = Bindings {
    class: CLASS,
    // SAFETY: only the VM generates this class, and it passes a recipe that matches the descriptor.
    natives: &[("join", unsafe { Body::unchecked(join) })],
    // SAFETY: as above.
    intrinsics: &[("join", unsafe { Body::unchecked(ijen_binding::untyped_intrinsic!(try_join)) })],
};

/// The type of an operand that `join` can turn into text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u8)]
#[allow(missing_docs, reason = "they are the Java types")]
pub enum Operand {
    String,
    Int,
    Long,
    Char,
    Boolean,
}

const STRING: u8 = Operand::String as u8;
const INT: u8 = Operand::Int as u8;
const LONG: u8 = Operand::Long as u8;
const CHAR: u8 = Operand::Char as u8;
const BOOLEAN: u8 = Operand::Boolean as u8;
const NARROW: u8 = BOOLEAN + 1;
const WIDE: u8 = NARROW + 1;

/// The most characters of a result that is made in one pass.
const SHORT: usize = 512;

/// The arguments of a call of `join`: a recipe, then its operands.
#[derive(Clone, Copy)]
pub(super) struct Recipe<'t> {
    context: &'t Context,
    array: Obj<'t>,
    args: Args,
}

/// A piece of the result. A number stays one, so that it can be measured without making its digits.
enum Piece<'a> {
    Text(Chars<'a>),
    Number(i64),
}

impl<'t> Recipe<'t> {
    #[inline(always)]
    pub fn of(context: &'t Context, args: Args) -> Option<Self> {
        // SAFETY: the recipe was made from the same descriptor as the call.
        Some(Self { context, array: unsafe { args.obj(context, 0) }?, args })
    }

    /// The length of the result, and whether it needs UTF-16.
    #[inline(always)]
    pub fn measure(self) -> Option<(usize, bool)> {
        let mut length = 0;
        let mut is_wide = false;
        self.for_each_piece(
            #[inline(always)]
            |piece| {
                match piece {
                    Piece::Text(text) => {
                        length += text.len();
                        is_wide |= text.is_wide();
                    }
                    Piece::Number(number) => length += TextBuffer::decimal_length(number),
                }
                Some(())
            },
        )?;
        Some((length, is_wide))
    }

    /// Fills an array of the measured size.
    #[inline(always)]
    pub fn write(self, bytes: Obj<'_>, is_wide: bool) -> Option<()> {
        let mut end = 0;
        let mut scratch = TextBuffer::default();
        self.for_each_piece(
            #[inline(always)]
            |piece| {
                let text = match piece {
                    Piece::Text(text) => text,
                    Piece::Number(number) => scratch.decimal(number),
                };
                text.write_to(bytes, is_wide, end)?;
                end += text.len();
                Some(())
            },
        )
    }

    /// The result in one pass, if it is Latin-1 and fits the buffer.
    #[inline(always)]
    fn write_short(self, buffer: &mut [MaybeUninit<u8>; SHORT]) -> Option<&[u8]> {
        let mut end = 0;
        let mut scratch = TextBuffer::default();
        self.for_each_piece(
            #[inline(always)]
            |piece| {
                let text = match piece {
                    Piece::Text(text) => text,
                    Piece::Number(number) => scratch.decimal(number),
                };
                let Chars::Latin1(text) = text else { return None };
                let target = buffer.get_mut(end..end + text.len())?;
                // SAFETY: the two slices have that length.
                unsafe { ijen_heap::move_bytes(text.as_ptr(), target.as_mut_ptr().cast(), text.len()) };
                end += text.len();
                Some(())
            },
        )?;
        // SAFETY: the pieces have filled these bytes.
        Some(unsafe { buffer[..end].assume_init_ref() })
    }

    #[inline(always)]
    fn for_each_piece(self, mut visit: impl FnMut(Piece<'_>) -> Option<()>) -> Option<()> {
        let Self { context, array, args } = self;
        // SAFETY: a recipe is a `byte[]` that is never written.
        let bytes = unsafe { array.elements::<u8>() };
        let mut scratch = TextBuffer::default();
        let mut position = 0;
        let mut argument = 0;
        while let Some(&tag) = bytes.get(position) {
            position += 1;
            argument += usize::from(tag < NARROW);
            // The two commonest pieces are copied by code of their own, whose branches are predicted better.
            if tag == NARROW {
                let count = usize::from(u16::from_ne_bytes(*bytes[position..].first_chunk()?));
                visit(Piece::Text(Chars::Latin1(subslice(bytes, position + 2, count)?)))?;
                position += 2 + count;
                continue;
            } else if tag == STRING {
                // SAFETY: the recipe was made from the same descriptor as the call.
                visit(Piece::Text(match unsafe { args.obj(context, argument) } {
                    Some(string) => Chars::of_string(context, string)?,
                    None => Chars::Latin1(b"null"),
                }))?;
                continue;
            }
            visit(match tag {
                // SAFETY: the recipe was made from the same descriptor as the call.
                INT => Piece::Number(unsafe { args.get::<i32>(argument) }.into()),
                // SAFETY: the recipe was made from the same descriptor as the call.
                LONG => Piece::Number(unsafe { args.get(argument) }),
                // SAFETY: the recipe was made from the same descriptor as the call.
                CHAR => Piece::Text(scratch.char(unsafe { args.get(argument) })),
                BOOLEAN => {
                    // SAFETY: the recipe was made from the same descriptor as the call.
                    Piece::Text(Chars::Latin1(if unsafe { args.get(argument) } { "true" } else { "false" }.as_bytes()))
                }
                _ => {
                    let count = usize::from(u16::from_ne_bytes(*bytes[position..].first_chunk()?));
                    let start = (position + 2).div_ceil(2);
                    position = 2 * (start + count);
                    Piece::Text(Chars::of_array(array, true).subslice(start, count)?)
                }
            })?;
        }
        Some(())
    }
}

/// Appends a constant to a recipe. It has at most 65,535 bytes (JVMS §4.4.7), so its count fits.
fn encode_text(recipe: &mut Vec<u8>, text: JavaStr<'_>) {
    if text.is_empty() {
        return;
    }
    let is_wide = text.utf16().any(|unit| unit > 0xff);
    recipe.push(if is_wide { WIDE } else { NARROW });
    recipe.extend((text.utf16().count() as u16).to_ne_bytes());
    if is_wide {
        recipe.resize(recipe.len().next_multiple_of(2), 0);
        recipe.extend(text.utf16().flat_map(u16::to_ne_bytes));
    } else {
        recipe.extend(text.utf16().map(|unit| unit as u8));
    }
}

fn try_join(context: &Context, args: Args) -> Option<Slot> {
    let recipe = Recipe::of(context, args)?;
    if let Some(text) = recipe.write_short(&mut [MaybeUninit::uninit(); SHORT]) {
        return Some(Slot::of(Some(Chars::Latin1(text).try_to_string(context)?)));
    }
    let (length, is_wide) = recipe.measure()?;
    let new = NewString::try_allocate(context, length, is_wide)?;
    recipe.write(new.bytes(), is_wide)?;
    Some(Slot::of(Some(new.finish())))
}

fn join(t: &mut Thread, _: MethodRef, args: Args) -> Result<Slot, Thrown> {
    // Only a `String` that was made without a constructor has no characters.
    let Some((length, is_wide)) = Recipe::of(t, args).and_then(Recipe::measure) else {
        return Err(t.raise(Exception::NullPointerException));
    };
    let Ok(size) = i32::try_from(length << u8::from(is_wide)) else {
        return Err(t.throw(Exception::OutOfMemoryError, "Overflow: String length out of range"));
    };
    let bytes = t.new_array(t.core().array_of(BasicType::Byte), size)?;
    let class = t.string_class()?;
    let string = t.allocate_object(class)?;
    match Recipe::of(t, args).and_then(|recipe| recipe.write(t.obj(bytes), is_wide)) {
        Some(()) => Ok(Slot::of(Some(NewString::assemble(t, t.obj(string), t.obj(bytes), is_wide).finish()))),
        None => Err(t.throw(Exception::InternalError, "a string changed during concatenation")),
    }
}

/// Encodes a template in which `\1` is an operand and `\2` a constant; `None` unless it uses all of both.
pub fn encode_recipe(
    template: JavaStr<'_>,
    constants: &[JavaStr<'_>],
    mut operands: impl Iterator<Item = Operand>,
) -> Option<Vec<u8>> {
    let mut recipe = Vec::new();
    let mut constants = constants.iter();
    for subslice in template.split_inclusive(|&byte| matches!(byte, 1 | 2)) {
        encode_text(&mut recipe, JavaStr(if let [text @ .., 1 | 2] = subslice { text } else { subslice }));
        match subslice.last() {
            Some(1) => recipe.push(operands.next()? as u8),
            Some(2) => encode_text(&mut recipe, *constants.next()?),
            _ => {}
        }
    }
    (operands.next().is_none() && constants.next().is_none()).then_some(recipe)
}
