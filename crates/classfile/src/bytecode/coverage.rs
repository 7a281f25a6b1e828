//! Finding the exception handlers of an instruction without reading the whole table.

use std::ops::Range;

use super::Bci;

/// An index of the protected ranges of an exception table.
///
/// It is a binary tree over the entries, whose nodes span the ranges below them. Compilers list handlers roughly in the
/// order of the code, so a search visits few nodes; for no table does it visit more than about four for each entry.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The tree in heap order: the root is at 1, and the second half holds the leaves.
    spans: Vec<Range<u16>>,
}

const NOTHING: Range<u16> = Range { start: u16::MAX, end: 0 };

impl Coverage {
    /// Indexes the ranges of another table, in the same memory.
    pub fn reset(&mut self, ranges: impl ExactSizeIterator<Item = Range<Bci>>) {
        let leaves = if ranges.len() == 0 { 0 } else { ranges.len().next_power_of_two() };
        self.spans.clear();
        self.spans.resize(leaves, NOTHING);
        self.spans.extend(ranges.map(|range| range.start.0..range.end.0));
        self.spans.resize(2 * leaves, NOTHING);
        for node in (1..leaves).rev() {
            let left = &self.spans[2 * node];
            let right = &self.spans[2 * node + 1];
            self.spans[node] = left.start.min(right.start)..left.end.max(right.end);
        }
    }

    /// The first entry, from number `from` on, that covers `bci`. Adds the nodes that it visits to `work`.
    #[inline]
    pub fn find(&self, from: usize, bci: Bci, work: &mut usize) -> Option<usize> {
        let leaves = self.spans.len() / 2;
        if from >= leaves {
            return None;
        }
        // The largest subtree that starts with a given node.
        let widen = |node: usize| node >> node.trailing_zeros();
        let mut node = widen(leaves + from);
        loop {
            *work += 1;
            if !self.spans[node].contains(&bci.0) {
                node = widen(node + 1);
                if node == 1 {
                    return None;
                }
            } else if node >= leaves {
                return Some(node - leaves);
            } else {
                node *= 2;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_reading_the_table_does() {
        let mut coverage = Coverage::default();
        for len in [0, 1, 2, 7, 8, 33] {
            let ranges: Vec<_> = (0..len).map(|n| Bci(n * 37 % 50)..Bci(n * 37 % 50 + n % 9)).collect();
            coverage.reset(ranges.iter().cloned());
            for (bci, from) in (0..60).map(Bci).flat_map(|bci| (0..=ranges.len()).map(move |from| (bci, from))) {
                let expected = (from..ranges.len()).find(|&entry| ranges[entry].contains(&bci));
                assert_eq!(coverage.find(from, bci, &mut 0), expected);
            }
        }
    }

    #[test]
    fn a_table_in_the_order_of_the_code_takes_little_work() {
        let mut coverage = Coverage::default();
        let mut work = 0;
        coverage.reset((0..8000).map(|n| Bci(8 * n)..Bci(8 * n + 4)));
        assert_eq!(coverage.find(0, Bci(40_001), &mut work), Some(5000));
        assert_eq!(coverage.find(5001, Bci(40_001), &mut work), None);
        assert!(work < 40, "{work}");
    }
}
