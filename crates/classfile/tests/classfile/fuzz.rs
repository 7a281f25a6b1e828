//! No input panics the parser or an accessor.

use std::hint::black_box;

use ijen_classfile::*;

use crate::jdk::SAMPLES;
use crate::mutants::mutants;
use crate::parse;

fn parse_trusted(bytes: &[u8]) -> Result<ClassFile, ParseError> {
    ClassFile::parse(bytes.to_vec().into(), &ParseOptions { trusted: true, ..ParseOptions::default() })
}

/// Drains a table. In a checked class it has the length that it declares.
fn drain<T>(table: Table<'_, T>, checked: bool) {
    let declared = table.len();
    assert!(table.count() == declared || !checked);
}

fn read_common(file: &ClassFile, owner: &impl HasAttributes, checked: bool) {
    drain(file.attributes(owner), checked);
    black_box((file.signature(owner), file.annotations(owner).ok(), file.annotation_names(owner).count()));
    for Attribute { data, .. } in file.attributes(owner) {
        black_box((
            TypeAnnotation::decode_all(&file.pool, data).ok(),
            Annotation::decode_parameters(&file.pool, data).ok(),
        ));
    }
}

fn read_everything(file: &ClassFile, checked: bool) {
    black_box((
        file.pool.iter().count(),
        file.name().to_string(),
        file.source_file(),
        file.enclosing_method(),
        file.module(),
    ));
    read_common(file, file, checked);
    drain(file.inner_classes(), checked);
    drain(file.nest_members(), checked);
    file.bootstrap_methods().for_each(|method| drain(method.arguments, true));
    file.record_components().into_iter().flatten().for_each(|component| read_common(file, &component, checked));
    for field in &file.fields {
        read_common(file, field, checked);
        black_box(file.constant_value(field));
        assert!(FieldType::parse(file.pool.utf8(field.descriptor)).map(|t| t.to_string()).is_some() || !checked);
    }
    for method in &file.methods {
        read_common(file, method, checked);
        drain(file.exceptions(method), checked);
        black_box((file.method_parameters(method).map(Iterator::count), file.annotation_default(method).ok()));
        assert!(
            MethodDescriptor::parse(file.pool.utf8(method.descriptor)).map(|d| d.to_string()).is_some() || !checked
        );
        let Some(code) = file.code(method) else {
            assert!(method.flags.intersects(MethodFlags::ABSTRACT | MethodFlags::NATIVE) || !checked);
            continue;
        };
        drain(code.handlers(), checked);
        black_box((
            code.line_number(Bci(3)),
            code.local_variables().count(),
            code.stack_map_table().map(Iterator::count),
        ));
        for (_, instruction) in code.instructions().flatten() {
            instruction.for_each_target(|target| assert!(target.index() < code.bytecode.len()));
        }
    }
}

#[test]
fn mutants_are_refused_or_readable() {
    for bytes in mutants(2) {
        let trusted = parse_trusted(&bytes).inspect(|file| read_everything(file, false));
        match parse(&bytes) {
            Ok(file) => {
                read_everything(&file, true);
                let trusted = trusted.expect("trust accepts whatever checking does");
                assert_eq!((&file.fields, &file.methods), (&trusted.fields, &trusted.methods));
            }
            Err(error) => assert!(error.offset() <= bytes.len() && !error.to_string().is_empty()),
        }
    }
}

#[test]
fn every_truncation_is_refused() {
    let bytes = &SAMPLES["Sample"];
    for length in 0..bytes.len() {
        for result in [parse(&bytes[..length]), parse_trusted(&bytes[..length])] {
            assert_eq!(*result.unwrap_err().kind(), ErrorKind::Truncated, "{length} bytes");
        }
    }
}
