//! The JDK's JMX agent, which opens the ports and checks the passwords.

use ijen_binding::{Bindings, KnownMethod, natives, vm_options};
use ijen_natives::exceptions::describe_failure;
use ijen_runtime::{Handle, Thread, Thrown, Value};

use crate::java::{initial_property, load_module};

pub(crate) const AGENT: &str = "jdk/internal/agent/Agent";

pub(crate) const VM_SUPPORT: Bindings = Bindings {
    class: "jdk/internal/vm/VMSupport",
    natives: natives!["initAgentProperties" => fill_agent_properties],
    intrinsics: &[],
};

/// Starts the agent if the options ask for it. The error says why it did not start.
pub fn start(t: &mut Thread) -> Result<(), String> {
    static START: KnownMethod = KnownMethod::new(AGENT, "startAgent", "()V");
    let options = vm_options();
    let is_configured =
        options.properties.iter().any(|(key, _)| key.as_encoded_bytes().starts_with(b"com.sun.management"));
    if is_configured || options.flags.is_on("ManagementServer") {
        call(t, &START, &[])
            .map_err(|thrown| format!("the JMX agent did not start\n{}", describe_failure(t, thrown)))?;
    }
    Ok(())
}

/// Calls a method of [`AGENT`].
pub(crate) fn call(t: &mut Thread, method: &KnownMethod, args: &[Value]) -> Result<Value, Thrown> {
    load_module(t, "jdk.management.agent")?;
    method.call(t, args)
}

/// The VM's options as they were written, on one line.
pub(crate) fn vm_arguments() -> String {
    let arguments: Vec<_> = vm_options().arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    arguments.join(" ")
}

fn fill_agent_properties(t: &mut Thread, properties: Handle) -> Result<Handle, Thrown> {
    static SET: KnownMethod = KnownMethod::new(
        "java/util/Properties",
        "setProperty",
        "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;",
    );
    let command = initial_property("sun.java.command");
    for (key, value) in [("sun.java.command", &*command), ("sun.jvm.flags", ""), ("sun.jvm.args", &vm_arguments())] {
        let args = [properties.into(), t.new_string(key)?.into(), t.new_string(value)?.into()];
        SET.call(t, &args)?;
    }
    Ok(properties)
}
