//! Choosing the method that a call runs, or throwing its error (JVMS §5.4.6, §6.5 invokespecial).

use ijen_classfile::MethodFlags;

use crate::{ClassRef, Exception, Fault, MethodRef, Signature, Thread, Thrown};

impl Thread {
    /// The method that a call of `resolved` through its own class or interface runs on an instance of `receiver`.
    pub fn select(&mut self, receiver: ClassRef, resolved: MethodRef) -> Result<MethodRef, Thrown> {
        if resolved.class().is_interface() {
            self.check_implements(receiver, resolved.class())?;
        }
        // Before release 25, HotSpot has no other words for a missing default method here.
        let selected = if self.runtime().config.release < 25 {
            self.only_runnable(receiver, resolved, &receiver.selection(resolved))
                .map_err(|it| self.blame(it, Fault::Selection { receiver, resolved }))?
        } else {
            self.select_virtual(receiver, resolved)?
        };
        if !selected.can_answer_interface_call(resolved) {
            let signature =
                Signature { class: Some(receiver.name()), name: selected.name(), descriptor: selected.descriptor() };
            return Err(self.throw(Exception::IllegalAccessError, format_args!("'{signature}'")));
        }
        Ok(selected)
    }

    /// The method that `invokevirtual` runs, which need not be public even if `resolved` is an interface's.
    pub fn select_virtual(&mut self, receiver: ClassRef, resolved: MethodRef) -> Result<MethodRef, Thrown> {
        let selection = receiver.selection(resolved);
        self.check_default_exists(receiver, resolved, &selection)
            .and_then(|()| self.only_runnable(receiver, resolved, &selection))
            .map_err(|it| self.blame(it, Fault::Selection { receiver, resolved }))
    }

    /// HotSpot has its own words for an empty selection in a class whose interfaces have any method with a body.
    fn check_default_exists(
        &mut self,
        class: ClassRef,
        resolved: MethodRef,
        selection: &[MethodRef],
    ) -> Result<(), Thrown> {
        let has_bodies = |interface: &ClassRef| interface.methods().any(|it| !it.is_abstract() && !it.is_static());
        if !selection.is_empty() || !class.all_interfaces().iter().any(has_bodies) {
            return Ok(());
        }
        let message = format!("Method {}.{}{} is abstract", class.name(), resolved.name(), resolved.descriptor());
        Err(self.throw(Exception::AbstractMethodError, message))
    }

    /// Throws unless `receiver` implements the interface that an `invokeinterface` names.
    pub fn check_implements(&mut self, receiver: ClassRef, interface: ClassRef) -> Result<(), Thrown> {
        if receiver.is_subtype_of(interface) {
            return Ok(());
        }
        let message = format!("Class {receiver} does not implement the requested interface {interface}");
        let thrown = self.throw(Exception::IncompatibleClassChangeError, message);
        Err(self.blame(thrown, Fault::Receiver { receiver, interface }))
    }

    /// The method that `invokespecial` of `resolved`, named through `class`, runs in code of `from`.
    pub fn select_special(
        &mut self,
        from: Option<ClassRef>,
        class: ClassRef,
        resolved: MethodRef,
    ) -> Result<MethodRef, Thrown> {
        if resolved.is_constructor() {
            return Ok(resolved);
        }
        // The verifier refuses such an instruction too, but sees no method handle (JVMS §4.9.2).
        if let Some(from) = from.filter(|from| class.is_interface() && !from.is_trusted() && !from.is_unchecked())
            && from != class
            && !from.interfaces().contains(&class)
        {
            let relation = if self.runtime().config.release < 25 { "in an indirect" } else { "not in a direct" };
            let message = format!("Interface method reference: '{resolved}', is {relation} superinterface of {from}");
            return Err(self.throw(Exception::IncompatibleClassChangeError, message));
        }
        let is_super_call = |from: &ClassRef| !class.is_interface() && *from != class && from.is_subtype_of(class);
        let start = from.filter(is_super_call).and_then(|from| from.superclass()).unwrap_or(class);
        if start == resolved.class() && !resolved.is_abstract() && !resolved.is_static() {
            return Ok(resolved);
        }
        let mut declared =
            start.superclasses().filter_map(|class| class.declared_method(resolved.name(), resolved.descriptor()));
        let is_objects_own = |method: &MethodRef| start.is_interface() && method.class() != start;
        let selection = match declared.find(|method| !method.is_static()) {
            Some(method) if !is_objects_own(&method) || method.flags().contains(MethodFlags::PUBLIC) => {
                [method].into_iter().collect()
            }
            _ => start.default_methods(resolved),
        };
        if !start.is_interface() {
            self.check_default_exists(start, resolved, &selection)?;
        }
        if selection.iter().all(|method| method.is_abstract()) {
            return Err(self.throw(Exception::AbstractMethodError, format_args!("'{resolved}'")));
        }
        let selected = self.only_runnable(start, resolved, &selection)?;
        // It need not override `resolved`, so linking its class may have imposed no constraint.
        if let Some(from) = from.filter(|_| selected != resolved) {
            self.constrain_method(from, resolved, selected)?;
        }
        Ok(selected)
    }

    fn only_runnable(
        &mut self,
        receiver: ClassRef,
        resolved: MethodRef,
        selection: &[MethodRef],
    ) -> Result<MethodRef, Thrown> {
        let selected = match *selection {
            [method] if !method.is_abstract() => return Ok(method),
            [method] if method != resolved => format!(" Selected method is 'abstract {method}'."),
            [] | [_] => String::new(),
            _ => {
                let names: Vec<_> = selection.iter().map(|it| format!("{}.{}", it.class().name(), it.name())).collect();
                let message = format!("Conflicting default methods: {}", names.join(" "));
                return Err(self.throw(Exception::IncompatibleClassChangeError, message));
            }
        };
        let holder = resolved.class();
        let modifier = if resolved.is_abstract() { "abstract " } else { "" };
        let signature = Signature { class: None, name: resolved.name(), descriptor: resolved.descriptor() };
        Err(self.throw(
            Exception::AbstractMethodError,
            format_args!(
                "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                 '{modifier}{signature}' of {} {holder}.{selected}",
                holder.kind_word()
            ),
        ))
    }
}
