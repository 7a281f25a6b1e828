//! The text form of a graph. Nodes and blocks are numbered in the order in which they are printed.

use std::fmt::{self, Write};

use hashbrown::HashMap;
use ijen_classfile::Kind;

use crate::{Graph, Op, Schedule, Symbol, Value};

impl Graph {
    /// The live blocks as text. `method` names a method of the compilation's list.
    pub fn to_text(&self, schedule: &Schedule, method: impl Fn(u16) -> String) -> String {
        let nodes = schedule.order.iter().flat_map(|&block| self[block].phis.iter().chain(&self[block].nodes));
        let numbers = nodes.copied().filter(|&value| self[value].kind.is_some()).zip(0..).collect();
        let mut printer = Printer { graph: self, schedule, numbers, method: &method, text: String::new() };
        printer.blocks().expect("a string takes any text");
        printer.text
    }
}

struct Printer<'a> {
    graph: &'a Graph,
    schedule: &'a Schedule,
    numbers: HashMap<Value, u32>,
    method: &'a dyn Fn(u16) -> String,
    text: String,
}

impl Printer<'_> {
    fn blocks(&mut self) -> fmt::Result {
        let (graph, schedule) = (self.graph, self.schedule);
        for (position, &id) in schedule.order.iter().enumerate() {
            let block = &graph[id];
            let role = if schedule.loop_at(id).is_some() { "loop " } else { "" };
            writeln!(self.text, "{role}b{position}: ×{:.3}", block.frequency)?;
            for &value in block.phis.iter().chain(&block.nodes) {
                self.node(value)?;
            }
            self.text.pop();
            for &next in &block.successors {
                write!(self.text, " b{}", schedule.position(next))?;
            }
            self.text.push('\n');
        }
        Ok(())
    }

    fn name(&self, value: Value) -> String {
        match (self.graph[value].op, self.graph[value].kind) {
            (Op::Constant(_), Some(Kind::Reference)) => "null".into(),
            (Op::Constant(bits), Some(Kind::Float)) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Op::Constant(bits), Some(Kind::Double)) => format!("{:?}", f64::from_bits(bits)),
            (Op::Constant(bits), Some(Kind::Long)) => format!("{}L", bits.cast_signed()),
            (Op::Constant(bits), _) => format!("{}", bits as i32),
            (Op::Address(Symbol::Entry(method)), _) => format!("&{}", (self.method)(method)),
            (op, _) if op.floats() => format!("{op:?}"),
            _ => self.numbers.get(&value).map_or("dead".into(), |number| format!("v{number}")),
        }
    }

    fn names(&self, values: &[Value]) -> String {
        Vec::from_iter(values.iter().map(|&value| self.name(value))).join(", ")
    }

    fn node(&mut self, value: Value) -> fmt::Result {
        let node = &self.graph[value];
        let result = match node.kind {
            Some(_) if node.is_vector => format!("{}: Vector = ", self.name(value)),
            Some(kind) => format!("{}: {kind:?} = ", self.name(value)),
            None => String::new(),
        };
        let op = match node.op {
            Op::Unary(op) => format!("{op:?}"),
            Op::Binary(op) => format!("{op:?}"),
            Op::Load(access) => format!("Load {:?}+{}", access.memory, access.offset),
            Op::Store(access) => format!("Store {:?}+{}", access.memory, access.offset),
            Op::Simd(op) => format!("{op:?}").replace(", ", " "),
            Op::LoadVector(access, extent) => format!("LoadVector {extent:?}+{}", access.offset),
            Op::StoreVector(access, extent) => format!("StoreVector {extent:?}+{}", access.offset),
            Op::ElementAddress(_) => "ElementAddress".into(),
            Op::Barrier(_) => "Barrier".into(),
            Op::Guard(cond, _) => format!("Guard {cond:?}"),
            Op::EnterLoop(_) => "Goto".into(),
            Op::Deoptimize(_) => "Deoptimize".into(),
            Op::Call(callee) => format!("Call {}", callee.method.map_or("indirect".into(), self.method)),
            Op::CallIntrinsic(method) => format!("CallIntrinsic {}", (self.method)(method)),
            op => format!("{op:?}"),
        };
        let inputs = self.names(&node.inputs);
        write!(self.text, "  {result}{op}{}{inputs}", if inputs.is_empty() { "" } else { " " })?;
        if let Some(state) = node.state {
            let frames = self.graph.frames(Some(state)).map(|frame| self.names(&self.graph[frame].values));
            let values = Vec::from_iter(frames).join(" | ");
            let state = &self.graph[state];
            write!(self.text, "  [{}@{}: {values}]", (self.method)(state.method), state.position)?;
        }
        writeln!(self.text)
    }
}
