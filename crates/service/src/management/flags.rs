//! The VM's flags, as `HotSpotDiagnosticMXBean` reads and changes them.

use ijen_binding::{
    Bindings, KnownClass, KnownField, KnownMethod, Reference, natives, nothing_to_do, vm_options, with_current_flags,
};
use ijen_classfile::BasicType;
use ijen_flags::{Category, Flag, Origin, Value, table};
use ijen_natives::reflection::boxed;
use ijen_runtime::{Exception, Handle, Thread, Thrown};

pub(super) const FLAG: Bindings = Bindings {
    class: "com/sun/management/internal/Flag",
    natives: natives![
        "initialize" => nothing_to_do,
        "getInternalFlagCount" => |_: &mut Thread| Ok(vm_options().flags.shown().len() as i32),
        "getAllFlagNames" => all_names,
        "getFlags" => fill_flags,
        "setBooleanValue" => |t: &mut Thread, name: Handle, is_on: bool| change(t, name, Value::Bool(is_on)),
        "setLongValue" => |t: &mut Thread, name: Handle, number: i64| change(t, name, Value::Integer(number.into())),
        "setDoubleValue" => |t: &mut Thread, name: Handle, number: f64| change(t, name, Value::Double(number)),
        "setStringValue" => |t: &mut Thread, name: Handle, text: Handle| {
            let text = t.text(t.obj(text)).to_string();
            change(t, name, Value::Text(text.into()))
        },
    ],
    intrinsics: &[],
};

fn all_names(t: &mut Thread) -> Result<Handle, Thrown> {
    let string = t.string_class()?;
    t.new_object_array(string, vm_options().flags.shown(), |t, flag| t.new_string(flag.name).map(Some))
}

/// Fills `found` with the flags that have one of these names, or with all, and returns their number.
fn fill_flags(t: &mut Thread, names: Option<Handle>, found: Handle) -> Result<i32, Thrown> {
    let flags = &vm_options().flags;
    let mut wanted = match names.map(|names| t.obj(names)) {
        None => flags.shown(),
        Some(names) => (0..names.len())
            .filter_map(|index| table::flag(&t.text(names.ref_element(index)?).to_string()))
            .filter(|&flag| flags.shows(flag))
            .collect(),
    };
    wanted.truncate(t.obj(found).len());
    for (index, &flag) in wanted.iter().enumerate() {
        let flag = new_flag(t, flag)?;
        t.set_element(t.obj(found), index, Some(t.obj(flag)));
    }
    Ok(wanted.len() as i32)
}

fn new_flag(t: &mut Thread, flag: Flag) -> Result<Handle, Thrown> {
    const ORIGIN: &str = "com/sun/management/VMOption$Origin";
    static NEW: KnownMethod = KnownMethod::new(
        FLAG.class,
        "<init>",
        "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V",
    );

    let (value, origin) = with_current_flags(|flags| flags.value(flag));
    let constant = match origin {
        Origin::Default => "DEFAULT",
        Origin::CommandLine => "VM_CREATION",
        Origin::Environment => "ENVIRON_VAR",
        Origin::ConfigFile => "CONFIG_FILE",
        Origin::Ergonomic => "ERGONOMIC",
        Origin::Management => "MANAGEMENT",
        Origin::Attach => "ATTACH_ON_DEMAND",
    };
    let origins = KnownClass::new(ORIGIN).initialize(t)?;
    let origin = KnownField::<Reference>::new(ORIGIN, constant).load(t, t.root(t.mirror(origins)));
    let value = match value {
        Value::Bool(is_on) => boxed(t, BasicType::Boolean, is_on.into())?,
        // As on HotSpot, the largest unsigned numbers read as negative.
        Value::Integer(number) => boxed(t, BasicType::Long, (number as i64).into())?,
        Value::Double(number) => boxed(t, BasicType::Double, number.into())?,
        Value::Text(text) => Some(t.new_string(&*text.to_string_lossy())?),
    };
    let name = t.new_string(flag.name)?;
    let is_manageable = flag.category == Category::Manageable;
    NEW.construct(t, &[name.into(), value.into(), is_manageable.into(), is_manageable.into(), origin.into()])
}

fn change(t: &mut Thread, name: Handle, value: Value) -> Result<(), Thrown> {
    let name = t.text(t.obj(name)).to_string();
    let result = crate::commands::change_flag(&name, value, Origin::Management);
    result.map_err(|message| t.throw(Exception::IllegalArgumentException, message))
}
