//! Where the boot loader finds its classes (JVMS §5.3.1).

use std::path::Path;
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use ijen_binding::{Bindings, direct_buffer, jdk, natives};
use ijen_classfile::JavaStr;
use ijen_loader::{ClassPath, ClassSource, LoaderId, SourceError, package_of};
use ijen_runtime::{BootClass, Context, Handle, Runtime, Thread, Thrown};
use indexmap::IndexMap;
use parking_lot::{Mutex, RwLock};

use crate::objects::{internal_name, string_array, string_of};

pub(crate) const JAVA_BASE: &str = "java.base";

pub(super) const BOOT_LOADER: Bindings = Bindings {
    class: "jdk/internal/loader/BootLoader",
    natives: natives![
        "getSystemPackageNames" => package_names,
        "getSystemPackageLocation" => package_location,
    ],
    intrinsics: &[],
};

pub(super) const IMAGE_BUFFER: Bindings = Bindings {
    class: "jdk/internal/jimage/NativeImageBuffer",
    natives: natives!["getNativeMap" => image_buffer],
    intrinsics: &[],
};

static BOOT_PATH: LazyLock<BootPath> = LazyLock::new(BootPath::default);

/// The boot loader's sources other than the image.
#[derive(Default)]
pub(super) struct BootPath {
    /// The `--patch-module` path of each module, which is searched before the image.
    patches: RwLock<HashMap<String, ClassPath>>,
    /// The path of `-Xbootclasspath/a`, which is searched for packages that are in no named module.
    appended: RwLock<ClassPath>,
    /// The packages that `appended` has supplied, each with the source of its first class.
    appended_packages: Mutex<IndexMap<Vec<u8>, Arc<str>>>,
}

/// Adds to the path of `-Xbootclasspath/a`.
pub fn append_to_boot_path(path: ClassPath) {
    BOOT_PATH.appended.write().push(path);
}

/// Applies `--patch-module`, before boot. The library patches the modules of the other loaders by itself.
pub fn patch_boot_module(module: &str, path: ClassPath) {
    BOOT_PATH.patches.write().insert(module.to_owned(), path);
}

/// Finds a class for the boot loader: in a module's patch or in the image, or else on the appended path.
pub fn find_boot_class(runtime: &Runtime, name: JavaStr<'_>) -> Result<Option<BootClass>, SourceError> {
    let modules = runtime.modules().read();
    match modules.of_package(LoaderId::BOOT, package_of(&name)).and_then(|id| modules.get(id).name()) {
        Some(module) => find_in_module(module, &name),
        None if modules.find(LoaderId::BOOT, JAVA_BASE).is_none() => find_in_module(JAVA_BASE, &name),
        None => find_appended(&name),
    }
}

fn find_in_module(module: &str, name: &[u8]) -> Result<Option<BootClass>, SourceError> {
    if let Some(patch) = BOOT_PATH.patches.read().get(module)
        && let Some(found) = patch.find(name)?
    {
        return Ok(Some(BootClass { found, trusted: false }));
    }
    Ok(jdk().image.find_in(module, name)?.map(|found| BootClass { found, trusted: true }))
}

fn find_appended(name: &[u8]) -> Result<Option<BootClass>, SourceError> {
    let path = &BOOT_PATH;
    let Some(found) = path.appended.read().find(name)? else { return Ok(None) };
    path.appended_packages.lock().entry(package_of(name).to_vec()).or_insert_with(|| found.origin.clone());
    Ok(Some(BootClass { found, trusted: false }))
}

/// Where a package comes from, if that is the image or the appended path.
fn location_of(context: &Context, package: &[u8]) -> Option<String> {
    let runtime = context.runtime();
    let modules = runtime.modules().read();
    match modules.of_package(LoaderId::BOOT, package) {
        Some(id) => modules.get(id).location().map(str::to_owned),
        None => BOOT_PATH.appended_packages.lock().get(package).map(|origin| origin.to_string()),
    }
}

/// The packages of the classes that the boot loader has found.
fn package_names(t: &mut Thread) -> Result<Handle, Thrown> {
    let mut packages = Vec::new();
    t.runtime().boot_loader().for_each_class(|class| packages.push(class.package().to_vec()));
    packages.sort_unstable();
    packages.dedup();
    packages.retain(|package| !package.is_empty() && location_of(t, package).is_some());
    string_array(t, packages.iter().map(|package| JavaStr(package)))
}

/// Where a package comes from; null until one of its classes has been loaded.
fn package_location(t: &mut Thread, package: Handle) -> Result<Option<Handle>, Thrown> {
    let package = internal_name(t, package);
    let Some(location) = location_of(t, &package).filter(|_| !package.is_empty()) else { return Ok(None) };
    let mut is_loaded = false;
    t.runtime().boot_loader().for_each_class(|class| is_loaded = is_loaded || class.package() == package);
    is_loaded.then(|| t.new_string(&*location)).transpose()
}

/// Shares the VM's mapping of the image. For any other file the answer is null, and the library maps it.
fn image_buffer(t: &mut Thread, path: Handle) -> Result<Option<Handle>, Thrown> {
    let image = &jdk().image;
    // `java.home` may be a folder of links to the JDK's files.
    if Path::new(&string_of(t, path)).canonicalize().ok() != image.path().canonicalize().ok() {
        return Ok(None);
    }
    // SAFETY: the image stays mapped, and the library only reads it.
    unsafe { direct_buffer::wrap(t, image.bytes().as_ptr() as i64, image.bytes().len() as i64) }.map(Some)
}
