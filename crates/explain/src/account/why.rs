//! The story of one class.

use super::{Account, Life, Moment, milliseconds};
use crate::Page;
use crate::report::STRONG;

/// Whether a name that the user gave, perhaps without its package, means this class.
pub(super) fn is_meant(given: &str, class: &str) -> bool {
    // Source code writes a dot where a nested class's name has a dollar.
    let (given, class) = (given.replace('$', "."), class.replace('$', "."));
    class.strip_suffix(&given).is_some_and(|outer| outer.is_empty() || outer.ends_with('.'))
}

pub(super) fn write(account: &Account, name: &str, page: &mut Page) {
    let mut is_known = false;
    for life in account.classes.iter().filter(|life| is_meant(name, &life.name)) {
        is_known = true;
        account.write_life(life, page);
    }
    for absence in account.absent.iter().filter(|absence| is_meant(name, &absence.name)) {
        is_known = true;
        page.gap();
        page.styled(0, STRONG, format_args!("{} was looked for and not loaded", absence.name));
        account.write_moment("asked for", &absence.first, page);
        page.line(2, format_args!("the loaders asked: {}", account.loader_names(&absence.asked)));
    }
    if !is_known {
        page.gap();
        page.styled(0, STRONG, format_args!("No loader was asked for {name} while the program ran"));
        page.line(
            2,
            "a constant that the compiler copied needs no class, and some of the JDK's are there from the start",
        );
    }
}

impl Account {
    fn write_life(&self, life: &Life, page: &mut Page) {
        let source = life.source.as_ref().map(|source| format!(" from {source}")).unwrap_or_default();
        page.gap();
        page.styled(0, STRONG, format_args!("{}, defined by {}{source}", life.name, self.loader_name(life.loader)));
        match &life.loaded {
            Some(moment) => self.write_moment("loaded", moment, page),
            None => page.line(2, "loaded as the VM started"),
        }
        if !life.asked.is_empty() {
            page.line(2, format_args!("the loaders asked: {}", self.loader_names(&life.asked)));
        }
        if let Some((start, end)) = life.verified.as_ref().zip(life.prepared) {
            page.line(
                2,
                format_args!(
                    "verified and prepared at {}, in {}",
                    milliseconds(start.time),
                    milliseconds(end.saturating_sub(start.time))
                ),
            );
        }
        match &life.initialized {
            Some(it) => {
                self.write_moment("initialized", &it.start, page);
                for outer in self.outer(it).filter(|outer| !outer.system) {
                    let rule = outer.initialized.as_ref().and_then(|it| it.start.trigger.as_deref()).unwrap_or_default();
                    page.line(4, format_args!("while initializing {} ({rule})", outer.name));
                }
                let outcome = if it.failed { "failed after" } else if it.end.is_some() { "took" } else { "had not ended after" };
                page.line(2, format_args!("its initialization {outcome} {}", milliseconds(self.length(it))));
            }
            None if life.loaded.is_none() => {}
            None if life.verified.is_some() && life.prepared.is_none() => page.line(2, "never initialized: linking it failed"),
            None => page.line(2, "never initialized: nothing made an instance, used a static member that it declares, or initialized a subclass (JVMS §5.5)"),
        }
        life.unloaded.inspect(|&time| page.line(2, format_args!("unloaded at {}", milliseconds(time))));
    }

    fn write_moment(&self, step: &str, moment: &Moment, page: &mut Page) {
        let trigger = moment.trigger.as_ref().map(|trigger| format!(": {trigger}")).unwrap_or_default();
        page.line(
            2,
            format_args!(
                "{step} at {} on thread \"{}\"{trigger}",
                milliseconds(moment.time),
                self.threads[moment.thread]
            ),
        );
        moment.site.iter().chain(&moment.callers).for_each(|site| page.line(4, format_args!("at {site}")));
    }
}
