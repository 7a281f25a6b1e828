use ijen_loader::AccessDenial::{NotExported, NotRead};
use ijen_loader::{ExportTarget, LoaderId, ModuleDefinition, ModuleError, Modules};

const APP: LoaderId = LoaderId(1);
const PLUGIN: LoaderId = LoaderId(2);

fn module(loader: LoaderId, name: &str, packages: &[&str]) -> ModuleDefinition {
    let packages = packages.iter().map(|package| package.as_bytes().to_vec()).collect();
    ModuleDefinition { loader, name: name.into(), version: None, location: None, open: false, packages }
}

#[test]
fn access_needs_a_read_and_an_export() {
    let mut modules = Modules::new();
    let lib = modules.define(module(APP, "lib", &["api", "spi"])).unwrap();
    let user = modules.define(module(APP, "user", &[])).unwrap();
    let unnamed = modules.unnamed(APP);
    assert_eq!(modules.check_access(lib, lib, b"api"), Ok(()));
    assert_eq!(modules.check_access(user, lib, b"api"), Err(NotRead));
    modules.add_reads(user, Some(lib));
    assert_eq!(modules.check_access(user, lib, b"api"), Err(NotExported));
    modules.add_exports(lib, b"api", ExportTarget::Module(user)).unwrap();
    modules.add_exports(lib, b"spi", ExportTarget::AllUnnamed).unwrap();
    assert_eq!(modules.check_access(user, lib, b"api"), Ok(()));
    assert_eq!(modules.check_access(user, lib, b"spi"), Err(NotExported));
    assert_eq!(modules.check_access(unnamed, lib, b"api"), Err(NotExported));
    assert_eq!(modules.check_access(unnamed, lib, b"spi"), Ok(()));
    assert_eq!(modules.check_access(user, unnamed, b"any"), Err(NotRead));
    modules.add_reads(user, None);
    assert_eq!(modules.check_access(user, unnamed, b"any"), Ok(()));
}

#[test]
fn java_base_is_read_by_all_and_open_modules_export_all() {
    let mut modules = Modules::new();
    let base = modules.define(module(LoaderId::BOOT, "java.base", &["java/lang", "sun/nio"])).unwrap();
    let open = modules.define(ModuleDefinition { open: true, ..module(APP, "open", &["p"]) }).unwrap();
    modules.add_exports(base, b"java/lang", ExportTarget::Everyone).unwrap();
    assert_eq!(modules.check_access(open, base, b"java/lang"), Ok(()));
    assert_eq!(modules.check_access(open, base, b"sun/nio"), Err(NotExported));
    modules.add_reads(base, Some(open));
    assert_eq!(modules.check_access(base, open, b"p"), Ok(()));
}

#[test]
fn names_and_packages_are_unique_in_a_loader() {
    let mut modules = Modules::new();
    let first = modules.define(module(APP, "a", &["p"])).unwrap();
    assert!(matches!(modules.define(module(APP, "a", &[])), Err(ModuleError::DuplicateModule { .. })));
    assert!(matches!(modules.define(module(APP, "b", &["q", "p"])), Err(ModuleError::DuplicatePackage { .. })));
    assert_eq!((modules.find(APP, "b"), modules.of_package(APP, b"q")), (None, None));
    assert!(matches!(
        modules.add_exports(first, b"q", ExportTarget::Everyone),
        Err(ModuleError::UnknownPackage { .. })
    ));
    let second = modules.define(module(PLUGIN, "a", &["p"])).unwrap();
    assert_eq!((modules.of_package(APP, b"p"), modules.of_package(PLUGIN, b"p")), (Some(first), Some(second)));
    assert_eq!(modules.unnamed(APP), modules.unnamed(APP));
}

#[test]
fn a_reused_id_inherits_no_access() {
    let mut modules = Modules::new();
    let host = modules.define(module(APP, "host", &["p"])).unwrap();
    let old = modules.unnamed(PLUGIN);
    modules.add_exports(host, b"p", ExportTarget::Module(old)).unwrap();
    modules.add_reads(host, Some(old));
    modules.remove_loader(PLUGIN);
    let new = modules.unnamed(LoaderId(3));
    assert_eq!(new, old);
    assert_eq!(modules.check_access(new, host, b"p"), Err(NotExported));
    assert_eq!(modules.check_access(host, new, b"q"), Err(NotRead));
}
