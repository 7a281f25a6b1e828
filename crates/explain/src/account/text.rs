//! The account for a terminal.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Account, Initialization, Life, Request, milliseconds, why};
use crate::diagnose::Diagnosis;
use crate::report::{STRONG, WARNING, count};
use crate::{Page, Report};

const MAX_SLOWEST: usize = 5;
const MAX_FINDINGS: usize = 20;
/// Deeper initializations are indented no further.
const MAX_DEPTH: usize = 32;

#[derive(Serialize)]
pub(super) struct Telling<'a> {
    pub account: &'a Account,
    #[serde(skip)]
    pub request: &'a Request,
    /// Those that have not been printed yet.
    pub findings: Vec<&'a Diagnosis>,
}

impl Report for Telling<'_> {
    fn write(&self, page: &mut Page) {
        let Self { account, request, findings } = self;
        let is_general = request.why.is_empty() && !request.leaks && request.steps.is_empty();
        if is_general && request.json.is_none() && request.html.is_none() {
            account.write_tree(page);
        }
        request.why.iter().for_each(|name| why::write(account, name, page));
        if is_general {
            account.write_slowest(page);
        }
        account.write_leaks(page);
        let concerns = |it: &&&Diagnosis| is_general || request.why.iter().any(|name| it.headline.contains(&**name));
        let findings: Vec<_> = findings.iter().filter(concerns).collect();
        if !findings.is_empty() {
            page.gap();
            page.styled(0, STRONG, "What the program caught or did not notice:");
        }
        findings.iter().take(MAX_FINDINGS).for_each(|finding| finding.write(page));
        if findings.len() > MAX_FINDINGS {
            page.line(0, format_args!("and {} more, which --json and --html list", findings.len() - MAX_FINDINGS));
        }
        let own = account.classes.iter().filter(|life| !life.system);
        let (loaded, initialized) = (own.clone().count(), own.filter(|life| life.initialized.is_some()).count());
        let absent = account.absent.iter().filter(|it| it.first.site.is_some()).count();
        page.gap();
        page.line(
            0,
            format_args!(
                "The program: {} loaded, {initialized} initialized, {absent} looked for in vain, in {}",
                count(loaded, "class"),
                milliseconds(account.duration)
            ),
        );
    }
}

impl Account {
    fn own_initializations(&self) -> impl Iterator<Item = (&Life, &Initialization)> {
        self.classes.iter().filter(|life| !life.system).filter_map(|life| Some((life, life.initialized.as_ref()?)))
    }

    fn write_tree(&self, page: &mut Page) {
        let mut all: Vec<_> = self.own_initializations().collect();
        all.sort_by_cached_key(|(_, it)| (it.start.thread, it.start.time, self.outer(it).count()));
        let mut thread = None;
        for (life, it) in all {
            if thread.replace(it.start.thread) != Some(it.start.thread) {
                page.gap();
                page.styled(0, STRONG, format_args!("Initialized on thread \"{}\":", self.threads[it.start.thread]));
            }
            let depth = self.outer(it).filter(|outer| !outer.system).count().min(MAX_DEPTH);
            let rule = it.start.trigger.as_deref().unwrap_or_default();
            let site = it
                .start
                .site
                .as_ref()
                .filter(|_| !rule.contains(" of "))
                .map(|site| format!(" in {site}"))
                .unwrap_or_default();
            let outcome = match it.end {
                None => ", not finished",
                Some(_) if it.failed => ", FAILED",
                Some(_) => "",
            };
            page.line(2 + 2 * depth, format_args!("{}  <- {rule}{site}{outcome}", life.name));
        }
    }

    /// The classes whose initializations this one was part of, innermost first.
    pub(super) fn outer(&self, initialization: &Initialization) -> impl Iterator<Item = &Life> {
        let life = |position: Option<usize>| self.classes.get(position?);
        std::iter::successors(life(initialization.within), move |it| life(it.initialized.as_ref()?.within))
    }

    fn write_slowest(&self, page: &mut Page) {
        let own_time = |it: &Initialization| self.length(it).saturating_sub(it.nested);
        let mut all: Vec<_> = self.own_initializations().filter(|(_, it)| own_time(it) >= 100).collect();
        all.sort_by_key(|(_, it)| Reverse(own_time(it)));
        if !all.is_empty() {
            page.gap();
            page.styled(0, STRONG, "Slowest initializers, without those that they set off:");
        }
        for (life, it) in all.into_iter().take(MAX_SLOWEST) {
            page.line(
                2,
                format_args!(
                    "{:>10}  {} ({} in all)",
                    milliseconds(own_time(it)),
                    life.name,
                    milliseconds(self.length(it))
                ),
            );
        }
    }

    fn write_leaks(&self, page: &mut Page) {
        let Some(leaks) = &self.leaks else { return };
        if leaks.is_empty() {
            page.gap();
            page.line(0, "No loader that was closed or replaced is still reachable.");
        }
        for leak in leaks {
            page.gap();
            page.headline(
                WARNING,
                "warning",
                format_args!(
                    "{} was {}, but is still reachable ({})",
                    leak.loader,
                    leak.state,
                    count(leak.classes, "class")
                ),
            );
            for (depth, step) in leak.path.iter().enumerate() {
                page.line(2, format_args!("{}{step}", if depth == 0 { "" } else { "  -> " }));
            }
        }
    }
}
