//! The checker and the passes, on graphs that are built by hand.

use ijen_ir::passes::{Settings, optimize};
use ijen_ir::{Binary, BlockId, Cond, Graph, Kind, Op, Schedule, Trap, Value, ValueTable, check};

const ENTRY: BlockId = BlockId::ENTRY;

fn with_two_ints() -> (Graph, [Value; 2]) {
    let mut graph = Graph::default();
    let parameters = [0, 1].map(|index| graph.append(ENTRY, Op::Parameter(index), Some(Kind::Int), &[]));
    (graph, parameters)
}

/// Branches on `x < y`, and returns the two sides and the block where they meet.
fn diamond(graph: &mut Graph, [x, y]: [Value; 2], probability: f32) -> ([BlockId; 2], BlockId) {
    graph.append(ENTRY, Op::Branch(Cond::Lt), None, &[x, y]);
    let sides = [probability, 1.0 - probability].map(|frequency| graph.add_block(&[ENTRY], frequency));
    for side in sides {
        graph.append(side, Op::Goto, None, &[]);
    }
    (sides, graph.add_block(&sides, 1.0))
}

fn optimized(mut graph: Graph) -> String {
    let schedule = optimize(&mut graph, Settings { is_thorough: true, has_vectors: false, checks: true });
    graph.to_text(&schedule, |number| format!("m{number}"))
}

fn problem(mut graph: Graph) -> String {
    let schedule = Schedule::new(&mut graph);
    check(&graph, &schedule).unwrap_err()
}

fn minimum(probability: f32) -> Graph {
    let (mut graph, parameters) = with_two_ints();
    let (_, merge) = diamond(&mut graph, parameters, probability);
    let least = graph.add_phi(merge, Kind::Int, &parameters);
    graph.append(merge, Op::Return, None, &[least]);
    graph
}

#[test]
fn only_an_unpredictable_branch_becomes_a_selection() {
    let expected = "\
b0: ×1.000
  v0: Int = Parameter(0)
  v1: Int = Parameter(1)
  v2: Int = Select(Lt) v0, v1, v0, v1
  Return v2
";
    assert_eq!(optimized(minimum(0.5)), expected);
    assert!(optimized(minimum(0.01)).contains("Branch(Lt) v0, v1"));
}

#[test]
fn a_value_is_reused_only_where_it_dominates() {
    let (mut graph, [x, y]) = with_two_ints();
    let mut table = ValueTable::default();
    let sum = table.binary(&mut graph, ENTRY, Binary::Add, x, y);
    let ([side, _], merge) = diamond(&mut graph, [x, y], 0.5);
    let product = table.binary(&mut graph, side, Binary::Mul, x, y);
    assert_eq!(table.binary(&mut graph, merge, Binary::Add, x, y), sum);
    assert_ne!(table.binary(&mut graph, merge, Binary::Mul, x, y), product);
}

#[test]
fn folded_constants_wrap_as_in_java() {
    let mut graph = Graph::default();
    let least = graph.int(i32::MIN);
    let quotient = ValueTable::default().with_constant(&mut graph, ENTRY, Binary::Div, least, -1);
    assert_eq!(graph.number(quotient), Some(i32::MIN.into()));
}

#[test]
fn the_checker_rejects_a_use_that_its_definition_does_not_dominate() {
    let (mut graph, [x, y]) = with_two_ints();
    let ([side, _], merge) = diamond(&mut graph, [x, y], 0.5);
    let sum = graph.append(side, Op::Binary(Binary::Add), Some(Kind::Int), &[x, y]);
    graph.append(merge, Op::Return, None, &[sum]);
    assert!(problem(graph).ends_with("is not available"));
}

#[test]
fn the_checker_rejects_a_guard_without_a_frame_state() {
    let (mut graph, parameters) = with_two_ints();
    graph.append(ENTRY, Op::Guard(Cond::Lt, Trap::EVENT), None, &parameters);
    graph.append(ENTRY, Op::Return, None, &[]);
    assert!(problem(graph).ends_with("it has no frame state"));
}
