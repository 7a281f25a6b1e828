//! The platform and application class loaders.

use std::sync::OnceLock;

use ijen_binding::KnownMethod;
use ijen_loader::LoaderId;
use ijen_runtime::{LoaderRef, Thread, Thrown};

/// The built-in loaders of this VM.
pub static BUILT_IN_LOADERS: BuiltInLoaders = BuiltInLoaders(OnceLock::new());

/// The ids of the platform and application loaders, which are never unloaded.
pub struct BuiltInLoaders(OnceLock<[LoaderId; 2]>);

impl BuiltInLoaders {
    /// Asks the library for the two loaders, once the boot layer of modules exists.
    pub fn find(&self, t: &mut Thread) -> Result<(), Thrown> {
        let mut id_of = |getter| {
            let getter = KnownMethod::new("jdk/internal/loader/ClassLoaders", getter, "()Ljava/lang/ClassLoader;");
            let loader = getter.call(t, &[])?.handle();
            Ok(super::loader_of(t, loader.map(|loader| t.obj(loader))).id())
        };
        let ids = [id_of("platformClassLoader")?, id_of("appClassLoader")?];
        self.0.get_or_init(|| ids);
        Ok(())
    }

    /// Whether a loader is the boot, the platform or the application loader.
    #[inline]
    pub fn contains(&self, loader: LoaderRef) -> bool {
        loader.is_boot() || self.0.get().is_some_and(|ids| ids.contains(&loader.id()))
    }

    pub(crate) fn is_platform(&self, loader: LoaderRef) -> bool {
        self.0.get().is_some_and(|[platform, _]| *platform == loader.id())
    }
}
