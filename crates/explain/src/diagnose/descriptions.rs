//! Descriptions of classes, loaders and code locations, copied out of the VM so that they survive unloading.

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

/// Whether `method` is the program's own code. The methods of class loaders do not count, as they only pass requests
/// on.
pub fn is_user_code(method: MethodRef) -> bool {
    let class = method.class();
    !is_jdk(class) && !class.is_hidden() && (method.is_static() || !class.extends_boot_class("java/lang/ClassLoader"))
}

/// The path in a `file:`, `jar:file:`, `jar:nested:` or `war:file:` URL. The parts of a nested one are joined by `!/`.
pub fn path_in(url: &str) -> String {
    let rest = url.strip_prefix("jar:").unwrap_or(url);
    let in_war = rest.strip_prefix("war:").map(|it| it.replace("*/", "!/"));
    let rest = in_war.as_deref().unwrap_or(rest);
    let Some(path) = rest.strip_prefix("file:").or(rest.strip_prefix("nested:")) else {
        return if url.contains("!/") { url.trim_end_matches('/') } else { url }.to_owned();
    };
    let path = path.strip_prefix("//").unwrap_or(path).replace("/!", "!/");
    percent_decode_str(path.trim_end_matches(['!', '/'])).decode_utf8_lossy().into_owned()
}

/// The source of a class as a path, relative to the working directory if it lies below that.
pub fn display_path(source: &str) -> String {
    let path = path_in(source);
    // Loaders differ in whether they follow links, and one file must have one name.
    let (file, nested) = path.split_at(path.find("!/").unwrap_or(path.len()));
    let real = Path::new(file).canonicalize().ok().filter(|_| file.starts_with('/'));
    let path = real.map_or_else(|| path.clone(), |real| format!("{}{nested}", real.display()));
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

/// A class loader's id and name.
#[derive(Clone)]
pub struct LoaderInfo {
    pub id: LoaderId,
    name: String,
}

impl LoaderInfo {
    pub fn of(loader: LoaderRef) -> Self {
        Self { id: loader.id(), name: loader.to_string() }
    }
}

impl fmt::Display for LoaderInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A class, or a class file that could not be defined.
#[derive(Clone)]
pub struct ClassInfo {
    /// The name, in internal form.
    pub name: Vec<u8>,
    pub loader: LoaderInfo,
    pub source: Option<String>,
    pub bytes: Bytes,
    /// The jars of the agents that transformed the class.
    pub agents: Vec<Arc<str>>,
    pub is_jdk: bool,
    /// The binary name of its [superclass in the JDK](ijen_tools::check::jdk_superclass).
    pub jdk_superclass: Option<String>,
}

impl ClassInfo {
    pub fn of(class: ClassRef) -> Self {
        Self {
            name: class.name().to_vec(),
            loader: LoaderInfo::of(class.loader()),
            source: class.source().map(str::to_owned),
            bytes: class.file().map(|file| file.bytes().clone()).unwrap_or_default(),
            agents: class.transformation().map(|it| it.agents.clone()).unwrap_or_default(),
            is_jdk: is_jdk(class),
            jdk_superclass: ijen_tools::check::jdk_superclass(class).map(|it| it.to_string()),
        }
    }

    /// Describes a class file whose definition failed.
    pub fn undefined(loader: LoaderRef, definition: &Definition<'_>, changes: Option<&Transformation>) -> Self {
        let declared = || parse(&definition.bytes).map(|file| file.name().to_vec());
        Self {
            name: definition.name.map(|name| name.to_vec()).or_else(declared).unwrap_or_else(|| b"a class".to_vec()),
            loader: LoaderInfo::of(loader),
            source: definition.source.as_deref().map(str::to_owned),
            bytes: definition.bytes.clone(),
            agents: changes.map(|it| it.agents.clone()).unwrap_or_default(),
            is_jdk: definition.trusted,
            jdk_superclass: None,
        }
    }

    /// Describes `class`, followed by its supertypes outside the JDK.
    pub fn hierarchy(class: ClassRef) -> Vec<Self> {
        let all = class.superclasses().chain(class.all_interfaces().iter().copied());
        all.filter(|&it| it == class || !is_jdk(it)).map(Self::of).collect()
    }

    /// The jar or folder that the class came from.
    pub fn location(&self) -> String {
        self.source.as_deref().map_or_else(|| format!("bytes that {} supplied", self.loader), display_path)
    }

    /// The name and location, as `p.C (lib/p.jar)`.
    pub fn with_location(&self) -> String {
        format!("{self} ({})", self.location())
    }
}

impl fmt::Display for ClassInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&JavaStr(&self.name).dotted())
    }
}

/// The location of an instruction.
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
    pub fn innermost_user(context: &Context) -> Option<Self> {
        context.walk(|frame| {
            if is_user_code(frame.method) {
                ControlFlow::Break(Self::new(frame.method, frame.bci))
            } else {
                ControlFlow::Continue(())
            }
        })
    }

    /// The frames of the program's own code among these.
    pub fn user_frames(frames: &[(MethodRef, u16)]) -> impl Iterator<Item = Self> {
        frames.iter().filter(|(method, _)| is_user_code(*method)).map(|&(method, bci)| Self::new(method, bci))
    }

    fn position(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.clone(),
            (None, _) => "unknown source".to_owned(),
        }
    }

    /// The location with its jar or folder, as `p.C.m (C.java:17, app.jar)`.
    pub fn with_location(&self) -> String {
        match &self.source {
            Some(source) => format!("{}.{} ({}, {})", self.class, self.method, self.position(), display_path(source)),
            None => self.to_string(),
        }
    }
}

/// Formats the location as `p.C.m (C.java:17)`.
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
