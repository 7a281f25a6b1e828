//! Code that finds out what the class path has, and the fields and methods that pass its answer on.

use hashbrown::HashMap;
use ijen_classfile::{Bci, Constant, Instruction, JavaStr};
use ijen_runtime::{ClassRef, FieldRef, MethodRef, Thread};

use super::exposure::Risks;
use super::guards::Flow;
use super::reflection::{class_named, is_class_lookup};
use crate::world::attempt;

/// How many methods may lie between a probe and `Class.forName`, or between a test and its flag.
const MOST_WRAPPERS: u8 = 3;
/// The longest method, in instructions, that is taken for a mere reading of flags.
const LONGEST_GETTER: usize = 16;

/// What a method finds out.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    pub risks: Risks,
    /// Where it first asks by name for something that may not be there.
    pub bci: Option<Bci>,
}

#[derive(Default)]
pub struct Probes {
    methods: HashMap<MethodRef, Probe>,
    lookups: HashMap<(MethodRef, u8), bool>,
    answers: HashMap<(MethodRef, u8), Risks>,
    /// By class, its fields that a probe sets.
    flags: HashMap<ClassRef, HashMap<FieldRef, Risks>>,
}

impl Probes {
    pub fn of_method(&mut self, t: &mut Thread, method: MethodRef) -> Probe {
        if let Some(known) = self.methods.get(&method) {
            return *known;
        }
        let (class, mut probe) = (method.class(), Probe::default());
        let (Some(code), Some(file)) = (method.bytecode(), class.file()) else { return probe };
        let caught = || code.handlers().filter_map(|it| it.catch_type).map(|it| file.pool.class_name(it));
        probe.risks = caught().fold(Risks::default(), |risks, name| risks | Risks::caught_as(&name));
        let expects_no_member =
            caught().any(|it| it == "java/lang/NoSuchMethodException" || it == "java/lang/NoSuchFieldException");
        for (bci, instruction) in code.instructions().map_while(Result::ok) {
            let Instruction::Ldc(index) = instruction else { continue };
            let Some(Constant::String(text)) = file.pool.constant(index) else { continue };
            let is_absent = |t: &mut Thread, name: Vec<u8>| {
                !matches!(attempt(t, |t| t.find_class(class.loader(), JavaStr(&name))), Ok(Some(_)))
            };
            let risks = match class_named(text).filter(|name| name.contains(&b'/')) {
                Some(name) if self.calls_lookup(t, method, MOST_WRAPPERS) && is_absent(t, name.clone()) => {
                    Risks::CLASSES
                }
                None if expects_no_member => Risks::MEMBERS,
                _ => continue,
            };
            probe = Probe { risks: probe.risks | risks, bci: probe.bci.or(Some(bci)) };
        }
        *self.methods.entry(method).or_insert(probe)
    }

    /// Whether an instruction of `class` calls something that looks a class up by name.
    pub fn looks_up(&mut self, t: &mut Thread, class: ClassRef, instruction: &Instruction<'_>) -> bool {
        callee(t, class, instruction).is_some_and(|method| self.calls_lookup(t, method, MOST_WRAPPERS))
    }

    fn calls_lookup(&mut self, t: &mut Thread, method: MethodRef, depth: u8) -> bool {
        if method.class().is_trusted() || depth == 0 {
            return is_class_lookup(method);
        }
        if let Some(known) = self.lookups.get(&(method, depth)) {
            return *known;
        }
        let mut calls =
            |it: &Instruction<'_>| callee(t, method.class(), it).is_some_and(|it| self.calls_lookup(t, it, depth - 1));
        let answer = Flow::of(&method).steps.iter().any(|(_, it)| calls(it));
        *self.lookups.entry((method, depth)).or_insert(answer)
    }

    /// What a branch rules out if it tests the value that an instruction of `class` gives.
    pub fn tested_by(&mut self, t: &mut Thread, class: ClassRef, instruction: &Instruction<'_>) -> Risks {
        self.carried_by(t, class, instruction, MOST_WRAPPERS)
    }

    fn carried_by(&mut self, t: &mut Thread, class: ClassRef, instruction: &Instruction<'_>, depth: u8) -> Risks {
        if let Instruction::GetStatic(index) | Instruction::GetField(index) = *instruction {
            let field = attempt(t, |t| t.resolve_field_at(class, index)).ok().filter(|it| !it.class().is_trusted());
            return field.map(|field| self.of_field(t, field)).unwrap_or_default();
        }
        let method = callee(t, class, instruction).filter(|it| depth > 0 && !it.class().is_trusted());
        method.map(|method| self.answer_of(t, method, depth)).unwrap_or_default()
    }

    fn answer_of(&mut self, t: &mut Thread, method: MethodRef, depth: u8) -> Risks {
        if let Some(known) = self.answers.get(&(method, depth)) {
            return *known;
        }
        let (flow, mut risks) = (Flow::of(&method), self.of_method(t, method).risks);
        for (_, instruction) in flow.steps.iter().filter(|_| flow.steps.len() <= LONGEST_GETTER) {
            risks = risks | self.carried_by(t, method.class(), instruction, depth - 1);
        }
        *self.answers.entry((method, depth)).or_insert(risks)
    }

    fn of_field(&mut self, t: &mut Thread, field: FieldRef) -> Risks {
        let class = field.class();
        if !self.flags.contains_key(&class) {
            self.flags.insert(class, HashMap::new());
            class.methods().for_each(|method| self.record_flags(t, method));
        }
        self.flags[&class].get(&field).copied().unwrap_or_default()
    }

    /// A flag is set by a method that probes, or to the result of one.
    fn record_flags(&mut self, t: &mut Thread, method: MethodRef) {
        let class = method.class();
        for pair in Flow::of(&method).steps.windows(2) {
            let [(_, source), (_, Instruction::PutStatic(index) | Instruction::PutField(index))] = pair else {
                continue;
            };
            let Ok(field) = attempt(t, |t| t.resolve_field_at(class, *index)) else { continue };
            let result = callee(t, class, source).filter(|it| !it.class().is_trusted());
            let risks =
                self.of_method(t, method).risks | result.map(|it| self.of_method(t, it).risks).unwrap_or_default();
            let known = self.flags.entry(class).or_default().entry(field).or_default();
            *known = *known | risks;
        }
    }
}

/// The method that a call instruction of `class` resolves to.
pub fn callee(t: &mut Thread, class: ClassRef, instruction: &Instruction<'_>) -> Option<MethodRef> {
    use Instruction::{InvokeInterface, InvokeSpecial, InvokeStatic, InvokeVirtual};
    let (InvokeStatic(index) | InvokeSpecial(index) | InvokeVirtual(index) | InvokeInterface(index, _)) = *instruction
    else {
        return None;
    };
    attempt(t, |t| t.resolve_method_at(class, index)).ok().map(|(_, method)| method)
}
