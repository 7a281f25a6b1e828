//! Recognizing probes, which test what the class path has, and the fields and methods that pass their result on.

use hashbrown::HashMap;
use ijen_classfile::{Bci, Constant, Instruction, JavaStr};
use ijen_runtime::{ClassRef, FieldRef, MethodRef, Thread};

use super::exposure::Risks;
use super::reflection::{class_named, is_class_lookup};
use crate::flow::DecodedMethod;
use crate::offline::try_catch;

/// How many methods may lie between a probe and `Class.forName`, or between a test and its flag.
const MAX_WRAPPERS: u8 = 3;
/// The longest method, in instructions, that is treated as a getter of flags.
const MAX_GETTER_LENGTH: usize = 16;

/// What a method tests for.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    pub risks: Risks,
    /// The first instruction that names a class or member which may be absent.
    pub bci: Option<Bci>,
}

/// The probe analysis, with its results so far.
#[derive(Default)]
pub struct Probes {
    methods: HashMap<MethodRef, Probe>,
    lookups: HashMap<(MethodRef, u8), bool>,
    results: HashMap<(MethodRef, u8), Risks>,
    /// For each class, the fields that hold the result of a probe.
    flags: HashMap<ClassRef, HashMap<FieldRef, Risks>>,
}

impl Probes {
    /// What `method` itself probes for.
    pub fn of_method(&mut self, t: &mut Thread, method: MethodRef) -> Probe {
        if let Some(known) = self.methods.get(&method) {
            return *known;
        }
        let class = method.class();
        let mut probe = Probe::default();
        let (Some(code), Some(file)) = (method.bytecode(), class.file()) else { return probe };
        let caught = || code.handlers().filter_map(|it| it.catch_type).map(|it| file.pool.class_name(it));
        probe.risks = caught().fold(Risks::default(), |risks, name| risks | Risks::caught_as(&name));
        let expects_no_member =
            caught().any(|it| it == "java/lang/NoSuchMethodException" || it == "java/lang/NoSuchFieldException");
        for (bci, instruction) in code.instructions().map_while(Result::ok) {
            let Instruction::Ldc(index) = instruction else { continue };
            let Some(Constant::String(text)) = file.pool.constant(index) else { continue };
            let is_absent = |t: &mut Thread, name: Vec<u8>| {
                !matches!(try_catch(t, |t| t.find_class(class.loader(), JavaStr(&name))), Ok(Some(_)))
            };
            let risks = match class_named(text).filter(|name| name.contains(&b'/')) {
                Some(name) if self.calls_lookup(t, method, MAX_WRAPPERS) && is_absent(t, name.clone()) => {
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
        callee(t, class, instruction).is_some_and(|method| self.calls_lookup(t, method, MAX_WRAPPERS))
    }

    /// Whether `method` looks up a class by name, directly or through at most `depth` calls.
    fn calls_lookup(&mut self, t: &mut Thread, method: MethodRef, depth: u8) -> bool {
        if method.class().is_trusted() || depth == 0 {
            return is_class_lookup(method);
        }
        if let Some(known) = self.lookups.get(&(method, depth)) {
            return *known;
        }
        let mut calls =
            |it: &Instruction<'_>| callee(t, method.class(), it).is_some_and(|it| self.calls_lookup(t, it, depth - 1));
        let answer = DecodedMethod::of(&method).instructions.iter().any(|(_, it)| calls(it));
        *self.lookups.entry((method, depth)).or_insert(answer)
    }

    /// The risks that a branch guards against if it tests the value which an instruction of `class` pushes.
    pub fn tested_by(&mut self, t: &mut Thread, class: ClassRef, instruction: &Instruction<'_>) -> Risks {
        self.carried_by(t, class, instruction, MAX_WRAPPERS)
    }

    fn carried_by(&mut self, t: &mut Thread, class: ClassRef, instruction: &Instruction<'_>, depth: u8) -> Risks {
        if let Instruction::GetStatic(index) | Instruction::GetField(index) = *instruction {
            let field = try_catch(t, |t| t.resolve_field_at(class, index)).ok().filter(|it| !it.class().is_trusted());
            return field.map(|field| self.of_field(t, field)).unwrap_or_default();
        }
        let method = callee(t, class, instruction).filter(|it| depth > 0 && !it.class().is_trusted());
        method.map(|method| self.returned_by(t, method, depth)).unwrap_or_default()
    }

    /// The risks whose probe result `method` returns.
    fn returned_by(&mut self, t: &mut Thread, method: MethodRef, depth: u8) -> Risks {
        if let Some(known) = self.results.get(&(method, depth)) {
            return *known;
        }
        let decoded = DecodedMethod::of(&method);
        let mut risks = self.of_method(t, method).risks;
        if decoded.instructions.len() <= MAX_GETTER_LENGTH {
            for (_, instruction) in &decoded.instructions {
                risks = risks | self.carried_by(t, method.class(), instruction, depth - 1);
            }
        }
        *self.results.entry((method, depth)).or_insert(risks)
    }

    /// The risks whose probe result `field` holds.
    fn of_field(&mut self, t: &mut Thread, field: FieldRef) -> Risks {
        let class = field.class();
        if !self.flags.contains_key(&class) {
            self.flags.insert(class, HashMap::new());
            for method in class.methods() {
                self.record_flags(t, method);
            }
        }
        self.flags[&class].get(&field).copied().unwrap_or_default()
    }

    /// Records the fields that `method` sets while it probes, or sets to the result of a probing method.
    fn record_flags(&mut self, t: &mut Thread, method: MethodRef) {
        let class = method.class();
        for pair in DecodedMethod::of(&method).instructions.windows(2) {
            let [(_, source), (_, Instruction::PutStatic(index) | Instruction::PutField(index))] = pair else {
                continue;
            };
            let Ok(field) = try_catch(t, |t| t.resolve_field_at(class, *index)) else { continue };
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
    try_catch(t, |t| t.resolve_method_at(class, index)).ok().map(|(_, method)| method)
}
