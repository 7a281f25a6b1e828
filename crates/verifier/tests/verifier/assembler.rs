//! Builds a class `T` with one method from a line of text.
//!
//! Items are separated by commas. `name:` binds a label. A bare number is a raw byte. These are no instructions:
//! `static|virtual NAME DESCRIPTOR` (first), `extends CLASS`, `implements CLASS`, `limits STACK LOCALS`,
//! `frame LOCALS / STACK`, `frames BYTES`, `catch FROM TO HANDLER CLASS|any` and `variable FROM TO`.

use std::collections::HashMap;

use ijen_classfile::{ClassBuilder, CodeBuilder, FieldFlags, FrameType, Label, MethodFlags, Opcode, RefKind};

pub fn assemble(major: u16, text: &str) -> Vec<u8> {
    let mut items = text.split(',').map(|item| item.split_whitespace().collect::<Vec<_>>());
    let mut class = ClassBuilder::new("T");
    class.version(major, 0).field(FieldFlags::empty(), "f", "I");
    class.field(FieldFlags::empty(), "next", "LT;");
    let header = items.next().unwrap();
    for item in items.clone() {
        match item[..] {
            ["extends", name] => class.extends(name),
            ["implements", name] => class.implements(name),
            _ => continue,
        };
    }
    let flags = if header[0] == "static" { MethodFlags::STATIC } else { MethodFlags::PUBLIC };
    class.method(flags, header[1], header[2]).code(|code| {
        code.max_stack(6).max_locals(4);
        let mut labels = HashMap::new();
        for item in items {
            emit(code, &mut labels, &item);
        }
    });
    class.finish().unwrap()
}

fn emit<'a>(code: &mut CodeBuilder<'_>, labels: &mut HashMap<&'a str, Label>, item: &[&'a str]) {
    let mut label = |code: &mut CodeBuilder<'_>, name: &'a str| *labels.entry(name).or_insert_with(|| code.label());
    let bytes = |words: &[&str]| words.iter().map(|word| word.parse().unwrap()).collect::<Vec<u8>>();
    match *item {
        [] | ["extends" | "implements", _] => code,
        [name, ref rest @ ..] if name.ends_with(':') => {
            let bound = label(code, name.trim_end_matches(':'));
            emit(code.bind(bound), labels, rest);
            code
        }
        ["limits", stack, locals] => code.max_stack(stack.parse().unwrap()).max_locals(locals.parse().unwrap()),
        ["frames", ref raw @ ..] => code.attribute("StackMapTable", &bytes(raw)),
        ["frame", ref types @ ..] => {
            let mut parts = types.split(|&word| word == "/");
            let [locals, stack] = [(); 2].map(|()| {
                let types = parts.next().unwrap_or_default().iter().map(|&word| match word {
                    "top" => FrameType::Top,
                    "int" => FrameType::Integer,
                    "float" => FrameType::Float,
                    "long" => FrameType::Long,
                    "null" => FrameType::Null,
                    "this" => FrameType::UninitializedThis,
                    _ => word
                        .strip_prefix('@')
                        .map_or(FrameType::Object(word), |at| FrameType::Uninitialized(label(code, at))),
                });
                types.collect::<Vec<_>>()
            });
            code.frame(&locals, &stack)
        }
        ["catch", from, to, handler, class] => {
            let [from, to, handler] = [from, to, handler].map(|name| label(code, name));
            code.handler(from, to, handler, Some(class).filter(|&class| class != "any"))
        }
        ["variable", from, to] => {
            let [from, to] = [from, to].map(|name| label(code, name));
            code.local_variable(0, "x", "I", from, to)
        }
        ["ldc", "text"] => code.string("text"),
        ["ldc", "class"] => code.ldc(|pool| pool.class("T")),
        ["ldc", "long"] => code.ldc(|pool| pool.long(7)),
        ["ldc2_w", "long"] => code.long(7),
        ["ldc2_w", "int"] => code.ldc2(|pool| pool.int(7)),
        ["invokeinterface", class, name, descriptor] => code.invoke_interface(class, name, descriptor),
        ["invokedynamic", name, descriptor] => {
            let method = code.pool().method("T", "link", "()V");
            let handle = code.pool().method_handle(RefKind::InvokeStatic, method);
            let bootstrap = code.pool().bootstrap_method(handle, &[]);
            code.invoke_dynamic(bootstrap, name, descriptor)
        }
        ["tableswitch", default, ref targets @ ..] => {
            let default = label(code, default);
            let targets = targets.iter().map(|name| label(code, name)).collect::<Vec<_>>();
            code.table_switch(0, &targets, default)
        }
        ["lookupswitch", target, ref keys @ ..] => {
            let target = label(code, target);
            code.lookup_switch(&keys.iter().map(|key| (key.parse().unwrap(), target)).collect::<Vec<_>>(), target)
        }
        [first, ..] if first.parse::<u8>().is_ok() => code.bytes(&bytes(item)),
        [mnemonic, ref operands @ ..] => {
            let opcode = (0..=255).filter_map(Opcode::of).find(|it| it.mnemonic() == mnemonic).expect(mnemonic);
            let index = match *operands {
                _ if operands.iter().all(|word| word.parse::<u8>().is_ok()) => {
                    code.op(opcode).bytes(&bytes(operands));
                    return;
                }
                [target] if ["if", "goto", "jsr"].iter().any(|start| mnemonic.starts_with(start)) => {
                    let target = label(code, target);
                    code.branch(opcode, target);
                    return;
                }
                [class] => code.pool().class(class),
                ["interface", class, name, descriptor] => code.pool().interface_method(class, name, descriptor),
                [class, name, descriptor] if descriptor.starts_with('(') => code.pool().method(class, name, descriptor),
                [class, name, descriptor] => code.pool().field(class, name, descriptor),
                _ => panic!("cannot assemble {item:?}"),
            };
            code.op_u16(opcode, index)
        }
    };
}
