//! The VM's end of the JDK's attach API.
//!
//! A tool creates the file `.attach_pidN` and sends SIGQUIT. The VM then listens on the socket `/tmp/.java_pidN`, and
//! answers one request on each connection.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{process, thread};

use ijen_binding::{KnownMethod, with_current_flags};
use ijen_flags::{Origin, table};
use ijen_natives::{exceptions, threads};
use ijen_os::process::{peer_user, user_and_group as own_user_and_group};
use ijen_runtime::{Thread, Thrown};

use crate::agents::{self, DynamicAgents, Failure, StartMode, settings};
use crate::commands::{self, Source};
use crate::heap_dump::{self, Dump};
use crate::java::throw_io;

/// The folder in which tools look for the socket, whatever `TMPDIR` says.
const FOLDER: &str = "/tmp";
const MAX_REQUEST: u64 = 64 << 10;
/// How long a silent tool may keep others waiting.
const TIMEOUT: Duration = Duration::from_secs(10);

// The statuses of a reply, and the return codes of `load`.
const FAILED: i32 = -1;
const WRONG_VERSION: i32 = 101;
const BAD_JAR: i32 = 100;
const AGENT_FAILED: i32 = 102;

/// A command and its three arguments.
type Request = [Vec<u8>; 4];
/// The output, or a status with its message.
type Reply = Result<Vec<u8>, (i32, String)>;

static IS_LISTENING: AtomicBool = AtomicBool::new(false);

fn socket_path() -> PathBuf {
    Path::new(FOLDER).join(format!(".java_pid{}", process::id()))
}

/// Whether a user may attach: the VM's own, or root, who could reach into the process anyway.
fn is_trusted(user: u32) -> bool {
    user == 0 || user == own_user_and_group().0
}

/// Removes a socket that a killed process with the same id has left, since tools would then never signal this VM.
pub(crate) fn remove_stale_socket() {
    _ = fs::remove_file(socket_path());
}

/// Removes the attach socket, if this VM has made one.
pub fn remove_socket() {
    if IS_LISTENING.load(SeqCst) {
        remove_stale_socket();
    }
}

/// Handles a SIGQUIT that a tool has sent in order to attach, and says whether it was one.
pub fn listen_if_asked(t: &mut Thread) -> Result<bool, Thrown> {
    let name = format!(".attach_pid{}", process::id());
    let asks = |folder| fs::symlink_metadata(Path::new(folder).join(&name)).is_ok_and(|file| is_trusted(file.uid()));
    if settings().refuses_attach || ![".", FOLDER].into_iter().any(asks) {
        return Ok(false);
    }
    if IS_LISTENING.swap(true, SeqCst) && socket_path().exists() {
        return Ok(true);
    }
    match listen() {
        Ok(listener) => threads::spawn_daemon(t, "Attach Listener", move |t| serve(t, &listener))?,
        Err(error) => _ = writeln!(io::stderr(), "ijen: cannot listen on {}: {error}", socket_path().display()),
    }
    Ok(true)
}

/// Opens the socket. It gets its name only once it is private, which tools check.
fn listen() -> io::Result<UnixListener> {
    let temporary = socket_path().with_added_extension("tmp");
    _ = fs::remove_file(&temporary);
    let listener = UnixListener::bind(&temporary)?;
    fs::set_permissions(&temporary, Permissions::from_mode(0o600))
        .and_then(|()| chown(&temporary, None, Some(own_user_and_group().1)))
        .and_then(|()| fs::rename(&temporary, socket_path()))
        .inspect_err(|_| _ = fs::remove_file(&temporary))?;
    Ok(listener)
}

fn serve(t: &mut Thread, listener: &UnixListener) {
    while let Ok((tool, _)) = t.blocking(|| listener.accept()) {
        if !peer_user(&tool).is_some_and(is_trusted) {
            continue;
        }
        let reply = match t.blocking(|| tool.set_read_timeout(Some(TIMEOUT)).and_then(|()| read_request(&tool))) {
            Ok(Some(request)) => t.scope(|t| answer(t, &request)),
            Ok(None) => Err((WRONG_VERSION, String::new())),
            Err(error) => Err((FAILED, format!("Cannot read the request: {error}"))),
        };
        let (status, output) = reply.map_or_else(|(status, message)| (status, message.into_bytes()), |it| (0, it));
        _ = t.blocking(|| send(tool, [format!("{status}\n").into_bytes(), output].concat()));
    }
    // The next tool will then ask for a new listener.
    remove_socket();
}

/// Sends a reply. What the socket has no room for goes from another thread, since the tool may wait for a pager.
fn send(mut tool: UnixStream, reply: Vec<u8>) -> io::Result<()> {
    tool.set_nonblocking(true)?;
    let sent = tool.write(&reply)?;
    if sent < reply.len() {
        tool.set_nonblocking(false)?;
        thread::Builder::new().name("attach-reply".to_owned()).spawn(move || tool.write_all(&reply[sent..]))?;
    }
    Ok(())
}

/// Reads the protocol's version and a request, each word ended by a zero byte. `None` for another version.
fn read_request(input: impl Read) -> io::Result<Option<Request>> {
    let mut input = BufReader::new(input.take(MAX_REQUEST));
    let mut word = || {
        let mut word = Vec::new();
        input.read_until(0, &mut word)?;
        let is_whole = word.pop() == Some(0);
        is_whole
            .then_some(word)
            .ok_or_else(|| io::Error::other(format!("it is cut short, or over {MAX_REQUEST} bytes")))
    };
    Ok(if word()? == b"1" { Some([word()?, word()?, word()?, word()?]) } else { None })
}

fn answer(t: &mut Thread, request: &Request) -> Reply {
    static AGENT_PROPERTIES: KnownMethod =
        KnownMethod::new("jdk/internal/vm/VMSupport", "serializeAgentPropertiesToByteArray", "()[B");
    let [command, first, second, third] = request.each_ref().map(|word| String::from_utf8_lossy(word));
    let output = match &*command {
        "getversion" => Ok("1".to_owned()),
        "load" if first == "instrument" => return load_agent(t, OsStr::from_bytes(&request[3])),
        "load" => return load_native_agent(t, request),
        "properties" => commands::system_properties(t),
        "agentProperties" => commands::call_for_text(t, &AGENT_PROPERTIES, &[]),
        "threaddump" => commands::thread_dump(t, first.contains('l')),
        "datadump" => {
            commands::print_threads(t);
            Ok(String::new())
        }
        "dumpheap" => {
            let gzip_level = (!third.is_empty()).then(|| heap_dump::gzip_level(third.parse().unwrap_or(-1)));
            let gzip_level = gzip_level.transpose().map_err(|message| (FAILED, message))?;
            let path = Path::new(OsStr::from_bytes(&request[1]));
            Ok(Dump { path, collects: second != "-all", overwrites: false, gzip_level }.write_and_describe(t))
        }
        "inspectheap" => {
            let path = OsStr::from_bytes(&request[2]);
            commands::class_histogram(t, first != "-all").and_then(|text| save_or_return(t, text, path))
        }
        "setflag" => {
            commands::set_flag(&first, &second, Origin::Attach).map_err(|message| (FAILED, message))?;
            Ok(String::new())
        }
        "printflag" => Ok(match table::flag(&first) {
            Some(flag) => with_current_flags(|flags| flags.as_option(flag)) + "\n",
            None => format!("no such flag '{first}'\n"),
        }),
        "jcmd" if str::from_utf8(&request[1]).is_err() => return Err((FAILED, "The command is not UTF-8\n".into())),
        "jcmd" => first.lines().map(|line| commands::execute(t, line, Source::Attach)).collect(),
        _ => return Err((FAILED, format!("ijen does not support the attach operation {command}"))),
    };
    output.map(String::into_bytes).map_err(|thrown| {
        let failure = exceptions::describe_failure(t, thrown);
        let summary: Vec<_> = failure.lines().take_while(|line| !line.starts_with("\tat ")).collect();
        (FAILED, summary.join("\n") + "\n")
    })
}

fn save_or_return(t: &mut Thread, text: String, path: &OsStr) -> Result<String, Thrown> {
    if path.is_empty() {
        return Ok(text);
    }
    let name = path.display();
    t.blocking(|| fs::write(path, text)).map_err(|error| throw_io(t, format_args!("cannot write {name}: {error}")))?;
    Ok(format!("Heap inspection file created: {name}\n"))
}

fn check_dynamic_loading() -> Result<(), (i32, String)> {
    if settings().dynamic == DynamicAgents::Refused {
        let advice = "Use -XX:+EnableDynamicAgentLoading to launch target VM.";
        return Err((FAILED, format!("Dynamic agent loading is not enabled. {advice}")));
    }
    Ok(())
}

/// Loads a native agent, or a Java agent's jar, for a diagnostic command. The result says how that went.
pub(crate) fn load_any_agent(t: &mut Thread, path: &str, options: Option<&str>) -> String {
    let reply = match options {
        Some(options) if path.ends_with(".jar") => load_agent(t, format!("{path}={options}").as_ref()),
        None if path.ends_with(".jar") => load_agent(t, path.as_ref()),
        _ => load_native_agent(t, &["load", path, "true", options.unwrap_or_default()].map(Vec::from)),
    };
    reply.map_or_else(|(_, reason)| reason + "\n", |text| String::from_utf8_lossy(&text).into_owned())
}

fn load_native_agent(t: &mut Thread, [_, library, is_path, options]: &Request) -> Reply {
    check_dynamic_loading()?;
    let text = |bytes: &[u8]| OsStr::from_bytes(bytes).to_owned();
    let agent =
        agents::NativeAgent { library: text(library), is_path: is_path == b"true", options: Some(text(options)) };
    let attach = agents::NATIVE_AGENTS.get().expect("it is set before boot").attach;
    let failure = |reason| (FAILED, format!("{} was not loaded.\n{reason}", agent.library.display()));
    attach(t, &agent).map(|code| format!("return code: {code}\n").into_bytes()).map_err(failure)
}

fn load_agent(t: &mut Thread, agent: &OsStr) -> Reply {
    check_dynamic_loading()?;
    let failure = agents::load_with_options(t, agent, StartMode::Attach).err().map(|failure| match failure {
        Failure::BadJar(reason) => (BAD_JAR, reason),
        Failure::Threw(thrown) => (AGENT_FAILED, exceptions::describe_failure(t, thrown)),
    });
    if let Some((_, reason)) = &failure {
        _ = writeln!(io::stderr(), "Agent failed to start: {reason}");
    }
    Ok(format!("return code: {}\n", failure.map_or(0, |(code, _)| code)).into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOAD: &[u8] = b"1\0load\0instrument\0\0a.jar=x\0";

    #[test]
    fn reads_a_request_of_its_own_version_only() {
        assert_eq!(read_request(LOAD).unwrap(), Some(["load", "instrument", "", "a.jar=x"].map(Vec::from)));
        assert_eq!(read_request(&b"2\0load\0"[..]).unwrap(), None);
    }

    #[test]
    fn refuses_a_request_that_is_cut_short_or_endless() {
        assert!((0..LOAD.len()).all(|length| read_request(&LOAD[..length]).is_err()));
        assert!(read_request(b"1\0".chain(io::repeat(b'x'))).is_err());
    }

    #[test]
    fn a_long_reply_neither_waits_for_its_reader_nor_is_cut() {
        let (own, mut tool) = UnixStream::pair().unwrap();
        send(own, vec![7; 8 << 20]).unwrap();
        assert_eq!(io::copy(&mut tool, &mut io::sink()).unwrap(), 8 << 20);
    }
}
