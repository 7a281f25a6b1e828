//! Checking names and descriptors (JVMS §4.2, §4.3). Each constant is scanned once for each role.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::{Parser, Result};
use crate::ErrorKind::{self, *};
use crate::attribute::StandardAttribute;
use crate::{JavaStr, swar};

/// The checks that the text of a constant has passed, and their results.
#[derive(Copy, Clone, Default)]
pub(super) struct TextChecks {
    /// A bit for each role that the text is valid in.
    roles: u8,
    /// With the role `ATTRIBUTE_NAME`, the attribute that it names.
    attribute: Option<StandardAttribute>,
    /// With the role `METHOD_DESCRIPTOR`, the slots of the parameters.
    slots: u16,
}

const CLASS_NAME: u8 = 1;
const FIELD_NAME: u8 = 2;
const METHOD_NAME: u8 = 4;
const FIELD_DESCRIPTOR: u8 = 8;
const METHOD_DESCRIPTOR: u8 = 16;
const ATTRIBUTE_NAME: u8 = 32;

/// For each byte, the kinds of member name that it must not be in (JVMS §4.2.2).
const FORBIDDEN: [u8; 256] = {
    let mut table = [0; 256];
    table[b'.' as usize] = FIELD_NAME | METHOD_NAME;
    table[b';' as usize] = FIELD_NAME | METHOD_NAME;
    table[b'[' as usize] = FIELD_NAME | METHOD_NAME;
    table[b'/' as usize] = FIELD_NAME | METHOD_NAME;
    table[b'<' as usize] = METHOD_NAME;
    table[b'>' as usize] = METHOD_NAME;
    table
};

impl<'a> Parser<'a> {
    /// Runs `check` unless the text at `index` has passed it already. A failure ends the parse.
    #[inline]
    fn once(&mut self, index: u16, role: u8, check: impl FnOnce(&mut Self, &'a [u8]) -> Result) -> Result {
        let text_checks = &mut self.text_checks[usize::from(index)];
        if text_checks.roles & role != 0 {
            return Ok(());
        }
        text_checks.roles |= role;
        check(self, self.pool.text(index).0)
    }

    /// The standard attribute that the text at `index` names in this version, if any.
    #[inline]
    pub(super) fn known_attribute(&mut self, index: u16) -> Option<StandardAttribute> {
        let text_checks = &mut self.text_checks[usize::from(index)];
        if text_checks.roles & ATTRIBUTE_NAME == 0 {
            text_checks.roles |= ATTRIBUTE_NAME;
            text_checks.attribute =
                StandardAttribute::of(&self.pool.text(index)).filter(|known| self.major >= known.first_major());
        }
        text_checks.attribute
    }

    pub(super) fn check_class_name(&mut self, index: u16) -> Result {
        self.once(index, CLASS_NAME, |parser, name| {
            let valid = if name.starts_with(b"[") { parser.is_type(name)? } else { parser.is_name(name, CLASS_NAME) };
            // HotSpot 25 refuses a final slash in an old class too; HotSpot 17 does not.
            let valid = valid && !(parser.options.max_major >= 69 && name.ends_with(b"/"));
            ensure!(parser, valid, BadClassName { name: parser.quote(index) });
            Ok(())
        })
    }

    #[inline]
    pub(super) fn check_field_name(&mut self, index: u16) -> Result {
        self.once(index, FIELD_NAME, |parser, name| {
            ensure!(
                parser,
                parser.is_name(name, FIELD_NAME),
                BadMemberName { what: "field", name: parser.quote(index) }
            );
            Ok(())
        })
    }

    #[inline]
    pub(super) fn check_method_name(&mut self, index: u16) -> Result {
        self.once(index, METHOD_NAME, |parser, name| {
            let valid = matches!(name, b"<init>" | b"<clinit>") || parser.is_name(name, METHOD_NAME);
            ensure!(parser, valid, BadMemberName { what: "method", name: parser.quote(index) });
            Ok(())
        })
    }

    #[inline]
    pub(super) fn check_field_descriptor(&mut self, name: u16, index: u16) -> Result {
        self.once(index, FIELD_DESCRIPTOR, |parser, descriptor| {
            ensure!(parser, parser.is_type(descriptor)?, parser.bad_descriptor("Field", Some(name), index));
            Ok(())
        })
    }

    /// Checks a method descriptor, and returns the number of slots that its parameters take.
    #[inline]
    pub(super) fn check_method_descriptor(&mut self, name: Option<u16>, index: u16) -> Result<u16> {
        self.once(index, METHOD_DESCRIPTOR, |parser, descriptor| {
            let slots = parser.parameter_slots(descriptor)?;
            parser.text_checks[usize::from(index)].slots =
                slots.ok_or_else(|| parser.error(parser.bad_descriptor("Method", name, index)))?;
            Ok(())
        })?;
        Ok(self.text_checks[usize::from(index)].slots)
    }

    /// Like `check_method_descriptor`, with the rules for initialization methods (JVMS §2.9).
    #[inline]
    pub(super) fn check_method_type(&mut self, name: u16, index: u16) -> Result<u16> {
        if self.pool.text(name).starts_with(b"<") {
            let descriptor = self.pool.text(index);
            let takes_nothing = self.major >= 51 && self.pool.text(name) == "<clinit>";
            let valid = if takes_nothing { descriptor == "()V" } else { descriptor.ends_with(b"V") };
            ensure!(self, valid, self.bad_descriptor("Method", Some(name), index));
        }
        self.check_method_descriptor(Some(name), index)
    }

    /// The error for an invalid descriptor. HotSpot gives a `MethodType` constant, which has no name, the name "type".
    #[cold]
    pub(super) fn bad_descriptor(&self, what: &'static str, name: Option<u16>, descriptor: u16) -> ErrorKind {
        let name = name.map_or_else(|| "type".to_owned(), |name| self.quote(name));
        BadDescriptor { what, name, descriptor: self.quote(descriptor) }
    }

    #[inline]
    fn is_name(&self, name: &[u8], role: u8) -> bool {
        if self.major < 49 {
            return is_old_name(name, role == CLASS_NAME);
        }
        if role == CLASS_NAME {
            return class_name_length(name) == Some(name.len());
        }
        !name.is_empty() && name.iter().fold(0, |all, &byte| all | FORBIDDEN[usize::from(byte)]) & role == 0
    }

    fn is_type(&self, descriptor: &[u8]) -> Result<bool> {
        Ok(self.after_type(descriptor)?.is_some_and(<[u8]>::is_empty))
    }

    fn parameter_slots(&self, descriptor: &[u8]) -> Result<Option<u16>> {
        let Some(mut rest) = descriptor.strip_prefix(b"(") else { return Ok(None) };
        let mut slots = 0u16;
        while let Some(next) = self.after_type(rest)? {
            slots = slots.saturating_add(if matches!(rest[0], b'J' | b'D') { 2 } else { 1 });
            rest = next;
        }
        let Some(result) = rest.strip_prefix(b")") else { return Ok(None) };
        Ok((result == b"V" || self.is_type(result)?).then_some(slots))
    }

    /// What follows the field descriptor at the start of `text`, if there is one. Two faults have their own errors.
    #[inline]
    fn after_type<'t>(&self, text: &'t [u8]) -> Result<Option<&'t [u8]>> {
        let dimensions = text.iter().take_while(|&&byte| byte == b'[').count();
        ensure!(self, dimensions <= 255, TooManyDimensions);
        Ok(match &text[dimensions..] {
            [b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D', rest @ ..] => Some(rest),
            [b'L', rest @ ..] if self.major >= 49 => {
                let after = class_name_length(rest).and_then(|length| rest[length..].strip_prefix(b";"));
                ensure!(self, after.is_some() || !rest.contains(&b';'), BadNameInDescriptor);
                after
            }
            [b'L', rest @ ..] => rest
                .iter()
                .position(|&byte| byte == b';')
                .filter(|&end| is_old_name(&rest[..end], true))
                .map(|end| &rest[end + 1..]),
            _ => None,
        })
    }
}

/// The length of the class name that ends at the first forbidden byte; `None` if it has an empty part (JVMS §4.2.1).
#[inline]
fn class_name_length(text: &[u8]) -> Option<usize> {
    // The start counts as following a slash.
    let mut length = 0;
    let mut last_slash = 0x80;
    let mut doubled = 0;
    loop {
        let word = swar::load_at(text, length);
        let stops = swar::equal(word, b'.') | swar::equal(word, b';') | swar::equal(word, b'[');
        let slashes = swar::equal(word, b'/') & stops.wrapping_sub(1) & !stops;
        doubled |= slashes & (slashes << 8 | last_slash);
        last_slash = slashes >> 56;
        length += stops.trailing_zeros() as usize / 8;
        if stops != 0 || length >= text.len() {
            break;
        }
    }
    let name = &text[..length.min(text.len())];
    (doubled == 0 && name.last().is_some_and(|&last| last != b'/')).then_some(name.len())
}

/// Checks a name in a class before version 49, where it is a Java identifier. HotSpot lets a class name have single
/// slashes anywhere.
#[cold]
fn is_old_name(name: &[u8], allow_slashes: bool) -> bool {
    // HotSpot refuses the control characters that an identifier may have, unless they take two bytes.
    let is_valid_part = |(n, part): (usize, &[u8])| {
        let mut characters = char::decode_utf16(JavaStr(part).utf16()).enumerate();
        !part.iter().any(u8::is_ascii_control)
            && characters.all(|(m, character)| character.is_ok_and(|c| is_identifier_character(c, n + m == 0)))
    };
    !name.is_empty()
        && !name.windows(2).any(|pair| pair == b"//")
        && name.split(|&byte| allow_slashes && byte == b'/').enumerate().all(is_valid_part)
}

/// Whether `character` may stand in a Java identifier (JLS §3.8).
fn is_identifier_character(character: char, is_first: bool) -> bool {
    use GeneralCategory::*;
    match character.general_category() {
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter => true,
        LetterNumber | CurrencySymbol | ConnectorPunctuation => true,
        DecimalNumber | SpacingMark | NonspacingMark | Format => !is_first,
        _ => !is_first && matches!(character, '\0'..='\x08' | '\x0e'..='\x1b' | '\x7f'..='\u{9f}'),
    }
}
