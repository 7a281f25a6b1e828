//! The attributes of `module-info.class` (JVMS §4.7.25 to §4.7.27).

use crate::cursor::Decoder;
use crate::{ClassFile, JavaStr, Table, Tag};

/// A module declaration. Package and class names are in internal form, with slashes.
#[derive(Clone, Debug)]
pub struct Module<'a> {
    /// The module's name.
    pub name: JavaStr<'a>,
    /// The open, synthetic and mandated bits.
    pub flags: u16,
    /// The module's version.
    pub version: Option<JavaStr<'a>>,
    /// The modules that it depends on.
    pub requires: Table<'a, Requires<'a>>,
    /// The packages that it exports.
    pub exports: Table<'a, PackageGrant<'a>>,
    /// The packages that it opens to reflection.
    pub opens: Table<'a, PackageGrant<'a>>,
    /// The services that it uses.
    pub uses: Table<'a, JavaStr<'a>>,
    /// The services that it implements.
    pub provides: Table<'a, Provides<'a>>,
}

impl Module<'_> {
    /// Whether all its packages are open.
    pub fn is_open(&self) -> bool {
        self.flags & 0x0020 != 0
    }
}

/// A dependence on a module.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Requires<'a> {
    /// The name of the required module.
    pub module: JavaStr<'a>,
    /// The transitive, static, synthetic and mandated bits.
    pub flags: u16,
    /// Its version at compile time.
    pub version: Option<JavaStr<'a>>,
}

impl Requires<'_> {
    /// Whether a module that reads the dependent module reads the required one too.
    pub fn is_transitive(&self) -> bool {
        self.flags & 0x0020 != 0
    }

    /// Whether the module is optional at run time.
    pub fn is_static(&self) -> bool {
        self.flags & 0x0040 != 0
    }
}

/// An exported or opened package.
#[derive(Clone, Debug)]
pub struct PackageGrant<'a> {
    /// The package's name.
    pub package: JavaStr<'a>,
    /// The synthetic and mandated bits.
    pub flags: u16,
    /// The modules that get access; empty for all.
    pub to: Table<'a, JavaStr<'a>>,
}

/// The implementations of a service.
#[derive(Clone, Debug)]
pub struct Provides<'a> {
    /// The service interface.
    pub service: JavaStr<'a>,
    /// The classes that implement it.
    pub with: Table<'a, JavaStr<'a>>,
}

impl ClassFile {
    /// The module that the file declares; `None` if the attribute is absent or malformed.
    pub fn module(&self) -> Option<Module<'_>> {
        let d = &mut self.decoder(self, "Module")?;
        Some(Module {
            name: module_name(d)?,
            flags: d.u16()?,
            version: d.optional(Decoder::utf8)?,
            requires: d.read_table(|d| {
                Some(Requires { module: module_name(d)?, flags: d.u16()?, version: d.optional(Decoder::utf8)? })
            })?,
            exports: d.read_table(grant)?,
            opens: d.read_table(grant)?,
            uses: d.read_table(class_name)?,
            provides: d.read_table(|d| Some(Provides { service: class_name(d)?, with: d.read_table(class_name)? }))?,
        })
    }

    /// All the packages of the module, if the file lists them.
    pub fn module_packages(&self) -> Option<Table<'_, JavaStr<'_>>> {
        Some(self.decoder(self, "ModulePackages")?.table(package_name))
    }

    /// The main class of the module.
    pub fn module_main_class(&self) -> Option<JavaStr<'_>> {
        class_name(&mut self.decoder(self, "ModuleMainClass")?)
    }
}

fn grant<'a>(d: &mut Decoder<'a>) -> Option<PackageGrant<'a>> {
    Some(PackageGrant { package: package_name(d)?, flags: d.u16()?, to: d.read_table(module_name)? })
}

fn module_name<'a>(d: &mut Decoder<'a>) -> Option<JavaStr<'a>> {
    name(d, Tag::Module)
}

fn package_name<'a>(d: &mut Decoder<'a>) -> Option<JavaStr<'a>> {
    name(d, Tag::Package)
}

fn class_name<'a>(d: &mut Decoder<'a>) -> Option<JavaStr<'a>> {
    name(d, Tag::Class)
}

fn name<'a>(d: &mut Decoder<'a>, tag: Tag) -> Option<JavaStr<'a>> {
    let entry = d.pool.entry(d.input.u16()?);
    (entry.tag == Some(tag)).then(|| d.pool.text(entry.target()))
}
