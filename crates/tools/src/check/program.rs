//! Setting up class loaders for a command line, as the launchers of `java` and Spring Boot do.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use ijen_classfile::mutf8;
use ijen_loader::{
    BuiltinLoaders, ClassPath, ClassSource, Delegation, FoundClass, Jar, Manifest, Paths, SkippedEntry, Subfolder,
};
use ijen_runtime::LoaderRef;
use ijen_vm::{Entry, Installation, ModuleOption, Options};

use super::{Cause, Finding, Severity};
use crate::Error;
use crate::offline::{OfflineVm, Settings};

/// The folders under which an archive keeps an application's own classes and its libraries.
pub const ARCHIVE_ROOTS: [&str; 2] = ["BOOT-INF", "WEB-INF"];

/// The program that a command line describes.
pub struct Program {
    pub vm: OfflineVm,
    /// The loader of the program's own classes.
    pub loader: LoaderRef,
    /// The main class, in internal form.
    pub main_class: Option<Vec<u8>>,
    /// The class path inside a fat jar or a WAR, with the application's own classes first.
    pub nested: Option<Arc<ClassPath>>,
    /// Whether the order of the class path depends on the file system.
    pub has_wildcard: bool,
}

impl Program {
    /// Opens the program, and adds to `findings` the parts of the command line that have no effect.
    pub fn open(options: &Options, findings: &mut Vec<Finding>) -> Result<Self, Error> {
        let jdk = Installation::find(options.jdk.as_deref())?;
        let release = jdk.release();
        let property = options.properties.iter().rfind(|(key, _)| key == "java.class.path").map(|(_, value)| value);
        let mut class_path = options.class_path.as_ref().or(property).cloned();
        let mut paths = module_paths(options);
        let mut main_class = None;
        let mut manifest = Manifest::default();
        let mut nested = None;
        match options.program.as_ref().map(|program| &program.entry) {
            None => {}
            Some(Entry::Class(name)) => main_class = Some(name.to_string_lossy().into_owned()),
            Some(Entry::Source(path)) => {
                return Err(Error::target(path.display(), "compile it, and check the classes"));
            }
            Some(Entry::Module(name)) => {
                let name = name.to_string_lossy();
                let (module, class) =
                    name.split_once('/').map_or((&*name, None), |(module, class)| (module, Some(class)));
                paths.main_module = Some(module.to_owned());
                main_class = class.map(str::to_owned);
            }
            Some(Entry::Jar(path)) => {
                let jar = Arc::new(Jar::open(path, release)?);
                manifest = jar.manifest()?.unwrap_or_default();
                nested = nested_path(&jar, release)?.map(Arc::new);
                let start_class = manifest.main().get("Start-Class").filter(|_| nested.is_some());
                main_class = start_class.or(manifest.main_class()).map(|name| name.trim().to_owned());
                // A WAR that cannot run by itself gets its container's classes from the class path.
                if main_class.is_some() || nested.is_none() {
                    let dropped = class_path.replace(path.clone());
                    findings.extend(dropped.as_deref().map(dropped_class_path));
                }
                if main_class.is_none() && nested.is_none() {
                    let title = format!("no main manifest attribute, in {}", path.display());
                    let help = Some("to check a library, use -cp".to_owned());
                    findings.push(Finding { help, ..Finding::new(Severity::Error, Cause::Launch, title) });
                }
            }
        }
        if class_path.is_some() || paths.main_module.is_none() && nested.is_none() {
            paths.class_path = ClassPath::parse(class_path.as_deref().unwrap_or(".".as_ref()), release);
        }
        let main_jar = options.program.as_ref().and_then(|program| Path::new(program.entry.name()).canonicalize().ok());
        let skipped = paths.class_path.skipped().iter().chain(paths.boot_path.skipped());
        findings.extend(skipped.map(|entry| skipped_entry(entry, main_jar.as_deref())));
        let main_module = paths.main_module.clone();

        let settings = Settings { release, preview: options.preview, trusts_jdk: true };
        let vm = OfflineVm::new(BuiltinLoaders::open(jdk.home(), release, paths)?, settings)?;
        add_grants(&vm, options, &manifest);
        let declared_main = || vm.builtin().module(main_module.as_ref()?)?.main_class.clone();
        let main_class =
            main_class.map(|name| mutf8::encode(name.replace('.', "/").encode_utf16())).or_else(declared_main);
        if let Some(module) = main_module.filter(|_| main_class.is_none()) {
            let title =
                format!("module {module} does not have a ModuleMainClass attribute, use -m <module>/<main-class>");
            findings.push(Finding::new(Severity::Error, Cause::Launch, title));
        }
        let loader = match nested.clone() {
            Some(source) => {
                vm.run(|t| vm.add_loader(t, "archive", Delegation::ParentFirst, source))?.map_err(Error::Bootstrap)?
            }
            None => vm.app(),
        };
        let has_wildcard = class_path.is_some_and(|path| ijen_loader::expand_wildcards(&path) != path);
        Ok(Self { vm, loader, main_class, nested, has_wildcard })
    }

    /// The sources outside the JDK, in the order in which they are searched.
    pub fn sources(&self) -> Vec<&dyn ClassSource> {
        let builtin = self.vm.builtin();
        let modules = builtin.modules().filter_map(|module| match &module.patch {
            Some(patch) if module.is_system() => Some(&**patch as &dyn ClassSource),
            _ => (!module.is_system()).then_some(&*module.source),
        });
        let paths = [builtin.boot_path(), builtin.class_path()].into_iter().chain(self.nested.as_deref());
        modules.chain(paths.flat_map(ClassPath::sources)).collect()
    }

    /// The class file that the program gets for `name`.
    pub fn locate(&self, name: &[u8]) -> Option<FoundClass> {
        self.vm.locate(self.loader, name)
    }
}

fn values(options: &Options, wanted: ModuleOption) -> impl Iterator<Item = &OsString> {
    options.modules.iter().filter(move |(option, _)| *option == wanted).map(|(_, value)| value)
}

fn module_paths(options: &Options) -> Paths {
    let names = |list: &OsString| list.to_string_lossy().split(',').map(str::to_owned).collect::<Vec<_>>();
    let patch = |value: &OsString| {
        let (module, path) = value.to_str()?.split_once('=')?;
        Some((module.to_owned(), ClassPath::parse_boot(path)))
    };
    Paths {
        boot_path: ClassPath::parse_boot(options.boot_path.join(OsStr::new(":"))),
        module_path: values(options, ModuleOption::ModulePath).last().cloned(),
        upgrade_module_path: values(options, ModuleOption::UpgradeModulePath).last().cloned(),
        add_modules: values(options, ModuleOption::AddModules).flat_map(names).collect(),
        limit_modules: values(options, ModuleOption::LimitModules).last().map(names).unwrap_or_default(),
        patches: values(options, ModuleOption::PatchModule).filter_map(patch).collect(),
        ..Paths::default()
    }
}

/// Applies `--add-reads`, `--add-exports` and `--add-opens`, and their manifest attributes. Unknown modules are
/// ignored.
fn add_grants(vm: &OfflineVm, options: &Options, manifest: &Manifest) {
    let flags = [ModuleOption::AddReads, ModuleOption::AddExports, ModuleOption::AddOpens];
    let given = flags.into_iter().flat_map(|flag| values(options, flag)).map(|it| it.to_string_lossy().into_owned());
    let attributes = ["Add-Exports", "Add-Opens"].into_iter().filter_map(|name| manifest.main().get(name));
    for grant in given.chain(attributes.flat_map(str::split_whitespace).map(|it| format!("{it}=ALL-UNNAMED"))) {
        let Some((subject, targets)) = grant.split_once('=') else { continue };
        for target in targets.split(',').map(|target| Some(target).filter(|it| *it != "ALL-UNNAMED")) {
            match subject.split_once('/') {
                Some((module, package)) => vm.add_exports(module, package.replace('.', "/").as_bytes(), target),
                None => vm.add_reads(subject, target),
            }
        }
    }
}

/// The class path inside a Spring Boot jar or a WAR.
fn nested_path(jar: &Arc<Jar>, release: u16) -> Result<Option<ClassPath>, Error> {
    let holds = |folder: String| jar.entry_names().any(|name| name.starts_with(folder.as_bytes()));
    let is_used = |root: &&str| holds(format!("{root}/classes/")) || holds(format!("{root}/lib/"));
    let Some(root) = ARCHIVE_ROOTS.into_iter().find(is_used) else { return Ok(None) };
    let mut path = ClassPath::new();
    path.push(Subfolder::new(jar.clone(), format!("{root}/classes").as_bytes()));
    let folders = [format!("{root}/lib/"), format!("{root}/lib-provided/")];
    let is_library = |name: &&[u8]| name.ends_with(b".jar") && folders.iter().any(|it| name.starts_with(it.as_bytes()));
    for name in jar.entry_names().filter(is_library) {
        let location = format!("{}!/{}", jar.path().display(), String::from_utf8_lossy(name));
        path.push(Jar::from_bytes(location, jar.resource(name)?.unwrap_or_default(), release)?);
    }
    Ok(Some(path))
}

fn dropped_class_path(path: &OsStr) -> Finding {
    let title = format!("-jar makes java ignore the class path {}", path.display());
    let help =
        Some("put the jar on the class path and name its main class, or use its manifest's Class-Path".to_owned());
    Finding { help, ..Finding::new(Severity::Warning, Cause::UnusedEntry, title) }
}

fn skipped_entry(entry: &SkippedEntry, main_jar: Option<&Path>) -> Finding {
    let path = entry.error.path.display();
    let title =
        if entry.error.is_absent() { format!("{path} does not exist") } else { format!("{} is skipped", entry.error) };
    let looks_like_pattern =
        Path::new(&entry.error.path).file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"*."));
    // Libraries often name jars in their manifests that are elsewhere on the class path, or not needed.
    let is_named_by_library = entry.named_by.as_deref().is_some_and(|jar| Some(jar) != main_jar);
    let severity = if is_named_by_library && entry.error.is_absent() { Severity::Note } else { Severity::Warning };
    Finding {
        asker: entry.named_by.as_ref().map(|jar| jar.display().to_string()),
        notes: entry.named_by.iter().map(|jar| format!("the Class-Path of {} names it", jar.display())).collect(),
        help: looks_like_pattern.then(|| match entry.named_by {
            Some(_) => "a manifest has no wildcards; list each jar, with spaces between them".to_owned(),
            None => "the only wildcard is a `*` with nothing after it".to_owned(),
        }),
        ..Finding::new(severity, Cause::UnusedEntry, title)
    }
}
