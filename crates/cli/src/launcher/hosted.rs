//! Starting the VM for another launcher, which has called `JNI_CreateJavaVM`.

use std::ffi::OsString;
use std::fmt::Display;
use std::process;

use ijen_explain::diagnose::{DiagnosticListener, Launch};
use ijen_vm::invocation::{Destroy, Refusal, Request};
use ijen_vm::words::after;
use ijen_vm::{ArgumentError, Arguments, BootError, Error, FlagError, FlagOrigin};

use super::{print_to_stderr, vm_options};

/// Boots the VM on the current thread, with the caches and the diagnoses that the command has.
pub fn create_vm(Request { mut options, ignores_unrecognized, exit_hook }: Request) -> Result<Destroy, Refusal> {
    for hook in options.extract_if(.., |word| word == "vfprintf" || word == "abort") {
        print_to_stderr(format_args!("Warning: ijen does not call the hook {}", hook.display()));
    }
    options.retain(|word| !(ignores_unrecognized && is_unknown_extension(word)));
    let mut words = ijen_vm::with_environment(options).map_err(refuse(Refusal::Options))?;
    let explains = words.extract_if(.., |(word, _)| word == "--no-explain").count() == 0;
    let mut options = vm_options::parse(words).map_err(refuse(Refusal::Options))?;
    if !options.print_flags() {
        process::exit(0);
    }
    let jdk = crate::home::installation(None).map_err(refuse(Refusal::Boot))?;
    options.listener = explains.then(|| DiagnosticListener::new(Launch::new(&options, &jdk)).into());
    ijen_vm::report_crashes();
    let exit = move |status| {
        if let Some(hook) = exit_hook {
            hook(status);
        }
        process::exit(status)
    };
    ijen_vm::boot_hosted(&jdk, options, exit).map_err(|error| match error {
        Error::Boot(BootError::BootLayer) => Refusal::Boot,
        error => refuse(Refusal::Boot)(error),
    })
}

fn refuse<E: Display>(refusal: Refusal) -> impl FnOnce(E) -> Refusal {
    |error| {
        print_to_stderr(error);
        refusal
    }
}

fn is_unknown_extension(word: &OsString) -> bool {
    ["-X", "_"].iter().any(|prefix| after(word, prefix).is_some())
        && matches!(
            Arguments::parse(vec![(word.clone(), FlagOrigin::CommandLine)]),
            Err(ArgumentError::Unrecognized(_) | ArgumentError::Flag(FlagError::Unrecognized { .. }))
        )
}
