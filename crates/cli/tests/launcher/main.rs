//! The `ijen` executable as a stand-in for `java`, on the JDK that it finds by itself.

mod crashes;
mod entries;
mod input_limits;
mod jdks;
mod options;
mod running_out;
mod signals;
mod support;
