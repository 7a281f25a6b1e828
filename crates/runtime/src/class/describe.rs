//! Classes and members as error messages name them, in HotSpot's words because programs match on them.

use crate::{ClassRef, Context, Exception, Fault, Thread, Thrown};

impl Context {
    /// The name of a class's module; `None` for an unnamed one.
    pub(crate) fn module_name(&self, class: ClassRef) -> Option<String> {
        let runtime = self.runtime();
        let module = runtime.module_of(class);
        runtime.modules.read().get(module).name().map(str::to_owned)
    }

    /// A class's module and loader, as in `module m of loader 'app'`.
    fn module_and_loader(&self, class: ClassRef) -> String {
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

    /// A clause that locates a class, as in `C is in module m of loader 'app'`.
    pub fn whereabouts(&self, class: ClassRef) -> String {
        format!("{class} is in {}", self.module_and_loader(class))
    }

    /// Like [`Context::whereabouts`], with the parent of a program's own loader.
    pub(crate) fn lineage(&self, class: ClassRef) -> String {
        let parent = class.loader().parent_name.as_ref().map(|parent| format!(", parent loader {parent}"));
        self.whereabouts(class) + &parent.unwrap_or_default()
    }

    /// The [`Context::whereabouts`] of two classes, in one clause if they share a module.
    pub fn joint_whereabouts(&self, first: ClassRef, second: ClassRef) -> String {
        if self.runtime().module_of(first) == self.runtime().module_of(second) {
            format!("{first} and {second} are in {}", self.module_and_loader(first))
        } else {
            format!("{}; {}", self.whereabouts(first), self.whereabouts(second))
        }
    }
}

impl Thread {
    /// Throws the `ClassCastException` of a failed `checkcast`.
    pub fn throw_class_cast(&mut self, from: ClassRef, to: ClassRef) -> Thrown {
        let locations = self.joint_whereabouts(from, to);
        let message = format!("class {from} cannot be cast to class {to} ({locations})");
        let thrown = self.throw(Exception::ClassCastException, message);
        self.blame(thrown, Fault::Cast { from, to })
    }
}
