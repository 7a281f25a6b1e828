//! All that the library's side of the VM keeps outside the heap, apart from the caches of `known`.
//!
//! What boot puts here, unless it is a cache, must also go into a snapshot: see `execution::snapshot::save_state`.

use std::path::PathBuf;
use std::sync::OnceLock;

use ijen_loader::Image;

use crate::{agents, classes, execution, foreign, invoke, jni, management, primitives};

pub(crate) struct Jdk {
    /// The JDK's folder.
    pub home: PathBuf,
    /// What `java.home` names instead.
    pub linked_home: Option<execution::LinkedHome>,
    /// Its feature release: 17, 21 or 25.
    pub release: u16,
    /// Its whole version, such as `21.0.5`.
    pub version: String,
    /// Its `lib/modules`.
    pub image: Image,
    pub agents: agents::State,
    pub classes: classes::State,
    pub execution: execution::State,
    pub foreign: foreign::State,
    pub invoke: invoke::State,
    pub jni: jni::State,
    pub management: management::State,
    pub primitives: primitives::State,
}

/// The JDK's native libraries keep their own state in statics, so a process boots once.
pub(crate) static JDK: OnceLock<Jdk> = OnceLock::new();

#[inline]
pub(crate) fn jdk() -> &'static Jdk {
    JDK.get().expect("the library is used only after boot has begun")
}
