//! Cranelift, set up for this machine.

use std::sync::Arc;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};

use crate::code_memory::{CodeBlock, CodeMemory};
use crate::optimize::kernel_of;

/// Why a compilation has been abandoned.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Bailout {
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

fn backend_error(error: impl std::fmt::Debug) -> Bailout {
    Bailout::Backend(format!("{error:?}"))
}

impl Backend {
    /// With `checks`, Cranelift verifies each function.
    pub fn new(checks: bool) -> Result<Self, Bailout> {
        let mut flags = settings::builder();
        flags.set("opt_level", "speed").map_err(backend_error)?;
        flags.set("enable_verifier", if checks { "true" } else { "false" }).map_err(backend_error)?;
        flags.set("unwind_info", "false").map_err(backend_error)?;
        let isa = cranelift_native::builder()
            .map_err(backend_error)?
            .finish(settings::Flags::new(flags))
            .map_err(backend_error)?;
        Ok(Self { isa, context: cranelift_codegen::Context::new(), memory: CodeMemory::new().map_err(backend_error)? })
    }

    /// Whether rounding and fused multiplication are instructions; otherwise they would be library calls.
    pub fn has_float_instructions(&self) -> bool {
        self.isa.has_round() && self.isa.has_native_fma()
    }

    /// Whether the processor has AVX2.
    pub fn has_vectors(&self) -> bool {
        self.isa.isa_flags().iter().any(|flag| flag.name == "has_avx2" && flag.as_bool() == Some(true))
    }

    /// The processor features that the code may use.
    pub fn features(&self) -> Vec<Option<bool>> {
        self.isa.isa_flags().iter().map(|flag| flag.as_bool()).collect()
    }

    /// Gives back the memory that the largest function so far has taken.
    pub fn trim_memory(&mut self) {
        self.context = cranelift_codegen::Context::new();
        ijen_os::memory::trim_allocator();
    }

    /// Copies code to executable memory.
    pub fn store(&self, code: &[u8]) -> Result<CodeBlock, Bailout> {
        self.memory.store(code).ok_or(Bailout::Full)
    }

    /// Makes position-independent machine code.
    pub fn compile(&mut self, function: Function) -> Result<Vec<u8>, Bailout> {
        self.context.clear();
        self.context.func = function;
        self.context.compile(&*self.isa, &mut ControlPlane::default()).map_err(|error| backend_error(error.inner))?;
        let function = &self.context.func;
        let code = self.context.compiled_code().expect("it has been compiled");
        let mut bytes = code.code_buffer().to_vec();
        // The function's vector kernels are appended to it, and called by relative address.
        for call in code.buffer.relocs() {
            let kernel = kernel_of(function, &call.target).ok_or_else(|| backend_error("the code needs relocation"))?;
            let distance = (bytes.len() as i64 - i64::from(call.offset) + call.addend) as i32;
            bytes[call.offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
            bytes.extend(kernel);
        }
        Ok(bytes)
    }
}
