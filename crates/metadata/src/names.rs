//! Classes and methods as error messages name them, in HotSpot's words because programs match on them.

use std::fmt::{self, Display, Write};

use ijen_classfile::{JavaStr, MethodDescriptor};

/// A class name in internal form, shown as `Class.getName` shows it.
pub struct Dotted<'a>(pub JavaStr<'a>);

impl Display for Dotted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Only a hidden class's name has a dot, before its suffix.
        self.0.to_string().chars().try_for_each(|char| {
            f.write_char(match char {
                '/' => '.',
                '.' => '/',
                other => other,
            })
        })
    }
}

/// A method shown as `void p.C.m(int, java.lang.String)`.
pub struct Signature<'a> {
    /// The class, or `None` to leave it out.
    pub class: Option<JavaStr<'a>>,
    /// The method's name.
    pub name: JavaStr<'a>,
    /// Its descriptor.
    pub descriptor: JavaStr<'a>,
}

impl Display for Signature<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = self.class.map_or_else(String::new, |class| format!("{}.", Dotted(class)));
        match MethodDescriptor::parse(self.descriptor) {
            Some(descriptor) => descriptor.named(format_args!("{class}{}", self.name)).fmt(f),
            None => write!(f, "{class}{}{}", self.name, self.descriptor),
        }
    }
}
