//! `ijen inspect`: one class as its file has it, and as the VM holds it.

mod attributes;
mod linked;
mod registers;
mod text;

use std::ffi::OsStr;
use std::path::Path;

use ijen_classfile::{ClassFile, FieldInfo, JavaStr, MethodInfo, mutf8};
use ijen_loader::{Builtin, BuiltinLoaders, ClassPath, Delegation, FoundClass, Paths};
use ijen_runtime::{ClassRef, Thread};
use ijen_vm::Installation;
use serde::Serialize;

pub use self::linked::{FieldLayout, Itable, Linked, TableSlot};
use crate::offline::{OfflineVm, Settings, try_catch};
use crate::target::LooseFile;
use crate::{Error, Line, Scope, disassemble};

/// The contents of a class file, and the run-time form of its class.
#[derive(Debug, Serialize)]
pub struct Inspection {
    /// The binary name of the class.
    pub class: String,
    /// The jar, folder or module that holds the class file.
    pub source: String,
    /// The size of its file in bytes.
    pub size: usize,
    /// The version of its file, such as `61.0`.
    pub version: String,
    /// Its access flags.
    pub flags: Vec<String>,
    /// Its direct superclass.
    pub superclass: Option<String>,
    /// Its direct superinterfaces.
    pub interfaces: Vec<String>,
    /// Its constant pool.
    pub constants: Vec<PoolEntry>,
    /// The fields that it declares.
    pub fields: Vec<Member>,
    /// The methods that it declares.
    pub methods: Vec<Member>,
    /// Its own attributes.
    pub attributes: Vec<Attribute>,
    /// The run-time form of the class, if it loads.
    pub linked: Option<Linked>,
    /// Why it does not load, or does not link.
    pub error: Option<String>,
}

/// An entry of the constant pool.
#[derive(Debug, Serialize)]
pub struct PoolEntry {
    /// Its index.
    pub index: u16,
    /// Its kind.
    pub kind: String,
    /// Its value, with references to other entries resolved.
    pub value: String,
}

/// A field or a method.
#[derive(Debug, Serialize)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its descriptor.
    pub descriptor: String,
    /// Its access flags.
    pub flags: Vec<String>,
    /// Its `Code` attribute.
    pub code: Option<Body>,
    /// Its other attributes.
    pub attributes: Vec<Attribute>,
}

/// The code of a method.
#[derive(Debug, Serialize)]
pub struct Body {
    /// The depth of its operand stack.
    pub max_stack: u16,
    /// The number of its local variables.
    pub max_locals: u16,
    /// Its bytecode.
    pub instructions: Vec<Line>,
    /// Its exception table.
    pub handlers: Vec<String>,
    /// The attributes of the code.
    pub attributes: Vec<Attribute>,
    /// The register code that the interpreter runs, if the class links. A block starts with a line such as `b1:`.
    pub register_code: Vec<Line>,
}

/// An attribute, decoded.
#[derive(Debug, Serialize)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// Its content, with a line for each entry of a table.
    pub entries: Vec<String>,
}

/// Inspects a class file, or the class that the application loader finds by a name such as `java.util.List`.
pub fn run(scope: &Scope, target: &OsStr) -> Result<Inspection, Error> {
    let jdk = Installation::find(scope.jdk.as_deref())?;
    let release = jdk.release();
    let target_name = target.to_string_lossy();
    let loose = target_name.ends_with(".class").then(|| LooseFile::read(Path::new(target))).transpose()?;
    let open = |add_modules| {
        let mut class_path = ClassPath::new();
        if let Some(file) = &loose {
            class_path.push(file.source());
        }
        class_path.push(ClassPath::parse(scope.class_path.as_deref().unwrap_or(".".as_ref()), release));
        if let Some(file) = &loose {
            file.add_root(&mut class_path);
        }
        BuiltinLoaders::open(jdk.home(), release, Paths { class_path, add_modules, ..Paths::default() })
    };
    let mut builtin = open(Vec::new())?;
    let (name, found) = match &loose {
        Some(file) => (file.name.clone(), file.found.clone()),
        None => {
            let name = mutf8::encode(target_name.replace('.', "/").encode_utf16());
            if builtin.find(Builtin::App, &name)?.is_none() {
                builtin = open(vec!["ALL-SYSTEM".to_owned()])?;
            }
            let absent =
                || Error::target(&target_name, "no such class in the JDK or on the class path; give one with -cp");
            let (_, found) = builtin.find(Builtin::App, &name)?.ok_or_else(absent)?;
            (name, found)
        }
    };

    let settings = Settings { release, preview: true, trusts_jdk: true };
    let parse = if name == b"module-info" { ClassFile::parse_module } else { ClassFile::parse };
    let file = parse(found.bytes.clone(), &settings.parse_options());
    let file = file.map_err(|error| Error::target(&found.origin, error.message(JavaStr(&name))))?;
    let mut inspection = describe(&file, &found);
    if name != b"module-info" {
        let vm = OfflineVm::new(builtin, settings)?;
        vm.run(|t| {
            let class = load(&vm, t, JavaStr(&name), loose.as_ref());
            inspection.error = class.and_then(|class| linked::add(t, class, &mut inspection)).err();
        })?;
    }
    Ok(inspection)
}

/// Loads the class. A loose file whose package a module owns gets a child-first loader of its own.
fn load(vm: &OfflineVm, t: &mut Thread, name: JavaStr<'_>, loose: Option<&LooseFile>) -> Result<ClassRef, String> {
    let is_shadowed = |_: &&LooseFile| vm.builtin().module_of(ijen_loader::package_of(&name)).is_some();
    let loader = match loose.filter(is_shadowed) {
        Some(_) if name.starts_with(b"java/") => return Err("only the JDK may define a class in java.*".to_owned()),
        Some(file) => vm.add_loader(t, &file.found.origin, Delegation::ChildFirst, file.source()),
        None => Ok(vm.app()),
    };
    loader.and_then(|loader| try_catch(t, |t| t.load_class(loader, name))).map_err(|error| error.to_string())
}

fn describe(file: &ClassFile, found: &FoundClass) -> Inspection {
    let pool = &file.pool;
    let constant = |index| {
        Some(PoolEntry { index, kind: format!("{:?}", pool.tag(index)?), value: disassemble::constant(pool, index) })
    };
    let field = |field: &FieldInfo| Member {
        name: pool.utf8(field.name).to_string(),
        descriptor: pool.utf8(field.descriptor).to_string(),
        flags: flag_words(field.flags.iter_names()),
        code: None,
        attributes: attributes::of_field(file, field),
    };
    let method = |method: &MethodInfo| Member {
        name: pool.utf8(method.name).to_string(),
        descriptor: pool.utf8(method.descriptor).to_string(),
        flags: flag_words(method.flags.iter_names()),
        code: file.code(method).map(|code| Body {
            max_stack: code.max_stack,
            max_locals: code.max_locals,
            instructions: disassemble::instructions(file, &code),
            handlers: attributes::handlers(file, &code),
            attributes: attributes::of_code(file, &code),
            register_code: Vec::new(),
        }),
        attributes: attributes::of_method(file, method),
    };
    Inspection {
        class: file.name().dotted(),
        source: found.origin.to_string(),
        size: found.bytes.len(),
        version: file.version.to_string(),
        flags: flag_words(file.flags.iter_names()),
        superclass: file.super_name().map(JavaStr::dotted),
        interfaces: file.interface_names().map(JavaStr::dotted).collect(),
        constants: pool.iter().filter_map(|(index, _)| constant(index)).collect(),
        fields: file.fields.iter().map(field).collect(),
        methods: file.methods.iter().map(method).collect(),
        attributes: attributes::of_class(file),
        linked: None,
        error: None,
    }
}

fn flag_words<F>(names: impl Iterator<Item = (&'static str, F)>) -> Vec<String> {
    names.map(|(name, _)| name.to_lowercase()).collect()
}
