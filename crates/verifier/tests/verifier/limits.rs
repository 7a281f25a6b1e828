//! Methods at and past the limits on work and memory.

use ijen_verifier::Problem;

use crate::assembler::assemble;
use crate::faults::outcome;

fn problem(major: u16, method: &str) -> Option<Problem> {
    outcome(assemble(major, method)).err().map(|failure| failure.fault().unwrap().problem)
}

/// Sets the last of 65,535 locals.
const MANY_LOCALS: &str = "static m ()V, limits 1 65535, iconst_0, wide 54 255 254,";

#[test]
fn the_longest_method_with_a_branch_in_every_place_passes() {
    let branches: String = (0..16_000).map(|n| format!("iload_0, ifeq a{n}, a{n}: frame int,")).collect();
    for major in [49, 61] {
        assert_eq!(problem(major, &format!("static m (I)V, {branches} return")), None);
    }
}

#[test]
fn too_many_large_frames_are_refused() {
    let blocks = |count| format!("{MANY_LOCALS} {} return", "goto 0 3,".repeat(count));
    assert_eq!(problem(49, &blocks(200)), None);
    assert_eq!(problem(49, &blocks(20_000)), Some(Problem::TooComplex));
}

#[test]
fn too_much_work_is_refused() {
    // Each constructor call looks through all the locals.
    let calls = |count| format!("{MANY_LOCALS} {} return", "new T, invokespecial T <init> ()V,".repeat(count));
    assert_eq!(problem(61, &calls(10)), None);
    assert_eq!(problem(61, &calls(10_000)), Some(Problem::TooComplex));
}
