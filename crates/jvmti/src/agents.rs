//! Loading agents, and taking them through the phases of the VM.

use std::ffi::{CStr, CString, OsStr, OsString, c_char};
use std::num::NonZeroUsize;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;

use ijen_binding::jdk;
use ijen_interpreter::debugging;
use ijen_jni::NativeLibrary;
use ijen_jni::tools::{self, Argument};
use ijen_runtime::Thread;
use ijen_service::agents::{NATIVE_AGENTS, NativeAgent, NativeAgents};
use parking_lot::{Mutex, ReentrantMutex};

use crate::environment::{Can, Environment, Phase, any_can, environments};
use crate::events::{Event, keeping_exception, post, send, send_all};
use crate::{debugger, deferred, functions, listener, tags};

/// System properties, of which a later one replaces an earlier one.
pub type Properties = Vec<(OsString, OsString)>;

static VM_PROPERTIES: OnceLock<fn() -> Properties> = OnceLock::new();
/// Those that agents have set.
pub(crate) static SET_PROPERTIES: Mutex<Properties> = Mutex::new(Vec::new());

/// Adds the properties that agents have set to the VM's own.
pub fn with_agents_properties(mut properties: Properties) -> Properties {
    properties.extend(SET_PROPERTIES.lock().iter().cloned());
    properties
}

pub(crate) fn properties() -> Properties {
    with_agents_properties(VM_PROPERTIES.get().map(|list| list()).unwrap_or_default())
}

fn c_text(text: &OsStr) -> Result<CString, String> {
    CString::new(text.as_bytes()).map_err(|error| error.to_string())
}

/// Opens an agent's library, and finds the function that starts it.
fn open(agent: &NativeAgent, entry: &CStr) -> Result<(NativeLibrary, NonZeroUsize), String> {
    ijen_jni::libjava()?;
    // SAFETY: the user has named the library, and native code is trusted.
    let open = |path: &OsStr| unsafe { NativeLibrary::of_agent(&c_text(path)?) };
    let name = agent.library.display();
    let library = if agent.is_path {
        open(&agent.library)
            .map_err(|cause| format!("Could not find agent library {name} in absolute path, with error: {cause}"))
    } else {
        let file = OsString::from_vec([b"lib", agent.library.as_bytes(), b".so"].concat());
        let in_jdk = jdk().home.join("lib").join(&file);
        open(if in_jdk.exists() { in_jdk.as_os_str() } else { &file })
            .map_err(|cause| format!("Could not find agent library {name} on the library path, with error: {cause}"))
    }?;
    let missing = || match entry.to_string_lossy() {
        entry if entry == "Agent_OnAttach" => format!("{entry} is not available in {name}"),
        entry => format!("Could not find {entry} function in the agent library: {name}"),
    };
    Ok((library, library.find(entry).ok_or_else(missing)?))
}

/// The agent's options, which it may keep and write to.
fn options_of(agent: &NativeAgent) -> Result<*mut c_char, String> {
    Ok(agent.options.as_deref().map(c_text).transpose()?.map_or(std::ptr::null_mut(), CString::into_raw))
}

/// Makes the interface available, and loads the agents of the command line. Call it before any class is loaded. The error
/// says why one did not start.
pub fn load(t: &mut Thread, agents: &[NativeAgent], vm_properties: fn() -> Properties) -> Result<(), String> {
    VM_PROPERTIES.get_or_init(|| vm_properties);
    NATIVE_AGENTS.get_or_init(|| NativeAgents { transform: listener::transform, prefixes, attach, request_dump });
    tools::provide(Environment::create);
    if agents.is_empty() {
        return Ok(());
    }
    Phase::OnLoad.begin();
    for agent in agents {
        let options = options_of(agent)?;
        let status = t.blocking(|| {
            type OnLoad = extern "C" fn(usize, *mut c_char, usize) -> i32;
            let (library, on_load) = open(agent, c"Agent_OnLoad")?;
            tools::add_agent(library);
            // SAFETY: the specification gives the function this type.
            let on_load = unsafe { std::mem::transmute::<NonZeroUsize, OnLoad>(on_load) };
            Ok::<_, String>(on_load(tools::java_vm(), options, 0))
        })?;
        if status != 0 {
            return Err(format!("agent library failed Agent_OnLoad: {}", agent.library.display()));
        }
    }
    Phase::Primordial.begin();
    // Code without probes leaves out the monitors of objects that no other thread can see.
    if any_can(Can::DEBUG | Can::GET_OWNED_MONITORS | Can::GET_MONITOR_DEPTHS) {
        debugging::install(&debugger::Agents);
    }
    listener::listen(t);
    Ok(())
}

fn attach(t: &mut Thread, agent: &NativeAgent) -> Result<i32, String> {
    let (library, on_attach) = t.blocking(|| open(agent, c"Agent_OnAttach"))?;
    let arguments = [tools::java_vm(), options_of(agent)?.expose_provenance(), 0].map(|it| Argument::Bits(it as u64));
    let known = environments().len();
    // SAFETY: the specification gives the function these parameters.
    let status = keeping_exception(t, |t| unsafe { tools::call(t, on_attach, &arguments) }) as i32;
    if status == 0 {
        tools::add_agent(library);
    } else if environments().len() == known {
        // SAFETY: it has failed, and has left no environment with callbacks.
        t.blocking(|| unsafe { library.close() });
    }
    Ok(status)
}

fn prefixes(retransformers: bool) -> Vec<Vec<u8>> {
    let of_kind = environments().into_iter().filter(|it| it.can_retransform() == retransformers);
    of_kind.flat_map(|environment| environment.prefixes.lock().clone()).collect()
}

/// Tells the environments with these capabilities that they may use JNI, unless they know.
fn announce_start(t: &mut Thread, capabilities: Can) {
    for environment in environments().into_iter().filter(|it| it.capabilities().contains(capabilities)) {
        if !environment.has_started.swap(true, SeqCst) {
            functions::general::apply_event_modes(t, None);
            // SAFETY: this is the event's argument.
            unsafe { send(t, environment, Event::VM_START, &[Argument::Env]) };
        }
    }
}

/// Starts the agents that do not wait for the modules. Call it once the first thread has its `Thread` object.
pub fn start_early(t: &mut Thread) {
    announce_start(t, Can::START_EARLY);
}

/// Starts the other agents. Call it once the boot layer of modules exists.
pub fn start(t: &mut Thread) {
    Phase::Start.begin();
    announce_start(t, Can::empty());
}

/// Tells agents that the VM has booted.
pub fn go_live(t: &mut Thread) {
    if debugging::debugger().is_some() {
        // HotSpot has always linked these, so clients ask for them without waiting.
        for name in ["Exception", "RuntimeException", "Error", "NullPointerException", "ArithmeticException"] {
            let linked = t.load_boot_class(&format!("java/lang/{name}")).and_then(|class| t.link(class));
            _ = linked.map_err(|thrown| t.take_exception(thrown));
        }
    }
    Phase::Live.begin();
    t.probes_all.set(true);
    for event in [Event::VM_INIT, Event::THREAD_START] {
        // SAFETY: these events have no further arguments.
        unsafe { post(t, event, &[]) };
    }
}

/// Asks agents to write their data, as the user has asked for a dump of the threads.
pub fn request_dump(t: &mut Thread) {
    // SAFETY: the event has no arguments.
    unsafe { send_all(t, Event::DATA_DUMP_REQUEST, &[]) };
}

/// Tells agents that the VM is ending, and unloads them. A second caller waits for the first.
pub fn end(t: &mut Thread) {
    static ENDING: ReentrantMutex<std::cell::Cell<bool>> = ReentrantMutex::new(std::cell::Cell::new(false));
    let has_begun = t.blocking(|| ENDING.lock());
    if has_begun.replace(true) {
        return;
    }
    deferred::deliver(t);
    for environment in environments().into_iter().filter(|_| Phase::now() == Phase::Live) {
        tags::report_freed(t, environment);
        // SAFETY: this is the event's argument.
        unsafe { send(t, environment, Event::VM_DEATH, &[Argument::Env]) };
    }
    Phase::Dead.begin();
    for library in tools::agents() {
        if let Some(on_unload) = t.blocking(|| library.find(c"Agent_OnUnload")) {
            // SAFETY: the specification gives the function this parameter.
            unsafe { tools::call(t, on_unload, &[Argument::Bits(tools::java_vm() as u64)]) };
        }
    }
}
