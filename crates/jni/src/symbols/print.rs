//! The JDK's names for C's formatted output.

use std::ffi::{c_char, c_int, c_void};

use crate::abi::{VaList, forward_variadic};

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, args: *mut VaList) -> c_int;
    fn vfprintf(file: *mut c_void, format: *const c_char, args: *mut VaList) -> c_int;
}

/// Unlike `vsnprintf`, it returns -1 for text that had to be cut.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: isize,
    format: *const c_char,
    args: *mut VaList,
) -> c_int {
    let Ok(size @ 1..) = usize::try_from(size) else { return -1 };
    // SAFETY: the caller keeps the rules of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size, format, args) };
    if usize::try_from(length).is_ok_and(|length| length < size) { length } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut c_void, format: *const c_char, args: *mut VaList) -> c_int {
    // SAFETY: the caller keeps the rules of `vfprintf`.
    unsafe { vfprintf(file, format, args) }
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_snprintf() {
    forward_variadic!(3, jio_vsnprintf)
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_fprintf() {
    forward_variadic!(2, jio_vfprintf)
}
