//! Waiting, sleeping and parking (JLS §17.2, §17.3).

use std::time::{Duration, Instant};

use ijen_binding::{Bindings, Unused, intrinsics, nanos_since_epoch, natives};
use ijen_runtime::{Context, Exception, Handle, Notice, Obj, Thread, Thrown};

use super::fields::THREAD_CLASS;
use super::lifecycle::peer_of;
use super::virtual_threads;

pub(super) const OBJECT: Bindings = Bindings {
    class: "java/lang/Object",
    natives: natives!["wait" | "wait0" => wait, "notify" => notify, "notifyAll" => notify_all],
    intrinsics: intrinsics![
        "notify" => |context: &Context, this: Obj| context.try_notify(this, false)?,
        "notifyAll" => |context: &Context, this: Obj| context.try_notify(this, true)?,
    ],
};

pub(super) const UNSAFE: Bindings = Bindings {
    class: "jdk/internal/misc/Unsafe",
    natives: natives!["park" => park],
    intrinsics: intrinsics![
        "unpark" => |context: &Context, _this: Unused, thread: Option<Obj>| unpark(context, thread),
    ],
};

fn not_negative(t: &mut Thread, time: i64) -> Result<u64, Thrown> {
    u64::try_from(time).map_err(|_| t.throw(Exception::IllegalArgumentException, "timeout value is negative"))
}

fn wait(t: &mut Thread, object: Handle, millis: i64) -> Result<(), Thrown> {
    let millis = not_negative(t, millis)?;
    let is_owner = t.holds_lock(t.obj(object));
    if is_owner {
        t.announce(Notice::Waiting { monitor: object, millis: millis.cast_signed() });
    }
    virtual_threads::unmount_to_wait(t, object, millis.cast_signed())?;
    let timeout = (millis > 0).then(|| (Instant::now(), Duration::from_millis(millis)));
    let waited = t.wait(object, timeout.map(|(_, limit)| limit));
    if is_owner {
        let has_timed_out = waited.is_ok() && timeout.is_some_and(|(start, limit)| start.elapsed() >= limit);
        t.announce(Notice::Waited { monitor: object, has_timed_out });
    }
    t.check_async_exception().and(waited)
}

fn notify(t: &mut Thread, object: Handle) -> Result<(), Thrown> {
    t.notify(object, false)
}

fn notify_all(t: &mut Thread, object: Handle) -> Result<(), Thrown> {
    t.notify(object, true)
}

pub(super) fn sleep_millis(t: &mut Thread, millis: i64) -> Result<(), Thrown> {
    not_negative(t, millis).and_then(|millis| sleep(t, Duration::from_millis(millis)))
}

pub(super) fn sleep_nanos(t: &mut Thread, nanos: i64) -> Result<(), Thrown> {
    not_negative(t, nanos).and_then(|nanos| sleep(t, Duration::from_nanos(nanos)))
}

fn sleep(t: &mut Thread, time: Duration) -> Result<(), Thrown> {
    if time.is_zero() {
        t.blocking(std::thread::yield_now);
    }
    let slept = t.sleep(time);
    t.check_async_exception().and(slept)
}

/// `Unsafe.park`. `time` is in milliseconds since the epoch if `absolute`; otherwise nanoseconds from now, with 0 for
/// no limit.
fn park(t: &mut Thread, _unsafe: Unused, absolute: bool, time: i64) -> Result<(), Thrown> {
    let nanos = if absolute { i128::from(time) * 1_000_000 - nanos_since_epoch() } else { time.into() };
    let timeout = Duration::from_nanos(nanos.clamp(0, u64::MAX.into()) as u64);
    t.park((absolute || time != 0).then_some(timeout));
    t.check_async_exception()
}

fn unpark(context: &Context, thread: Option<Obj<'_>>) {
    if let Some(thread) = thread
        && THREAD_CLASS.is_instance(context, thread)
        && let Some(peer) = peer_of(context, thread)
    {
        peer.unpark();
    }
}
