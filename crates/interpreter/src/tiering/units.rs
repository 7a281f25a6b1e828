//! The compiled code that a method has, and putting it in and out of use.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Acquire, Release};

use ijen_runtime::{CodePart, Context, PendingAssumptions, Runtime};

use super::{CompiledFn, EnterLoop, EnterMethod, Request, Start, call_interpreted};
use crate::Interpreter;
use crate::code::{COMPILED_WORD, Code, ENTRY, ENTRY_HANDLER_WORD};
use crate::execute::Ip;
use crate::patch::Links;
use crate::variants::{Variant, pick};

/// Code is dropped after this many wrong guesses, twice as many for each time that has happened before.
const FAILURES_ALLOWED: u32 = 40;

/// The machine code for a [`Request`].
pub struct Unit {
    /// Its entry.
    pub function: CompiledFn,
    /// Owns its memory, which outlasts its use because a thread may still be in it.
    pub memory: Box<dyn Any + Send + Sync>,
    /// What it assumes, all of which still holds.
    pub assumptions: PendingAssumptions,
}

#[derive(Default)]
struct Place {
    /// The newest code, which may be out of use.
    unit: Option<Unit>,
    is_in_use: bool,
    is_hopeless: bool,
    failures: u32,
    /// How often its code has been dropped.
    generation: u32,
    /// For a loop, the instruction that `EnterLoop` has replaced: its site and its variant.
    replaced: Option<(usize, Variant)>,
}

#[derive(Default)]
pub(crate) struct Units {
    places: BTreeMap<Start, Place>,
}

impl Units {
    pub fn has_entry(&self) -> bool {
        self.places.get(&Start::Entry).is_some_and(|place| place.is_in_use)
    }
}

impl Request {
    /// Whether code would be of use.
    pub fn is_wanted(self) -> bool {
        Code::existing(&self.method).is_some_and(|code| code.wants(self.start))
    }

    /// How often its code has been dropped for guessing wrong.
    pub fn times_dropped(self) -> u32 {
        let code = Code::existing(&self.method);
        code.and_then(|code| Some(code.links.lock().units.places.get(&self.start)?.generation)).unwrap_or(0)
    }

    /// Puts the code to use; `None` says that there can be none.
    pub fn install(self, context: &Context, unit: Option<Unit>) {
        let Some(code) = Code::existing(&self.method) else { return };
        let links = &mut *code.links.lock();
        let place = links.units.places.entry(self.start).or_default();
        (place.is_hopeless, place.failures) = (unit.is_none(), 0);
        let Some(unit) = unit.filter(|_| !place.is_in_use) else { return };
        let function = unit.function;
        for assumption in unit.assumptions.iter() {
            context.runtime().assume(code.dependent(CodePart::Compiled(self.start.number())), assumption);
        }
        if let Some(replaced) = place.unit.replace(unit) {
            let runtime = context.runtime();
            runtime.engine::<Interpreter>().expect("it has made the code").retired.add(self.method, replaced);
        }
        place.is_in_use = true;
        match self.start {
            Start::Entry => {
                code.words[COMPILED_WORD].store(function as usize as u64, Release);
                code.words[ENTRY_HANDLER_WORD].store(pick!(EnterMethod).handler as usize as u64, Release);
            }
            Start::Loop(step) => {
                let site = code.sites.iter().position(|site| site.step == step).expect("a sample fell there");
                // A jump that closes a loop starts no pair, so its handler is its own.
                let handler = code.at(code.sites.get(site).offset).handler();
                place.replaced = Some((site, Variant { handler, common: links.variants[site].0 }));
                code.install(links, site, pick!(EnterLoop));
            }
        }
    }
}

impl Code {
    pub(super) fn wants(&self, start: Start) -> bool {
        self.links.lock().units.places.get(&start).is_none_or(|place| !place.is_in_use && !place.is_hopeless)
    }

    /// The code for the loop that closes at `ip`, which has had some.
    pub(super) fn loop_function(&self, ip: Ip) -> CompiledFn {
        let links = self.links.lock();
        let place = links.units.places.get(&Start::Loop(self.site(ip).step));
        place.and_then(|place| place.unit.as_ref()).expect("a place keeps its newest code").function
    }

    pub(super) fn note_failure(&self, runtime: &Runtime, start: Start) {
        let links = &mut *self.links.lock();
        let Some(place) = links.units.places.get_mut(&start).filter(|place| place.is_in_use) else { return };
        place.failures += 1;
        if place.failures >= FAILURES_ALLOWED << place.generation.min(20) {
            place.generation += 1;
            self.withdraw(runtime, links, start);
            // It was hot, so the next sample asks for it again.
            self.hotness.store(u32::MAX / 2, Release);
            if let Start::Loop(step) = start {
                links.samples.entry(step).or_default().hotness = u32::MAX / 2;
                self.hotness.store(0, Release);
            }
        }
    }

    fn withdraw(&self, runtime: &Runtime, links: &mut Links, start: Start) {
        let Some(place) = links.units.places.get_mut(&start).filter(|place| place.is_in_use) else { return };
        place.is_in_use = false;
        // SAFETY: the code is put out of use before the next safepoint.
        unsafe { runtime.release_assumptions(self.dependent(CodePart::Compiled(start.number()))) };
        match place.replaced.take() {
            Some((site, variant)) => self.install(links, site, variant),
            None => {
                self.words[COMPILED_WORD].store(call_interpreted as *const () as u64, Release);
                self.words[ENTRY_HANDLER_WORD].store(self.words[ENTRY].load(Acquire), Release);
            }
        }
    }

    pub(crate) fn invalidate_compiled(&self, runtime: &Runtime, start: Start) {
        self.withdraw(runtime, &mut self.links.lock(), start);
    }
}
