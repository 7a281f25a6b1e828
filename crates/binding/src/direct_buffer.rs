//! NIO buffers over memory outside the heap.

use ijen_runtime::{Handle, Thread, Thrown};

use crate::known::{KnownField, KnownMethod};

/// The address of a direct buffer's first element.
pub static ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
/// The number of a buffer's elements.
pub static CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");

/// Makes a `ByteBuffer` over memory that it does not own.
///
/// # Safety
/// The memory stays valid for whatever Java code does with the buffer.
pub unsafe fn wrap(t: &mut Thread, address: i64, capacity: i64) -> Result<Handle, Thrown> {
    static WITH_LONG: KnownMethod = KnownMethod::new("java/nio/DirectByteBuffer", "<init>", "(JJ)V");
    static WITH_INT: KnownMethod = KnownMethod::new("java/nio/DirectByteBuffer", "<init>", "(JI)V");
    match WITH_LONG.find(t)? {
        Some(_) => WITH_LONG.construct(t, &[address.into(), capacity.into()]),
        None => WITH_INT.construct(t, &[address.into(), (capacity as i32).into()]),
    }
}
