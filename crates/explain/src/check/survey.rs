//! Every break in every class, reachable or not. It runs in parallel, and leaves the walk little to load or resolve.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::JavaStr;
use ijen_runtime::{Exception, Thread};

use super::inventory::Inventory;
use super::program::Program;
use super::scan::{self, Asker, Break};
use crate::Error;
use crate::world::{attempt, missing_class};

pub fn all_breaks(
    program: &Program,
    inventory: &Inventory<'_>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<Break>, Error> {
    let names: Vec<_> = inventory.winners().map(|(name, _)| JavaStr(name)).collect();
    let done = AtomicUsize::new(0);
    let breaks = program.world.map(&names, |t, &name| {
        progress(done.fetch_add(1, Relaxed) + 1, names.len());
        breaks_of(t, program, name)
    })?;
    Ok(breaks.into_iter().flatten().collect())
}

fn breaks_of(t: &mut Thread, program: &Program, name: JavaStr<'_>) -> Vec<Break> {
    let class = match attempt(t, |t| t.load_class(program.loader, name)) {
        Ok(class) => class,
        // A file that does not lie where its name says is a mere resource.
        Err(error) if error.kind == Exception::NoClassDefFoundError && missing_class(&error).is_none() => {
            return Vec::new();
        }
        Err(error) => return vec![Break::of_class(error, Asker::Anyone, name)],
    };
    if let Err(broken) = scan::link(t, class) {
        return vec![broken];
    }
    let uses = class.methods().flat_map(|method| scan::uses(t, method));
    let mut breaks: Vec<_> = uses.filter_map(|it| it.outcome.err()).map(|broken| *broken).collect();
    if class.is_concrete() {
        let supertypes = class.superclasses().skip(1).chain(class.all_interfaces().iter().copied());
        for supertype in supertypes.filter(|it| !it.is_concrete()) {
            let promised = supertype.methods().filter(|method| method.is_abstract());
            breaks.extend(promised.filter_map(|method| scan::select(t, class, method).err()));
        }
    }
    breaks
}
