//! The flags that have been set, and the syntax of `-XX:`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::{Category, Effect, Flag, Type, Value, table};

/// Where a flag's value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The default in the table.
    Default,
    /// The command line, or a file of options that it names.
    CommandLine,
    /// `JAVA_TOOL_OPTIONS` or `_JAVA_OPTIONS`.
    Environment,
    /// The file of `-XX:Flags`.
    ConfigFile,
    /// The VM has derived the value.
    Ergonomic,
    /// A management bean has set it while the VM runs.
    Management,
    /// `jinfo` has set it while the VM runs.
    Attach,
}

/// Why a flag was not set. The messages are HotSpot's.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum FlagError {
    #[error("Unrecognized VM option '{option}'{}", suggestion(name))]
    Unrecognized { option: String, name: String },
    #[error("Missing +/- setting for VM option '{0}'")]
    MissingSign(String),
    #[error("Unexpected +/- setting in VM option '{0}'")]
    UnexpectedSign(String),
    #[error("Improperly specified VM option '{0}'")]
    Improper(String),
    #[error(
        "{type_name} {option} is outside the allowed range [ {min} ... {max} ]\nImproperly specified VM option '{option}'"
    )]
    OutOfRange { option: String, type_name: &'static str, min: i64, max: i64 },
    #[error("MinHeapFreeRatio ({min}) must be less than or equal to MaxHeapFreeRatio ({max})")]
    FreeRatios { min: Value, max: Value },
}

fn suggestion(name: &str) -> String {
    match table::similar_flag(name) {
        Some(flag) if flag.kind == Type::Bool => format!("\nDid you mean '(+/-){}'?", flag.name),
        Some(flag) => format!("\nDid you mean '{}=<value>'?", flag.name),
        None => String::new(),
    }
}

/// A flag that has been set.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub name: &'static str,
    pub value: Value,
    pub origin: Origin,
}

/// The flags of a run.
///
/// The readers of one type, such as [`Flags::switch`], give `None` for a flag that has not been set. They neither
/// search the table nor allocate.
#[derive(Clone, Debug, Default)]
pub struct Flags(pub(crate) Vec<Setting>);

impl Flags {
    /// Applies `-XX:{text}`, and returns the flag with the value that was asked for.
    pub fn parse(&mut self, text: &OsStr, origin: Origin) -> Result<(Flag, Value), FlagError> {
        let (sign, bare) = match text.as_bytes() {
            [sign @ (b'+' | b'-'), bare @ ..] => (Some(*sign == b'+'), bare),
            bare => (None, bare),
        };
        let option = || String::from_utf8_lossy(bare).into_owned();
        let (name, rest) = bare.split_at(bare.iter().position(|byte| b"=:".contains(byte)).unwrap_or(bare.len()));
        let name = String::from_utf8_lossy(name);
        let Some(flag) = table::flag(&name) else {
            return Err(FlagError::Unrecognized { option: option(), name: name.into_owned() });
        };
        let is_text = matches!(flag.kind, Type::Text | Type::Lines);
        // The flags of Flight Recorder have a syntax of their own.
        let is_flight_recorder = matches!(flag.name, "StartFlightRecording" | "FlightRecorderOptions");
        let value = match (sign, rest) {
            (Some(is_on), []) if flag.kind == Type::Bool => Some(Value::Bool(is_on)),
            (None, _) if flag.kind == Type::Bool => return Err(FlagError::MissingSign(option())),
            (Some(_), _) if flag.kind != Type::Bool => return Err(FlagError::UnexpectedSign(option())),
            (None, [b':', b'=', text @ ..]) if is_text => flag.kind.parse(OsStr::from_bytes(text)),
            (None, [] | [b'=' | b':']) if flag.name == "StartFlightRecording" => {
                Some(self.with_line(flag, b"dumponexit=false"))
            }
            (None, [sign @ (b'=' | b':'), text @ ..]) if *sign == b'=' || is_flight_recorder => match flag.kind {
                Type::Lines => Some(self.with_line(flag, text)),
                kind => kind.parse(OsStr::from_bytes(text)),
            },
            _ => None,
        };
        let value = value.ok_or_else(|| FlagError::Improper(option()))?;
        check_range(flag, &value)?;
        if flag.group.effect != Effect::Fixed {
            self.set(flag.name, value.clone(), origin);
        }
        Ok((flag, value))
    }

    /// The value of a [`Type::Lines`] flag with one more line.
    fn with_line(&self, flag: Flag, line: &[u8]) -> Value {
        let mut lines = self.text(flag.name).unwrap_or_default().to_owned();
        if !lines.is_empty() && !line.is_empty() {
            lines.push("\n");
        }
        lines.push(OsStr::from_bytes(line));
        Value::Text(lines)
    }

    /// Changes a flag while the VM runs, unless the value is not one that it may have.
    pub fn change(&mut self, flag: Flag, value: Value, origin: Origin) -> Result<(), FlagError> {
        if !flag.kind.admits(&value) {
            return Err(FlagError::Improper(format!("{}={value}", flag.name)));
        }
        check_range(flag, &value)?;
        let mut changed = self.clone();
        changed.set(flag.name, value, origin);
        if flag.name.ends_with("HeapFreeRatio") {
            changed.check_free_ratios()?;
        }
        *self = changed;
        Ok(())
    }

    fn check_free_ratios(&self) -> Result<(), FlagError> {
        let value = |name| self.value(table::flag(name).expect("it is in the table")).0;
        match (value("MinHeapFreeRatio"), value("MaxHeapFreeRatio")) {
            (min @ Value::Integer(low), max @ Value::Integer(high)) if low > high => {
                Err(FlagError::FreeRatios { min, max })
            }
            _ => Ok(()),
        }
    }

    /// Sets a flag of the table to a value of its type.
    pub fn set(&mut self, name: &'static str, value: impl Into<Value>, origin: Origin) {
        let value = value.into();
        debug_assert!(table::flag(name).is_some_and(|flag| flag.kind.admits(&value)), "{name}={value}");
        self.0.retain(|setting| setting.name != name);
        self.0.push(Setting { name, value, origin });
    }

    /// Records the value that the VM really uses. If the user asked for that very value, the origin stays.
    pub fn derive(&mut self, name: &'static str, value: impl Into<Value>) {
        let value = value.into();
        if self.get(name) != Some(&value) {
            self.set(name, value, Origin::Ergonomic);
        }
    }

    /// A flag's value, which may be its default.
    pub fn value(&self, flag: Flag) -> (Value, Origin) {
        match self.0.iter().find(|setting| setting.name == flag.name) {
            Some(setting) => (setting.value.clone(), setting.origin),
            None => (flag.default_value(), Origin::Default),
        }
    }

    /// Whether listings and management beans show a flag.
    pub fn shows(&self, flag: Flag) -> bool {
        let is_unlocked = match flag.category {
            Category::Product | Category::Manageable => true,
            Category::Diagnostic => self.is_on("UnlockDiagnosticVMOptions"),
            Category::Experimental => self.is_on("UnlockExperimentalVMOptions"),
        };
        is_unlocked || self.get(flag.name).is_some()
    }

    /// The flags that listings and management beans show, sorted by name.
    pub fn shown(&self) -> Vec<Flag> {
        let mut shown: Vec<_> = table::flags().filter(|&flag| self.shows(flag)).collect();
        shown.sort_unstable_by_key(|flag| flag.name);
        shown
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|setting| setting.name == name).map(|setting| &setting.value)
    }

    /// What a boolean flag has been set to.
    pub fn switch(&self, name: &str) -> Option<bool> {
        if let Some(&Value::Bool(is_on)) = self.get(name) { Some(is_on) } else { None }
    }

    /// Whether a flag has been turned on.
    pub fn is_on(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    /// Whether a flag has been turned off.
    pub fn is_off(&self, name: &str) -> bool {
        self.switch(name) == Some(false)
    }

    /// What an integer flag has been set to, if that fits a `T`.
    pub fn number<T: TryFrom<i128>>(&self, name: &str) -> Option<T> {
        if let Some(&Value::Integer(number)) = self.get(name) { number.try_into().ok() } else { None }
    }

    /// What a floating-point flag has been set to.
    pub fn double(&self, name: &str) -> Option<f64> {
        if let Some(&Value::Double(number)) = self.get(name) { Some(number) } else { None }
    }

    /// What a text flag has been set to, unless that is empty.
    pub fn text(&self, name: &str) -> Option<&OsStr> {
        match self.get(name) {
            Some(Value::Text(text)) if !text.is_empty() => Some(text),
            _ => None,
        }
    }
}

fn check_range(flag: Flag, value: &Value) -> Result<(), FlagError> {
    let Some((min, max)) = flag.range else { return Ok(()) };
    let is_within = match value {
        Value::Integer(number) => (min.into()..=max.into()).contains(number),
        Value::Double(number) => (min as f64..=max as f64).contains(number),
        Value::Bool(_) | Value::Text(_) => true,
    };
    if is_within {
        return Ok(());
    }
    Err(FlagError::OutOfRange { option: format!("{}={value}", flag.name), type_name: flag.type_name, min, max })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(options: &[&str]) -> Result<Flags, String> {
        let mut flags = Flags::default();
        for option in options {
            flags.parse(option.as_ref(), Origin::CommandLine).map_err(|error| error.to_string())?;
        }
        Ok(flags)
    }

    #[test]
    fn each_type_has_its_syntax_and_the_last_value_counts() {
        let given = ["+UseG1GC", "-UseG1GC", "MaxRAM=0x10m", "ActiveProcessorCount=-1", "MaxRAMPercentage=12.5"];
        let flags = parse(&given).unwrap();
        assert_eq!(flags.switch("UseG1GC"), Some(false));
        assert_eq!(flags.number("MaxRAM"), Some(16 << 20));
        assert_eq!(flags.number("ActiveProcessorCount"), Some(-1));
        assert_eq!(flags.double("MaxRAMPercentage"), Some(12.5));
    }

    #[test]
    fn a_list_grows_until_it_is_reset() {
        assert_eq!(parse(&["OnError=a=1", "OnError=b:c"]).unwrap().text("OnError").unwrap(), "a=1\nb:c");
        assert_eq!(parse(&["OnError=a", "OnError:=b"]).unwrap().text("OnError").unwrap(), "b");
    }

    #[test]
    fn a_fact_about_the_vm_stays_true() {
        let value = parse(&["-UseCompressedOops"]).unwrap().value(table::flag("UseCompressedOops").unwrap());
        assert_eq!(value, (Value::Bool(true), Origin::Default));
    }

    #[test]
    fn mistakes_get_hotspots_messages() {
        for (option, message) in [
            ("+UseG1G", "Unrecognized VM option 'UseG1G'\nDid you mean '(+/-)UseG1GC'?"),
            ("", "Unrecognized VM option ''"),
            ("UseG1GC=true", "Missing +/- setting for VM option 'UseG1GC=true'"),
            ("+UseG1GC=true", "Improperly specified VM option 'UseG1GC=true'"),
            ("+MaxHeapSize", "Unexpected +/- setting in VM option 'MaxHeapSize'"),
            ("MaxHeapSize", "Improperly specified VM option 'MaxHeapSize'"),
            ("NewRatio=-1", "Improperly specified VM option 'NewRatio=-1'"),
            ("MaxRAM=99999999999t", "Improperly specified VM option 'MaxRAM=99999999999t'"),
            ("MaxRAMPercentage=NaN", "Improperly specified VM option 'MaxRAMPercentage=NaN'"),
        ] {
            assert_eq!(parse(&[option]).unwrap_err(), message);
        }
        assert!(parse(&["MaxRAMPercentage=101"]).unwrap_err().contains("outside the allowed range [ 0 ... 100 ]"));
    }
}
