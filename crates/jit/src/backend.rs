//! Cranelift, set up for this machine.

use std::sync::Arc;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};

use crate::code_memory::{CodeMemory, Piece};

/// Why there is no code.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the method is too large")]
    TooLarge,
    #[error("an instruction that has run no longer links")]
    Unlinkable,
    #[error("there is no more room for code")]
    Full,
    #[error("{0}")]
    Backend(String),
}

pub(crate) struct Backend {
    isa: OwnedTargetIsa,
    context: cranelift_codegen::Context,
    memory: Arc<CodeMemory>,
}

fn refusal(error: impl std::fmt::Debug) -> Refusal {
    Refusal::Backend(format!("{error:?}"))
}

impl Backend {
    /// With `checks`, Cranelift verifies each function.
    pub fn new(checks: bool) -> Result<Self, Refusal> {
        let mut flags = settings::builder();
        flags.set("opt_level", "speed").map_err(refusal)?;
        flags.set("enable_verifier", if checks { "true" } else { "false" }).map_err(refusal)?;
        flags.set("unwind_info", "false").map_err(refusal)?;
        let isa = cranelift_native::builder().map_err(refusal)?.finish(settings::Flags::new(flags)).map_err(refusal)?;
        Ok(Self { isa, context: cranelift_codegen::Context::new(), memory: CodeMemory::new().map_err(refusal)? })
    }

    /// Whether rounding and fused multiplication are instructions; otherwise they would be library calls.
    pub fn has_float_instructions(&self) -> bool {
        self.isa.has_round() && self.isa.has_native_fma()
    }

    /// The function's code, and its length.
    pub fn compile(&mut self, function: Function) -> Result<(Piece, usize), Refusal> {
        self.context.clear();
        self.context.func = function;
        let code =
            self.context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| refusal(error.inner))?;
        if !code.buffer.relocs().is_empty() {
            return Err(refusal("the code needs relocation"));
        }
        Ok((self.memory.store(code.code_buffer()).ok_or(Refusal::Full)?, code.code_buffer().len()))
    }
}
