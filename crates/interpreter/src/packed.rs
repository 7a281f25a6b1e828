//! Tables of numbers in which each column is only as many bits wide as its largest value.
//!
//! A method's tables would otherwise take more memory than its instructions, and most are read once at most.

use serde::{Deserialize, Serialize};

/// The shape of a table whose rows are in a buffer that it shares with others.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Table<const COLUMNS: usize> {
    /// The byte at which the rows start.
    start: u32,
    rows: u32,
    /// For each column, the bit of a row at which it ends.
    #[serde(with = "serde_bytes")]
    ends: [u8; COLUMNS],
}

/// What must follow the last table of a buffer, since a number is read as a whole word.
pub(crate) const PADDING: [u8; 8] = [0; 8];

impl<const COLUMNS: usize> Table<COLUMNS> {
    /// Appends rows to a buffer. Together their columns must not be wider than 255 bits.
    pub fn pack(rows: impl Iterator<Item = [u32; COLUMNS]> + Clone, buffer: &mut Vec<u8>) -> Self {
        let mut used_bits = [0; COLUMNS];
        let mut count = 0;
        for row in rows.clone() {
            used_bits = std::array::from_fn(|column| used_bits[column] | row[column]);
            count += 1;
        }
        let widths = used_bits.map(|bits: u32| u32::BITS - bits.leading_zeros());
        let mut end = 0;
        let ends = widths.map(|width| {
            end += width;
            u8::try_from(end).expect("a row is at most 255 bits wide")
        });
        let start = buffer.len() as u32;
        let mut pending = 0_u64;
        let mut filled = 0;
        buffer.reserve((count as usize * end as usize).div_ceil(8) + PADDING.len());
        for row in rows {
            for (value, width) in row.into_iter().zip(widths) {
                pending |= u64::from(value) << filled;
                filled += width;
                if filled >= u32::BITS {
                    buffer.extend((pending as u32).to_le_bytes());
                    pending >>= u32::BITS;
                    filled -= u32::BITS;
                }
            }
        }
        buffer.extend(&pending.to_le_bytes()[..filled.div_ceil(8) as usize]);
        Self { start, rows: count, ends }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.rows as usize
    }

    /// Reads one number. This cannot panic, so the optimizer drops the reads whose results are not used.
    #[inline(always)]
    pub fn cell(&self, buffer: &[u8], row: usize, column: usize) -> u32 {
        debug_assert!(row < self.len());
        let begin = if column == 0 { 0 } else { self.ends[column - 1] };
        let bit = row * usize::from(self.ends[COLUMNS - 1]) + usize::from(begin);
        let word = buffer.get(self.start as usize + bit / 8..).and_then(<[u8]>::first_chunk);
        let mask = 1_u64.wrapping_shl(self.ends[column].wrapping_sub(begin).into()).wrapping_sub(1);
        (word.map_or(0, |&word| u64::from_le_bytes(word)) >> (bit % 8) & mask) as u32
    }

    #[inline]
    pub fn row(&self, buffer: &[u8], row: usize) -> [u32; COLUMNS] {
        std::array::from_fn(|column| self.cell(buffer, row, column))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_any_widths_are_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut buffer = Vec::new();
            let tables = [(); 2].map(|()| {
                let masks = [(); 5].map(|()| (u64::from(u32::MAX) >> random.u32(0..=32)) as u32);
                let rows: Vec<_> = (0..random.usize(..20)).map(|_| masks.map(|mask| random.u32(..) & mask)).collect();
                (Table::pack(rows.iter().copied(), &mut buffer), rows)
            });
            buffer.extend(PADDING);
            for (table, rows) in tables {
                assert_eq!(Vec::from_iter((0..table.len()).map(|row| table.row(&buffer, row))), rows);
            }
        }
    }
}
