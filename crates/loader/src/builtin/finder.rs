//! Finding the modules that `java` can see.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use hashbrown::HashMap;
use ijen_classfile::{ClassFile, Constant, Instruction, ParseOptions};
use indexmap::IndexMap;

use super::{Builtin, LayerError, LayerModule, Paths};
use crate::{ClassSource, Folder, FoundClass, Image, Jar, SourceError};

const DESCRIPTOR: &str = "module-info.class";
const LOADER_MAP: &[u8] = b"jdk/internal/module/ModuleLoaderMap$Modules";

/// The modules of the upgrade path, the image and the module path. The first of a name hides the others.
pub(super) fn observable(
    image: &Arc<Image>,
    release: u16,
    paths: &Paths,
) -> Result<IndexMap<String, LayerModule>, LayerError> {
    let loaders = image.find_in("java.base", LOADER_MAP)?.and_then(loader_map);
    let loaders = loaders.ok_or_else(|| LayerError::Descriptor {
        location: "jrt:/java.base".to_owned(),
        reason: "it does not say which loader defines which module".to_owned(),
    })?;
    let mut found = on_path(paths.upgrade_module_path.as_ref(), release)?;
    for name in image.modules()? {
        if let Some(descriptor) = image.resource(format!("/{name}/{DESCRIPTOR}").as_bytes())? {
            let source = Arc::new(SystemModule { image: image.clone(), name: name.to_owned() });
            found.push(LayerModule::explicit(descriptor, format!("jrt:/{name}"), source, release)?);
        }
    }
    let others = on_path(paths.module_path.as_ref(), release)?;
    found.extend(others.into_iter().map(|module| LayerModule { is_default_root: false, ..module }));
    let mut modules = IndexMap::new();
    for module in found {
        let loader = loaders.get(&module.name).copied().unwrap_or(Builtin::App);
        modules.entry(module.name.clone()).or_insert(LayerModule { loader, ..module });
    }
    Ok(modules)
}

/// Finds the loader of each JDK module. The JDK's build writes the module names into one class initializer, each
/// loader's list before the store to its field.
fn loader_map(class: FoundClass) -> Option<HashMap<String, Builtin>> {
    let file = ClassFile::parse(class.bytes, &ParseOptions::default()).ok()?;
    let mut map = HashMap::new();
    let mut names = Vec::new();
    for (_, instruction) in file.code(file.find_method("<clinit>", "()V")?)?.instructions().map_while(Result::ok) {
        match instruction {
            Instruction::Ldc(index) => {
                if let Constant::String(name) = file.pool.constant(index)? {
                    names.push(name.to_string());
                }
            }
            Instruction::PutStatic(index) => match file.pool.member(index)?.name.as_bytes() {
                b"bootModules" => map.extend(names.drain(..).map(|name| (name, Builtin::Boot))),
                b"platformModules" => map.extend(names.drain(..).map(|name| (name, Builtin::Platform))),
                _ => names.clear(),
            },
            _ => {}
        }
    }
    map.contains_key("java.base").then_some(map)
}

/// The modules on a module path.
fn on_path(path: Option<&OsString>, release: u16) -> Result<Vec<LayerModule>, LayerError> {
    let mut modules = Vec::new();
    for entry in path.into_iter().flat_map(env::split_paths).filter(|entry| entry.exists()) {
        let start = modules.len();
        for module_path in module_paths_in(&entry)? {
            let module = read(&module_path, release)?;
            if modules[start..].iter().any(|other: &LayerModule| other.name == module.name) {
                return Err(LayerError::TwoVersions { module: module.name, folder: entry });
            }
            modules.push(module);
        }
    }
    Ok(modules)
}

/// The paths of the modules in one entry of the module path, which is a module or a folder of them.
fn module_paths_in(entry: &Path) -> Result<Vec<PathBuf>, SourceError> {
    let is_exploded = |path: &Path| path.join(DESCRIPTOR).is_file();
    if !entry.is_dir() || is_exploded(entry) {
        return Ok(vec![entry.to_owned()]);
    }
    let listing = fs::read_dir(entry).map_err(|error| SourceError { path: entry.to_owned(), fault: error.into() })?;
    let mut paths: Vec<_> = listing.flatten().map(|child| child.path()).collect();
    paths.retain(|path| is_exploded(path) || path.is_file() && path.extension().is_some_and(|it| it == "jar"));
    paths.sort();
    Ok(paths)
}

fn read(module_path: &Path, release: u16) -> Result<LayerModule, LayerError> {
    let location = module_path.display().to_string();
    if module_path.is_dir() {
        let folder = Folder::new(module_path);
        let descriptor = folder.find_resource(DESCRIPTOR)?.unwrap_or_default();
        return LayerModule::explicit(descriptor, location, Arc::new(folder), release);
    }
    let jar = Jar::open(module_path, release)?;
    match jar.find_resource(DESCRIPTOR)? {
        Some(descriptor) => LayerModule::explicit(descriptor, location, Arc::new(jar), release),
        None => LayerModule::automatic(jar),
    }
}

struct SystemModule {
    image: Arc<Image>,
    name: String,
}

impl ClassSource for SystemModule {
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        self.image.find_in(&self.name, name)
    }

    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError> {
        self.image.class_names_in(&self.name)
    }
}
