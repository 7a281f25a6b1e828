//! How much of the heap each class takes.

use ijen_runtime::ClassRef;

use crate::LiveObjects;

/// The live instances of one class.
#[derive(Clone, Copy)]
pub struct ClassShare {
    /// Their class.
    pub class: ClassRef,
    /// How many there are.
    pub instances: u64,
    /// Their own size, without what they refer to.
    pub bytes: u64,
}

/// The share of each class that has instances, the largest first.
pub fn histogram(objects: &LiveObjects<'_>) -> Vec<ClassShare> {
    let mut by_id: Vec<Option<ClassShare>> = Vec::new();
    objects.for_each(|object| {
        let id = object.class_id().0 as usize;
        by_id.resize(by_id.len().max(id + 1), None);
        let none_yet = || ClassShare { class: objects.context.class_of(object), instances: 0, bytes: 0 };
        let share = by_id[id].get_or_insert_with(none_yet);
        share.instances += 1;
        share.bytes += object.size() as u64;
    });
    let mut shares: Vec<_> = by_id.into_iter().flatten().collect();
    shares.sort_by_key(|share| std::cmp::Reverse(share.bytes));
    shares
}
