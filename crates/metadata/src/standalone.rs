//! Classes without a runtime, for asking about layout, subtyping, lookup and selection.

use ijen_classfile::{ClassFile, JavaStr};
use ijen_heap::layout::{MIRROR_FIELDS, UNIT};
use ijen_heap::{ClassId, claim_process};
use ijen_loader::LoaderId;

use crate::{Class, ClassRef, Derivation, LimitError, Loader, LoaderRef, Meta, ParsedClass};

/// The classes of one loader. They are never freed, and none is verified or run.
pub struct StandaloneClasses {
    loader: LoaderRef,
    count: u32,
}

/// Why [`StandaloneClasses::define`] has refused a class.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum DefineError {
    #[error("the supertype {0} has not been defined")]
    MissingSupertype(String),
    #[error("{0} has been defined before")]
    Duplicate(String),
    #[error(transparent)]
    Limit(#[from] LimitError),
}

impl StandaloneClasses {
    /// An empty set; `None` if [`claim_process`] refuses.
    pub fn new() -> Option<Self> {
        let loader = || Meta::new(Box::leak(Box::new(Loader::new(LoaderId::BOOT, "'bootstrap'".to_owned()))));
        claim_process().then(|| Self { loader: loader(), count: 0 })
    }

    /// Adds a class, after its supertypes. `java.lang.Object` may be left out.
    pub fn define(&mut self, file: ClassFile) -> Result<ClassRef, DefineError> {
        let find = |name: JavaStr<'_>| {
            self.loader.find_loaded(name).ok_or_else(|| DefineError::MissingSupertype(name.to_string()))
        };
        let superclass = file.super_name().filter(|&name| name != "java/lang/Object" || find(name).is_ok());
        let derivation = Derivation {
            name: file.name().0.into(),
            loader: self.loader,
            superclass: superclass.map(find).transpose()?,
            interfaces: file.interface_names().map(find).collect::<Result<_, _>>()?,
            source: None,
            hidden: None,
            is_trusted: false,
            is_privileged: false,
            is_unchecked: false,
            hidden_fields: &[],
            strength: None,
            mirror_base: MIRROR_FIELDS.next_multiple_of(UNIT) as u32,
        };
        // SAFETY: it is never freed.
        let class = Box::leak(unsafe { Class::derive(ParsedClass::new(file), derivation) }?);
        self.count += 1;
        class.set_id(ClassId(self.count));
        let class = class.this();
        // SAFETY: one loader is under no constraint.
        unsafe { self.loader.record(class) }.map_err(|existing| DefineError::Duplicate(existing.to_string()))?;
        Ok(class)
    }
}
