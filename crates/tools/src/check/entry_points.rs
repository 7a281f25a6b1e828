//! The entry points of the reachability analysis.

use ijen_classfile::{ClassFlags, JavaStr, MethodFlags};
use ijen_runtime::{ClassRef, Thread};

use super::inventory::Inventory;
use super::program::Program;
use super::scan::{BrokenRef, Effect, Referrer};
use super::{Cause, Finding, Severity, reflection};
use crate::offline::try_catch;
use crate::report::{abbreviate, count};

/// From this release on, `main` may be an instance method and take no arguments (JLS §12.1.4).
const INSTANCE_MAIN_RELEASE: u16 = 25;

/// The roots of the analysis, or the reason why the program cannot launch.
#[derive(Default)]
pub struct EntryPoints {
    pub description: String,
    pub roots: Vec<Result<Effect, BrokenRef>>,
    /// Where the application's own classes come from.
    pub own_source: Option<String>,
    pub failure: Option<Finding>,
}

impl EntryPoints {
    /// Finds the main method. If there is none, or if a framework calls into the classes of an archive, the public
    /// methods of the first entry are roots.
    pub fn find(t: &mut Thread, program: &Program, inventory: &Inventory<'_>) -> Self {
        let mut start = Self::default();
        let mut locations = Vec::new();
        if let Some(name) = &program.main_class {
            start.add_main(t, program, inventory, JavaStr(name));
            locations.push(JavaStr(name).dotted());
        }
        let first = match &program.nested {
            Some(_) => inventory.entries.iter().position(|entry| entry.origin.ends_with("-INF/classes/")),
            None => (program.main_class.is_none() && !inventory.entries.is_empty()).then_some(0),
        };
        if let Some(first) = first {
            let origin = &inventory.entries[first].origin;
            for (name, _) in inventory.visible_classes().filter(|(_, entry)| *entry == first) {
                start.add_public(t, program, JavaStr(name));
            }
            locations.push(format!("the public methods of {origin}"));
            start.own_source = Some(origin.clone());
        }
        Self { description: if locations.is_empty() { "nowhere".to_owned() } else { locations.join(" and ") }, ..start }
    }

    fn add_main(&mut self, t: &mut Thread, program: &Program, inventory: &Inventory<'_>, name: JavaStr<'_>) {
        let Some(found) = program.locate(&name) else {
            self.failure = Some(no_main_class(inventory, name));
            return;
        };
        self.own_source = Some(found.origin.to_string());
        let class = match try_catch(t, |t| t.load_class(program.loader, name)) {
            Ok(class) => class,
            Err(error) => return self.roots.push(Err(BrokenRef::of_class(error, Referrer::Loading, name))),
        };
        let is_lenient = program.vm.settings.release >= INSTANCE_MAIN_RELEASE;
        let candidates = ["([Ljava/lang/String;)V", "()V"].into_iter().take(1 + usize::from(is_lenient));
        let main = candidates.filter_map(|descriptor| class.find_method("main", descriptor)).find(|it| {
            if is_lenient { !it.is_private() } else { it.flags().contains(MethodFlags::PUBLIC | MethodFlags::STATIC) }
        });
        self.roots.push(Ok(Effect::Initialize(class)));
        match main {
            Some(main) => {
                if !main.is_static() {
                    self.roots.extend(reflection::creation(class).map(Ok));
                }
                self.roots.push(Ok(Effect::Run(main)));
            }
            None => {
                let title = format!("{class} ({}) has no method `public static void main(String[])`", found.origin);
                self.failure = Some(Finding::new(Severity::Error, Cause::Launch, title));
            }
        }
    }

    fn add_public(&mut self, t: &mut Thread, program: &Program, name: JavaStr<'_>) {
        let is_public = |flags: ClassFlags| flags.contains(ClassFlags::PUBLIC);
        match try_catch(t, |t| t.load_class(program.loader, name)) {
            Ok(class) if is_public(class.flags()) => self.roots.extend(public_effects(class).map(Ok)),
            Ok(_) => {}
            Err(error) => {
                let file = program.locate(&name).map(|found| program.vm.settings.parse(found.bytes));
                if file.is_some_and(|file| file.map_or(true, |file| is_public(file.flags) && file.name() == name)) {
                    self.roots.push(Err(BrokenRef::of_class(error, Referrer::Loading, name)));
                }
            }
        }
    }
}

/// The effects that a client of a public class can cause.
fn public_effects(class: ClassRef) -> impl Iterator<Item = Effect> {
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
        help: (!similar.is_empty()).then(|| format!("there is {}", abbreviate(&similar))),
        ..Finding::new(Severity::Error, Cause::Launch, title + " that the command line gives")
    }
}
