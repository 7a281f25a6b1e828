//! What a failure tells, and the interface beyond a plain verdict.

use ijen_classfile::{Bci, ClassBuilder, MethodFlags, Opcode};
use ijen_verifier::{Algorithm, Failure, Fault, JavaError, Problem, failures, verify};

use crate::assembler::assemble;
use crate::library::{Library, Missing};
use crate::verdict::{Stranger, parse};

pub fn outcome(bytes: Vec<u8>) -> Result<(), Failure<Missing>> {
    let class = parse(bytes);
    verify(&class.0, &mut Library::open("").view(&class))
}

fn fault(major: u16, method: &str) -> Fault {
    outcome(assemble(major, method)).unwrap_err().fault().unwrap().clone()
}

const WRONG_RECEIVER: &str =
    "static m (Ljava/lang/Integer;)I, aload_0, invokevirtual java/lang/String length ()I, ireturn";

#[test]
fn a_fault_names_its_place_and_types() {
    for (major, algorithm) in [(61, Algorithm::TypeChecking), (49, Algorithm::TypeInference)] {
        let fault = fault(major, WRONG_RECEIVER);
        assert_eq!((fault.algorithm, fault.java_error()), (algorithm, JavaError::Verify));
        assert_eq!((fault.method, &*fault.method_name), (0, "m"));
        assert_eq!((fault.bci, fault.opcode), (Some(Bci(1)), Some(Opcode::Invokevirtual)));
        assert_eq!(fault.expected.as_deref(), Some("java/lang/String"));
        assert_eq!(fault.found.as_deref(), Some("java/lang/Integer"));
    }
}

#[test]
fn the_message_has_hotspots_form() {
    let expected = "\
Bad type on operand stack
Exception Details:
  Location:
    T.m(Ljava/lang/Integer;)I @1: invokevirtual
  Reason:
    Type 'java/lang/Integer' (current frame, stack[0]) is not assignable to 'java/lang/String'
  Current Frame:
    bci: @1
    flags: { }
    locals: { 'java/lang/Integer' }
    stack: { 'java/lang/Integer' }
";
    assert_eq!(fault(61, WRONG_RECEIVER).to_string(), expected);
    let reason = fault(61, "static m (F)V, nop, frame int, return").reason;
    assert_eq!(reason, "Type float (current frame, locals[0]) is not assignable to integer (stack map, locals[0])");
}

#[test]
fn every_method_gets_its_own_failure() {
    let mut builder = ClassBuilder::new("T");
    let mut method = |descriptor, opcodes: &[Opcode]| {
        builder.method(MethodFlags::STATIC, "m", descriptor).code(|code| _ = code.max_stack(1).ops(opcodes));
    };
    method("()V", &[Opcode::Pop, Opcode::Return]);
    method("(I)V", &[Opcode::Return]);
    method("(LT;)Lno/Such;", &[Opcode::Aload0, Opcode::Areturn]);
    method("()I", &[Opcode::Return]);
    let mut library = Library::open("");
    let class = parse(builder.finish().unwrap());

    let all = failures(&class.0, &mut library.view(&class));
    let places: Vec<_> = all.iter().map(|failure| failure.fault().map(|it| (it.method, it.problem))).collect();
    assert_eq!(places, [Some((0, Problem::StackUnderflow)), None, Some((3, Problem::MissingResult))]);
    assert_eq!(all[1], Failure::Hierarchy(Missing("no/Such".to_owned())));
    assert_eq!(verify(&class.0, &mut library.view(&class)).as_ref().unwrap_err(), &all[0]);
}

#[test]
fn only_this_class_names_a_hidden_class() {
    let mut library = Library::open("");
    let mut outcome = |method, is_hidden| {
        let class = parse(assemble(61, method));
        let mut stranger = Stranger::new(&mut library, &class);
        stranger.is_hidden = is_hidden;
        verify(&class.0, &mut stranger)
    };
    assert_eq!(outcome("virtual m ()I, aload_0, getfield T f I, ireturn", true), Ok(()));
    assert_eq!(outcome("virtual m ()LT;, aload_0, areturn", false), Ok(()));
    assert_eq!(outcome("virtual m ()LT;, aload_0, areturn", true), Err(Failure::Hierarchy(Missing("T".to_owned()))));
}

#[test]
fn a_class_is_not_its_namesake_from_another_loader() {
    // The library's `Number` is the superclass of `Integer`; this one is not.
    let mut builder = ClassBuilder::new("java/lang/Number");
    builder.method(MethodFlags::STATIC, "m", "(Ljava/lang/Integer;)Ljava/lang/Number;").code(|code| {
        code.ops(&[Opcode::Aload0, Opcode::Areturn]);
    });
    let failure = outcome(builder.finish().unwrap()).unwrap_err();
    assert_eq!(failure.fault().unwrap().problem, Problem::BadReturnType);
}

#[test]
fn an_array_has_at_most_255_dimensions() {
    for major in [49, 61] {
        let method = |dimensions| format!("static m ()V, iconst_0, anewarray {}I, return", "[".repeat(dimensions));
        assert_eq!(outcome(assemble(major, &method(254))), Ok(()));
        assert_eq!(fault(major, &method(255)).problem, Problem::TooManyDimensions);
    }
}
