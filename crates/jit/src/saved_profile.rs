//! The profiles that a compilation has used, saved so that a later run can make the same decisions.
//!
//! Those decisions are speculations, which the code checks. A stale profile can make it slow, but not wrong.

use std::collections::BTreeMap;

use ijen_regcode::profile::Profile;
use ijen_runtime::{ClassId, ClassState, Context, MethodId, MethodRef};
use serde::{Deserialize, Serialize};

use crate::support::code_of;

/// The profile of a step that had samples or a cached receiver.
#[derive(Serialize, Deserialize)]
struct SavedStep {
    step: u32,
    events: u32,
    only_receiver: Option<ClassId>,
    receivers: Vec<(ClassId, u32)>,
}

#[derive(Serialize, Deserialize)]
struct SavedMethodProfile {
    /// Indexed by step.
    is_linked: Vec<bool>,
    sampled: Vec<SavedStep>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedProfile {
    /// Whether speculations that no profile can correct were allowed.
    pub may_speculate: bool,
    /// The classes that the code takes to be initialized.
    initialized: Vec<ClassId>,
    /// Keyed by [`MethodId`].
    methods: BTreeMap<u64, SavedMethodProfile>,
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
                    call.map(|it| (it.only_receiver, it.receivers.to_vec())).unwrap_or_default();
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
}

fn is_initialized(context: &Context, id: ClassId) -> bool {
    context.class(id).is_some_and(|class| class.is_initialized())
}
