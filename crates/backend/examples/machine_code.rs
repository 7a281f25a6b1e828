//! Prints the x86-64 code for `x * y + 1`. It runs on any processor.

#![forbid(unsafe_code)]

use ijen_backend::Features;
use ijen_ir::passes::{Settings, optimize};
use ijen_ir::{Binary, BlockId, Graph, Kind, Op, ValueTable};

fn main() {
    let mut graph = Graph::default();
    let mut table = ValueTable::default();
    let [x, y] = [0, 1].map(|index| graph.append(BlockId::ENTRY, Op::Parameter(index), Some(Kind::Int), &[]));
    let product = table.binary(&mut graph, BlockId::ENTRY, Binary::Mul, x, y);
    let sum = table.with_constant(&mut graph, BlockId::ENTRY, Binary::Add, product, 1);
    graph.append(BlockId::ENTRY, Op::Return, None, &[sum]);

    let schedule = optimize(&mut graph, Settings { is_thorough: true, has_vectors: false, checks: true });
    let code = ijen_backend::compile(&graph, &schedule, Features::default()).expect("the graph is small");
    println!("{} bytes: {:02x?}", code.bytes.len(), code.bytes);
}
