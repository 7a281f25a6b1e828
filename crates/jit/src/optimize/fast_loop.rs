//! Puts a fast copy before a counted loop.
//!
//! The preheader does once what each round would repeat, and works out for how many rounds the loop's test and its
//! bounds checks all pass. The copy runs those rounds without them, and without a poll. The loop as it was then does
//! the rest, which is mostly just its last test. It does all the work if any test in the preheader fails, so this
//! guesses nothing, and an exception is thrown in the right round.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Function, InstBuilder, Opcode, Value};

use super::Hints;
use super::body::Body;
use super::copy::{Round, value_in_round};
use super::preheader::{Preheader, arguments};
use super::survey::{Change, End, Survey};
use super::vector::Plan;

/// The rounds between two polls.
const MAX_ROUNDS: i64 = 1 << 14;
/// Rounds without branches are grouped, up to this many and this many instructions.
const MAX_GROUP: usize = 4;
const MAX_GROUP_INSTRUCTIONS: usize = 64;

pub(super) fn add(function: &mut Function, tree: &DominatorTree, hints: &Hints, body: &Body) {
    let mut code = Preheader::new(function, body.header());
    let start = code.block;
    if build(&mut code, tree, hints, body).is_none() {
        return code.discard();
    }
    let dfg = &mut function.dfg;
    dfg.insts[body.entry].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)[0]
        .set_block(start, &mut dfg.value_lists);
}

/// The header's parameters in a round, given those that change freely.
fn parameters(code: &mut Preheader<'_>, survey: &Survey<'_>, free: &[Value], round: Value, later: i64) -> Vec<Value> {
    let (parameters, mut free) = (code.function.dfg.block_params(survey.body.header()).to_vec(), free.iter());
    let value = |parameter| match survey.change(parameter) {
        Change::Never(value) => value,
        Change::Linear(value) => value_in_round(code, value, round, later),
        Change::Unclear | Change::Freely => *free.next().expect("there is one for each"),
    };
    parameters.into_iter().map(value).collect()
}

/// Of the values for the header's parameters, those that change freely.
pub(super) fn free_values(function: &Function, survey: &Survey<'_>, values: &[Value]) -> Vec<Value> {
    let pairs = function.dfg.block_params(survey.body.header()).iter().zip(values);
    pairs.filter(|&(&parameter, _)| matches!(survey.change(parameter), Change::Freely)).map(|(_, &it)| it).collect()
}

fn group_size(survey: &Survey<'_>) -> usize {
    let size: usize = survey.pieces.iter().map(|piece| piece.instructions.len()).sum();
    let is_straight = survey.pieces.iter().all(|piece| matches!(piece.end, End::Jump(_)));
    if is_straight { 1 << (MAX_GROUP_INSTRUCTIONS / size.max(1)).clamp(1, MAX_GROUP).ilog2() } else { 1 }
}

fn build(code: &mut Preheader<'_>, tree: &DominatorTree, hints: &Hints, body: &Body) -> Option<()> {
    let start = code.block;
    let survey = Survey::of(code, body, hints)?;
    let (safe, poll) = (code.rounds?, survey.poll?);
    let mut free = free_values(code.function, &survey, code.function.dfg.block_params(start));
    let plan = hints.has_vectors.then(|| Plan::of(code, &survey)).flatten();
    let mut limit = code.with_number(Opcode::Smin, safe, MAX_ROUNDS);
    if let Some(plan) = &plan {
        limit = plan.until_aligned(code, limit);
    }
    let group = if plan.is_some() { 1 } else { group_size(&survey) as i64 };
    let (rounds, zero) = (code.with_number(Opcode::Band, limit, -group), code.number(I64, 0));

    // It is never 0, but the backend computes a value where it is first used, which would be in the loop.
    code.require(rounds, true);

    let [head, done] = [(); 2].map(|()| code.new_block());
    let kinds: Vec<_> = free.iter().map(|&value| code.type_of(value)).collect();
    let [carried, results] = [head, done]
        .map(|block| kinds.iter().map(|&kind| code.function.dfg.append_block_param(block, kind)).collect::<Vec<_>>());
    let round = code.function.dfg.append_block_param(head, I64);
    let go_on = |code: &mut Preheader<'_>, free: &[Value], next: Value| {
        let has_more = code.cursor().ins().icmp(IntCC::SignedLessThan, next, rounds);
        code.cursor().ins().brif(has_more, head, &arguments(&[free, &[next]].concat()), done, &arguments(free));
    };
    if let Some(plan) = plan {
        let (vectors, scalars) = (code.new_block(), code.new_block());
        let applies = plan.applies(code, rounds);
        code.cursor().ins().brif(applies, vectors, &[], scalars, &[]);
        code.block = vectors;
        let (free, next) = plan.run(code, &free, rounds);
        go_on(code, &free, next);
        code.block = scalars;
    }
    code.cursor().ins().jump(head, &arguments(&[&free[..], &[zero]].concat()));

    (code.block, free) = (head, carried);
    for later in 0..group {
        let values = parameters(code, &survey, &free, round, later);
        let next = Round::add(code, (&survey, tree), values, (round, later))?;
        free = free_values(code.function, &survey, &next);
    }
    let next = code.cursor().ins().iadd_imm_s(round, group);
    go_on(code, &free, next);

    code.block = done;
    let (values, again) = (arguments(&parameters(code, &survey, &results, rounds, 0)), code.new_block());
    let has_more = code.cursor().ins().icmp(IntCC::SignedLessThan, limit, safe);
    code.cursor().ins().brif(has_more, again, &[], body.header(), &values);
    code.block = again;
    let Change::Never(address) = survey.change(code.function.dfg.inst_args(poll)[0]) else { return None };
    let flags = code.function.dfg.insts[poll].memflags_data(&code.function.dfg)?;
    // The limit of frames is 0 while another thread waits for this one.
    let frame_limit = code.cursor().ins().atomic_load(I64, flags, address);
    code.cursor().ins().brif(frame_limit, start, &values, body.header(), &values);
    Some(())
}
