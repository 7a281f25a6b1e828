//! Grouping broken references by cause into findings, and working out advice for each.

use hashbrown::HashSet;
use ijen_classfile::{Bci, JavaStr};
use ijen_loader::{AccessDenial, package_of};
use ijen_runtime::{ClassRef, Exception, LinkageDetail, MethodRef, Thread};
use indexmap::IndexMap;

use super::inventory::Inventory;
use super::program::Program;
use super::scan::{BrokenRef, Referrer};
use super::{Baseline, Cause, Finding, Problem, Severity, Status};
use crate::offline::{element_class, missing_class, try_catch};
use crate::printable;
use crate::report::{abbreviate, count};

/// The major version of a release's class files, less that release (JVMS §4.1, table 4.1-A).
const MAJOR_BEFORE_RELEASES: u16 = 44;

/// A broken reference, with its status and the call path that reaches it.
pub struct Reached {
    pub broken: BrokenRef,
    pub status: Status,
    pub path: Vec<String>,
}

/// Formats an instruction's location as `p.C.m (C.java:17)`.
pub fn format_location(method: MethodRef, bci: u16) -> String {
    let class = method.class();
    let line = method.bytecode().and_then(|code| code.line_number(Bci(bci)));
    match class.file().and_then(|file| file.source_file()).zip(line) {
        Some((file, line)) => format!("{class}.{} ({file}:{line})", method.name()),
        None => format!("{class}.{} (offset {bci})", method.name()),
    }
}

/// The baseline key of a broken reference. It survives edits and upgrades that do not fix the reference.
pub fn baseline_key(broken: &BrokenRef) -> String {
    let class = JavaStr(&broken.class).dotted();
    let subject = match (missing_class(&broken.error), &broken.member) {
        (Some(missing), _) => missing.dotted(),
        (None, Some((name, descriptor))) => format!("{class}.{}:{}", JavaStr(name), JavaStr(descriptor)),
        (None, None) => class.clone(),
    };
    let asker = match broken.referrer {
        Referrer::Instruction(method, _) => format!("{}.{}", method.class(), method.name()),
        Referrer::Linking(class) | Referrer::Receiver(class) => class.to_string(),
        Referrer::Loading => class,
    };
    printable(format!("{:?} {subject} from {asker}", broken.error.kind).trim_end())
}

/// What the broken references of one finding have in common.
#[derive(PartialEq, Eq, Hash)]
struct Group {
    severity: Severity,
    cause: Cause,
    asker: Option<String>,
    supplier: Option<String>,
}

/// Builds findings, loading classes and reading shadowed copies as needed.
struct FindingBuilder<'a> {
    t: &'a mut Thread,
    program: &'a Program,
    inventory: &'a Inventory<'a>,
}

/// Groups into findings the references in `reached`, and then the unreachable rest of `everywhere`.
pub fn group(
    t: &mut Thread,
    program: &Program,
    inventory: &Inventory<'_>,
    baseline: &Baseline,
    reached: Vec<Reached>,
    all_broken: Vec<BrokenRef>,
) -> Vec<Finding> {
    let mut builder = FindingBuilder { t, program, inventory };
    let unreached =
        all_broken.into_iter().map(|broken| Reached { broken, status: Status::Unreachable, path: Vec::new() });
    let mut seen = HashSet::new();
    let mut groups = IndexMap::<_, (Vec<BrokenRef>, Vec<Problem>)>::new();
    for Reached { broken, mut status, path } in reached.into_iter().chain(unreached) {
        let key = baseline_key(&broken);
        if !seen.insert(key.clone()) {
            continue;
        }
        if status == Status::Reachable && baseline.accepts(&key) {
            status = Status::Accepted;
        }
        let severity = if status == Status::Reachable { Severity::Error } else { Severity::Note };
        let (broken_refs, problems) = groups.entry(builder.group_of(&broken, severity)).or_default();
        let error = broken.error.to_string().split('\n').next().unwrap_or_default().to_owned();
        problems.push(Problem { key, status, error, site: site(&broken), path });
        broken_refs.push(broken);
    }
    groups
        .into_iter()
        .map(|(group, (broken_refs, problems))| Finding { problems, ..builder.finding(group, &broken_refs) })
        .collect()
}

/// Describes where and why the reference was resolved.
fn site(broken: &BrokenRef) -> String {
    let class = JavaStr(&broken.class).dotted();
    let is_supertype = missing_class(&broken.error).is_some_and(|name| name.as_bytes() != element_class(&broken.class));
    match broken.referrer {
        Referrer::Instruction(method, bci) if is_supertype => {
            format!("a supertype of {class}, which {} uses", format_location(method, bci))
        }
        Referrer::Instruction(method, bci) => format!("used by {}", format_location(method, bci)),
        Referrer::Linking(_) => format!("met in verifying and linking {class}"),
        Referrer::Receiver(receiver) => format!("met in a call on an instance of {receiver}"),
        Referrer::Loading => format!("met in loading {class}"),
    }
}

/// The class whose file could not be defined: the requested class, a supertype, or one that the verifier needed.
fn class_at_fault(broken: &BrokenRef) -> &[u8] {
    match broken.error.detail.as_deref() {
        Some(LinkageDetail::Definition(name)) => name,
        _ => &broken.class,
    }
}

/// The class that declares the member at fault, if that is known, and otherwise the class that the reference names.
fn declaring_class(broken: &BrokenRef) -> &[u8] {
    match broken.error.detail.as_deref() {
        Some(LinkageDetail::DeclaringClass(name)) => name,
        _ => &broken.class,
    }
}

fn cause_of(broken: &BrokenRef) -> Cause {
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

impl FindingBuilder<'_> {
    fn loaded(&mut self, name: &[u8]) -> Option<ClassRef> {
        try_catch(self.t, |t| t.load_class(self.program.loader, JavaStr(element_class(name)))).ok()
    }

    /// The jar, folder or module from which the program gets the class `name`.
    fn source_of(&self, name: &[u8]) -> Option<String> {
        match self.program.loader.find_loaded(JavaStr(element_class(name))) {
            Some(class) => class.source().map(str::to_owned),
            None => self.program.locate(element_class(name)).map(|found| found.origin.to_string()),
        }
    }

    fn group_of(&mut self, broken: &BrokenRef, severity: Severity) -> Group {
        let cause = cause_of(broken);
        let asker = match broken.referrer {
            Referrer::Instruction(method, _) => method.class().source().map(str::to_owned),
            Referrer::Linking(class) | Referrer::Receiver(class) => class.source().map(str::to_owned),
            Referrer::Loading => None,
        };
        let (asker, supplier) = match (cause, missing_class(&broken.error)) {
            // If the requested class exists, the missing one is something that it needs.
            (_, Some(missing)) => {
                (self.source_of(&broken.class).or(asker), self.inventory.package_source(missing.as_bytes()))
            }
            (Cause::VersionTooNew, _) => (None, self.source_of(class_at_fault(broken))),
            (Cause::InvalidClass, _) => (None, self.source_of(&broken.class).or(asker)),
            _ => (asker, self.source_of(declaring_class(broken))),
        };
        Group { severity, cause, asker, supplier }
    }

    fn finding(&mut self, group: Group, broken_refs: &[BrokenRef]) -> Finding {
        let Group { severity, cause, asker, supplier } = group;
        let from = asker.as_deref().unwrap_or("the program");
        let to = supplier.as_deref().unwrap_or("another class");
        let distinct = |part: &dyn Fn(&BrokenRef) -> Option<String>| {
            broken_refs.iter().filter_map(part).collect::<indexmap::IndexSet<_>>().into_iter().collect::<Vec<_>>()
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
            Cause::VersionTooNew => self.version_title(to, &broken_refs[0]),
            Cause::MissingClass if supplier.is_some() => {
                format!("{to} lacks {} that {from} needs", count(missing.len(), "class"))
            }
            Cause::MissingClass => format!("{from} needs what no entry has: {}", abbreviate(&missing)),
            Cause::Access if asker.is_some() && asker != supplier => format!("{from} uses what {to} does not let it"),
            Cause::Access => format!("{to} uses what it may not access"),
            _ => format!("{to} has classes that do not load or link"),
        };
        let mut finding = Finding::new(severity, cause, title);
        if severity == Severity::Error {
            finding.help = broken_refs.iter().find_map(|broken| self.help(broken));
            if cause == Cause::MissingMember {
                finding.notes.extend(self.other_supertypes(&broken_refs[0], to));
            }
        }
        Finding { asker, supplier, ..finding }
    }

    fn version_title(&self, source: &str, broken: &BrokenRef) -> String {
        let found = self.program.locate(class_at_fault(broken));
        let major = found.and_then(|found| Some(u16::from_be_bytes(*found.bytes.get(6..)?.first_chunk()?)));
        let own = self.program.vm.settings.release;
        match major.map(|major| major.saturating_sub(MAJOR_BEFORE_RELEASES)).filter(|&needed| needed > own) {
            Some(needed) => format!("{source} needs Java {needed}, and this is Java {own}"),
            None => format!("{source} has a class file version that Java {own} does not take with these options"),
        }
    }

    /// The member might have been inherited, so the stale jar may be that of a supertype.
    fn other_supertypes(&mut self, broken: &BrokenRef, supplier: &str) -> Option<String> {
        let class = self.loaded(&broken.class)?;
        let supertypes = class.superclasses().chain(class.all_interfaces().iter().copied());
        let foreign = supertypes.filter(|it| !it.is_trusted() && it.source() != Some(supplier));
        let locations: Vec<_> = foreign.filter_map(|it| Some(format!("{it} from {}", it.source()?))).collect();
        (!locations.is_empty()).then(|| format!("{class} inherits from {}", abbreviate(&locations)))
    }

    fn help(&mut self, broken: &BrokenRef) -> Option<String> {
        match cause_of(broken) {
            Cause::MissingMember => self.shadowed_member(broken).or_else(|| self.shadowed_copy(&broken.class)),
            Cause::MissingClass => self.invisible_class(missing_class(&broken.error)?.as_bytes()),
            Cause::Access => self.module_flag(broken),
            Cause::VersionTooNew => {
                Some("choose a newer JDK with --jdk or JAVA_HOME, or an older version of the jar".to_owned())
            }
            Cause::InvalidClass => Some("`ijen verify` shows the instructions at fault".to_owned()),
            _ => match broken.referrer {
                Referrer::Receiver(class) => self.shadowed_copy(&class.name()),
                _ => self.shadowed_copy(&broken.class),
            },
        }
    }

    /// Advice for a missing member that a shadowed copy of the class has.
    fn shadowed_member(&mut self, broken: &BrokenRef) -> Option<String> {
        let (name, descriptor) = broken.member.as_ref()?;
        let class = self.loaded(&broken.class)?;
        class.superclasses().chain(class.all_interfaces().iter().copied()).find_map(|holder| {
            let has_member = |copy: &ijen_loader::FoundClass| {
                let file = self.program.vm.settings.parse(copy.bytes.clone());
                file.is_ok_and(|it| {
                    it.find_method(name, descriptor).is_some() || it.find_field(name, descriptor).is_some()
                })
            };
            let copy = self.inventory.copies(&holder.name()).find(has_member)?;
            let winner = holder.source()?;
            let name = JavaStr(name);
            Some(format!(
                "{} has {holder}.{name}, but {winner} shadows it; remove the latter, or put it later",
                copy.origin
            ))
        })
    }

    /// Advice for a class that shadows a different copy.
    fn shadowed_copy(&self, name: &[u8]) -> Option<String> {
        let winner = self.program.locate(name)?;
        let other = self.inventory.copies(name).find(|copy| copy.bytes != winner.bytes)?;
        Some(format!("{} has another {}, which {} shadows", other.origin, JavaStr(name).dotted(), winner.origin))
    }

    /// Advice for a missing class that may exist where the loader does not look.
    fn invisible_class(&self, name: &[u8]) -> Option<String> {
        let builtin = self.program.vm.builtin();
        let package = package_of(name);
        if let Some((copy, module)) = self.inventory.copies(name).next().zip(builtin.module_of(package)) {
            return Some(format!("{} has it, but its package belongs to the module {}", copy.origin, module.name));
        }
        let module = builtin.image().module_of(package).ok().flatten().filter(|it| builtin.module(it).is_none());
        if let Some(module) = module {
            return Some(format!("add `--add-modules {module}`"));
        }
        let absent: Vec<_> =
            builtin.class_path().skipped().iter().map(|it| it.error.path.display().to_string()).collect();
        (!absent.is_empty()).then(|| format!("it may be in an entry that is skipped: {}", abbreviate(&absent)))
    }

    /// The option that would grant an access which the module system denied.
    fn module_flag(&mut self, broken: &BrokenRef) -> Option<String> {
        let builtin = self.program.vm.builtin();
        let module_of = |name: &[u8]| builtin.module_of(package_of(name)).map(|module| module.name.as_str());
        let (user, needed) = match (broken.referrer, self.loaded(&broken.class)) {
            (Referrer::Instruction(method, _), Some(class)) => (method.class().name().to_vec(), vec![class]),
            _ => {
                let file = self.program.vm.settings.parse(self.program.locate(&broken.class)?.bytes).ok()?;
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
