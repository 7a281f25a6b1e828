//! What is known of the class of each reference. What a check has shown holds in the blocks that it dominates.

use ijen_classfile::ClassFlags;
use ijen_ir::{Access, Alias, BasicType, BlockId, Cond, Kind, Op, Test, Value};
use ijen_runtime::{ClassId, ClassRef};

use super::Builder;
use crate::broker::Declaration;
use crate::method_state::Tier;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Type {
    /// The object, unless it is null, is an instance of this.
    pub class: Option<ClassRef>,
    is_exact: bool,
    pub is_non_null: bool,
    /// It is a known array whose elements, to this depth, change only from their default.
    pub stable_dimensions: u8,
}

/// Whether a class has no subtype but itself.
pub(super) fn is_leaf(class: ClassRef) -> bool {
    class.component().map_or(class.is_primitive() || class.flags().contains(ClassFlags::FINAL), is_leaf)
}

impl Type {
    pub fn below(class: Option<ClassRef>) -> Self {
        Self { class, is_exact: class.is_some_and(is_leaf), ..Self::default() }
    }

    pub fn exactly(class: ClassRef) -> Self {
        Self { class: Some(class), is_exact: true, ..Self::default() }
    }

    pub fn non_null(self) -> Self {
        Self { is_non_null: true, ..self }
    }

    pub fn stable(self, stable_dimensions: u8) -> Self {
        Self { stable_dimensions, ..self }
    }

    pub fn exact_class(self) -> Option<ClassRef> {
        self.class.filter(|_| self.is_exact)
    }

    /// What is known if both hold. Of two unrelated supertypes it keeps a class rather than an interface.
    fn and(self, other: Self) -> Self {
        let keeps_own = match (self.class, other.class) {
            (Some(own), Some(others)) => {
                self.is_exact
                    || !other.is_exact
                        && !others.is_subtype_of(own)
                        && (own.is_subtype_of(others) || others.is_interface() && !own.is_interface())
            }
            (own, _) => own.is_some(),
        };
        Self {
            is_non_null: self.is_non_null || other.is_non_null,
            stable_dimensions: self.stable_dimensions.max(other.stable_dimensions),
            ..if keeps_own { self } else { other }
        }
    }

    /// What is known if either holds.
    pub fn or(self, other: Self) -> Self {
        let common = |own: ClassRef, others: ClassRef| {
            [others]
                .into_iter()
                .chain(own.superclasses())
                .filter(|&it| own.is_subtype_of(it) && others.is_subtype_of(it))
                .find(|it| it.superclass().is_some())
        };
        Self {
            class: self.class.zip(other.class).and_then(|(own, others)| common(own, others)),
            is_exact: self.is_exact && other.is_exact && self.class == other.class,
            is_non_null: self.is_non_null && other.is_non_null,
            stable_dimensions: 0,
        }
    }
}

#[derive(Clone, Default)]
struct Entry {
    own: Type,
    /// It is looked up only if the class matters.
    declaration: Option<Declaration>,
    /// Each holds from its block on, and includes what was known there.
    refinements: Vec<(BlockId, Type)>,
}

/// Indexed by value.
#[derive(Default)]
pub(super) struct Types(Vec<Entry>);

impl Types {
    fn entry(&mut self, value: Value) -> &mut Entry {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 64, Entry::default());
        }
        &mut self.0[value.index()]
    }

    /// Records what holds wherever the value exists.
    pub fn define(&mut self, value: Value, own: Type) {
        let entry = self.entry(value);
        entry.own = entry.own.and(own);
    }

    pub fn declare(&mut self, value: Value, declaration: Declaration) {
        self.entry(value).declaration.get_or_insert(declaration);
    }
}

impl Builder<'_, '_> {
    pub(super) fn type_in(&self, value: Value, block: BlockId) -> Type {
        let Some(entry) = self.types.0.get(value.index()) else { return Type::default() };
        let refined = entry.refinements.iter().rev().take(32).find(|it| self.graph.dominates(it.0, block));
        refined.map_or(entry.own, |it| entry.own.and(it.1))
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.type_in(value, self.block)
    }

    /// Like [`Builder::type_of`], but it also asks where the value comes from.
    pub(super) fn declared_type_of(&mut self, value: Value) -> Type {
        if self.tier == Tier::Optimizing
            && self.type_of(value).exact_class().is_none()
            && let Some(declaration) = self.types.entry(value).declaration.take()
        {
            let class = self.broker.declared_class(declaration);
            self.types.define(value, Type::below(class));
        }
        self.type_of(value)
    }

    /// Adds to what is known of a value on the present path.
    pub(super) fn refine(&mut self, value: Value, known: Type) {
        let old = self.type_of(value);
        // Code that a failed check guards is never run, but a known object must not be read as another class's there.
        if old.and(known) != old && !self.graph[value].op.floats() {
            self.types.entry(value).refinements.push((self.block, old.and(known)));
        }
    }

    pub(super) fn join_types(&mut self, phi: Value, predecessors: &[BlockId]) {
        if self.graph.kind(phi) != Kind::Reference {
            return;
        }
        let inputs =
            self.graph[phi].inputs.iter().zip(predecessors).filter(|(input, _)| self.graph.number(**input).is_none());
        let has_null = inputs.clone().count() < predecessors.len();
        if let Some(joined) = inputs.map(|(&input, &block)| self.type_in(input, block)).reduce(Type::or) {
            self.types
                .define(phi, Type { is_non_null: joined.is_non_null && !has_null, stable_dimensions: 0, ..joined });
        }
    }

    /// Whether two different values cannot be the same reference.
    pub(super) fn must_differ(&self, x: Value, y: Value) -> bool {
        let is_unique = |value| self.state.object(value).is_some() && !self.state.is_box(value);
        let is_null = |value| self.graph.number(value).is_some();
        let [a, b] = [x, y].map(|value| self.type_of(value));
        let have_other_classes = a.exact_class().zip(b.exact_class()).is_some_and(|(own, others)| own != others);
        is_unique(x)
            || is_unique(y)
            || is_null(x) && b.is_non_null
            || is_null(y) && a.is_non_null
            || have_other_classes && (a.is_non_null || b.is_non_null)
    }

    /// Records what a test that holds says of an object.
    pub(super) fn learn_types(&mut self, Test(cond, x, y): Test) {
        match (cond, self.graph[x].op, self.graph.number(y)) {
            (Cond::Ne, _, Some(0)) if self.graph.kind(x) == Kind::Reference => {
                self.refine(x, Type::default().non_null())
            }
            (Cond::Eq, Op::ClassId, Some(id)) => {
                if let Some(class) = self.broker.class(ClassId(id as u32)) {
                    self.refine(self.graph[x].inputs[0], Type::exactly(class).non_null());
                }
            }
            _ => {}
        }
    }

    /// The id of an object's class, or 0 for null.
    pub(super) fn class_id(&mut self, object: Value) -> Value {
        let known = self.type_of(object);
        match known.exact_class().filter(|_| known.is_non_null) {
            Some(class) => self.id_constant(class),
            None if self.graph.number(object).is_some() => self.int(0),
            None => self.pure(Op::ClassId, Kind::Int, &[object]),
        }
    }

    pub(super) fn id_constant(&mut self, class: ClassRef) -> Value {
        let id = self.broker.id_of(class);
        self.int(id.cast_signed())
    }

    /// The address of the entry for an object's class. That for null is all zeros.
    pub(super) fn class_entry(&mut self, object: Value) -> Value {
        let id = self.class_id(object);
        self.pure(Op::ClassEntry, Kind::Long, &[id])
    }

    pub(super) fn load_immutable(&mut self, base: Value, memory: BasicType, offset: usize) -> Value {
        self.pure(Op::Load(Access::new(memory, offset, Alias::Immutable)), memory.kind().unwrap_or(Kind::Int), &[base])
    }

    /// A part of the entry for an object's class.
    pub(super) fn class_property(&mut self, object: Value, memory: BasicType, offset: usize) -> Value {
        let entry = self.class_entry(object);
        self.load_immutable(entry, memory, offset)
    }
}
