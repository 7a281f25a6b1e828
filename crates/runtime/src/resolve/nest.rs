//! Finding the host of a class's nest (JVMS §5.4.4).

use ijen_metadata::Nest;

use crate::{ClassRef, Exception, Linked, Thread, Thrown};

impl Thread {
    /// The host of a class's nest: the class itself, unless it names a host that resolves and lists it as a member.
    pub fn nest_host(&mut self, class: ClassRef) -> Result<ClassRef, Thrown> {
        if let Some(nest) = class.linkage().nest.get() {
            return Ok(nest.host);
        }
        let nest = self.determine_nest(class)?;
        Ok(class.linkage().nest.get_or_init(|| nest).host)
    }

    fn determine_nest(&mut self, class: ClassRef) -> Result<Nest, Thrown> {
        let Some(index) = class.file().filter(|_| !class.is_hidden()).and_then(|file| file.nest_host()) else {
            return Ok(class.into());
        };
        let fault = match self.resolve_class(class, index.get()) {
            Ok(host) => {
                let Some(reason) = rejection_reason(host, class) else { return Ok(host.into()) };
                let own = class.loader();
                let other = host.loader();
                format!("Type {class} (loader: {own}) is not a nest member of type {host} (loader: {other}): {reason}")
            }
            Err(thrown) if self.pending_is(Exception::VirtualMachineError) => return Err(thrown),
            Err(thrown) => {
                let error = self.catch(thrown)?;
                let summary = self.runtime().library.throwables.summarize(self, self.obj(error));
                let name = class.own_file().pool.class_name(index);
                format!("Nest host resolution of {class} with host {name} failed: {summary}")
            }
        };
        Ok(Nest { host: class, fault: Some(fault.into()) })
    }
}

/// Why `host` cannot be the host of `member`.
fn rejection_reason(host: ClassRef, member: ClassRef) -> Option<&'static str> {
    match host.newest_version().file() {
        None => Some("host is not an instance class"),
        Some(_) if !host.shares_package(&member) => Some("types are in different packages"),
        Some(file) if file.nest_members().any(|it| file.pool.class_name(it) == member.name()) => None,
        Some(_) => Some("current type is not listed as a nest member"),
    }
}
