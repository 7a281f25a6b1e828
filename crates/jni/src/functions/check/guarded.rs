//! Copies with a guard at each end, which C code gets in place of the elements of arrays and strings.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::{ptr, slice};

use ijen_runtime::Context;
use jni_sys::{JNI_ABORT, JNI_COMMIT};
use parking_lot::Mutex;

use super::{Checked, Registers, require, slot};
use crate::env::Env;
use crate::functions::critical::size_of_elements;
use crate::locals::Ref;

/// Its length keeps the alignment that the allocator gives.
const GUARD: [u8; 32] = [0xab; _];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Elements,
    Critical,
    Units,
    Utf,
}

/// A function that lends memory, and the one that takes it back.
#[derive(Clone, Copy, PartialEq)]
struct Pair {
    get: usize,
    release: usize,
    kind: Kind,
}

fn pairs() -> impl Iterator<Item = Pair> {
    let of_arrays =
        (0..8).map(|it| (slot!(GetBooleanArrayElements) + it, slot!(ReleaseBooleanArrayElements) + it, Kind::Elements));
    let others = [
        (slot!(GetPrimitiveArrayCritical), slot!(ReleasePrimitiveArrayCritical), Kind::Critical),
        (slot!(GetStringChars), slot!(ReleaseStringChars), Kind::Units),
        (slot!(GetStringCritical), slot!(ReleaseStringCritical), Kind::Units),
        (slot!(GetStringUTFChars), slot!(ReleaseStringUTFChars), Kind::Utf),
    ];
    of_arrays.chain(others).map(|(get, release, kind)| Pair { get, release, kind })
}

struct Loan {
    pair: Pair,
    /// The address that the function has returned.
    original: u64,
    /// What was there. Only changed bytes go back, since other threads may be working on other parts of an array.
    unchanged: Vec<u8>,
    /// A guard, the copy, and another guard. Words are aligned for any element type.
    words: Vec<u64>,
}

/// By the addresses that C code has got.
static LOANS: Mutex<BTreeMap<u64, Loan>> = Mutex::new(BTreeMap::new());

impl Loan {
    fn parts(&mut self) -> [&mut [u8]; 3] {
        // SAFETY: words are plain bytes.
        let bytes = unsafe { slice::from_raw_parts_mut(self.words.as_mut_ptr().cast::<u8>(), 8 * self.words.len()) };
        let (head, rest) = bytes.split_at_mut(GUARD.len());
        let (copy, tail) = rest.split_at_mut(self.unchanged.len());
        [head, copy, &mut tail[..GUARD.len()]]
    }

    fn write_back(&mut self) {
        let copy = self.parts()[1].to_vec();
        let original = ptr::with_exposed_provenance_mut::<u8>(self.original as usize);
        for (offset, (&new, _)) in copy.iter().zip(&self.unchanged).enumerate().filter(|(_, (new, old))| new != old) {
            // SAFETY: the original has the copy's size, and is released only after this.
            unsafe { original.add(offset).write(new) };
        }
        self.unchanged = copy;
    }
}

/// The number of bytes that a function has lent at `start`, with the zero that ends a string.
///
/// # Safety
/// It has just done so, for this object.
unsafe fn lent_size(context: &Context, kind: Kind, object: u64, start: *const u8) -> Option<usize> {
    // SAFETY: C code has given these bits as a `jobject`.
    let object = unsafe { Ref::from_bits(object) }.get(context)?;
    Some(match kind {
        Kind::Elements | Kind::Critical => size_of_elements(context, object),
        Kind::Units => 2 * (context.text(object).len() + 1),
        // SAFETY: the caller's promise.
        Kind::Utf => unsafe { CStr::from_ptr(start.cast()) }.count_bytes() + 1,
    })
}

/// Replaces the result of a function that lends memory, which is not null, by the address of a guarded copy.
pub(super) fn lend(slot: usize, env: Env, [object, is_copy, ..]: Registers, original: u64) -> u64 {
    let Some(pair) = pairs().find(|pair| pair.get == slot) else { return original };
    env.enter(|t| {
        let start = ptr::with_exposed_provenance::<u8>(original as usize);
        // SAFETY: the function has lent that many bytes, and its second parameter is null or points to a `jboolean`.
        let unchanged = unsafe {
            if let Some(is_copy) = ptr::with_exposed_provenance_mut::<u8>(is_copy as usize).as_mut() {
                *is_copy = 1;
            }
            slice::from_raw_parts(start, lent_size(t, pair.kind, object, start).unwrap_or(0)).to_vec()
        };
        let words = vec![0; (unchanged.len() + 2 * GUARD.len()).div_ceil(8)];
        let mut loan = Loan { pair, original, unchanged: unchanged.clone(), words };
        for (part, content) in loan.parts().into_iter().zip([&GUARD, &unchanged[..], &GUARD]) {
            part.copy_from_slice(content);
        }
        let address = (loan.words.as_mut_ptr().expose_provenance() + GUARD.len()) as u64;
        LOANS.lock().insert(address, loan);
        address
    })
}

/// If the function releases memory, checks the copy that it is given, and puts the original in its place.
pub(super) fn take_back(slot: usize, [_, address, mode, _]: &mut Registers) -> Checked {
    let Some(pair) = pairs().find(|pair| pair.release == slot) else { return Ok(()) };
    let is_array = matches!(pair.kind, Kind::Elements | Kind::Critical);
    if *address == 0 && !is_array {
        return Ok(());
    }
    let loan = LOANS.lock().remove(address).filter(|loan| loan.pair == pair);
    let mut loan = loan.ok_or("Released memory was not given by the matching Get function, or was released before")?;
    let [head, _, tail] = loan.parts();
    require(*head == GUARD && *tail == GUARD, "Released memory failed bounds check")?;
    let mode = *mode as i32;
    if is_array {
        require([0, JNI_COMMIT, JNI_ABORT].contains(&mode), "Unrecognized array release mode")?;
        loan.write_back();
    }
    let given = std::mem::replace(address, loan.original);
    if pair.kind == Kind::Elements && mode == JNI_COMMIT {
        LOANS.lock().insert(given, loan);
    }
    Ok(())
}
