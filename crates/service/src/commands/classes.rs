//! The commands about classes and their loaders.

use std::collections::BTreeMap;
use std::fmt::Write;

use hashbrown::{HashMap, HashSet};
use ijen_binding::{KnownField, Reference};
use ijen_loader::LoaderId;
use ijen_natives::loaders::loader_of;
use ijen_runtime::{ClassRef, Context, LoaderRef, Thread, Thrown};

use super::syntax::{Arguments, Command, Form, SCALE, Scale, argument, switch};
use crate::figures::Pool;

const CLASS_SIZED: &str = "Medium: Depends on the number of classes.";

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "VM.classloaders",
        description: "Prints the tree of the class loaders.",
        impact: CLASS_SIZED,
        parameters: &[
            switch("show-classes", "Lists each loader's classes"),
            switch("verbose", "Gives each loader's address"),
            switch("fold", "Shows childless loaders of one class and name as one. It is on by default"),
        ],
        run: |t, arguments| Ok(loader_tree(t, arguments)),
        ..Command::PLAIN
    },
    Command {
        name: "VM.classloader_stats",
        description: "Prints the number of each loader's classes, and the bytes of their class files.",
        impact: CLASS_SIZED,
        run: |t, _| Ok(loader_statistics(t)),
        ..Command::PLAIN
    },
    Command {
        name: "VM.metaspace",
        description: "Prints the bytes of the loaded class files, and how many count towards MaxMetaspaceSize.",
        impact: CLASS_SIZED,
        parameters: &[
            switch("basic", "Prints only the totals, as by default"),
            switch("show-loaders", "Gives each loader's share"),
            switch("show-classes", "Gives each class's share too"),
            SCALE,
        ],
        run: metaspace,
        ..Command::PLAIN
    },
    Command {
        name: "VM.class_hierarchy",
        description: "Prints the tree of the loaded classes, each with its loader's id.",
        impact: CLASS_SIZED,
        parameters: &[
            switch("-i", "Lists each class's interfaces"),
            switch("-s", "Lists the subclasses of the named class too"),
            argument("classname", Form::Optional, "Prints only this class and its superclasses"),
        ],
        run: |t, arguments| Ok(class_hierarchy(t, arguments)),
        ..Command::PLAIN
    },
];

static PARENT: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "parent");
static NAME: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "name");

struct Loader {
    loader: LoaderRef,
    parent: Option<LoaderId>,
    classes: Vec<ClassRef>,
}

/// The loaders that have defined a class, and their ancestors, oldest first.
fn loaders(context: &Context) -> BTreeMap<LoaderId, Loader> {
    let mut loaders = BTreeMap::new();
    for class in context.loaded_classes().into_iter().filter(|class| class.file().is_some()) {
        let mut next = Some(class.loader());
        while let Some(loader) = next.filter(|loader| !loaders.contains_key(&loader.id())) {
            next = loader.object(context).map(|object| loader_of(context, PARENT.get(context, object)));
            loaders.insert(loader.id(), Loader { loader, parent: next.map(|it| it.id()), classes: Vec::new() });
        }
        loaders.entry(class.loader().id()).and_modify(|loader| loader.classes.push(class));
    }
    loaders
}

/// The ordinary classes, and the hidden ones.
fn split_hidden(classes: &[ClassRef]) -> [Vec<ClassRef>; 2] {
    [false, true].map(|is_hidden| classes.iter().copied().filter(|class| class.is_hidden() == is_hidden).collect())
}

fn title(context: &Context, loader: LoaderRef) -> String {
    let Some(object) = loader.object(context) else { return "<bootstrap>".to_owned() };
    let name = NAME.get(context, object).map(|name| format!("\"{}\", ", context.text(name))).unwrap_or_default();
    format!("{name}{}", context.class_of(object))
}

fn loader_tree(context: &Context, arguments: &Arguments) -> String {
    let loaders = loaders(context);
    let mut children = HashMap::<_, Vec<&Loader>>::new();
    for loader in loaders.values() {
        children.entry(loader.parent).or_default().push(loader);
    }
    let shows_classes = arguments.is_on("show-classes");
    let folds = arguments.text("fold") != Some("false") && !shows_classes && !arguments.is_on("verbose");
    let mut text = String::new();
    let mut pending = vec![(&loaders[&LoaderId::BOOT], String::new(), true, 0)];
    while let Some((Loader { loader, classes, .. }, indent, is_last, folded)) = pending.pop() {
        _ = write!(text, "{indent}+-- {}", title(context, *loader));
        _ = if folded > 0 { writeln!(text, " (+ {folded} more)") } else { writeln!(text) };
        let indent = indent + if is_last { "      " } else { "|     " };
        if let Some(object) = loader.object(context).filter(|_| arguments.is_on("verbose")) {
            _ = writeln!(text, "{indent}Loader Oop: {:#018x}", object.address().addr());
        }
        if shows_classes {
            for (heading, group) in ["Classes", "Hidden Classes"].into_iter().zip(split_hidden(classes)) {
                if !group.is_empty() {
                    _ = writeln!(text, "{indent}{heading}: {}", group.len());
                }
                for class in group {
                    _ = writeln!(text, "{indent}  {class}");
                }
            }
        }
        let mut shown: Vec<(&Loader, usize)> = Vec::new();
        let mut positions = HashMap::new();
        for &child in children.get(&Some(loader.id())).into_iter().flatten() {
            let is_leaf = !children.contains_key(&Some(child.loader.id()));
            let own = shown.len();
            match if folds && is_leaf { *positions.entry(title(context, child.loader)).or_insert(own) } else { own } {
                position if position < own => shown[position].1 += 1,
                _ => shown.push((child, 0)),
            }
        }
        let last_first = shown.into_iter().rev().enumerate();
        pending.extend(last_first.map(|(index, (child, folded))| (child, indent.clone(), index == 0, folded)));
    }
    text
}

/// The bytes of the class files.
fn size(classes: &[ClassRef]) -> usize {
    classes.iter().map(|class| class.own_file().bytes().len()).sum()
}

fn metaspace(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    let scale = Scale::of(t, arguments)?;
    let loaders = loaders(t);
    let share = |classes: &[ClassRef]| format!("{} classes, {}", classes.len(), scale.show(size(classes)));
    let all = loaders.values().flat_map(|loader| loader.classes.iter().copied());
    let (boot, others): (Vec<_>, Vec<_>) = all.partition(|class| class.loader().is_boot());
    let limit = Pool::Metaspace.limit(&t.runtime()).map_or("unlimited".to_owned(), |limit| scale.show(limit));
    let mut text = format!("Metaspace: {} loaders, {}\nMaxMetaspaceSize: {limit}\n", loaders.len() - 1, share(&others));
    _ = writeln!(text, "The boot loader, which does not count: {}", share(&boot));
    let shows_classes = arguments.is_on("show-classes");
    if shows_classes || arguments.is_on("show-loaders") {
        for Loader { loader, classes, .. } in loaders.values() {
            _ = writeln!(text, "{}: {}", title(t, *loader), share(classes));
            for &class in classes.iter().filter(|_| shows_classes) {
                _ = writeln!(text, "  {class}: {}", scale.show(size(&[class])));
            }
        }
    }
    Ok(text)
}

/// The columns are HotSpot's, which scripts parse. Both sizes are those of the class files.
fn loader_statistics(context: &Context) -> String {
    let mut text =
        "ClassLoader         Parent              CLD*               Classes   ChunkSz   BlockSz  Type\n".to_owned();
    let loaders = loaders(context);
    for Loader { loader, parent, classes } in loaders.values() {
        let class = loader.object(context).map(|object| context.class_of(object).to_string());
        let class = class.as_deref().unwrap_or("<boot class loader>");
        let [ordinary, hidden] = split_hidden(classes);
        let parent = parent.map_or(0, |it| it.0);
        _ = write!(text, "{:#018x}  {parent:#018x}  {:#018x}  ", loader.id().0, loader.as_ptr().addr());
        _ = writeln!(text, "{:>6}  {1:>8}  {1:>8}  {class}", ordinary.len(), size(&ordinary));
        if !hidden.is_empty() {
            _ = writeln!(text, "{:>66}  {1:>8}  {1:>8}   + hidden classes", hidden.len(), size(&hidden));
        }
    }
    let count: usize = loaders.values().map(|loader| loader.classes.len()).sum();
    let size: usize = loaders.values().map(|loader| size(&loader.classes)).sum();
    text + &format!("Total = {:<50}  {count:>6}  {size:>8}  {size:>8}\n", loaders.len())
}

/// Names the method that one of reflection's generated accessors calls, which is the first in its constant pool.
fn reflection_target(class: ClassRef) -> String {
    if !class.loader().generates_accessors {
        return String::new();
    }
    let pool = &class.own_file().pool;
    let target = pool.iter().find_map(|(index, _)| pool.member(index));
    target.map(|it| format!(" (invokes: {}::{} {})", it.class_name, it.name, it.descriptor)).unwrap_or_default()
}

fn class_hierarchy(context: &Context, arguments: &Arguments) -> String {
    let mut classes = context.loaded_classes();
    classes.retain(|class| class.file().is_some());
    if let Some(name) = arguments.text("classname") {
        let named: Vec<_> = classes.iter().copied().filter(|class| class.to_string() == name).collect();
        let above: HashSet<_> = named.iter().flat_map(|class| class.superclasses()).collect();
        let is_below = |class: &ClassRef| class.superclasses().any(|it| named.contains(&it));
        classes.retain(|class| above.contains(class) || arguments.is_on("-s") && is_below(class));
    }
    let mut subclasses = HashMap::<_, Vec<ClassRef>>::new();
    for &class in &classes {
        subclasses.entry(class.superclass()).or_default().push(class);
    }
    let with_loader = |class: ClassRef| match class.loader() {
        loader if loader.is_boot() => format!("{class}/null"),
        loader => format!("{class}/{:#018x}", loader.id().0),
    };
    let mut text = String::new();
    let mut pending: Vec<_> = subclasses.remove(&None).into_iter().flatten().map(|class| (class, 0)).collect();
    while let Some((class, depth)) = pending.pop() {
        let branch = if depth == 0 { String::new() } else { "|  ".repeat(depth - 1) + "|--" };
        let remark = if class.is_interface() { " (intf)".to_owned() } else { reflection_target(class) };
        _ = writeln!(text, "{branch}{}{remark}", with_loader(class));
        if arguments.is_on("-i") {
            let mut inherited: Vec<_> =
                class.all_interfaces().iter().filter(|&&it| it != class && !class.interfaces().contains(&it)).collect();
            // An interface comes after those that it extends.
            inherited.sort_by_key(|it| it.all_interfaces().len());
            let declared = class.interfaces().iter().map(|it| (it, "declared"));
            for (&interface, how) in declared.chain(inherited.into_iter().map(|it| (it, "inherited"))) {
                _ = writeln!(text, "{}implements {} ({how} intf)", "|  ".repeat(depth), with_loader(interface));
            }
        }
        pending.extend(subclasses.remove(&Some(class)).into_iter().flatten().rev().map(|it| (it, depth + 1)));
    }
    text
}
