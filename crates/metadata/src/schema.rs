//! Checking that a redefinition changes nothing but the bodies of methods.

use hashbrown::HashMap;
use ijen_classfile::{ClassFile, ClassFlags, FieldFlags, JavaStr, MethodFlags};

/// Checks that only bodies have changed, and puts the methods in their old order. The error is the change that was
/// attempted, in HotSpot's words.
pub fn align_redefinition(new: &mut ClassFile, old: &ClassFile) -> Result<(), &'static str> {
    let require = |holds: bool, change| if holds { Ok(()) } else { Err(change) };
    let same_supertypes = new.super_name() == old.super_name() && new.interface_names().eq(old.interface_names());
    require(same_supertypes, "change superclass or interfaces")?;
    require(
        (new.flags ^ old.flags) & (ClassFlags::all() - ClassFlags::SUPER) == ClassFlags::empty(),
        "change the class modifiers",
    )?;
    require(
        relations(new) == relations(old) && record_components(new) == record_components(old),
        "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute",
    )?;
    require(fields(new).eq(fields(old)), "change the schema (add/remove fields)")?;

    let key = |file: &ClassFile, it: &ijen_classfile::MethodInfo| {
        (file.pool.utf8_bytes(it.name), file.pool.utf8_bytes(it.descriptor))
    };
    let positions: HashMap<_, _> = old.methods.iter().enumerate().map(|(at, it)| (key(old, it), at)).collect();
    require(new.methods.iter().all(|it| positions.contains_key(&key(new, it))), "add a method")?;
    require(new.methods.len() == old.methods.len(), "delete a method")?;
    let mut methods = std::mem::take(&mut new.methods);
    methods.sort_by_cached_key(|it| positions[&key(new, it)]);
    new.methods = methods;
    let mut changed_flags = new.methods.iter().zip(&old.methods).map(|(new, old)| new.flags ^ old.flags);
    require(changed_flags.all(|flags| !flags.intersects(MethodFlags::all())), "change method modifiers")
}

fn fields(file: &ClassFile) -> impl Iterator<Item = (FieldFlags, JavaStr<'_>, JavaStr<'_>)> {
    file.fields.iter().map(|it| (it.flags & FieldFlags::all(), file.pool.utf8(it.name), file.pool.utf8(it.descriptor)))
}

/// The names in the attributes that bind a class to others.
fn relations(file: &ClassFile) -> [Vec<&[u8]>; 3] {
    let sorted = |classes: &mut dyn Iterator<Item = _>| {
        let mut names: Vec<_> = classes.map(|class| file.pool.class_name(class).0).collect();
        names.sort_unstable();
        names
    };
    [
        sorted(&mut file.nest_host().into_iter()),
        sorted(&mut file.nest_members()),
        sorted(&mut file.permitted_subclasses().into_iter().flatten()),
    ]
}

/// The name, descriptor and generic signature of each component, if the class is a record.
fn record_components(file: &ClassFile) -> Option<Vec<(JavaStr<'_>, JavaStr<'_>, Option<JavaStr<'_>>)>> {
    let components = file.record_components()?;
    Some(components.map(|it| (file.pool.utf8(it.name), file.pool.utf8(it.descriptor), file.signature(&it))).collect())
}
