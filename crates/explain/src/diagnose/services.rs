//! Services whose providers are broken or absent.

use ijen_classfile::{Constant, Instruction, JavaStr};
use ijen_loader::LoaderId;
use ijen_runtime::MethodRef;
use ijen_tools::flow::DecodedMethod;
use ijen_vm::ModuleOption;

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{Site, display_path};
use super::failure::FailureRecord;

/// The internal name of the first service that a method loads by its class literal.
fn loaded_service(method: MethodRef) -> Option<Vec<u8>> {
    method.bytecode()?;
    let pool = &method.class_file().pool;
    let is_load =
        |index| pool.member(index).is_some_and(|it| it.class_name == "java/util/ServiceLoader" && it.name == "load");
    let code = DecodedMethod::of(&method);
    let call = code
        .instructions
        .iter()
        .position(|(_, it)| matches!(it, Instruction::InvokeStatic(index) if is_load(*index)))?;
    // A loader may be pushed between the literal and the call, and be a literal's own.
    code.instructions[call.saturating_sub(4)..call].iter().find_map(|(_, instruction)| {
        let Instruction::Ldc(index) = *instruction else { return None };
        if let Constant::Class(name) = pool.constant(index)? { Some(name.to_vec()) } else { None }
    })
}

impl Analysis<'_> {
    /// Tells of a service that the method of `site` loads, and that no loader has a provider of.
    pub(super) fn unprovided_service(&self, site: &Site) -> Option<Diagnosis> {
        let class = self.context.loader(site.loader)?.find_loaded(JavaStr(site.class.replace('.', "/").as_bytes()))?;
        let service = class.methods().filter(|it| it.name() == site.method.as_str()).find_map(loaded_service)?;
        let is_provided = |loader: LoaderId| {
            let search = self.search(loader);
            search.sources().any(|source| source.providers(&service).is_ok_and(|all| !all.is_empty()))
        };
        // Modules declare their providers elsewhere.
        let has_modules = self.launch.values(ModuleOption::ModulePath).next().is_some();
        if has_modules || self.loaded(site.loader, &service)?.is_jdk || self.loaders().any(|it| is_provided(it.id())) {
            return None;
        }
        let service = JavaStr(&service).dotted();
        let absent = self.search(site.loader).libraries().absent_dependencies(&display_path(site.source.as_ref()?));
        let diagnosis = Diagnosis::new(format!("no entry provides the service {service}"))
            .note([format!("loaded in {}", site.with_location())])
            .note(absent)
            .help(format!("either a provider's jar is missing, or repacking has lost its META-INF/services/{service}"));
        Some(Diagnosis { class: Some(service), ..diagnosis })
    }

    /// The class library makes a `ServiceConfigurationError`, so its message is the only record.
    pub(super) fn service_configuration(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let (service, fault) = failure.message.split_once(": ")?;
        let file = format!("META-INF/services/{service}");
        if let Some(module) = fault.strip_suffix(" does not declare `uses`") {
            return Some(
                Diagnosis::new(format!("{module} loads the service {service} without declaring it"))
                    .note(failure.user_note("in"))
                    .help(format!("add `uses {};` to its module-info.java", service.replace('$', "."))),
            );
        }
        if let Some((url, rest)) = fault.split_once(&format!("/{file}:")) {
            let (line, reason) = rest.split_once(": ")?;
            let help = if reason.contains('\u{feff}') {
                "save the file as UTF-8 without a byte order mark"
            } else {
                "write one binary class name on each line, in UTF-8"
            };
            let headline = format!("line {line} of {file} in {} is malformed", display_path(url));
            return Some(Diagnosis::new(headline).help(help.to_owned()));
        }
        let (provider, fault) = fault.trim_start_matches("Provider ").trim_start_matches("class ").split_once(' ')?;
        let name = provider.replace('.', "/");
        let (loader, lister) = self.lister(failure, service, &name)?;
        let listed = format!("{file} in {lister} lists {provider}");
        let diagnosis = match fault {
            "not found" => {
                let simple = format!("/{}", name.rsplit('/').next()?);
                let search = self.search(loader);
                let moved = search.names().iter().find(|(other, _)| other.ends_with(&simple) && *other != name);
                let copy = search.copies(name.as_bytes()).next();
                Diagnosis::new(format!("{listed}, which is not found"))
                    .note(moved.map(|(other, location)| format!("there is {} in {location}", other.replace('/', "."))))
                    .help(
                        copy.map(|it| format!("{} has it, but the service's loader does not look there", it.location)),
                    )
                    .help("either the file is stale, as after shading, or the provider's jar is missing".to_owned())
            }
            "not a subtype" => {
                let copies = self.loaders().filter_map(|it| self.loaded(it.id(), service.replace('.', "/").as_bytes()));
                let mut copies: Vec<_> = copies.map(|it| format!("{} from {}", it.loader, it.location())).collect();
                copies.sort();
                copies.dedup();
                let diagnosis =
                    Diagnosis::new(format!("{listed}, which does not implement the {service} that was asked for"));
                if copies.len() > 1 {
                    diagnosis
                        .note([format!("several loaders define {service}: {}", copies.join(", "))])
                        .help("let only one loader define the service, in a place that the others ask".to_owned())
                } else {
                    diagnosis
                        .help(format!("either the file is wrong, or {lister} is for another version of the service"))
                }
            }
            // A constructor that fails has a cause, which gets its own diagnosis.
            "Unable to get public no-arg constructor" if !failure.has_linkage_cause => {
                Diagnosis::new(format!("{listed}, which has no public constructor without parameters"))
                    .help("give it one, and make the class public".to_owned())
            }
            _ => return None,
        };
        Some(Diagnosis { class: Some(provider.to_owned()), ..diagnosis }.note(failure.user_note("asked for in")))
    }

    /// The jar or folder whose services file lists `provider`, and a loader that searches it.
    fn lister(&self, failure: &FailureRecord, service: &str, provider: &str) -> Option<(LoaderId, String)> {
        let own = failure.user_frame.as_ref().map(|site| site.loader);
        own.into_iter().chain(self.loaders().map(|loader| loader.id())).find_map(|loader| {
            let search = self.search(loader);
            let lists = |providers: Vec<Vec<u8>>| providers.iter().any(|it| it == provider.as_bytes());
            let source = search.sources().find(|source| source.providers(service.as_bytes()).is_ok_and(lists))?;
            Some((loader, display_path(&source.origin()?)))
        })
    }
}
