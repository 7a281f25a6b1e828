//! The sparse regions that a cycle means to evacuate, and the slots that lead into them.
//!
//! Only slots of old objects are recorded. If a root or a young object refers into a region, the region stays, so an
//! evacuation visits neither.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::collect::old::{OldSpace, REGION};
use crate::collect::policy::OldPolicy;
use crate::heap::Heap;
use crate::layout::to_bytes;
use crate::system::Table;

/// One pause evacuates one group, which has at most this many live units: 2 MB.
pub(super) const GROUP_UNITS: u32 = 8 * REGION;
/// A group with more slots than this stays, since updating them would take too long.
const MAX_GROUP_SLOTS: usize = 200_000;
const MAX_GROUPS: usize = 64;
/// A region is sparse if at most this much of it is live. Evacuating it then frees as much as it copies.
const SPARSE: u32 = REGION / 2;

/// The regions that one pause evacuates.
#[derive(Default)]
pub(super) struct Group {
    pub regions: Vec<u32>,
    /// Offsets from the heap's base. Some may have died or changed since.
    pub slots: Vec<usize>,
}

pub(crate) struct Candidates {
    /// For each region, one more than the index of its group, or 0.
    numbers: Table<AtomicU8>,
    groups: Mutex<Vec<Group>>,
    has_any: AtomicBool,
}

/// The live units and the number of each sparse region that is worth evacuating, sparsest first.
pub(super) fn sparse_regions(space: &OldSpace, policy: &OldPolicy) -> Vec<(u32, u32)> {
    let mut sparse = Vec::from_iter(space.evacuable_regions().filter(|&(live, _)| live <= SPARSE));
    sparse.sort_unstable();
    sparse.truncate((policy.evacuation_budget(space.free_units()) / REGION) as usize);
    if sparse.iter().map(|(live, _)| REGION - live).sum::<u32>() < policy.tolerated_fragmentation() {
        sparse.clear();
    }
    sparse
}

impl Candidates {
    pub fn new(end: u32) -> io::Result<Self> {
        let numbers = Table::new(end.div_ceil(REGION) as usize)?;
        Ok(Self { numbers, groups: Mutex::default(), has_any: AtomicBool::new(false) })
    }

    #[inline]
    pub fn has_any(&self) -> bool {
        self.has_any.load(Relaxed)
    }

    /// The number of the group that `object` starts in, or 0.
    #[inline(always)]
    pub(super) fn group_of(&self, object: u32) -> u8 {
        self.numbers[(object / REGION) as usize].load(Relaxed)
    }

    /// Keeps `object` in place during this cycle.
    #[inline]
    pub fn hold(&self, object: u32) {
        if self.has_any() && self.numbers.get((object / REGION) as usize).is_some_and(|it| it.load(Relaxed) != 0) {
            self.numbers[(object / REGION) as usize].store(0, Relaxed);
        }
    }

    /// Takes the first of `sparse` out of use, and puts them in groups.
    pub(super) fn select(&self, space: &mut OldSpace, sparse: Vec<(u32, u32)>) {
        let mut groups = self.groups.lock();
        let mut room = 0;
        for (live, region) in sparse {
            if groups.is_empty() || live > room {
                if groups.len() == MAX_GROUPS {
                    break;
                }
                groups.push(Group::default());
                room = GROUP_UNITS;
            }
            room -= live;
            space.unswept += space.take_region(region).map(|hole| hole.end - hole.start).sum::<u32>();
            self.numbers[region as usize].store(groups.len() as u8, Relaxed);
            groups.last_mut().expect("a group has been added").regions.push(region);
        }
        self.has_any.store(!groups.is_empty(), Relaxed);
    }

    /// Removes the last group that still has a region to evacuate, and returns it with its number.
    pub(super) fn take_group(&self) -> Option<(u8, Group)> {
        let mut groups = self.groups.lock();
        loop {
            let number = groups.len() as u8;
            let group = groups.pop()?;
            if group.regions.iter().any(|&region| self.group_of(region * REGION) == number) {
                return Some((number, group));
            }
        }
    }

    /// Ends the candidacy of a group's regions.
    pub(super) fn release(&self, group: &Group) {
        for &region in &group.regions {
            self.numbers[region as usize].store(0, Relaxed);
        }
    }

    pub(super) fn has_groups(&self) -> bool {
        !self.groups.lock().is_empty()
    }

    pub(super) fn clear(&self) {
        for group in self.groups.lock().drain(..) {
            self.release(&group);
        }
        self.has_any.store(false, Relaxed);
    }
}

/// One thread's buffer of slots that lead into candidates.
pub(crate) struct Recorder<'h> {
    heap: &'h Heap,
    has_candidates: bool,
    slots: Vec<(u8, usize)>,
}

impl<'h> Recorder<'h> {
    pub fn new(heap: &'h Heap) -> Self {
        Self { heap, has_candidates: heap.cycle.candidates.has_any(), slots: Vec::new() }
    }

    /// Deals with `slot`, which is anywhere and holds `object`.
    #[inline(always)]
    pub fn record(&mut self, slot: *mut u32, object: u32) {
        if self.has_candidates && self.heap.cycle.candidates.group_of(object) != 0 {
            self.add(slot, object);
        }
    }

    #[inline(never)]
    fn add(&mut self, slot: *mut u32, object: u32) {
        let candidates = &self.heap.cycle.candidates;
        let offset = slot.addr().wrapping_sub(self.heap.base().addr());
        if offset < to_bytes(self.heap.young_start()) {
            self.slots.push((candidates.group_of(object), offset));
        } else {
            candidates.hold(object);
        }
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        if self.slots.is_empty() {
            return;
        }
        let candidates = &self.heap.cycle.candidates;
        let mut groups = candidates.groups.lock();
        for &(number, offset) in &self.slots {
            // Another thread may have just withdrawn the region, and its number is then 0.
            let Some(group) = groups.get_mut(usize::from(number).wrapping_sub(1)) else { continue };
            group.slots.push(offset);
            if group.slots.len() > MAX_GROUP_SLOTS {
                candidates.release(&std::mem::take(group));
            }
        }
    }
}
