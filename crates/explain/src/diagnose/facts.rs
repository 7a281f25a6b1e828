//! Classes and places in code, copied out of the VM so that they outlast unloading.

use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use ijen_classfile::{Bci, ClassFile, JavaStr, ParseOptions};
use ijen_loader::LoaderId;
use ijen_runtime::{ClassRef, Context, Definition, LoaderRef, MethodRef, Transformation};
use percent_encoding::percent_decode_str;

/// Whether a class is the JDK's own, or one that the JDK has generated for reflection.
pub fn is_jdk(class: ClassRef) -> bool {
    class.is_trusted()
        || class.is_privileged()
        || class.is_unchecked()
        || class.source().is_some_and(|source| source.starts_with("jrt:/"))
}

/// Whether a frame is one to point a user to. Those of loaders only pass requests on.
fn is_users(method: MethodRef) -> bool {
    let class = method.class();
    !is_jdk(class) && !class.is_hidden() && (method.is_static() || !class.extends_boot_class("java/lang/ClassLoader"))
}

/// The path in a `file:`, `jar:file:` or `jar:nested:` URL. The parts of a nested one are joined by `!/`.
pub fn path_in(url: &str) -> String {
    let rest = url.strip_prefix("jar:").unwrap_or(url);
    let Some(path) = rest.strip_prefix("file:").or(rest.strip_prefix("nested:")) else { return url.to_owned() };
    let path = path.strip_prefix("//").unwrap_or(path).replace("/!", "!/");
    percent_decode_str(path.trim_end_matches(['!', '/'])).decode_utf8_lossy().into_owned()
}

/// A source as people write it: a path, from the working folder if it lies there.
pub fn tidy(source: &str) -> String {
    let path = path_in(source);
    let below = std::env::current_dir().ok().filter(|folder| folder.parent().is_some());
    match below.and_then(|folder| Path::new(&path).strip_prefix(folder).ok()) {
        Some(rest) if rest.as_os_str().is_empty() => ".".to_owned(),
        Some(rest) => rest.display().to_string(),
        None => path,
    }
}

/// Reads a class file of any version.
pub fn parse(bytes: &Bytes) -> Option<ClassFile> {
    ClassFile::parse(bytes.clone(), &ParseOptions { max_major: u16::MAX, preview: true, ..ParseOptions::default() })
        .ok()
}

/// A loader.
#[derive(Clone)]
pub struct Owner {
    pub id: LoaderId,
    name: String,
}

impl Owner {
    pub fn of(loader: LoaderRef) -> Self {
        Self { id: loader.id(), name: loader.to_string() }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A class, or a class file that did not become one.
#[derive(Clone)]
pub struct Subject {
    /// In internal form.
    pub name: Vec<u8>,
    pub loader: Owner,
    pub source: Option<String>,
    pub bytes: Bytes,
    pub agents: Vec<Arc<str>>,
    pub is_jdk: bool,
}

impl Subject {
    pub fn of(class: ClassRef) -> Self {
        Self {
            name: class.name().to_vec(),
            loader: Owner::of(class.loader()),
            source: class.source().map(str::to_owned),
            bytes: class.file().map(|file| file.bytes().clone()).unwrap_or_default(),
            agents: class.transformation().map(|it| it.agents.clone()).unwrap_or_default(),
            is_jdk: is_jdk(class),
        }
    }

    pub fn undefined(loader: LoaderRef, definition: &Definition<'_>, changes: Option<&Transformation>) -> Self {
        let declared = || parse(&definition.bytes).map(|file| file.name().to_vec());
        Self {
            name: definition.name.map(|name| name.to_vec()).or_else(declared).unwrap_or_else(|| b"a class".to_vec()),
            loader: Owner::of(loader),
            source: definition.source.as_deref().map(str::to_owned),
            bytes: definition.bytes.clone(),
            agents: changes.map(|it| it.agents.clone()).unwrap_or_default(),
            is_jdk: definition.trusted,
        }
    }

    /// The class, then its superclasses and interfaces.
    pub fn lineage(class: ClassRef) -> Vec<Self> {
        let all = class.superclasses().chain(class.all_interfaces().iter().copied());
        all.filter(|&it| it == class || !is_jdk(it)).map(Self::of).collect()
    }

    /// Its jar or folder.
    pub fn place(&self) -> String {
        self.source.as_deref().map_or_else(|| format!("bytes that {} supplied", self.loader), tidy)
    }

    /// `p.C (lib/p.jar)`.
    pub fn located(&self) -> String {
        format!("{self} ({})", self.place())
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&JavaStr(&self.name).dotted())
    }
}

/// An instruction.
#[derive(Clone, PartialEq, Eq)]
pub struct Site {
    pub class: String,
    pub method: String,
    file: Option<String>,
    line: Option<u16>,
    pub source: Option<String>,
    pub loader: LoaderId,
}

impl Site {
    pub fn new(method: MethodRef, bci: u16) -> Self {
        let class = method.class();
        Self {
            class: class.to_string(),
            method: method.name().to_string(),
            file: class.file().and_then(|file| file.source_file()).map(|file| file.to_string()),
            line: method.bytecode().and_then(|code| code.line_number(Bci(bci))),
            source: class.source().map(str::to_owned),
            loader: class.loader().id(),
        }
    }

    /// The innermost frame of the program's own code on this thread.
    pub fn of_user(context: &Context) -> Option<Self> {
        context.walk(|frame| match is_users(frame.method) {
            true => ControlFlow::Break(Self::new(frame.method, frame.bci)),
            false => ControlFlow::Continue(()),
        })
    }

    /// The frames of the program's own code among these.
    pub fn users(frames: &[(MethodRef, u16)]) -> impl Iterator<Item = Self> {
        frames.iter().filter(|(method, _)| is_users(*method)).map(|&(method, bci)| Self::new(method, bci))
    }

    fn position(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.clone(),
            (None, _) => "unknown source".to_owned(),
        }
    }

    /// `p.C.m (C.java:17, app.jar)`.
    pub fn located(&self) -> String {
        match &self.source {
            Some(source) => format!("{}.{} ({}, {})", self.class, self.method, self.position(), tidy(source)),
            None => self.to_string(),
        }
    }
}

/// `p.C.m (C.java:17)`.
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{} ({})", self.class, self.method, self.position())
    }
}

/// The methods and offsets of the thread's frames, innermost first.
pub fn stack(context: &Context) -> Vec<(MethodRef, u16)> {
    let mut frames = Vec::new();
    context.walk(|frame| {
        frames.push((frame.method, frame.bci));
        ControlFlow::<()>::Continue(())
    });
    frames
}
