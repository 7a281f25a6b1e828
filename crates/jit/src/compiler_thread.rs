//! Serving one request: with the code that an earlier run has cached if that fits, or else by compiling.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use ijen_backend::{Features, MachineCode};
use ijen_codecache::{CodeSpace, Compilation, Compilations, Outcome, perf_map_path};
use ijen_ir::passes;
use ijen_regcode::frame::EntryPoint;
use ijen_runtime::{ClassRef, Meta, MethodRef, PendingAssumptions, Root, Thread};

use crate::Options;
use crate::analyses::Analyses;
use crate::bailout::Bailout;
use crate::broker::{Broker, HeldObjects, code_of};
use crate::build::{self, Output, Settings};
use crate::cached_code;
use crate::code_cache::{CodeCache, Compiled};
use crate::log::{name_of, perf_map_line, print, tier_name};
use crate::method_state::{MethodState, Request, Tier};
use crate::profile::{Layout, Profile};

/// How often code may become hot while this run is not ready for its record, before it is compiled afresh.
const MAX_WAITS: u8 = 2;

static PERF_MAP: LazyLock<Option<File>> = LazyLock::new(|| File::create_new(perf_map_path()).ok());

/// The state of a thread that compiles.
pub(crate) struct CompilerThread<'a> {
    options: &'a Options,
    code_cache: &'a CodeCache,
    space: &'static CodeSpace,
    settings: Settings<'a>,
    /// Tells the records of other settings and other processors apart.
    settings_hash: u64,
    analyses: Analyses,
    /// Whether it has compiled since its memory was last trimmed.
    needs_trimming: bool,
}

/// What a broker has found, once the assumptions are being watched.
struct Findings {
    methods: Vec<MethodRef>,
    objects: Vec<Meta<Root>>,
    held: HeldObjects,
    keepers: Vec<ClassRef>,
    assumptions: PendingAssumptions,
}

impl Findings {
    fn of(broker: &mut Broker<'_>) -> Result<Self, Bailout> {
        let assumptions = broker.t.runtime().assume_pending(std::mem::take(&mut broker.assumptions));
        if !assumptions.iter().all(|assumption| broker.t.holds(assumption)) {
            return Err(Bailout::Interrupted);
        }
        let objects = broker.objects.iter().map(|object| object.root).collect();
        Ok(Self {
            keepers: broker.keepers(),
            methods: std::mem::take(&mut broker.methods),
            objects,
            held: std::mem::take(&mut broker.held),
            assumptions,
        })
    }
}

/// Code that is ready to be installed.
struct Product {
    code: MachineCode,
    /// Set if it counts.
    layout: Option<Layout>,
    findings: Findings,
    is_from_cache: bool,
}

impl<'a> CompilerThread<'a> {
    pub fn new(options: &'a Options, code_cache: &'a CodeCache) -> std::io::Result<Self> {
        let features = Features::detect().ok_or(std::io::ErrorKind::Unsupported)?;
        let features = options.avx_level.map_or(features, |level| features.up_to_avx(level));
        let settings = Settings {
            features,
            enough: options.enough(),
            stress: options.deoptimization_stress,
            filter: &options.filter,
            inlines: true,
            logs_inlining: options.prints_inlining,
        };
        let mut hasher = DefaultHasher::new();
        (features, options.threshold, options.deoptimization_stress).hash(&mut hasher);
        let (space, settings_hash) = (CodeSpace::get()?, hasher.finish());
        Ok(Self {
            options,
            code_cache,
            space,
            settings,
            settings_hash,
            analyses: Analyses::default(),
            needs_trimming: false,
        })
    }

    /// Gives back memory. Called when the thread has been idle for a while.
    pub fn trim_memory(&mut self) {
        self.space.trim();
        if std::mem::take(&mut self.needs_trimming) {
            self.analyses = Analyses::default();
            ijen_os::memory::trim_allocator();
        }
    }

    /// Installs code of at least a tier. Unless it `is_hot`, it does so only if an earlier run has cached some.
    pub fn serve(&mut self, t: &mut Thread, request: Request, tier: Tier, is_hot: bool) {
        let started = Instant::now();
        let changes = t.runtime().class_changes();
        let product = self.produce(t, request, tier, is_hot);
        let Some(outcome) = product.transpose().map(|product| self.install(t, request, product?, started)) else {
            return;
        };
        let record = |outcome| Compilations::record(started.elapsed(), outcome);
        let compilation = || Compilation::of(request.method, request.entry_point != EntryPoint::Method);
        let Err(bailout) = outcome else { return record(Outcome::Finished(compilation())) };
        if bailout == Bailout::Interrupted || t.runtime().class_changes() != changes {
            return record(Outcome::Invalidated);
        }
        record(Outcome::Failed(compilation()));
        if self.options.prints {
            print(format_args!("not compiled: {request}: {bailout}"));
        }
        // Code that counts is still better than none.
        if request.with_state(|entry| (entry.is_not_compilable = true, entry.tier).1) == Some(None) {
            self.code_cache.uninstall(request);
        }
    }

    fn produce(
        &mut self,
        t: &mut Thread,
        request: Request,
        tier: Tier,
        is_hot: bool,
    ) -> Result<Option<Product>, Bailout> {
        let runtime = t.runtime();
        let mut records = cached_code::unused_records(&runtime, request, self.settings_hash);
        records.retain(|record| record.tier >= tier);
        let has_records = !records.is_empty();
        for mut record in records {
            let mut broker = Broker::new(t, request.method);
            let fits = broker.replay(&record.queries());
            broker.poll()?;
            if fits && broker.methods.first() == Some(&request.method) {
                let findings = Findings::of(&mut broker)?;
                let (code, layout) = record.take(request);
                return Ok(Some(Product { code, layout, findings, is_from_cache: true }));
            }
        }
        let may_wait = |entry: &mut crate::method_state::EntryState| {
            entry.waits = entry.waits.saturating_add(1);
            entry.waits <= MAX_WAITS
        };
        if !is_hot || has_records && !self.options.waits && request.with_state(may_wait) == Some(true) {
            return Ok(None);
        }
        self.needs_trimming = true;
        self.compile(t, request, tier, true)
            .or_else(|bailout| match bailout {
                Bailout::TooLarge => self.compile(t, request, tier, false),
                _ => Err(bailout),
            })
            .map(Some)
    }

    /// The graph is built by a thread of the VM, so that no class goes away unnoticed. The rest lets the world stop.
    fn compile(&mut self, t: &mut Thread, request: Request, tier: Tier, inlines: bool) -> Result<Product, Bailout> {
        self.analyses.refresh(t.runtime().class_changes());
        let mut broker = Broker::new(t, request.method);
        let built = build::build(&mut broker, &mut self.analyses, Settings { inlines, ..self.settings }, request, tier);
        broker.poll()?;
        let Output { mut graph, counters, inlining_log } = built?;
        let findings = Findings::of(&mut broker)?;
        let is_thorough = tier == Tier::Optimizing;
        let names = (is_thorough && self.options.filter.prints(request.method))
            .then(|| Vec::from_iter(findings.methods.iter().map(|&it| name_of(it))));
        if is_thorough && !inlining_log.is_empty() {
            print(format_args!("{request}\n{}", inlining_log.join("\n")));
        }
        let Broker { t, log, is_cacheable, .. } = broker;
        let code = t.blocking(|| {
            let schedule = passes::optimize(
                &mut graph,
                passes::Settings {
                    is_thorough,
                    has_vectors: self.settings.features.avx2,
                    checks: self.options.waits || cfg!(debug_assertions),
                },
            );
            if let Some(names) = names {
                print(format_args!(
                    "graph of {}\n{}",
                    names[0],
                    graph.to_text(&schedule, |method| names[usize::from(method)].clone())
                ));
            }
            ijen_backend::compile(&graph, &schedule, self.settings.features)
        });
        if !findings.assumptions.hold() {
            return Err(Bailout::Interrupted);
        }
        let code = code.map_err(|_| Bailout::TooLarge)?;
        let layout = counters.map(|counters| counters.finish());
        if is_cacheable {
            cached_code::add(&t.runtime(), request, self.settings_hash, &log, &code, layout.as_ref());
        }
        if is_thorough && let Some(profile) = request.with_state(|entry| entry.profile.clone()).flatten() {
            cached_code::save_profile(&t.runtime(), &request.method, &profile);
        }
        Ok(Product { code, layout, findings, is_from_cache: false })
    }

    fn start_profile(&self, t: &Thread, request: Request, layout: Layout) -> Result<Arc<Profile>, Bailout> {
        let profile = Profile::new(self.space, layout).ok_or(Bailout::Full)?;
        let earlier = code_of(&request.method).map(|code| MethodState::of(code).profiles(t, request.method));
        if let Some(earlier) = earlier.iter().flatten().next() {
            profile.inherit(earlier);
        }
        profile.set_countdown(self.options.countdown());
        Ok(Arc::new(profile))
    }

    fn install(&self, t: &Thread, request: Request, product: Product, started: Instant) -> Result<(), Bailout> {
        let Product {
            code,
            layout,
            findings: Findings { methods, objects, held, keepers, assumptions },
            is_from_cache,
        } = product;
        let (length, table_size) = (code.bytes.len(), code.tables.size());
        let profile = layout.map(|layout| self.start_profile(t, request, layout)).transpose()?;
        let compiled = Compiled { request, code, profile, methods, objects, held, keepers, assumptions };
        // SAFETY: it has been made for this request, and its assumptions have been checked with no safepoint since.
        let code = unsafe { self.code_cache.install(t, self.space, compiled) }?;
        if let Some(mut map) = self.options.perf_map.then(|| PERF_MAP.as_ref()).flatten() {
            _ = map.write_all(perf_map_line(&code).as_bytes());
        }
        if self.options.prints {
            let time = started.elapsed().as_micros();
            let tier = tier_name(&code);
            let origin = if is_from_cache { " (kept)" } else { "" };
            print(format_args!("{time:>7} µs {length:>6} bytes {table_size:>6} in tables  {tier}  {request}{origin}"));
        }
        Ok(())
    }
}
