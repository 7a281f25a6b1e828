//! Loading constraints (JVMS §5.3.4): two loaders that link through a descriptor must agree on the classes in it.

use ijen_classfile::{FieldType, JavaStr};

use ijen_metadata::{Dotted, defaults_among, most_specific};

use crate::{
    Agreement, ClassRef, Context, Event, Exception, Fault, FieldRef, Member, Method, MethodRef, Thread, Thrown,
};

/// Packages whose classes all loaders agree on, because only the boot loader defines any. That does not hold for all
/// of `java/`: the platform loader defines some, and the boot loader's path may hold others of the same names.
const BOOT_PACKAGES: [&[u8]; 3] = [b"java/lang/", b"java/util/", b"java/io/"];

/// The name of the class on which two loaders must agree to share a type; `None` if they always do.
fn constrained_name(descriptor: FieldType<'_>) -> Option<JavaStr<'_>> {
    descriptor.element().class_name().filter(|name| !BOOT_PACKAGES.iter().any(|package| name.starts_with(package)))
}

fn constrained_names(method: &Method) -> impl Iterator<Item = JavaStr<'_>> {
    let signature = method.signature();
    signature.parameters().chain(signature.result()).filter_map(constrained_name)
}

impl Context {
    /// Imposes a constraint for each name, between the loaders of `user` and `member`, and gives the first that is
    /// violated.
    fn constrain<'a>(
        &self,
        user: ClassRef,
        member: Member<'a>,
        names: impl IntoIterator<Item = JavaStr<'a>>,
    ) -> Option<Agreement<'a>> {
        let first = user.loader();
        let second = member.class.loader();
        if first == second {
            return None;
        }
        let runtime = self.runtime();
        names.into_iter().map(|name| Agreement { name, user, member }).find(|&agreement| {
            let name = agreement.name;
            let mut constraints = runtime.constraints.lock();
            let own = first.find_loaded(name);
            let other = second.find_loaded(name);
            let is_violated = constraints.add(&name, (first.id(), own), (second.id(), other)).is_err();
            drop(constraints);
            if !is_violated && own.zip(other).is_none() {
                self.emit(Event::Constrained(agreement));
            }
            is_violated
        })
    }
}

fn member_of(method: &Method) -> Member<'_> {
    Member { class: method.class(), name: method.name(), descriptor: method.descriptor() }
}

impl Thread {
    fn throw_violation(
        &mut self,
        agreement: Agreement<'_>,
        situation: String,
        first: ClassRef,
        second: ClassRef,
    ) -> Thrown {
        let locations = format!("{}; {}", self.lineage(first), self.lineage(second));
        let thrown =
            self.throw(Exception::LinkageError, format_args!("loader constraint violation{situation} ({locations})"));
        self.blame(thrown, Fault::Disagreement(agreement))
    }

    /// Imposes the constraint that resolving a field from `from` needs (JVMS §5.4.3.2).
    pub fn constrain_field(&mut self, from: ClassRef, field: FieldRef) -> Result<(), Thrown> {
        let holder = field.class();
        let own = from.loader();
        let other = holder.loader();
        let member = Member { class: holder, name: field.name(), descriptor: field.descriptor() };
        let Some(agreement) = self.constrain(from, member, constrained_name(field.field_type())) else { return Ok(()) };
        let name = Dotted(if field.field_type().dimensions() == 0 { agreement.name } else { field.descriptor() });
        let field_name = field.name();
        let kind = holder.kind_word();
        let situation = format!(
            ": when resolving field \"{field_name}\" of type {name}, the class loader {own} of the current class, {from}, \
             and the class loader {other} for the field's defining {kind}, {holder}, have different Class objects for \
             type {name}"
        );
        Err(self.throw_violation(agreement, situation, from, holder))
    }

    /// Imposes the constraints for a reference to `resolved` that leads to `method`.
    pub(crate) fn constrain_method(
        &mut self,
        from: ClassRef,
        resolved: MethodRef,
        method: MethodRef,
    ) -> Result<(), Thrown> {
        let holder = method.class();
        let own = from.loader();
        let other = holder.loader();
        let Some(agreement) = self.constrain(from, member_of(&method), constrained_names(&method)) else {
            return Ok(());
        };
        let name = agreement.name;
        let kind = if holder.is_interface() { "interface method" } else { "method" };
        let situation = format!(
            ": when resolving {kind} '{resolved}' the class loader {own} of the current class, {}, and the class loader \
             {other} for the method's defining class, {}, have different Class objects for the type {name} used in the \
             signature",
            from.name(),
            holder.name()
        );
        Err(self.throw_violation(agreement, situation, from, holder))
    }

    /// The constraints of preparation, between each inherited method and the one that the class selects (JVMS §5.4.2).
    pub(crate) fn constrain_overrides(&mut self, class: ClassRef) -> Result<(), Thrown> {
        let loader = class.loader();
        if loader.is_boot() || class.is_interface() {
            return Ok(());
        }
        let supertypes = || class.superclasses().skip(1).chain(class.all_interfaces().iter().copied());
        // `Object` names only `java.lang` types.
        let is_foreign = |supertype: ClassRef| supertype.loader() != loader && supertype.superclass().is_some();
        if !supertypes().any(is_foreign) {
            return Ok(());
        }
        let mut inherited = Vec::new();
        for supertype in supertypes().filter(|it| it.is_interface() || is_foreign(*it)) {
            let overridable = supertype.methods().filter(|it| it.table_slot().is_some() && !it.is_private());
            for method in overridable.filter(|it| constrained_names(it).next().is_some()) {
                if supertype.is_interface() {
                    inherited.push(method);
                } else if let Some(selected) = class.overrider(method).filter(|it| it.class() == class) {
                    self.constrain_override(class, method, selected)?;
                }
            }
        }
        // Interfaces' methods of one name and descriptor all select alike, and only among each other.
        let compare =
            |a: &MethodRef, b: &MethodRef| (a.name().0, a.descriptor().0).cmp(&(b.name().0, b.descriptor().0));
        inherited.sort_by(compare);
        for alike in inherited.chunk_by(|a, b| compare(a, b).is_eq()) {
            let default =
                || if let [only] = defaults_among(most_specific(alike.into()))[..] { Some(only) } else { None };
            if let Some(selected) = class.overrider(alike[0]).or_else(default) {
                for &method in alike {
                    self.constrain_override(class, method, selected)?;
                }
            }
        }
        Ok(())
    }

    fn constrain_override(&mut self, class: ClassRef, method: MethodRef, selected: MethodRef) -> Result<(), Thrown> {
        match self.constrain(selected.class(), member_of(&method), constrained_names(&method)) {
            Some(agreement) => Err(self.throw_override_violation(class, method, selected, agreement)),
            None => Ok(()),
        }
    }

    fn throw_override_violation(
        &mut self,
        class: ClassRef,
        method: MethodRef,
        selected: MethodRef,
        agreement: Agreement<'_>,
    ) -> Thrown {
        let supertype = method.class();
        let holder = selected.class();
        let name = Dotted(agreement.name);
        let upper = supertype.loader();
        let lower = holder.loader();
        let ending = format!("have different Class objects for the type {name} used in the signature");
        // To HotSpot, an interface's method that the superclass has inherited is in the vtable.
        if supertype.is_interface() && !class.superclass().is_some_and(|it| it.is_subtype_of(supertype)) {
            let situation = format!(
                " in interface itable initialization for class {class}: when selecting method '{method}' the class loader \
                 {upper} for super interface {supertype}, and the class loader {lower} of the selected method's {}, \
                 {holder} {ending}",
                holder.kind_word()
            );
            return self.throw_violation(agreement, situation, supertype, holder);
        }
        let situation = format!(
            " for class {class}: when selecting overriding method '{selected}' the class loader {lower} of the selected \
             method's type {holder}, and the class loader {upper} for its super type {supertype} {ending}"
        );
        self.throw_violation(agreement, situation, holder, supertype)
    }
}
