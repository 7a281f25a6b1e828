//! What linked calls and profiles assume about classes, and undoing the links when an assumption breaks.

use ijen_classfile::Instruction;
use ijen_heap::layout::UNIT;
use ijen_runtime::{Assumption, ClassId, CodePart, Dependent, Runtime};

use crate::code::Code;
use crate::execute::calls::Call;
use crate::patch::CachedCall;

impl Code {
    pub fn dependent(&self, part: CodePart) -> Dependent {
        Dependent { method: self.method, part }
    }

    /// Registers the callee that a call has cached, and the class of its receiver if it has cached that too.
    #[inline]
    pub fn assume_for_call(&self, runtime: &Runtime, call: CachedCall) {
        let dependent = self.dependent(CodePart::CallSite(call.offset));
        runtime.assume_lazily(dependent, Assumption::NotRedefined(call.callee_class));
        if let Some(receiver) = Call(self.at(call.offset)).cached_receiver() {
            runtime.assume_lazily(dependent, Assumption::StaysLoaded(receiver));
        }
    }

    /// Registers a class that the profile names.
    pub fn assume_for_sample(&self, runtime: &Runtime, receiver: ClassId) {
        runtime.assume_lazily(self.dependent(CodePart::Profile), Assumption::StaysLoaded(receiver));
    }

    pub fn restate_assumptions(&self, runtime: &Runtime) {
        let links = self.links.lock();
        for &call in &links.cached_calls {
            self.assume_for_call(runtime, call);
        }
        for &(receiver, _) in links.samples.values().flat_map(|samples| &samples.receivers) {
            self.assume_for_sample(runtime, receiver);
        }
    }

    /// Removes the entries of all call sites and of the profile from the registry.
    ///
    /// # Safety
    /// The code will not run again.
    pub unsafe fn release_assumptions(&self, runtime: &Runtime) {
        if runtime.tracks_lazy_assumptions() {
            let links = self.links.lock();
            for part in links.cached_calls.iter().map(|call| CodePart::CallSite(call.offset)).chain([CodePart::Profile])
            {
                // SAFETY: the caller's promise.
                unsafe { runtime.release_assumptions(self.dependent(part)) };
            }
        }
    }

    fn cached_call(&self, offset: u32) -> Option<CachedCall> {
        self.links.lock().cached_calls.iter().copied().find(|call| call.offset == offset)
    }

    /// Makes a call's inline cache miss from now on, if it is for this class.
    pub fn forget_cached_receiver(&self, offset: u32, class: ClassId) {
        if self.cached_call(offset).is_some() && Call(self.at(offset)).cached_receiver() == Some(class) {
            self.patch(self.at(offset), |patch| _ = patch.forget_guard());
        }
    }

    pub fn forget_sampled_receiver(&self, class: ClassId) {
        for samples in self.links.lock().samples.values_mut() {
            samples.receivers.retain(|(receiver, _)| *receiver != class);
        }
    }

    /// Gives each linked `new` its class's present size, and each field access the field that its constant now means.
    ///
    /// # Safety
    /// The world is stopped, as operands change.
    pub unsafe fn follow_layouts(&self) {
        let version = self.method.version();
        for (number, site) in self.sites.iter().enumerate() {
            if site.closes_loop || !self.links.lock().states[number].is_linked {
                continue;
            }
            let ip = self.at(self.sites.offset(number) as u32);
            match self.instruction(ip) {
                Instruction::New(index) => {
                    let class = version.resolved_class(index).unwrap_or(version.original());
                    self.patch(ip, |patch| _ = patch.field(1, (class.instance_size() as usize / UNIT) as u16));
                }
                Instruction::GetField(index)
                | Instruction::PutField(index)
                | Instruction::GetStatic(index)
                | Instruction::PutStatic(index) => {
                    let field = version.resolved_field(index).expect("linking has resolved it");
                    self.patch(ip, |patch| _ = patch.place_of(field));
                }
                _ => {}
            }
        }
    }

    /// Makes a call link itself again when it next runs.
    ///
    /// # Safety
    /// The world is stopped, as the call's operands change.
    pub unsafe fn unlink_call(&self, runtime: &Runtime, offset: u32) {
        if let Some(call) = self.cached_call(offset) {
            self.patch(self.at(offset), |patch| patch.unlink(call));
            // SAFETY: the call has nothing cached any more.
            unsafe { runtime.release_assumptions(self.dependent(CodePart::CallSite(offset))) };
        }
    }
}
