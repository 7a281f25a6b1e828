//! Finding every broken reference, reachable or not. This runs in parallel, and leaves the reachability analysis little
//! to load or resolve.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::JavaStr;
use ijen_runtime::{Exception, Thread};

use super::inventory::Inventory;
use super::program::Program;
use super::scan::{self, BrokenRef, Referrer};
use crate::Error;
use crate::offline::{missing_class, try_catch};

pub fn all_broken_refs(
    program: &Program,
    inventory: &Inventory<'_>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<BrokenRef>, Error> {
    let names: Vec<_> = inventory.visible_classes().map(|(name, _)| JavaStr(name)).collect();
    let done = AtomicUsize::new(0);
    let broken_refs = program.vm.map(&names, |t, &name| {
        progress(done.fetch_add(1, Relaxed) + 1, names.len());
        broken_refs_of(t, program, name)
    })?;
    Ok(broken_refs.into_iter().flatten().collect())
}

fn broken_refs_of(t: &mut Thread, program: &Program, name: JavaStr<'_>) -> Vec<BrokenRef> {
    let class = match try_catch(t, |t| t.load_class(program.loader, name)) {
        Ok(class) => class,
        // A class file whose path does not match its name is only a resource.
        Err(error) if error.kind == Exception::NoClassDefFoundError && missing_class(&error).is_none() => {
            return Vec::new();
        }
        Err(error) => return vec![BrokenRef::of_class(error, Referrer::Loading, name)],
    };
    if let Err(broken) = scan::link(t, class) {
        return vec![broken];
    }
    let uses = class.methods().flat_map(|method| scan::uses(t, method));
    let mut broken_refs: Vec<_> = uses.filter_map(|it| it.outcome.err()).map(|broken| *broken).collect();
    if class.is_concrete() {
        let supertypes = class.superclasses().skip(1).chain(class.all_interfaces().iter().copied());
        for supertype in supertypes.filter(|it| !it.is_concrete()) {
            let abstract_methods = supertype.methods().filter(|method| method.is_abstract());
            broken_refs.extend(abstract_methods.filter_map(|method| scan::select(t, class, method).err()));
        }
    }
    broken_refs
}
