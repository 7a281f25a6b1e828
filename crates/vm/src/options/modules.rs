//! The options of the module system.

/// An option of the module system, named as on `java`'s command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ModuleOption {
    ModulePath,
    UpgradeModulePath,
    LimitModules,
    IllegalNativeAccess,
    AddModules,
    AddReads,
    AddExports,
    AddOpens,
    PatchModule,
    EnableNativeAccess,
}

impl ModuleOption {
    /// The option that `java` spells like this.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "--module-path" => Self::ModulePath,
            "--upgrade-module-path" => Self::UpgradeModulePath,
            "--limit-modules" => Self::LimitModules,
            "--illegal-native-access" => Self::IllegalNativeAccess,
            "--add-modules" => Self::AddModules,
            "--add-reads" => Self::AddReads,
            "--add-exports" => Self::AddExports,
            "--add-opens" => Self::AddOpens,
            "--patch-module" => Self::PatchModule,
            "--enable-native-access" => Self::EnableNativeAccess,
            _ => return None,
        })
    }

    /// The property through which the library reads the option. One that ends in a dot is numbered from 0.
    pub(super) fn property(self) -> &'static str {
        match self {
            Self::ModulePath => "jdk.module.path",
            Self::UpgradeModulePath => "jdk.module.upgrade.path",
            Self::LimitModules => "jdk.module.limitmods",
            Self::IllegalNativeAccess => "jdk.module.illegal.native.access",
            Self::AddModules => "jdk.module.addmods.",
            Self::AddReads => "jdk.module.addreads.",
            Self::AddExports => "jdk.module.addexports.",
            Self::AddOpens => "jdk.module.addopens.",
            Self::PatchModule => "jdk.module.patch.",
            Self::EnableNativeAccess => "jdk.module.enable.native.access.",
        }
    }
}
