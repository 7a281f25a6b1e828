//! Classes and members as error messages name them, in HotSpot's words because programs match on them.

use std::fmt::{self, Display, Write};

use ijen_classfile::{JavaStr, MethodDescriptor};

use crate::{ClassRef, Context, Exception, Fault, Thread, Thrown};

/// A class name in internal form, shown as `Class.getName` shows it.
pub(crate) struct Dotted<'a>(pub JavaStr<'a>);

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

impl Context {
    /// The name of a class's module; `None` for an unnamed one.
    pub(crate) fn module_name(&self, class: ClassRef) -> Option<String> {
        let runtime = self.runtime();
        let module = runtime.module_of(class);
        runtime.modules.read().get(module).name().map(str::to_owned)
    }

    /// `module m of loader 'app'`.
    fn home(&self, class: ClassRef) -> String {
        let runtime = self.runtime();
        let id = runtime.module_of(class);
        let modules = runtime.modules.read();
        let module = modules.get(id);
        let is_the_jdks = module.location().is_some_and(|location| location.starts_with("jrt:/"));
        match (module.name(), module.version()) {
            (Some(name), Some(version)) if !is_the_jdks => {
                format!("module {name}@{version} of loader {}", class.loader())
            }
            (Some(name), _) => format!("module {name} of loader {}", class.loader()),
            (None, _) => format!("unnamed module of loader {}", class.loader()),
        }
    }

    /// `C is in module m of loader 'app'`.
    pub fn whereabouts(&self, class: ClassRef) -> String {
        format!("{class} is in {}", self.home(class))
    }

    /// Like [`Context::whereabouts`], with the parent of a program's own loader.
    pub(crate) fn lineage(&self, class: ClassRef) -> String {
        let parent = class.loader().parent_name.as_ref().map(|parent| format!(", parent loader {parent}"));
        self.whereabouts(class) + &parent.unwrap_or_default()
    }

    /// Where two classes are, in one clause if that is the same place.
    pub fn joint_whereabouts(&self, first: ClassRef, second: ClassRef) -> String {
        if self.runtime().module_of(first) == self.runtime().module_of(second) {
            format!("{first} and {second} are in {}", self.home(first))
        } else {
            format!("{}; {}", self.whereabouts(first), self.whereabouts(second))
        }
    }
}

impl Thread {
    /// Throws the `ClassCastException` of a failed `checkcast`.
    pub fn throw_class_cast(&mut self, from: ClassRef, to: ClassRef) -> Thrown {
        let places = self.joint_whereabouts(from, to);
        let message = format!("class {from} cannot be cast to class {to} ({places})");
        let thrown = self.throw(Exception::ClassCastException, message);
        self.blame(thrown, Fault::Cast { from, to })
    }
}
