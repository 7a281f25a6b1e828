//! Snapshots of the booted library.
//!
//! A snapshot is taken once the boot layer of modules exists, after all that the library has read of its run has been
//! reset. A VM that starts from it has the library's own code read those things again; see [`run_state`]. While a
//! snapshot is being made, [`capture_check`] makes sure that nothing else of the run gets into it.

mod capture_check;
mod common_methods;
mod run_state;

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use ijen_binding::jdk;
use ijen_loader::LoaderId;
use ijen_natives::exceptions::PREALLOCATED_ERRORS;
use ijen_natives::loaders::BUILT_IN_LOADERS;
use ijen_natives::threads::{self, THREADS};
use ijen_natives::{modules, references};
use ijen_runtime::{Context, Event, Reader, Recording, Runtime, SaveError, Snapshot, Thread, Thrown, Writer};

use self::capture_check::{CAPTURE_CHECK, CaptureCheck};
use self::common_methods::StartupMethods;
use crate::boot::{self, BootError};
use crate::process;
use crate::settings::{Settings, settings};

pub(crate) use self::capture_check::intrinsic;

/// Classes whose initializers run ahead of time, one to a line. A release may lack some.
const WARM_CLASSES: &str = include_str!("warm.txt");

/// Why no snapshot was made.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    /// The library did not start.
    #[error(transparent)]
    Boot(#[from] BootError),
    /// The runtime holds something that cannot be saved.
    #[error(transparent)]
    Save(#[from] SaveError),
    /// The library has captured something of its run that a restored VM would not read again.
    #[error("the class library keeps something of its run: {}", .0.join("; "))]
    Captured(Vec<String>),
}

/// Boots the library of `runtime`, an [`crate::OpenJdk`], only to save it. The properties of its settings must be a
/// [`Settings::snapshot_variant`]. With `warms`, classes that most programs use are initialized too.
pub fn record(runtime: &Arc<Runtime>, t: &mut Thread, warms: bool) -> Result<Recording, RecordError> {
    let check = CAPTURE_CHECK.get_or_init(CaptureCheck::default);
    references::stop_soft_clock();
    runtime.add_listener(Box::new(check));
    let mut startup_methods = StartupMethods::default();
    boot::run_steps(runtime, t, |t| {
        boot::start_core(t, false)?;
        check.enter(capture_check::Stage::Modules);
        if !boot::make_boot_layer(t)? {
            return Ok(false);
        }
        BUILT_IN_LOADERS.find(t)?;
        check.enter(capture_check::Stage::Warming);
        if warms {
            startup_methods = StartupMethods::find(t)?;
            initialize_common_classes(t)?;
        }
        run_state::reset(t).map(|()| true)
    })?;
    let findings = check.finish()?;
    let mut recording = t.save(jdk().image.bytes(), |context, out| {
        save_state(context, out);
        out.list(&findings.threads, |out, thread| ijen_runtime::write_object(out, thread.get(context)));
        out.list(&findings.consumed, |out, key| out.bytes(key.as_bytes()));
        startup_methods.save(out);
    })?;
    recording.preface.list(&findings.assumed, |out, key| out.bytes(key.as_bytes()));
    // The heap has been saved, so these classes stay out of the snapshot.
    for method in common_methods::all(t).map_err(|thrown| t.take_exception(thrown)).unwrap_or_default() {
        t.save_records(&mut recording, method, crate::registry::intrinsic(method));
    }
    Ok(recording)
}

fn initialize_common_classes(t: &mut Thread) -> Result<(), Thrown> {
    for name in common_methods::entries(WARM_CLASSES) {
        if let Some(class) = t.find_class(t.runtime().boot_loader(), name.into())? {
            t.initialize(class, ijen_runtime::Trigger::Vm)?;
        }
    }
    Ok(())
}

/// Saves all that boot has put in the statics of the other crates, except caches.
fn save_state(context: &Context, out: &mut Writer) {
    modules::save_modules(context, out);
    THREADS.save(context, out);
    PREALLOCATED_ERRORS.save(context, out);
    ijen_invoke::save(out);
    ijen_service::figures::save(out);
}

/// # Safety
/// `input` is at what [`save_state`] wrote, in the snapshot that the heap has just been restored from.
unsafe fn restore_state(context: &Context, input: &mut Reader<'_>) {
    // SAFETY: the caller's promise; the order is that of `save_state`.
    unsafe {
        modules::restore_modules(context, input);
        THREADS.restore(context, input);
        PREALLOCATED_ERRORS.restore(context, input);
    }
    ijen_invoke::restore(input);
    ijen_service::figures::restore(input);
}

/// Restores a snapshot, and brings the VM to the end of the second phase of boot. The result is that of
/// [`boot::make_boot_layer`]; `None` if the snapshot cannot be used, and nothing has changed.
pub(crate) fn resume(t: &mut Thread, snapshot: Snapshot) -> Option<Result<bool, Thrown>> {
    let given = &settings().properties;
    let is_given = |key: &[u8]| given.iter().any(|(own, _)| own.as_encoded_bytes() == key && !shapes_modules(own));
    if snapshot.preface()?.list(|input| is_given(input.bytes())).contains(&true) {
        return None;
    }
    let restored = t.restore(snapshot, jdk().image.bytes().clone(), |context, input| {
        // SAFETY: `record` has written the state first.
        unsafe { restore_state(context, input) };
        let threads = input.list(|input| {
            // SAFETY: `record` has written a reference here.
            let thread = unsafe { ijen_runtime::read_object(input, context) };
            thread.map(|thread| context.root(thread))
        });
        (threads, input.list(|input| input.text().to_owned()), StartupMethods::restore(input))
    });
    let (threads, consumed, startup_methods) = restored.ok()?;
    let finish = || {
        t.string_class()?;
        // Nothing has been unloaded, so the loaders have the first ids.
        for loader in (1..).map_while(|id| t.loader(LoaderId(id))) {
            t.emit(Event::NewLoader(loader));
        }
        let has_spare_processor = run_state::set_run_constants(t)? > 1 && !settings().prints_touched_methods;
        process::start(t, move |t| {
            if has_spare_processor {
                startup_methods.prepare(t)
            }
        })?;
        for &thread in threads.iter().flatten() {
            threads::start(t, thread)?;
        }
        run_state::first_phases(t, &consumed)
    };
    Some(finish())
}

/// Whether a property takes part in choosing the modules of the boot layer, or in what is fixed as they are defined.
fn shapes_modules(key: &OsStr) -> bool {
    key.as_encoded_bytes().starts_with(b"jdk.module.") && !run_state::adjusts_modules(key.as_encoded_bytes())
}

impl Settings {
    /// The properties that a snapshot for these settings must have been made with; `None` if none can serve them.
    pub fn snapshot_variant(&self) -> Option<Vec<(OsString, OsString)>> {
        // These name files, which may change, and whose names are the user's own.
        const PATHS: [&[u8]; 3] = [b"jdk.module.path", b"jdk.module.upgrade.path", b"jdk.module.patch."];
        let variant: Vec<_> = self.properties.iter().filter(|(key, _)| shapes_modules(key)).cloned().collect();
        let names_files = variant.iter().any(|(key, _)| PATHS.iter().any(|it| key.as_encoded_bytes().starts_with(it)));
        let extends_boot_path =
            self.boot_path.is_some() || self.properties.iter().any(|(key, _)| key == "jdk.boot.class.path.append");
        // An agent must see each class that is loaded after it has started.
        let changes_classes = names_files
            || extends_boot_path
            || !self.patches.is_empty()
            || !self.agents.at_start.is_empty()
            || self.agents.native.iter().any(|agent| agent.library != "jdwp");
        (!changes_classes && self.assertions.are_off_in_java_base() && self.trace_depth.is_none()).then_some(variant)
    }
}
