//! The methods that most programs run, whose cache records a snapshot holds, and preparing those of a start-up ahead of
//! their first call.

use ijen_classfile::{Constant, Instruction};
use ijen_jni::NativeLibrary;
use ijen_runtime::{MethodId, MethodRef, Reader, Thread, Thrown, Writer};

use crate::settings::settings;

/// Each line has a class, and then methods by name or by name and descriptor. A release may lack some. The paragraphs
/// are a heading, what every start runs, what a start from a jar adds, and the rest.
const LIST: &str = include_str!("methods.txt");

/// The native libraries that reading a jar loads.
const JAR_LIBRARIES: [&str; 2] = ["libnio.so", "libzip.so"];

/// The lines of a list that are neither empty nor comments.
pub(super) fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Finds the methods that some lines name. It loads their classes, which runs no Java code.
fn find(t: &mut Thread, lines: &str) -> Result<Vec<MethodRef>, Thrown> {
    let mut methods = Vec::new();
    for (class, patterns) in entries(lines).filter_map(|line| line.split_once(' ')) {
        let Some(class) = t.find_class(t.runtime().boot_loader(), class.into())? else { continue };
        let is_listed = |&method: &MethodRef| {
            patterns.split(' ').any(|pattern| ijen_binding::matches_name(pattern, &method.name(), &method.descriptor()))
        };
        methods.extend(class.methods().filter(|method| !method.is_abstract() && is_listed(method)));
    }
    Ok(methods)
}

/// Every listed method.
pub(super) fn all(t: &mut Thread) -> Result<Vec<MethodRef>, Thrown> {
    find(t, LIST)
}

/// The methods that every start runs, and those that one from a jar adds.
#[derive(Default)]
pub(super) struct StartupMethods([Vec<MethodId>; 2]);

impl StartupMethods {
    /// Loads and links their classes, and resolves what they refer to.
    pub fn find(t: &mut Thread) -> Result<Self, Thrown> {
        let mut startup_methods = Self::default();
        let mut methods = Vec::new();
        for (ids, lines) in startup_methods.0.iter_mut().zip(LIST.split("\n\n").skip(1)) {
            for method in find(t, lines)? {
                t.link(method.class())?;
                methods.push(method);
                // An initializer's code is freed by the thread that has run it.
                if method.name() != "<clinit>" {
                    ids.push(method.id());
                }
            }
        }
        for method in methods {
            resolve_ahead(t, method);
        }
        Ok(startup_methods)
    }

    pub fn save(&self, out: &mut Writer) {
        for ids in &self.0 {
            out.list(ids, |out, id| out.u64(id.0));
        }
    }

    pub fn restore(input: &mut Reader<'_>) -> Self {
        Self([(); 2].map(|()| input.list(|input| MethodId(input.u64()))))
    }

    /// Prepares the methods' code on a spare processor, which takes a sixth off a start. The program cannot observe it.
    pub fn prepare(self, t: &mut Thread) {
        let is_jar_path =
            |key: &std::ffi::OsStr, path: &[u8]| key == "java.class.path" && path.windows(4).any(|it| it == b".jar");
        let reads_jars = settings().properties.iter().any(|(key, path)| is_jar_path(key, path.as_encoded_bytes()));
        let [always, for_jars] = self.0;
        // Each stage reads other pages, and all of them together would be a sixth of the start's memory.
        t.runtime().trim_cache();
        prepare_all(t, always);
        if reads_jars {
            // The library loads them again, and reports any failure.
            t.blocking(|| {
                for name in JAR_LIBRARIES {
                    _ = NativeLibrary::of_jdk(name);
                }
            });
            t.runtime().trim_cache();
            prepare_all(t, for_jars);
        }
        t.runtime().trim_cache();
    }
}

/// Resolves a method's references to classes that are loaded, as JVMS §5.4 allows at any time. A snapshot keeps no
/// failure.
fn resolve_ahead(t: &mut Thread, method: MethodRef) {
    use Instruction::*;
    let class = method.class();
    let pool = &method.class_file().pool;
    let is_loaded = |t: &Thread, name| t.runtime().boot_loader().find_loaded(name).is_some();
    for (_, instruction) in method.bytecode().iter().flat_map(|code| code.instructions()).flatten() {
        let index = match instruction {
            GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) => index,
            InvokeStatic(index) | InvokeSpecial(index) | InvokeVirtual(index) | InvokeInterface(index, _) => index,
            New(index) | CheckCast(index) | InstanceOf(index) | Ldc(index) => index,
            _ => continue,
        };
        let resolved = match pool.constant(index) {
            Some(Constant::Class(name)) if is_loaded(t, name) => t.resolve_class(class, index).map(drop),
            Some(Constant::Field(it)) if is_loaded(t, it.class_name) => t.resolve_field_at(class, index).map(drop),
            Some(Constant::Method(it) | Constant::InterfaceMethod(it)) if is_loaded(t, it.class_name) => {
                t.resolve_method_at(class, index).map(drop)
            }
            _ => Ok(()),
        };
        _ = resolved.map_err(|thrown| t.take_exception(thrown));
    }
}

fn prepare_all(t: &mut Thread, methods: Vec<MethodId>) {
    for id in methods {
        // SAFETY: the boot loader's named classes are never unloaded.
        let method = unsafe { t.method(id) };
        t.prepare_code(method);
        t.poll();
    }
}
