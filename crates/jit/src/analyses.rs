//! The cache of the analyses of methods.

use std::rc::Rc;

use hashbrown::HashMap;
use ijen_interpreter::tiering::MethodCode;
use ijen_regcode::analysis::Analysis;
use ijen_runtime::MethodRef;

use crate::bailout::Bailout;

/// The cache is emptied when its methods have this many steps.
const MAX_CACHED_STEPS: usize = 20_000;

/// The analyses of recent compilations, which inline many of the same methods.
#[derive(Default)]
pub(crate) struct Analyses {
    by_method: HashMap<MethodRef, Result<Rc<Analysis>, Bailout>>,
    steps: usize,
    class_changes: u64,
}

impl Analyses {
    /// Called before each compilation, with [`ijen_runtime::Runtime::class_changes`].
    pub fn refresh(&mut self, class_changes: u64) {
        if self.steps > MAX_CACHED_STEPS || self.class_changes != class_changes {
            *self = Self { class_changes, ..Self::default() };
        }
    }

    pub fn of(&mut self, code: MethodCode<'_>) -> Result<Rc<Analysis>, Bailout> {
        let analysis = self.by_method.entry(code.method()).or_insert_with(|| {
            let analysis = Analysis::new(code.method(), code.form()).map_err(|_| Bailout::TooLarge)?;
            self.steps += analysis.form.steps.len() + 8;
            Ok(Rc::new(analysis))
        });
        analysis.clone()
    }
}
