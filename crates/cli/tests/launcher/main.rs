//! The `ijen` executable as a stand-in for `java`, on the JDK that it finds by itself.

mod entries;
mod jdks;
mod options;
mod signals;
mod support;
