//! Finding what a call runs: now where that is known or likely, and otherwise when it is made.

use ijen_classfile::MethodFlags;
use ijen_ir::{Access, Alias, BasicType, Binary, Cond, Kind, Op, Test, Trap, Unary, Value};
use ijen_regcode::{CallRef, Register};
use ijen_runtime::{CallKind, Class, ClassEntry, ClassRef, HandleIntrinsic, Method, MethodId, MethodRef};
use smallvec::SmallVec;

use super::calls::Arguments;
use super::types::Type;
use super::{Builder, Built, Flow};
use crate::bailout::Bailout;
use crate::broker::Target;
use crate::helpers;
use crate::method_state::Tier;
use crate::profile::TypeCounts;
use crate::speculation::Check;

/// A callee is tested for only if it takes this share of a call's runs.
const MIN_SHARE: f32 = 0.08;
/// With this share it is tested for even if it is not inlined.
const DOMINANT_SHARE: f32 = 0.6;

/// A call that selects its callee by the receiver's class.
#[derive(Clone, Copy)]
struct Virtual {
    method: MethodRef,
    /// The class or interface that the call names.
    named: ClassRef,
}

/// The receivers of a call that select one method.
struct Group {
    callee: MethodRef,
    classes: SmallVec<[(ClassRef, f32); 2]>,
    count: f32,
}

impl Virtual {
    /// The method that a class selects, unless that is an error.
    fn selected_by(self, class: ClassRef) -> Option<MethodRef> {
        if !class.is_subtype_of(self.named) {
            return None;
        }
        let [selected] = class.selection(self.method)[..] else { return None };
        let is_visible = !self.method.class().is_interface()
            || selected == self.method
            || selected.flags().contains(MethodFlags::PUBLIC);
        (is_visible && !selected.is_abstract()).then_some(selected)
    }
}

impl Builder<'_, '_> {
    pub(super) fn call(&mut self, callee: CallRef, registers: &[Register]) -> Built<Flow> {
        let bci = self.step().bci;
        let target = self.linked(|broker, method, position| broker.linked_call(method, position, bci))?;
        let arguments = registers.iter().map(|&register| self.get(register)).collect::<Built<Arguments>>()?;
        match target {
            Target::Direct(method) => {
                if callee.kind() != CallKind::Static {
                    self.check_not_null(arguments[0])?;
                }
                self.call_method(method, &arguments)
            }
            Target::Selected(method, named) => self.call_virtual(Virtual { method, named }, &arguments),
            Target::Handle(intrinsic) => self.call_handle(intrinsic, &arguments),
        }
    }

    fn call_virtual(&mut self, call: Virtual, arguments: &[Value]) -> Built<Flow> {
        let receiver = arguments[0];
        let known = self.declared_type_of(receiver);
        if let Some(class) = known.exact_class() {
            self.check_not_null(receiver)?;
            let Some(callee) = call.selected_by(class) else { return self.deoptimize(Trap::EVENT) };
            return self.call_method(callee, arguments);
        }
        // The verifier has shown that the receiver is of a class that the call names, but not of an interface.
        let bound = known
            .class
            .filter(|class| class.is_subtype_of(call.named))
            .or(Some(call.named).filter(|it| !it.is_interface()));
        if let Some(bound) = bound
            && let Some(callee) = self.broker.unique_target(bound, call.method)
        {
            self.check_not_null(receiver)?;
            let exact = self.only_class(bound).map(Type::exactly);
            self.refine(receiver, exact.unwrap_or(Type::below(Some(callee.class()))));
            return self.call_method(callee, arguments);
        }
        let counts = self.receiver_counts();
        let is_complete = counts.others == 0.0 && self.may_prune(Check::Type, counts.total());
        if let ([(id, _)], true) = (&counts.classes[..], is_complete)
            && let Some(class) = self.broker.class(*id)
            && let Some(callee) = call.selected_by(class)
        {
            self.guard_class(receiver, class, self.trap(Check::Type))?;
            return self.call_method(callee, arguments);
        }
        if self.tier == Tier::Profiling {
            self.check_not_null(receiver)?;
            self.count_class(receiver);
            return self.call_through_table(call, arguments);
        }
        if call.named.is_interface()
            && let Some(callee) = self.broker.unique_target(call.named, call.method)
        {
            // A class is tested for more quickly than an interface.
            let holder = Some(callee.class()).filter(|class| !class.is_interface() && class.is_subtype_of(call.named));
            self.guard_instance(receiver, holder.unwrap_or(call.named), Trap::EVENT)?;
            return self.call_method(callee, arguments);
        }
        self.call_by_profile(call, arguments, &counts, is_complete)
    }

    /// The step's own type profile, or else what the interpreter has seen.
    fn receiver_counts(&self) -> TypeCounts {
        let seen = self.step_profile();
        let is_own_call =
            !matches!(self.step().op, ijen_regcode::Op::Call { callee, .. } if callee.kind() == CallKind::Static);
        self.class_counts().unwrap_or_else(|| match seen.only_receiver.filter(|_| is_own_call) {
            Some(class) => TypeCounts { classes: [(class, self.settings.enough)][..].into(), others: 0.0 },
            None => {
                let mut classes = SmallVec::from_iter(
                    seen.receivers.iter().filter(|_| is_own_call).map(|&(id, count)| (id, count as f32)),
                );
                classes.sort_by(|a: &(_, f32), b| b.1.total_cmp(&a.1));
                TypeCounts { classes, others: self.settings.enough }
            }
        })
    }

    fn group_receivers(&mut self, call: Virtual, receiver: Value, counts: &TypeCounts) -> Vec<Group> {
        let mut groups = Vec::<Group>::new();
        for &(id, count) in &counts.classes {
            let Some(class) = self.broker.t.class(id).filter(|class| class.may_have_instances() || class.is_array())
            else {
                continue;
            };
            let Some(callee) = call
                .selected_by(class)
                .filter(|_| self.type_of(receiver).class.is_none_or(|it| class.is_subtype_of(it)))
            else {
                continue;
            };
            let index = groups.iter().position(|group| group.callee == callee).unwrap_or_else(|| {
                groups.push(Group { callee, classes: SmallVec::new(), count: 0.0 });
                groups.len() - 1
            });
            groups[index].classes.push((class, count));
            groups[index].count += count;
        }
        groups.sort_by(|a, b| b.count.total_cmp(&a.count));
        groups
    }

    /// Tests for the commonest receivers. If the profile `is_complete`, no others are expected.
    fn call_by_profile(
        &mut self,
        call: Virtual,
        arguments: &[Value],
        counts: &TypeCounts,
        is_complete: bool,
    ) -> Built<Flow> {
        let receiver = arguments[0];
        let mut groups = self.group_receivers(call, receiver, counts);
        let total = counts.total();
        let all = groups.len();
        groups.retain(|group| {
            let share = group.count / total;
            is_complete && all <= 2
                || share >= DOMINANT_SHARE
                || share >= MIN_SHARE && self.gains_from_knowing(group.callee, arguments, share)
        });
        let is_complete = is_complete && groups.len() == all && all > 0;
        let mut paths = Vec::new();
        let mut rest = Some(self.suspend());
        let mut left = total;
        for (index, group) in groups.iter().enumerate() {
            let mut matches = Vec::new();
            for (position, &(class, count)) in group.classes.iter().enumerate() {
                let is_last = is_complete && index + 1 == all && position + 1 == group.classes.len();
                self.follow(rest.take(), &mut matches, |this| {
                    if is_last {
                        return this.guard_class(receiver, class, this.trap(Check::Type)).map(|()| Flow::Next);
                    }
                    let test = Test(Cond::Eq, this.class_id(receiver), this.id_constant(class));
                    let [holds, fails] = this.branch(test, count / left)?;
                    rest = fails;
                    Ok(Flow::Fork(holds.into_iter().collect()))
                })?;
                left -= count;
            }
            if !matches.is_empty() {
                self.merge(matches)?;
                let start = self.suspend();
                self.follow(Some(start), &mut paths, |this| {
                    let bound = group.classes.iter().map(|it| Type::exactly(it.0)).reduce(Type::or).unwrap_or_default();
                    this.refine(receiver, bound.non_null());
                    this.call_method(group.callee, arguments)
                })?;
            }
        }
        self.follow(rest, &mut paths, |this| {
            this.check_not_null(receiver)?;
            this.call_through_table(call, arguments)
        })?;
        Ok(Flow::Fork(paths))
    }

    /// Deoptimizes if the class lacks an interface, or if no call has selected for it yet.
    fn call_through_table(&mut self, Virtual { method, named }: Virtual, arguments: &[Value]) -> Built<Flow> {
        let receiver = arguments[0];
        let entry = self.class_entry(receiver);
        let table = self.load_immutable(entry, BasicType::Long, ClassEntry::TABLE);
        let declaring = Some(method.class()).filter(|class| class.is_interface());
        if named.is_interface() && Some(named) != declaring {
            self.guard_instance(receiver, named, Trap::EVENT)?;
        }
        let start = declaring.map(|interface| {
            let id = self.broker.id_of(interface);
            self.pure(Op::Itable(id), Kind::Int, &[entry])
        });
        if let Some(start) = start {
            let zero = self.int(0);
            self.check(Cond::Ne, start, zero)?;
        }
        let slot = Access {
            shift: 3,
            ..Access::new(BasicType::Long, 8 * method.table_slot().unwrap_or(0) as usize, Alias::Unknown)
        };
        let callee = self.load(slot, table, start);
        self.call_entry(callee, arguments, Some(method))
    }

    /// Whether a method takes and gives the kinds of values that a call has. Nothing verifies that of a linker method.
    fn fits_call(&self, arguments: &[Value], method: MethodRef) -> bool {
        arguments.iter().map(|&argument| self.graph[argument].kind).eq(method.argument_types().map(|it| it.kind()))
            && self.step().result.is_none_or(|(_, kind)| method.result_type().kind() == Some(kind))
    }

    fn call_handle(&mut self, intrinsic: HandleIntrinsic, arguments: &[Value]) -> Built<Flow> {
        let selects = matches!(intrinsic, HandleIntrinsic::LinkTo(CallKind::Virtual | CallKind::Interface));
        let is_basic = intrinsic == HandleIntrinsic::InvokeBasic;
        let (&last, others) = arguments.split_last().ok_or(Bailout::Unlinkable)?;
        let (start, passed) = if is_basic { (arguments[0], arguments) } else { (last, others) };
        if intrinsic != HandleIntrinsic::LinkTo(CallKind::Static) {
            self.check_not_null(arguments[0])?;
        }
        let known = self.known_object(start).and_then(|object| self.broker.handle_target(object, is_basic));
        match known.filter(|&method| !method.is_signature_polymorphic() && self.fits_call(passed, method)) {
            Some(method) if selects && method.table_slot().is_some() => {
                return self.call_virtual(Virtual { method, named: method.class() }, passed);
            }
            Some(method) if !method.is_abstract() && crate::broker::code_of(&method.newest_version()).is_some() => {
                return self.call_entry_of(method, passed);
            }
            _ => {}
        }
        let layout = self.broker.handle_layout().ok_or(Bailout::Unlinkable)?;
        let mut object = self.materialize(start)?;
        self.check_not_null(object)?;
        for offset in [layout.form, layout.entry].into_iter().filter(|_| is_basic) {
            object = self.load(Access::new(BasicType::Reference, offset as usize, Alias::Unknown), object, None);
            self.check_not_null(object)?;
        }
        let id = self.load(Access::new(BasicType::Long, layout.target as usize, Alias::Unknown), object, None);
        let none = self.graph.integer(Kind::Long, 0);
        self.check(Cond::Ne, id, none)?;
        let entry = if selects {
            let receiver = self.materialize(arguments[0])?;
            self.emit(Op::CallHelper(helpers::MEMBER_ENTRY), Some(Kind::Long), &[id, receiver])
        } else {
            self.method_entry(id)?
        };
        self.call_entry(entry, passed, None)
    }

    /// The entry of the method with a [`MethodId`]. It deoptimizes if the class is archived and yet to be materialized.
    fn method_entry(&mut self, id: Value) -> Built<Value> {
        let word = |offset| Access::new(BasicType::Long, offset, Alias::Unknown);
        let class_id = self.with_constant(Binary::Ushr, id, MethodId::INDEX_BITS.into());
        let class_id = self.unary(Unary::Convert, Kind::Int, class_id);
        let class_entry = self.pure(Op::ClassEntry, Kind::Long, &[class_id]);
        let [class, none] = [self.load(word(ClassEntry::CLASS), class_entry, None), self.graph.integer(Kind::Long, 0)];
        self.check(Cond::Ne, class, none)?;
        let first = self.load(word(Class::methods_offset()), class, None);
        let index = self.with_constant(Binary::And, id, (1 << MethodId::INDEX_BITS) - 1);
        let distance = self.with_constant(Binary::Mul, index, size_of::<Method>() as i64);
        let method = self.binary(Binary::Add, first, distance);
        Ok(self.load(word(Method::ENTRY), method, None))
    }
}
