//! The JDK's tools, which are Java programs. Started under the name of one, ijen runs it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A tool's name, its module and main class, and the options that its VM needs.
type Tool = (&'static str, &'static str, &'static [&'static str]);

/// The options for the tools that run users' code, which may need any module.
const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];

/// The tools that ijen runs. `jhsdb` is left out, as it reads HotSpot's memory.
const TOOLS: &[Tool] = &[
    ("jar", "jdk.jartool/sun.tools.jar.Main", &[]),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main", &[]),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main", ALL_MODULES),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main", ALL_MODULES),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main", &[]),
    ("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd", &[]),
    (
        "jconsole",
        "jdk.jconsole/sun.tools.jconsole.JConsole",
        &[
            "--add-modules=ALL-DEFAULT",
            "--add-opens=java.base/java.io=jdk.jconsole",
            "-Djdk.attach.allowAttachSelf=true",
        ],
    ),
    ("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY", &[]),
    ("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main", &[]),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main", &[]),
    ("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main", &[]),
    ("jimage", "jdk.jlink/jdk.tools.jimage.Main", &[]),
    ("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo", &[]),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main", ALL_MODULES),
    ("jmap", "jdk.jcmd/sun.tools.jmap.JMap", &[]),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main", &[]),
    ("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main", &[]),
    ("jpackage", "jdk.jpackage/jdk.jpackage.main.Main", &[]),
    ("jps", "jdk.jcmd/sun.tools.jps.Jps", &[]),
    ("jrunscript", "java.scripting/com.sun.tools.script.shell.Main", ALL_MODULES),
    ("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", &[]),
    ("jstack", "jdk.jcmd/sun.tools.jstack.JStack", &[]),
    ("jstat", "jdk.jcmd/sun.tools.jstat.Jstat", &[]),
    ("jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd", &[]),
    ("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer", &[]),
    ("keytool", "java.base/sun.security.tools.keytool.Main", &[]),
    ("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl", &[]),
    ("serialver", "jdk.compiler/sun.tools.serialver.SerialVer", &[]),
];

/// The tools that leave `folder/*` in their class path to the launcher.
const TAKE_WILDCARDS: [&str; 4] = ["javac", "javadoc", "javap", "jdeps"];

pub fn names() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|&(name, ..)| name)
}

/// Whether a home's `bin` can have a file of this name.
pub fn is_launcher(name: &OsStr) -> bool {
    name == "java" || names().any(|tool| tool == name)
}

/// Whether this process was started as one of the tools.
pub fn runs_a_tool() -> bool {
    env::args_os().next().is_some_and(|program| names().any(|tool| Path::new(&program).ends_with(tool)))
}

/// The arguments of `java` that run the tool `name`, if there is one. A word that starts with `-J` is for the VM.
pub fn tool_command(name: &OsStr, words: &[OsString]) -> Option<Vec<OsString>> {
    let &(name, main, options) = TOOLS.iter().find(|(tool, ..)| *tool == name)?;
    let mut command: Vec<OsString> = options.iter().map(Into::into).collect();
    let mut define = |key: &str, value: OsString| command.push([key.into(), value].into_iter().collect());
    if let Some(path) = env::var_os("CLASSPATH") {
        define("-Denv.class.path=", ijen_vm::expand_wildcards(path));
    }
    if let Some(home) = super::own_home().and_then(|home| home.canonicalize().ok()) {
        define("-Dapplication.home=", home.into());
    }
    let mut arguments: Vec<OsString> = Vec::new();
    for word in words {
        let is_class_path = TAKE_WILDCARDS.contains(&name)
            && arguments.last().is_some_and(|last| ["-cp", "-classpath", "--class-path"].iter().any(|it| last == it));
        match (word.as_bytes().strip_prefix(b"-J"), word.as_bytes().strip_prefix(b"--class-path=")) {
            (Some(option), _) => command.push(OsStr::from_bytes(option).into()),
            (_, Some(path)) if TAKE_WILDCARDS.contains(&name) => {
                arguments.extend(["--class-path".into(), ijen_vm::expand_wildcards(OsStr::from_bytes(path))]);
            }
            _ if is_class_path => arguments.push(ijen_vm::expand_wildcards(word)),
            _ => arguments.push(word.clone()),
        }
    }
    Some(command.into_iter().chain(["-m".into(), main.into()]).chain(arguments).collect())
}
