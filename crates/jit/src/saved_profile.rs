//! The profiles that a compilation has used, saved so that a later run can make the same decisions.
//!
//! Those decisions are speculations, which the code checks. A stale profile can make it slow, but not wrong.

use hashbrown::HashMap;
use ijen_regcode::profile::{Profile, ReceiverCounts};
use ijen_runtime::{ClassId, ClassState, Context, MethodId, MethodRef, Reader, Writer};

use crate::support::code_of;

/// The profile of a step that had samples or a cached receiver.
struct SavedStep {
    step: u32,
    events: u32,
    only_receiver: Option<ClassId>,
    receivers: ReceiverCounts,
}

struct SavedMethodProfile {
    /// Indexed by step.
    is_linked: Vec<bool>,
    sampled: Vec<SavedStep>,
}

pub(crate) struct SavedProfile {
    /// Whether speculations that no profile can correct were allowed.
    pub may_speculate: bool,
    /// The classes that the code takes to be initialized.
    initialized: Vec<ClassId>,
    /// Keyed by [`MethodId`].
    methods: HashMap<u64, SavedMethodProfile>,
}

impl SavedProfile {
    pub fn new<'a>(
        context: &Context,
        may_speculate: bool,
        classes: &[ClassId],
        profiles: impl Iterator<Item = (MethodId, &'a Profile)>,
    ) -> Self {
        let describe = |profile: &Profile| {
            let sampled = (0..).zip(&profile.steps).filter_map(|(step, profile)| {
                let profile = profile.as_ref()?;
                let events = profile.events;
                let call = profile.call.as_ref();
                let (only_receiver, receivers) =
                    call.map(|it| (it.only_receiver, it.receivers.clone())).unwrap_or_default();
                (events > 0 || only_receiver.is_some()).then_some(SavedStep { step, events, only_receiver, receivers })
            });
            let is_linked = profile.steps.iter().map(|step| step.as_ref().is_some_and(|it| it.is_linked)).collect();
            SavedMethodProfile { is_linked, sampled: sampled.collect() }
        };
        let initialized = classes.iter().copied().filter(|&id| is_initialized(context, id)).collect();
        Self { may_speculate, initialized, methods: profiles.map(|(id, profile)| (id.0, describe(profile))).collect() }
    }

    /// Whether this run has initialized and linked all that the earlier one had when it compiled `root`.
    pub fn is_ready(&self, context: &Context, root: MethodRef) -> bool {
        let has_run = |(&id, saved): (&u64, &SavedMethodProfile)| {
            // The id may now be another class's, whose thread frees the code of its initializer without a lock.
            let method = context.find_method(MethodId(id)).filter(|&it| it == root || it.name() != "<clinit>");
            method.is_some_and(|method| code_of(&method).is_some_and(|code| code.has_linked(&saved.is_linked)))
        };
        self.initialized.iter().all(|&id| is_initialized(context, id)) && self.methods.iter().all(has_run)
    }

    /// Replaces a method's present profile with the saved one. A step that this run has not linked stays unlinked.
    pub fn apply(&self, context: &Context, method: MethodRef, profile: &mut Profile) {
        let Some(saved) = self.methods.get(&method.id().0).filter(|it| it.is_linked.len() == profile.steps.len())
        else {
            return;
        };
        let has_instances = |id: ClassId| context.class(id).is_some_and(|it| it.state() >= ClassState::Initializing);
        let mut sampled = saved.sampled.iter().peekable();
        for (index, (step, &was_linked)) in (0..).zip(profile.steps.iter_mut().zip(&saved.is_linked)) {
            let sampled = sampled.next_if(|sampled| sampled.step == index);
            let Some(step) = step else { continue };
            step.is_linked &= was_linked;
            step.events = sampled.map_or(0, |sampled| sampled.events);
            if let Some(call) = &mut step.call {
                call.only_receiver = sampled.and_then(|sampled| sampled.only_receiver).filter(|&id| has_instances(id));
                call.receivers = sampled
                    .iter()
                    .flat_map(|sampled| &sampled.receivers)
                    .copied()
                    .filter(|it| has_instances(it.0))
                    .collect();
            }
        }
    }

    pub fn write(&self, out: &mut Writer) {
        out.bool(self.may_speculate);
        out.list(&self.initialized, |out, id| out.u32(id.0));
        out.list(&self.methods, |out, (&id, saved)| {
            out.u64(id);
            out.list(saved.is_linked.iter().copied(), Writer::bool);
            out.list(&saved.sampled, |out, sampled| {
                out.u32(sampled.step);
                out.u32(sampled.events);
                out.u32(sampled.only_receiver.map_or(0, |id| id.0));
                out.list(&sampled.receivers, |out, &(id, events)| {
                    out.u32(id.0);
                    out.u32(events);
                });
            });
        });
    }

    pub fn read(input: &mut Reader<'_>) -> Self {
        let sampled = |input: &mut Reader<'_>| SavedStep {
            step: input.u32(),
            events: input.u32(),
            only_receiver: Some(ClassId(input.u32())).filter(|id| id.0 != 0),
            receivers: input.list(|input| (ClassId(input.u32()), input.u32())).into(),
        };
        let method = |input: &mut Reader<'_>| {
            (input.u64(), SavedMethodProfile { is_linked: input.list(Reader::bool), sampled: input.list(sampled) })
        };
        Self {
            may_speculate: input.bool(),
            initialized: input.list(|input| ClassId(input.u32())),
            methods: input.list(method).into_iter().collect(),
        }
    }
}

fn is_initialized(context: &Context, id: ClassId) -> bool {
    context.class(id).is_some_and(|class| class.is_initialized())
}
