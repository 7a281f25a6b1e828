//! What the module system forbids. The library throws most of these itself, so the facts come from its messages.

use super::Diagnosis;
use super::case::Case;
use super::facts::tidy;
use super::inquiry::Inquiry;

/// How the options name the module that a message calls `module m` or `unnamed module @1f`.
fn option_name(phrase: &str) -> Option<&str> {
    if phrase.starts_with("unnamed module") {
        Some("ALL-UNNAMED")
    } else {
        phrase.strip_prefix("module ")?.split([' ', ';']).next()
    }
}

impl Inquiry<'_> {
    pub(super) fn module_access(&self, case: &Case) -> Option<Diagnosis> {
        let (before, after) = case.message.rsplit_once(" does not ")?;
        let start = before
            .rfind("unnamed module @")
            .filter(|&at| !before[at + 9..].contains("module "))
            .or(before.rfind("module "))?;
        let owner = option_name(&before[start..])?;
        let (verb, rest) = after.trim_start_matches('"').split_once(' ')?;
        let (option, value, need) = if verb == "read" {
            let other = option_name(rest)?;
            ("--add-reads", format!("{owner}={other}"), format!("its module to read {other}"))
        } else {
            let (package, user) = rest.split_once(" to ")?;
            let package = format!("{owner}/{}", package.trim_end_matches('"'));
            let value = format!("{package}={}", option_name(user)?);
            match verb {
                "open" | "opens" => ("--add-opens", value, format!("deep reflection into {package}")),
                _ => ("--add-exports", value, format!("{package}, which is not exported")),
            }
        };
        let asker = case.asker.as_ref().map(|site| match &site.source {
            Some(source) => format!("{} ({})", site.class, tidy(source)),
            None => site.class.clone(),
        });
        let user = case.definition().map(|class| class.located()).or(asker)?;
        let diagnosis =
            Diagnosis::new(format!("{user} needs {need}")).note(case.asker.iter().map(|site| format!("in {site}")));
        let entry = if self.launch.jar().is_some() { "`-jar`" } else { "the main class" };
        Some(
            diagnosis
                .help(self.launch.misplaced(&[option]))
                .help(format!("put `{option} {value}` before {entry}, or upgrade that code")),
        )
    }
}
