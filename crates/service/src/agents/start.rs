//! Starting an agent from its jar.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ijen_binding::{KnownClass, KnownMethod, jdk};
use ijen_loader::{Attributes, ClassPath, Jar};
use ijen_natives::{exceptions, loaders};
use ijen_runtime::{Exception, Global, Handle, Thread, Thrown, Value};

use super::{AGENTS, Agent, DynamicAgents, INSTRUMENTATION, settings};
use crate::java::load_module;

/// How an agent is started, which decides the manifest attribute that names its class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StartMode {
    CommandLine,
    ExecutableJar,
    Attach,
}

pub(crate) enum Failure {
    /// The jar does not hold an agent, for this reason.
    BadJar(String),
    Threw(Thrown),
}

/// Starts the agents of the command line. The error says why one did not.
pub fn start(t: &mut Thread) -> Result<(), String> {
    for agent in &settings().at_start {
        match load_with_options(t, agent, StartMode::CommandLine) {
            Ok(()) => {}
            Err(Failure::BadJar(reason)) => return Err(reason),
            Err(Failure::Threw(thrown)) => {
                let failure = exceptions::describe_failure(t, thrown);
                return Err(format!("-javaagent:{} failed\n{failure}", agent.display()));
            }
        }
    }
    Ok(())
}

/// Starts the agent `JAR` or `JAR=OPTIONS`.
pub(crate) fn load_with_options(t: &mut Thread, agent: &OsStr, mode: StartMode) -> Result<(), Failure> {
    let (jar, options) = split_options(agent);
    load(t, jar, options, mode)
}

fn split_options(agent: &OsStr) -> (&Path, Option<&OsStr>) {
    let mut parts = agent.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    (Path::new(parts.next().unwrap_or_default()), parts.next())
}

pub(super) fn load(t: &mut Thread, jar: &Path, options: Option<&OsStr>, mode: StartMode) -> Result<(), Failure> {
    let unreadable = |cause: &str| {
        Failure::BadJar(format!("Error opening zip file or JAR manifest missing : {}{cause}", jar.display()))
    };
    let manifest = Jar::open(jar, jdk().release).and_then(|jar| jar.manifest());
    let manifest = manifest.map_err(|error| unreadable(&format!("\n{error}")))?.ok_or_else(|| unreadable(""))?;
    let attribute = match mode {
        StartMode::CommandLine => "Premain-Class",
        StartMode::ExecutableJar => "Launcher-Agent-Class",
        StartMode::Attach => "Agent-Class",
    };
    let missing = || Failure::BadJar(format!("Failed to find {attribute} manifest attribute in {}", jar.display()));
    let class = manifest.main().get(attribute).ok_or_else(missing)?.trim();
    if mode != StartMode::CommandLine {
        for path in boot_class_path(jar, manifest.main()) {
            loaders::append_to_boot_path(ClassPath::parse_boot(path));
        }
    }
    let mut run = || {
        if mode != StartMode::ExecutableJar {
            extend_class_path(t, &jar.to_string_lossy())?;
        }
        let instrumentation = register(t, jar, manifest.main(), mode)?;
        call_main(t, instrumentation, class, options, mode)
    };
    run().map_err(Failure::Threw)
}

/// What the agent `JAR` or `JAR=OPTIONS` of the command line adds to the boot class path. The library must know that
/// before it boots, to find resources there. A bad jar is reported when the agent starts.
pub fn boot_path_of(agent: &OsStr, release: u16) -> Vec<PathBuf> {
    let jar = split_options(agent).0;
    match Jar::open(jar, release).and_then(|jar| jar.manifest()) {
        Ok(Some(manifest)) => boot_class_path(jar, manifest.main()),
        _ => Vec::new(),
    }
}

/// The paths in an agent's `Boot-Class-Path`, which lists URL paths relative to the jar's folder.
fn boot_class_path(jar: &Path, manifest: &Attributes) -> Vec<PathBuf> {
    let jar = jar.canonicalize().unwrap_or_else(|_| jar.to_owned());
    let folder = jar.parent().unwrap_or(&jar);
    let entries = manifest.get("Boot-Class-Path").into_iter().flat_map(str::split_ascii_whitespace);
    entries
        .map(|entry| folder.join(OsStr::from_bytes(&Cow::from(percent_encoding::percent_decode_str(entry)))))
        .collect()
}

/// Has the system class loader search a jar too.
pub fn extend_class_path(t: &mut Thread, jar: &str) -> Result<(), Thrown> {
    const APPEND: &str = "appendToClassPathForInstrumentation";
    let loader = ijen_runtime::Value::from(loaders::application_loader(t)?.object(t).map(|object| t.root(object)));
    let append = loader.handle().and_then(|it| t.class_of(t.obj(it)).find_method(APPEND, "(Ljava/lang/String;)V"));
    let Some(append) = append.filter(|method| !method.is_static()) else {
        let message = format_args!("the system class loader has no method {APPEND}");
        return Err(t.throw(Exception::UnsupportedOperationException, message));
    };
    let jar = t.new_string(jar)?;
    t.call_virtual(append, &[loader, jar.into()]).map(drop)
}

/// Makes an agent's `Instrumentation`.
fn register(t: &mut Thread, jar: &Path, manifest: &Attributes, mode: StartMode) -> Result<Handle, Thrown> {
    static CLASS: KnownClass = KnownClass::new(INSTRUMENTATION);
    static NEW: KnownMethod = KnownMethod::new(INSTRUMENTATION, "<init>", "(JZZ)V");
    static NEW_WITH_WARNING: KnownMethod = KnownMethod::new(INSTRUMENTATION, "<init>", "(JZZZ)V");
    load_module(t, "java.instrument")?;

    let can = |attribute| manifest.get(attribute).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"));
    let instrumentation = CLASS.allocate(t)?;
    let agent = Arc::new(Agent {
        jar: jar.to_string_lossy().into(),
        instrumentation: Global::strong(t, t.obj(instrumentation)),
        can_retransform: can("Can-Retransform-Classes"),
        has_transformers: Default::default(),
        native_prefixes: Default::default(),
        transforming: Default::default(),
    });
    let (position, is_new) = {
        let mut agents = AGENTS.write();
        let is_new = agents.iter().all(|other| other.jar != agent.jar);
        agents.push(agent);
        (agents.len() as i64 - 1, is_new)
    };
    let warns = is_new && mode == StartMode::Attach && settings().dynamic == DynamicAgents::Tolerated;
    let args: [Value; _] = [
        instrumentation.into(),
        position.into(),
        can("Can-Redefine-Classes").into(),
        can("Can-Set-Native-Method-Prefix").into(),
        warns.into(),
    ];
    if NEW_WITH_WARNING.find(t)?.is_some() {
        NEW_WITH_WARNING.call(t, &args)?;
    } else {
        NEW.call(t, &args[..4])?;
    }
    Ok(instrumentation)
}

fn call_main(
    t: &mut Thread,
    instrumentation: Handle,
    class: &str,
    options: Option<&OsStr>,
    mode: StartMode,
) -> Result<(), Thrown> {
    const DESCRIPTOR: &str = "(Ljava/lang/String;Ljava/lang/String;)V";
    static PREMAIN: KnownMethod = KnownMethod::new(INSTRUMENTATION, "loadClassAndCallPremain", DESCRIPTOR);
    static AGENTMAIN: KnownMethod = KnownMethod::new(INSTRUMENTATION, "loadClassAndCallAgentmain", DESCRIPTOR);
    let class = t.new_string(class)?;
    let options = options.map(|options| t.new_string(&*options.to_string_lossy())).transpose()?;
    let main = if mode == StartMode::CommandLine { &PREMAIN } else { &AGENTMAIN };
    main.call(t, &[instrumentation.into(), class.into(), options.into()]).map(drop)
}
