use std::io::Write;

use ijen_loader::Provenance;
use rawzip::ZipArchiveWriter;

use crate::support::write;

fn jar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for &(name, content) in entries {
        let (mut entry, config) = archive.new_file(name).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(content).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

#[test]
fn only_the_bytes_that_a_source_holds_are_stored() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().display();
    let inner = jar(&[("p/A.class", b"stored")]);
    write(folder.path().join("with space/p/A.class"), "stored");
    write(folder.path().join("a.jar"), &inner);
    write(folder.path().join("boot.jar"), jar(&[("lib/a.jar", &inner), ("classes/p/B.class", b"outer")]));
    let provenance = Provenance::default();
    for source in [
        format!("file:{root}/with%20space/"),
        format!("{root}/a.jar"),
        format!("file://{root}/a.jar"),
        format!("jar:file:{root}/boot.jar!/lib/a.jar!/"),
        format!("jar:nested:{root}/boot.jar/!lib/a.jar!/"),
    ] {
        assert!(provenance.is_stored(&source, b"p/A", b"stored"), "{source}");
        assert!(!provenance.is_stored(&source, b"p/A", b"forged"), "{source}");
    }
    assert!(provenance.is_stored(&format!("jar:nested:{root}/boot.jar/!classes/!/"), b"p/B", b"outer"));
    for source in ["file:/groovy/script", "__JVM_LookupDefineClass__", "vfs:/content/a.jar"] {
        assert!(!provenance.is_stored(source, b"p/A", b"stored"), "{source}");
    }
}
