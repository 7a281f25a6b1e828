//! The commands about agents, and those that start and stop the JMX agent.

use ijen_binding::KnownMethod;
use ijen_runtime::{Thread, Thrown};

use super::syntax::Kind::Text;
use super::syntax::{Access, Arguments, Command, Form, argument, option};
use crate::agents::NATIVE_AGENTS;
use crate::java::string_of;
use crate::jmx_agent::{AGENT, call};

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "JVMTI.agent_load",
        description: "Loads a native agent, or the jar of a Java agent.",
        access: Access::Control,
        parameters: &[
            argument("library path", Form::Mandatory, "The library or jar"),
            argument("agent option", Form::Optional, "The agent's options. Quote them if they have a ="),
        ],
        run: |t, given| {
            let path = given.text("library path").unwrap_or_default();
            Ok(crate::attach::load_any_agent(t, path, given.text("agent option")))
        },
        ..Command::PLAIN
    },
    Command {
        name: "JVMTI.data_dump",
        description: "Asks the native agents to write their data.",
        run: |t, _| {
            (NATIVE_AGENTS.get().expect("it is set before boot").request_dump)(t);
            Ok(String::new())
        },
        ..Command::PLAIN
    },
    Command {
        name: "ManagementAgent.start",
        description: "Starts the remote JMX agent. Each option sets the property com.sun.management.NAME.",
        access: Access::ToolsOnly,
        parameters: &[
            option("config.file", Text, "The file with the agent's settings"),
            option("jmxremote.host", Text, "The address to listen on"),
            option("jmxremote.port", Text, "The port of the registry"),
            option("jmxremote.rmi.port", Text, "The port of the connector"),
            option("jmxremote.ssl", Text, "Whether connections use TLS"),
            option("jmxremote.registry.ssl", Text, "Whether those to the registry do"),
            option("jmxremote.authenticate", Text, "Whether clients must log in"),
            option("jmxremote.password.file", Text, "The file of passwords"),
            option("jmxremote.login.config", Text, "The JAAS entry that checks logins"),
            option("jmxremote.access.file", Text, "The file of each user's rights"),
            option("jmxremote.ssl.enabled.cipher.suites", Text, "The cipher suites to offer"),
            option("jmxremote.ssl.enabled.protocols", Text, "The versions of TLS to offer"),
            option("jmxremote.ssl.need.client.auth", Text, "Whether clients need a certificate"),
            option("jmxremote.ssl.config.file", Text, "The file with the settings of TLS"),
            option("jmxremote.autodiscovery", Text, "Whether the agent announces itself by JDP"),
            option("jdp.port", Text, "The port that JDP sends to"),
            option("jdp.address", Text, "The address that JDP sends to"),
            option("jdp.source_addr", Text, "The address that JDP sends from"),
            option("jdp.ttl", Text, "How many hops an announcement may take"),
            option("jdp.pause", Text, "The seconds between announcements"),
            option("jdp.name", Text, "The name in an announcement"),
        ],
        run: start,
        ..Command::PLAIN
    },
    Command {
        name: "ManagementAgent.start_local",
        description: "Starts the JMX agent for tools on this machine.",
        access: Access::ToolsOnly,
        run: |t, _| call(t, &START_LOCAL, &[]).map(|_| String::new()),
        ..Command::PLAIN
    },
    Command {
        name: "ManagementAgent.stop",
        description: "Stops the remote JMX agent.",
        access: Access::ToolsOnly,
        run: |t, _| call(t, &STOP, &[]).map(|_| String::new()),
        ..Command::PLAIN
    },
    Command {
        name: "ManagementAgent.status",
        description: "Prints the JMX agent's addresses and settings.",
        access: Access::ToolsOnly,
        run: |t, _| Ok(call(t, &STATUS, &[])?.handle().map(|text| string_of(t, text) + "\n").unwrap_or_default()),
        ..Command::PLAIN
    },
];

static START_LOCAL: KnownMethod = KnownMethod::new(AGENT, "startLocalManagementAgent", "()V");
static STOP: KnownMethod = KnownMethod::new(AGENT, "stopRemoteManagementAgent", "()V");
static STATUS: KnownMethod = KnownMethod::new(AGENT, "getManagementAgentStatus", "()Ljava/lang/String;");

fn start(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    static START: KnownMethod = KnownMethod::new(AGENT, "startRemoteManagementAgent", "(Ljava/lang/String;)V");
    let settings: Vec<_> = arguments.all().map(|(name, value)| format!("com.sun.management.{name}={value}")).collect();
    let settings = t.new_string(&*settings.join(","))?;
    call(t, &START, &[settings.into()]).map(|_| String::new())
}
