//! `@file`: arguments that are read from a file.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::iter::Peekable;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Context, Result, ensure};
use ijen_vm::words::after;

/// The limit on the size of a file. It is far more than any class path needs, and reached quickly if the file is endless.
const MAX_SIZE: u64 = 64 << 20;

/// The words of a command line. A file is read only once its turn comes, since after the main class `@` means nothing.
pub struct Words {
    given: std::vec::IntoIter<OsString>,
    from_file: VecDeque<OsString>,
    pub reads_files: bool,
}

impl Words {
    pub fn new(given: Vec<OsString>) -> Self {
        Self { given: given.into_iter(), from_file: VecDeque::new(), reads_files: true }
    }

    /// The next word, with argument files expanded.
    pub fn take(&mut self) -> Result<Option<OsString>> {
        while self.from_file.is_empty() {
            let Some(word) = self.given.next() else { break };
            match after(&word, "@").filter(|path| self.reads_files && !path.is_empty()) {
                Some(escaped) if after(escaped, "@").is_some() => return Ok(Some(escaped.to_owned())),
                Some(path) => self.from_file = read(path)?.into(),
                None => return Ok(Some(word)),
            }
        }
        Ok(self.from_file.pop_front())
    }

    /// The remaining words, as they are.
    pub fn rest(&mut self) -> Vec<OsString> {
        self.from_file.drain(..).chain(&mut self.given).collect()
    }
}

fn read(path: &OsStr) -> Result<Vec<OsString>> {
    let name = path.display();
    let mut text = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut text))
        .with_context(|| format!("Error: could not open `{name}'"))?;
    ensure!(
        text.len() as u64 <= MAX_SIZE,
        "Error: the argument file `{name}' is over the limit of {} MB",
        MAX_SIZE >> 20
    );
    ensure!(!text.contains(&0), "Error: the argument file `{name}' holds NUL bytes; if it is UTF-16, save it as UTF-8");
    let Split { words, cut_words } = split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
    for word in cut_words {
        super::print_to_stderr(format_args!(
            "Warning: `{}#...' in `{name}' is a comment; quote it to keep it",
            word.display()
        ));
    }
    Ok(words)
}

#[derive(Default)]
struct Split {
    words: Vec<OsString>,
    /// The unquoted words that run into a comment, which `java` drops with it.
    cut_words: Vec<OsString>,
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn split(text: &[u8]) -> Split {
    let mut bytes = text.iter().copied().peekable();
    let mut split = Split::default();
    while bytes.peek().is_some() {
        let mut word = Vec::new();
        let mut has_quotes = false;
        let mut has_comment = false;
        while let Some(byte) = bytes.next().filter(|byte| !byte.is_ascii_whitespace()) {
            match byte {
                b'#' => {
                    has_comment = true;
                    bytes.find(is_line_end);
                    break;
                }
                b'"' | b'\'' => {
                    has_quotes = true;
                    read_quoted(&mut bytes, byte, &mut word);
                }
                _ => word.push(byte),
            }
        }
        if has_quotes || !word.is_empty() {
            let list = if has_comment && !has_quotes { &mut split.cut_words } else { &mut split.words };
            list.push(OsString::from_vec(word));
        }
    }
    split
}

/// Reads up to the closing quote, or the end of the line.
fn read_quoted(bytes: &mut Peekable<impl Iterator<Item = u8>>, quote: u8, word: &mut Vec<u8>) {
    while let Some(byte) = bytes.next_if(|byte| !is_line_end(byte)).filter(|&byte| byte != quote) {
        if byte != b'\\' {
            word.push(byte);
            continue;
        }
        match bytes.next() {
            Some(b'\n' | b'\r') => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
            Some(b'n') => word.push(b'\n'),
            Some(b'r') => word.push(b'\r'),
            Some(b't') => word.push(b'\t'),
            Some(b'f') => word.push(b'\x0c'),
            other => word.extend(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::split;

    #[test]
    fn words_are_split_as_java_splits_them() {
        let cases: [(&str, &[&str]); _] = [
            (" a\tb\r\n\x0cc ", &["a", "b", "c"]),
            ("a # b 'c\r\nd#e f\ng", &["a", "g"]),
            (r#"-Da="b c"d '' "it's" '"' "#, &["-Da=b cd", "", "it's", "\""]),
            (r##"a\n "\n\t\q\\\"#""##, &["a\\n", "\n\tq\\\"#"]),
            ("\"a:\\\r\n    b\" c", &["a:b", "c"]),
            ("\"open\nnext \"last", &["open", "next", "last"]),
        ];
        for (text, words) in cases {
            assert_eq!(split(text.as_bytes()).words, words, "{text:?}");
        }
        assert_eq!(split(b"-Dcolor=#fff").cut_words, ["-Dcolor="]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn quoting_preserves_any_words(words in prop::collection::vec("[a \n\r\"'#\\\\n@é]{0,8}", 0..6)) {
            let escape = |word: &String| word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r");
            let text: String = words.iter().map(|word| format!("\"{}\"\n", escape(word))).collect();
            prop_assert_eq!(split(text.as_bytes()).words, words.iter().map(String::as_str).collect::<Vec<_>>());
        }

        #[test]
        fn any_text_gives_no_more_bytes_than_it_has(text in "[a \n\r\"'#\\\\n]{0,40}") {
            let words = split(text.as_bytes()).words;
            prop_assert!(words.iter().map(|word| word.as_bytes().len()).sum::<usize>() <= text.len());
        }
    }
}
