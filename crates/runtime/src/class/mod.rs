//! A class's way from bytes to initialization (JVMS §5.3 to §5.5).

mod array;
mod bootstrap;
mod circularity;
mod define;
mod initialize;
mod link;
mod loader;
mod query;
mod redefine;
mod transcript;
mod verify;
