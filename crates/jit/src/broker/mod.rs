//! The compiler's one way to learn about the program.
//!
//! Whatever the code relies on is the answer to a [`Query`], and is logged. Another run may use the code if the same
//! queries get the same answers there; asking them also gives it the methods, objects and assumptions of that run. A
//! query without an answer is not logged, since code that knows less is still right.

mod evaluate;
mod query;

use std::sync::Arc;

use hashbrown::HashMap;
use ijen_classfile::BasicType;
use ijen_interpreter::debugging;
use ijen_interpreter::tiering::MethodCode;
use ijen_regcode::library::BoxCache;
use ijen_runtime::{
    Assumption, CallKind, ClassId, ClassRef, DirectDowncall, FieldRef, HandleIntrinsic, HandleLayout, Meta, Method,
    MethodId, MethodRef, Root, Thread,
};

use crate::bailout::Bailout;
pub(crate) use query::{Answer, Declaration, PoolOperand, Query};

const HANDLE_INTRINSICS: [HandleIntrinsic; 5] = [
    HandleIntrinsic::InvokeBasic,
    HandleIntrinsic::LinkTo(CallKind::Static),
    HandleIntrinsic::LinkTo(CallKind::Special),
    HandleIntrinsic::LinkTo(CallKind::Virtual),
    HandleIntrinsic::LinkTo(CallKind::Interface),
];

/// The interpreter's code for a method that the compiler has been told of, or that an instruction calls.
pub(crate) fn code_of(method: &Method) -> Option<MethodCode<'_>> {
    // SAFETY: no instruction can call an initializer (JVMS §2.9.2), so the compiler meets one only through its loops.
    unsafe { MethodCode::of(method) }
}

/// A value that is known now.
#[derive(Clone, Copy)]
pub(crate) enum Constant {
    /// A primitive value, or null.
    Bits(u64),
    /// One of [`Broker::objects`].
    Object(u16),
}

/// What a call runs.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    Direct(MethodRef),
    /// The resolved method, and the class or interface that the call names.
    Selected(MethodRef, ClassRef),
    Handle(HandleIntrinsic),
}

pub(crate) struct KnownObject {
    /// It always names this object, even if reflection or `Unsafe` changes the field that the object was found in.
    pub root: Meta<Root>,
    pub class: ClassRef,
    /// The class that has the root.
    keeper: ClassRef,
}

/// A reference that was found in a field, with both objects by their numbers.
pub(crate) struct FieldValue {
    pub holder: u16,
    pub offset: u32,
    pub value: u16,
}

/// The objects that were found in fields, which the code keeps alive.
#[derive(Default)]
pub(crate) struct HeldObjects {
    roots: Vec<Arc<Root>>,
    /// Once one of these has changed, the code may be all that keeps an object.
    pub mutable_fields: Vec<FieldValue>,
}

pub(crate) struct Broker<'t> {
    /// Only what has been linked is asked of it, so it runs no Java code.
    pub t: &'t mut Thread,
    class_changes: u64,
    root: MethodRef,
    answers: HashMap<Query, Option<Answer>>,
    pub log: Vec<(Query, Answer)>,
    /// The first is the one that is compiled.
    pub methods: Vec<MethodRef>,
    pub objects: Vec<KnownObject>,
    pub held: HeldObjects,
    classes: Vec<ClassRef>,
    pub assumptions: Vec<Assumption>,
    /// False if it names a class that the program has generated, whose code and constants may be the user's data.
    pub is_cacheable: bool,
}

impl<'t> Broker<'t> {
    pub fn new(t: &'t mut Thread, root: MethodRef) -> Self {
        Self {
            class_changes: t.runtime().class_changes(),
            t,
            root,
            answers: HashMap::with_capacity(64),
            log: Vec::new(),
            methods: Vec::new(),
            objects: Vec::new(),
            held: HeldObjects::default(),
            classes: Vec::new(),
            assumptions: Vec::new(),
            is_cacheable: true,
        }
    }

    /// Lets the world stop. After an error, no class or method that has been met may be used.
    pub fn poll(&mut self) -> Result<(), Bailout> {
        if self.t.must_poll(std::ptr::null()) {
            self.t.poll();
        }
        if self.is_current() { Ok(()) } else { Err(Bailout::Interrupted) }
    }

    fn is_current(&self) -> bool {
        self.t.runtime().class_changes() == self.class_changes
    }

    fn ask(&mut self, query: Query) -> Option<Answer> {
        if let Some(&known) = self.answers.get(&query) {
            return known;
        }
        let answer = self.evaluate(query);
        self.answers.insert(query, answer);
        self.log.extend(answer.map(|answer| (query, answer)));
        answer
    }

    /// Whether this run gives the answers of an earlier one.
    pub fn replay(&mut self, log: &[(Query, Answer)]) -> bool {
        log.iter().all(|&(query, answer)| self.ask(query) == Some(answer) && self.is_current()) && self.is_cacheable
    }

    /// Classes that between them keep all that has been met loaded. A loader's own classes live and die together.
    pub fn keepers(&self) -> Vec<ClassRef> {
        let mut keepers = Vec::<ClassRef>::new();
        for &class in self.classes.iter().filter(|class| !class.is_permanent()) {
            let is_own = !class.is_hidden() && !class.is_array() && class.original() == class;
            if !is_own || keepers.iter().all(|keeper| keeper.loader() != class.loader()) {
                keepers.push(class);
            }
        }
        keepers
    }

    /// The class with an id, which the code may then name.
    pub fn class(&mut self, id: ClassId) -> Option<ClassRef> {
        self.ask(Query::Class(id.0)).and_then(|_| self.t.class(id))
    }

    /// The id of a class, which the code may then name.
    pub fn id_of(&mut self, class: ClassRef) -> u32 {
        self.ask(Query::Class(class.id().0));
        class.id().0
    }

    fn ask_class(&mut self, query: Query) -> Option<ClassRef> {
        let Answer::Class(id) = self.ask(query)? else { return None };
        self.t.class(ClassId(id))
    }

    fn ask_method(&mut self, query: Query) -> Option<MethodRef> {
        let Answer::Method(id) = self.ask(query)? else { return None };
        self.t.find_method(MethodId(id))
    }

    fn ask_number(&mut self, query: Query) -> Option<u64> {
        let Answer::Number(number) = self.ask(query)? else { return None };
        Some(number)
    }

    fn ask_constant(&mut self, query: Query) -> Option<Constant> {
        match self.ask(query)? {
            Answer::Number(bits) => Some(Constant::Bits(bits)),
            Answer::Object { number, .. } => Some(Constant::Object(number)),
            _ => None,
        }
    }

    /// The number of a method in [`Broker::methods`]. The code may then rely on its body.
    pub fn method(&mut self, method: MethodRef) -> Option<u16> {
        self.ask_number(Query::Method(method.id().0)).map(|number| number as u16)
    }

    /// Whether the code may throw and catch where no debugger sees it.
    pub fn may_hide_exceptions(&mut self) -> bool {
        self.assumptions.extend(debugging::debugger().map(|_| Assumption::ExceptionsUnreported));
        !debugging::reports_exceptions()
    }

    pub fn is_initialized(&mut self, class: ClassRef) -> bool {
        let id = self.id_of(class);
        self.ask(Query::IsInitialized(id)).is_some()
    }

    pub fn linked_constant(&mut self, method: u16, position: u32, operand: PoolOperand) -> Option<Constant> {
        self.ask_constant(Query::Link { method, position, operand })
    }

    pub fn linked_class(&mut self, method: u16, position: u32, index: u16) -> Option<ClassRef> {
        self.ask_class(Query::Link { method, position, operand: PoolOperand::Class(index) })
    }

    pub fn linked_field(&mut self, method: u16, position: u32, index: u16) -> Option<FieldRef> {
        let Answer::Field { class, index, .. } =
            self.ask(Query::Link { method, position, operand: PoolOperand::Field(index) })?
        else {
            return None;
        };
        self.t.class(ClassId(class))?.field_at(index.into())
    }

    pub fn linked_call(&mut self, method: u16, position: u32, bci: u16) -> Option<Target> {
        Some(match self.ask(Query::Link { method, position, operand: PoolOperand::Call(bci) })? {
            Answer::Method(id) => Target::Direct(self.t.find_method(MethodId(id))?),
            Answer::Selected { method, named } => {
                Target::Selected(self.t.find_method(MethodId(method))?, self.t.class(ClassId(named))?)
            }
            Answer::Handle(number) => Target::Handle(HANDLE_INTRINSICS[usize::from(number)]),
            _ => return None,
        })
    }

    pub fn resolved_class(&mut self, method: u16, index: u16) -> Option<ClassRef> {
        self.ask_class(Query::Resolved { method, index })
    }

    pub fn array_class(&mut self, component: ClassRef) -> Option<ClassRef> {
        let id = self.id_of(component);
        self.ask_class(Query::ArrayClass(id))
    }

    pub fn declared_class(&mut self, declaration: Declaration) -> Option<ClassRef> {
        self.ask_class(Query::Declared(declaration))
    }

    pub fn mirror(&mut self, class: ClassRef) -> Option<Constant> {
        let id = self.id_of(class);
        self.ask_constant(Query::Mirror(id))
    }

    pub fn mirrored(&mut self, object: u16) -> Option<ClassRef> {
        self.ask_class(Query::Mirrored(object))
    }

    pub fn length(&mut self, array: u16) -> Option<i32> {
        self.ask_number(Query::Length(array)).map(|length| length as i32)
    }

    /// The object must have a field or an element of this type there.
    pub fn read(&mut self, object: u16, offset: usize, kind: BasicType, is_final: bool) -> Option<Constant> {
        self.ask_constant(Query::Read { object, offset: offset.try_into().ok()?, letter: kind.letter(), is_final })
    }

    pub fn handle_target(&mut self, object: u16, is_handle: bool) -> Option<MethodRef> {
        self.ask_method(Query::HandleTarget { object, is_handle })
    }

    pub fn handle_layout(&mut self) -> Option<HandleLayout> {
        self.ask(Query::HandleLayout).and_then(|_| self.find_handle_layout())
    }

    pub fn direct_downcall(&mut self, entry_point: u16) -> Option<DirectDowncall> {
        let [arguments, letter, ..] = self.ask_number(Query::DirectDowncall(entry_point))?.to_le_bytes();
        Some(DirectDowncall { arguments, result: BasicType::of(letter) })
    }

    /// The shared boxes of a `valueOf` of the list.
    pub fn box_cache(&mut self, method: u16) -> Option<BoxCache> {
        self.ask(Query::BoxCache(method)).and_then(|_| BoxCache::of(&self.methods[usize::from(method)]))
    }

    /// The method that all present subtypes of `receiver` select. The code is invalidated if that changes.
    pub fn unique_target(&mut self, receiver: ClassRef, method: MethodRef) -> Option<MethodRef> {
        let receiver = self.id_of(receiver);
        self.ask_method(Query::UniqueTarget { receiver, method: method.id().0 })
    }

    /// The one subtype that may have instances. The code is invalidated if that changes.
    pub fn only_subtype(&mut self, class: ClassRef) -> Option<ClassRef> {
        let id = self.id_of(class);
        self.ask_class(Query::OnlySubtype(id))
    }
}
