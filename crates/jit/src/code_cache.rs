//! The compiled code that methods have: installing it, dropping it, and freeing it once no thread can be in it.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::sync::atomic::AtomicU32;

use ijen_interpreter::tiering::MethodCode;
use ijen_regcode::frame::EntryPoint;
use ijen_runtime::{CodePart, Dependent, Frame, MethodRef, PendingAssumptions, Runtime, ThreadId, World};
use parking_lot::Mutex;

use crate::code_memory::CodeBlock;
use crate::support::code_of;

/// The stacks are searched once this many more blocks have been replaced.
const SEARCH_BATCH: usize = 32;

/// Something to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub method: MethodRef,
    pub entry_point: EntryPoint,
}

/// The compiler's state for a method that has been sampled. It is dropped with the method.
#[derive(Default)]
pub(crate) struct MethodState {
    /// The sampled calls since the method was last requested.
    pub hotness: AtomicU32,
    /// This lock is taken before the interpreter's.
    pub entries: Mutex<BTreeMap<EntryPoint, EntryState>>,
}

/// The state of one entry point.
#[derive(Default)]
pub(crate) struct EntryState {
    /// The newest code. It outlasts its use, because a thread may still be in it.
    block: Option<CodeBlock>,
    status: Status,
    /// For a loop, the sampled iterations since it was last requested.
    pub hotness: u32,
    /// The speculations that have failed in the newest code.
    pub failures: u32,
    /// How often code has been dropped for too many failures.
    pub times_dropped: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    #[default]
    Interpreted,
    Installed,
    NotCompilable,
}

impl MethodState {
    pub fn of(code: MethodCode<'_>) -> &Self {
        code.compiler_state()
    }

    /// Whether an entry point has no code in use, and may get some.
    pub fn wants_code(&self, entry_point: EntryPoint) -> bool {
        self.entries.lock().get(&entry_point).is_none_or(|entry| entry.status == Status::Interpreted)
    }
}

impl EntryState {
    pub fn is_installed(&self) -> bool {
        self.status == Status::Installed
    }

    /// Puts the code out of use, if it is in use.
    pub fn uninstall(&mut self, runtime: &Runtime, code: MethodCode<'_>, entry_point: EntryPoint) {
        if self.is_installed() {
            self.status = Status::Interpreted;
            code.uninstall(entry_point);
            // SAFETY: the code can no longer be entered, and frames that wait in it check `Runtime::class_changes`.
            unsafe { runtime.release_assumptions(Request { method: code.method(), entry_point }.dependent()) };
        }
    }
}

impl Request {
    /// See [`MethodState::wants_code`].
    pub fn is_wanted(self) -> bool {
        code_of(&self.method).is_some_and(|code| MethodState::of(code).wants_code(self.entry_point))
    }

    /// See [`EntryState::times_dropped`].
    pub fn times_dropped(self) -> u32 {
        let Some(code) = code_of(&self.method) else { return 0 };
        MethodState::of(code).entries.lock().get(&self.entry_point).map_or(0, |entry| entry.times_dropped)
    }

    /// Keeps it from being requested again.
    pub fn mark_not_compilable(self) {
        if let Some(code) = code_of(&self.method) {
            let mut entries = MethodState::of(code).entries.lock();
            let entry = entries.entry(self.entry_point).or_default();
            if !entry.is_installed() {
                entry.status = Status::NotCompilable;
            }
        }
    }

    fn dependent(self) -> Dependent {
        Dependent { method: self.method, part: CodePart::Compiled(self.entry_point.number()) }
    }
}

/// A frame, as its thread and its address.
type Activation = (ThreadId, usize);

/// Code that newer code has replaced. A thread that is stopped in it has a frame of its method, and no later frame can
/// enter it.
struct Replaced {
    _block: CodeBlock,
    /// The method's address, which is only compared, as the method may have been unloaded.
    method: usize,
    /// The method's frames that every search so far has found; `None` before the first.
    possible_users: Option<Vec<Activation>>,
}

/// Installs code, and owns what that replaces.
#[derive(Default)]
pub(crate) struct CodeCache {
    replaced: Mutex<Vec<Replaced>>,
}

impl CodeCache {
    /// Puts code to use, and registers its assumptions.
    ///
    /// # Safety
    /// The block was compiled for this request under these assumptions, which still hold.
    pub unsafe fn install(
        &self,
        runtime: &Runtime,
        request: Request,
        block: CodeBlock,
        assumptions: &PendingAssumptions,
    ) {
        let Some(code) = code_of(&request.method) else { return };
        let mut entries = MethodState::of(code).entries.lock();
        let entry = entries.entry(request.entry_point).or_default();
        if entry.is_installed() {
            return;
        }
        for assumption in assumptions.iter() {
            runtime.assume(request.dependent(), assumption);
        }
        // SAFETY: the caller's promise. The registry has the code uninstalled in time, and its block is kept until
        // `free_unused` finds it unused.
        unsafe { code.install(request.entry_point, block.function()) };
        entry.status = Status::Installed;
        entry.failures = 0;
        if let Some(old) = entry.block.replace(block) {
            let method = request.method.as_ptr() as usize;
            self.replaced.lock().push(Replaced { _block: old, method, possible_users: None });
        }
    }

    /// Frees the replaced code that no thread can return into.
    pub fn free_unused(&self, world: &World) {
        let mut replaced = self.replaced.lock();
        if replaced.iter().rev().take_while(|code| code.possible_users.is_none()).count() < SEARCH_BATCH {
            return;
        }
        let mut frames: HashMap<_, Vec<Activation>> = replaced.iter().map(|code| (code.method, Vec::new())).collect();
        for thread in world.threads() {
            let mut record = |frame: Frame| {
                if let Some(found) = frames.get_mut(&(frame.method.as_ptr() as usize)) {
                    found.push((thread.id(), frame.lock_owner.0));
                }
                ControlFlow::<()>::Continue(())
            };
            thread.walk(&mut record);
            thread.walk_carrier(&mut record);
        }
        for found in frames.values_mut() {
            found.sort_unstable();
        }
        replaced.retain_mut(|code| {
            let found = &frames[&code.method];
            let users = code.possible_users.get_or_insert_with(|| found.clone());
            users.retain(|user| found.binary_search(user).is_ok());
            !users.is_empty()
        });
    }
}
