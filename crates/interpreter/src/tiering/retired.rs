//! Freeing compiled code that has been replaced, once no thread can return into it.
//!
//! A thread that is stopped inside compiled code has a frame of that code's method, and no later frame can enter it.

use std::collections::HashMap;

use ijen_runtime::{MethodRef, ThreadId, World};
use parking_lot::Mutex;

use super::Unit;
use crate::frames::Position;

/// The stacks are searched once this many more units have been replaced.
const BATCH: usize = 32;

/// A frame: its thread and its address.
type Activation = (ThreadId, usize);

struct Entry {
    _unit: Unit,
    /// Only compared, as the method may have been unloaded.
    method: usize,
    /// The method's frames that every search has found; `None` before the first.
    suspects: Option<Vec<Activation>>,
}

#[derive(Default)]
pub(crate) struct Retired(Mutex<Vec<Entry>>);

impl Retired {
    pub fn add(&self, method: MethodRef, unit: Unit) {
        self.0.lock().push(Entry { _unit: unit, method: method.as_ptr() as usize, suspects: None });
    }

    pub fn free_unused(&self, world: &World) {
        let mut entries = self.0.lock();
        if entries.iter().rev().take_while(|entry| entry.suspects.is_none()).count() < BATCH {
            return;
        }
        let mut frames: HashMap<_, Vec<Activation>> = entries.iter().map(|entry| (entry.method, Vec::new())).collect();
        for thread in world.threads() {
            for Position { fp, .. } in Position::all(thread) {
                if let Some(found) = frames.get_mut(&(fp.code().method.as_ptr() as usize)) {
                    found.push((thread.id(), fp.address() as usize));
                }
            }
        }
        frames.values_mut().for_each(|found| found.sort_unstable());
        entries.retain_mut(|entry| {
            let found = &frames[&entry.method];
            let suspects = entry.suspects.get_or_insert_with(|| found.clone());
            suspects.retain(|suspect| found.binary_search(suspect).is_ok());
            !suspects.is_empty()
        });
    }
}
