//! Where the walk begins.

use ijen_classfile::{ClassFlags, JavaStr, MethodFlags};
use ijen_runtime::{ClassRef, Thread};

use super::inventory::Inventory;
use super::program::Program;
use super::scan::{Asker, Break, Effect};
use super::{Cause, Finding, Severity, reflection};
use crate::report::{count, some_of};
use crate::world::attempt;

/// From this release on, `main` may be an instance method and take no arguments (JLS §12.1.4).
const INSTANCE_MAIN_RELEASE: u16 = 25;

#[derive(Default)]
pub struct Start {
    pub description: String,
    pub roots: Vec<Result<Effect, Break>>,
    /// Where the application's own classes come from.
    pub own_source: Option<String>,
    pub failure: Option<Finding>,
}

impl Start {
    /// The main method. Without one, and where a framework calls into an archive's classes, the public methods of the
    /// first entry.
    pub fn find(t: &mut Thread, program: &Program, inventory: &Inventory<'_>) -> Self {
        let (mut start, mut places) = (Self::default(), Vec::new());
        if let Some(name) = &program.main_class {
            start.add_main(t, program, inventory, JavaStr(name));
            places.push(JavaStr(name).dotted());
        }
        let first = match &program.nested {
            Some(_) => inventory.entries.iter().position(|entry| entry.origin.ends_with("-INF/classes/")),
            None => (program.main_class.is_none() && !inventory.entries.is_empty()).then_some(0),
        };
        if let Some(first) = first {
            let origin = &inventory.entries[first].origin;
            for (name, _) in inventory.winners().filter(|(_, entry)| *entry == first) {
                start.add_public(t, program, JavaStr(name));
            }
            places.push(format!("the public methods of {origin}"));
            start.own_source = Some(origin.clone());
        }
        Self { description: if places.is_empty() { "nowhere".to_owned() } else { places.join(" and ") }, ..start }
    }

    fn add_main(&mut self, t: &mut Thread, program: &Program, inventory: &Inventory<'_>, name: JavaStr<'_>) {
        let Some(found) = program.locate(&name) else { return self.failure = Some(no_main_class(inventory, name)) };
        self.own_source = Some(found.origin.to_string());
        let class = match attempt(t, |t| t.load_class(program.loader, name)) {
            Ok(class) => class,
            Err(error) => return self.roots.push(Err(Break::of_class(error, Asker::Anyone, name))),
        };
        let is_lenient = program.world.settings.release >= INSTANCE_MAIN_RELEASE;
        let candidates = ["([Ljava/lang/String;)V", "()V"].into_iter().take(1 + usize::from(is_lenient));
        let main = candidates.filter_map(|descriptor| class.find_method("main", descriptor)).find(|it| {
            if is_lenient { !it.is_private() } else { it.flags().contains(MethodFlags::PUBLIC | MethodFlags::STATIC) }
        });
        self.roots.push(Ok(Effect::Initialize(class)));
        match main {
            Some(main) => {
                self.roots.extend(
                    reflection::creation(class).filter(|_| !main.is_static()).chain([Effect::Run(main)]).map(Ok),
                );
            }
            None => {
                let title = format!("{class} ({}) has no method `public static void main(String[])`", found.origin);
                self.failure = Some(Finding::new(Severity::Error, Cause::Launch, title));
            }
        }
    }

    fn add_public(&mut self, t: &mut Thread, program: &Program, name: JavaStr<'_>) {
        let is_public = |flags: ClassFlags| flags.contains(ClassFlags::PUBLIC);
        match attempt(t, |t| t.load_class(program.loader, name)) {
            Ok(class) if is_public(class.flags()) => self.roots.extend(interface_of(class).map(Ok)),
            Ok(_) => {}
            Err(error) => {
                let file = program.locate(&name).map(|found| program.world.settings.parse(found.bytes));
                if file.is_some_and(|file| file.map_or(true, |file| is_public(file.flags) && file.name() == name)) {
                    self.roots.push(Err(Break::of_class(error, Asker::Anyone, name)));
                }
            }
        }
    }
}

/// What a user of a public class can do with it.
fn interface_of(class: ClassRef) -> impl Iterator<Item = Effect> {
    let methods: Vec<_> = class.methods().filter(|method| method.flags().contains(MethodFlags::PUBLIC)).collect();
    let can_be_made = class.is_concrete() && methods.iter().any(|method| method.is_constructor());
    let instance = can_be_made.then_some(Effect::Instance(class));
    [Effect::Initialize(class)].into_iter().chain(instance).chain(methods.into_iter().map(Effect::Run))
}

fn no_main_class(inventory: &Inventory<'_>, name: JavaStr<'_>) -> Finding {
    let simple = |name: &[u8]| name.rsplit(|&byte| byte == b'/').next().unwrap_or_default().to_ascii_lowercase();
    let wanted = simple(name.strip_suffix(b"/class").unwrap_or(&name));
    let similar: Vec<_> = inventory.names().filter(|it| simple(it) == wanted).map(|it| JavaStr(it).dotted()).collect();
    let title =
        format!("the main class {} is not among the {}", name.dotted(), count(inventory.names().count(), "class"));
    Finding {
        help: (!similar.is_empty()).then(|| format!("there is {}", some_of(&similar))),
        ..Finding::new(Severity::Error, Cause::Launch, title + " that the command line gives")
    }
}
