//! The path from a root that holds the most memory.
//!
//! Each object is charged to the first that refers to it in a breadth-first search. That is its dominator wherever
//! nothing else refers to it, and takes far less memory to find.

use std::io;

use ijen_classfile::BasicType;
use ijen_runtime::{Context, FieldRef, Obj, RootKind, World};

use crate::trace::{Edges, Marks, Referents, is_reference_array};

/// Only this many objects, those nearest to the roots, can be on the path. The others are charged to one of them.
const MAX_NODES: usize = 1 << 17;
const MAX_STEPS: usize = 32;

/// How an object is reached.
#[derive(Clone, Copy)]
pub enum Link<'w> {
    /// It is a root. A class counts as a permanent one.
    Root(RootKind<'w>),
    /// Through a field of the object before it, or a static one of the class that this stands for.
    Field(FieldRef),
    /// As an element of the array before it.
    Element(usize),
    /// It is the class of the object before it.
    Class,
    /// The VM keeps it for the object before it.
    Vm,
}

/// An object on a path.
#[derive(Clone, Copy)]
pub struct Step<'w> {
    /// How it is reached.
    pub link: Link<'w>,
    /// The object.
    pub object: Obj<'w>,
    /// Its size, with all that is charged to it.
    pub bytes: u64,
}

struct Node<'w> {
    object: Obj<'w>,
    parent: Option<u32>,
    heaviest_child: Option<u32>,
    bytes: u64,
}

/// The strong references from the root that holds the most, down to where that memory spreads out or a list or tree begins.
pub fn heaviest_path<'w>(context: &'w Context, world: &'w World) -> io::Result<Vec<Step<'w>>> {
    let mut marks = Marks::new(context)?;
    let mut edges = Edges::new(context, Referents::Ignored);
    let mut roots = Vec::new();
    context.for_each_root(world, |kind, object| roots.push((kind, object)));
    let mut nodes = Vec::new();
    // What a class holds outlasts a variable that happens to point into it, so classes get their share first. The
    // loaders' classes are reached from those that the threads are running.
    let (classes, variables): (Vec<_>, Vec<_>) = roots.iter().partition(|(_, it)| context.mirrored(*it).is_some());
    for group in [classes, variables] {
        let first = nodes.len();
        for &(_, object) in group.into_iter().filter(|&&(_, object)| marks.insert(object)) {
            nodes.push(Node { object, parent: None, heaviest_child: None, bytes: 0 });
        }
        search(&mut edges, &mut marks, &mut nodes, first);
    }
    for index in (0..nodes.len()).rev() {
        let Node { parent: Some(parent), bytes, .. } = nodes[index] else { continue };
        let is_heaviest =
            nodes[parent as usize].heaviest_child.is_none_or(|other| nodes[other as usize].bytes <= bytes);
        let parent = &mut nodes[parent as usize];
        parent.bytes += bytes;
        if is_heaviest {
            parent.heaviest_child = Some(index as u32);
        }
    }
    let Some(mut node) = nodes.iter().filter(|node| node.parent.is_none()).max_by_key(|node| node.bytes) else {
        return Ok(Vec::new());
    };
    let (kind, _) = roots.iter().find(|(_, object)| *object == node.object).expect("it has no parent");
    let kind = if context.mirrored(node.object).is_some() { RootKind::Permanent } else { *kind };
    let mut path = vec![Step { link: Link::Root(kind), object: node.object, bytes: node.bytes }];
    while let Some(child) = node.heaviest_child.map(|index| &nodes[index as usize])
        && child.bytes > node.bytes / 2
        && path.len() < MAX_STEPS
    {
        let class = context.class_of(child.object);
        if class == context.class_of(node.object) && class != context.core().class {
            break;
        }
        let link = link_between(context, node.object, child.object);
        path.push(Step { link, object: child.object, bytes: child.bytes });
        node = child;
    }
    Ok(path)
}

/// Adds what the nodes from `first` on reach. Each gets its own size, and that of what has no node.
fn search<'w>(edges: &mut Edges<'w>, marks: &mut Marks, nodes: &mut Vec<Node<'w>>, first: usize) {
    let limit = first + MAX_NODES;
    let mut index = first;
    while let Some(&Node { object, .. }) = nodes.get(index) {
        let mut bytes = object.size() as u64;
        let mut children = 0;
        edges.for_each(object, |edges, target| {
            if !marks.insert(target) {
                return;
            }
            // One large array must not use up the nodes before a deeper path has been seen.
            children += 1;
            if nodes.len() < limit && children <= MAX_NODES / 16 {
                nodes.push(Node { object: target, parent: Some(index as u32), heaviest_child: None, bytes: 0 });
            } else {
                edges.mark_from(marks, target, |object| bytes += object.size() as u64);
            }
        });
        nodes[index].bytes = bytes;
        index += 1;
    }
}

fn link_between<'w>(context: &Context, from: Obj<'_>, to: Obj<'_>) -> Link<'w> {
    let class = context.class_of(from);
    if context.mirrored(to) == Some(class) {
        return Link::Class;
    }
    if is_reference_array(class) {
        return (0..from.len()).find(|&index| from.ref_element(index) == Some(to)).map_or(Link::Vm, Link::Element);
    }
    let mut fields = Vec::new();
    for class in class.superclasses() {
        fields.extend(class.fields().filter(|field| !field.is_static()));
    }
    if let Some(class) = context.mirrored(from) {
        fields.extend(class.held_statics());
    }
    let refers = |field: &FieldRef| field.kind() == BasicType::Reference && from.get_ref(field.offset()) == Some(to);
    fields.into_iter().find(refers).map_or(Link::Vm, Link::Field)
}
