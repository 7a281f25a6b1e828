//! Advice on a missing class or member. It states what the jars establish, and gives each cause that remains.

use ijen_loader::ClassSource;

use super::library::Library;
use super::pom::Artifact;
use crate::report::abbreviate;

/// The prefixes under which unrelated projects have their packages.
const SHARED_PREFIXES: [&str; 6] =
    ["org.apache", "org.apache.commons", "org.eclipse", "com.github", "io.github", "com.sun"];

/// The jars and folders of a search path, in order.
#[derive(Default)]
pub struct Libraries(Vec<Library>);

/// What a jar declares about a package that it uses and that is absent.
#[derive(Clone, PartialEq, Eq)]
pub enum Need {
    /// It needs the package, as this sentence shows.
    Required(String),
    /// It can do without.
    Optional,
    /// It does not say.
    Undeclared,
}

/// Facts about a failure, and the next step.
pub struct Advice {
    /// What the jars' own files establish.
    pub notes: Vec<String>,
    /// What to do.
    pub help: String,
}

impl Libraries {
    /// Reads the sources. `name` turns an origin into the location by which messages and the other methods know it.
    pub fn read<'a>(sources: impl Iterator<Item = &'a dyn ClassSource>, name: impl Fn(&str) -> String) -> Self {
        Self(sources.filter_map(|source| Some(Library::read(source, name(&source.origin()?)))).collect())
    }

    fn at(&self, location: &str) -> Option<&Library> {
        self.0.iter().find(|library| library.location == location)
    }

    fn lacks(&self, artifact: &Artifact) -> bool {
        self.0.iter().all(|library| library.provides(artifact).is_none())
    }

    /// The locations of those that have classes of `package`.
    pub fn holders(&self, package: &str) -> Vec<String> {
        let holders = self.0.iter().filter(|library| !package.is_empty() && library.packages.contains(package));
        holders.map(|library| library.location.clone()).collect()
    }

    /// Whether the manifest of `asker` imports `package` as optional.
    pub(crate) fn is_optional_import(&self, asker: &str, package: &str) -> bool {
        self.at(asker).is_some_and(|library| library.imports_optionally(package) == Some(true))
    }

    /// What the jar `asker` declares about `package`, which is given by its binary name.
    pub fn need(&self, asker: &str, package: &str) -> Need {
        let Some(library) = self.at(asker) else { return Need::Undeclared };
        let imports_optionally = library.imports_optionally(package);
        let absent = library.dependencies.iter().filter(|it| self.lacks(&it.artifact));
        let likeliest = absent.max_by_key(|it| (it.artifact.resemblance(package), !it.is_optional));
        match likeliest.filter(|it| it.artifact.resemblance(package) > 0) {
            Some(it) if it.is_optional => return Need::Optional,
            Some(it) => return Need::Required(required_by_pom(asker, &[it.artifact.to_string()])),
            None if imports_optionally == Some(true) => return Need::Optional,
            None => {}
        }
        // An application's manifest also lists what its libraries need.
        for other in [library].into_iter().chain(&self.0) {
            let mut absent = other.absent_entries.iter().filter(|it| it.ends_with(".jar")).filter(|entry| {
                let artifact = Artifact::of_file(entry);
                self.lacks(&artifact) && (other.location == asker || artifact.resemblance(package) > 0)
            });
            if let Some(entry) = absent.next() {
                return Need::Required(format!(
                    "the Class-Path of {} names `{entry}`, which is absent",
                    other.location
                ));
            }
        }
        if imports_optionally == Some(false) {
            return Need::Required(format!("the manifest of {asker} imports {package}, and not as optional"));
        }
        Need::Undeclared
    }

    /// A sentence on an absent dependency that any POM requires, and that is likely to have `package`.
    pub fn requirement(&self, package: &str) -> Option<String> {
        let all = self.0.iter().flat_map(|library| library.dependencies.iter().map(move |it| (library, it)));
        let likely = all.filter(|(_, it)| !it.is_optional && it.artifact.is_likely_for(package));
        let absent = likely.filter(|(_, it)| self.lacks(&it.artifact));
        let (library, dependency) = absent.max_by_key(|(_, it)| it.artifact.resemblance(package))?;
        Some(required_by_pom(&library.location, &[dependency.artifact.to_string()]))
    }

    /// A sentence on the dependencies that the POM of `asker` requires and no entry is, if there are any.
    pub fn absent_dependencies(&self, asker: &str) -> Option<String> {
        let absent = self.at(asker)?.dependencies.iter().filter(|it| !it.is_optional && self.lacks(&it.artifact));
        let names: Vec<_> = absent.map(|it| it.artifact.to_string()).collect();
        (!names.is_empty()).then(|| required_by_pom(asker, &names))
    }

    /// A sentence on the absent jars that a POM requires, and that are of the same project as `member`.
    pub fn absent_siblings(&self, member: &str) -> Option<String> {
        let group = self.at(member)?.group()?;
        self.0.iter().filter(|library| library.group() == Some(group)).find_map(|library| {
            let siblings = library.dependencies.iter().filter(|it| !it.is_optional && it.artifact.group == group);
            let absent: Vec<_> =
                siblings.filter(|it| self.lacks(&it.artifact)).map(|it| it.artifact.to_string()).collect();
            (!absent.is_empty()).then(|| required_by_pom(&library.location, &absent))
        })
    }

    /// A sentence that compares the version of `supplier` with that in the POM of `asker`, if they differ.
    pub fn version_mismatch(&self, asker: &str, supplier: &str) -> Option<String> {
        let library = self.at(supplier)?;
        self.at(asker)?.dependencies.iter().find_map(|dependency| {
            let wanted = &dependency.artifact;
            let found = library.provides(wanted)?.version.as_ref()?;
            let differs = !found.starts_with(wanted.version.as_ref()?);
            differs.then(|| format!("the POM of {asker} asks for {wanted}, and {supplier} is version {found}"))
        })
    }

    /// Advice for a class of `package` that code of `asker` needs and no entry has.
    pub fn missing_class(&self, asker: Option<&str>, package: &str) -> Advice {
        let others = || self.0.iter().filter(|library| Some(&*library.location) != asker);
        let holders = self.holders(package);
        let mut suspects: Vec<_> = holders.iter().map(String::as_str).filter(|&it| Some(it) != asker).collect();
        let user = asker.unwrap_or("the program");
        let mut related = None;
        let help = if !suspects.is_empty() {
            format!(
                "{} has its package but not this class: either that is another version than {user} needs, or a further \
                 jar is missing",
                suspects.join(" or ")
            )
        } else if !holders.is_empty() {
            format!("only {user} has its package: either a further jar is missing, or {user} is incomplete or stale")
        } else {
            let closest = others().map(|library| kinship(library, package)).max().filter(|&depth| depth > 0);
            suspects.extend(others().filter(|it| Some(kinship(it, package)) == closest).map(|it| &*it.location));
            if suspects.is_empty() {
                "add the jar or folder that has it".to_owned()
            } else {
                related = (suspects.len() > 2).then(|| format!("related packages are in {}", abbreviate(&suspects)));
                let other = if related.is_some() { "a related jar".to_owned() } else { suspects.join(" or ") };
                format!(
                    "no entry has the package {package}: either its jar is missing, or {other} is a version without it"
                )
            }
        };
        let mut notes = Vec::new();
        if let Some(asker) = asker {
            notes.extend(suspects.iter().find_map(|supplier| self.version_mismatch(asker, supplier)));
            if let Need::Required(reason) = self.need(asker, package)
                && notes.is_empty()
            {
                notes.push(reason);
            }
        }
        if notes.is_empty() {
            notes.extend(self.requirement(package));
        }
        notes.extend(related);
        Advice { notes, help }
    }

    /// What to do about `winner`, whose classes shadow those of `loser`. It is only to be removed if `loser` can
    /// take its place.
    pub fn unshadow(&self, winner: &str, loser: &str) -> String {
        let is_covered = self.at(winner).zip(self.at(loser)).is_some_and(|(winner, loser)| {
            let shared = winner.classes.intersection(&loser.classes).count();
            let is_other_version = winner.location.ends_with(".jar")
                && Artifact::of_file(&winner.location).name == Artifact::of_file(&loser.location).name;
            shared == winner.classes.len() || is_other_version && 2 * shared > winner.classes.len()
        });
        if is_covered {
            format!("remove {winner}, or put it later")
        } else {
            format!("put {loser} first, or update the copy in {winner}, which has other classes too")
        }
    }
}

fn required_by_pom(asker: &str, artifacts: &[String]) -> String {
    format!("the POM of {asker} requires {}, and no entry is known to be that", abbreviate(artifacts))
}

/// How closely the library's packages are related to `package`: by the length of the prefix that they share, if that
/// stands for one project. Having the prefix itself as a package counts for more.
fn kinship(library: &Library, package: &str) -> usize {
    let depth = |(end, _): (usize, &str)| {
        let prefix = &package[..end];
        let below = format!("{prefix}.");
        let is_project = !SHARED_PREFIXES.contains(&prefix);
        let is_own = library.packages.contains(prefix);
        let has_below = prefix.matches('.').count() >= 2 && library.packages.iter().any(|it| it.starts_with(&below));
        (is_project && (is_own || has_below)).then_some(2 * end + usize::from(is_own))
    };
    package.rmatch_indices('.').find_map(depth).unwrap_or(0)
}
