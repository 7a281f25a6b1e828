//! Finding what a call runs: now where that is known or likely, and otherwise when it is made.

use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::types::I64;
use ijen_classfile::{Kind, MethodFlags};
use ijen_regcode::{CallRef, Register};
use ijen_runtime::{CallKind, CallTarget, ClassEntry, ClassRef, HandleIntrinsic, MethodRef, Slot};
use smallvec::SmallVec;

use super::emit::Region;
use super::exits::Reason;
use super::state::{Cell, Edge};
use super::{Lowered, Lowering, Path, Site};
use crate::support;

/// The most classes of receivers that a call tests for before it uses the tables.
const MAX_TESTED: usize = 4;
/// Each must be at least this share of the call's samples.
const MIN_SHARE: u32 = 8;

/// The method that a class selects, unless that is an error.
fn selected(class: ClassRef, method: MethodRef, interface: Option<ClassRef>) -> Option<MethodRef> {
    let [selected] = class.selection(method)[..] else { return None };
    let is_visible =
        !method.class().is_interface() || selected == method || selected.flags().contains(MethodFlags::PUBLIC);
    (is_visible && !selected.is_abstract() && class.is_subtype_of(interface.unwrap_or(method.class())))
        .then_some(selected)
}

impl Lowering<'_> {
    fn target(&mut self, site: Site<'_>, callee: CallRef) -> Lowered<CallTarget> {
        let linked = callee.link(self.t, *site.method(), site.form().bci);
        self.linked(linked)
    }

    pub(super) fn load_appendix(&mut self, site: Site<'_>, callee: CallRef) -> Lowered {
        let cell = match self.target(site, callee)? {
            CallTarget::Dynamic(call) => self.load_root(site.method().class(), call.appendix),
            _ => Cell::constant(Kind::Reference, Slot(0)),
        };
        self.define(site, cell)
    }

    pub(super) fn call(&mut self, site: Site<'_>, callee: CallRef, arguments: &[Register]) -> Lowered {
        let method = match self.target(site, callee)? {
            CallTarget::Direct(method) => method,
            CallTarget::Dynamic(call) => call.method,
            CallTarget::Selected { method, interface } => {
                return self.call_selected(site, arguments, method, interface, true);
            }
            CallTarget::Handle(intrinsic) => return self.call_handle(site, arguments, intrinsic),
        };
        if callee.kind() != CallKind::Static {
            self.check_receiver(site, arguments);
        }
        if method.is_static() {
            self.check_initialized(site, method.class());
        }
        self.call_method(site, arguments, method)
    }

    fn check_receiver(&mut self, site: Site<'_>, arguments: &[Register]) -> Cell {
        let receiver = self.cell(site, arguments[0]);
        self.check_not_null(site, receiver);
        self.cell(site, arguments[0])
    }

    /// Notes that a receiver is of this class.
    fn learn_class(&mut self, receiver: Cell, class: ClassRef) {
        let (value, class) = (self.value_of(receiver), self.refer_to(class));
        self.learn(value, |facts| {
            // A known object of another class never gets here, and must not be read as one of this.
            facts.object = facts.object.filter(|_| facts.class == Some(class));
            (facts.class, facts.is_not_null) = (Some(class), true);
        });
    }

    fn call_selected(
        &mut self,
        site: Site<'_>,
        arguments: &[Register],
        method: MethodRef,
        interface: Option<ClassRef>,
        has_profile: bool,
    ) -> Lowered {
        let receiver = self.cell(site, arguments[0]);
        if let Some(callee) = receiver.facts.class.and_then(|class| selected(class, method, interface)) {
            self.check_receiver(site, arguments);
            return self.call_method(site, arguments, callee);
        }
        let (profile, id) = (site.profile().call.as_ref().filter(|_| has_profile), self.class_id(receiver));
        let with_callee =
            |this: &Self, id| this.t.class(id).and_then(|class| Some((class, selected(class, method, interface)?)));
        if let Some((class, callee)) = profile.and_then(|profile| with_callee(self, profile.only_receiver?)) {
            let is_same = self.equals(id, class.id().0);
            self.guard(site, is_same, Reason::Guess);
            self.learn_class(receiver, class);
            return self.call_method(site, arguments, callee);
        }

        let mut receivers = profile.map_or_else(SmallVec::new, |profile| profile.receivers.clone());
        receivers.sort_by_key(|&(_, events)| std::cmp::Reverse(events));
        receivers.retain(|&mut (_, events)| events >= site.profile().events / MIN_SHARE);
        let (mut returns, mut is_tested) = (Vec::new(), false);
        for (class, _) in receivers.into_iter().take(MAX_TESTED) {
            let Some((class, callee)) =
                with_callee(self, class).filter(|&(_, callee)| self.gains_from_knowing(site, callee))
            else {
                continue;
            };
            let (is_same, other) =
                (self.equals(id, class.id().0), Edge { block: self.new_block(), state: self.state.clone() });
            self.continue_if(is_same, other.block);
            self.learn_class(receiver, class);
            if self.call_method(site, arguments, callee)? == Path::Continues {
                returns.push(self.suspend());
            }
            self.resume(other);
            is_tested = true;
        }
        self.check_receiver(site, arguments);
        if !is_tested {
            self.note_rarity(site);
        }
        let entry = self.table_entry(site, id, method, interface);
        self.call_entry(site, arguments, entry)?;
        if is_tested {
            returns.push(self.suspend());
            self.merge(returns);
        }
        Ok(Path::Continues)
    }

    /// Gives up if the class lacks an interface, or if no call has selected for it yet.
    fn table_entry(&mut self, site: Site<'_>, id: Value, method: MethodRef, interface: Option<ClassRef>) -> Value {
        let class = self.class_entry(id);
        let mut table = self.load_constant(I64, class, ClassEntry::TABLE);
        let declaring = Some(method.class()).filter(|class| class.is_interface());
        for interface in interface.filter(|&named| Some(named) != declaring).into_iter().chain(declaring) {
            let interface = self.refer_to(interface);
            let start = self.itable(id, interface);
            self.guard(site, start, Reason::Event);
            if Some(interface) == declaring {
                table = self.indexed(table, start, 3);
            }
        }
        let entry = self.load(Region::Metadata, I64, table, 8 * method.table_slot().unwrap_or(0) as usize);
        self.guard(site, entry, Reason::Event);
        entry
    }

    /// Whether a method takes and gives the kinds of values that a call has. Nothing verifies that of a linker method.
    fn fits_call(&self, site: Site<'_>, arguments: &[Register], method: MethodRef) -> bool {
        let passed = arguments.iter().map(|&argument| self.state.cells[site.frame.slot(argument)].kind);
        let taken = method.argument_types().map(|kind| kind.kind());
        passed.eq(taken) && site.form().result.is_none_or(|(_, kind)| method.result_type().kind() == Some(kind))
    }

    fn call_handle(&mut self, site: Site<'_>, arguments: &[Register], intrinsic: HandleIntrinsic) -> Lowered {
        let layout = self.t.runtime().library().linker.handle_layout(self.t);
        let layout = self.linked(layout)?;
        let selects = matches!(intrinsic, HandleIntrinsic::LinkTo(CallKind::Virtual | CallKind::Interface));
        if intrinsic != HandleIntrinsic::LinkTo(CallKind::Static) {
            self.check_receiver(site, arguments);
        }
        let (start, path) = match intrinsic {
            HandleIntrinsic::InvokeBasic => (arguments[0], &[layout.form, layout.entry][..]),
            HandleIntrinsic::LinkTo(_) => (arguments[arguments.len() - 1], &[][..]),
        };
        let start = self.cell(site, start);

        // A handle may get another form, but its old one still does the same.
        let member = self
            .known(start)
            .and_then(|start| path.iter().try_fold(start, |object, &field| object.get_ref(field as usize)));
        let known = member.and_then(|member| support::method_with_id(self.t, member.get(layout.target as usize)));
        let passed = &arguments[..arguments.len() - usize::from(intrinsic != HandleIntrinsic::InvokeBasic)];
        match known.filter(|&method| !method.is_signature_polymorphic() && self.fits_call(site, passed, method)) {
            Some(method) if selects && method.table_slot().is_some() => {
                return self.call_selected(site, arguments, method, None, false);
            }
            Some(method) if !method.is_abstract() => return self.call_method(site, arguments, method),
            _ => {}
        }
        let mut object = self.non_null(site, start);
        for &field in path {
            let address = self.address(object);
            object = self.load_reference(Region::Field(field as usize), address, field as usize);
            self.guard(site, object, Reason::Event);
        }
        let address = self.address(object);
        let id = self.load(Region::Field(layout.target as usize), I64, address, layout.target as usize);
        let receiver = if selects { self.value(site, arguments[0]) } else { self.int(0) };
        let entry = self.call_support(support::member_entry as *const (), &[id, receiver]);
        self.guard(site, entry, Reason::Event);
        self.call_entry(site, arguments, entry)
    }
}
