//! The heap, tested through its public interface. Tests that are too large for Miri are left out under it.

mod access;
mod collection;
mod cycles;
mod interleavings;
mod large;
mod local;
#[cfg(not(miri))]
mod model;
mod references;
mod sharing;
#[cfg(not(miri))]
mod sizing;
mod world;
