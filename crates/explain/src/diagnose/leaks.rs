//! Loaders that are done with but still reachable, and the shortest way to each from a root.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};
use ijen_classfile::BasicType;
use ijen_runtime::{ClassRef, Context, FieldRef, LoaderRef, Obj, RawRef, RootKind, World};
use indexmap::IndexMap;
use serde::Serialize;

use super::facts::is_jdk;
use super::{Diagnosis, fields};
use crate::report::count;

pub const STILL_REACHABLE: &str = "still reachable";
/// A path through a linked list can be as long as the list.
const MAX_STEPS: usize = 24;

#[derive(Clone, Serialize)]
pub struct Leak {
    pub loader: String,
    /// The class of the loader.
    pub sort: String,
    /// `closed` or `replaced`.
    pub state: &'static str,
    pub classes: usize,
    pub path: Vec<String>,
}

/// How an object was first reached.
#[derive(Clone, Copy)]
enum Edge<'a> {
    Root(RootKind<'a>),
    Field(FieldRef),
    Element(usize),
    Class,
    /// Through what the VM keeps for a class or in a hidden field.
    Vm,
}

/// A loader is replaced once a newer one of its class has defined a class of the same name from the same place.
fn suspects(context: &Context) -> Vec<(LoaderRef, Obj<'_>, &'static str, usize)> {
    let mut defined = BTreeMap::<_, Vec<ClassRef>>::new();
    for class in context.loaded_classes().into_iter().filter(|&it| it.file().is_some() && !is_jdk(it)) {
        defined.entry(class.loader().id()).or_default().push(class);
    }
    let (mut newer, mut suspects) = (HashSet::new(), Vec::new());
    for classes in defined.values().rev() {
        let loader = classes[0].loader();
        let Some(object) = loader.object(context) else { continue };
        let keys = classes.iter().map(|class| (object.class_id(), class.name(), class.source()));
        let repeated = keys.filter(|&key| !newer.insert(key)).count();
        let state =
            if fields::is_closed(context, object) { Some("closed") } else { (repeated > 0).then_some("replaced") };
        suspects.extend(state.map(|state| (loader, object, state, classes.len())));
    }
    suspects.reverse();
    suspects
}

/// The leaks, oldest first. Soft, weak and phantom references do not count.
pub fn find(context: &Context, world: &World) -> Vec<Leak> {
    let suspects = suspects(context);
    let mut wanted: HashSet<RawRef> = suspects.iter().map(|(_, object, ..)| object.raw()).collect();
    let (mut reached, mut queue) = (HashMap::<RawRef, (Option<Obj<'_>>, Edge<'_>)>::new(), VecDeque::new());
    let mut reach = |queue: &mut VecDeque<_>, from, edge, object| {
        if let Entry::Vacant(entry) = reached.entry(Obj::raw(object)) {
            entry.insert((from, edge));
            queue.push_back(object);
        }
    };
    if !wanted.is_empty() {
        context.for_each_root(world, |kind, object| reach(&mut queue, None, Edge::Root(kind), object));
    }
    let mut layouts = HashMap::new();
    while let Some(object) = queue.pop_front().filter(|_| !wanted.is_empty()) {
        wanted.remove(&object.raw());
        let class = context.class_of(object);
        let mut follow =
            |edge, target: Option<_>| target.into_iter().for_each(|it| reach(&mut queue, Some(object), edge, it));
        for &(edge, offset) in layouts.entry(class).or_insert_with(|| strong_fields(class)).iter() {
            follow(edge, object.get_ref(offset));
        }
        if class.component().is_some_and(|component| !component.is_primitive()) {
            (0..object.len()).for_each(|index| follow(Edge::Element(index), object.ref_element(index)));
        }
        if let Some(mirrored) = context.mirrored(object) {
            let statics = mirrored.fields().filter(|it| it.is_static() && it.kind() == BasicType::Reference);
            statics.for_each(|field| follow(Edge::Field(field), object.get_ref(field.offset())));
            context.kept_by(mirrored).into_iter().for_each(|kept| follow(Edge::Vm, Some(kept)));
        }
        follow(Edge::Class, Some(context.mirror(class)));
    }
    let leak = |(loader, object, state, classes): (LoaderRef, Obj<'_>, _, _)| {
        let steps = std::iter::successors(Some((object, *reached.get(&object.raw())?)), |(_, (from, _))| {
            from.map(|from| (from, reached[&from.raw()]))
        });
        let mut path: Vec<_> = steps.map(|(object, (_, edge))| describe(context, edge, object)).collect();
        path.reverse();
        if path.len() > MAX_STEPS {
            let left_out = MAX_STEPS / 2..path.len() - MAX_STEPS / 2;
            path.splice(left_out.clone(), [format!("({} more)", left_out.len())]);
        }
        Some(Leak { loader: loader.to_string(), sort: context.class_of(object).to_string(), state, classes, path })
    };
    suspects.into_iter().filter_map(leak).collect()
}

fn strong_fields<'a>(class: ClassRef) -> Vec<(Edge<'a>, usize)> {
    let mut all = Vec::new();
    for class in class.superclasses() {
        let is_weak = |it: &FieldRef| {
            class.name() == "java/lang/ref/Reference" && (it.name() == "referent" || it.name() == "discovered")
        };
        let declared = class.fields().filter(|it| !it.is_static() && it.kind() == BasicType::Reference && !is_weak(it));
        all.extend(declared.map(|field| (Edge::Field(field), field.offset())));
        let hidden = class.hidden_fields().filter(|(field, _)| field.kind == BasicType::Reference);
        all.extend(hidden.map(|(_, offset)| (Edge::Vm, offset)));
    }
    all
}

fn describe(context: &Context, edge: Edge<'_>, object: Obj<'_>) -> String {
    let (class, thread) = (context.class_of(object), fields::name_of_thread(context, object));
    let what = match (context.mirrored(object), &thread) {
        (Some(class), _) => format!("class {class}"),
        (_, Some(name)) => format!("thread \"{name}\""),
        _ if class.extends_boot_class("java/lang/ClassLoader") => fields::loader_name(context, object),
        _ => class.to_string(),
    };
    match edge {
        Edge::Root(RootKind::Permanent) => what,
        Edge::Root(_) if thread.is_some() => what,
        Edge::Root(RootKind::Running(thread, method)) => {
            format!("thread \"{}\", running {}.{}", fields::thread_name(thread), method.class(), method.name())
        }
        Edge::Root(RootKind::Thread(thread)) => {
            format!("a variable of thread \"{}\" ({what})", fields::thread_name(thread))
        }
        Edge::Root(RootKind::Global) => format!("native code or the VM ({what})"),
        Edge::Field(field) if class.is_array() => field.name().to_string(),
        Edge::Field(field) if field.is_static() => format!("static {} ({what})", field.name()),
        Edge::Field(field) => format!("{} ({what})", field.name()),
        Edge::Element(index) => format!("[{index}] ({what})"),
        Edge::Class => "its class".to_owned(),
        Edge::Vm => format!("linked to {what}"),
    }
}

/// A warning for each sort of loader that has leaked, with the path to the oldest.
pub fn summarize(leaks: Vec<Leak>) -> Vec<Diagnosis> {
    let mut groups = IndexMap::<_, Vec<Leak>>::new();
    leaks.into_iter().for_each(|leak| groups.entry((leak.sort.clone(), leak.state)).or_default().push(leak));
    let warning = |((sort, state), leaks): ((String, &str), Vec<Leak>)| {
        let (loaders, classes) =
            (count(leaks.len(), &format!("{state} {sort} instance")), leaks.iter().map(|it| it.classes).sum());
        let verb = if leaks.len() == 1 { "is" } else { "are" };
        Diagnosis {
            is_warning: true,
            ..Diagnosis::new(format!("{loaders} {verb} {STILL_REACHABLE} ({})", count(classes, "class")))
        }
        .note([format!("the oldest is held by {}", leaks[0].path.join(" -> "))])
        .help("clear one of those references when the loader is done with".to_owned())
    };
    groups.into_iter().map(warning).collect()
}
