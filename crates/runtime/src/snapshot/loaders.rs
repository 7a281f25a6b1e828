//! The class loaders of a snapshot. They have defined no class, and are asked again for those that they have initiated.

use std::sync::atomic::Ordering::Relaxed;

use ijen_loader::LoaderId;

use crate::{Loader, RawRef, Reader, Runtime, Writer};

pub(super) fn save(runtime: &Runtime, out: &mut Writer) {
    out.u32(runtime.next_loader.load(Relaxed));
    out.list(runtime.loaders.lock().values(), |out, loader| {
        out.u32(loader.id().0);
        out.bytes(loader.to_string().as_bytes());
        out.optional_text(loader.parent_name.as_deref());
        out.bool(loader.generates_accessors);
        out.u32(loader.object_root().raw().0);
    });
}

pub(super) fn restore(runtime: &Runtime, input: &mut Reader<'_>) {
    runtime.next_loader.store(input.u32(), Relaxed);
    input.list(|input| {
        let mut loader = Loader::new(LoaderId(input.u32()), input.text().to_owned());
        loader.parent_name = input.optional_text().map(str::to_owned);
        loader.generates_accessors = input.bool();
        // SAFETY: it is the loader's object in the restored heap, which is old, and full collections visit all loaders.
        unsafe { loader.object_root().set(RawRef(input.u32())) };
        runtime.loaders.lock().insert(loader.id(), Box::new(loader));
    });
}
