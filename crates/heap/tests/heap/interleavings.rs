//! A check of the marking protocol over all short schedules of a program, a marker and the minor collector.
//!
//! The heap is a chain of three old nodes, and the program has one variable. Each schedule runs on the real heap. When
//! its cycle has ended, the checker must find all that is reachable in place.

use ijen_heap::*;

use crate::world::*;

const HEAD: usize = 0;
const VARIABLE: usize = 1;
/// The nodes are large enough for sweeping to list the hole that one leaves.
const CHAIN: usize = WIDE_SLOTS[0];
const SIDE: usize = WIDE_SLOTS[1];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    /// The marker scans one object.
    Mark,
    Minor,
    /// Takes the last node off the chain, into the variable.
    Unlink,
    /// Moves the variable into the chain's head, which the marker scans first.
    Hide,
    /// Replaces the variable by a young node that holds it.
    Wrap,
}

const ACTIONS: [Action; 5] = [Action::Mark, Action::Minor, Action::Unlink, Action::Hide, Action::Wrap];

/// Runs a schedule. `has_barrier` is false to show that the check finds a fault in the protocol.
fn run(world: &mut World, schedule: &[Action], has_barrier: bool) -> Result<(), Corruption> {
    world.roots.strong = vec![RawRef::NULL; 2];
    for _ in 0..3 {
        let node = world.allocate(WIDE, 0).unwrap();
        world.obj(node).unwrap().put_ref(CHAIN, world.obj(world.roots.strong[HEAD]));
        world.roots.strong[HEAD] = node;
    }
    world.start_cycle();
    for action in schedule {
        let variable = world.roots.strong[VARIABLE];
        match action {
            Action::Mark => _ = world.step(1),
            Action::Minor => _ = world.collect(Request::Minor),
            Action::Unlink => {
                let chain = Vec::from_iter(std::iter::successors(Some(world.root(HEAD)), |node| node.get_ref(CHAIN)));
                if let [.., previous, last] = chain[..] {
                    previous.put_ref(CHAIN, None);
                    world.roots.strong[VARIABLE] = last.raw();
                }
            }
            Action::Hide => {
                if has_barrier || variable.0 >= world.heap.young_start() {
                    world.root(HEAD).put_ref(SIDE, world.obj(variable));
                } else {
                    // SAFETY: the fault is on purpose, and only the checker reads the field afterwards.
                    unsafe { world.root(HEAD).set(SIDE, variable.0) };
                }
                world.roots.strong[VARIABLE] = RawRef::NULL;
            }
            Action::Wrap => {
                let node = world.allocate(WIDE, 0).unwrap();
                world.obj(node).unwrap().put_ref(SIDE, world.obj(world.roots.strong[VARIABLE]));
                world.roots.strong[VARIABLE] = node;
            }
        }
        world.check()?;
    }
    while world.heap.stage() != Stage::Idle {
        if world.step(Heap::STEP) == Progress::NeedsPause {
            world.collect(Request::Minor);
        }
        world.check()?;
    }
    Ok(())
}

fn schedules(length: u32) -> impl Iterator<Item = Vec<Action>> {
    let count = ACTIONS.len();
    (0..count.pow(length))
        .map(move |number| (0..length).map(|digit| ACTIONS[number / count.pow(digit) % count]).collect())
}

#[test]
#[cfg_attr(miri, ignore)]
fn no_schedule_loses_an_object() {
    let mut world = World::concurrent(256 * KB);
    for schedule in schedules(5) {
        assert_eq!(run(&mut world, &schedule, true), Ok(()), "{schedule:?}");
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn some_schedule_loses_an_object_without_the_barrier() {
    assert!(schedules(3).any(|schedule| run(&mut World::concurrent(256 * KB), &schedule, false).is_err()));
}
