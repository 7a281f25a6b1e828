//! The nesting of a method's loops, as a weak topological order (Bourdoncle, 1993). A loop may have side entries.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::{Analysis, Budget, TooLarge};
use crate::BlockId;

const MAX_NESTING: usize = 64;

/// A part of a method, or of a loop's body.
#[allow(missing_docs)]
pub enum Region {
    Block(BlockId),
    Loop(Box<Loop>),
}

/// A strongly connected set of blocks.
pub struct Loop {
    /// The block that the search has entered it by.
    pub header: BlockId,
    /// All but the header.
    pub body: Vec<Region>,
    /// The header comes first.
    pub blocks: Vec<BlockId>,
    /// The registers that it writes.
    pub assigned: FixedBitSet,
}

/// Tarjan's search for strongly connected components, which is repeated within each of them.
struct Search<'a> {
    analysis: &'a Analysis,
    budget: &'a mut Budget,
    successors: Vec<SmallVec<[BlockId; 2]>>,
    /// By block, its number in the search; 0 before that, and [`DONE`] once it is in a region.
    numbers: Vec<u32>,
    count: u32,
    stack: Vec<BlockId>,
    nesting: usize,
}

const DONE: u32 = u32::MAX;

pub(super) fn find_regions(analysis: &Analysis, budget: &mut Budget) -> Result<Vec<Region>, TooLarge> {
    let blocks = analysis.form.blocks.len();
    let successors = (0..blocks as u32).map(|block| analysis.successors(BlockId(block))).collect();
    let mut search =
        Search { analysis, budget, successors, numbers: vec![0; blocks], count: 0, stack: Vec::new(), nesting: 0 };
    let mut regions = Vec::new();
    // A loop in a handler that only the interpreter enters may still be hot.
    for block in (0..blocks as u32).map(BlockId) {
        if search.numbers[block.index()] == 0 {
            search.visit(block, &mut regions)?;
        }
    }
    regions.reverse();
    Ok(regions)
}

impl Search<'_> {
    /// Adds the regions that a block leads to, last first, and returns the lowest number that it reaches.
    fn visit(&mut self, block: BlockId, regions: &mut Vec<Region>) -> Result<u32, TooLarge> {
        self.count += 1;
        let number = self.count;
        self.numbers[block.index()] = number;
        let height = self.stack.len();
        self.stack.push(block);
        let lowest = self.visit_successors(block, regions)?;
        if lowest < number {
            return Ok(lowest);
        }
        self.numbers[block.index()] = DONE;
        if lowest > number {
            self.stack.pop();
            regions.push(Region::Block(block));
        } else {
            let blocks = self.stack.split_off(height);
            regions.push(Region::Loop(Box::new(self.make_loop(blocks)?)));
        }
        Ok(DONE)
    }

    fn visit_successors(&mut self, block: BlockId, regions: &mut Vec<Region>) -> Result<u32, TooLarge> {
        let mut lowest = DONE;
        self.budget.spend(1 + self.successors[block.index()].len())?;
        for index in 0..self.successors[block.index()].len() {
            let next = self.successors[block.index()][index];
            let number = self.numbers[next.index()];
            lowest = lowest.min(if number == 0 { self.visit(next, regions)? } else { number });
        }
        Ok(lowest)
    }

    fn make_loop(&mut self, blocks: Vec<BlockId>) -> Result<Loop, TooLarge> {
        let form = &self.analysis.form;
        let mut assigned = FixedBitSet::with_capacity(form.registers.into());
        for &block in &blocks {
            self.budget.spend(form.block(block).steps.len())?;
            assigned.extend(self.analysis.steps(block).iter().filter_map(|step| Some(step.result?.0.index())));
            if form.block(block).is_handler {
                assigned.insert(form.first_temporary.index());
            }
        }
        for block in &blocks[1..] {
            self.numbers[block.index()] = 0;
        }
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(TooLarge);
        }
        let mut body = Vec::new();
        self.visit_successors(blocks[0], &mut body)?;
        self.nesting -= 1;
        body.reverse();
        Ok(Loop { header: blocks[0], body, blocks, assigned })
    }
}
