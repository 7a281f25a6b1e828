//! What HotSpot and this crate each make of a class that a loader of its own defines.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use ijen_classfile::{ClassFile, JavaStr, ParseOptions};
use ijen_verifier::{Failure, Hierarchy, failures, verify};

use crate::library::{Class, Library, Missing, View, java_home};

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Whether the class got as far as bytecode verification.
    pub is_defined: bool,
    /// The internal name of the error; empty if there is none.
    pub error: String,
    pub headline: String,
    /// The classes that defining it loads. Only HotSpot's verdict has them.
    pub supertypes: Vec<String>,
    /// The classes that verifying it loads, in order.
    pub loads: Vec<String>,
}

/// A class in a run-time package of its own, and a record of what it loads.
pub struct Stranger<'a> {
    view: View<'a>,
    pub loads: Vec<String>,
    pub is_hidden: bool,
}

impl<'a> Stranger<'a> {
    pub fn new(library: &'a mut Library, class: &Class) -> Self {
        Self { view: library.view(class), loads: Vec::new(), is_hidden: false }
    }

    fn load_with_supertypes(&mut self, name: JavaStr<'_>) -> Result<Class, Missing> {
        let class = self.view.load(name)?;
        for supertype in class.0.interface_names().chain(class.0.super_name()) {
            self.load_with_supertypes(supertype)?;
        }
        Ok(class)
    }
}

impl Hierarchy for Stranger<'_> {
    type Class = Class;
    type Error = Missing;

    fn current(&self) -> Class {
        self.view.current()
    }

    fn load(&mut self, name: JavaStr<'_>) -> Result<Class, Missing> {
        self.loads.push(name.to_string().replace([' ', '\t', '\n', '\r', '\x0b', '\x0c'], "?"));
        self.load_with_supertypes(name)
    }

    fn superclass(&mut self, class: &Class) -> Result<Option<Class>, Missing> {
        self.view.superclass(class)
    }

    fn interfaces(&mut self, class: &Class) -> Result<Vec<Class>, Missing> {
        self.view.interfaces(class)
    }

    fn file<'a>(&'a self, class: &'a Class) -> &'a ClassFile {
        &class.0
    }

    fn shares_package(&self, class: &Class) -> bool {
        *class == self.current()
    }

    fn is_hidden(&self) -> bool {
        self.is_hidden
    }
}

pub fn parse(bytes: Vec<u8>) -> Class {
    Class(Rc::new(ClassFile::parse(bytes.into(), &ParseOptions::default()).unwrap()))
}

fn thrown(failure: Failure<Missing>) -> (&'static str, String) {
    match failure {
        Failure::Fault(fault) => (fault.java_error().class_name(), fault.headline()),
        Failure::Hierarchy(Missing(name)) => ("java/lang/NoClassDefFoundError", name),
    }
}

pub fn errors_of_all_methods(library: &mut Library, bytes: &[u8]) -> Vec<&'static str> {
    let class = parse(bytes.to_vec());
    failures(&class.0, &mut Stranger::new(library, &class)).into_iter().map(|failure| thrown(failure).0).collect()
}

pub fn ours(library: &mut Library, bytes: &[u8]) -> Verdict {
    let max_major = library.load(b"java/lang/Object").unwrap().0.version.major;
    let class = match ClassFile::parse(bytes.to_vec().into(), &ParseOptions { max_major, ..Default::default() }) {
        Ok(file) => Class(Rc::new(file)),
        Err(error) => {
            let (error, headline) = (error.java_error().class_name().to_owned(), error.to_string());
            return Verdict { error, headline, ..Default::default() };
        }
    };
    let mut stranger = Stranger::new(library, &class);
    let (error, headline) = verify(&class.0, &mut stranger).err().map(thrown).unwrap_or_default();
    Verdict { is_defined: true, error: error.to_owned(), headline, supertypes: Vec::new(), loads: stranger.loads }
}

pub fn hotspot<'a>(class_path: &str, classes: impl IntoIterator<Item = &'a Vec<u8>>) -> Vec<Verdict> {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("classes");
    let output = folder.path().join("verdicts");
    let records: Vec<_> = classes.into_iter().map(|it| [&(it.len() as u32).to_be_bytes()[..], it].concat()).collect();
    fs::write(&input, records.concat()).unwrap();
    let mut java = Command::new(java_home().join("bin/java"));
    java.current_dir(&folder).args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "--add-modules", "ALL-SYSTEM"]);
    java.args(["-cp", class_path]).arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java/Oracle.java"));
    let run = java.args([&input, &output]).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&[run.stdout, run.stderr].concat()));

    let verdict = |line: &str| {
        let fields: Vec<_> = line.split('\t').collect();
        let names = |field: &str| field.split_terminator(' ').map(str::to_owned).collect();
        // Loader constraints are checked after verification has passed.
        let error = match fields[2] {
            message if message.starts_with("loader constraint violation") => "",
            // So is a `jsr` that ends the code. HotSpot throws a plain `LinkageError` for it.
            message if message.starts_with("Illegal class file encountered") => "java/lang/VerifyError",
            _ => fields[1],
        };
        Verdict {
            is_defined: fields[0] == "link",
            error: error.to_owned(),
            headline: if error.is_empty() { "" } else { fields[2] }.to_owned(),
            supertypes: names(fields[3]),
            loads: names(fields[4]),
        }
    };
    let verdicts: Vec<_> = fs::read_to_string(output).unwrap().lines().map(verdict).collect();
    assert_eq!(verdicts.len(), records.len());
    verdicts
}

/// Our loads and HotSpot's, without those of the class's own supertypes.
///
/// Those are loaded before verification starts. HotSpot's inference asks again for any whose name it meets.
pub fn new_loads(library: &mut Library, ours: &Verdict, hotspot: &Verdict) -> [Vec<String>; 2] {
    let mut known = hotspot.supertypes.clone();
    let mut next = 0;
    while let Some(name) = known.get(next) {
        known.extend(library.load(name.as_bytes()).ok().and_then(|class| Some(class.0.super_name()?.to_string())));
        next += 1;
    }
    [ours, hotspot].map(|verdict| verdict.loads.iter().filter(|name| !known.contains(name)).cloned().collect())
}
