//! The forms of `UnsatisfiedLinkError`. The class library and the dynamic linker report them only as text.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use ijen_classfile::JavaStr;

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{ClassInfo, display_path};
use super::failure::{Fact, FailureRecord};
use super::launch::quoted;
use super::members::format_member;
use super::objects;
use crate::report::abbreviate;

/// The processors by their numbers in an ELF header, and by their names in Rust.
const MACHINES: [(u16, &str); 7] =
    [(3, "x86"), (21, "powerpc64"), (22, "s390x"), (40, "arm"), (62, "x86_64"), (183, "aarch64"), (243, "riscv64")];

impl Analysis<'_> {
    pub(super) fn unsatisfied_link(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let unbound = failure.facts.iter().find_map(|fact| match fact {
            Fact::UnboundNative { class, name, descriptor } => Some(self.unbound_native(class, name, descriptor)),
            _ => None,
        });
        let message = &failure.message;
        let diagnosis = if let Some(diagnosis) = unbound {
            return Some(diagnosis);
        } else if let Some((name, folders)) =
            message.strip_prefix("no ").and_then(|it| it.split_once(" in java.library.path"))
        {
            self.library_not_found(name, folders.trim_start_matches([':', ' ']))
        } else if let Some(path) = message.strip_prefix("Expecting an absolute path of the library: ") {
            Diagnosis::new(format!("System.load takes an absolute path, and got `{path}`"))
                .help("make the path absolute, or give System.loadLibrary the bare name".to_owned())
        } else if let Some(name) = message.strip_prefix("Directory separator should not appear in library name: ") {
            Diagnosis::new(format!("System.loadLibrary takes a bare name, and got `{name}`"))
                .help("give System.load the file's absolute path".to_owned())
        } else if let Some(path) = message.strip_prefix("Can't load library: ").filter(|it| !Path::new(it).exists()) {
            Diagnosis::new(format!("the native library {} does not exist", display_path(path)))
                .help("correct the path that System.load is given, or put the file there".to_owned())
        } else if let Some((path, _)) =
            message.strip_prefix("Native Library ").and_then(|it| it.split_once(" already loaded"))
        {
            self.loaded_elsewhere(path)
        } else {
            let (path, cause) = message.split_once(": ").filter(|(path, _)| Path::new(path).is_file())?;
            refused_library(path, cause.strip_prefix(path).map_or(cause, |rest| rest.trim_start_matches([':', ' '])))
        };
        Some(diagnosis.note(failure.user_note("loaded by")))
    }

    fn library_not_found(&self, name: &str, folders: &str) -> Diagnosis {
        const PROPERTY: &str = "-Djava.library.path";
        let file = format!("lib{name}.so");
        let diagnosis = Diagnosis::new(format!("{file} is in no folder of java.library.path"));
        let holder =
            |folders: &str, file: &str| folders.split(':').map(|it| Path::new(it).join(file)).find(|it| it.is_file());
        let bare = name.trim_end_matches(".so");
        let bare = bare.strip_prefix("lib").unwrap_or(bare);
        if let Some(path) = holder(folders, &format!("lib{bare}.so")).filter(|_| bare != name) {
            return diagnosis.help(format!("{} exists; give System.loadLibrary only `{bare}`", path.display()));
        }
        if let Some(path) = holder(&folders.replace([';', ','], ":"), &file) {
            return diagnosis.help(format!("{} exists, but only `:` separates the folders", path.display()));
        }
        let own_folder = |path: &Path| std::path::absolute(path).ok()?.parent().map(|it| it.display().to_string());
        let nearby = self.nearby().file(&file).and_then(own_folder).map(|folder| {
            let option = quoted(&format!("{PROPERTY}={}", display_path(&folder)));
            let is_set = self.launch.has_property("java.library.path");
            let place = self.launch.place_for_options();
            let step =
                if is_set { format!("add that folder to {PROPERTY}") } else { format!("put `{option}` {place}") };
            format!("{} has it; {step}", display_path(&folder))
        });
        let foreign = [format!("{name}.dll"), format!("lib{name}.dylib")].iter().find_map(|it| holder(folders, it));
        let versioned = folders.split(':').flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let mut versioned = versioned
            .filter(|it| it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&file)) && it.is_file());
        let dangling =
            folders.split(':').map(|it| Path::new(it).join(&file)).find(|it| it.is_symlink() && !it.exists());
        diagnosis
            .note(foreign.map(|path| format!("{} is for another operating system", path.display())))
            .help(self.launch.misplaced(&[PROPERTY], |value| holder(value, &file).is_some()))
            .help(dangling.map(|path| format!("{} is a link to a file that does not exist", path.display())))
            .help(nearby)
            .help(versioned.next().map(|path| format!("only that very name counts; link it to {}", path.display())))
            .help(format!("install the library, or name its folder in {PROPERTY}"))
    }

    fn loaded_elsewhere(&self, path: &str) -> Diagnosis {
        let owner =
            self.loaders().find(|&loader| objects::native_libraries(self.context, loader).iter().any(|it| it == path));
        Diagnosis::new(format!("{} already belongs to another class loader", display_path(path)))
            .note(owner.map(|loader| format!("loader {loader} has loaded it, and keeps it until it is collected")))
            .help("load it from a class of a loader that both share, or give each loader its own copy".to_owned())
    }

    fn unbound_native(&self, class: &ClassInfo, name: &[u8], descriptor: &[u8]) -> Diagnosis {
        let method = format_member(name, descriptor);
        let diagnosis =
            Diagnosis::new(format!("no C function implements `{method}` of {}", class.with_location())).about(class);
        let symbols = ijen_jdk::symbol_names(JavaStr(&class.name), JavaStr(name), JavaStr(descriptor));
        let Some(symbol) = symbols.first().map(|symbol| symbol.to_string_lossy()) else { return diagnosis };
        let mentions = |text: &str, path: &String| {
            fs::read(path).is_ok_and(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
        };
        let own = self
            .context
            .loader(class.loader.id)
            .map(|it| objects::native_libraries(self.context, it))
            .unwrap_or_default();
        let in_cpp = own.iter().find(|path| mentions(&format!("_Z{}{symbol}", symbol.len()), path));
        let elsewhere = self.loaders().filter(|loader| loader.id() != class.loader.id).find_map(|loader| {
            let exports =
                |path: &String| symbols.iter().any(|it| mentions(&format!("{}\0", it.to_string_lossy()), path));
            let path = objects::native_libraries(self.context, loader).into_iter().find(exports)?;
            Some(format!(
                "{} has it, but belongs to loader {loader}; call System.loadLibrary from a class of {}",
                display_path(&path),
                class.loader
            ))
        });
        let own: Vec<_> = own.iter().map(|path| display_path(path)).collect();
        let help = if own.is_empty() {
            format!("loader {} has loaded no native library; call System.loadLibrary first", class.loader)
        } else {
            format!(
                "either its library is not loaded yet, or {} is another version or lacks the export",
                abbreviate(&own)
            )
        };
        diagnosis
            .note([format!("the function would be called {symbol}")])
            .help(
                in_cpp.map(|path| format!("{} has it under a C++ name; declare it `extern \"C\"`", display_path(path))),
            )
            .help(elsewhere)
            .help(help)
    }
}

/// Explains a file that the dynamic linker has refused for `cause`.
fn refused_library(path: &str, cause: &str) -> Diagnosis {
    let shown = display_path(path);
    let own = std::env::consts::ARCH;
    // For another processor's library, the linker only says that there is no such file.
    if let Some(kind) = foreign_kind(path) {
        return Diagnosis::new(format!("{shown} is {kind}")).help(format!("use a build for Linux on {own}"));
    }
    if let Some((needed, _)) = cause.split_once(": cannot open shared object file") {
        let beside = Path::new(path).with_file_name(needed);
        let help = match beside.parent().filter(|_| beside.is_file()) {
            Some(folder) => format!(
                "it lies beside it, but java.library.path does not count for it; add {} to LD_LIBRARY_PATH",
                folder.display()
            ),
            None => format!("install {needed}, or add its folder to LD_LIBRARY_PATH"),
        };
        return Diagnosis::new(format!("{shown} needs {needed}, which the dynamic linker does not find")).help(help);
    }
    let help = if cause.contains("version `") {
        Some("it was built against newer system libraries; use a build for this system")
    } else if cause.contains("undefined symbol") {
        Some("either it was linked without a library that it needs, or that library is another version")
    } else if cause.contains("failed to map segment") {
        Some("either its file system is mounted `noexec`, or the process has run out of address space")
    } else {
        None
    };
    Diagnosis::new(format!("the dynamic linker refuses {shown}: {cause}")).help(help.map(str::to_owned))
}

/// What a file is, if its header shows that it is no library for this machine.
fn foreign_kind(path: &str) -> Option<String> {
    let mut header = Vec::new();
    File::open(path).ok()?.take(20).read_to_end(&mut header).ok()?;
    Some(match header[..] {
        [0x7f, b'E', b'L', b'F', _, order, .., first, second] if header.len() == 20 => {
            let number =
                if order == 2 { u16::from_be_bytes([first, second]) } else { u16::from_le_bytes([first, second]) };
            match MACHINES.iter().find(|(known, _)| *known == number) {
                Some((_, name)) if *name == std::env::consts::ARCH => return None,
                Some((_, name)) => format!("a library for {name}"),
                None => "a library for another processor".to_owned(),
            }
        }
        [b'M', b'Z', ..] => "a library for Windows".to_owned(),
        [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => "a library for macOS".to_owned(),
        _ => "no native library, or a damaged one".to_owned(),
    })
}
