//! An `athrow` whose handler is in the same piece of code becomes a jump (JVMS §2.10).

use ijen_regcode::{BlockId, Register};
use ijen_runtime::ClassRef;

use super::exits::Reason;
use super::state::Edge;
use super::{Lowered, Lowering, Path, Site};

/// A path that waits to enter a handler of the frame at this depth.
pub(super) struct Caught {
    pub depth: usize,
    pub handler: BlockId,
    pub edge: Edge,
}

/// The step whose handler catches an exception of this class, and that handler; `None` leaves it to the interpreter.
fn catcher(site: Site<'_>, class: ClassRef) -> Option<(Site<'_>, BlockId)> {
    let analysis = &site.frame.analysis;
    for handler in analysis.handlers_at(site.step) {
        let caught = handler.catch_type.map(|index| site.method().version().resolved_class(index.get()));
        if caught.map_or(Some(true), |caught| Some(class.is_subtype_of(caught?)))? {
            return Some((site, analysis.forward_handler(site.step, handler)?));
        }
    }
    catcher(site.frame.caller.filter(|_| !analysis.form.uses_monitors)?, class)
}

impl Lowering<'_> {
    pub(super) fn throw(&mut self, site: Site<'_>, exception: Register) -> Lowered {
        let exception = self.cell(site, exception);
        let Some((at, handler)) = exception.facts.class.and_then(|class| catcher(site, class)) else {
            return self.abandon(site, Reason::Event);
        };
        self.check_not_null(site, exception);
        if at.frame.base != site.frame.base {
            self.drop_callee(at);
        }
        self.state.cells[at.frame.slot(at.frame.analysis.form.first_temporary)] = exception.copied();
        let edge = self.suspend();
        self.caught.push(Caught { depth: at.frame.chain.len(), handler, edge });
        Ok(Path::Ends)
    }
}
