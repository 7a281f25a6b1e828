//! The list of all compiled code, for profilers.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use ijen_runtime::MethodRef;
use parking_lot::Mutex;

/// The machine code of one compilation.
#[derive(Clone, Copy)]
pub struct Piece {
    /// Where it starts.
    pub address: usize,
    /// Its size in bytes.
    pub length: usize,
    /// Its method, in the first version of that. The pause that unloads the method removes the piece.
    pub method: MethodRef,
}

/// What has become of a piece.
#[derive(Clone, Copy)]
pub enum Change {
    /// It has been written.
    Added(Piece),
    /// It has been freed. Its method may have been, too.
    Removed(Piece),
}

static PIECES: Mutex<BTreeMap<usize, Piece>> = Mutex::new(BTreeMap::new());
static OBSERVER: OnceLock<fn(Change)> = OnceLock::new();

/// All code that has not been freed, in the order of its addresses.
pub fn pieces() -> Vec<Piece> {
    PIECES.lock().values().copied().collect()
}

/// Has `observer` told of each change from now on. It must not wait for another thread.
pub fn observe(observer: fn(Change)) {
    OBSERVER.get_or_init(|| observer);
}

pub(crate) fn add(piece: Piece) {
    PIECES.lock().insert(piece.address, piece);
    OBSERVER.get().inspect(|observer| observer(Change::Added(piece)));
}

pub(crate) fn remove(address: usize) {
    let removed = PIECES.lock().remove(&address);
    OBSERVER.get().zip(removed).inspect(|&(observer, piece)| observer(Change::Removed(piece)));
}
