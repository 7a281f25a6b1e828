//! The functions of a `jvmtiEnv`. The module `table` gives the specification's name of each.

pub(crate) mod breakpoints;
pub(crate) mod classes;
pub(crate) mod extensions;
pub(crate) mod frames;
pub(crate) mod general;
pub(crate) mod groups;
pub(crate) mod heap;
pub(crate) mod jni;
pub(crate) mod members;
pub(crate) mod modules;
pub(crate) mod objects;
pub(crate) mod raw_monitors;
pub(crate) mod redefinition;
pub(crate) mod system;
pub(crate) mod threads;
