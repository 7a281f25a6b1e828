//! Inflates entries of a known size.

use bytes::Bytes;
use zlib_rs::{InflateConfig, ReturnCode, decompress_slice};

use super::{Fault, checked_size, text};

/// Deflate spends at least two bits on a run of 258 bytes.
const MAX_RATIO: usize = 258 * 4;

/// What surrounds a deflate stream.
#[derive(Clone, Copy)]
pub enum Framing {
    /// Nothing, as in a zip file.
    Raw,
    /// A zlib header and checksum, as in an image.
    Zlib,
}

/// Inflates the `data` of `entry`, which must give exactly `size` bytes.
pub fn inflate(entry: &[u8], data: &[u8], size: u64, framing: Framing) -> Result<Bytes, Fault> {
    let damaged = || Fault::DamagedEntry { entry: text(entry).into_owned() };
    let size = checked_size(entry, size)?;
    if size > data.len().saturating_mul(MAX_RATIO) {
        return Err(damaged());
    }
    let window_bits = match framing {
        Framing::Raw => -15,
        Framing::Zlib => 15,
    };
    let mut output = vec![0; size];
    let (written, status) = decompress_slice(&mut output, data, InflateConfig { window_bits });
    if status != ReturnCode::Ok || written.len() != size {
        return Err(damaged());
    }
    Ok(output.into())
}
