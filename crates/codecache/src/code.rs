//! A compiled method in executable memory.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use ijen_runtime::{ClassRef, Meta, MethodRef, Root};

use crate::inventory::{self, Piece};
use crate::{CodeBlock, CodeSpace, Site, SiteKind, Tables};

/// The length of `call rel32`.
const CALL_LENGTH: u32 = 5;
const CALL_OPCODE: u8 = 0xe8;
const INDEX_STEP: usize = 64;

static GENERATION: AtomicU64 = AtomicU64::new(0);

/// What the runtime needs to know of a method's machine code.
pub struct Metadata {
    /// Its sites.
    pub tables: Tables,
    /// The methods that the tables name. The first is the one that was compiled.
    pub methods: Box<[MethodRef]>,
    /// The objects that the tables name.
    pub objects: Box<[Meta<Root>]>,
    /// Classes that between them keep all that the code names from being unloaded.
    pub keepers: Box<[ClassRef]>,
    /// The compiler's own state for the code.
    pub extension: Box<dyn Any + Send + Sync>,
}

/// Machine code with its metadata. The memory is freed when this is dropped.
pub struct CompiledCode {
    /// The executable memory.
    pub block: CodeBlock,
    /// What describes it.
    pub metadata: Metadata,
    /// For each [`INDEX_STEP`] bytes of the code, the first site from there on.
    site_index: Box<[u16]>,
    is_invalid: AtomicBool,
    is_pinned: AtomicBool,
}

impl CompiledCode {
    /// Fills a block with code.
    pub fn new(block: CodeBlock, bytes: &[u8], metadata: Metadata) -> Arc<Self> {
        let sites = metadata.tables.sites();
        let first_from =
            |offset: usize| sites.partition_point(|site| (site.offset() as usize) < offset).min(u16::MAX.into()) as u16;
        let site_index = (0..=bytes.len()).step_by(INDEX_STEP).map(first_from).collect();
        let code = Arc::new(Self { block, metadata, site_index, is_invalid: false.into(), is_pinned: false.into() });
        let owner = Arc::as_ptr(&code).expose_provenance().to_ne_bytes();
        // SAFETY: nothing can have run the block, which had no code.
        unsafe {
            code.block.write(-owner.len().cast_signed(), &owner);
            code.block.write(0, bytes);
        }
        inventory::add(Piece { address: code.block.address(), length: bytes.len(), method: code.method().original() });
        code
    }

    /// The code that has an address, and the offset of that; `None` if it is no compiled code's.
    ///
    /// # Safety
    /// If the address is of compiled code, that outlives the result.
    #[inline]
    pub unsafe fn at<'a>(address: usize) -> Option<(&'a Self, u32)> {
        // SAFETY: the caller's promise; `new` has stored the owner.
        unsafe {
            let (owner, start) = CodeSpace::owner_of(address)?;
            Some((&*std::ptr::with_exposed_provenance(owner), (address - start) as u32))
        }
    }

    /// The site with this return address.
    #[inline]
    pub fn site_at(&self, offset: u32) -> Option<Site> {
        let first = *self.site_index.get(offset as usize / INDEX_STEP)?;
        self.metadata.tables.sites()[first.into()..].iter().copied().find(|site| site.offset() == offset)
    }

    /// The method that was compiled.
    pub fn method(&self) -> MethodRef {
        self.metadata.methods[0]
    }

    /// Makes every frame that is in the code deoptimize as soon as it would go on.
    ///
    /// # Safety
    /// The world is stopped, and nothing can enter the code any more.
    pub unsafe fn invalidate(&self) {
        if self.is_invalid.swap(true, Relaxed) {
            return;
        }
        // The runtime itself asks before it returns to any other site.
        let tables = &self.metadata.tables;
        for site in tables.sites().iter().filter(|site| matches!(site.kind(), SiteKind::Call { .. })) {
            let [a, b, c, d] = tables.lazy_deoptimization.wrapping_sub(site.offset() + CALL_LENGTH).to_le_bytes();
            // SAFETY: the caller's promise. The back end keeps two calls far enough apart.
            unsafe { self.block.write(site.offset() as isize, &[CALL_OPCODE, a, b, c, d]) };
        }
    }

    /// See [`CompiledCode::invalidate`].
    #[inline]
    pub fn is_invalid(&self) -> bool {
        self.is_invalid.load(Relaxed)
    }

    /// Records that a frame of the code has been moved to the heap, where no search of the stacks finds it.
    #[inline]
    pub(crate) fn pin(&self) {
        if !self.is_pinned() {
            self.is_pinned.store(true, Relaxed);
        }
    }

    /// Whether a frame of the code has been [moved to the heap](crate::FrameShapes::pin).
    #[inline]
    pub fn is_pinned(&self) -> bool {
        self.is_pinned.load(Relaxed)
    }

    /// A count that changes before the addresses of any pinned code can be used again.
    #[inline(always)]
    pub(crate) fn generation() -> u64 {
        GENERATION.load(Relaxed)
    }
}

impl Drop for CompiledCode {
    fn drop(&mut self) {
        inventory::remove(self.block.address());
        // The lock on the free ranges orders this before the next use of the block.
        GENERATION.fetch_add(self.is_pinned().into(), Relaxed);
    }
}
