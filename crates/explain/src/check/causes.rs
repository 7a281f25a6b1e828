//! Grouping breaks by their cause, and finding the fact that decides each.

use hashbrown::HashSet;
use ijen_classfile::{Bci, JavaStr};
use ijen_loader::{AccessDenial, package_of};
use ijen_runtime::{ClassRef, Exception, LinkageDetail, MethodRef, Thread};
use indexmap::IndexMap;

use super::inventory::Inventory;
use super::program::Program;
use super::scan::{Asker, Break};
use super::{Baseline, Cause, Finding, Problem, Severity, Status};
use crate::printable;
use crate::report::{count, some_of};
use crate::world::{attempt, element_class, missing_class};

/// JVMS §4.1, table 4.1-A.
const MAJOR_BEFORE_RELEASES: u16 = 44;

/// A break, and how the walk came to it.
pub struct Reached {
    pub broken: Break,
    pub status: Status,
    pub path: Vec<String>,
}

/// `p.C.m (C.java:17)`.
pub fn place(method: MethodRef, bci: u16) -> String {
    let class = method.class();
    let line = method.bytecode().and_then(|code| code.line_number(Bci(bci)));
    match class.file().and_then(|file| file.source_file()).zip(line) {
        Some((file, line)) => format!("{class}.{} ({file}:{line})", method.name()),
        None => format!("{class}.{} (offset {bci})", method.name()),
    }
}

/// Names a break in a way that outlasts edits and upgrades which do not mend it.
pub fn key_of(broken: &Break) -> String {
    let class = JavaStr(&broken.class).dotted();
    let subject = match (missing_class(&broken.error), &broken.member) {
        (Some(missing), _) => missing.dotted(),
        (None, Some((name, descriptor))) => format!("{class}.{}:{}", JavaStr(name), JavaStr(descriptor)),
        (None, None) => class.clone(),
    };
    let asker = match broken.asker {
        Asker::Instruction(method, _) => format!("{}.{}", method.class(), method.name()),
        Asker::Linker(class) | Asker::Receiver(class) => class.to_string(),
        Asker::Anyone => class,
    };
    printable(format!("{:?} {subject} from {asker}", broken.error.kind).trim_end())
}

/// What the breaks of one finding share.
#[derive(PartialEq, Eq, Hash)]
struct Group {
    severity: Severity,
    cause: Cause,
    asker: Option<String>,
    supplier: Option<String>,
}

struct Evidence<'a> {
    t: &'a mut Thread,
    program: &'a Program,
    inventory: &'a Inventory<'a>,
}

/// The findings for the breaks that the walk came to, and for the others of `everywhere`.
pub fn group(
    t: &mut Thread,
    program: &Program,
    inventory: &Inventory<'_>,
    baseline: &Baseline,
    reached: Vec<Reached>,
    everywhere: Vec<Break>,
) -> Vec<Finding> {
    let mut evidence = Evidence { t, program, inventory };
    let unreached =
        everywhere.into_iter().map(|broken| Reached { broken, status: Status::Unreachable, path: Vec::new() });
    let (mut seen, mut groups) = (HashSet::new(), IndexMap::<_, (Vec<Break>, Vec<Problem>)>::new());
    for Reached { broken, mut status, path } in reached.into_iter().chain(unreached) {
        let key = key_of(&broken);
        if !seen.insert(key.clone()) {
            continue;
        }
        if status == Status::Reachable && baseline.accepts(&key) {
            status = Status::Accepted;
        }
        let severity = if status == Status::Reachable { Severity::Error } else { Severity::Note };
        let (breaks, problems) = groups.entry(evidence.group_of(&broken, severity)).or_default();
        let error = broken.error.to_string().split('\n').next().unwrap_or_default().to_owned();
        problems.push(Problem { key, status, error, site: site(&broken), path });
        breaks.push(broken);
    }
    groups
        .into_iter()
        .map(|(group, (breaks, problems))| Finding { problems, ..evidence.finding(group, &breaks) })
        .collect()
}

fn site(broken: &Break) -> String {
    let class = JavaStr(&broken.class).dotted();
    let is_supertype = missing_class(&broken.error).is_some_and(|name| name.as_bytes() != element_class(&broken.class));
    match broken.asker {
        Asker::Instruction(method, bci) if is_supertype => {
            format!("a supertype of {class}, which {} uses", place(method, bci))
        }
        Asker::Instruction(method, bci) => format!("used by {}", place(method, bci)),
        Asker::Linker(_) => format!("met in verifying and linking {class}"),
        Asker::Receiver(receiver) => format!("met in a call on an instance of {receiver}"),
        Asker::Anyone => format!("met in loading {class}"),
    }
}

/// The class whose file could not be defined: the requested class, a supertype, or one that the verifier needed.
fn class_at_fault(broken: &Break) -> &[u8] {
    match broken.error.detail.as_deref() {
        Some(LinkageDetail::Definition(name)) => name,
        _ => &broken.class,
    }
}

/// The class that declares the member at fault, if that is known, and otherwise the class that the reference names.
fn declaring_class(broken: &Break) -> &[u8] {
    match broken.error.detail.as_deref() {
        Some(LinkageDetail::DeclaringClass(name)) => name,
        _ => &broken.class,
    }
}

fn cause_of(broken: &Break) -> Cause {
    match broken.error.kind {
        Exception::NoSuchMethodError | Exception::NoSuchFieldError => Cause::MissingMember,
        Exception::AbstractMethodError => Cause::UnimplementedMethod,
        Exception::IncompatibleClassChangeError | Exception::InstantiationError => Cause::IncompatibleChange,
        Exception::UnsupportedClassVersionError => Cause::VersionTooNew,
        Exception::IllegalAccessError => Cause::Access,
        _ if missing_class(&broken.error).is_some() => Cause::MissingClass,
        _ => Cause::InvalidClass,
    }
}

impl Evidence<'_> {
    fn loaded(&mut self, name: &[u8]) -> Option<ClassRef> {
        attempt(self.t, |t| t.load_class(self.program.loader, JavaStr(element_class(name)))).ok()
    }

    fn source_of(&self, name: &[u8]) -> Option<String> {
        match self.program.loader.find_loaded(JavaStr(element_class(name))) {
            Some(class) => class.source().map(str::to_owned),
            None => self.program.locate(element_class(name)).map(|found| found.origin.to_string()),
        }
    }

    fn group_of(&mut self, broken: &Break, severity: Severity) -> Group {
        let cause = cause_of(broken);
        let asker = match broken.asker {
            Asker::Instruction(method, _) => method.class().source().map(str::to_owned),
            Asker::Linker(class) | Asker::Receiver(class) => class.source().map(str::to_owned),
            Asker::Anyone => None,
        };
        let (asker, supplier) = match (cause, missing_class(&broken.error)) {
            // If the class that was asked for is there, it is the one that lacks something.
            (_, Some(missing)) => {
                (self.source_of(&broken.class).or(asker), self.inventory.home_of_package(missing.as_bytes()))
            }
            (Cause::VersionTooNew, _) => (None, self.source_of(class_at_fault(broken))),
            (Cause::InvalidClass, _) => (None, self.source_of(&broken.class).or(asker)),
            _ => (asker, self.source_of(declaring_class(broken))),
        };
        Group { severity, cause, asker, supplier }
    }

    fn finding(&mut self, group: Group, breaks: &[Break]) -> Finding {
        let Group { severity, cause, asker, supplier } = group;
        let (from, to) = (asker.as_deref().unwrap_or("the program"), supplier.as_deref().unwrap_or("another class"));
        let distinct = |part: &dyn Fn(&Break) -> Option<String>| {
            breaks.iter().filter_map(part).collect::<indexmap::IndexSet<_>>().into_iter().collect::<Vec<_>>()
        };
        let members = distinct(&|it| it.member.as_ref().map(|member| format!("{:?}{member:?}", it.class))).len();
        let missing = distinct(&|it| missing_class(&it.error).map(JavaStr::dotted));
        let title = match cause {
            Cause::MissingMember => format!("{to} lacks {} that {from} uses", count(members, "member")),
            Cause::UnimplementedMethod => format!("{from} does not implement {} of {to}", count(members, "method")),
            Cause::IncompatibleChange if asker.is_some() => {
                format!("{from} was compiled against another version of {to}")
            }
            Cause::IncompatibleChange => format!("{to} was compiled against other versions of its supertypes"),
            Cause::VersionTooNew => self.version_title(to, &breaks[0]),
            Cause::MissingClass if supplier.is_some() => {
                format!("{to} lacks {} that {from} needs", count(missing.len(), "class"))
            }
            Cause::MissingClass => format!("{from} needs what no entry has: {}", some_of(&missing)),
            Cause::Access if asker.is_some() && asker != supplier => format!("{from} uses what {to} does not let it"),
            Cause::Access => format!("{to} uses what it may not access"),
            _ => format!("{to} has classes that do not load or link"),
        };
        let mut finding = Finding::new(severity, cause, title);
        if severity == Severity::Error {
            finding.help = breaks.iter().find_map(|broken| self.help(broken));
            finding.notes.extend(self.other_supertypes(&breaks[0], to).filter(|_| cause == Cause::MissingMember));
        }
        Finding { asker, supplier, ..finding }
    }

    fn version_title(&self, source: &str, broken: &Break) -> String {
        let found = self.program.locate(class_at_fault(broken));
        let major = found.and_then(|found| Some(u16::from_be_bytes(*found.bytes.get(6..)?.first_chunk()?)));
        let own = self.program.world.settings.release;
        match major.map(|major| major.saturating_sub(MAJOR_BEFORE_RELEASES)).filter(|&needed| needed > own) {
            Some(needed) => format!("{source} needs Java {needed}, and this is Java {own}"),
            None => format!("{source} has a class file version that Java {own} does not take with these options"),
        }
    }

    /// The member might have been inherited, so the stale jar may be that of a supertype.
    fn other_supertypes(&mut self, broken: &Break, supplier: &str) -> Option<String> {
        let class = self.loaded(&broken.class)?;
        let supertypes = class.superclasses().chain(class.all_interfaces().iter().copied());
        let foreign = supertypes.filter(|it| !it.is_trusted() && it.source() != Some(supplier));
        let places: Vec<_> = foreign.filter_map(|it| Some(format!("{it} from {}", it.source()?))).collect();
        (!places.is_empty()).then(|| format!("{class} inherits from {}", some_of(&places)))
    }

    fn help(&mut self, broken: &Break) -> Option<String> {
        match cause_of(broken) {
            Cause::MissingMember => self.shadowed_member(broken).or_else(|| self.shadowed_copy(&broken.class)),
            Cause::MissingClass => self.hidden_class(missing_class(&broken.error)?.as_bytes()),
            Cause::Access => self.module_flag(broken),
            Cause::VersionTooNew => {
                Some("choose a newer JDK with --jdk or JAVA_HOME, or an older version of the jar".to_owned())
            }
            Cause::InvalidClass => Some("`ijen verify` shows the instructions at fault".to_owned()),
            _ => match broken.asker {
                Asker::Receiver(class) => self.shadowed_copy(&class.name()),
                _ => self.shadowed_copy(&broken.class),
            },
        }
    }

    fn shadowed_member(&mut self, broken: &Break) -> Option<String> {
        let ((name, descriptor), class) = (broken.member.as_ref()?, self.loaded(&broken.class)?);
        class.superclasses().chain(class.all_interfaces().iter().copied()).find_map(|holder| {
            let has_it = |copy: &ijen_loader::FoundClass| {
                let file = self.program.world.settings.parse(copy.bytes.clone());
                file.is_ok_and(|it| {
                    it.find_method(name, descriptor).is_some() || it.find_field(name, descriptor).is_some()
                })
            };
            let copy = self.inventory.copies(&holder.name()).find(has_it)?;
            let (winner, name) = (holder.source()?, JavaStr(name));
            Some(format!(
                "{} has {holder}.{name}, but {winner} shadows it; remove the latter, or put it later",
                copy.origin
            ))
        })
    }

    fn shadowed_copy(&self, name: &[u8]) -> Option<String> {
        let winner = self.program.locate(name)?;
        let other = self.inventory.copies(name).find(|copy| copy.bytes != winner.bytes)?;
        Some(format!("{} has another {}, which {} shadows", other.origin, JavaStr(name).dotted(), winner.origin))
    }

    /// Why a class that exists is not found.
    fn hidden_class(&self, name: &[u8]) -> Option<String> {
        let (builtin, package) = (self.program.world.builtin(), package_of(name));
        if let Some((copy, module)) = self.inventory.copies(name).next().zip(builtin.module_of(package)) {
            return Some(format!("{} has it, but its package belongs to the module {}", copy.origin, module.name));
        }
        let module = builtin.image().module_of(package).ok().flatten().filter(|it| builtin.module(it).is_none());
        if let Some(module) = module {
            return Some(format!("add `--add-modules {module}`"));
        }
        let absent: Vec<_> =
            builtin.class_path().skipped().iter().map(|it| it.error.path.display().to_string()).collect();
        (!absent.is_empty()).then(|| format!("it may be in an entry that is skipped: {}", some_of(&absent)))
    }

    fn module_flag(&mut self, broken: &Break) -> Option<String> {
        let builtin = self.program.world.builtin();
        let module_of = |name: &[u8]| builtin.module_of(package_of(name)).map(|module| module.name.as_str());
        let (user, needed) = match (broken.asker, self.loaded(&broken.class)) {
            (Asker::Instruction(method, _), Some(class)) => (method.class().name().to_vec(), vec![class]),
            _ => {
                let file = self.program.world.settings.parse(self.program.locate(&broken.class)?.bytes).ok()?;
                let supertypes = file.interface_names().chain(file.super_name());
                (broken.class.clone(), supertypes.filter_map(|name| self.loaded(&name)).collect())
            }
        };
        let Some(LinkageDetail::ModuleAccess(denied, denial)) = broken.error.detail.as_deref() else { return None };
        let class = needed.iter().find(|class| *class.name() == **denied)?;
        let owner = module_of(&class.name()).unwrap_or("ALL-UNNAMED");
        let user = module_of(&user).unwrap_or("ALL-UNNAMED");
        Some(match denial {
            AccessDenial::NotRead => format!("add `--add-reads {user}={owner}`"),
            AccessDenial::NotExported => {
                format!("add `--add-exports {owner}/{}={user}`", JavaStr(class.package()).dotted())
            }
        })
    }
}
