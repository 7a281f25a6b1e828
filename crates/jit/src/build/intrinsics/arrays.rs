//! Copying, cloning and comparing arrays.

use ijen_ir::{Access, Alias, BasicType, Binary, Cond, Kind, Op, ShortRun, Test, Unary, Value};
use ijen_regcode::intrinsics::IntrinsicId as Id;

use ijen_runtime::{ClassRef, Context};

use super::cases::Cases;
use super::{Call, Replaced};
use crate::build::escape::instance_fields;
use crate::build::{Builder, Built, Flow, element_access};
use crate::helpers;
use crate::speculation::Check;

/// An array of a known length up to this is cloned element by element.
const MAX_CLONED: i32 = 8;
/// An object with up to this many fields is cloned field by field.
const MAX_CLONED_FIELDS: usize = 24;

/// A real array and an index in it.
pub(super) type Start = [Value; 2];

impl Builder<'_, '_> {
    /// Whether a run of this many elements is short enough for a [`ShortRun`].
    pub(super) fn is_short(&mut self, count: Value, element: BasicType) -> Test {
        Test(Cond::BelowOrEqual, count, self.int((self.settings.features.short_run_bytes() / element.size()) as i32))
    }

    /// Emits an operation on two runs, or on one and a number.
    pub(super) fn short_run(&mut self, op: ShortRun, count: Value, first: Start, second: &[Value]) -> Value {
        let kind = (!matches!(op, ShortRun::Copy(_) | ShortRun::Widen)).then_some(Kind::Int);
        self.emit(Op::ShortRun(op), kind, &[&[count][..], &first, second].concat())
    }

    /// Deoptimizes unless an array has a run of elements.
    pub(super) fn check_run(&mut self, [array, start]: Start, count: Value) -> Built {
        self.check_not_null(array)?;
        let [length, end] = [self.length_of(array), self.binary(Binary::Add, start, count)];
        self.check(Cond::BelowOrEqual, start, end)?;
        self.check(Cond::BelowOrEqual, end, length)
    }

    /// Copies a run that has been checked, with no barrier. To a new array, that is no effect.
    pub(super) fn copy_run(&mut self, element: BasicType, target: Start, source: Start, count: Value) -> Built {
        let access = element_access(element);
        let test = self.is_short(count, element);
        let features = self.settings.features;
        let [short, long] = if features.masks || features.short_run_bytes() > 0 && self.graph.number(count).is_some() {
            self.split(test, Check::Length, 0.9)?
        } else {
            [None, Some(self.suspend())]
        };
        let mut paths = Vec::new();
        self.follow(short, &mut paths, |this| {
            this.short_run(ShortRun::Copy(access.memory), count, target, &source);
            Ok(Flow::Next)
        })?;
        self.follow(long, &mut paths, |this| {
            let [from, to, bytes] = [source[1], target[1], count].map(|elements| {
                let wide = this.unary(Unary::ZeroExtend, Kind::Long, elements);
                this.with_constant(Binary::Shl, wide, access.shift.into())
            });
            let helper = if access.shift == 0 { helpers::COPY_BYTES } else { helpers::COPY_ELEMENTS };
            this.emit(Op::CallHelper(helper), None, &[source[0], from, target[0], to, bytes]);
            Ok(Flow::Next)
        })?;
        self.merge(paths)
    }

    /// Records that elements of arrays which existed before the step have been written.
    pub(super) fn wrote_elements(&mut self, element: BasicType) {
        self.state.memory.retain(|it| !element_access(element).overwrites(it.access));
        self.state.checkpoint = None;
    }

    /// `System.arraycopy`, between arrays whose elements are known to be of one sort.
    pub(super) fn copy_array(&mut self, call: Call<'_>) -> Replaced {
        let &[source, from, target, to, count] = call.arguments else { return Ok(None) };
        let [own, other] = [source, target].map(|array| self.declared_type_of(array));
        let [Some(element), Some(other_element)] = [own, other].map(|it| it.class?.component()) else {
            return Ok(None);
        };
        if element.basic_type() != other_element.basic_type() {
            return Ok(None);
        }
        self.check_run([source, from], count)?;
        self.check_run([target, to], count)?;
        let [source, target] = [self.materialize(source)?, self.materialize(target)?];
        self.with_cases(call, |this, cases| {
            if !element.is_primitive() {
                if other.exact_class().is_none() || !element.is_subtype_of(other_element) {
                    let test = Test(Cond::Eq, this.class_id(source), this.class_id(target));
                    this.require(cases, test)?;
                }
                this.require_young(cases, target)?;
            }
            this.copy_run(element.basic_type(), [target, to], [source, from], count)?;
            this.wrote_elements(element.basic_type());
            Ok(Flow::Next)
        })
    }

    /// Stores in a young object need no barrier, until the next safepoint.
    fn require_young(&mut self, cases: &mut Cases, object: Value) -> Built {
        if self.state.newest == Some(object) {
            return Ok(());
        }
        let thread = self.graph.floating(Op::Thread, Kind::Long);
        let first = self.load(Access::new(BasicType::Reference, Context::YOUNG_START, Alias::Unknown), thread, None);
        self.require(cases, Test(Cond::AboveOrEqual, object, first))
    }

    /// The class of an object, if that is known or the step has seen no other. It deoptimizes for null.
    fn guess_class(&mut self, object: Value) -> Built<Option<ClassRef>> {
        self.check_not_null(object)?;
        if let Some(class) = self.declared_type_of(object).exact_class() {
            return Ok(Some(class));
        }
        self.count_class(object);
        let Some(class) = self.only_seen_class() else { return Ok(None) };
        self.guard_class(object, class, self.trap(Check::Type)).map(|()| Some(class))
    }

    /// A new array with the elements of another from an index on, and zeros after them.
    pub(super) fn copy_of(&mut self, class: ClassRef, [array, from]: Start, length: Value) -> Built<Value> {
        let array = self.materialize(array)?;
        let whole = self.length_of(array);
        let present = self.binary(Binary::Sub, whole, from);
        let count = self.select(Test(Cond::Lt, present, length), present, length);
        let [copy, zero] = [self.allocate(class, Some(length)), self.int(0)];
        let element = class.component().map_or(BasicType::Reference, |component| component.basic_type());
        self.copy_run(element, [copy, zero], [array, from], count)?;
        Ok(copy)
    }

    /// `Arrays.copyOf` and `copyOfRange`.
    pub(super) fn copy_range(&mut self, Call { id, arguments, .. }: Call<'_>) -> Built<Option<Value>> {
        let array = arguments[0];
        let named =
            arguments.last().filter(|&&last| self.graph.kind(last) == Kind::Reference).map(|&last| self.mirrored(last));
        let class = match named {
            None => self.guess_class(array)?.filter(|class| class.is_array()),
            // Any elements fit an `Object[]`.
            Some(named) => named.filter(|&class| class == self.broker.t.core().array_of(BasicType::Reference)),
        };
        let Some(class) = class else { return Ok(None) };
        self.check_not_null(array)?;
        let (from, end) = if id == Id::CopyOf { (self.int(0), arguments[1]) } else { (arguments[1], arguments[2]) };
        let whole = self.length_of(array);
        self.check(Cond::BelowOrEqual, from, whole)?;
        self.check(Cond::Le, from, end)?;
        let length = self.binary(Binary::Sub, end, from);
        self.copy_of(class, [array, from], length).map(Some)
    }

    /// `Object.clone`. The copy of an instance or of a short array may stay virtual.
    pub(super) fn clone_object(&mut self, object: Value) -> Built<Option<Value>> {
        let Some(class) = self.guess_class(object)? else { return Ok(None) };
        let Some(component) = class.component() else { return self.clone_instance(object, class) };
        let [length, zero] = [self.length_of(object), self.int(0)];
        let Some(count @ ..=MAX_CLONED) = self.known_length(object) else {
            return self.copy_of(class, [object, zero], length).map(Some);
        };
        let array = self.materialize(object)?;
        let copy = self.array_of(class, length)?;
        let access = element_access(component.basic_type());
        for position in 0..count {
            let index = self.int(position);
            let element = self.load_element(access, array, index);
            match self.state.object_mut(copy) {
                Some(object) => object.fields[position as usize] = element,
                None => self.store(access, element, copy, Some(index))?,
            }
        }
        Ok(Some(copy))
    }

    fn clone_instance(&mut self, object: Value, class: ClassRef) -> Built<Option<Value>> {
        let fields = Vec::from_iter(instance_fields(class));
        let is_cloneable = class.is_subtype_of(self.broker.t.core().cloneable);
        let is_plain =
            !class.is_finalizable() && !class.superclasses().any(|class| class.hidden_fields().next().is_some());
        if !is_cloneable || !is_plain || fields.len() > MAX_CLONED_FIELDS {
            return Ok(None);
        }
        let copy = self.new_instance(class);
        for field in fields {
            let value = self.load_field(object, field);

            self.store_field(copy, field, value)?;
        }
        Ok(Some(copy))
    }

    /// `ArraysSupport.mismatch`.
    pub(super) fn mismatch(&mut self, call: Call<'_>) -> Replaced {
        let element = BasicType::of(call.method.descriptor().as_bytes()["([".len()]);
        if element != BasicType::Byte && !self.settings.features.masks {
            return Ok(None);
        }
        let zero = self.int(0);
        let (first, second, count) = match *call.arguments {
            [first, second, count] => ([first, zero], [second, zero], count),
            [first, from, second, other_from, count] => ([first, from], [second, other_from], count),
            _ => return Ok(None),
        };
        self.with_short_runs(call, |this, cases| {
            this.require_short(cases, count, element)?;
            let [first, second] = [this.checked_start(first, count)?, this.checked_start(second, count)?];
            let index = this.short_run(ShortRun::Mismatch(element), count, first, &second);
            let none = this.int(-1);
            if matches!(element, BasicType::Float | BasicType::Double) {
                // Two NaNs are equal whatever their bits.
                return this.require(cases, Test(Cond::Ge, index, count)).and_then(|()| this.define(none));
            }
            let index = this.select(Test(Cond::Lt, index, count), index, none);
            this.define(index)
        })
    }

    /// The start of a run in a real array, after deoptimizing if that does not have it.
    pub(super) fn checked_start(&mut self, start @ [array, index]: Start, count: Value) -> Built<Start> {
        self.check_run(start, count)?;
        Ok([self.materialize(array)?, index])
    }
}
