//! Seeded class files that are close to valid.

use fastrand::Rng;
use ijen_classfile::*;

use crate::jdk::SAMPLES;

/// `IJEN_MUTANTS` sets the count for a longer run.
pub fn mutants(seed: u64) -> impl Iterator<Item = Vec<u8>> {
    let count = std::env::var("IJEN_MUTANTS").map_or(8000, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    (0..count).map(move |n| if n % 2 == 0 { damaged(&mut rng) } else { generated(&mut rng) })
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn major(rng: &mut Rng) -> u16 {
    pick(rng, &[45, 47, 48, 49, 50, 51, 52, 53, 55, 60, 61, 61])
}

/// A sample with a few bytes changed.
fn damaged(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = SAMPLES.values().nth(rng.usize(..SAMPLES.len())).unwrap().clone();
    for _ in 0..pick(rng, &[1, 1, 1, 2, 3]) {
        // The last third has the members and attributes.
        let from = if rng.bool() { 0 } else { bytes.len() * 2 / 3 };
        let at = rng.usize(from..bytes.len());
        match rng.u8(..32) {
            0 => return bytes[..at].to_vec(),
            1 => drop(bytes.remove(at)),
            2 => bytes.insert(at, rng.u8(..)),
            3 => bytes[6..8].copy_from_slice(&major(rng).to_be_bytes()),
            4..8 => bytes[at] = rng.u8(..),
            8..14 => bytes[at] ^= 1 << rng.u8(..8),
            14..18 => bytes[at] = pick(rng, b"\0./;[<>()LVJ"),
            // Most likely the low byte of an index, count or length.
            _ => {
                let at = (at.max(1)..bytes.len()).find(|&at| bytes[at - 1] == 0 && bytes[at] != 0).unwrap_or(at);
                bytes[at] = if rng.bool() { rng.u8(..48) } else { bytes[at].wrapping_add(pick(rng, &[1, 2, 255])) };
            }
        }
    }
    bytes
}

const ODD_NAMES: &[&str] = &[
    "", "<init>", "<clinit>", "<a>", "a>", "a.b", "a/b", "/a", "a/", "a//b", "a;", "[I", "[", "1a", "a1", "a-b", "/",
    "a/1",
];

/// Each odd name in each role, under the rules before and after version 49.
pub fn oddly_named() -> impl Iterator<Item = Vec<u8>> {
    let roles: [fn(&mut PoolBuilder, &str) -> u16; 5] = [
        |pool, name| pool.class(name),
        |pool, name| pool.class(format!("[L{name};")),
        |pool, name| pool.field("T", name, "I"),
        |pool, name| pool.method("T", name, "()V"),
        |pool, name| pool.method("T", "m", format!("(L{name};)V")),
    ];
    let cases = ODD_NAMES.iter().flat_map(move |name| roles.map(|role| (name, role)));
    cases.flat_map(|(name, role)| {
        [48, 49].map(|major| {
            let mut class = ClassBuilder::new("T");
            role(class.version(major, 0).pool(), name);
            class.finish().unwrap()
        })
    })
}

fn name(rng: &mut Rng) -> Vec<u8> {
    match rng.u8(..6) {
        0 | 1 => pick(rng, ODD_NAMES).into(),
        2 => mutf8::encode_str(pick(rng, &["é", "a\0", "\0", "a\u{1}", "€", "a×", "𝒜", "a😀", "a\u{300}"])).into(),
        3 if rng.u8(..4) == 0 => pick(rng, &[&b"\xc1\xa1"[..], b"\xe0\x81\xa1", b"a\xc0\xaf", b"\xed\xa0\x80"]).into(),
        _ => pick(rng, &["a", "b"]).into(),
    }
}

fn field_type(rng: &mut Rng) -> Vec<u8> {
    let dimensions = pick(rng, &[0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 255, 256]);
    let element = match rng.u8(..8) {
        0 | 1 => [b"L", &name(rng)[..], b";"].concat(),
        2 => pick(rng, &["", "V", "L", "La", "II", "X", "()V"]).into(),
        _ => pick(rng, &["I", "Z", "J", "D", "F", "Ljava/lang/String;"]).into(),
    };
    [vec![b'['; dimensions], element].concat()
}

fn method_type(rng: &mut Rng) -> Vec<u8> {
    match rng.u8(..8) {
        0 => pick(rng, &["", "(", "()", "(V)V", "()VV", "I", "()[V"]).into(),
        1 => format!("({}{})V", "J".repeat(127), "I".repeat(rng.usize(..3))).into(),
        2 | 3 => [b"(", &field_type(rng)[..], b")V"].concat(),
        4 => [b"()", &field_type(rng)[..]].concat(),
        _ => b"()V".into(),
    }
}

fn flags(rng: &mut Rng) -> u16 {
    (0..rng.u8(..4)).fold(pick(rng, &[0, 1, 0x19, 0x401, 0x601]), |bits, _| bits ^ 1 << rng.u8(..16))
}

fn constant(rng: &mut Rng, pool: &mut PoolBuilder) -> u16 {
    let name = name(rng);
    let descriptor = if rng.bool() { field_type(rng) } else { method_type(rng) };
    match rng.u8(..14) {
        0 => pool.class(name),
        1 => pool.class(descriptor),
        2 => pool.name_and_type(name, descriptor),
        3 => pool.field("T", name, descriptor),
        4 => pool.method("T", name, descriptor),
        5 => pool.interface_method("T", name, descriptor),
        6 => pool.method_type(descriptor),
        7 => pool.dynamic(0, name, descriptor),
        8 => pool.invoke_dynamic(0, name, descriptor),
        9 => pool.long(1),
        10 => pool.int(1),
        11 => pool.string(name),
        _ => {
            let name = pick(rng, &["m", "<init>", "<clinit>"]);
            let member =
                if rng.bool() { pool.method("T", name, "()V") } else { pool.interface_method("T", name, "()V") };
            pool.method_handle(RefKind::of(rng.u8(4..=9)).unwrap(), member)
        }
    }
}

/// One to three standard attributes, which need not belong where they are put.
fn attributes(rng: &mut Rng, pool: &mut PoolBuilder) -> Vec<(&'static str, Vec<u8>)> {
    let text = pool.utf8("x");
    let int = pool.utf8("I");
    let [a, b, c] = ["A", "B", "C"].map(|name| pool.class(name));
    let signature = pool.utf8("Signature");
    let mut nested = || [pick(rng, &[a, b, c]), pick(rng, &[0, a, b, c]), text, pick(rng, &[0, 0, 1])];
    let inner_classes = [&[3][..], &nested(), &nested(), &nested()].concat();
    let choices: &[(&str, &[u16])] = &[
        ("Code", &[0, 1, 0, 2, 0xb1, 0, 0]),
        ("ConstantValue", &[a]),
        ("Exceptions", &[1, a]),
        ("Signature", &[text]),
        ("SourceFile", &[text]),
        ("SourceDebugExtension", &[0xffff]),
        ("Synthetic", &[]),
        ("Deprecated", &[]),
        ("InnerClasses", &inner_classes),
        ("EnclosingMethod", &[a, 0]),
        ("NestHost", &[a]),
        ("NestMembers", &[1, a]),
        ("PermittedSubclasses", &[1, a]),
        ("PermittedSubclasses", &[0]),
        ("Record", &[1, text, int, 1, signature, 0, 2, text]),
        ("BootstrapMethods", &[0]),
        ("MethodParameters", &[]),
        ("AnnotationDefault", &[]),
        ("RuntimeVisibleAnnotations", &[0]),
        ("RuntimeInvisibleAnnotations", &[0]),
        ("RuntimeVisibleTypeAnnotations", &[0]),
        ("RuntimeInvisibleTypeAnnotations", &[0]),
        ("RuntimeVisibleParameterAnnotations", &[0]),
        ("RuntimeInvisibleParameterAnnotations", &[0]),
        ("StackMapTable", &[]),
        ("LineNumberTable", &[1, 0, 1]),
        ("LocalVariableTable", &[1, 0, 1, text, int, 0]),
        ("LocalVariableTypeTable", &[1, 0, 1, text, int, 0]),
        ("LocalVariableTypeTable", &[1, 0, 0, text, int, 0]),
    ];
    // Neighbours in the list are the ones that interact.
    let first = rng.usize(..choices.len());
    let count = rng.u8(1..=3);
    let attribute = |_| {
        let (name, words) = choices[(first + pick(rng, &[0, 0, 1, 2])) % choices.len()];
        let mut data: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        if rng.u8(..5) == 0 || name == "MethodParameters" {
            data.push(0);
        }
        (name, data)
    };
    (0..count).map(attribute).collect()
}

/// A small class of any version with one unusual part.
fn generated(rng: &mut Rng) -> Vec<u8> {
    let is_interface = rng.u8(..3) == 0;
    let mut class = if is_interface { ClassBuilder::interface("T") } else { ClassBuilder::new("T") };
    class.version(major(rng), 0);
    let constant_flags = FieldFlags::PUBLIC | FieldFlags::STATIC | FieldFlags::FINAL;
    let static_flags = MethodFlags::PUBLIC | MethodFlags::STATIC;
    let method = |class: &mut ClassBuilder, flags: MethodFlags, name: &[u8], descriptor: &[u8]| {
        let mut method = class.method(flags, name, descriptor);
        if !flags.intersects(MethodFlags::ABSTRACT | MethodFlags::NATIVE) {
            method.code(|code| _ = code.op(Opcode::Return));
        }
    };
    match rng.u8(..16) {
        0 => _ = class.flags(ClassFlags::from_bits_retain(flags(rng))),
        1 => _ = class.inner_class("I", None, None, ClassFlags::from_bits_retain(flags(rng))),
        2 => _ = class.field(FieldFlags::from_bits_retain(flags(rng)), "f", "I"),
        3 | 4 => {
            let flags = MethodFlags::from_bits_retain(flags(rng));
            method(&mut class, flags, pick(rng, &["m", "m", "<init>", "<clinit>"]).as_bytes(), b"()V");
        }
        5 => (0..2).for_each(|_| _ = class.field(constant_flags, name(rng), field_type(rng))),
        6 => _ = class.field(constant_flags, "f", field_type(rng)).constant_value(|pool| constant(rng, pool)),
        7 => {
            for _ in 0..2 {
                method(&mut class, pick(rng, &[static_flags, MethodFlags::PUBLIC]), &name(rng), &method_type(rng));
            }
        }
        8..=10 => {
            let argument = constant(rng, class.pool());
            if rng.bool() {
                let target = class.pool().method("T", "link", "()V");
                let handle = class.pool().method_handle(RefKind::InvokeStatic, target);
                class.pool().bootstrap_method(handle, &[argument][..rng.usize(..2)]);
            }
        }
        11 => {
            match rng.u8(..4) {
                0 => class.version(pick(rng, &[44, 45, 55, 56, 61, 62, 69, 70]), pick(rng, &[0, 3, 0xffff])),
                1 => class.extends(pick(rng, &["[I", "java/lang/Number"])),
                2 => class.no_superclass(),
                _ => class.implements("java/lang/Cloneable").implements(pick(rng, &["[I", "java/lang/Cloneable"])),
            };
        }
        owner => {
            let attributes = attributes(rng, class.pool()).into_iter();
            let body = |code: &mut CodeBuilder<'_>| _ = code.op(Opcode::Return).max_locals(1);
            match owner {
                12 => _ = attributes.fold(&mut class, |class, (name, data)| class.attribute(name, &data)),
                13 => {
                    _ = attributes
                        .fold(&mut class.field(constant_flags, "f", "I"), |f, (name, data)| f.attribute(name, &data))
                }
                14 => {
                    _ = attributes.fold(class.method(static_flags, "m", "()V").code(body), |m, (name, data)| {
                        m.attribute(name, &data)
                    })
                }
                _ => {
                    _ = class
                        .method(static_flags, "m", "()V")
                        .code(|code| body(attributes.fold(code, |c, (name, data)| c.attribute(name, &data))))
                }
            }
        }
    }
    class.finish().unwrap()
}
