//! The compiled code of a VM: installing it, keeping its references and direct calls current, and freeing it once no
//! thread can be in it.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Instant;

use hashbrown::{HashMap, HashSet};
use ijen_backend::{MachineCode, Target};
use ijen_codecache::{CodeSpace, CompiledCode, Lifetime, Metadata};
use ijen_interpreter::tiering::{self, MethodCode};
use ijen_regcode::frame::EntryPoint;
use ijen_runtime::{
    ClassId, ClassRef, CodePart, Collected, Context, Dependent, Meta, MethodRef, PendingAssumptions, Root, Runtime,
    World,
};
use parking_lot::Mutex;

use crate::bailout::Bailout;
use crate::broker::{HeldObjects, code_of};
use crate::helpers;
use crate::method_state::{MethodState, Request, Tier};
use crate::profile::Profile;

/// The stacks are searched once this many more pieces of code have gone out of use.
const SEARCH_BATCH: usize = 32;

/// Machine code with all that it names in this run.
pub(crate) struct Compiled {
    pub request: Request,
    pub code: MachineCode,
    /// Set if the code counts.
    pub profile: Option<Arc<Profile>>,
    pub methods: Vec<MethodRef>,
    pub objects: Vec<Meta<Root>>,
    pub held: HeldObjects,
    pub keepers: Vec<ClassRef>,
    pub assumptions: PendingAssumptions,
}

/// The compiler's part of a [`CompiledCode`].
pub(crate) struct CodeInfo {
    pub number: u32,
    pub entry_point: EntryPoint,
    pub profile: Option<Arc<Profile>>,
    /// How often its countdown has run out.
    pub ticks: AtomicU32,
    pub failures: Mutex<Failures>,
    /// The version of its method's class, which says whether that is still loaded.
    owner: ClassId,
    /// The offset of each reference in the code, with the object's number.
    references: Box<[(u32, u16)]>,
    /// The entries of the methods that it calls directly.
    callees: Box<[u64]>,
    held: HeldObjects,
}

/// The failed speculations of one piece of code.
#[derive(Default)]
pub(crate) struct Failures {
    /// Their number, in which old ones count for less.
    pub score: f32,
    pub last: Option<Instant>,
    pub traps: Vec<u32>,
}

impl CodeInfo {
    pub fn of(code: &CompiledCode) -> &Self {
        code.metadata.extension.downcast_ref().expect("this compiler has made the code")
    }

    pub fn request(code: &CompiledCode) -> Request {
        Request { method: code.method(), entry_point: Self::of(code).entry_point }
    }
}

/// A direct call in compiled code.
struct DirectCall {
    caller: u32,
    /// That of its displacement.
    offset: u32,
    /// The displacement that leads to whatever code the callee has.
    indirect: u32,
}

#[derive(Default)]
struct State {
    last_number: u32,
    /// All code that may have frames.
    codes: HashMap<u32, Arc<CompiledCode>>,
    /// Those that are out of use, of which the first `searched` had frames at the last search.
    retired: Vec<u32>,
    searched: usize,
    /// Those that have references to young objects.
    young: Vec<u32>,
    /// By the callee's entry. Invalid code is not listed.
    calls: HashMap<u64, Vec<DirectCall>>,
}

#[derive(Default)]
pub(crate) struct CodeCache(Mutex<State>);

fn dependent(code: &CompiledCode) -> Dependent {
    Dependent { method: code.method(), part: CodePart::Compiled(CodeInfo::of(code).number) }
}

impl DirectCall {
    /// Makes it lead to `address`, or else through the callee's entry.
    fn link(&self, caller: &CompiledCode, address: Option<usize>) {
        let end = caller.block.address() + self.offset as usize + size_of::<u32>();
        // SAFETY: the back end has aligned the displacement, and either value leads to code for the callee.
        unsafe {
            caller.block.patch(self.offset, address.map_or(self.indirect, |address| address.wrapping_sub(end) as u32))
        };
    }
}

/// Writes the present addresses of its objects into code, and returns whether any is young.
///
/// # Safety
/// The code is valid, and no thread is running it.
unsafe fn update_references(code: &CompiledCode, young_start: u32) -> bool {
    let mut has_young = false;
    for &(offset, object) in &CodeInfo::of(code).references {
        let reference = code.metadata.objects[usize::from(object)].raw().0;
        has_young |= reference >= young_start;
        // SAFETY: the caller's promise.
        unsafe { code.block.patch(offset, reference) };
    }
    has_young
}

/// Whether valid code names an object that has since been replaced in its field, as a call site's target may be.
fn has_outdated_object(context: &Context, code: &CompiledCode) -> bool {
    let object = |number: u16| code.metadata.objects[usize::from(number)].get(context);
    CodeInfo::of(code).held.mutable_fields.iter().any(|field| {
        let present = object(field.holder).and_then(|holder| holder.get_ref(field.offset as usize));
        present.map(|it| it.raw()) != object(field.value).map(|it| it.raw())
    })
}

impl Compiled {
    /// Fills in all that does not change later, for code at `address`.
    fn relocate(&mut self, address: usize) -> Option<()> {
        let method = |number: u16| code_of(&self.methods[usize::from(number)]);
        for relocation in &self.code.relocations {
            let place = &mut self.code.bytes[relocation.offset as usize..];
            let absolute = match relocation.target {
                Target::Object(_) | Target::Call(_) => continue,
                Target::Profile(offset) => {
                    let end = address + relocation.offset as usize + size_of::<u32>();
                    let distance =
                        self.profile.as_ref()?.address().wrapping_add_signed(offset as isize).wrapping_sub(end);
                    *place.first_chunk_mut()? = (distance as u32).to_le_bytes();
                    continue;
                }
                Target::Entry(number) => method(number)?.entry() as usize,
                Target::Intrinsic(number) => method(number)?.intrinsic()? as usize,
                Target::Helper(number) => helpers::address(number)?,
                Target::Stub(stub) => stub.address(),
                Target::Runtime => tiering::runtime_entry(),
            };
            *place.first_chunk_mut()? = absolute.to_le_bytes();
        }
        Some(())
    }
}

impl State {
    fn link_callers(&self, callee: MethodCode<'_>) {
        for call in self.calls.get(&callee.entry()).into_iter().flatten() {
            call.link(&self.codes[&call.caller], callee.installed_address());
        }
    }

    fn forget_calls(&mut self, info: &CodeInfo) {
        for callee in &info.callees {
            if let Some(calls) = self.calls.get_mut(callee) {
                calls.retain(|call| call.caller != info.number);
                if calls.is_empty() {
                    self.calls.remove(callee);
                }
            }
        }
    }

    /// Has the interpreter run the entry point, if this code is in use for it.
    fn uninstall(&mut self, request: Request, number: u32) {
        let Some(code) = code_of(&request.method) else { return };
        let mut shared = MethodState::of(code).shared.lock();
        let entry = shared.entry(request.entry_point);
        if entry.installed.take_if(|installed| *installed == number).is_some() {
            entry.tier = None;
            code.uninstall(request.entry_point);
            self.link_callers(code);
            self.retired.push(number);
        }
    }

    fn free(&mut self, number: u32) {
        if let Some(code) = self.codes.remove(&number) {
            self.forget_calls(CodeInfo::of(&code));
        }
    }

    /// Frees the retired code that has no frames.
    fn free_unused(&mut self, runtime: &Runtime, world: &World) {
        let mut active = HashSet::new();
        for thread in world.threads() {
            tiering::visit_active_code(thread, |code| _ = active.insert(CodeInfo::of(code).number));
        }
        for number in std::mem::take(&mut self.retired) {
            let Some(code) = self.codes.get(&number).filter(|code| !code.is_pinned()) else { continue };
            if active.contains(&number) {
                self.retired.push(number);
            } else {
                // SAFETY: the code cannot be entered, and has no frames.
                unsafe { runtime.release_assumptions(dependent(code)) };
                self.free(number);
            }
        }
        self.searched = self.retired.len();
    }
}

impl CodeCache {
    /// Puts code to use in place of any other for its entry point, and registers its assumptions.
    ///
    /// # Safety
    /// The code does what its request's method does under its assumptions, which still hold.
    pub unsafe fn install(
        &self,
        context: &Context,
        space: &'static CodeSpace,
        mut compiled: Compiled,
    ) -> Result<Arc<CompiledCode>, Bailout> {
        let Request { method, entry_point } = compiled.request;
        let tier = if compiled.profile.is_some() { Tier::Profiling } else { Tier::Optimizing };
        let lifetime = if tier == Tier::Profiling { Lifetime::Passing } else { Lifetime::Lasting };
        let block = space.allocate(compiled.code.bytes.len(), lifetime).ok_or(Bailout::Full)?;
        compiled.relocate(block.address()).ok_or(Bailout::Unlinkable)?;
        let Compiled {
            code: MachineCode { bytes, relocations, tables },
            profile,
            methods,
            objects,
            held,
            keepers,
            assumptions,
            ..
        } = compiled;
        let own = code_of(&method).ok_or(Bailout::Unlinkable)?;
        let state = &mut *self.0.lock();
        state.last_number += 1;
        let number = state.last_number;
        let mut references = Vec::new();
        let mut calls = Vec::new();
        for relocation in relocations {
            let offset = relocation.offset;
            match (relocation.target, bytes[offset as usize..].first_chunk()) {
                (Target::Object(object), _) => references.push((offset, object)),
                (Target::Call(callee), Some(&indirect)) => {
                    calls.push((
                        methods[usize::from(callee)],
                        DirectCall { caller: number, offset, indirect: u32::from_le_bytes(indirect) },
                    ));
                }
                _ => {}
            }
        }
        let mut callees = Vec::from_iter(calls.iter().filter_map(|(callee, _)| Some(code_of(callee)?.entry())));
        callees.sort_unstable();
        callees.dedup();
        let info = CodeInfo {
            number,
            entry_point,
            profile: profile.clone(),
            ticks: AtomicU32::new(0),
            failures: Mutex::default(),
            owner: method.version().id(),
            references: references.into(),
            callees: callees.into(),
            held,
        };
        let metadata = Metadata {
            tables,
            methods: methods.into(),
            objects: objects.into(),
            keepers: keepers.into(),
            extension: Box::new(info),
        };
        let code = CompiledCode::new(block, &bytes, metadata);
        // SAFETY: nothing can enter the code yet.
        if unsafe { update_references(&code, context.heap().young_start()) } {
            state.young.push(number);
        }
        for (callee, call) in calls {
            if let Some(callee) = code_of(&callee) {
                call.link(&code, callee.installed_address());
                state.calls.entry(callee.entry()).or_default().push(call);
            }
        }
        state.codes.insert(number, Arc::clone(&code));
        for assumption in assumptions.iter() {
            context.runtime().assume(dependent(&code), assumption);
        }
        let method_state = MethodState::of(own);
        let mut shared = method_state.shared.lock();
        let entry = shared.entry(entry_point);
        // SAFETY: the caller's promise. The registry has the code invalidated in time, and `free_unused` waits for its frames.
        unsafe { own.install(entry_point, code.block.address()) };
        state.retired.extend(entry.installed.replace(number));
        entry.tier = Some(tier);
        entry.profile = profile.or(entry.profile.take());
        if entry_point == EntryPoint::Method {
            state.link_callers(own);
            if tier == Tier::Optimizing {
                method_state.set_optimized_size(code.metadata.tables.usual_size);
            }
        }
        Ok(code)
    }

    /// The code that may run, by address. Its methods stay loaded until the next safepoint.
    pub fn valid_code(&self, _: &Context) -> Vec<Arc<CompiledCode>> {
        let mut codes = Vec::from_iter(self.0.lock().codes.values().filter(|code| !code.is_invalid()).cloned());
        codes.sort_by_key(|code| code.block.address());
        codes
    }

    /// Has the interpreter run an entry point from now on.
    pub fn uninstall(&self, request: Request) {
        if let Some(number) = request.with_state(|entry| entry.installed).flatten() {
            self.0.lock().uninstall(request, number);
        }
    }

    /// Puts code out of use, and makes its frames deoptimize. Returns what it was for.
    ///
    /// # Safety
    /// The world is stopped, and the code's method is still loaded.
    pub unsafe fn invalidate(&self, number: u32) -> Option<Request> {
        let state = &mut *self.0.lock();
        let code = Arc::clone(state.codes.get(&number).filter(|code| !code.is_invalid())?);
        state.forget_calls(CodeInfo::of(&code));
        state.uninstall(CodeInfo::request(&code), number);
        // SAFETY: the caller's promise; it has just been uninstalled.
        unsafe { code.invalidate() };
        Some(CodeInfo::request(&code))
    }

    /// See [`ijen_runtime::Engine::collected`].
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn collected(&self, context: &Context, world: &World, collected: Collected) {
        let state = &mut *self.0.lock();
        let mut moved = std::mem::take(&mut state.young);
        let has_marked = collected != Collected::Young;
        if has_marked {
            let is_unloaded = |code: &CompiledCode| context.class(CodeInfo::of(code).owner).is_none();
            for number in
                Vec::from_iter(state.codes.iter().filter(|(_, code)| is_unloaded(code)).map(|(&number, _)| number))
            {
                state.free(number);
            }
            let outdated = state.codes.values().filter(|code| !code.is_invalid() && has_outdated_object(context, code));
            for (request, number) in
                Vec::from_iter(outdated.map(|code| (CodeInfo::request(code), CodeInfo::of(code).number)))
            {
                state.uninstall(request, number);
            }
        }
        if collected == Collected::All {
            moved = state.codes.keys().copied().collect();
        }
        if state.retired.len() >= state.searched + SEARCH_BATCH || has_marked && state.retired.len() > state.searched {
            state.free_unused(&context.runtime(), world);
        }
        let young_start = context.heap().young_start();
        moved.retain(|number| {
            // SAFETY: the world is stopped.
            state
                .codes
                .get(number)
                .is_some_and(|code| !code.is_invalid() && unsafe { update_references(code, young_start) })
        });
        state.young = moved;
    }
}
