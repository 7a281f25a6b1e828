//! What a compilation knew of the program's behaviour, so that a later run can make the same decisions.
//!
//! Those are only guesses, which the code checks. A guide that no longer fits can make it slow, but not wrong.

use hashbrown::HashMap;
use ijen_regcode::profile::{Profile, ReceiverCounts};
use ijen_runtime::{ClassId, ClassState, Context, MethodId, MethodRef, Reader, Writer};

use crate::support::code_of;

/// What was seen of a step that had samples or a receiver.
struct Seen {
    step: u32,
    events: u32,
    only_receiver: Option<ClassId>,
    receivers: ReceiverCounts,
}

struct SavedMethodProfile {
    /// By step.
    is_linked: Vec<bool>,
    seen: Vec<Seen>,
}

pub(crate) struct SavedProfile {
    /// Whether guesses that no profile can correct were allowed.
    pub is_bold: bool,
    /// The classes that the code takes to be initialized.
    initialized: Vec<ClassId>,
    /// By [`MethodId`].
    methods: HashMap<u64, SavedMethodProfile>,
}

impl SavedProfile {
    pub fn new<'a>(
        context: &Context,
        is_bold: bool,
        classes: &[ClassId],
        profiles: impl Iterator<Item = (MethodId, &'a Profile)>,
    ) -> Self {
        let describe = |profile: &Profile| {
            let seen = (0..).zip(&profile.steps).filter_map(|(step, profile)| {
                let (events, call) = (profile.as_ref()?.events, profile.as_ref()?.call.as_ref());
                let (only_receiver, receivers) =
                    call.map(|it| (it.only_receiver, it.receivers.clone())).unwrap_or_default();
                (events > 0 || only_receiver.is_some()).then_some(Seen { step, events, only_receiver, receivers })
            });
            let is_linked = profile.steps.iter().map(|step| step.as_ref().is_some_and(|it| it.is_linked)).collect();
            SavedMethodProfile { is_linked, seen: seen.collect() }
        };
        let initialized = classes.iter().copied().filter(|&id| is_initialized(context, id)).collect();
        Self { is_bold, initialized, methods: profiles.map(|(id, profile)| (id.0, describe(profile))).collect() }
    }

    /// Whether this run has come as far as the one that made the guide for `root`.
    pub fn is_ready(&self, context: &Context, root: MethodRef) -> bool {
        let has_run = |(&id, guide): (&u64, &SavedMethodProfile)| {
            // The id may now be another class's, whose thread frees the code of its initializer without a lock.
            let method = context.find_method(MethodId(id)).filter(|&it| it == root || it.name() != "<clinit>");
            method.is_some_and(|method| code_of(&method).is_some_and(|code| code.has_linked(&guide.is_linked)))
        };
        self.initialized.iter().all(|&id| is_initialized(context, id)) && self.methods.iter().all(has_run)
    }

    /// Puts the earlier profile in the place of a method's present one, but takes nothing for linked that is not.
    pub fn apply(&self, context: &Context, method: MethodRef, profile: &mut Profile) {
        let Some(guide) = self.methods.get(&method.id().0).filter(|it| it.is_linked.len() == profile.steps.len())
        else {
            return;
        };
        let has_instances = |id: ClassId| context.class(id).is_some_and(|it| it.state() >= ClassState::Initializing);
        let mut seen = guide.seen.iter().peekable();
        for (index, (step, &was_linked)) in (0..).zip(profile.steps.iter_mut().zip(&guide.is_linked)) {
            let seen = seen.next_if(|seen| seen.step == index);
            let Some(step) = step else { continue };
            (step.is_linked, step.events) = (step.is_linked && was_linked, seen.map_or(0, |seen| seen.events));
            if let Some(call) = &mut step.call {
                call.only_receiver = seen.and_then(|seen| seen.only_receiver).filter(|&id| has_instances(id));
                call.receivers =
                    seen.iter().flat_map(|seen| &seen.receivers).copied().filter(|it| has_instances(it.0)).collect();
            }
        }
    }

    pub fn write(&self, out: &mut Writer) {
        out.bool(self.is_bold);
        out.list(&self.initialized, |out, id| out.u32(id.0));
        out.list(&self.methods, |out, (&id, guide)| {
            out.u64(id);
            out.list(guide.is_linked.iter().copied(), Writer::bool);
            out.list(&guide.seen, |out, seen| {
                [seen.step, seen.events, seen.only_receiver.map_or(0, |id| id.0)]
                    .into_iter()
                    .for_each(|it| out.u32(it));
                out.list(&seen.receivers, |out, &(id, events)| [id.0, events].into_iter().for_each(|it| out.u32(it)));
            });
        });
    }

    pub fn read(input: &mut Reader<'_>) -> Self {
        let seen = |input: &mut Reader<'_>| Seen {
            step: input.u32(),
            events: input.u32(),
            only_receiver: Some(ClassId(input.u32())).filter(|id| id.0 != 0),
            receivers: input.list(|input| (ClassId(input.u32()), input.u32())).into(),
        };
        let method = |input: &mut Reader<'_>| {
            (input.u64(), SavedMethodProfile { is_linked: input.list(Reader::bool), seen: input.list(seen) })
        };
        Self {
            is_bold: input.bool(),
            initialized: input.list(|input| ClassId(input.u32())),
            methods: input.list(method).into_iter().collect(),
        }
    }
}

fn is_initialized(context: &Context, id: ClassId) -> bool {
    context.class(id).is_some_and(|class| class.is_initialized())
}
