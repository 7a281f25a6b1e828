//! Runs the cases in `rules.txt`.

use ijen_verifier::{Failure, verify};

use crate::assembler::assemble;
use crate::library::Library;
use crate::verdict::{Stranger, hotspot, new_loads, ours, parse};

struct Case {
    /// The outcomes of type checking and of inference.
    outcomes: [&'static str; 2],
    method: String,
}

fn cases() -> impl Iterator<Item = Case> {
    include_str!("rules.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (outcomes, method) = line.split_once(" | ").unwrap();
        let outcomes = outcomes.split_once(' ').map_or([outcomes; 2], <[_; 2]>::from);
        Case { outcomes, method: method.replace('~', "java/lang/") }
    })
}

/// Each case in each version that is verified in a way of its own, with a description.
pub fn classes() -> Vec<(String, Vec<u8>)> {
    let versions = |case: Case| {
        let majors = if case.outcomes[1] == "-" { &[61][..] } else { &[49, 50, 61] };
        majors.iter().map(move |&major| (format!("version {major}: {}", case.method), assemble(major, &case.method)))
    };
    cases().flat_map(versions).collect()
}

#[test]
fn each_case_has_its_outcome() {
    let mut library = Library::open("");
    let mut wrong = Vec::new();
    for case in cases() {
        for (major, wanted) in [61, 49].into_iter().zip(case.outcomes).filter(|&(_, wanted)| wanted != "-") {
            let class = parse(assemble(major, &case.method));
            let outcome = match verify(&class.0, &mut Stranger::new(&mut library, &class)) {
                Ok(()) => "ok".to_owned(),
                Err(Failure::Hierarchy(_)) => "missing".to_owned(),
                Err(Failure::Fault(fault)) => format!("{:?}", fault.problem),
            };
            if outcome.split(' ').next() != Some(wanted) {
                wrong.push(format!("{outcome} for {wanted} in version {major}: {}", case.method));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn hotspot_has_the_same_error_headline_and_loads() {
    let mut library = Library::open("");
    let classes = classes();
    let mut wrong = Vec::new();
    for ((case, bytes), theirs) in classes.iter().zip(hotspot("", classes.iter().map(|(_, bytes)| bytes))) {
        let ours = ours(&mut library, bytes);
        let [our_loads, their_loads] = new_loads(&mut library, &ours, &theirs);
        // Later releases reword these two.
        let their_headline = theirs
            .headline
            .replace("find uninitialized", "find unitialized")
            .replace("to invoke is not in a direct", "reference is in an indirect");
        // Some builds of HotSpot have a check of their own here, which comes before the JVMS's.
        if theirs.headline == "Bad <init> method call from after the start of a try block" && ours.error == theirs.error
        {
            continue;
        }
        if (&ours.error, &ours.headline, our_loads) != (&theirs.error, &their_headline, their_loads) {
            wrong.push(format!("{case}\n  ours: {ours:?}\n  HotSpot: {theirs:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
