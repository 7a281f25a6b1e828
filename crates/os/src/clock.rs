//! Clocks for elapsed time, the time of day and processor time.

/// One of the system's clocks.
#[derive(Clone, Copy)]
pub struct Clock(libc::clockid_t);

impl Clock {
    /// The clock for elapsed time, which never goes back.
    pub const MONOTONIC: Self = Self(libc::CLOCK_MONOTONIC);
    /// The time since 1970.
    pub const WALL: Self = Self(libc::CLOCK_REALTIME);
    /// The processor time of the thread that reads it.
    pub const THREAD: Self = Self(libc::CLOCK_THREAD_CPUTIME_ID);
    /// The processor time of all threads.
    pub const PROCESS: Self = Self(libc::CLOCK_PROCESS_CPUTIME_ID);

    /// The processor time of the thread with this [id](crate::thread::current_id).
    pub fn of_thread(id: i32, with_system_time: bool) -> Self {
        // Linux numbers a thread's clocks by its id, a bit that says "thread", and the kind of time.
        const OF_THREAD: i32 = 4;
        let kind = if with_system_time { 2 } else { 1 };
        Self(!id << 3 | OF_THREAD | kind)
    }

    /// The time in nanoseconds; `None` for the clock of a thread that has ended.
    #[inline]
    pub fn read(self) -> Option<i64> {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a `timespec`.
        let status = unsafe { libc::clock_gettime(self.0, &raw mut time) };
        (status == 0).then(|| time.tv_sec * 1_000_000_000 + time.tv_nsec)
    }
}

/// How many seconds local time is ahead of UTC, at this many seconds after 1970.
pub fn utc_offset(seconds: i64) -> i32 {
    let mut local = std::mem::MaybeUninit::<libc::tm>::zeroed();
    // SAFETY: both pointers are valid, and zeroes are a valid `tm` if the call fails.
    unsafe {
        libc::localtime_r(&raw const seconds, local.as_mut_ptr());
        local.assume_init().tm_gmtoff as i32
    }
}
