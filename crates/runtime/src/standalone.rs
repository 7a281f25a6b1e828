//! The standalone runtime, which runs bytecode without a JDK and which safe code can make.

use std::sync::Arc;

use ijen_classfile::JavaStr;
use ijen_loader::{ClassSource, FoundClass, SourceError, minimal_class};

use crate::{BootClass, BootClasses, Config, Engine, Library, Runtime, StartError, Verification};

/// The bytes of native stack that loading the core classes may take.
const BOOT_STACK: usize = 1 << 20;

/// Boots from any class source, with minimal versions of the types that the runtime relies on.
struct BareClasses<S>(S);

impl<S: ClassSource> BootClasses for BareClasses<S> {
    fn find_boot_class(&self, _: &Runtime, name: JavaStr<'_>) -> Result<Option<BootClass>, SourceError> {
        if let Some(bytes) = minimal_class(name) {
            let found = FoundClass { bytes: bytes.into(), origin: "built in".into(), module: None };
            return Ok(Some(BootClass { found, trusted: true }));
        }
        Ok(self.0.find(&name)?.map(|found| BootClass { found, trusted: false }))
    }
}

impl Library {
    /// A library without a JDK, whose boot loader reads `source`.
    pub fn bare(source: impl ClassSource + 'static) -> Self {
        Self::new(Box::new(BareClasses(source)))
    }
}

impl Runtime {
    /// Makes a runtime without a JDK, whose boot loader reads `source`.
    ///
    /// It has only the boot loader, verifies every class and frees no metadata, so safe code cannot corrupt it. For the
    /// same reason a process has only one; see [`ijen_metadata::claim_process`].
    pub fn standalone(
        config: Config,
        engine: Box<dyn Engine>,
        source: impl ClassSource + 'static,
    ) -> Result<&'static Arc<Self>, StartError> {
        if !ijen_metadata::claim_process() {
            return Err(StartError::NotFirst);
        }
        let config = Config { verification: Verification::All, ..config };
        let runtime = Box::leak(Box::new(Arc::new(Self::build(config, engine, Library::bare(source), true)?)));
        let mut attachment = runtime.attach(None)?;
        let booted = attachment.run(BOOT_STACK, |t| {
            t.bootstrap().and_then(|()| t.string_class()).map(drop).map_err(|thrown| t.take_exception(thrown))
        });
        booted.expect("the core classes are built in, and fit the smallest heap");
        Ok(runtime)
    }
}
