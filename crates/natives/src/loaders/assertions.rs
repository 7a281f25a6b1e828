//! Which classes check their assertions (JLS §14.10).

use std::sync::LazyLock;

use ijen_binding::{KnownClass, KnownField, Reference};
use ijen_classfile::{BasicType, JavaStr, mutf8};
use ijen_loader::package_of;
use ijen_runtime::{ClassRef, Handle, Thread, Thrown};
use parking_lot::RwLock;

use crate::objects::{binary_name, string_array};

const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";

/// The effect of the launcher's assertion flags. By default no class checks its assertions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assertions {
    for_boot_classes: bool,
    for_other_classes: bool,
    classes: Vec<Rule>,
    packages: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Rule {
    /// The name of the class or package, in internal form.
    name: Vec<u8>,
    enabled: bool,
}

impl Assertions {
    /// Applies a flag such as `-ea`, `-da:p.C`, `-enableassertions:p...` or `-esa`, which overrides earlier ones for
    /// the same target. The result is false, and nothing changes, if it is not an assertion flag.
    pub fn add_flag(&mut self, flag: &str) -> bool {
        let (switch, target) = flag.split_once(':').unwrap_or((flag, ""));
        let enabled = switch.starts_with("-e");
        match switch {
            "-ea" | "-enableassertions" | "-da" | "-disableassertions" => self.set(target, enabled),
            "-esa" | "-enablesystemassertions" | "-dsa" | "-disablesystemassertions" if switch == flag => {
                self.for_boot_classes = enabled;
            }
            _ => return false,
        }
        true
    }

    fn set(&mut self, target: &str, enabled: bool) {
        let rule = |name: &str| Rule { name: mutf8::encode_str(&name.replace('.', "/")).into_owned(), enabled };
        match target.strip_suffix("...") {
            Some(package) => self.packages.push(rule(package)),
            None if target.is_empty() => self.for_other_classes = enabled,
            None => self.classes.push(rule(target)),
        }
    }

    /// Whether assertions are off in every class that boot could initialize.
    pub fn are_off_in_java_base(&self) -> bool {
        let is_inside =
            |rule: &Rule| matches!(rule.name.split(|&byte| byte == b'/').next(), Some(b"java" | b"jdk" | b"sun"));
        !self.for_boot_classes && !self.classes.iter().chain(&self.packages).any(|rule| rule.enabled && is_inside(rule))
    }

    /// Whether a class checks its assertions. A rule for the class wins, then that for the nearest package. The unnamed
    /// package encloses no other.
    fn are_enabled(&self, class: &[u8], is_boot: bool) -> bool {
        let last = |rules: &[Rule], name: &[u8]| rules.iter().rfind(|rule| rule.name == name).map(|rule| rule.enabled);
        let mut packages =
            std::iter::successors(Some(package_of(class)), |it| Some(package_of(it)).filter(|outer| !outer.is_empty()));
        last(&self.classes, class)
            .or_else(|| packages.find_map(|package| last(&self.packages, package)))
            .unwrap_or(if is_boot { self.for_boot_classes } else { self.for_other_classes })
    }
}

static ASSERTIONS: LazyLock<RwLock<Assertions>> = LazyLock::new(RwLock::default);

/// Sets the assertion flags, before boot.
pub fn set_assertions(assertions: Assertions) {
    *ASSERTIONS.write() = assertions;
}

pub(crate) fn desired_status(_: &mut Thread, class: ClassRef) -> Result<bool, Thrown> {
    Ok(class.file().is_some() && ASSERTIONS.read().are_enabled(&class.name(), class.loader().is_boot()))
}

/// Makes the `AssertionStatusDirectives`, which a loader copies before its own assertion settings are changed.
pub(super) fn directives(t: &mut Thread) -> Result<Handle, Thrown> {
    static CLASS: KnownClass = KnownClass::new(DIRECTIVES);
    static CLASSES: KnownField<Reference> = KnownField::new(DIRECTIVES, "classes");
    static CLASS_ENABLED: KnownField<Reference> = KnownField::new(DIRECTIVES, "classEnabled");
    static PACKAGES: KnownField<Reference> = KnownField::new(DIRECTIVES, "packages");
    static PACKAGE_ENABLED: KnownField<Reference> = KnownField::new(DIRECTIVES, "packageEnabled");
    static DEFAULT: KnownField<bool> = KnownField::new(DIRECTIVES, "deflt");

    let assertions = ASSERTIONS.read().clone();
    let directives = CLASS.allocate(t)?;
    DEFAULT.set(t, t.obj(directives), assertions.for_other_classes);
    for (rules, names_field, enabled_field) in
        [(&assertions.classes, &CLASSES, &CLASS_ENABLED), (&assertions.packages, &PACKAGES, &PACKAGE_ENABLED)]
    {
        let (names, enabled): (Vec<_>, Vec<_>) =
            rules.iter().map(|rule| (binary_name(JavaStr(&rule.name)), rule.enabled)).unzip();
        let names = string_array(t, names.iter().map(|name| JavaStr(name)))?;
        let enabled = t.new_primitive_array(BasicType::Boolean, &enabled)?;
        names_field.store(t, directives, names);
        enabled_field.store(t, directives, enabled);
    }
    Ok(directives)
}

#[cfg(test)]
mod tests {
    use super::Assertions;

    fn enabled(flags: &str, class: &str) -> bool {
        let mut assertions = Assertions::default();
        for flag in flags.split(' ') {
            assert!(assertions.add_flag(flag), "{flag}");
        }
        assertions.are_enabled(class.as_bytes(), class.starts_with("java/"))
    }

    #[test]
    fn the_boot_loader_has_its_own_default() {
        assert!(enabled("-ea", "p/C") && !enabled("-ea", "java/lang/C"));
        assert!(!enabled("-esa", "p/C") && enabled("-esa", "java/lang/C"));
        assert!(enabled("-ea:java...", "java/lang/C"));
    }

    #[test]
    fn the_nearest_rule_wins_and_then_the_last() {
        assert!(enabled("-ea:p.C -da:p... -da", "p/C"));
        assert!(enabled("-ea:p.q... -da:p...", "p/q/r/C"));
        assert!(!enabled("-ea:p... -disableassertions:p...", "p/C"));
        assert!(!enabled("-ea:p...", "pq/C"));
    }

    #[test]
    fn three_dots_alone_are_the_unnamed_package() {
        assert!(enabled("-ea:...", "C") && !enabled("-ea:...", "p/C"));
    }

    #[test]
    fn other_flags_are_refused() {
        for flag in ["-eager", "-esa:p", "-d", ""] {
            assert!(!Assertions::default().add_flag(flag), "{flag}");
        }
    }
}
