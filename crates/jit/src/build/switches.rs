//! Switches, as tests of the commonest cases, searches and tables.

use ijen_ir::{Binary, Cond, Op, Test, Value};
use ijen_regcode::BlockId;

use super::splits::RARE;
use super::state::Path;
use super::{Builder, Built, Flow, Stop};
use crate::bailout::Bailout;
use crate::speculation::Check;

/// A switch with at least this many cases, at most [`MAX_GAP`] apart on average, becomes a table.
const MIN_TABLE_CASES: usize = 5;
const MAX_GAP: usize = 6;
/// A case that is taken this often is tested first.
const DOMINANT_SHARE: f32 = 0.45;

#[derive(Clone, Copy)]
struct Case {
    key: i32,
    /// An index into [`Switch::targets`].
    target: usize,
    weight: f32,
}

struct Switch {
    key: Value,
    /// The default comes first. `None` has never been taken, and is left out.
    targets: Vec<Option<BlockId>>,
}

impl Builder<'_, '_> {
    pub(super) fn switch(&mut self, key: Value, cases: &[(i32, BlockId)], default: BlockId) -> Built<Flow> {
        let mut others = Vec::from_iter(cases.iter().map(|case| case.1).filter(|&block| block != default));
        others.sort_unstable_by_key(|block| block.0);
        others.dedup();
        let target_of = |block: BlockId| others.binary_search_by_key(&block.0, |it| it.0).map_or(0, |index| index + 1);
        let blocks = Vec::from_iter([default].into_iter().chain(others.iter().copied()));
        if let Some(number) = self.graph.number(key) {
            let block = cases.iter().find(|case| i64::from(case.0) == number).map_or(default, |case| case.1);
            if self.is_threading {
                self.count(Check::Branch, target_of(block), blocks.len());
            }
            return self.go_to(block);
        }
        let counts = self.counts(Check::Branch).filter(|counts| counts.len() == blocks.len());
        let prunes =
            counts.as_ref().is_some_and(|counts| self.may_prune(Check::Branch, counts.iter().sum::<f32>() / 2.0));
        let weights = counts
            .unwrap_or_else(|| blocks.iter().map(|&block| if self.may_have_run(block) { 1.0 } else { RARE }).collect());
        let targets = Vec::from_iter(
            blocks.iter().zip(&weights).map(|(&block, &weight)| (weight > 0.0 || !prunes).then_some(block)),
        );
        let mut keys = vec![0.0; blocks.len()];
        for case in cases {
            keys[target_of(case.1)] += 1.0;
        }
        let cases = cases
            .iter()
            .map(|&(key, block)| (key, target_of(block)))
            .filter(|&(_, target)| targets[target] != targets[0]);
        let cases =
            Vec::from_iter(cases.map(|(key, target)| Case { key, target, weight: weights[target] / keys[target] }));
        let start = self.suspend();
        self.search(&Switch { key, targets }, Some(start), &cases, weights[0])?;
        Err(Stop::PathEnded)
    }

    fn take_case(&mut self, switch: &Switch, path: Option<Path>, target: usize) -> Result<(), Bailout> {
        self.follow(path, &mut Vec::new(), |this| {
            let Some(block) = switch.targets[target] else { return this.deoptimize(this.trap(Check::Branch)) };
            this.count(Check::Branch, target, switch.targets.len());
            this.go_to(block)
        })
    }

    /// `rest` is the weight of the default among the keys that get here.
    fn search(&mut self, switch: &Switch, path: Option<Path>, cases: &[Case], rest: f32) -> Result<(), Bailout> {
        let (Some(first), Some(last)) = (cases.first(), cases.last()) else { return self.take_case(switch, path, 0) };
        let weight_of = |cases: &[Case]| cases.iter().map(|case| case.weight).sum::<f32>();
        let total = weight_of(cases) + rest + f32::MIN_POSITIVE;
        let heaviest = cases.iter().copied().reduce(|a, b| if b.weight > a.weight { b } else { a }).unwrap_or(*first);
        self.check_budget()?;
        self.follow(path, &mut Vec::new(), |this| {
            if cases.len() < MIN_TABLE_CASES || heaviest.weight >= DOMINANT_SHARE * total {
                let key = this.int(heaviest.key);
                let [holds, fails] = this.branch(Test(Cond::Eq, switch.key, key), heaviest.weight / total)?;
                this.take_case(switch, holds, heaviest.target)?;
                this.search(
                    switch,
                    fails,
                    &Vec::from_iter(cases.iter().copied().filter(|case| case.key != heaviest.key)),
                    rest,
                )?;
            } else if last.key.abs_diff(first.key) as usize <= MAX_GAP * cases.len() {
                this.table_switch(switch, cases, rest / total)?;
            } else {
                let (lower, upper) = cases.split_at(cases.len() / 2);
                let key = this.int(upper[0].key);
                let [holds, fails] =
                    this.branch(Test(Cond::Lt, switch.key, key), (weight_of(lower) + rest / 2.0) / total)?;
                this.search(switch, holds, lower, rest / 2.0)?;
                this.search(switch, fails, upper, rest / 2.0)?;
            }
            Err(Stop::PathEnded)
        })
    }

    fn table_switch(&mut self, switch: &Switch, cases: &[Case], default_share: f32) -> Built {
        let low = cases[0].key;
        let length = cases[cases.len() - 1].key.abs_diff(low) as usize + 1;
        let has_gaps = length > cases.len();
        let inside_share = if has_gaps { default_share / 2.0 } else { 0.0 };
        let index = self.with_constant(Binary::Sub, switch.key, low.into());
        let bound = self.int(length as i32);
        let [inside, outside] = self.branch(Test(Cond::Below, index, bound), 1.0 - default_share + inside_share)?;
        self.take_case(switch, outside, 0)?;
        self.resume(inside.ok_or(Stop::PathEnded)?);
        let mut used = Vec::from_iter(cases.iter().map(|case| case.target).chain(has_gaps.then_some(0)));
        used.sort_unstable();
        used.dedup();
        let total = cases.iter().map(|case| case.weight).sum::<f32>().max(f32::MIN_POSITIVE);
        let mut table = vec![0; length];
        let mut shares = vec![0.0; used.len()];
        shares[0] = inside_share;
        for case in cases {
            let successor = used.partition_point(|&target| target < case.target);
            table[case.key.abs_diff(low) as usize] = u16::try_from(successor).map_err(|_| Bailout::TooLarge)?;
            shares[successor] += case.weight / total * (1.0 - inside_share);
        }
        self.graph.tables.push(table);
        self.emit(Op::Switch(self.graph.tables.len() as u32 - 1), None, &[index]);
        let paths = Vec::from_iter(shares.into_iter().map(|share| self.successor(share.max(RARE))));
        for (path, target) in paths.into_iter().zip(used) {
            self.take_case(switch, Some(path), target)?;
        }
        Ok(())
    }
}
