//! Calls every accessor of a class file. The coverage-guided fuzzer uses it too.

use std::hint::black_box;

use ijen_classfile::*;

pub fn parse_trusted(bytes: &[u8]) -> Result<ClassFile, ParseError> {
    ClassFile::parse(bytes.to_vec().into(), &ParseOptions { trusted: true, ..ParseOptions::default() })
}

/// Drains a table. In a checked class it has the length that it declares.
fn drain<T>(table: Table<'_, T>, checked: bool) {
    let declared = table.len();
    assert!(table.count() == declared || !checked);
}

fn read_common(file: &ClassFile, owner: &impl HasAttributes, checked: bool) {
    drain(file.attributes(owner), checked);
    black_box((file.has_synthetic_attribute(owner), file.is_deprecated(owner)));
    black_box((file.signature(owner), file.annotations(owner).ok(), file.annotation_names(owner).count()));
    for Attribute { data, .. } in file.attributes(owner) {
        black_box((
            TypeAnnotation::decode_all(&file.pool, data).ok(),
            Annotation::decode_parameters(&file.pool, data).ok(),
        ));
    }
}

fn read_constant(constant: Constant<'_>) {
    if let Constant::Utf8(text) = constant {
        black_box((text.utf16().count(), text.dotted()));
        black_box(FieldType::parse(text).map(|it| (it.element(), it.component(), it.class_name(), it.to_string())));
        black_box(MethodDescriptor::parse(text).map(|it| (it.parameters().count(), it.to_string())));
    }
}

fn read_module(file: &ClassFile) {
    black_box((file.module_packages().map(Iterator::count), file.module_main_class()));
    let Some(module) = file.module() else { return };
    black_box((module.requires.count(), module.uses.count()));
    black_box(module.exports.chain(module.opens).flat_map(|grant| grant.to).count());
    black_box(module.provides.flat_map(|provides| provides.with).count());
}

pub fn read_everything(file: &ClassFile, checked: bool) {
    black_box((
        file.pool.iter().count(),
        file.name().to_string(),
        file.source_file(),
        file.enclosing_method(),
        file.source_debug_extension(),
        file.nest_host(),
        file.super_name(),
        file.interface_names().count(),
        file.permitted_subclasses().map(Iterator::count),
    ));
    for (_, constant) in file.pool.iter() {
        read_constant(constant);
    }
    read_module(file);
    read_common(file, file, checked);
    drain(file.inner_classes(), checked);
    drain(file.nest_members(), checked);
    for method in file.bootstrap_methods() {
        drain(method.arguments, checked);
    }
    for component in file.record_components().into_iter().flatten() {
        read_common(file, &component, checked);
    }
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
        black_box((code.line_number(Bci(3)), code.local_variables().count(), code.local_variable_types().count()));
        for frame in code.stack_map_table().into_iter().flatten().flatten() {
            match frame.kind {
                FrameKind::Append(locals) => drain(locals, true),
                FrameKind::Full { locals, stack } => [locals, stack].into_iter().for_each(|types| drain(types, true)),
                _ => {}
            }
        }
        for (_, instruction) in code.instructions().flatten() {
            instruction.for_each_target(|target| assert!(target.index() < code.bytecode.len()));
        }
    }
}

/// Parses `bytes` with checks and on trust, and reads whatever is accepted.
pub fn refuse_or_read(bytes: &[u8]) {
    let trusted = parse_trusted(bytes).inspect(|file| read_everything(file, false));
    match ClassFile::parse(bytes.to_vec().into(), &ParseOptions::default()) {
        Ok(file) => {
            read_everything(&file, true);
            let trusted = trusted.expect("trust accepts whatever checking does");
            assert_eq!((&file.fields, &file.methods), (&trusted.fields, &trusted.methods));
        }
        Err(error) => assert!(error.offset() <= bytes.len() && !error.to_string().is_empty()),
    }
}
