use ijen_loader::{Constraints, LoaderId, Violation};
use proptest::prelude::*;

use crate::support::seeded;

const LOADERS: usize = 6;

#[test]
fn a_constraint_concerns_one_name() {
    let mut constraints = Constraints::new();
    constraints.add(b"A", (LoaderId(1), Some('a')), (LoaderId(2), None)).unwrap();
    assert_eq!(constraints.record(b"B", LoaderId(2), 'b'), Ok(()));
    assert_eq!(constraints.record(b"A", LoaderId(2), 'b'), Err(Violation { existing: 'a' }));
}

#[test]
fn unloading_frees_ids_but_keeps_the_survivors_tied() {
    let mut constraints = Constraints::new();
    constraints.add(b"A", (LoaderId(1), None), (LoaderId(2), Some('a'))).unwrap();
    constraints.add(b"A", (LoaderId(2), Some('a')), (LoaderId(3), None)).unwrap();
    constraints.retain(|loader| loader != LoaderId(2), |class| class != 'a');
    assert_eq!(constraints.record(b"A", LoaderId(2), 'x'), Ok(()));
    assert_eq!(constraints.record(b"A", LoaderId(1), 'b'), Ok(()));
    assert_eq!(constraints.record(b"A", LoaderId(3), 'c'), Err(Violation { existing: 'b' }));
}

/// JVMS §5.3.4, stated directly: no two loaders in one transitive group have different classes.
fn is_consistent(group: &[usize; LOADERS], class: &[Option<u8>; LOADERS]) -> bool {
    let differ = |a: usize, b: usize| class[a].zip(class[b]).is_some_and(|(x, y)| x != y);
    !(0..LOADERS).any(|a| (0..a).any(|b| group[a] == group[b] && differ(a, b)))
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn violations_are_those_of_the_specification(
        steps in prop::collection::vec((0..LOADERS, 0..LOADERS, prop::option::of(0..3_u8)), 0..24),
    ) {
        let mut constraints = Constraints::new();
let mut group = std::array::from_fn(|loader| loader);
let mut class = [None; LOADERS];
        for (a, b, loaded) in steps {
let mut next_group = group;
let mut next_class = class;
let first = LoaderId(a as u32);
let second = LoaderId(b as u32);
            let result = if let Some(loaded) = loaded.filter(|_| class[a].is_none()) {
                next_class[a] = Some(loaded);
                constraints.record(b"A", first, loaded)
            } else {
                next_group = group.map(|it| if it == group[b] { group[a] } else { it });
                constraints.add(b"A", (first, class[a]), (second, class[b]))
            };
            prop_assert_eq!(result.is_ok(), is_consistent(&next_group, &next_class));
            if result.is_ok() {
group = next_group;
class = next_class;
            }
        }
    }
}
