//! Builds the graph of `(x < y ? x : y) / 8`, and prints it before and after the passes.

#![forbid(unsafe_code)]

use ijen_ir::passes::{Settings, optimize};
use ijen_ir::{Binary, BlockId, Cond, Graph, Kind, Op, Schedule, ValueTable, check};

fn main() -> Result<(), String> {
    let mut graph = Graph::default();
    let [x, y] = [0, 1].map(|index| graph.append(BlockId::ENTRY, Op::Parameter(index), Some(Kind::Int), &[]));
    graph.append(BlockId::ENTRY, Op::Branch(Cond::Lt), None, &[x, y]);
    let sides = [0.5, 0.5].map(|frequency| graph.add_block(&[BlockId::ENTRY], frequency));
    for side in sides {
        graph.append(side, Op::Goto, None, &[]);
    }
    let merge = graph.add_block(&sides, 1.0);
    let least = graph.add_phi(merge, Kind::Int, &[x, y]);
    // A value table simplifies each operation as it is added, so this one becomes shifts.
    let quotient = ValueTable::default().with_constant(&mut graph, merge, Binary::Div, least, 8);
    graph.append(merge, Op::Return, None, &[quotient]);

    let method_name = |number| format!("m{number}");
    let schedule = Schedule::new(&mut graph);
    check(&graph, &schedule)?;
    println!("As built:\n{}", graph.to_text(&schedule, method_name));
    let schedule = optimize(&mut graph, Settings { is_thorough: true, has_vectors: false, checks: true });
    println!("Optimized:\n{}", graph.to_text(&schedule, method_name));
    Ok(())
}
