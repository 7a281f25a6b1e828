//! The description of a command, and reading its arguments.

use std::fmt::Write;

use ijen_runtime::{Exception, Thread, Thrown};

/// The type of a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Boolean,
    Integer,
    Text,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Boolean => "BOOLEAN",
            Self::Integer => "INT",
            Self::Text => "STRING",
        }
    }
}

/// How a parameter is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// As `name` or `name=value`, or not at all.
    Option,
    /// By its position.
    Mandatory,
    /// By its position, or not at all.
    Optional,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub name: &'static str,
    pub description: &'static str,
    pub kind: Kind,
    pub form: Form,
}

pub(super) const fn switch(name: &'static str, description: &'static str) -> Parameter {
    option(name, Kind::Boolean, description)
}

pub(super) const fn option(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, description, kind, form: Form::Option }
}

pub(super) const fn argument(name: &'static str, form: Form, description: &'static str) -> Parameter {
    Parameter { name, description, kind: Kind::Text, form }
}

/// What a security manager must allow the user of the `DiagnosticCommand` bean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Monitor,
    Control,
    ReadProperties,
    /// The bean lacks the command, as HotSpot's does.
    ToolsOnly,
}

/// Who has given a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Attach,
    Bean,
}

pub(crate) struct Command {
    pub name: &'static str,
    pub description: &'static str,
    /// `Low`, `Medium` or `High`, and why.
    pub impact: &'static str,
    pub access: Access,
    /// The first release whose library has what it needs.
    pub since: u16,
    pub parameters: &'static [Parameter],
    /// Whether it reads [`Arguments::line`] by itself, so that its parameters only describe it.
    pub reads_own_line: bool,
    pub run: fn(&mut Thread, &Arguments) -> Result<String, Thrown>,
}

impl Command {
    /// The defaults of a table's row.
    pub(super) const PLAIN: Self = Self {
        name: "",
        description: "",
        impact: "Low",
        access: Access::Monitor,
        since: 0,
        parameters: &[],
        reads_own_line: false,
        run: |_, _| unreachable!("each row has its own"),
    };

    pub fn help(&self) -> String {
        let Self { name, description, impact, parameters, .. } = self;
        let (options, arguments): (Vec<&Parameter>, _) = parameters.iter().partition(|it| it.form == Form::Option);
        let mut text = format!("{name}\n{description}\n\nImpact: {impact}\n\nSyntax: {name}");
        if !options.is_empty() {
            text += " [options]";
        }
        for Parameter { name, form, .. } in &arguments {
            _ = if *form == Form::Mandatory { write!(text, " <{name}>") } else { write!(text, " [<{name}>]") };
        }
        text += "\n";
        for (heading, list) in [("Arguments:", arguments), ("Options: (each is <key> or <key>=<value>)", options)] {
            if !list.is_empty() {
                _ = writeln!(text, "\n{heading}");
            }
            for Parameter { name, description, kind, form } in list {
                let optional = if *form == Form::Mandatory { "" } else { "[optional] " };
                _ = writeln!(text, "\t{name} : {optional}{description} ({})", kind.name());
            }
        }
        text
    }
}

/// The values that a command has been given.
pub(crate) struct Arguments {
    pub source: Source,
    /// All that followed the command's name.
    pub line: String,
    values: Vec<(&'static str, String)>,
}

/// Splits at each delimiter outside quotes, and each piece at its first `=`.
fn words(line: &str, delimiter: char) -> Result<Vec<(String, Option<String>)>, String> {
    let mut words = vec![(String::new(), None)];
    let mut quote = None;
    for letter in line.chars() {
        let (key, value) = words.last_mut().expect("it starts with one");
        match letter {
            _ if quote == Some(letter) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            '=' if quote.is_none() && value.is_none() => *value = Some(String::new()),
            _ if quote.is_none() && letter == delimiter => words.push((String::new(), None)),
            _ => value.as_mut().unwrap_or(key).push(letter),
        }
    }
    words.retain(|(key, value)| !key.is_empty() || value.is_some());
    if quote.is_some() { Err("Format error in diagnostic command arguments".into()) } else { Ok(words) }
}

impl Arguments {
    pub fn unread(line: &str, source: Source) -> Self {
        Self { source, line: line.to_owned(), values: Vec::new() }
    }

    /// Reads what follows a command's name. The error is a message.
    pub fn parse(parameters: &[Parameter], line: &str, delimiter: char, source: Source) -> Result<Self, String> {
        let mut positional = parameters.iter().filter(|it| it.form != Form::Option);
        let mut values = Vec::new();
        for (key, value) in words(line, delimiter)? {
            let (parameter, value) = match parameters.iter().find(|it| it.form == Form::Option && it.name == key) {
                Some(option) if option.kind == Kind::Boolean => (option, value.unwrap_or("true".into()).to_lowercase()),
                Some(option) => (option, value.ok_or_else(|| format!("The option '{key}' needs a value."))?),
                None => {
                    let next = positional.next().filter(|_| !key.starts_with('-') || key[1..].parse::<u64>().is_ok());
                    let next = next.ok_or_else(|| format!("Unknown argument '{key}' in diagnostic command."))?;
                    (next, value.map_or_else(|| key.clone(), |value| format!("{key}={value}")))
                }
            };
            match parameter.kind {
                Kind::Boolean if value.parse::<bool>().is_err() => {
                    return Err(format!(
                        "Boolean parsing error in command argument '{key}'. Could not parse boolean: {value}."
                    ));
                }
                Kind::Integer if value.parse::<i64>().is_err() => {
                    return Err(format!(
                        "Integer parsing error in command argument '{key}'. Could not parse integer: {value}."
                    ));
                }
                _ if values.iter().any(|&(name, _)| name == parameter.name) => {
                    return Err("Duplicates in diagnostic command arguments".into());
                }
                _ => values.push((parameter.name, value)),
            }
        }
        match positional.find(|it| it.form == Form::Mandatory) {
            Some(missing) => Err(format!("The argument '{}' is mandatory.", missing.name)),
            None => Ok(Self { values, ..Self::unread(line, source) }),
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.all().find(|&(own, _)| own == name).map(|(_, value)| value)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.text(name)?.parse().ok()
    }

    /// A file's name, with the process id for `%p`.
    pub fn file(&self, name: &str) -> String {
        self.text(name).unwrap_or_default().replace("%p", &std::process::id().to_string())
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.values.iter().map(|(name, value)| (*name, &**value))
    }
}

pub(super) const SCALE: Parameter = option("scale", Kind::Text, "The unit of sizes: 1, KB, MB or GB");

/// The unit that [`SCALE`] has chosen.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    power: usize,
}

impl Scale {
    const UNITS: [&str; 4] = ["B", "KB", "MB", "GB"];

    pub fn of(t: &mut Thread, arguments: &Arguments) -> Result<Self, Thrown> {
        let given = arguments.text(SCALE.name).unwrap_or("KB");
        let unit = if given == "1" { "B" } else { given };
        let fits = |known: &&str| known.eq_ignore_ascii_case(unit) || known[..1].eq_ignore_ascii_case(unit);
        let scale = Self::UNITS.iter().position(fits).map(|power| Self { power });
        scale
            .ok_or_else(|| t.throw(Exception::IllegalArgumentException, format_args!("Incorrect scale value: {given}")))
    }

    pub fn show(self, bytes: usize) -> String {
        format!("{}{}", bytes >> (10 * self.power), Self::UNITS[self.power])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Arguments, String> {
        let parameters = [switch("-all", ""), option("-gz", Kind::Integer, ""), argument("file", Form::Mandatory, "")];
        Arguments::parse(&parameters, line, ' ', Source::Attach)
    }

    #[test]
    fn quotes_and_equals_signs_stay_in_an_argument() {
        let given = parse("-gz=3  'a b'=c.hprof -all=TRUE").unwrap();
        assert_eq!(
            (given.text("file"), given.integer("-gz"), given.is_on("-all")),
            (Some("a b=c.hprof"), Some(3), true)
        );
    }

    #[test]
    fn each_mistake_is_named() {
        for (line, message) in [
            ("-all", "The argument 'file' is mandatory."),
            ("a b", "Unknown argument 'b' in diagnostic command."),
            ("-al", "Unknown argument '-al' in diagnostic command."),
            ("a -gz", "The option '-gz' needs a value."),
            ("a -gz=x", "Integer parsing error"),
            ("a -all=1", "Boolean parsing error"),
            ("a -all -all", "Duplicates"),
            ("\"a", "Format error"),
        ] {
            assert!(parse(line).err().unwrap().starts_with(message), "{line}");
        }
    }
}
