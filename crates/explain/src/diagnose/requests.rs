//! Which loader was last asked for a class. When Java code calls `loadClass`, the exception does not tell.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};
use ijen_loader::LoaderId;
use ijen_runtime::{Context, LoaderRef};
use parking_lot::Mutex;

use super::objects;

/// At least this many of the latest names are remembered, and at most twice as many.
const GENERATION: usize = 14_000;

/// The latest requests, by the hashes of their names.
#[derive(Default)]
pub struct RecentRequests {
    generations: Mutex<Generations>,
    hasher: DefaultHashBuilder,
}

#[derive(Default)]
struct Generations {
    young: HashMap<u64, LoaderId>,
    old: HashMap<u64, LoaderId>,
}

impl RecentRequests {
    pub fn add(&self, context: &Context, name: &[u8], loader: LoaderRef) {
        let known = self.get(name).and_then(|id| context.loader(id));
        let asked = known.filter(|&known| objects::is_or_descends_from(context, known, loader)).unwrap_or(loader);
        self.insert(name, asked.id());
    }

    fn insert(&self, name: &[u8], loader: LoaderId) {
        let generations = &mut *self.generations.lock();
        if generations.young.len() == GENERATION {
            std::mem::swap(&mut generations.young, &mut generations.old);
            generations.young.clear();
        }
        generations.young.insert(self.hasher.hash_one(name), loader);
    }

    /// The loader that was last asked for `name`, and not by delegation, unless that is too long ago.
    pub fn get(&self, name: &[u8]) -> Option<LoaderId> {
        let hash = self.hasher.hash_one(name);
        let generations = self.generations.lock();
        generations.young.get(&hash).or_else(|| generations.old.get(&hash)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_requests_are_forgotten() {
        let requests = RecentRequests::default();
        let name = |number: usize| format!("p/C{number}").into_bytes();
        for number in 0..=2 * GENERATION {
            requests.insert(&name(number), LoaderId(2));
        }
        assert!(requests.get(&name(0)).is_none());
        assert!((GENERATION..=2 * GENERATION).all(|number| requests.get(&name(number)) == Some(LoaderId(2))));
    }
}
