//! Finding the field or method that a name and a descriptor mean (JVMS §5.4.3.2 to §5.4.3.4).

use hashbrown::HashSet;
use ijen_classfile::{JavaStr, MethodFlags};
use smallvec::SmallVec;

use crate::{Class, ClassRef, FieldRef, Method, MethodRef, Signature};

/// A symbolic reference to a field or a method, whose class has been resolved.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// The class that it names.
    pub class: ClassRef,
    /// The member's name.
    pub name: JavaStr<'a>,
    /// The member's descriptor.
    pub descriptor: JavaStr<'a>,
}

impl Member<'_> {
    /// The method as messages name it.
    pub fn signature(&self) -> Signature<'_> {
        Signature { class: Some(self.class.name()), name: self.name, descriptor: self.descriptor }
    }
}

impl Method {
    /// Whether the method is signature polymorphic: a call may give it any descriptor (JVMS §2.9.3).
    pub fn is_signature_polymorphic(&self) -> bool {
        self.flags().contains(MethodFlags::NATIVE | MethodFlags::VARARGS) && self.class().has_polymorphic_methods()
    }
}

impl Class {
    fn has_polymorphic_methods(&self) -> bool {
        self.loader().is_boot()
            && (self.name() == "java/lang/invoke/MethodHandle" || self.name() == "java/lang/invoke/VarHandle")
    }

    /// Field lookup: the class, then its superinterfaces, then its superclass (JVMS §5.4.3.2).
    pub fn find_field(&self, name: JavaStr<'_>, descriptor: JavaStr<'_>) -> Option<FieldRef> {
        let found = self.superclasses().find_map(|class| {
            let interfaces = || class.interfaces().iter().flat_map(|it| [it].into_iter().chain(it.all_interfaces()));
            class
                .declared_field(name, descriptor)
                .or_else(|| interfaces().find_map(|it| it.declared_field(name, descriptor)))
        });
        found.or_else(|| self.all_supertypes().find_map(|class| class.removed_field((name, descriptor))))
    }

    /// Method lookup, for a class (JVMS §5.4.3.3 steps 2 and 3) or an interface (§5.4.3.4 steps 2 to 5).
    pub fn find_method<'a>(
        &self,
        name: impl Into<JavaStr<'a>>,
        descriptor: impl Into<JavaStr<'a>>,
    ) -> Option<MethodRef> {
        let name = name.into();
        let descriptor = descriptor.into();
        for class in self.superclasses() {
            let polymorphic = if class.has_polymorphic_methods() {
                class.methods().find(|it| it.is_signature_polymorphic() && it.name() == name)
            } else {
                None
            };
            // No superclass's constructor can stand in for a removed one.
            let removed = || class.removed_method((name, descriptor)).filter(|it| it.is_constructor());
            let Some(found) = polymorphic.or_else(|| class.declared_method(name, descriptor)).or_else(removed) else {
                continue;
            };
            // An interface has only the public instance methods of `Object`.
            let is_declared_by_object = self.is_interface() && !class.is_interface();
            if !is_declared_by_object
                || found.flags() & (MethodFlags::PUBLIC | MethodFlags::STATIC) == MethodFlags::PUBLIC
            {
                return Some(found);
            }
        }
        let candidates = self.maximally_specific(name, descriptor);
        let found = candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied();
        found.or_else(|| self.all_supertypes().find_map(|class| class.removed_method((name, descriptor))))
    }

    /// The maximally-specific superinterface methods (JVMS §5.4.3.3).
    pub fn maximally_specific(&self, name: JavaStr<'_>, descriptor: JavaStr<'_>) -> SmallVec<[MethodRef; 4]> {
        let declared = self.all_interfaces().iter().filter_map(|interface| interface.declared_method(name, descriptor));
        most_specific(declared.filter(|method| !method.is_private() && !method.is_static()).collect())
    }
}

/// Keeps the interface methods that no other in the list overrides.
pub fn most_specific(mut methods: SmallVec<[MethodRef; 4]>) -> SmallVec<[MethodRef; 4]> {
    if methods.len() > 1 {
        let mut replaced = HashSet::<ClassRef>::new();
        for interface in methods.iter().map(|method| method.class()) {
            if !replaced.contains(&interface) {
                replaced.extend(interface.all_interfaces().iter().copied());
            }
        }
        methods.retain(|method| !replaced.contains(&method.class()));
    }
    methods
}
