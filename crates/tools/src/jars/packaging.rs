//! What repacking jars breaks: signatures, versioned classes and services files.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ijen_loader::{Attributes, ClassSource, Manifest};
use sha2::{Digest, Sha256, Sha384, Sha512};

const MANIFEST: &str = "META-INF/MANIFEST.MF";
const VERSIONS: &str = "META-INF/versions";
const SERVICES: &str = "META-INF/services";
/// The extensions of the file that signs a signature file. Without one, the JDK ignores the signature.
const SIGNATURE_BLOCKS: [&str; 3] = ["RSA", "DSA", "EC"];

pub(super) fn manifest_of(source: &dyn ClassSource) -> Option<Manifest> {
    Manifest::parse(&source.find_resource(MANIFEST).ok()??).ok()
}

/// A folder has neither signatures nor versions, whatever its files say.
fn is_jar(source: &dyn ClassSource) -> bool {
    source.origin().is_some_and(|origin| !is_folder(&origin))
}

pub(crate) fn is_folder(origin: &str) -> bool {
    origin.ends_with('/') || std::path::Path::new(origin).is_dir()
}

/// A signature that does not fit its jar, which makes the JDK throw a `SecurityException`.
pub struct SignatureFault {
    /// The signature file, and the block that signs it.
    files: [String; 2],
    /// What differs from what was signed.
    changed: String,
}

impl SignatureFault {
    /// What to do about it.
    pub fn help(&self) -> String {
        let [signature, block] = &self.files;
        format!("if the jar was repacked, leave out {signature} and {block}, or sign it anew; else get an intact copy")
    }
}

impl fmt::Display for SignatureFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} does not match {}", self.files[0], self.changed)
    }
}

/// The first signature of a jar whose SHA-2 digests do not match. The certificates are not checked.
pub fn signature_fault(source: &dyn ClassSource) -> Option<SignatureFault> {
    let files = if is_jar(source) { source.resource_names("META-INF") } else { Vec::new() };
    // The JDK takes a jar for unsigned if it cannot parse the block, which is a DER sequence.
    let is_block =
        |name: &String| source.find_resource(name).is_ok_and(|it| it.is_some_and(|it| it.starts_with(b"\x30")));
    files.iter().find_map(|signature| {
        let stem = signature.strip_suffix(".SF").filter(|stem| stem.matches('/').count() == 1)?;
        let block = SIGNATURE_BLOCKS.iter().map(|it| format!("{stem}.{it}")).find(is_block)?;
        let signed = Manifest::parse(&source.find_resource(signature).ok()??).ok()?;
        Some(SignatureFault { files: [signature.clone(), block], changed: first_change(source, &signed)? })
    })
}

fn first_change(source: &dyn ClassSource, signed: &Manifest) -> Option<String> {
    let bytes = source.find_resource(MANIFEST).ok()??;
    let manifest = Manifest::parse(&bytes).ok()?;
    if digest_differs(signed.main(), "Digest-Manifest", &bytes) != Some(false) {
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let mut end = 0;
        for line in lines {
            end += line.len();
            if matches!(line, b"\n" | b"\r\n") {
                break;
            }
        }
        let main_differs = digest_differs(signed.main(), "Digest-Manifest-Main-Attributes", &bytes[..end]);
        let is_lost = |(name, digests): (&str, &Attributes)| {
            digest_differs(digests, "Digest", b"").is_some() && manifest.section(name).is_none()
        };
        if main_differs == Some(true) || signed.sections().any(is_lost) {
            return Some("the manifest".to_owned());
        }
    }
    let is_changed = |name: &&str| {
        // A versioned entry stands in for the one that the digest is of.
        let content = source.find_resource(name).ok().flatten().filter(|_| !manifest.is_multi_release());
        content.zip(manifest.section(name)).and_then(|(it, digests)| digest_differs(digests, "Digest", &it))
            == Some(true)
    };
    signed.sections().map(|(name, _)| name).filter(|name| name.ends_with(".class")).find(is_changed).map(str::to_owned)
}

/// Whether the attribute `SHA-n-{suffix}` differs from the digest of `content`; `None` if there is none.
fn digest_differs(attributes: &Attributes, suffix: &str, content: &[u8]) -> Option<bool> {
    ["256", "384", "512"].into_iter().find_map(|bits| {
        let stated = attributes.get(&format!("SHA-{bits}-{suffix}"))?;
        let actual = match bits {
            "256" => BASE64_STANDARD.encode(Sha256::digest(content)),
            "384" => BASE64_STANDARD.encode(Sha384::digest(content)),
            _ => BASE64_STANDARD.encode(Sha512::digest(content)),
        };
        Some(stated.trim() != actual)
    })
}

/// The internal names of the classes that a jar has in a version for Java `release`, which is ignored because its
/// manifest lacks `Multi-Release: true`.
pub fn lost_versions(source: &dyn ClassSource, release: u16) -> Vec<String> {
    let class_of = |path: &String| {
        let (version, file) = path.strip_prefix(VERSIONS)?.strip_prefix('/')?.split_once('/')?;
        let name = file.strip_suffix(".class").filter(|name| *name != "module-info")?;
        (version.parse::<u16>().ok()? <= release).then(|| name.to_owned())
    };
    let mut names: Vec<_> = source.resource_names(VERSIONS).iter().filter_map(class_of).collect();
    if names.is_empty() || !is_jar(source) || manifest_of(source).is_some_and(|manifest| manifest.is_multi_release()) {
        return Vec::new();
    }
    names.sort();
    names.dedup();
    names
}

/// Each service that the source has a file for, with the providers that it lists. All names are in internal form.
pub fn services_files(source: &dyn ClassSource) -> Vec<(Vec<u8>, Vec<Vec<u8>>)> {
    let read = |path: String| {
        let service = path.strip_prefix(SERVICES)?.strip_prefix('/')?.replace('.', "/").into_bytes();
        let providers = source.providers(&service).ok()?;
        Some((service, providers))
    };
    source.resource_names(SERVICES).into_iter().filter_map(read).collect()
}
