//! Casts, `instanceof`, and the check of a store in an array (JVMS §6.5).

use ijen_ir::{BasicType, Cond, Kind, Op, Test, Trap, Value};
use ijen_regcode::{Op as StepOp, Register};
use ijen_runtime::{ClassEntry, ClassRef};

use super::types::{Type, is_leaf};
use super::{Builder, Built, Flow};
use crate::method_state::Tier;
use crate::speculation::Check;

/// How likely an operand is to be null, where no profile says.
const NULL_GUESS: f32 = 0.1;

impl<'a, 't> Builder<'a, 't> {
    /// Whether an object that is not null is an instance of a class, if that is known.
    pub(super) fn is_known_instance(&mut self, object: Value, class: ClassRef) -> Option<bool> {
        if class.superclass().is_none() {
            return Some(!class.is_primitive());
        }
        let decide = |known: Type| {
            let own = known.class?;
            let is_plain = |class: ClassRef| !class.is_interface() && !class.is_array();
            let is_unrelated =
                known.exact_class().is_some() || is_plain(own) && is_plain(class) && !class.is_subtype_of(own);
            if own.is_subtype_of(class) { Some(true) } else { is_unrelated.then_some(false) }
        };
        decide(self.type_of(object)).or_else(|| decide(self.declared_type_of(object)))
    }

    /// The one class whose instances are those of `class`, if there is one.
    pub(super) fn only_class(&mut self, class: ClassRef) -> Option<ClassRef> {
        if is_leaf(class) {
            Some(class)
        } else {
            (self.tier == Tier::Optimizing).then(|| self.broker.only_subtype(class))?
        }
    }

    /// A test for an instance of a class, and whether it may be applied to null, for which it then fails.
    fn instance_test(&mut self, class: ClassRef) -> (impl FnOnce(&mut Self, Value) -> Test + use<'a, 't>, bool) {
        let exact = self.only_class(class);
        // SAFETY: the class is loaded.
        let display = unsafe { self.broker.t.entries().get(class.id()) }.display_offset();
        let build = move |this: &mut Self, object| {
            let [id, zero] = [this.id_constant(exact.unwrap_or(class)), this.int(0)];
            if exact.is_some() {
                return Test(Cond::Eq, this.class_id(object), id);
            }
            if let Some(offset) = display {
                return Test(Cond::Eq, this.class_property(object, BasicType::Int, offset), id);
            }
            let found = if class.is_interface() {
                let entry = this.class_entry(object);
                this.pure(Op::Itable(class.id().0), Kind::Int, &[entry])
            } else {
                let own = this.class_id(object);
                this.pure(Op::IsSubtype, Kind::Int, &[own, id])
            };
            Test(Cond::Ne, found, zero)
        };
        (build, exact.is_some() || display.is_some())
    }

    /// The class of all objects that the step has seen, if code may rely on that.
    pub(super) fn only_seen_class(&mut self) -> Option<ClassRef> {
        let counts = self.class_counts()?;
        let [(id, count)] = counts.classes[..] else { return None };
        (counts.others == 0.0 && self.may_prune(Check::Type, count)).then(|| self.broker.class(id))?
    }

    /// Deoptimizes unless an object is of exactly this class.
    pub(super) fn guard_class(&mut self, object: Value, class: ClassRef, trap: Trap) -> Built {
        let test = Test(Cond::Eq, self.class_id(object), self.id_constant(class));
        self.guard(test, trap)?;
        self.refine(object, Type::exactly(class).non_null());
        Ok(())
    }

    /// Deoptimizes unless an object is an instance of a class, and so not null.
    pub(super) fn guard_instance(&mut self, object: Value, class: ClassRef, trap: Trap) -> Built {
        let null = self.null();
        match self.is_known_instance(object, class) {
            Some(true) => return self.guard(Test(Cond::Ne, object, null), trap),
            Some(false) => return self.deoptimize(trap),
            None => {}
        }
        let (test, takes_null) = self.instance_test(class);
        if !takes_null {
            self.guard(Test(Cond::Ne, object, null), trap)?;
        }
        let test = test(self, object);
        self.guard(test, trap)?;
        self.refine(object, Type::below(Some(class)).non_null());
        Ok(())
    }

    /// Whether the step has never seen null, and code may rely on that.
    fn expects_no_null(&self) -> bool {
        matches!(self.counts(Check::Null).as_deref(), Some(&[0.0, others]) if self.may_prune(Check::Null, others))
    }

    /// Deoptimizes unless an object is null or an instance of a class. Returns the object. With `is_profiled`, the step's
    /// type profile is of the object.
    pub(super) fn cast(&mut self, object: Value, class: ClassRef, is_profiled: bool) -> Built<Value> {
        let null = self.null();
        match self.is_known_instance(object, class) {
            _ if object == null => return Ok(null),
            Some(true) => return Ok(object),
            // What follows must not read a known object as if it were of this class.
            Some(false) => return self.check(Cond::Eq, object, null).map(|()| null),
            None => {}
        }
        let is_profiled = is_profiled && !is_leaf(class);
        let seen = if is_profiled { self.only_seen_class().filter(|seen| seen.is_subtype_of(class)) } else { None };
        let check = |this: &mut Self, trap: Trap| match seen {
            Some(seen) => this.guard_class(object, seen, this.trap(Check::Type)),
            None => this.guard_instance(object, class, trap),
        };
        if !self.type_of(object).is_non_null && self.expects_no_null() {
            return check(self, self.trap(Check::Null)).map(|()| object);
        }
        let [is_null, is_object] = self.split(Test(Cond::Eq, object, null), Check::Null, NULL_GUESS)?;
        let mut paths = Vec::from_iter(is_null);
        self.follow(is_object, &mut paths, |this| {
            if is_profiled {
                this.count_class(object);
            }
            check(this, this.exception_trap).map(|()| Flow::Next)
        })?;
        self.merge(paths)?;
        self.refine(object, seen.map_or(Type::below(Some(class)), Type::exactly));
        Ok(object)
    }

    pub(super) fn define_truth(&mut self, truth: bool) -> Built<Flow> {
        let value = self.int(truth.into());
        self.define(value)
    }

    /// Ends the step with whether an object is an instance of a class.
    pub(super) fn instance_of(&mut self, object: Value, class: ClassRef) -> Built<Flow> {
        let null = self.null();
        let mut known = self.is_known_instance(object, class);
        if known == Some(false) || object == null {
            return self.define_truth(false);
        }
        let is_profiled = known.is_none() && !is_leaf(class);
        let seen = if is_profiled { self.only_seen_class() } else { None };
        let (test, takes_null) =
            if known.is_none() && seen.is_none() { Some(self.instance_test(class)).unzip() } else { (None, None) };
        let mut paths = Vec::new();
        let needs_null_test = if seen.is_some() {
            !self.expects_no_null()
        } else {
            takes_null != Some(true) || is_profiled && self.tier == Tier::Profiling
        };
        if needs_null_test {
            let [is_null, is_object] = self.split(Test(Cond::Eq, object, null), Check::Null, NULL_GUESS)?;
            self.follow(is_null, &mut paths, |this| this.define_truth(false))?;
            let Some(is_object) = is_object else { return Ok(Flow::Fork(paths)) };
            self.resume(is_object);
        }
        let rest = self.suspend();
        self.follow(Some(rest), &mut paths, |this| {
            if let Some(seen) = seen {
                this.guard_class(object, seen, this.trap(Check::Type))?;
                known = Some(seen.is_subtype_of(class));
            }
            let Some(test) = test else { return this.define_truth(known == Some(true)) };
            if is_profiled {
                this.count_class(object);
            }
            let test = test(this, object);
            let [is_instance, is_other] = this.split(test, Check::Branch, 0.5)?;
            let mut paths = Vec::new();
            this.follow(is_instance, &mut paths, |this| {
                this.refine(object, Type::below(Some(class)).non_null());
                this.define_truth(true)
            })?;
            this.follow(is_other, &mut paths, |this| this.define_truth(false))?;
            Ok(Flow::Fork(paths))
        })?;
        Ok(Flow::Fork(paths))
    }

    /// Parts the present path by whether an object that is not null is an instance of a class.
    pub(super) fn branch_on_instance(
        &mut self,
        object: Value,
        class: ClassRef,
        probability: f32,
    ) -> Built<super::splits::Ways> {
        let test = match self.is_known_instance(object, class) {
            Some(is_instance) => Test(Cond::Eq, self.int(is_instance.into()), self.int(1)),
            None => self.instance_test(class).0(self, object),
        };
        let [is_instance, is_other] = self.branch(test, probability)?;
        if let Some(path) = &is_instance {
            self.block = path.block;
            self.refine(object, Type::below(Some(class)));
        }
        Ok([is_instance, is_other])
    }

    pub(super) fn type_test(&mut self, op: &StepOp, register: Register) -> Built<Flow> {
        let object = self.get(register)?;
        if !self.step_profile().is_linked {
            // It has seen only null, for which it does not resolve its class.
            let null = self.null();
            self.guard(Test(Cond::Eq, object, null), self.trap(Check::Unreached))?;
            return if let StepOp::InstanceOf(..) = op { self.define_truth(false) } else { self.define(null) };
        }
        let class = match *op {
            StepOp::CheckCast(index, _) | StepOp::InstanceOf(index, _) => {
                self.linked(|broker, method, position| broker.linked_class(method, position, index.0))?
            }
            _ => self.frame().analysis.method.class(),
        };
        if let StepOp::InstanceOf(..) = op {
            return self.instance_of(object, class);
        }
        let cast = self.cast(object, class, true)?;
        self.define(cast)
    }

    /// Deoptimizes unless an array, which is not null, can hold a value.
    pub(super) fn check_store(&mut self, array: Value, value: Value) -> Built {
        let null = self.null();
        if value == null {
            return Ok(());
        }
        if self.declared_type_of(array).exact_class().is_none() {
            self.count_class(array);
            if let Some(seen) = self.only_seen_class().filter(|seen| seen.is_array()) {
                self.guard_class(array, seen, self.trap(Check::Type))?;
            }
        }
        if let Some(component) = self.type_of(array).exact_class().and_then(|class| class.component()) {
            return self.cast(value, component, false).map(drop);
        }
        let [holds_anything, zero] =
            [self.class_property(array, BasicType::Byte, ClassEntry::HOLDS_ANYTHING), self.int(0)];
        let [is_general, is_particular] = self.branch(Test(Cond::Ne, holds_anything, zero), 0.5)?;
        let mut paths = Vec::from_iter(is_general);
        self.follow(is_particular, &mut paths, |this| {
            let [is_null, is_object] = this.split(Test(Cond::Eq, value, null), Check::Null, NULL_GUESS)?;
            let mut paths = Vec::from_iter(is_null);
            this.follow(is_object, &mut paths, |this| {
                let ids = [this.class_id(value), this.class_property(array, BasicType::Int, ClassEntry::COMPONENT)];
                let fits = this.pure(Op::IsSubtype, Kind::Int, &ids);
                this.check(Cond::Ne, fits, zero).map(|()| Flow::Next)
            })?;
            Ok(Flow::Fork(paths))
        })?;
        self.merge(paths)
    }
}
