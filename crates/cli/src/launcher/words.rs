//! Taking apart words of the command line, which need not be UTF-8.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// The rest of `word`, if it starts with `prefix`.
pub fn after<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// `NAME=VALUE` in parts.
pub fn assignment(word: &OsStr) -> (&OsStr, Option<&OsStr>) {
    let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    (parts.next().unwrap_or_default(), parts.next())
}

/// A number of bytes such as `512m`.
pub fn size(text: &str) -> Option<usize> {
    let unit = text.chars().last().and_then(|last| "kmgt".find(last.to_ascii_lowercase()));
    let digits = &text[..text.len() - usize::from(unit.is_some())];
    let number: usize = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
    number.checked_mul(unit.map_or(1, |unit| 1024 << (10 * unit)))
}
