//! Serving one request: from a note if there is one, or else through the backend.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::time::Instant;

use ijen_interpreter::tiering::{Request, Start, Unit};
use ijen_runtime::{PendingAssumptions, Thread};

use crate::Options;
use crate::backend::{Backend, Refusal};
use crate::lower::{Output, Settings, lower};
use crate::recall::{Advice, Memory, Recalled};
use crate::relocate::Detached;

/// What the compiler's thread works with.
pub(crate) struct Workshop<'a> {
    options: &'a Options,
    settings: Settings<'a>,
    backend: Backend,
    memory: Memory,
    perf_map: Option<File>,
    /// Whether the backend has run since it last rested.
    is_tired: bool,
}

struct Made {
    code: Vec<u8>,
    assumptions: PendingAssumptions,
    is_recalled: bool,
}

pub(crate) fn print(line: std::fmt::Arguments<'_>) {
    _ = writeln!(std::io::stdout(), "{line}");
}

impl<'a> Workshop<'a> {
    pub fn new(options: &'a Options) -> Result<Self, Refusal> {
        let backend = Backend::new(options.waits)?;
        let settings = Settings {
            has_float_instructions: backend.has_float_instructions(),
            has_vectors: backend.has_vectors(),
            threshold: options.threshold,
            stress: options.deoptimization_stress,
            filter: &options.filter,
        };
        let mut key = DefaultHasher::new();
        (backend.features(), options.threshold, options.deoptimization_stress).hash(&mut key);
        let perf_map = options.perf_map.then(|| File::create_new(format!("/tmp/perf-{}.map", std::process::id())).ok());
        Ok(Self {
            options,
            settings,
            backend,
            memory: Memory::new(key.finish()),
            perf_map: perf_map.flatten(),
            is_tired: false,
        })
    }

    /// For when there has been nothing to do for a while.
    pub fn rest(&mut self) {
        if std::mem::take(&mut self.is_tired) {
            self.backend.rest();
        }
    }

    /// Unless the code `is_hot`, it is made only if an earlier run has found it so.
    pub fn serve(&mut self, t: &mut Thread, request: Request, is_hot: bool) {
        let started = Instant::now();
        let recalled = match self.memory.advise(t, request, is_hot) {
            Advice::Follow(recalled) => Some(recalled),
            Advice::Wait if !(is_hot && self.options.waits) => return,
            Advice::Wait | Advice::Compile => None,
        };
        let Some(made) = self.make(t, request, recalled).transpose() else { return };
        let method = request.method;
        let name = std::fmt::from_fn(|f| match request.start {
            Start::Entry => write!(f, "{}::{}", method.class(), method.name()),
            Start::Loop(step) => write!(f, "{}::{} @ loop {step}", method.class(), method.name()),
        });
        // A name is the program's text, and must not add lines.
        let name = || name.to_string().escape_debug().to_string();
        let unit = made.and_then(|Made { code, assumptions, is_recalled }| {
            let (piece, length) = (self.backend.store(&code)?, code.len());
            _ = self.perf_map.as_mut().map(|map| writeln!(map, "{:x} {length:x} {}", piece.address(), name()));
            if self.options.prints {
                let (time, origin) = (started.elapsed().as_micros(), if is_recalled { " (kept)" } else { "" });
                print(format_args!("{time:>7} µs {length:>6} bytes  {}{origin}", name()));
            }
            Ok(Unit { function: piece.function(), memory: Box::new(piece), assumptions })
        });
        match &unit {
            Err(refusal @ Refusal::Backend(_)) if self.options.waits => panic!("cannot compile {}: {refusal}", name()),
            Err(refusal) if self.options.prints => print(format_args!("not compiled: {}: {refusal}", name())),
            _ => {}
        }
        request.install(t, unit.ok());
    }

    /// The front end runs as a thread of the VM, so no class goes away under it; the backend runs outside.
    /// `None` if an assumption of the code has broken meanwhile, which may have freed the method too.
    fn make(&mut self, t: &mut Thread, request: Request, recalled: Option<Recalled>) -> Result<Option<Made>, Refusal> {
        let changes = t.runtime().class_changes();
        let lowered = lower(t, request, self.settings, recalled.as_ref().map(|it| &it.guide));
        // An instruction that fails to link allocates its error, and so may let the world stop.
        if t.runtime().class_changes() != changes {
            return Ok(None);
        }
        let Output { function, assumptions, addresses, guide } = lowered?;
        let assumptions = t.runtime().assume_pending(assumptions);
        let function = Detached::new(function, &addresses, t.entries().address() as u64);
        let fingerprint = function.fingerprint();
        let recalled = match recalled {
            Some(it) if it.fingerprint == fingerprint => {
                return Ok(Some(Made { code: it.code.attach(&function.addresses), assumptions, is_recalled: true }));
            }
            other => other,
        };
        self.is_tired = true;
        let code = t.blocking(|| function.compile(|function| self.backend.compile(function)));
        if !assumptions.hold() {
            return Ok(None);
        }
        let code = code?.ok_or_else(|| Refusal::Backend("its addresses cannot be found".into()))?;
        if let Some(guide) = guide {
            self.memory.record(t, request, recalled.as_ref(), (&guide, fingerprint, &code));
        }
        Ok(Some(Made { code: code.attach(&function.addresses), assumptions, is_recalled: false }))
    }
}
