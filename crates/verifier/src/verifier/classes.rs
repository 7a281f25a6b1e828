//! The verifier's queries to the [`Hierarchy`], and a cache of the answers.

use std::borrow::Cow;

use hashbrown::HashMap;
use ijen_classfile::{FieldFlags, MemberRef, MethodFlags, Tag};

use crate::fault::{Checked, Violation};
use crate::types::Type;
use crate::verifier::Verifier;
use crate::verifier::constants::Member;
use crate::{Hierarchy, Problem};

/// The hierarchy, and what it has answered so far.
pub(crate) struct Classes<'a, H: Hierarchy> {
    hierarchy: &'a mut H,
    /// The classes loaded so far, by [`Type::class_number`].
    loaded: Vec<Option<H::Class>>,
    /// The types of classes found as common superclasses, whose names may mean another class to the current loader.
    unlisted: Vec<(H::Class, Type)>,
    /// The superclasses of the class being verified, nearest first; `None` until they are needed.
    superclasses: Option<Vec<H::Class>>,
    /// The results of [`Verifier::is_protected`], by pool index.
    protected: HashMap<u16, bool>,
    /// The hierarchy's error, which is reported instead of the violation that ends the method.
    pub error: Option<H::Error>,
}

impl<'a, H: Hierarchy> Classes<'a, H> {
    pub fn begin_method(&mut self, index: usize) {
        self.hierarchy.begin_method(index);
    }

    pub fn new(hierarchy: &'a mut H) -> Self {
        Self {
            hierarchy,
            loaded: Vec::new(),
            unlisted: Vec::new(),
            superclasses: None,
            protected: HashMap::new(),
            error: None,
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.hierarchy.is_hidden()
    }

    fn remember(&mut self, named: Type, class: H::Class) {
        let number = named.class_number();
        if self.loaded.len() <= number {
            self.loaded.resize(number + 1, None);
        }
        self.loaded[number] = Some(class);
    }

    #[cold]
    fn fail(&mut self, error: H::Error) -> Box<Violation> {
        self.error = Some(error);
        Problem::TooComplex.into()
    }
}

impl<H: Hierarchy> Verifier<'_, H> {
    /// The class that a type stands for.
    pub fn load(&mut self, named: Type) -> Checked<H::Class> {
        let classes = &mut self.classes;
        if named == self.this {
            return Ok(classes.hierarchy.current());
        }
        if let Some(Some(class)) = classes.loaded.get(named.class_number()) {
            return Ok(class.clone());
        }
        let class = classes.hierarchy.load(self.names.name(named)).map_err(|error| classes.fail(error))?;
        classes.remember(named, class.clone());
        Ok(class)
    }

    fn superclass(&mut self, class: &H::Class) -> Checked<Option<H::Class>> {
        self.budget.spend(1)?;
        self.classes.hierarchy.superclass(class).map_err(|error| self.classes.fail(error))
    }

    /// Loads a class to see whether it is an interface.
    pub fn is_interface(&mut self, named: Type) -> Checked<bool> {
        let class = self.load(named)?;
        Ok(self.classes.hierarchy.file(&class).is_interface())
    }

    pub fn release(&self) -> u16 {
        self.classes.hierarchy.release()
    }

    /// Loads two classes to see whether the first is the second or extends it.
    pub fn extends(&mut self, subclass: Type, superclass: Type) -> Checked<bool> {
        let wanted = self.load(superclass)?;
        let mut next = Some(self.load(subclass)?);
        while let Some(class) = next {
            if class == wanted {
                return Ok(true);
            }
            next = self.superclass(&class)?;
        }
        Ok(false)
    }

    /// A class and then its superclasses.
    fn superclass_chain(&mut self, class: H::Class) -> Checked<Vec<H::Class>> {
        let mut superclass_chain = Vec::new();
        let mut next = Some(class);
        while let Some(class) = next {
            if superclass_chain.len() > usize::from(u16::MAX) {
                return Err(Problem::TooComplex.into());
            }
            next = self.superclass(&class)?;
            superclass_chain.push(class);
        }
        Ok(superclass_chain)
    }

    /// The nearest class that both classes are or extend.
    pub fn common_superclass(&mut self, first: Type, second: Type) -> Checked<Type> {
        let [first, second] = [self.load(first)?, self.load(second)?];
        let [first, second] = [self.superclass_chain(first)?, self.superclass_chain(second)?];
        let shared = first.iter().rev().zip(second.iter().rev()).take_while(|(first, second)| first == second);
        let Some((class, _)) = shared.skip(1).last() else { return Ok(Type::OBJECT) };

        // The name may mean another class, or none, to the loader of the class being verified.
        let name = self.classes.hierarchy.file(class).name().to_vec();
        if let Some(named) = self.names.find(&name)
            && self.load(named)? == *class
        {
            return Ok(named);
        }
        self.budget.spend(self.classes.unlisted.len())?;
        if let Some(&(_, unlisted)) = self.classes.unlisted.iter().find(|(known, _)| known == class) {
            return Ok(unlisted);
        }
        let unlisted = self.names.unlisted(Cow::Owned(name))?;
        self.classes.remember(unlisted, class.clone());
        self.classes.unlisted.push((class.clone(), unlisted));
        Ok(unlisted)
    }

    /// Whether a superclass of the class being verified has the name of `named`. It loads nothing.
    pub fn names_superclass(&mut self, named: Type) -> Checked<bool> {
        if !named.is_class() || named == self.this {
            return Ok(false);
        }
        if self.classes.superclasses.is_none() {
            let mut superclass_chain = self.superclass_chain(self.classes.hierarchy.current())?;
            superclass_chain.remove(0);
            self.classes.superclasses = Some(superclass_chain);
        }
        let name = self.names.name(named);
        let superclasses = self.classes.superclasses.as_deref().unwrap_or_default();
        self.budget.spend(superclasses.len())?;
        Ok(superclasses.iter().any(|class| self.classes.hierarchy.file(class).name() == name))
    }

    /// Whether a reference leads to a protected member of a superclass in another package (JVMS §4.10.1.8).
    pub fn is_protected(&mut self, member: Member) -> Checked<bool> {
        if !self.names_superclass(member.class)? {
            return Ok(false);
        }
        if let Some(&known) = self.classes.protected.get(&member.index) {
            return Ok(known);
        }
        let protected = self.extends(self.this, member.class)? && self.is_declared_protected(member)?;
        self.classes.protected.insert(member.index, protected);
        Ok(protected)
    }

    fn is_declared_protected(&mut self, member: Member) -> Checked<bool> {
        let pool = &self.file.pool;
        let Some(reference) = pool.member(member.index) else { return self.bad_constant(member.index) };
        let is_field = pool.tag(member.index) == Some(Tag::Field);
        let mut next = Some(self.load(member.class)?);
        let mut passed = Vec::new();
        while let Some(class) = next {
            let file = self.classes.hierarchy.file(&class);
            self.budget.spend(file.fields.len() + file.methods.len())?;
            let protected = if is_field {
                file.find_field(reference.name, reference.descriptor).map(|it| it.flags.contains(FieldFlags::PROTECTED))
            } else {
                let method = file.find_method(reference.name, reference.descriptor);
                method.map(|it| it.flags.contains(MethodFlags::PROTECTED))
            };
            if let Some(protected) = protected {
                let is_guarded = protected && !self.classes.hierarchy.shares_package(&class);
                return Ok(is_guarded && !(is_field && self.has_interface_field(passed, &reference)?));
            }
            next = self.superclass(&class)?;
            passed.push(class);
        }
        Ok(false)
    }

    /// Whether a superinterface of one of these classes declares a field, which then hides those of the class's
    /// superclasses (JVMS §5.4.3.2).
    fn has_interface_field(&mut self, mut supertypes: Vec<H::Class>, field: &MemberRef<'_>) -> Checked<bool> {
        let mut next = 0;
        while let Some(class) = supertypes.get(next) {
            for interface in self.classes.hierarchy.interfaces(class).map_err(|error| self.classes.fail(error))? {
                let file = self.classes.hierarchy.file(&interface);
                self.budget.spend(supertypes.len() + file.fields.len())?;
                if file.find_field(field.name, field.descriptor).is_some() {
                    return Ok(true);
                }
                if !supertypes.contains(&interface) {
                    supertypes.push(interface);
                }
            }
            next += 1;
        }
        Ok(false)
    }
}
