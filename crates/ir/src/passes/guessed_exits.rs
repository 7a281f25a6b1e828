//! Giving an exit back to a counted loop that has not reached its limit yet, as is usual at an on-stack replacement.
//!
//! Its test is a guard, which becomes a branch to a block that deoptimizes. The other loop passes look only at branches.

use super::induction::Induction;
use super::rewiring::branch;
use crate::{Cond, Graph, Loop, Op, Schedule, Trap, Value};

/// Returns whether it has changed anything.
pub(super) fn restore(graph: &mut Graph, schedule: &Schedule) -> bool {
    let guards = Vec::from_iter(schedule.loops.iter().filter_map(|found| final_guard(graph, schedule, found)));
    for &(guard, trap) in &guards {
        let (block, state) = (graph[guard].block, graph[guard].state);
        let test = graph.test_of(guard).expect("it is a guard");
        let header = graph[block].successors.remove(0);
        let jump = graph[block].nodes.pop().expect("the block has ended");
        graph[block].nodes.pop();
        let [latch, exit] = branch(graph, block, test, [graph[block].frequency, 0.0]);
        graph.place(latch, jump);
        graph[latch].successors.push(header);
        graph[header].predecessors[1] = latch;
        let deoptimize = graph.append(exit, Op::Deoptimize(trap), None, &[]);
        graph[deoptimize].state = state;
    }
    !guards.is_empty()
}

/// The guess about a counter that ends each iteration.
fn final_guard(graph: &mut Graph, schedule: &Schedule, found: &Loop) -> Option<(Value, Trap)> {
    let [_, latch] = graph[found.header].predecessors[..] else { return None };
    let [.., guard, _] = graph[latch].nodes[..] else { return None };
    let Op::Guard(Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge | Cond::Ne, trap) = graph[guard].op else { return None };
    let test = graph.test_of(guard).filter(|_| trap != Trap::EVENT)?;
    Induction::new(graph, schedule, found).counter_test(test)?;
    Some((guard, trap))
}
