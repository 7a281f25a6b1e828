//! What the interpreter has observed of a method, and the addresses that compiled code needs to deoptimize into it.

use ijen_runtime::ClassId;
use smallvec::SmallVec;

/// Classes of a call's receivers, each with an estimate of how often it has occurred.
pub type ReceiverCounts = SmallVec<[(ClassId, u32); 2]>;

/// The profile of a method at one moment.
pub struct Profile {
    /// The address that stands for the method in frames and dispatch tables.
    pub entry: u64,
    /// Indexed like [`crate::Form::steps`]; `None` for a jump that takes no instruction.
    pub steps: Vec<Option<StepProfile>>,
}

/// The profile of one step.
#[derive(Clone)]
pub struct StepProfile {
    /// The instruction at which the interpreter resumes to run this step.
    pub address: u64,
    /// Whether its constant pool operand has been resolved. If not, the step has never run.
    pub is_linked: bool,
    /// An estimate of how often it has run, if it is a call or a backward jump.
    pub events: u32,
    /// Set if the step is a call.
    pub call: Option<CallProfile>,
}

/// The profile of a call.
#[derive(Clone)]
pub struct CallProfile {
    /// The distance in slots from the caller's frame to the callee's.
    pub distance: u16,
    /// The [`crate::frame::RETURN_WORD`] of the callee's frame.
    pub return_to: u64,
    /// The [`crate::frame::LINK_WORD`] of the callee's frame.
    pub link: u32,
    /// The class of all receivers so far, if the call is virtual and monomorphic.
    pub only_receiver: Option<ClassId>,
    /// The sampled receivers of a polymorphic call.
    pub receivers: ReceiverCounts,
}
