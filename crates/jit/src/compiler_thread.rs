//! Serving one request: with the code that an earlier run has cached if that still fits, or else through the backend.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::time::Instant;

use ijen_regcode::frame::EntryPoint;
use ijen_runtime::{Context, PendingAssumptions, Thread};

use crate::Options;
use crate::backend::{Backend, Bailout};
use crate::cached_code::{CachedCode, CodeRecords, Lookup};
use crate::code_cache::{CodeCache, Request};
use crate::lower::{Output, Settings, lower};
use crate::relocate::Symbolic;

/// The state of the compiler's thread.
pub(crate) struct CompilerThread<'a> {
    options: &'a Options,
    code_cache: &'a CodeCache,
    settings: Settings<'a>,
    backend: Backend,
    records: CodeRecords,
    perf_map: Option<File>,
    /// Whether the backend has run since its memory was last trimmed.
    needs_trimming: bool,
}

/// Machine code that is ready to be stored and installed.
struct Compiled {
    code: Vec<u8>,
    assumptions: PendingAssumptions,
    is_from_cache: bool,
}

pub(crate) fn print(line: std::fmt::Arguments<'_>) {
    _ = writeln!(std::io::stdout(), "{line}");
}

/// The name of a request in logs. Names are the program's text, so they are escaped and cannot add lines.
fn name_of(Request { method, entry_point }: Request) -> String {
    let name = match entry_point {
        EntryPoint::Method => format!("{}::{}", method.class(), method.name()),
        EntryPoint::Loop(step) => format!("{}::{} @ loop {step}", method.class(), method.name()),
    };
    name.escape_debug().to_string()
}

impl<'a> CompilerThread<'a> {
    pub fn new(options: &'a Options, code_cache: &'a CodeCache) -> Result<Self, Bailout> {
        let backend = Backend::new(options.waits)?;
        let settings = Settings {
            has_float_instructions: backend.has_float_instructions(),
            has_vectors: backend.has_vectors(),
            threshold: options.threshold,
            stress: options.deoptimization_stress,
            filter: &options.filter,
        };
        let mut settings_hash = DefaultHasher::new();
        (backend.features(), options.threshold, options.deoptimization_stress).hash(&mut settings_hash);
        let records = CodeRecords::new(settings_hash.finish());
        let perf_map = if options.perf_map {
            File::create_new(format!("/tmp/perf-{}.map", std::process::id())).ok()
        } else {
            None
        };
        Ok(Self { options, code_cache, settings, backend, records, perf_map, needs_trimming: false })
    }

    /// Gives back the backend's memory. Called when the thread has been idle for a while.
    pub fn trim_memory(&mut self) {
        if std::mem::take(&mut self.needs_trimming) {
            self.backend.trim_memory();
        }
    }

    /// Compiles and installs code. Unless it `is_hot`, it does so only if an earlier run has cached it.
    pub fn serve(&mut self, t: &mut Thread, request: Request, is_hot: bool) {
        let started = Instant::now();
        let cached = match self.records.look_up(t, request, is_hot) {
            Lookup::Found(cached) => Some(cached),
            Lookup::Wait if !(is_hot && self.options.waits) => return,
            Lookup::Wait | Lookup::Compile => None,
        };
        let Some(compiled) = self.compile(t, request, cached).transpose() else { return };
        let Err(bailout) = compiled.and_then(|compiled| self.install(t, request, compiled, started)) else { return };
        if self.options.waits && matches!(bailout, Bailout::Backend(_)) {
            panic!("cannot compile {}: {bailout}", name_of(request));
        }
        if self.options.prints {
            print(format_args!("not compiled: {}: {bailout}", name_of(request)));
        }
        request.mark_not_compilable();
    }

    /// The front end runs as a thread of the VM, so no class goes away under it; the backend lets the world stop.
    /// Returns `None` if an assumption of the code has broken meanwhile, which may have freed the method too.
    fn compile(
        &mut self,
        t: &mut Thread,
        request: Request,
        cached: Option<CachedCode>,
    ) -> Result<Option<Compiled>, Bailout> {
        let changes = t.runtime().class_changes();
        let lowered = lower(t, request, self.settings, cached.as_ref().map(|cached| &cached.profile));
        // An instruction that fails to link allocates its error, and so may let the world stop.
        if t.runtime().class_changes() != changes {
            return Ok(None);
        }
        let Output { function, assumptions, addresses, saved_profile } = lowered?;
        let assumptions = t.runtime().assume_pending(assumptions);
        let function = Symbolic::new(function, &addresses, t.entries().address() as u64);
        let fingerprint = function.fingerprint();
        let outdated = match cached {
            Some(cached) if cached.fingerprint == fingerprint => {
                let code = cached.code.relocate(&function.addresses);
                return Ok(Some(Compiled { code, assumptions, is_from_cache: true }));
            }
            other => other,
        };
        self.needs_trimming = true;
        let code = t.blocking(|| function.compile(|function| self.backend.compile(function)));
        if !assumptions.hold() {
            return Ok(None);
        }
        let code = code?.ok_or_else(|| Bailout::Backend("its addresses cannot be found".into()))?;
        if let Some(profile) = saved_profile {
            self.records.add(t, request, outdated.as_ref(), &profile, fingerprint, &code);
        }
        Ok(Some(Compiled { code: code.relocate(&function.addresses), assumptions, is_from_cache: false }))
    }

    fn install(
        &mut self,
        context: &Context,
        request: Request,
        compiled: Compiled,
        started: Instant,
    ) -> Result<(), Bailout> {
        let block = self.backend.store(&compiled.code)?;
        let length = compiled.code.len();
        if let Some(map) = &mut self.perf_map {
            _ = writeln!(map, "{:x} {length:x} {}", block.address(), name_of(request));
        }
        if self.options.prints {
            let time = started.elapsed().as_micros();
            let origin = if compiled.is_from_cache { " (kept)" } else { "" };
            print(format_args!("{time:>7} µs {length:>6} bytes  {}{origin}", name_of(request)));
        }
        // SAFETY: `compile` has made it for this request and checked its assumptions, with no safepoint since.
        unsafe { self.code_cache.install(&context.runtime(), request, block, &compiled.assumptions) };
        Ok(())
    }
}
