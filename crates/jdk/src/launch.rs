//! Running a program's `main`, with the library's `LauncherHelper`.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};

use ijen_binding::{KnownClass, KnownField, KnownMethod, Reference, jdk};
use ijen_jni::platform_string;
use ijen_natives::threads::{self, end_thread};
use ijen_runtime::{ClassRef, Exception, MethodRef, Thread, Thrown, Trigger, Value};

const HELPER: &str = "sun/launcher/LauncherHelper";
const WITH_ARGUMENTS: &str = "([Ljava/lang/String;)V";

/// Where a program's `main` is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The class of this name, on the class path.
    Class(OsString),
    /// The `Main-Class` of this jar.
    Jar(OsString),
    /// `module/class`, or the main class of `module`.
    Module(OsString),
    /// This source file, which is compiled in memory.
    Source(OsString),
}

impl Entry {
    /// The name or path.
    pub fn name(&self) -> &OsStr {
        let (Self::Class(name) | Self::Jar(name) | Self::Module(name) | Self::Source(name)) = self;
        name
    }
}

/// A program and its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// Where the program's `main` is.
    pub entry: Entry,
    /// The arguments of `main`.
    pub arguments: Vec<OsString>,
}

/// Something about the VM that the library can print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    /// The three lines of `-version`, on standard error; or of `--version`, on standard output.
    Version {
        /// Whether to print on standard error.
        to_stderr: bool,
    },
    /// The one line of `-fullversion`, on standard error; or of `--full-version`, on standard output.
    FullVersion {
        /// Whether to print on standard error.
        to_stderr: bool,
    },
    /// What is wrong with this main class, if anything; the library then exits.
    MainClass(Entry),
    /// What this `-XshowSettings` option asks for.
    Settings(OsString),
    /// The observable modules.
    Modules,
    /// The descriptor of the module with this name.
    Module(OsString),
}

/// Prints the answer to a query; false after reporting an exception. If there is no such module, the library exits.
pub fn answer(t: &mut Thread, query: &Query) -> bool {
    t.scope(|t| print_answer(t, query).map_err(|thrown| threads::report_uncaught(t, thrown))).is_ok()
}

fn print_answer(t: &mut Thread, query: &Query) -> Result<(), Thrown> {
    static VERSION: KnownMethod = KnownMethod::new("java/lang/VersionProps", "print", "(Z)V");
    static SETTINGS: KnownMethod = KnownMethod::new(HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V");
    static MODULES: KnownMethod = KnownMethod::new(HELPER, "listModules", "()V");
    static MODULE: KnownMethod = KnownMethod::new(HELPER, "describeModule", "(Ljava/lang/String;)V");
    let result = match query {
        Query::Version { to_stderr } => VERSION.call(t, &[(*to_stderr).into()]),
        Query::FullVersion { to_stderr } => return print_full_version(t, *to_stderr),
        Query::MainClass(entry) => return load_main_class(t, entry).map(drop),
        Query::Settings(option) => {
            let option = platform_string(t, option)?;
            let [heap, stack] = [t.heap().limit(), t.runtime().config().stack_size].map(|size| size as i64);
            SETTINGS.call(t, &[true.into(), option.into(), 0i64.into(), heap.into(), stack.into()])
        }
        Query::Modules => MODULES.call(t, &[]),
        Query::Module(name) => {
            let name = platform_string(t, name)?;
            MODULE.call(t, &[name.into()])
        }
    };
    result.map(drop)
}

fn print_full_version(t: &mut Thread, to_stderr: bool) -> Result<(), Thrown> {
    const VERSIONS: &str = "java/lang/VersionProps";
    let class = KnownClass::new(VERSIONS).initialize(t)?;
    let [launcher, version] = ["launcher_name", "java_runtime_version"].map(|field| {
        let value = KnownField::<Reference>::new(VERSIONS, field).get(t, t.mirror(class));
        value.map(|text| t.text(text).to_string()).unwrap_or_default()
    });
    _ = if to_stderr {
        writeln!(io::stderr(), "{launcher} full version \"{version}\"")
    } else {
        writeln!(io::stdout(), "{launcher} {version}")
    };
    Ok(())
}

/// Runs a program's `main` and ends the thread "main". The result is the status to exit with, unless a thread chooses
/// another.
pub fn run_program(t: &mut Thread, program: &Program) -> i32 {
    let result = t.scope(|t| {
        let class = load_main_class(t, &program.entry);
        if class.is_err() {
            // Scripts and users search for this line.
            _ = writeln!(io::stderr(), "Error: A JNI error has occurred, please check your installation and try again");
        }
        call_main(t, class?, program)
    });
    end_thread(t);
    result.is_err().into()
}

/// Loads and checks the main class. If something is wrong with it, the library prints that and exits.
fn load_main_class(t: &mut Thread, entry: &Entry) -> Result<ClassRef, Thrown> {
    static LOAD: KnownMethod = KnownMethod::new(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
    let (mode, name) = match entry {
        Entry::Class(name) => (1, name.as_os_str()),
        Entry::Jar(path) => (2, path.as_os_str()),
        Entry::Module(name) => (3, name.as_os_str()),
        Entry::Source(_) if jdk().release < 22 => (4, "jdk.compiler/com.sun.tools.javac.launcher.Main".as_ref()),
        Entry::Source(_) => (4, "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher".as_ref()),
    };
    let name = platform_string(t, name)?;
    let mirror = LOAD.call(t, &[true.into(), Value::Int(mode), name.into()])?.handle();
    mirror.and_then(|mirror| t.mirrored(t.obj(mirror))).ok_or_else(|| t.raise(Exception::NullPointerException))
}

/// Initializes the main class and calls its `main`, static or not (JLS §12.1.4).
fn call_main(t: &mut Thread, class: ClassRef, program: &Program) -> Result<(), Thrown> {
    let source = if let Entry::Source(path) = &program.entry { Some(path) } else { None };
    let words: Vec<_> = source.into_iter().chain(&program.arguments).collect();
    let string = t.string_class()?;
    let words = t.new_object_array(string, words, |t, word| platform_string(t, word).map(Some))?;
    t.initialize(class, Trigger::Vm)?;
    let main = find_main(t, class)?;
    let arguments = (main.descriptor() == WITH_ARGUMENTS).then_some(words.into());
    if main.is_static() {
        return t.call(main, arguments.as_slice()).map(drop);
    }
    let constructor = class.declared_method("<init>", "()V");
    let constructor = constructor.ok_or_else(|| t.throw(Exception::NoSuchMethodError, "<init>"))?;
    let receiver = t.new_object(class)?.into();
    t.call(constructor, &[receiver])?;
    t.call(main, &[receiver].into_iter().chain(arguments).collect::<Vec<_>>()).map(drop)
}

fn find_main(t: &mut Thread, class: ClassRef) -> Result<MethodRef, Thrown> {
    static HELPER_CLASS: KnownClass = KnownClass::new(HELPER);
    static TAKES_NOTHING: KnownField<bool> = KnownField::new(HELPER, "noArgMain");
    let helper = HELPER_CLASS.load(t)?;
    let forms = [WITH_ARGUMENTS, "()V"].map(|descriptor| class.find_method("main", descriptor));
    let main = match TAKES_NOTHING.find(t) {
        Some(_) => forms[usize::from(TAKES_NOTHING.get(t, t.mirror(helper)))],
        // Before the helper recorded its choice, a static form came first.
        None => forms.into_iter().flatten().filter(|main| !main.is_private()).min_by_key(|main| !main.is_static()),
    };
    main.ok_or_else(|| t.throw(Exception::NoSuchMethodError, "main"))
}
