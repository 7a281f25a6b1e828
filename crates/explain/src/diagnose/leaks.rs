//! Finding leaked class loaders: those that were closed or replaced but are still reachable, with the shortest path to
//! each from a root.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};
use ijen_classfile::BasicType;
use ijen_heapgraph::Link;
use ijen_runtime::{ClassRef, Context, FieldRef, LoaderRef, Obj, RawRef, RootKind, World};
use indexmap::IndexMap;
use serde::Serialize;

use super::descriptions::is_jdk;
use super::full_heap::type_name;
use super::{Diagnosis, objects};
use crate::report::count;

/// The most references shown of a path, which through a linked list can be as long as the list.
const MAX_STEPS: usize = 24;

/// A leaked class loader.
#[derive(Clone, Serialize)]
pub struct Leak {
    pub loader: String,
    /// The class of the loader.
    pub sort: String,
    /// Why the loader counts as leaked: `closed` or `replaced`.
    pub state: &'static str,
    pub classes: usize,
    pub path: Vec<String>,
}

/// A loader that has leaked if it is still reachable.
struct Suspect<'a> {
    loader: LoaderRef,
    object: Obj<'a>,
    state: &'static str,
    classes: usize,
}

/// The loaders that were closed or replaced, oldest first. A loader is replaced once a newer one of its class has
/// defined a class of the same name from the same source.
fn suspects(context: &Context) -> Vec<Suspect<'_>> {
    let mut defined = BTreeMap::<_, Vec<ClassRef>>::new();
    for class in context.loaded_classes().into_iter().filter(|&it| it.file().is_some() && !is_jdk(it)) {
        defined.entry(class.loader().id()).or_default().push(class);
    }
    let mut newer = HashSet::new();
    let mut suspects = Vec::new();
    for classes in defined.values().rev() {
        let loader = classes[0].loader();
        let Some(object) = loader.object(context) else { continue };
        let keys = classes.iter().map(|class| (object.class_id(), class.name(), class.source()));
        let repeated = keys.filter(|&key| !newer.insert(key)).count();
        let state = if objects::is_closed(context, object) {
            "closed"
        } else if repeated > 0 {
            "replaced"
        } else {
            continue;
        };
        suspects.push(Suspect { loader, object, state, classes: classes.len() });
    }
    suspects.reverse();
    suspects
}

/// Finds the leaks, oldest first, by a breadth-first search from the roots. Soft, weak and phantom references are not
/// followed.
pub fn find(context: &Context, world: &World) -> Vec<Leak> {
    let suspects = suspects(context);
    let mut wanted: HashSet<RawRef> = suspects.iter().map(|suspect| suspect.object.raw()).collect();
    let mut reached = HashMap::<RawRef, (Option<Obj<'_>>, Link<'_>)>::new();
    let mut queue = VecDeque::new();
    let mut reach = |queue: &mut VecDeque<_>, from, link, object| {
        if let Entry::Vacant(entry) = reached.entry(Obj::raw(object)) {
            entry.insert((from, link));
            queue.push_back(object);
        }
    };
    if !wanted.is_empty() {
        context.for_each_root(world, |kind, object| reach(&mut queue, None, Link::Root(kind), object));
    }
    let mut layouts = HashMap::new();
    while let Some(object) = queue.pop_front().filter(|_| !wanted.is_empty()) {
        wanted.remove(&object.raw());
        let class = context.class_of(object);
        let mut follow = |link, target: Option<_>| {
            if let Some(target) = target {
                reach(&mut queue, Some(object), link, target);
            }
        };
        for &(link, offset) in layouts.entry(class).or_insert_with(|| strong_fields(class)).iter() {
            follow(link, object.get_ref(offset));
        }
        if class.component().is_some_and(|component| !component.is_primitive()) {
            for index in 0..object.len() {
                follow(Link::Element(index), object.ref_element(index));
            }
        }
        if let Some(mirrored) = context.mirrored(object) {
            let statics = mirrored.fields().filter(|it| it.is_static() && it.kind() == BasicType::Reference);
            for field in statics {
                follow(Link::Field(field), object.get_ref(field.offset()));
            }
            for kept in context.kept_by(mirrored) {
                follow(Link::Vm, Some(kept));
            }
        }
        follow(Link::Class, Some(context.mirror(class)));
    }
    let leak = |Suspect { loader, object, state, classes }: Suspect<'_>| {
        let steps = std::iter::successors(Some((object, *reached.get(&object.raw())?)), |(_, (from, _))| {
            from.map(|from| (from, reached[&from.raw()]))
        });
        let mut path: Vec<_> = steps.map(|(object, (_, link))| describe(context, link, object)).collect();
        path.reverse();
        if path.len() > MAX_STEPS {
            let left_out = MAX_STEPS / 2..path.len() - MAX_STEPS / 2;
            path.splice(left_out.clone(), [format!("({} more)", left_out.len())]);
        }
        Some(Leak { loader: loader.to_string(), sort: context.class_of(object).to_string(), state, classes, path })
    };
    suspects.into_iter().filter_map(leak).collect()
}

/// The strong reference fields of an instance of `class`, with their offsets.
fn strong_fields<'a>(class: ClassRef) -> Vec<(Link<'a>, usize)> {
    let mut all = Vec::new();
    for class in class.superclasses() {
        let is_weak = |it: &FieldRef| {
            class.name() == "java/lang/ref/Reference" && (it.name() == "referent" || it.name() == "discovered")
        };
        let declared = class.fields().filter(|it| !it.is_static() && it.kind() == BasicType::Reference && !is_weak(it));
        all.extend(declared.map(|field| (Link::Field(field), field.offset())));
        let hidden = class.hidden_fields().filter(|(field, _)| field.kind == BasicType::Reference);
        all.extend(hidden.map(|(_, offset)| (Link::Vm, offset)));
    }
    all
}

/// One step of a path from a root.
pub(super) fn describe(context: &Context, link: Link<'_>, object: Obj<'_>) -> String {
    let class = context.class_of(object);
    let thread = objects::name_of_thread(context, object);
    let what = match (context.mirrored(object), &thread) {
        (Some(class), _) => format!("class {class}"),
        (_, Some(name)) => format!("thread \"{name}\""),
        _ if class.extends_boot_class("java/lang/ClassLoader") => objects::loader_name(context, object),
        _ => type_name(class),
    };
    match link {
        Link::Root(RootKind::Permanent) => what,
        Link::Root(_) if thread.is_some() => what,
        Link::Root(RootKind::Running(thread, method)) => {
            format!("thread \"{}\", running {}.{}", objects::thread_name(thread), method.class(), method.name())
        }
        Link::Root(RootKind::Thread(thread)) => {
            format!("a variable of thread \"{}\" ({what})", objects::thread_name(thread))
        }
        Link::Root(RootKind::Global) => format!("native code or the VM ({what})"),
        Link::Field(field) if class.is_array() => field.name().to_string(),
        Link::Field(field) if field.is_static() => format!("static {} ({what})", field.name()),
        Link::Field(field) => format!("{} ({what})", field.name()),
        Link::Element(index) => format!("[{index}] ({what})"),
        Link::Class => "its class".to_owned(),
        Link::Vm => format!("linked to {what}"),
    }
}

/// A warning for each class of loader that has leaked, with the path to the oldest instance.
pub fn summarize(leaks: Vec<Leak>) -> Vec<Diagnosis> {
    let mut groups = IndexMap::<_, Vec<Leak>>::new();
    for leak in leaks {
        groups.entry((leak.sort.clone(), leak.state)).or_default().push(leak);
    }
    let warning = |((sort, state), leaks): ((String, &str), Vec<Leak>)| {
        let loaders = count(leaks.len(), &format!("{state} {sort} instance"));
        let classes = leaks.iter().map(|it| it.classes).sum();
        let verb = if leaks.len() == 1 { "is" } else { "are" };
        Diagnosis {
            is_warning: true,
            ..Diagnosis::new(format!("{loaders} {verb} still reachable ({})", count(classes, "class")))
        }
        .note([format!("the oldest is held by {}", leaks[0].path.join(" -> "))])
        .help("clear one of those references when the loader is done with".to_owned())
    };
    groups.into_iter().map(warning).collect()
}
