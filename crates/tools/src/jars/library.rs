//! What one jar or folder holds, and what it declares that it needs.

use std::collections::BTreeSet;
use std::path::Path;

use hashbrown::HashSet;
use ijen_classfile::JavaStr;
use ijen_loader::{ClassSource, class_path_entry, package_of};

use super::packaging::manifest_of;
use super::pom::{Artifact, Dependency, Pom};

/// A jar or folder. Packages have their binary names.
pub struct Library {
    pub location: String,
    pub packages: BTreeSet<String>,
    /// The internal names of its classes.
    pub classes: HashSet<Vec<u8>>,
    /// What its POMs say that it is, and then what its file name does.
    artifacts: Vec<Artifact>,
    pub dependencies: Vec<Dependency>,
    /// The entries of its manifest's `Class-Path` that name no file.
    pub absent_entries: Vec<String>,
    /// The packages of its manifest's `Import-Package`, each with whether it is optional.
    imports: Vec<(String, bool)>,
}

impl Library {
    pub fn read(source: &dyn ClassSource, location: String) -> Self {
        let names = source.class_names().unwrap_or_default();
        let packages: BTreeSet<_> = names.iter().map(|name| package_of(name)).collect();
        let mut files = source.resource_names("META-INF/maven");
        files.retain(|path| path.ends_with("/pom.xml"));
        let poms: Vec<_> = files.iter().filter_map(|path| Pom::parse(&source.find_resource(path).ok()??)).collect();
        let artifacts = poms.iter().map(|pom| pom.artifact.clone()).chain([Artifact::of_file(&location)]).collect();
        let manifest = manifest_of(source).unwrap_or_default();
        let is_absent = |entry: &&str| !class_path_entry(Path::new(&location), entry).exists();
        Self {
            absent_entries: manifest.class_path().filter(is_absent).map(str::to_owned).collect(),
            location,
            packages: packages.into_iter().map(|package| JavaStr(package).dotted()).collect(),
            classes: names.into_iter().collect(),
            artifacts,
            dependencies: poms.into_iter().flat_map(|pom| pom.dependencies).collect(),
            imports: imports(manifest.main().get("Import-Package").unwrap_or_default()),
        }
    }

    /// The version or copy of `artifact` that this library is, or bundles.
    pub fn provides(&self, artifact: &Artifact) -> Option<&Artifact> {
        let same_group =
            |own: &Artifact| own.group.is_empty() || artifact.group.is_empty() || own.group == artifact.group;
        self.artifacts.iter().find(|own| own.name == artifact.name && same_group(own))
    }

    /// Its Maven group, unless it has no POM or bundles several.
    pub fn group(&self) -> Option<&str> {
        if let [own, _from_file] = &self.artifacts[..] { Some(&own.group) } else { None }
    }

    /// Whether the manifest imports `package` as optional; `None` if it does not import it.
    pub fn imports_optionally(&self, package: &str) -> Option<bool> {
        // Some builds leave a pattern such as `p.*` in the header.
        let covers = |name: &str| match name.strip_suffix(".*") {
            Some(root) => package.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
            None => name == package,
        };
        self.imports.iter().find(|(name, _)| covers(name)).map(|&(_, is_optional)| is_optional)
    }
}

/// Reads an OSGi header such as `a;b;version="[1,2)",c;resolution:=optional`.
fn imports(header: &str) -> Vec<(String, bool)> {
    let mut is_quoted = false;
    let clauses = header.split(|letter| {
        is_quoted ^= letter == '"';
        letter == ',' && !is_quoted
    });
    let mut all = Vec::new();
    for clause in clauses {
        let is_optional = clause.split(';').any(|part| part.contains("resolution") && part.contains("optional"));
        let packages = clause.split(';').take_while(|part| !part.contains('=') && !part.trim().is_empty());
        all.extend(packages.map(|package| (package.trim().to_owned(), is_optional)));
    }
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comma_in_a_version_range_ends_no_import() {
        let imports = super::imports(r#"a;b;version="[1,2)", c;resolution:="optional""#);
        assert_eq!(imports, [("a".into(), false), ("b".into(), false), ("c".into(), true)]);
        assert!(super::imports("").is_empty());
    }
}
