//! The methods that the user excludes from compilation, in the syntax of HotSpot's `-XX:CompileCommand`.

use std::fmt;

use ijen_runtime::MethodRef;

/// Limits what is compiled and inlined. The default limits nothing.
#[derive(Clone, Debug, Default)]
pub struct MethodFilter {
    /// The methods that are neither compiled nor inlined.
    pub excluded: Vec<MethodPattern>,
    /// If there are any, no other method is compiled, though it may be inlined.
    pub only: Vec<MethodPattern>,
    /// The methods that are not inlined.
    pub not_inlined: Vec<MethodPattern>,
    /// The methods whose optimized graphs are printed.
    pub printed: Vec<MethodPattern>,
}

impl MethodFilter {
    /// Whether it limits nothing.
    pub fn is_empty(&self) -> bool {
        self.excluded.is_empty() && self.only.is_empty() && self.not_inlined.is_empty() && self.printed.is_empty()
    }

    /// Whether a method may be compiled.
    pub fn compiles(&self, method: MethodRef) -> bool {
        !any_matches(&self.excluded, method) && (self.only.is_empty() || any_matches(&self.only, method))
    }

    /// Whether a method's graph is printed.
    pub fn prints(&self, method: MethodRef) -> bool {
        any_matches(&self.printed, method)
    }

    /// Whether a method may be inlined.
    pub fn inlines(&self, method: MethodRef) -> bool {
        !any_matches(&self.excluded, method) && !any_matches(&self.not_inlined, method)
    }
}

fn any_matches(patterns: &[MethodPattern], method: MethodRef) -> bool {
    patterns.iter().any(|pattern| {
        pattern.matches(method.class().name().as_bytes(), method.name().as_bytes(), method.descriptor().as_bytes())
    })
}

/// Methods by class, name and the start of their descriptor. The first two may start or end with `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodPattern {
    class: String,
    name: String,
    descriptor: String,
}

impl MethodPattern {
    /// Reads `p.C::m`, `p/C.m`, `p/C m` or `p/C,m`, each with or without a descriptor.
    pub fn parse(text: &str) -> Option<Self> {
        let (names, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
        let names = names.trim_matches([' ', '\t', ',']);
        let (class, name) =
            names.split_once("::").or_else(|| names.split_once([' ', '\t', ','])).or_else(|| names.rsplit_once('.'))?;
        let class = class.replace('.', "/");
        let name = name.trim_start().to_owned();
        let is_valid = |part: &str| !part.is_empty() && !part.trim_matches('*').contains(['*', ' ', ',', ':']);
        let descriptor = descriptor.trim_end().replace('.', "/");
        (is_valid(&class) && is_valid(&name)).then_some(Self { class, name, descriptor })
    }

    fn matches(&self, class: &[u8], name: &[u8], descriptor: &[u8]) -> bool {
        fits(&self.class, class) && fits(&self.name, name) && descriptor.starts_with(self.descriptor.as_bytes())
    }
}

fn fits(pattern: &str, text: &[u8]) -> bool {
    let middle = pattern.trim_matches('*').as_bytes();
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (false, false) => text == middle,
        (false, true) => text.starts_with(middle),
        (true, false) => text.ends_with(middle),
        (true, true) => middle.is_empty() || text.windows(middle.len()).any(|window| window == middle),
    }
}

impl fmt::Display for MethodPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.class, self.name, self.descriptor)
    }
}

#[cfg(test)]
mod tests {
    use super::MethodPattern;

    #[test]
    fn each_form_of_pattern_is_read() {
        let matches = |text| MethodPattern::parse(text).unwrap().matches(b"p/q/Car", b"drive", b"(I)V");
        for text in ["p.q.Car::drive", "p/q/Car.drive", "p/q/Car drive (I)V", "p.q.*,dr*", "*Car::*riv*(I)", "*.*"] {
            assert!(matches(text), "{text}");
        }
        for text in ["Car::drive", "p.q.Car::driv", "*::drive(J)V", "*Ca::*"] {
            assert!(!matches(text), "{text}");
        }
        for text in ["", "Car", "::drive", "p.*.Car::drive"] {
            assert_eq!(MethodPattern::parse(text), None);
        }
    }
}
