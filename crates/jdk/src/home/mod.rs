//! Finding the JDK, and the folder that `java.home` names.

mod installation;
mod jlink;
mod links;

pub use self::installation::Installation;
pub(crate) use self::jlink::redirect_jlink;
pub(crate) use self::links::{LINKED_HOME, publish, published, restoring_body};

pub use self::installation::{FindError, Origin};
