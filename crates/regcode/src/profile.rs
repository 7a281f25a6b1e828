//! What the interpreter has observed of a method, and the positions that compiled code needs to deoptimize into it.

use ijen_runtime::ClassId;
use smallvec::SmallVec;

/// Classes of a call's receivers, each with an estimate of how often it has occurred.
pub type ReceiverCounts = SmallVec<[(ClassId, u32); 2]>;

/// The profile of a method at one moment. It is indexed like [`crate::Form::steps`], and has `None` for a jump that takes
/// no instruction.
pub type Profile = Vec<Option<StepProfile>>;

/// The profile of one step.
#[derive(Clone)]
pub struct StepProfile {
    /// The offset in the interpreter's code at which it resumes to run this step.
    pub position: u32,
    /// The offset that stands for a frame within this step, if it is a call.
    pub inner_position: u32,
    /// Whether its constant pool operand has been resolved. If not, the step has never run.
    pub is_linked: bool,
    /// Whether it has thrown, or an exception has reached it while it had a handler.
    pub has_thrown: bool,
    /// An estimate of how often it has run, if it is a call or a backward jump.
    pub events: u32,
    /// The class of all receivers so far, if it is a virtual call and monomorphic.
    pub only_receiver: Option<ClassId>,
    /// The sampled receivers of a polymorphic call.
    pub receivers: ReceiverCounts,
}
