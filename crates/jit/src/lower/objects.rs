//! Type tests.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use ijen_classfile::{ClassFlags, Kind};
use ijen_heap::layout::CLASS_SHIFT;
use ijen_regcode::{Op, PoolIndex, Register};
use ijen_runtime::{ClassEntry, ClassRef, Slot, SlotValue};

use super::emit::Region;
use super::exits::Reason;
use super::state::{Cell, Facts};
use super::{Lowered, Lowering, Path, Site};
use crate::support;

/// Whether a class has no subtype but itself.
pub(super) fn is_leaf(class: ClassRef) -> bool {
    class.component().map_or(class.flags().contains(ClassFlags::FINAL), is_leaf)
}

impl Lowering<'_> {
    /// The id of an object's class, or 0 for null.
    pub(super) fn class_id(&mut self, object: Cell) -> Value {
        if let Some(class) = object.facts.class.filter(|_| object.facts.is_not_null) {
            return self.int(class.id().0.cast_signed());
        }
        let reference = self.value_of(object);
        let address = self.address(reference);
        // The other bits change, but not these.
        let header = self.load_constant(I32, address, 0);
        self.ins().ushr_imm_u(header, i64::from(CLASS_SHIFT))
    }

    pub(super) fn class_entry(&mut self, id: Value) -> Value {
        let table = self.pointer(self.t.entries().address() as u64);
        self.indexed(table, id, size_of::<ClassEntry>().ilog2())
    }

    pub(super) fn resolved_class(&mut self, site: Site<'_>, index: PoolIndex) -> Lowered<ClassRef> {
        let resolved = self.t.resolve_class(site.method().version(), index.0);
        self.linked(resolved).map(|class| self.refer_to(class))
    }

    pub(super) fn constructed(&mut self, site: Site<'_>, object: Register) -> Lowered {
        let object = self.cell(site, object);
        if object.facts.class.is_none_or(|class| class.is_finalizable()) {
            let id = self.class_id(object);
            let entry = self.class_entry(id);
            let is_finalizable = self.load_constant(I8, entry, ClassEntry::FINALIZABLE);
            let is_plain = self.is_zero(is_finalizable);
            self.guard(site, is_plain, Reason::Event);
        }
        Ok(Path::Continues)
    }

    /// Where a class's itable for an interface starts, or 0 if it has none. The class is not 0.
    pub(super) fn itable(&mut self, id: Value, interface: ClassRef) -> Value {
        let (entry, wanted) = (self.class_entry(id), self.int(interface.id().0.cast_signed()));
        let (slots, mask) = (
            self.load_constant(I64, entry, ClassEntry::INTERFACE_SLOTS),
            self.load_constant(I32, entry, ClassEntry::INTERFACE_MASK),
        );
        let position = self.ins().band(wanted, mask);
        let slot = self.indexed(slots, position, 3);
        let [found, start] = [0, 4].map(|offset| self.load(Region::Metadata, I32, slot, offset));
        // An empty slot has 0 for both.
        let (is_wanted, is_empty) = (self.ins().icmp(IntCC::Equal, found, wanted), self.is_zero(found));
        let is_decided = self.ins().bor(is_wanted, is_empty);
        self.usually(is_decided, start, |this| {
            let start = this.call_support(support::itable as *const (), &[id, wanted]);
            this.ins().ireduce(I32, start)
        })
    }

    /// 1 if the object is an instance of the class, 0 if not, and `for_null` if it is null; an 8-bit value.
    pub(super) fn is_instance(&mut self, object: Cell, class: ClassRef, for_null: bool) -> Value {
        let (reference, id) = (self.value_of(object), self.class_id(object));
        let (done, test) = (self.new_block(), self.new_block());
        let result = self.function.dfg.append_block_param(done, I8);
        let is_safe_for_null = !for_null && !class.is_interface();
        if object.facts.is_not_null || is_safe_for_null {
            self.ins().jump(test, &[]);
        } else {
            let for_null = self.ins().iconst(I8, i64::from(for_null));
            self.ins().brif(reference, test, &[], done, &[for_null.into()]);
        }
        self.block = test;
        let is_instance = match support::display_offset(self.t, &class) {
            _ if is_leaf(class) => self.equals(id, class.id().0),
            _ if class.is_interface() => {
                let start = self.itable(id, class);
                self.ins().icmp_imm_s(IntCC::NotEqual, start, 0)
            }
            Some(offset) => {
                let entry = self.class_entry(id);
                let superclass = self.load_constant(I32, entry, offset);
                self.equals(superclass, class.id().0)
            }
            None => {
                let other = self.int(class.id().0.cast_signed());
                self.is_subtype(id, other)
            }
        };
        self.ins().jump(done, &[is_instance.into()]);
        self.block = done;
        result
    }

    fn is_subtype(&mut self, id: Value, other: Value) -> Value {
        let is_same = self.ins().icmp(IntCC::Equal, id, other);
        self.usually(is_same, is_same, |this| {
            let answer = this.call_support(support::is_subtype as *const (), &[id, other]);
            this.ins().ireduce(I8, answer)
        })
    }

    /// Gives up unless the object is null or an instance of the class.
    pub(super) fn cast(&mut self, site: Site<'_>, object: Cell, class: ClassRef) -> Cell {
        if object.constant.is_some()
            || class.superclass().is_none() && !class.is_primitive()
            || object.facts.class.is_some_and(|own| own.is_subtype_of(class))
        {
            return object;
        }
        let (reference, done) = (self.value_of(object), self.new_block());
        self.checkpoint(site);
        if !object.facts.is_not_null {
            let is_null = self.new_cold_block();
            self.continue_if(reference, is_null);
            let not_null = std::mem::replace(&mut self.block, is_null);
            self.ins().jump(done, &[]);
            self.block = not_null;
        }
        let is_instance =
            self.is_instance(object.with(Facts { is_not_null: true, class: None, ..object.facts }), class, false);
        self.guard(site, is_instance, Reason::Event);
        self.ins().jump(done, &[]);
        self.block = done;
        if object.facts.class.is_some() {
            // Only null gets here. What follows must not read a known object as if it were of this class.
            return Cell::constant(Kind::Reference, Slot(0));
        }
        let class = is_leaf(class).then_some(class);
        self.learn(reference, |facts| facts.class = facts.class.or(class));
        object.with(Facts { class, ..object.facts })
    }

    pub(super) fn instance_of(&mut self, object: Cell, class: ClassRef) -> Cell {
        match object.facts.class.map(|own| own.is_subtype_of(class)).or(object.constant.map(|_| false)) {
            Some(answer) if !answer || object.facts.is_not_null => Cell::constant(Kind::Int, answer.to_slot()),
            _ => {
                let answer = self.is_instance(object, class, false);
                Cell::of(Kind::Int, self.ins().uextend(I32, answer))
            }
        }
    }

    pub(super) fn type_test(&mut self, site: Site<'_>, object: Register) -> Lowered {
        let object = self.cell(site, object);
        if !site.profile().is_linked {
            // It has seen only null, for which both instructions give 0.
            let reference = self.value_of(object);
            let is_null = self.is_zero(reference);
            self.guard(site, is_null, Reason::Guess);
            return self.define(site, Cell::constant(Kind::Int, Slot(0)));
        }
        let result = match site.form().op {
            Op::CheckCast(index, _) => self.resolved_class(site, index).map(|class| self.cast(site, object, class))?,
            Op::InstanceOf(index, _) => {
                self.resolved_class(site, index).map(|class| self.instance_of(object, class))?
            }
            Op::CheckReceiver(_) => self.cast(site, object, site.method().class()),
            _ => unreachable!("it is a type test"),
        };
        self.define(site, result)
    }

    /// Gives up unless the array, which is not null, can hold the value (JVMS §6.5 aastore).
    pub(super) fn check_store(&mut self, site: Site<'_>, array: Cell, value: Cell) {
        if let Some(component) =
            array.facts.class.and_then(|class| class.component()).or(value.constant.map(|_| self.t.core().object))
        {
            self.cast(site, value, component);
            return;
        }
        let (array_id, reference, done) = (self.class_id(array), self.value_of(value), self.new_block());
        self.checkpoint(site);
        let entry = self.class_entry(array_id);
        let holds_anything = self.load_constant(I8, entry, ClassEntry::HOLDS_ANYTHING);
        let is_particular = self.is_zero(holds_anything);
        self.continue_if(is_particular, done);
        self.continue_if(reference, done);
        let (id, component) = (self.class_id(value), self.load_constant(I32, entry, ClassEntry::COMPONENT));
        let fits = self.is_subtype(id, component);
        self.guard(site, fits, Reason::Event);
        self.ins().jump(done, &[]);
        self.block = done;
    }
}
