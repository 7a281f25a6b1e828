//! The tables that lead from a method's instructions back to its bytecode and to the references in its frames.

use ijen_classfile::{CpIndex, Handler};
use serde::{Deserialize, Serialize};

use crate::packed::{PADDING, Table};
use crate::variants::Source;
use ijen_regcode::{Form, Live, Register};

/// The facts about one instruction that its handler does not need.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// The offset of the instruction, in words.
    pub offset: u32,
    /// The step of the register form that it comes from; `u32::MAX` if none.
    pub step: u32,
    /// Whether it is the backward jump of a loop, where iterations are sampled.
    pub closes_loop: bool,
    pub live: Live,
    pub bci: u16,
    pub subroutine: u16,
    /// The register whose value the accumulators hold when it starts, if it reads them.
    pub accumulated: Register,
    /// Where the operands in fields 0 and 1 come from, for choosing its handler when it links.
    pub sources: [Source; 2],
}

/// Where the code for an exception handler starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HandlerEntry {
    pub bci: u16,
    pub subroutine: u16,
    pub offset: u32,
}

impl Site {
    fn to_row(self) -> [u32; 9] {
        let Self { offset, step, closes_loop, live, bci, subroutine, accumulated, sources } = self;
        let flags = sources[1] as u32 | (sources[0] as u32) << 2 | u32::from(closes_loop) << 4;
        let [lasting, total, bci, subroutine] = [live.lasting, live.total, bci, subroutine].map(u32::from);
        [offset, step.wrapping_add(1), live.start, lasting, total, bci, subroutine, accumulated.0.into(), flags]
    }

    #[inline(always)]
    fn from_row(cell: impl Fn(usize) -> u32) -> Self {
        let [offset, step, start, lasting, total] = [cell(0), cell(1), cell(2), cell(3), cell(4)];
        let [bci, subroutine, accumulated, flags] = [cell(5), cell(6), cell(7), cell(8)];
        let source = |bits: u32| match bits & 3 {
            0 => Source::Frame,
            1 => Source::Accumulator,
            _ => Source::Constant,
        };
        Self {
            offset,
            step: step.wrapping_sub(1),
            closes_loop: flags >> 4 != 0,
            live: Live { start, lasting: lasting as u16, total: total as u16 },
            bci: bci as u16,
            subroutine: subroutine as u16,
            accumulated: Register(accumulated as u16),
            sources: [source(flags >> 2), source(flags)],
        }
    }
}

/// A method's side tables, bit-packed into one buffer.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sites {
    #[serde(with = "serde_bytes")]
    buffer: Box<[u8]>,
    /// One row for each [`Site`], sorted by offset.
    sites: Table<9>,
    /// For each word, the index in `sites` of its instruction. This makes stack walks fast.
    site_of_word: Table<1>,
    /// The lists of registers that [`Live`] refers to.
    references: Table<1>,
    /// One row for each [`HandlerEntry`], sorted.
    handler_entries: Table<3>,
    /// The exception table.
    handlers: Table<4>,
}

impl Sites {
    pub fn new(sites: &[Site], words: usize, form: &Form, handler_entries: &[HandlerEntry]) -> Self {
        let handler =
            |it: &Handler| [it.start.0, it.end.0, it.handler.0, it.catch_type.map_or(0, CpIndex::get)].map(u32::from);
        let mut buffer = Vec::with_capacity(12 * sites.len() + 16);
        let mut owners = Vec::with_capacity(words);
        let ends = sites.iter().skip(1).map(|site| site.offset as usize).chain([words]);
        for (index, end) in (0..).zip(ends) {
            owners.resize(end, [index]);
        }
        let handler_entry = |it: &HandlerEntry| [it.bci.into(), it.subroutine.into(), it.offset];
        Self {
            sites: Table::pack(sites.iter().map(|site| site.to_row()), &mut buffer),
            site_of_word: Table::pack(owners.iter().copied(), &mut buffer),
            references: Table::pack(form.references.iter().map(|register| [register.0.into()]), &mut buffer),
            handler_entries: Table::pack(handler_entries.iter().map(handler_entry), &mut buffer),
            handlers: Table::pack(form.handlers.iter().map(handler), &mut buffer),
            buffer: [&buffer[..], &PADDING].concat().into(),
        }
    }

    pub fn len(&self) -> usize {
        self.sites.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Site {
        Site::from_row(
            #[inline(always)]
            |column| self.sites.cell(&self.buffer, index, column),
        )
    }

    /// The [`Site::offset`] of a site.
    #[inline(always)]
    pub fn offset(&self, index: usize) -> usize {
        self.sites.cell(&self.buffer, index, 0) as usize
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Site> + ExactSizeIterator {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The index of the site whose instruction has the word at `offset`.
    #[inline(always)]
    pub fn index_at(&self, offset: u32) -> usize {
        self.site_of_word.cell(&self.buffer, offset as usize, 0) as usize
    }

    /// The registers that hold references in a frame at `offset`. Within an instruction, its operands no longer count.
    #[inline]
    pub fn references_at(&self, offset: u32) -> impl ExactSizeIterator<Item = Register> + Clone {
        let Site { offset: start, live, .. } = self.get(self.index_at(offset));
        let count = if start == offset { live.total } else { live.lasting };
        (live.start..live.start + u32::from(count))
            .map(|row| Register(self.references.cell(&self.buffer, row as usize, 0) as u16))
    }

    pub fn has_handlers(&self) -> bool {
        self.handler_entries.len() > 0
    }

    /// The handlers that cover an instruction, in order: where each starts, and the constant of the class that it catches.
    pub fn handlers_of(&self, bci: u16) -> impl Iterator<Item = (u16, Option<u16>)> {
        let rows = (0..self.handlers.len()).map(|row| self.handlers.row(&self.buffer, row).map(|it| it as u16));
        rows.filter(move |&[start, end, ..]| (start..end).contains(&bci))
            .map(|[.., handler, class]| (handler, (class != 0).then_some(class)))
    }

    /// The offset of the code for the handler at `bci`, as copied for a subroutine.
    pub fn handler_entry(&self, bci: u16, subroutine: u16) -> Option<u32> {
        let mut rows = 0..self.handler_entries.len();
        while !rows.is_empty() {
            let middle = rows.start.midpoint(rows.end);
            let [key @ .., offset] = self.handler_entries.row(&self.buffer, middle);
            match key.cmp(&[bci.into(), subroutine.into()]) {
                std::cmp::Ordering::Less => rows.start = middle + 1,
                std::cmp::Ordering::Equal => return Some(offset),
                std::cmp::Ordering::Greater => rows.end = middle,
            }
        }
        None
    }
}
