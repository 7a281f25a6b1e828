//! Modified UTF-8 and descriptors.

use ijen_classfile::*;

#[test]
fn every_code_unit_survives_encoding() {
    let encoded = mutf8::encode(0..=u16::MAX);
    assert!(mutf8::is_valid(&encoded));
    assert!(JavaStr(&encoded).utf16().eq(0..=u16::MAX));
}

#[test]
fn nul_and_supplementary_characters_differ_from_utf8() {
    let encoded = mutf8::encode_str("\0é😀");
    assert_eq!(*encoded, *b"\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80");
    assert_eq!(JavaStr(&encoded).to_string(), "\0é😀");
    assert_eq!(JavaStr(b"a\xed\xa0\xbd").to_string(), "a\u{fffd}");
}

#[test]
fn a_bad_sequence_is_found_at_any_position() {
    for bad in [&b"\0"[..], b"\x80", b"\xc3", b"\xc1\x81", b"\xe0\x80\x80", "😀".as_bytes()] {
        for (before, after) in (0..20).flat_map(|before| (0..10).map(move |after| (before, after))) {
            assert!(
                !mutf8::is_valid(&[&vec![b'a'; before], bad, &vec![b'a'; after]].concat()),
                "{bad:?} after {before}"
            );
        }
    }
}

#[test]
fn descriptors_come_apart_and_display_as_source() {
    let method = MethodDescriptor::parse("(J[[Ljava/lang/String;Z)La)b;").unwrap();
    assert_eq!(method.named("m").to_string(), "a)b m(long, java.lang.String[][], boolean)");
    assert_eq!((method.parameter_slots(), method.result_type()), (4, BasicType::Reference));
    let array = method.parameters().nth(1).unwrap();
    assert_eq!(array.dimensions(), 2);
    assert_eq!(array.component().unwrap().class_name().unwrap(), "[Ljava/lang/String;");
    assert_eq!(array.element().class_name().unwrap(), "java/lang/String");
    assert_eq!(MethodDescriptor::parse("()V").unwrap().result(), None);
}

#[test]
fn malformed_descriptors_are_refused() {
    for text in ["", "V", "[", "[V", "La", "II", "(", "()", "(V)V", "()VV", "(La)V"] {
        assert!(FieldType::parse(text).is_none() && MethodDescriptor::parse(text).is_none(), "{text}");
    }
}

#[test]
fn basic_types_know_their_sizes() {
    let facts = b"ZBCSIJFDLV".map(BasicType::of).map(|t| format!("{}{t}{}{}", t.letter() as char, t.size(), t.slots()));
    assert_eq!(
        facts.join(" "),
        "Zboolean11 Bbyte11 Cchar21 Sshort21 Iint41 Jlong82 Ffloat41 Ddouble82 Lobject41 Vvoid00"
    );
}
