//! Passing a class file through the agents' transformers, in the order that `ClassFileTransformer` specifies.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use bytes::Bytes;
use ijen_binding::KnownMethod;
use ijen_classfile::{BasicType, JavaStr};
use ijen_loader::package_of;
use ijen_natives::{loaders, modules};
use ijen_runtime::{ClassRef, Definition, Handle, LoaderRef, Thread, ThreadRoot, Thrown, Transformation, Value};

use super::{AGENTS, Agent, INSTRUMENTATION, NATIVE_AGENTS};

/// The class that a class file is for.
pub struct TargetClass<'a> {
    /// Its defining loader.
    pub loader: LoaderRef,
    /// Its name, if that is known yet.
    pub name: Option<JavaStr<'a>>,
    /// Its `ProtectionDomain`.
    pub protection_domain: Option<Handle>,
    /// The class, if it is loaded already.
    pub redefined: Option<ClassRef>,
}

/// What the agents make of a class that is being defined; `None` if they leave it alone.
pub fn transform(t: &mut Thread, loader: LoaderRef, definition: &Definition<'_>) -> Option<Transformation> {
    if definition.hidden.is_some() {
        return None;
    }
    let Definition { name, protection_domain, .. } = *definition;
    let target = TargetClass { loader, name, protection_domain, redefined: None };
    let result = target.transform(t, definition.bytes.clone(), false);
    (!result.agents.is_empty()).then_some(result)
}

/// The class file that a retransformation starts from.
pub(crate) fn base_of(class: ClassRef) -> Bytes {
    let newest = class.newest_version();
    let base = newest.transformation().map(|it| &it.base).or(newest.file().map(|file| file.bytes()));
    base.cloned().unwrap_or_default()
}

/// The new version of a class that is redefined with `bytes`, or else retransformed.
pub(super) fn new_version(t: &mut Thread, class: ClassRef, bytes: Option<Bytes>) -> Transformation {
    match bytes {
        Some(bytes) => TargetClass::redefined(t, &class).transform(t, bytes, false),
        None => rebased_version(t, class, base_of(class)),
    }
}

/// The version of a class that is retransformed from `base`, as it will be from then on.
pub(crate) fn rebased_version(t: &mut Thread, class: ClassRef, base: Bytes) -> Transformation {
    TargetClass::redefined(t, &class).transform(t, base, true)
}

impl<'a> TargetClass<'a> {
    fn redefined(t: &mut Thread, class: &'a ClassRef) -> Self {
        let protection_domain = loaders::protection_domain(t, *class);
        Self { loader: class.loader(), name: Some(class.name()), protection_domain, redefined: Some(*class) }
    }

    fn transform(&self, t: &mut Thread, bytes: Bytes, is_retransformed: bool) -> Transformation {
        let mut result = Transformation { base: bytes.clone(), bytes, agents: Vec::new() };
        if !is_retransformed {
            self.run_agents(t, false, &mut result);
            result.base = result.bytes.clone();
        }
        self.run_agents(t, true, &mut result);
        result
    }

    fn run_agents(&self, t: &mut Thread, retransformers: bool, result: &mut Transformation) {
        if let Some(native) = NATIVE_AGENTS.get() {
            (native.transform)(t, self, retransformers, result);
        }
        // A thread that has no `Thread` object yet can run only the library's code.
        let agents = if t.own(ThreadRoot::Current).is_some() { AGENTS.read().clone() } else { Vec::new() };
        for agent in agents.iter().filter(|agent| agent.has_transformers[usize::from(retransformers)].load(Acquire)) {
            if agent.transforming.lock().contains(&t.id()) {
                continue;
            }
            agent.transforming.lock().push(t.id());
            // A transformer that throws changes nothing.
            let changed = t.scope(|t| {
                self.run_agent(t, agent, retransformers, &result.bytes).map_err(|thrown| t.take_exception(thrown))
            });
            agent.transforming.lock().retain(|&thread| thread != t.id());
            if let Ok(Some(bytes)) = changed {
                result.bytes = bytes;
                result.agents.push(Arc::clone(&agent.jar));
            }
        }
    }

    fn run_agent(
        &self,
        t: &mut Thread,
        agent: &Agent,
        retransformers: bool,
        bytes: &[u8],
    ) -> Result<Option<Bytes>, Thrown> {
        static TRANSFORM: KnownMethod = KnownMethod::new(
            INSTRUMENTATION,
            "transform",
            "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;\
             Ljava/security/ProtectionDomain;[BZ)[B",
        );
        let name = self.name.map(|name| t.new_string(name)).transpose()?;
        let bytes = t.new_primitive_array(BasicType::Byte, bytes)?;
        let args: [Value; _] = [
            agent.instrumentation.get(t).map(|it| t.root(it)).into(),
            self.named_module(t).into(),
            self.loader.object(t).map(|it| t.root(it)).into(),
            name.into(),
            self.redefined.map(|class| t.root(t.mirror(class))).into(),
            self.protection_domain.into(),
            bytes.into(),
            retransformers.into(),
        ];
        // On HotSpot an empty array means no change, as null does.
        let changed = TRANSFORM.call(t, &args)?.handle().filter(|&array| !t.obj(array).is_empty());
        let Some(changed) = changed else { return Ok(None) };
        self.let_module_read_agents(t)?;
        Ok(Some(Bytes::from(t.obj(changed).to_vec::<u8>())))
    }

    fn named_module(&self, t: &Thread) -> Option<Handle> {
        modules::named_module(t, self.loader, package_of(self.name?.0))
    }

    /// The changed class may refer to an agent's classes, which are in unnamed modules.
    fn let_module_read_agents(&self, t: &mut Thread) -> Result<(), Thrown> {
        static ADD_READS: KnownMethod =
            KnownMethod::new("jdk/internal/module/Modules", "transformedByAgent", "(Ljava/lang/Module;)V");
        let Some(module) = self.named_module(t) else { return Ok(()) };
        ADD_READS.call(t, &[module.into()]).map(drop)
    }
}
