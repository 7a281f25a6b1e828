//! The Maven POMs that jars carry below `META-INF/maven`.

use std::fmt;

use roxmltree::{Document, Node};
use xmlparser::{ElementEnd, Token, Tokenizer};

/// The words of a group that many unrelated projects share.
const COMMON_WORDS: [&str; 9] = ["org", "com", "net", "io", "apache", "github", "eclipse", "java", "api"];

/// A jar's Maven coordinates, as far as they are known.
#[derive(Clone, Default)]
pub struct Artifact {
    pub group: String,
    pub name: String,
    pub version: Option<String>,
}

impl Artifact {
    /// Reads a file name such as `lib/guava-19.0.jar`.
    pub fn of_file(path: &str) -> Self {
        let stem = path.trim_end_matches('/').rsplit('/').next().unwrap_or(path).trim_end_matches(".jar");
        let mut dashes = stem.match_indices('-').map(|(at, _)| at);
        match dashes.find(|&at| stem[at + 1..].starts_with(|letter: char| letter.is_ascii_digit())) {
            Some(at) => Self { name: stem[..at].into(), version: Some(stem[at + 1..].into()), ..Self::default() },
            None => Self { name: stem.into(), ..Self::default() },
        }
    }

    /// How much the coordinates look like those of the jar that has `package`. Zero is not at all.
    pub fn resemblance(&self, package: &str) -> usize {
        let shared = |text| words(text).filter(|word| has_word(package, word)).count();
        2 * shared(&self.name) + shared(&self.group)
    }

    /// Whether `package` has all words of the name, or else one of the group and one that tells this artifact from the
    /// others there.
    pub fn is_likely_for(&self, package: &str) -> bool {
        let name: Vec<_> = words(&self.name).collect();
        let group: Vec<_> = words(&self.group).collect();
        let is_in_package = |word: &String| has_word(package, word);
        !name.is_empty() && name.iter().all(is_in_package)
            || group.iter().any(is_in_package) && name.iter().any(|word| !group.contains(word) && is_in_package(word))
    }
}

/// The telling words of a group or name.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(['.', '-', '_']).map(str::to_ascii_lowercase).filter(|word| !COMMON_WORDS.contains(&&**word))
}

fn has_word(package: &str, word: &str) -> bool {
    package.split('.').any(|it| it.eq_ignore_ascii_case(word))
}

impl fmt::Display for Artifact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.group, self.name)?;
        self.version.iter().try_for_each(|version| write!(f, ":{version}"))
    }
}

/// A dependency that is not just for tests.
pub struct Dependency {
    pub artifact: Artifact,
    /// Whether Maven leaves it out of the class path of a program that uses the jar.
    pub is_optional: bool,
}

/// One POM, without what it inherits from its parent.
pub struct Pom {
    pub artifact: Artifact,
    pub dependencies: Vec<Dependency>,
}

impl Pom {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if is_too_deep(&text) {
            return None;
        }
        let document = Document::parse(&text).ok()?;
        let project = document.root_element();
        let own = |name| text_of(project, name).or_else(|| text_of(child(project, "parent")?, name));
        let value = |node, name| {
            let text = text_of(node, name)?;
            let resolved = match text.strip_prefix("${").and_then(|it| it.strip_suffix('}')) {
                None => text,
                Some("project.version" | "project.parent.version") => own("version")?,
                Some("project.groupId") => own("groupId")?,
                Some(property) => text_of(child(project, "properties")?, property)?,
            };
            // A range admits many versions.
            (!resolved.contains(['$', '[', '('])).then(|| resolved.to_owned())
        };
        let mut dependencies = Vec::new();
        for node in child(project, "dependencies").iter().flat_map(Node::children) {
            let scope = text_of(node, "scope").unwrap_or("compile");
            let Some(name) = value(node, "artifactId") else { continue };
            if scope == "test" || text_of(node, "type").is_some_and(|it| it != "jar" && it != "bundle") {
                continue;
            }
            // A starter has no classes, and is left out of a fat jar.
            if name.contains("spring-boot-starter") {
                continue;
            }
            let group = value(node, "groupId").unwrap_or_default();
            dependencies.push(Dependency {
                artifact: Artifact { group, name, version: value(node, "version") },
                is_optional: text_of(node, "optional") == Some("true") || !matches!(scope, "compile" | "runtime"),
            });
        }
        let artifact = Artifact {
            group: own("groupId").unwrap_or_default().to_owned(),
            name: text_of(project, "artifactId")?.to_owned(),
            version: own("version").filter(|it| !it.contains('$')).map(str::to_owned),
        };
        Some(Self { artifact, dependencies })
    }
}

/// The parser recurses for each element, and may run on what is left of a program's stack.
fn is_too_deep(text: &str) -> bool {
    const MAX_DEPTH: i32 = 32;
    let mut depth = 0;
    Tokenizer::from(text).any(|token| {
        match token {
            Ok(Token::ElementEnd { end: ElementEnd::Open, .. }) => depth += 1,
            Ok(Token::ElementEnd { end: ElementEnd::Close(..), .. }) => depth -= 1,
            _ => {}
        }
        token.is_err() || depth > MAX_DEPTH
    })
}

fn child<'a, 'text>(node: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    node.children().find(|it| it.tag_name().name() == name)
}

fn text_of<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    Some(child(node, name)?.text()?.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_are_read_with_their_properties_and_scopes() {
        let pom = Pom::parse(
            "\u{feff}<project xmlns='urn:pom'><parent><groupId>g</groupId><version>2</version></parent>\
             <artifactId>a</artifactId><properties><b.version>7</b.version></properties><dependencies>\
             <dependency><groupId>${project.groupId}</groupId><artifactId>b</artifactId>\
             <version>${b.version}</version></dependency>\
             <dependency><groupId>h</groupId><artifactId>c</artifactId><scope>provided</scope></dependency>\
             <dependency><groupId>h</groupId><artifactId>d</artifactId><scope>test</scope></dependency>\
             <dependency><groupId>h</groupId><artifactId>spring-boot-starter-web</artifactId></dependency>\
             </dependencies></project>"
                .as_bytes(),
        )
        .unwrap();
        let listed: Vec<_> = pom.dependencies.iter().map(|it| (it.artifact.to_string(), it.is_optional)).collect();
        assert_eq!(pom.artifact.to_string(), "g:a:2");
        assert_eq!(listed, [("g:b:7".to_owned(), false), ("h:c".to_owned(), true)]);
    }

    #[test]
    fn a_deeply_nested_file_is_no_pom() {
        assert!(Pom::parse("<a>".repeat(100_000).as_bytes()).is_none());
    }

    #[test]
    fn one_shared_word_does_not_tie_a_package_to_an_artifact() {
        let artifact = Artifact { group: "org.springframework".into(), name: "spring-web".into(), version: None };
        assert!(artifact.is_likely_for("org.springframework.web.client"));
        assert!(!artifact.is_likely_for("org.springframework.jdbc"));
        assert!(!artifact.is_likely_for("liquibase.integration.spring"));
    }

    #[test]
    fn a_file_name_is_split_at_its_version() {
        let artifact = Artifact::of_file("app.jar!/lib/log4j-api-2.1-rc1.jar");
        assert_eq!((&*artifact.name, artifact.version.as_deref()), ("log4j-api", Some("2.1-rc1")));
    }
}
