//! Grouping broken references by cause into findings, and working out advice for each.

use ijen_classfile::{Bci, JavaStr};
use ijen_loader::{AccessDenial, package_of};
use ijen_runtime::{ClassRef, Exception, LinkageDetail, MethodRef, Thread};
use indexmap::{IndexMap, IndexSet};

use super::inventory::{Inventory, Listing};
use super::program::Program;
use super::reachability::Reached;
use super::scan::{BrokenRef, Referrer};
use super::weighing::{Doubt, Weighed, asker_of};
use super::{Cause, Finding, Problem, Severity, Status};
use crate::offline::{element_class, missing_class, try_catch};
use crate::printable;
use crate::report::{abbreviate, count};

/// The major version of a release's class files, less that release (JVMS §4.1, table 4.1-A).
const MAJOR_BEFORE_RELEASES: u16 = 44;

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
        Referrer::Linking(class) | Referrer::Receiver(class) | Referrer::Annotated(class) => class.to_string(),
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
    /// The other jars from which a missing member may have been inherited.
    inherited_from: Vec<String>,
    doubt: Option<Doubt>,
}

/// Builds findings, loading classes and reading shadowed copies as needed.
struct FindingBuilder<'a> {
    t: &'a mut Thread,
    program: &'a Program,
    inventory: &'a Inventory<'a>,
}

/// Groups broken references into findings.
pub fn group(t: &mut Thread, program: &Program, inventory: &Inventory<'_>, all: Vec<Weighed>) -> Vec<Finding> {
    let mut builder = FindingBuilder { t, program, inventory };
    let mut groups = IndexMap::<_, (Vec<BrokenRef>, Vec<Problem>)>::new();
    for Weighed { reached: Reached { broken, status, path }, key, doubt } in all {
        let severity = match status {
            Status::Reachable => Severity::Error,
            Status::Undecided => Severity::Warning,
            _ => Severity::Note,
        };
        let (broken_refs, problems) = groups.entry(builder.group_of(&broken, severity, doubt)).or_default();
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
        Referrer::Annotated(user) => format!("an annotation of {user}, which Java ignores without its type"),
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

/// The nearest superclass in the JDK, unless it is one of those whose members hardly differ between releases.
pub fn jdk_superclass(class: ClassRef) -> Option<ClassRef> {
    let is_stable = |it: &ClassRef| {
        ["java/lang/Object", "java/lang/Enum", "java/lang/Record"].iter().any(|&name| it.name() == name)
    };
    class.superclasses().find(|it| it.is_trusted()).filter(|it| *it != class && !is_stable(it))
}

impl FindingBuilder<'_> {
    fn loaded(&mut self, name: &[u8]) -> Option<ClassRef> {
        try_catch(self.t, |t| t.load_class(self.program.loader, JavaStr(element_class(name)))).ok()
    }

    fn source_of(&self, name: &[u8]) -> Option<String> {
        self.inventory.source_of(name)
    }

    fn group_of(&mut self, broken: &BrokenRef, severity: Severity, doubt: Option<Doubt>) -> Group {
        let cause = cause_of(broken);
        let asker = asker_of(self.inventory, broken);
        let mut inherited_from = Vec::new();
        let (asker, supplier) = match (cause, missing_class(&broken.error)) {
            _ if doubt == Some(Doubt::Undeclared) => (None, None),
            (_, Some(missing)) => (asker, self.inventory.package_source(missing.as_bytes())),
            (Cause::VersionTooNew, _) => (None, self.source_of(class_at_fault(broken))),
            (Cause::InvalidClass, _) => (None, self.source_of(&broken.class).or(asker)),
            (Cause::MissingMember, _) => {
                inherited_from = self.possible_declarers(broken, asker.as_deref());
                let first = (!inherited_from.is_empty()).then(|| inherited_from.remove(0));
                (asker, first.or_else(|| self.source_of(&broken.class)))
            }
            _ => (asker, self.source_of(declaring_class(broken))),
        };
        Group { severity, cause, asker, supplier, inherited_from, doubt }
    }

    /// The jars of the classes that may have had a missing member. The asker's own was compiled with it.
    fn possible_declarers(&mut self, broken: &BrokenRef, asker: Option<&str>) -> Vec<String> {
        let is_inheritable = broken.member.as_ref().is_some_and(|(name, _)| **name != *b"<init>");
        let Some(class) = self.loaded(&broken.class).filter(|_| is_inheritable) else { return Vec::new() };
        let hierarchy = class.superclasses().chain(class.all_interfaces().iter().copied());
        let sources = hierarchy.filter(|it| !it.is_trusted()).filter_map(|it| Some(it.source()?.to_owned()));
        sources.filter(|it| Some(&**it) != asker).collect::<IndexSet<_>>().into_iter().collect()
    }

    /// The one finding for all the packages that their users do not declare.
    fn undeclared(&self, broken_refs: &[BrokenRef]) -> Finding {
        let mut packages = IndexMap::<String, IndexSet<String>>::new();
        for broken in broken_refs {
            let package = missing_class(&broken.error).map(|name| JavaStr(package_of(&name)).dotted());
            packages.entry(asker_of(self.inventory, broken).unwrap_or_default()).or_default().extend(package);
        }
        let all: IndexSet<_> = packages.values().flatten().collect();
        let title =
            format!("cannot decide whether the program needs {} that no entry has", count(all.len(), "package"));
        let mut finding = Finding::new(Severity::Warning, Cause::MissingClass, title);
        for (asker, packages) in &packages {
            let mut names: Vec<_> = packages.iter().map(String::as_str).collect();
            names.sort_by_key(|name| name.len());
            let declared = self.inventory.libraries.absent_dependencies(asker).map(|it| format!("; {it}"));
            finding.notes.push(format!("{asker} may use {}{}", abbreviate(&names), declared.unwrap_or_default()));
        }
        finding.help = Some("if those features are not used, accept them with --write-baseline".to_owned());
        finding
    }

    fn finding(&mut self, group: Group, broken_refs: &[BrokenRef]) -> Finding {
        let Group { severity, cause, asker, supplier, inherited_from, doubt } = group;
        if doubt == Some(Doubt::Undeclared) {
            return self.undeclared(broken_refs);
        }
        let from = asker.as_deref().unwrap_or("the program");
        let to = supplier.as_deref().unwrap_or("another class");
        let distinct = |part: &dyn Fn(&BrokenRef) -> Option<String>| {
            broken_refs.iter().filter_map(part).collect::<IndexSet<_>>().into_iter().collect::<Vec<_>>()
        };
        let members = distinct(&|it| it.member.as_ref().map(|member| format!("{:?}{member:?}", it.class))).len();
        let missing = distinct(&|it| missing_class(&it.error).map(JavaStr::dotted));
        let title = match cause {
            Cause::MissingMember => {
                let others: String = inherited_from.iter().map(|other| format!(" or {other}")).collect();
                format!("{to}{others} lacks {} that {from} uses", count(members, "member"))
            }
            Cause::UnimplementedMethod => format!("{from} does not implement {} of {to}", count(members, "method")),
            Cause::IncompatibleChange if asker.is_some() => {
                format!("{from} was compiled against another version of {to}")
            }
            Cause::IncompatibleChange => format!("{to} was compiled against other versions of its supertypes"),
            Cause::VersionTooNew => self.version_title(to, &broken_refs[0]),
            Cause::MissingClass if supplier.is_some() => {
                format!("{from} needs {} that no entry has, from packages of {to}", count(missing.len(), "class"))
            }
            Cause::MissingClass => format!("{from} needs what no entry has: {}", abbreviate(&missing)),
            Cause::Access if asker.is_some() && asker != supplier => format!("{from} uses what {to} does not let it"),
            Cause::Access => format!("{to} uses what it may not access"),
            _ => format!("{to} has classes that do not load or link"),
        };
        let mut finding = Finding::new(severity, cause, title);
        finding.notes.extend(match doubt {
            Some(Doubt::Reflection) => {
                Some("cannot decide whether this runs: only reflection may lead to it".to_owned())
            }
            Some(Doubt::OptionalImport) => {
                Some("cannot decide whether this runs: its jar imports the package as optional".to_owned())
            }
            Some(_) => Some("cannot decide whether this runs: it is under a condition, but not optional".to_owned()),
            None => None,
        });
        if severity != Severity::Note {
            finding.help = broken_refs.iter().find_map(|broken| self.help(broken));
            self.add_evidence(
                &mut finding,
                &broken_refs[0],
                from,
                [to].into_iter().chain(inherited_from.iter().map(|it| &**it)),
            );
        }
        Finding { asker, supplier, ..finding }
    }

    /// Adds what the jars' own files say about the first broken reference of a finding.
    fn add_evidence<'a>(
        &mut self,
        finding: &mut Finding,
        broken: &BrokenRef,
        asker: &str,
        suppliers: impl Iterator<Item = &'a str>,
    ) {
        let libraries = &self.inventory.libraries;
        let Some(missing) = missing_class(&broken.error) else {
            finding.notes.extend(suppliers.filter_map(|supplier| libraries.version_mismatch(asker, supplier)));
            finding.notes.extend(self.other_supertypes(broken).filter(|_| finding.cause == Cause::MissingMember));
            return;
        };
        if let Some(Listing { origin, service }) = self.inventory.listing_of(&missing) {
            finding.notes.push(format!("META-INF/services/{service} in {origin} lists {}", missing.dotted()));
            finding.help.get_or_insert_with(|| "add the jar that has the provider, or correct that file".to_owned());
        } else if self.program.vm.builtin().module_of(package_of(&missing)).is_none_or(|it| !it.is_system()) {
            let advice = libraries.missing_class(Some(asker), &JavaStr(package_of(&missing)).dotted());
            finding.notes.extend(advice.notes);
            finding.help.get_or_insert(advice.help);
        }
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
    fn other_supertypes(&mut self, broken: &BrokenRef) -> Option<String> {
        let class = self.loaded(&broken.class)?;
        let supertypes = class.superclasses().chain(class.all_interfaces().iter().copied());
        let foreign = supertypes.filter(|it| !it.is_trusted() && it.source() != class.source());
        let mut locations: Vec<_> = foreign.filter_map(|it| Some(format!("{it} from {}", it.source()?))).collect();
        locations
            .extend(jdk_superclass(class).map(|it| format!("{it} from the JDK, which may have it in another release")));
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
            let remedy = self.inventory.libraries.unshadow(winner, &copy.origin);
            Some(format!("{} has {holder}.{name}, but {winner} shadows it; {remedy}", copy.origin))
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
        // The manifests of libraries often name jars that are elsewhere, or not needed.
        let skipped = builtin.class_path().skipped().iter().filter(|it| it.named_by.is_none() || !it.error.is_absent());
        let absent: Vec<_> = skipped.map(|it| it.error.path.display().to_string()).collect();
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
