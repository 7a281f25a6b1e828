//! Finding the host of a class's nest (JVMS §5.4.4).

use crate::{Class, ClassRef, Exception, Thread, Thrown};

/// The outcome of determining a nest host.
pub(crate) struct Nest {
    pub host: ClassRef,
    /// Why the class that it names is not its host.
    fault: Option<Box<str>>,
}

impl From<ClassRef> for Nest {
    fn from(host: ClassRef) -> Self {
        Self { host, fault: None }
    }
}

impl Class {
    pub(super) fn nest_fault(&self) -> Option<&str> {
        self.nest.get()?.fault.as_deref()
    }
}

impl Thread {
    /// The host of a class's nest: the class itself, unless it names a host that resolves and owns up to it.
    pub fn nest_host(&mut self, class: ClassRef) -> Result<ClassRef, Thrown> {
        if let Some(nest) = class.nest.get() {
            return Ok(nest.host);
        }
        let nest = self.determine_nest(class)?;
        Ok(class.nest.get_or_init(|| nest).host)
    }

    fn determine_nest(&mut self, class: ClassRef) -> Result<Nest, Thrown> {
        let Some(index) = class.file().filter(|_| !class.is_hidden()).and_then(|file| file.nest_host()) else {
            return Ok(class.into());
        };
        let fault = match self.resolve_class(class, index.get()) {
            Ok(host) => {
                let Some(reason) = refusal(host, class) else { return Ok(host.into()) };
                let (own, other) = (class.loader(), host.loader());
                format!("Type {class} (loader: {own}) is not a nest member of type {host} (loader: {other}): {reason}")
            }
            Err(thrown) if self.pending_is(Exception::VirtualMachineError) => return Err(thrown),
            Err(thrown) => {
                let error = self.catch(thrown)?;
                let summary = self.runtime().library.summarize(self, self.obj(error));
                let name = class.own_file().pool.class_name(index);
                format!("Nest host resolution of {class} with host {name} failed: {summary}")
            }
        };
        Ok(Nest { host: class, fault: Some(fault.into()) })
    }
}

/// Why `host` cannot be the host of `member`.
fn refusal(host: ClassRef, member: ClassRef) -> Option<&'static str> {
    match host.file() {
        None => Some("host is not an instance class"),
        Some(_) if !host.shares_package(&member) => Some("types are in different packages"),
        Some(file) if file.nest_members().any(|it| file.pool.class_name(it) == member.name()) => None,
        Some(_) => Some("current type is not listed as a nest member"),
    }
}
