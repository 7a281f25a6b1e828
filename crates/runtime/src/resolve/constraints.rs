//! Loading constraints (JVMS §5.3.4): two loaders that link through a descriptor must agree on the classes in it.

use ijen_classfile::{FieldType, JavaStr};

use crate::describe::Dotted;
use crate::{
    Agreement, ClassRef, Context, Exception, Fault, FieldRef, Incident, Member, Method, MethodRef, Thread, Thrown,
};

/// The class that a type needs agreement on. Only the JDK's loaders can define `java.*`, so all agree on those.
fn disputable(descriptor: FieldType<'_>) -> Option<JavaStr<'_>> {
    descriptor.element().class_name().filter(|name| !name.starts_with(b"java/"))
}

fn disputable_in(method: &Method) -> impl Iterator<Item = JavaStr<'_>> {
    let signature = method.signature();
    signature.parameters().chain(signature.result()).filter_map(disputable)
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
        let (first, second) = (user.loader(), member.class.loader());
        if first == second {
            return None;
        }
        let runtime = self.runtime();
        names.into_iter().map(|name| Agreement { name, user, member }).find(|&agreement| {
            let (name, mut constraints) = (agreement.name, runtime.constraints.lock());
            let (own, other) = (first.find_loaded(name), second.find_loaded(name));
            let is_violated = constraints.add(&name, (first.id(), own), (second.id(), other)).is_err();
            drop(constraints);
            if !is_violated && own.zip(other).is_none() {
                self.report(Incident::Constrained(agreement));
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
        let places = format!("{}; {}", self.lineage(first), self.lineage(second));
        let thrown =
            self.throw(Exception::LinkageError, format_args!("loader constraint violation{situation} ({places})"));
        self.blame(thrown, Fault::Disagreement(agreement))
    }

    pub(super) fn constrain_field(&mut self, from: ClassRef, field: FieldRef) -> Result<(), Thrown> {
        let holder = field.class();
        let (own, other) = (from.loader(), holder.loader());
        let member = Member { class: holder, name: field.name(), descriptor: field.descriptor() };
        let Some(agreement) = self.constrain(from, member, disputable(field.field_type())) else { return Ok(()) };
        let (name, field_name, kind) = (Dotted(agreement.name), field.name(), holder.kind_word());
        let situation = format!(
            ": when resolving field \"{field_name}\" of type {name}, the class loader {own} of the current class, {from}, \
             and the class loader {other} for the field's defining {kind}, {holder}, have different Class objects for \
             type {name}"
        );
        Err(self.throw_violation(agreement, situation, from, holder))
    }

    pub(super) fn constrain_method(&mut self, from: ClassRef, method: MethodRef) -> Result<(), Thrown> {
        let holder = method.class();
        let (own, other) = (from.loader(), holder.loader());
        let Some(agreement) = self.constrain(from, member_of(&method), disputable_in(&method)) else { return Ok(()) };
        let name = agreement.name;
        let kind = if holder.is_interface() { "interface method" } else { "method" };
        let situation = format!(
            ": when resolving {kind} '{method}' the class loader {own} of the current class, {}, and the class loader \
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
        // `Object` names only `java.*` types.
        let is_foreign = |supertype: ClassRef| supertype.loader() != loader && supertype.superclass().is_some();
        if !supertypes().any(is_foreign) {
            return Ok(());
        }
        for supertype in supertypes().filter(|it| it.is_interface() || is_foreign(*it)) {
            for method in
                supertype.methods().filter(|it| it.table_slot().is_some() && disputable_in(it).next().is_some())
            {
                if let [selected] = class.selection(method)[..]
                    && (supertype.is_interface() || selected.class() == class)
                    && let Some(agreement) =
                        self.constrain(selected.class(), member_of(&method), disputable_in(&method))
                {
                    return Err(self.throw_override_violation(class, method, selected, agreement));
                }
            }
        }
        Ok(())
    }

    fn throw_override_violation(
        &mut self,
        class: ClassRef,
        method: MethodRef,
        selected: MethodRef,
        agreement: Agreement<'_>,
    ) -> Thrown {
        let (supertype, holder, name) = (method.class(), selected.class(), Dotted(agreement.name));
        let (upper, lower) = (supertype.loader(), holder.loader());
        let ending = format!("have different Class objects for the type {name} used in the signature");
        if supertype.is_interface() {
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
             method's type {holder} and the class loader {upper} for its super type {supertype} {ending}"
        );
        self.throw_violation(agreement, situation, holder, supertype)
    }
}
