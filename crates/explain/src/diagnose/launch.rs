//! The command line: what it says, its common slips, and how advice on it is spelled.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use ijen_vm::{Entry, Installation, ModuleOption, Options, Origin, Program};

use super::search_path::SearchPath;

/// Where the options of a VM are set that a tool starts, by a part of the name of its main class or jar.
const OPTION_SETTINGS: [(&str, &str); 5] = [
    ("surefirebooter", "in Surefire's `<argLine>`"),
    ("surefire.booter.", "in Surefire's `<argLine>`"),
    ("GradleWorkerMain", "in the Gradle task's `jvmArgs`"),
    ("plexus.classworlds.", "in MAVEN_OPTS"),
    ("catalina.startup.Bootstrap", "in CATALINA_OPTS"),
];
const CLASS_PATH_OPTIONS: [&str; 3] = ["-cp", "-classpath", "--class-path"];
const CURLY_QUOTES: [char; 5] = ['“', '”', '„', '‘', '’'];

/// What a diagnosis needs to know of the command line.
pub struct Launch {
    pub(super) program: Option<Program>,
    /// The class path as it was given, even if `-jar` overrides it.
    pub(super) class_path: Option<OsString>,
    modules: Vec<(ModuleOption, OsString)>,
    properties: Vec<(OsString, OsString)>,
    pub(super) jdk: PathBuf,
    pub(super) release: u16,
    pub(super) chosen_by: Origin,
    pub(super) exits_on_out_of_memory: bool,
}

/// `word` as a shell must be given it.
pub(super) fn quoted(word: &str) -> String {
    if word.chars().all(|letter| letter.is_alphanumeric() || "-_./:=,+@%".contains(letter)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

impl Launch {
    /// Describes the launch of a VM with these options on this JDK.
    pub fn new(options: &Options, jdk: &Installation) -> Self {
        Self {
            program: options.program.clone(),
            class_path: options.class_path.clone(),
            modules: options.modules.clone(),
            properties: options.properties.clone(),
            jdk: jdk.home().to_owned(),
            release: jdk.release(),
            chosen_by: jdk.origin(),
            exits_on_out_of_memory: options.flags.is_on("ExitOnOutOfMemoryError"),
        }
    }

    fn entry(&self) -> Option<&Entry> {
        Some(&self.program.as_ref()?.entry)
    }

    pub(super) fn jar(&self) -> Option<&OsString> {
        if let Entry::Jar(path) = self.entry()? { Some(path) } else { None }
    }

    /// The class path that the application loader uses. A main module has none by default.
    pub(super) fn effective_class_path(&self) -> Option<OsString> {
        let default = || (!matches!(self.entry(), Some(Entry::Module(_)))).then(|| ".".into());
        self.jar().or(self.class_path.as_ref()).cloned().or_else(default)
    }

    /// The values that an option for modules was given.
    pub(super) fn values(&self, option: ModuleOption) -> impl DoubleEndedIterator<Item = &OsString> {
        self.modules.iter().filter(move |(it, _)| *it == option).map(|(_, value)| value)
    }

    pub(super) fn has_property(&self, name: &str) -> bool {
        self.properties.iter().any(|(key, _)| key == name)
    }

    /// Where an option of `java` goes.
    pub(super) fn place_for_options(&self) -> &'static str {
        let name = self.entry().map(|entry| entry.name().to_string_lossy()).unwrap_or_default();
        match (OPTION_SETTINGS.iter().find(|(part, _)| name.contains(part)), self.entry()) {
            (Some((_, setting)), _) => setting,
            (_, Some(Entry::Jar(_))) => "before `-jar`",
            (_, Some(Entry::Module(_))) => "before `-m`",
            (_, Some(Entry::Source(_))) => "before the source file",
            _ => "before the main class",
        }
    }

    pub(super) fn arguments(&self) -> Vec<String> {
        let words = self.program.iter().flat_map(|program| &program.arguments);
        words.map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// Advice for the case that one of these `java` options stands among the program's own arguments, with a value
    /// that `would_help`. A program may well have an option of the same name.
    pub(super) fn misplaced(&self, options: &[&str], would_help: impl Fn(&str) -> bool) -> Option<String> {
        let words = self.arguments();
        let option = words.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
            Some((name, value)) => (options.contains(&name) && would_help(value)).then(|| quoted(word)),
            None => {
                let value = words.get(at + 1).filter(|value| options.contains(&&**word) && would_help(value))?;
                Some(format!("{word} {}", quoted(value)))
            }
        })?;
        let entry = match self.entry()? {
            Entry::Jar(_) => "the jar",
            Entry::Module(_) => "the main module",
            Entry::Source(_) => "the source file",
            Entry::Class(_) => "the main class",
        };
        Some(format!("`{option}` stands after {entry}, so the program got it; move it {}", self.place_for_options()))
    }

    /// Advice for a class path that has the class `name`, but that `-jar` overrides or the program got.
    pub(super) fn unused_class_path(&self, name: &str) -> Option<String> {
        let holder = |class_path: &std::ffi::OsStr| {
            let mut search = SearchPath::new(self.release);
            search.add_class_path(class_path);
            Some(search.copies(name.as_bytes()).next()?.location)
        };
        let Some(jar) = self.jar() else {
            return self.misplaced(&CLASS_PATH_OPTIONS, |value| holder(value.as_ref()).is_some());
        };
        let location = holder(self.class_path.as_ref()?)?;
        let jar = jar.display();
        Some(format!(
            "{location} has it, but `-jar` ignores `-cp` and CLASSPATH; list {jar} in `-cp` and name its main class"
        ))
    }

    /// Advice for a main class that is really something else, such as the rest of an option that was split.
    pub(super) fn mistaken_main_class(&self) -> Option<String> {
        let Entry::Class(word) = self.entry()? else { return None };
        let word = word.to_string_lossy();
        let arguments = self.arguments();
        let values = self.properties.iter().map(|(_, value)| value).chain(&self.class_path);
        let values: Vec<_> =
            values.chain(self.values(ModuleOption::ModulePath)).map(|it| it.to_string_lossy()).collect();
        if word.contains(CURLY_QUOTES) || values.iter().any(|value| value.starts_with(CURLY_QUOTES)) {
            return Some("curly quotes quote nothing, and count as part of a word; write straight quotes".to_owned());
        }
        if word.starts_with(['–', '—', '−']) {
            return Some(format!("`{word}` starts with a typographic dash, so it is no option; write `-`"));
        }
        for value in &values {
            let mut whole = value.rsplit(':').next()?.to_owned();
            for next in [&*word].into_iter().chain(arguments.iter().map(String::as_str)) {
                whole = format!("{whole} {}", next.split(':').next()?);
                if Path::new(whole.trim_end_matches('*')).exists() {
                    return Some(format!("an option was split at the space in `{whole}`; put its value in quotes"));
                }
            }
        }
        if let Some(class) = word.strip_suffix(".class") {
            return Some(format!(
                "give the name of a class and not of its file: `{}`",
                quoted(&class.replace('/', "."))
            ));
        }
        if word.ends_with(".jar") {
            let advice = "either run it with `-jar`, or the shell expanded a `*` in the class path, which needs quotes";
            return Some(format!("`{word}` was taken for the main class: {advice}"));
        }
        // An option that is followed by a further word suggests that the real main class comes later.
        let has_later_class = |(at, option): (usize, &String)| {
            CLASS_PATH_OPTIONS.contains(&&**option) && arguments.len() > at + 2 || option == "-jar"
        };
        let may_be_split = self.unused_class_path(&word.replace('.', "/")).is_none()
            && arguments.iter().enumerate().any(has_later_class);
        may_be_split.then(|| {
            format!("`{word}` is the first word that is no option; if it belongs to the one before, put both in quotes")
        })
    }
}
