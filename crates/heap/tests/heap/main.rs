//! The heap, tested through its public interface.

mod access;
mod collection;
mod local;
mod model;
mod references;
mod sharing;
mod sizing;
mod world;
