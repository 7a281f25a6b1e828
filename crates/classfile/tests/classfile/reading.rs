//! What the accessors find in classes from javac.

use ijen_classfile::*;

use crate::jdk::SAMPLES;
use crate::parse;

fn sample(name: &str) -> ClassFile {
    parse(&SAMPLES[name]).unwrap()
}

fn names(file: &ClassFile, classes: Table<'_, CpIndex<Class>>) -> Vec<String> {
    classes.map(|class| file.pool.class_name(class).to_string()).collect()
}

fn run(file: &ClassFile) -> &MethodInfo {
    file.find_method("run", "(ILjava/util/List;)J").unwrap()
}

#[test]
fn header_and_constants() {
    fn shareable(_: &(impl Send + Sync)) {}
    let file = sample("Sample");
    shareable(&file);
    assert_eq!(file.version, Version { major: 61, minor: 0 });
    assert_eq!(
        [file.name(), file.super_name().unwrap(), file.source_file().unwrap()],
        ["demo/Sample", "java/lang/Object", "Sample.java"]
    );
    assert_eq!(file.interface_names().collect::<Vec<_>>(), ["java/lang/Cloneable", "java/io/Serializable"]);
    let text = mutf8::encode_str("a\0b😀");
    let values: Vec<_> = file.fields.iter().filter_map(|field| file.constant_value(field)).collect();
    use Constant::*;
    assert_eq!(values, [Integer(100_000), Long(1 << 40), Float(1.5), Double(2.5), String(JavaStr(&text))]);
}

#[test]
fn methods() {
    let file = sample("Sample");
    let method = run(&file);
    assert_eq!(names(&file, file.exceptions(method)), ["java/io/IOException"]);
    assert_eq!(file.signature(method).unwrap(), "<U:Ljava/lang/Object;>(ILjava/util/List<TU;>;)J");
    assert!(file.is_deprecated(method) && !file.is_deprecated(&file));
    let parameters = file.method_parameters(method).unwrap().map(|p| (p.name.unwrap(), p.flags));
    assert!(parameters.eq([("key".into(), 0x10), ("list".into(), 0)]));

    let code = file.code(method).unwrap();
    let handler = code.handlers().next().unwrap();
    assert_eq!(file.pool.class_name(handler.catch_type.unwrap()), "java/lang/IllegalStateException");
    assert_eq!([Bci(0), Bci(1), handler.handler].map(|bci| code.line_number(bci).unwrap()), [19, 19, 25]);
    let total = code.local_variables().find(|variable| variable.name == "total").unwrap();
    assert_eq!((total.slot, total.descriptor), (3, "J".into()));
    assert!(code.local_variable_types().any(|variable| variable.descriptor == "Ljava/util/List<TU;>;"));
    let frames: Vec<_> = code.stack_map_table().unwrap().map(Result::unwrap).collect();
    assert!(matches!(&frames[0].kind, FrameKind::Append(locals) if locals.clone().eq([VerificationType::Long])));
    let caught = frames.iter().find(|frame| frame.bci == handler.handler).unwrap();
    assert!(
        matches!(caught.kind, FrameKind::SameLocals(VerificationType::Object(class)) if Some(class) == handler.catch_type)
    );
}

#[test]
fn call_sites() {
    let file = sample("Sample");
    let sites = file.code(run(&file)).unwrap().instructions().filter_map(|decoded| {
        let Instruction::InvokeDynamic(index) = decoded.unwrap().1 else { return None };
        let Constant::InvokeDynamic(site) = file.pool.constant(index)? else { return None };
        let bootstrap = file.bootstrap_method(site.bootstrap)?;
        let Constant::MethodHandle { kind: RefKind::InvokeStatic, member } = file.pool.constant(bootstrap.handle)?
        else {
            return None;
        };
        Some((file.pool.member(member)?.name, bootstrap.arguments.count()))
    });
    assert!(sites.eq([("metafactory".into(), 3), ("makeConcatWithConstants".into(), 1)]));
}

#[test]
fn nesting_records_and_sealing() {
    let outer = sample("Sample");
    let anonymous = sample("Sample$1");
    let shape = sample("Sample$Shape");
    let pair = sample("Sample$Pair");
    assert_eq!(outer.nest_members().count(), 7);
    let color = outer.inner_classes().find(|inner| inner.name == Some("Color".into())).unwrap();
    assert_eq!(
        (color.outer, color.flags),
        (Some(outer.this_class), ClassFlags::STATIC | ClassFlags::FINAL | ClassFlags::ENUM)
    );
    assert_eq!(anonymous.pool.class_name(anonymous.nest_host().unwrap()), "demo/Sample");
    assert_eq!(anonymous.enclosing_method().unwrap().method.unwrap().0, "run");
    assert_eq!(names(&shape, shape.permitted_subclasses().unwrap()), ["demo/Sample$Shape$Square"]);
    assert!(outer.permitted_subclasses().is_none() && outer.record_components().is_none());
    let components = pair.record_components().unwrap().map(|c| (pair.pool.utf8(c.name), pair.signature(&c)));
    assert!(components.eq([("first".into(), Some("TA;".into())), ("second".into(), None)]));
}

#[test]
fn annotations() {
    let file = sample("Sample");
    assert_eq!(file.annotation_names(run(&file)).collect::<Vec<_>>(), ["Ldemo/Sample$Note;", "Ljava/lang/Deprecated;"]);
    let values: Vec<_> =
        file.annotations(&file).unwrap().remove(0).elements.into_iter().map(|(_, value)| value).collect();
    let field = ElementValue::Enum { descriptor: "Ljava/lang/annotation/ElementType;".into(), name: "FIELD".into() };
    let nested = ElementValue::Annotation(Annotation { descriptor: "Ljava/lang/Deprecated;".into(), elements: vec![] });
    let text = ElementValue::String("größe".into());
    let class = ElementValue::Class("[I".into());
    assert_eq!(values, [ElementValue::Int(7), text, ElementValue::Array(vec![field]), nested, class]);

    let data = file.attribute(run(&file), "RuntimeVisibleParameterAnnotations").unwrap();
    assert!(Annotation::decode_parameters(&file.pool, data).unwrap().iter().map(Vec::len).eq([1, 0]));
    let data = file.attribute(file.find_field("items", "Ljava/util/List;").unwrap(), "RuntimeVisibleTypeAnnotations");
    let on_type = TypeAnnotation::decode_all(&file.pool, data.unwrap()).unwrap().remove(0);
    assert_eq!((on_type.target_type, on_type.path), (0x13, &[[3, 0]][..]));
    let note = sample("Sample$Note");
    assert_eq!(note.annotation_default(&note.methods[0]), Ok(Some(ElementValue::Int(3))));
}

#[test]
fn modules() {
    let read = |name: &str| ClassFile::parse_module(SAMPLES[name].clone().into(), &ParseOptions::default());
    assert_eq!(parse(&SAMPLES["module-info"]).unwrap_err().java_error(), JavaError::NoClassDefFound);
    assert_eq!(*read("Sample").unwrap_err().kind(), ErrorKind::NotModule);
    let file = read("module-info").unwrap();
    let mut module = file.module().unwrap();
    assert_eq!(module.name, "demo.app");
    let requires = module.requires.skip(1).map(|r| (r.module, r.is_transitive(), r.is_static()));
    assert!(requires.eq([("java.logging".into(), true, false), ("java.sql".into(), false, true)]));
    assert_eq!(module.exports.next().unwrap().to.collect::<Vec<_>>(), ["java.logging"]);
    assert_eq!(module.opens.next().unwrap().package, "demo");
    assert_eq!(module.uses.collect::<Vec<_>>(), ["java/lang/Runnable"]);
    assert_eq!(module.provides.next().unwrap().with.collect::<Vec<_>>(), ["demo/Sample"]);
}

#[test]
fn an_attribute_newer_than_the_file_is_ignored() {
    let host = |major| crate::build(ClassBuilder::new("T").version(major, 0).nest_host("H")).nest_host().is_some();
    assert_eq!([host(54), host(55)], [false, true]);
}
