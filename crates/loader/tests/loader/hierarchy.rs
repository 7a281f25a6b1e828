use std::sync::Arc;
use std::thread;

use ijen_loader::{Delegation, Hierarchy, LoaderId, Memory, Namespace};

fn source(names: &[&str]) -> Memory {
    names.iter().fold(Memory::new("memory"), |source, name| source.with(name.as_bytes(), "class"))
}

#[test]
fn delegation_picks_the_defining_loader() {
    let mut loaders = Hierarchy::new(source(&["java/Core", "Boot"]));
    let app = loaders.add("app", LoaderId::BOOT, Delegation::ParentFirst, source(&["Boot", "Lib", "App"]));
    let web = loaders.add("web", app, Delegation::ChildFirst, source(&["java/Core", "Lib"]));
    let page = loaders.add("page", web, Delegation::ParentFirst, source(&["Lib", "Page"]));
    let definer = |from, name: &str| Some(loaders.name(loaders.load(from, name.as_bytes()).unwrap()?.defining_loader));
    assert_eq!(definer(app, "Boot"), Some("bootstrap"));
    assert_eq!(definer(app, "Lib"), Some("app"));
    assert_eq!(definer(page, "Lib"), Some("web"));
    assert_eq!(definer(page, "java/Core"), Some("bootstrap"));
    assert_eq!(definer(page, "Page"), Some("page"));
    assert_eq!(definer(web, "Page"), None);
    let load = |from| loaders.load(from, b"App").unwrap().unwrap();
    assert!(Arc::ptr_eq(&load(page), &load(app)));
}

#[test]
fn one_of_the_threads_that_race_for_a_name_wins() {
    let namespace = &Namespace::new();
    let results = thread::scope(|scope| {
        [1, 2, 3, 4].map(|class| scope.spawn(move || namespace.insert(b"A", class))).map(|it| it.join().unwrap())
    });
    let winner = namespace.get(b"A").unwrap();
    assert_eq!(results.iter().filter(|&&result| result == Err(winner)).count(), 3);
}

#[test]
fn a_namespace_forgets_dead_classes() {
    let namespace = Namespace::new();
    namespace.insert(b"Dead", 1).unwrap();
    namespace.insert(b"Live", 2).unwrap();
    namespace.retain(|_, class| class == 2);
    let mut left = Vec::new();
    namespace.for_each(|name, class| left.push((name.to_vec(), class)));
    assert_eq!(left, [(b"Live".to_vec(), 2)]);
}
