//! Accesses that the module system denies.

use ijen_classfile::JavaStr;
use ijen_loader::AccessDenial;
use ijen_runtime::{ClassRef, Context};
use ijen_vm::ModuleOption;

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::display_path;
use super::failure::{Fact, FailureRecord};

/// What the options of `java` call any unnamed module.
const UNNAMED: &str = "ALL-UNNAMED";

/// What the module `user` lacks in order to use the module `owner`. Both are named as in the options of `java`.
#[derive(Clone)]
pub struct ModuleDenial {
    user: String,
    owner: String,
    missing: Grant,
}

/// A relation between modules that an option can add. Packages have their binary names.
#[derive(Clone)]
enum Grant {
    Reads,
    Exports(String),
    Opens(String),
}

impl ModuleDenial {
    /// The denial that the VM reported when `from` resolved `to`.
    pub fn new(context: &Context, from: ClassRef, to: ClassRef, denial: AccessDenial) -> Self {
        let runtime = context.runtime();
        let module_name = |class| {
            let module = runtime.module_of(class);
            runtime.modules().read().get(module).name().unwrap_or(UNNAMED).to_owned()
        };
        let missing = match denial {
            AccessDenial::NotRead => Grant::Reads,
            AccessDenial::NotExported => Grant::Exports(JavaStr(to.package()).dotted()),
        };
        Self { user: module_name(from), owner: module_name(to), missing }
    }

    /// The denial behind an exception of reflection. The class library checks those accesses in Java code, without
    /// the VM, so its message is the only record.
    fn from_library_message(message: &str) -> Option<Self> {
        let (before, after) = message.rsplit_once(" does not ")?;
        let unnamed =
            before.rfind("unnamed module @").filter(|&at| !before[at + "unnamed m".len()..].contains("module "));
        let subject = option_name(&before[unnamed.or(before.rfind("module "))?..])?.to_owned();
        let (verb, rest) = after.trim_start_matches('"').split_once(' ')?;
        if verb == "read" {
            return Some(Self { user: subject, owner: option_name(rest)?.to_owned(), missing: Grant::Reads });
        }
        let (package, user) = rest.split_once(" to ")?;
        let package = package.trim_end_matches('"').to_owned();
        let missing = if matches!(verb, "open" | "opens") { Grant::Opens(package) } else { Grant::Exports(package) };
        Some(Self { user: option_name(user)?.to_owned(), owner: subject, missing })
    }
}

/// The name, for an option, of the module that a message calls `module m` or `unnamed module @1f`.
fn option_name(phrase: &str) -> Option<&str> {
    if phrase.starts_with("unnamed module") {
        Some(UNNAMED)
    } else {
        phrase.strip_prefix("module ")?.split([' ', ';']).next()
    }
}

impl Analysis<'_> {
    /// Names the option that would grant the access, if the module system denied it.
    pub(super) fn module_access(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let reported = failure.facts.iter().find_map(|fact| match fact {
            Fact::ModuleAccess(denial) => Some(denial.clone()),
            _ => None,
        });
        let ModuleDenial { user, owner, missing } =
            reported.or_else(|| ModuleDenial::from_library_message(&failure.message))?;
        let (option, value, need) = match missing {
            Grant::Reads => ("--add-reads", format!("{user}={owner}"), format!("its module to read {owner}")),
            Grant::Exports(package) => (
                "--add-exports",
                format!("{owner}/{package}={user}"),
                format!("{owner}/{package}, which is not exported"),
            ),
            Grant::Opens(package) => {
                ("--add-opens", format!("{owner}/{package}={user}"), format!("deep reflection into {owner}/{package}"))
            }
        };
        let user_frame = failure.user_frame.as_ref().map(|site| match &site.source {
            Some(source) => format!("{} ({})", site.class, display_path(source)),
            None => site.class.clone(),
        });
        let user = failure.definition().map(|class| class.with_location()).or(user_frame)?;
        let diagnosis = Diagnosis::new(format!("{user} needs {need}"))
            .note(failure.user_frame.iter().map(|site| format!("in {site}")));
        let given = ModuleOption::named(option).into_iter().flat_map(|option| self.launch.values(option));
        if given.into_iter().any(|it| grants(&it.to_string_lossy(), &value)) {
            let help = format!(
                "`{option}` is in force, but only for the modules of the boot layer; grant it in the layer's code"
            );
            return Some(diagnosis.help(help));
        }
        Some(
            diagnosis
                .help(self.launch.misplaced(&[option], |given| grants(given, &value)))
                .help(format!("put `{option}={value}` {}, or upgrade that code", self.launch.place_for_options())),
        )
    }
}

/// Whether an option's value `given`, which may have several targets, includes `wanted`.
fn grants(given: &str, wanted: &str) -> bool {
    given
        .split_once('=')
        .is_some_and(|(subject, targets)| targets.split(',').any(|it| format!("{subject}={it}") == wanted))
}
