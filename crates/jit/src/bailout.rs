//! Why a compilation ends without code, and the limits on its work. They count work and not seconds, so a busy machine
//! compiles the same methods as an idle one.

/// The most nodes of a graph.
pub(crate) const MAX_NODES: usize = 60_000;
/// The most blocks of a graph. Register allocation has a few sets of all nodes for each.
pub(crate) const MAX_BLOCKS: usize = 8_000;
/// The most registers that the builder copies between paths and into frame states.
pub(crate) const MAX_COPIED_REGISTERS: usize = 8_000_000;

/// Why a compilation has been abandoned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Bailout {
    #[error("the method is too large")]
    TooLarge,
    #[error("an instruction that has run no longer links")]
    Unlinkable,
    #[error("paths that meet differ in their monitors or in the kinds of their values")]
    Unbalanced,
    #[error("there is no more room for code")]
    Full,
    /// The method itself may be gone.
    #[error("classes have changed meanwhile")]
    Interrupted,
}
