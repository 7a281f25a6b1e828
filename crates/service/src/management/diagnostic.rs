//! The beans `DiagnosticCommand` and `HotSpotDiagnostic`.

use ijen_binding::{Bindings, KnownClass, KnownMethod, Unused, natives, nothing_to_do};
use ijen_runtime::{Exception, Handle, Thread, Thrown, Value};

use crate::commands::{self, Access, Command, Form, Source};
use crate::heap_dump::Dump;
use crate::java::{new_strings, string_of, throw_io};

const COMMAND_INFO: &str = "com/sun/management/internal/DiagnosticCommandInfo";
const ARGUMENT_INFO: &str = "com/sun/management/internal/DiagnosticCommandArgumentInfo";

pub(super) const COMMANDS: Bindings = Bindings {
    class: "com/sun/management/internal/DiagnosticCommandImpl",
    natives: natives![
        // The only notification says that the set of commands has changed, which it never does.
        "setNotificationEnabled" => nothing_to_do,
        "getDiagnosticCommands" => |t: &mut Thread| {
            new_strings(t, commands::all(Source::Bean).iter().map(|command| command.name).collect())
        },
        "getDiagnosticCommandInfo" => describe_all,
        "executeDiagnosticCommand" => |t: &mut Thread, _: Unused, line: Handle| {
            let output = commands::execute(t, &string_of(t, line), Source::Bean)?;
            t.new_string(&*output)
        },
    ],
    intrinsics: &[],
};

pub(super) const HOTSPOT: Bindings = Bindings {
    class: "com/sun/management/internal/HotSpotDiagnostic",
    natives: natives!["dumpHeap0" => dump_heap],
    intrinsics: &[],
};

fn dump_heap(t: &mut Thread, _: Unused, path: Handle, is_live: bool) -> Result<(), Thrown> {
    let path = string_of(t, path);
    let dump = Dump { path: path.as_ref(), collects: is_live, overwrites: false, gzip_level: None };
    dump.write(t).map(drop).map_err(|message| throw_io(t, message))
}

fn describe_all(t: &mut Thread, _: Unused, names: Handle) -> Result<Handle, Thrown> {
    static CLASS: KnownClass = KnownClass::new(COMMAND_INFO);
    let class = CLASS.load(t)?;
    t.new_object_array(class, 0..t.obj(names).len(), |t, index| {
        let name = t.obj(names).ref_element(index).map(|name| t.text(name).to_string());
        let command = name.and_then(|name| commands::find(&name, Source::Bean));
        let command =
            command.ok_or_else(|| t.throw(Exception::IllegalArgumentException, "Unknown diagnostic command"))?;
        describe(t, command).map(Some)
    })
}

fn strings(t: &mut Thread, texts: &[Option<&str>]) -> Result<Vec<Value>, Thrown> {
    texts.iter().map(|text| text.map(|text| t.new_string(text)).transpose().map(Value::from)).collect()
}

fn describe(t: &mut Thread, command: &Command) -> Result<Handle, Thrown> {
    static NEW: KnownMethod = KnownMethod::new(
        COMMAND_INFO,
        "<init>",
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V",
    );
    // For the releases that have a security manager.
    static NEW_WITH_PERMISSION: KnownMethod = KnownMethod::new(
        COMMAND_INFO,
        "<init>",
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;\
         Ljava/lang/String;ZLjava/util/List;)V",
    );
    const MANAGEMENT: Option<&str> = Some("java.lang.management.ManagementPermission");
    let mut args = strings(t, &[command.name, command.description, command.impact].map(Some))?;
    let constructor = if NEW.find(t)?.is_some() {
        &NEW
    } else {
        let permission = match command.access {
            Access::Monitor => [MANAGEMENT, Some("monitor"), None],
            Access::Control | Access::ToolsOnly => [MANAGEMENT, Some("control"), None],
            Access::ReadProperties => [Some("java.util.PropertyPermission"), Some("*"), Some("read")],
        };
        args.extend(strings(t, &permission)?);
        &NEW_WITH_PERMISSION
    };
    args.extend([true.into(), describe_parameters(t, command)?]);
    constructor.construct(t, &args)
}

fn describe_parameters(t: &mut Thread, command: &Command) -> Result<Value, Thrown> {
    static NEW: KnownMethod = KnownMethod::new(
        ARGUMENT_INFO,
        "<init>",
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V",
    );
    static AS_LIST: KnownMethod =
        KnownMethod::new("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;");
    let mut positions = 0..;
    let array = t.new_object_array(t.core().object, command.parameters, |t, parameter| {
        let is_option = parameter.form == Form::Option;
        let position = if is_option { -1 } else { positions.next().unwrap_or(-1) };
        let mut args =
            strings(t, &[Some(parameter.name), Some(parameter.description), Some(parameter.kind.name()), None])?;
        let is_repeatable = false;
        args.extend([parameter.form == Form::Mandatory, is_option, is_repeatable].map(Value::from));
        args.push(Value::Int(position));
        NEW.construct(t, &args).map(Some)
    })?;
    AS_LIST.call(t, &[array.into()])
}
