//! `--steps`: printing the instructions of chosen methods as they run.

use std::io::{self, Write};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use ijen_runtime::{ClassId, ClassRef, Context, Event, MethodRef, Text, ThreadId, Value};
use parking_lot::Mutex;

use super::why;
use crate::diagnose::objects;
use crate::disassemble::{self, Line};
use crate::report::printable;

/// How many instructions are shown.
const MAX_STEPS: usize = 10_000;
/// How many characters of a string are shown.
const MAX_TEXT: usize = 24;

/// Prints each instruction of the watched methods, with its locals and operand stack.
pub(super) struct StepPrinter {
    /// The watched methods, as `CLASS.METHOD` with or without the package.
    names: Vec<String>,
    shown: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The thread and method of the last instruction printed.
    last: Option<(ThreadId, String)>,
    listings: HashMap<(ClassId, String), Vec<Line>>,
    /// The entries of [`StepPrinter::names`] that matched a method which ran.
    matched: Vec<String>,
}

fn print_line(line: &str) {
    _ = io::stderr().write_all((printable(line) + "\n").as_bytes());
}

impl StepPrinter {
    pub fn new(names: Vec<String>) -> Self {
        Self { names, shown: AtomicUsize::new(0), state: Mutex::default() }
    }

    pub fn is_wanted(&self) -> bool {
        !self.names.is_empty()
    }

    /// Whether `method` is watched. The VM asks before the method first runs.
    pub fn watches(&self, method: MethodRef) -> bool {
        self.names_of(method).next().is_some()
    }

    fn names_of(&self, method: MethodRef) -> impl Iterator<Item = &String> {
        let full = format!("{}.{}", method.class(), method.name());
        self.names.iter().filter(move |name| why::name_matches(name, &full))
    }

    pub fn is_full(&self) -> bool {
        self.shown.load(Relaxed) > MAX_STEPS
    }

    pub fn on_event(&self, context: &Context, event: Event<'_>) {
        match event {
            Event::Instruction { method, bci, variables, stack } => {
                let state = &mut *self.state.lock();
                if self.shown.fetch_add(1, Relaxed) == MAX_STEPS {
                    print_line(&format!("note: --steps shows only the first {MAX_STEPS} instructions"));
                }
                if self.is_full() {
                    return;
                }
                let location = (context.id(), method.to_string());
                if state.last.as_ref() != Some(&location) {
                    print_line(&format!("{method} on thread \"{}\":", objects::thread_name(context)));
                }
                let listing = state.listings.entry((method.version().id(), location.1.clone())).or_insert_with(|| {
                    state.matched.extend(self.names_of(method).cloned());
                    let version = method.version();
                    let code = version.file().zip(method.bytecode());
                    code.map(|(file, code)| disassemble::instructions(file, &code)).unwrap_or_default()
                });
                let text = listing.iter().find(|line| line.offset == bci).map_or("", |line| &line.text);
                let variables = variables.iter().map(|&(index, it)| format!("{index}={}", describe(context, it)));
                let stack = stack.iter().map(|it| it.map_or_else(|| "address".to_owned(), |it| describe(context, it)));
                let variables = Vec::from_iter(variables).join(", ");
                let stack = Vec::from_iter(stack).join(", ");
                print_line(&format!("{bci:>5}: {text:<28}  locals [{variables}]  stack [{stack}]"));
                state.last = Some(location);
            }
            Event::Dispatched { resolved, selected } if !self.is_full() => {
                let slot = resolved.and_then(|it| Some((it.class(), it.table_slot()?)));
                let dispatch = match slot {
                    Some((class, slot)) if class.is_interface() => {
                        format!("through slot {slot} of the itable for {class}")
                    }
                    Some((_, slot)) => format!("through vtable slot {slot}"),
                    None => "directly".to_owned(),
                };
                print_line(&format!("       calls {selected} {dispatch}"));
            }
            _ => {}
        }
    }

    /// Drops the listings of a class that is being unloaded, since its id may be reused.
    pub fn forget(&self, class: ClassRef) {
        self.state.lock().listings.retain(|(id, _), _| *id != class.id());
    }

    /// Reports the requested methods that never ran.
    pub fn finish(&self) {
        let state = self.state.lock();
        for name in self.names.iter().filter(|name| !self.is_full() && !state.matched.contains(name)) {
            print_line(&format!(
                "No bytecode of {name} has run. --steps takes CLASS.METHOD, such as Main.main, and cannot show a native or an intrinsic."
            ));
        }
    }
}

/// A value as Java source would have it. Other objects than strings show as their class, as no Java code may run.
fn describe(context: &Context, value: Value) -> String {
    match value {
        Value::Void => String::new(),
        Value::Int(it) => it.to_string(),
        Value::Long(it) => format!("{it}L"),
        Value::Float(it) => format!("{it:?}f"),
        Value::Double(it) => format!("{it:?}"),
        Value::Reference(None) => "null".to_owned(),
        Value::Reference(Some(handle)) => {
            let object = context.obj(handle);
            let class = context.class_of(object);
            // A string whose constructor has not run has no characters yet.
            if class.name() != "java/lang/String" || objects::reference(context, object, "value").is_none() {
                return class.to_string();
            }
            let text = context.text(object);
            let shown = Text::from_units(text.units().take(MAX_TEXT)).to_string();
            format!("{shown:?}{}", if text.len() > MAX_TEXT { "..." } else { "" })
        }
    }
}
