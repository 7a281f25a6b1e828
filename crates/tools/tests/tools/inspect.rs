use ijen_classfile::{ClassBuilder, Opcode};
use ijen_tools::Scope;
use ijen_tools::inspect::{self, Inspection};
use tempfile::tempdir;

use crate::support::{assert_has, class, compile, text, write};

fn of_jdk(name: &str) -> Inspection {
    inspect::run(&Scope::default(), name.as_ref()).unwrap()
}

#[test]
fn a_class_is_shown_with_its_layout_tables_and_register_code() {
    let folder = tempdir().unwrap();
    compile(folder.path(), "shapes", &["-g"]);
    let square = inspect::run(&Scope::default(), folder.path().join("shapes/Square.class").as_os_str()).unwrap();
    let linked = square.linked.as_ref().unwrap();
    let mut fields: Vec<_> = linked.instance_fields.iter().map(|it| (&*it.class, &*it.name, it.size)).collect();
    fields.sort_unstable();
    assert_eq!(fields, [("Shape", "id", 4), ("Square", "label", 4), ("Square", "side", 8)]);
    assert!(linked.instance_fields.windows(2).all(|pair| pair[0].offset + pair[0].size <= pair[1].offset));
    let shown = [
        "loader     app",
        "Shape.area()J is overridden by Square",
        "Itable for Named",
        "Named.name()Ljava/lang/String;\n",
        "getfield #",
        "mul.long r",
        "slot 0 from 0 for",
        "@Ljava/lang/Deprecated;(since = \"2\")",
        "SourceFile: Square.java",
    ];
    assert_has(&text(&square), &shown);
}

#[test]
fn each_module_has_its_loader() {
    for (name, loader, module) in [
        ("java.lang.String", "bootstrap", "java.base"),
        ("java/sql/Date", "platform", "java.sql"),
        ("com.sun.source.tree.Tree", "app", "jdk.compiler"),
        ("jdk.incubator.vector.Vector", "bootstrap", "jdk.incubator.vector"),
    ] {
        let linked = of_jdk(name).linked.unwrap();
        assert_eq!((&*linked.loader, linked.module.as_deref()), (loader, Some(module)));
    }
}

#[test]
fn hidden_fields_are_shown() {
    assert!(of_jdk("java.lang.ClassLoader").linked.unwrap().instance_fields.iter().any(|field| field.hidden));
}

#[test]
fn a_class_that_does_not_load_or_link_is_still_shown() {
    let folder = tempdir().unwrap();
    let show = |file: std::path::PathBuf| inspect::run(&Scope::default(), file.as_os_str()).map(|it| text(&it));
    let orphan =
        write(folder.path().join("Orphan.class"), ClassBuilder::new("Orphan").extends("Gone").finish().unwrap());
    assert_has(&show(orphan).unwrap(), &["does not load: java.lang.NoClassDefFoundError: Gone", "Constant pool"]);
    let bad = class(folder.path(), "Bad", "java/lang/Object", "()V", |code| _ = code.op(Opcode::Pop).bytes(&[0xff]));
    assert_has(&show(bad).unwrap(), &["does not link: java.lang.VerifyError", "0: pop", "1: <bad opcode 0xff>"]);
    assert_has(
        &show(write(folder.path().join("Text.class"), "no class at all")).unwrap_err().to_string(),
        &["Text.class", "magic"],
    );
}
