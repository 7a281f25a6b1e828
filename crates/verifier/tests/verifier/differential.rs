//! Compares verdicts on mutants with those of the installed HotSpot.
//!
//! `IJEN_VERIFIER_MUTANTS` sets their number and `IJEN_VERIFIER_SEED` the seed.

use std::env;

use fastrand::Rng;
use ijen_classfile::{ClassFile, ParseOptions};
use ijen_loader::ClassSource;

use crate::library::{Class, Library};
use crate::mutate::{isolate, mutate};
use crate::verdict::{Verdict, errors_of_all_methods, hotspot, new_loads, ours, parse};
use crate::{class_path, rules};

fn setting(name: &str, default: usize) -> usize {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

#[derive(Debug, Default)]
struct Tally {
    mutants: usize,
    /// HotSpot refused a supertype or the class's name, which is the loader's business, so they are not compared.
    refused_by_loader: usize,
    reached_verifier: usize,
    accepted_by_both: usize,
    accepted_by_us_only: usize,
    rejected_by_us_only: usize,
    other_error: usize,
    /// Several methods fail, and HotSpot's error is that of another. Its order of methods varies from run to run.
    other_fault_first: usize,
    /// The same error with another first line, counted in classes of one method.
    other_headline: usize,
    /// Accepted by both, but after loading other classes or, in a class of one method, in another order.
    other_loads: usize,
}

impl Tally {
    fn count(&mut self, library: &mut Library, mutant: &[u8], theirs: &Verdict) {
        let ours = ours(library, mutant);
        self.mutants += 1;
        if !theirs.is_defined && !theirs.error.ends_with("FormatError") && !theirs.error.ends_with("VersionError") {
            self.refused_by_loader += 1;
            return;
        }
        self.reached_verifier += usize::from(theirs.is_defined);
        let [mut our_loads, mut their_loads] = new_loads(library, &ours, theirs);
        let file = ClassFile::parse(mutant.to_vec().into(), &ParseOptions::default()).ok();
        let is_ordered = file.as_ref().is_some_and(|file| file.methods.len() == 1);
        if !is_ordered {
            our_loads.sort();
            their_loads.sort();
        }
        let (kind, counter) = match (&*ours.error, &*theirs.error) {
            ("", "") => {
                self.accepted_by_both += 1;
                // What type checking loads before it fails over depends on the order of the methods.
                let may_fail_over = !is_ordered && file.as_ref().is_some_and(|file| file.version.major == 50);
                if our_loads == their_loads || may_fail_over {
                    return;
                }
                ("other loads", &mut self.other_loads)
            }
            ("", _) => ("wrongly accepted", &mut self.accepted_by_us_only),
            (_, "") => ("wrongly rejected", &mut self.rejected_by_us_only),
            (our_error, their_error) if our_error != their_error => {
                if ours.is_defined && errors_of_all_methods(library, mutant).contains(&their_error) {
                    ("other fault first", &mut self.other_fault_first)
                } else {
                    ("other error", &mut self.other_error)
                }
            }
            _ if is_ordered && theirs.is_defined && ours.headline != theirs.headline => {
                ("other headline", &mut self.other_headline)
            }
            _ => return,
        };
        *counter += 1;
        let class = file.as_ref().map(describe).unwrap_or_default();
        println!("{kind}: mutant {} {class}", self.mutants);
        println!("  ours: {} {} {our_loads:?}", ours.error, ours.headline);
        println!("  HotSpot: {} {} {their_loads:?}", theirs.error, theirs.headline);
    }
}

/// A class's name and version, and its code if it has only one method.
fn describe(file: &ClassFile) -> String {
    let mut text = format!("{} {}", file.name(), file.version);
    if let [method] = &file.methods[..]
        && let Some(code) = file.code(method)
    {
        let instructions = code.instructions().flatten().map(|(bci, it)| format!("{bci}:{it:?}")).collect::<Vec<_>>();
        text += &format!(" {} {} {:?}", file.pool.utf8(method.descriptor), instructions.join(" "), code.handlers());
    }
    text
}

/// Of a thousand mutants, `tolerance` may get an error that HotSpot gives for none of their methods.
fn compare(library: &mut Library, originals: &[Class], rng: &mut Rng, tolerance: usize) {
    let count = setting("IJEN_VERIFIER_MUTANTS", 3000);
    let mut tally = Tally::default();
    while tally.mutants < count {
        let mutants: Vec<_> = (0..(count - tally.mutants).min(20_000))
            .map(|_| {
                let original = &rng.choice(originals).unwrap().0;
                match rng.choice(0..original.methods.len()) {
                    Some(number) if rng.bool() => mutate(&parse(isolate(original, number)).0, rng),
                    _ => mutate(original, rng),
                }
            })
            .collect();
        for (mutant, theirs) in mutants.iter().zip(hotspot(&class_path(), &mutants)) {
            tally.count(library, mutant, &theirs);
        }
    }
    println!("{tally:#?}");
    assert!(tally.reached_verifier * 2 >= count && tally.accepted_by_both > 0);
    assert_eq!((tally.accepted_by_us_only, tally.other_loads), (0, 0));
    assert!((tally.rejected_by_us_only + tally.other_error) * 1000 <= count * tolerance);
}

fn seeded() -> Rng {
    Rng::with_seed(setting("IJEN_VERIFIER_SEED", 1) as u64)
}

#[test]
fn mutants_of_real_classes() {
    let mut library = Library::open(&class_path());
    let mut rng = seeded();
    let mut candidates = Vec::new();
    for mut names in [library.jdk.class_names().unwrap(), library.class_path.class_names().unwrap()] {
        names.retain(|name| !name.starts_with(b"java/"));
        names.sort();
        for name in rng.choose_multiple(names, setting("IJEN_VERIFIER_MUTANTS", 3000) / 10) {
            let Ok(class) = library.load(&name) else { continue };
            // The older versions bring inference and the fail-over into play.
            for major in [class.0.version.major, rng.u16(49..=50)] {
                let mut bytes = class.0.bytes().to_vec();
                bytes[6..8].copy_from_slice(&major.to_be_bytes());
                candidates.push(bytes);
            }
        }
    }
    // Many classes cannot be defined apart from their package or module.
    let verdicts = hotspot(&class_path(), &candidates);
    let sound = candidates.into_iter().zip(verdicts).filter(|(_, verdict)| verdict.error.is_empty());
    let originals: Vec<_> = sound.map(|(bytes, _)| parse(bytes)).collect();
    compare(&mut library, &originals, &mut rng, 1);
}

/// These are rich in what real code seldom has: subroutines, uninitialized objects and odd frames.
#[test]
fn mutants_of_the_rule_cases() {
    let originals: Vec<_> = rules::classes().into_iter().map(|(_, bytes)| parse(bytes)).collect();
    compare(&mut Library::open(&class_path()), &originals, &mut seeded(), 5);
}
