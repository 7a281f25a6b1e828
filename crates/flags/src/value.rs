//! The types and values of flags, as HotSpot reads and prints them.

use std::ffi::{OsStr, OsString};
use std::fmt;

/// The type of a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// On or off.
    Bool,
    /// A whole number within these bounds.
    Integer {
        /// The lowest value.
        min: i64,
        /// The highest value.
        max: u64,
    },
    /// A finite number.
    Double,
    /// Any text.
    Text,
    /// Text to which each use of the flag adds a line.
    Lines,
}

/// The value of a flag.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// The value of a [`Type::Bool`].
    Bool(bool),
    /// The value of a [`Type::Integer`], signed or not.
    Integer(i128),
    /// The value of a [`Type::Double`].
    Double(f64),
    /// The value of a [`Type::Text`] or [`Type::Lines`].
    Text(OsString),
}

impl Type {
    /// The type that HotSpot prints under this name.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "int" => Self::Integer { min: i32::MIN.into(), max: i32::MAX as u64 },
            "uint" => Self::Integer { min: 0, max: u32::MAX.into() },
            "intx" => Self::Integer { min: i64::MIN, max: i64::MAX as u64 },
            "uintx" | "size_t" | "uint64_t" => Self::Integer { min: 0, max: u64::MAX },
            "double" => Self::Double,
            "ccstr" => Self::Text,
            "ccstrlist" => Self::Lines,
            _ => return None,
        })
    }

    /// The value that `text` stands for, if it is of this type.
    pub fn parse(self, text: &OsStr) -> Option<Value> {
        let value = match self {
            Self::Bool => Value::Bool(text.to_str()?.parse().ok()?),
            Self::Integer { .. } => match text.to_str()?.strip_prefix('-') {
                Some(magnitude) => Value::Integer(-i128::from(parse_size(magnitude)?)),
                None => Value::Integer(parse_size(text.to_str()?)?.into()),
            },
            Self::Double => Value::Double(text.to_str()?.parse().ok()?),
            Self::Text | Self::Lines => Value::Text(text.to_owned()),
        };
        self.admits(&value).then_some(value)
    }

    pub(crate) fn admits(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Bool, Value::Bool(_)) | (Self::Text | Self::Lines, Value::Text(_)) => true,
            (Self::Integer { min, max }, Value::Integer(number)) => (min.into()..=max.into()).contains(number),
            (Self::Double, Value::Double(number)) => number.is_finite(),
            _ => false,
        }
    }
}

impl From<bool> for Value {
    fn from(is_on: bool) -> Self {
        Self::Bool(is_on)
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Integer(number as i128)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(is_on) => write!(f, "{is_on}"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Double(number) => write!(f, "{number:.6}"),
            Self::Text(text) => write!(f, "{}", text.display()),
        }
    }
}

/// Parses a size such as `512m` or `0x1000`.
pub fn parse_size(text: &str) -> Option<u64> {
    let unit = text.chars().last().and_then(|last| "kmgt".find(last.to_ascii_lowercase()));
    let number = &text[..text.len() - usize::from(unit.is_some())];
    let (digits, radix) = match number.strip_prefix("0x").or_else(|| number.strip_prefix("0X")) {
        Some(digits) => (digits, 16),
        None => (number, 10),
    };
    if digits.starts_with('+') {
        return None;
    }
    u64::from_str_radix(digits, radix).ok()?.checked_mul(unit.map_or(1, |unit| 1024 << (10 * unit)))
}
