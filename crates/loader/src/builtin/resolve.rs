//! Which modules are in the boot layer, and which read which, by the rules of `java.lang.module`.

use hashbrown::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::{LayerError, LayerModule, Paths};

type Named = IndexMap<String, LayerModule>;

/// Resolves the boot layer: the root modules, what they require, and the providers of the services that they use.
pub(super) fn boot_layer(mut observable: Named, paths: &Paths) -> Result<Named, LayerError> {
    let is_keyword = |name: &&str| matches!(*name, "ALL-DEFAULT" | "ALL-SYSTEM" | "ALL-MODULE-PATH");
    let added = paths.add_modules.iter().map(String::as_str).filter(|name| !is_keyword(name));
    let named: Vec<&str> = added.chain(paths.main_module.as_deref()).chain(["java.base"]).collect();
    if !paths.limit_modules.is_empty() {
        let limit = closure(&observable, paths.limit_modules.iter().map(String::as_str))?;
        observable.retain(|name, _| limit.contains(name) || named.contains(&name.as_str()));
    }
    let adds = |keyword| paths.add_modules.iter().any(|name| name == keyword);
    let is_root = |module: &&LayerModule| {
        module.is_default_root && (paths.main_module.is_none() || adds("ALL-DEFAULT"))
            || adds(if module.is_system() { "ALL-SYSTEM" } else { "ALL-MODULE-PATH" })
    };
    let implied = observable.values().filter(is_root).map(|module| module.name.as_str());
    let mut resolved = closure(&observable, named.into_iter().chain(implied))?;
    loop {
        let used: HashSet<_> = resolved.iter().flat_map(|name| &observable[name].uses).collect();
        let provides = |module: &&LayerModule| module.providers.iter().any(|(service, _)| used.contains(service));
        let providers = observable.values().filter(provides).map(|module| &module.name);
        let bound = closure(&observable, resolved.iter().chain(providers).map(String::as_str))?;
        if bound.len() == resolved.len() {
            break;
        }
        resolved = bound;
    }
    observable.retain(|name, _| resolved.contains(name));
    Ok(observable)
}

/// The names of `roots` and of all the modules that they require, directly or not.
fn closure<'a>(observable: &'a Named, roots: impl Iterator<Item = &'a str>) -> Result<IndexSet<String>, LayerError> {
    let mut pending: Vec<(&str, Option<&str>)> = roots.map(|root| (root, None)).collect();
    let mut found = IndexSet::new();
    let mut has_automatic = false;
    while let Some((name, user)) = pending.pop() {
        let missing = || LayerError::NotFound { module: name.to_owned(), required_by: user.map(str::to_owned) };
        let module = observable.get(name).ok_or_else(missing)?;
        if !found.insert(module.name.clone()) {
            continue;
        }
        pending.extend(module.requires.iter().filter(|it| !it.is_static).map(|it| (&*it.module, Some(name))));
        if module.is_automatic && !std::mem::replace(&mut has_automatic, true) {
            pending.extend(observable.values().filter(|it| it.is_automatic).map(|it| (&*it.name, None)));
        }
    }
    Ok(found)
}

/// The positions in `layer` of the modules that `module` reads.
pub(super) fn reads(layer: &Named, module: &LayerModule) -> IndexSet<usize> {
    if module.is_automatic {
        return (0..layer.len()).collect();
    }
    let mut read: IndexSet<usize> = module.requires.iter().filter_map(|it| layer.get_index_of(&it.module)).collect();
    let mut done = 0;
    while let Some(other) = read.get_index(done).map(|&position| &layer[position]) {
        read.extend(
            other.requires.iter().filter(|it| it.is_transitive).filter_map(|it| layer.get_index_of(&it.module)),
        );
        if other.is_automatic {
            read.extend((0..layer.len()).filter(|&position| layer[position].is_automatic));
        }
        done += 1;
    }
    read
}
