//! Checking that a redefinition changes only what it may.

use hashbrown::HashMap;
use ijen_classfile::{ClassFile, ClassFlags, FieldFlags, JavaStr, MethodFlags};

use crate::Class;

/// Checks that only bodies have changed, and puts the methods in their old order. If the class `may_change_members`, and
/// is not the library's, then fields, methods and the members of its nest may differ too. The error is the change that was
/// attempted, in HotSpot's words.
pub fn align_redefinition(new: &mut ClassFile, class: &Class, may_change_members: bool) -> Result<(), &'static str> {
    let old = class.own_file();
    let is_open = may_change_members && !class.loader().is_boot() && !class.is_privileged();
    // The last of the relations is the members of the nest.
    let fixed = ..if is_open { 2 } else { 3 };
    let require = |holds: bool, change| if holds { Ok(()) } else { Err(change) };
    let same_supertypes = new.super_name() == old.super_name() && new.interface_names().eq(old.interface_names());
    require(same_supertypes, "change superclass or interfaces")?;
    require(
        (new.flags ^ old.flags) & (ClassFlags::all() - ClassFlags::SUPER) == ClassFlags::empty(),
        "change the class modifiers",
    )?;
    require(
        relations(new)[fixed] == relations(old)[fixed] && record_components(new) == record_components(old),
        "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute",
    )?;
    if is_open {
        let has_room = |known: usize, more: usize| known + more <= u16::MAX.into();
        require(has_room(class.all_fields().count(), new.fields.len()), "change the schema to too many fields")?;
        require(has_room(class.all_methods().count(), new.methods.len()), "add a method to too many")?;
        // Which objects need finalizing was settled as they were made.
        let finalizes = |file: &ClassFile| {
            file.methods
                .iter()
                .any(|it| file.pool.utf8(it.name) == "finalize" && file.pool.utf8(it.descriptor) == "()V")
        };
        return require(finalizes(old) || !finalizes(new), "add a method finalize");
    }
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
        sorted(&mut file.permitted_subclasses().into_iter().flatten()),
        sorted(&mut file.nest_members()),
    ]
}

/// The name, descriptor and generic signature of each component, if the class is a record.
fn record_components(file: &ClassFile) -> Option<Vec<(JavaStr<'_>, JavaStr<'_>, Option<JavaStr<'_>>)>> {
    let components = file.record_components()?;
    Some(components.map(|it| (file.pool.utf8(it.name), file.pool.utf8(it.descriptor), file.signature(&it))).collect())
}
