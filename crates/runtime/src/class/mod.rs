//! Loading, linking and initializing classes (JVMS §5.3 to §5.5).

mod array;
mod bootstrap;
mod circularity;
mod define;
mod describe;
mod hierarchy;
mod initialize;
mod link;
mod loader;
mod query;
mod redefine;
mod verify;
