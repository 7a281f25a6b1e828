//! The heap, tested through its public interface.

mod access;
mod collection;
mod model;
mod references;
mod sizing;
mod world;
