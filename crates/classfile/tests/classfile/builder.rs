//! Classes from the builder.

use ijen_classfile::*;

use crate::{build, jdk, parse};

/// HotSpot's verifier checks the frames and the computed limits.
#[test]
fn hotspot_runs_a_built_class() {
    let mut class = ClassBuilder::new("Main");
    class.default_constructor().source_file("Main.java");
    class.field(FieldFlags::STATIC, "BASE", "J").constant_value(|pool| pool.long(1 << 40));
    let print = |code: &mut CodeBuilder<'_>| {
        code.get_static("java/lang/System", "out", "Ljava/io/PrintStream;").op(Opcode::Swap);
        code.invoke_virtual("java/io/PrintStream", "print", "(Ljava/lang/Object;)V");
    };
    class.method(MethodFlags::PUBLIC | MethodFlags::STATIC, "main", "([Ljava/lang/String;)V").code(|code| {
        let lookup = "Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
        let descriptor = format!("({lookup})Ljava/lang/invoke/CallSite;");
        let concat = code.pool().method("java/lang/invoke/StringConcatFactory", "makeConcat", descriptor);
        let handle = code.pool().method_handle(RefKind::InvokeStatic, concat);
        let bootstrap = code.pool().bootstrap_method(handle, &[]);
        let [next, even, skip, caught] = code.labels();
        let head = code.int(0).store(Kind::Int, 1).frame_append(&[FrameType::Integer]).here();
        code.load(Kind::Int, 1).lookup_switch(&[(0, even), (2, even)], skip);
        code.bind(even).frame_same().get_static("Main", "BASE", "J").load(Kind::Int, 1).string(" ");
        print(code.invoke_dynamic(bootstrap, "concat", "(JILjava/lang/String;)Ljava/lang/String;"));
        code.bind(skip).frame_same().increment(1, 1).load(Kind::Int, 1).table_switch(1, &[head, head], next);
        let fresh = code.bind(next).frame_chop(1).here();
        let target = code.new_object("Main").op(Opcode::Dup).label();
        code.goto(target).bind(target).frame(&[], &[FrameType::Uninitialized(fresh); 2]);
        code.invoke_special("Main", "<init>", "()V").check_cast("java/lang/Error").op(Opcode::Athrow);
        code.bind(caught)
            .frame_same_locals(FrameType::Object("java/lang/Throwable"))
            .handler(next, caught, caught, None);
        code.double(1.5).store(Kind::Double, 300).invoke_virtual("java/lang/Object", "getClass", "()Ljava/lang/Class;");
        print(code);
        code.return_kind(None);
    });
    let file = build(&mut class);
    let code = file.code(&file.methods[1]).unwrap();
    assert_eq!((code.max_stack, code.max_locals), (4, 302));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Main.class"), file.bytes()).unwrap();
    let output = jdk::output(jdk::tool("java").arg("-cp").arg(folder.path()).arg("Main"));
    assert_eq!(String::from_utf8(output).unwrap(), "10995116277760 10995116277762 class java.lang.ClassCastException");
}

#[test]
fn constants_are_interned_unless_raw() {
    let mut class = ClassBuilder::new("T");
    let pool = class.pool();
    let long = pool.long(7);
    let method = pool.method("T", "m", "()V");
    assert_eq!((pool.long(7), pool.method("T", "m", "()V")), (long, method));
    assert_ne!(pool.float(0.0), pool.float(-0.0));
    assert_ne!(pool.raw(b"\x01\0\x01m"), pool.utf8("m"));
    let file = build(&mut class);
    assert_eq!((file.pool.constant(long), file.pool.constant(long + 1)), (Some(Constant::Long(7)), None));
    assert_eq!(file.pool.member(method).unwrap().name, "m");
}

#[test]
fn what_the_format_cannot_hold_is_an_error() {
    let finish = |assemble: fn(&mut CodeBuilder<'_>)| {
        let mut class = ClassBuilder::new("T");
        class.method(MethodFlags::STATIC, "m", "()V").code(assemble);
        class.finish().unwrap_err()
    };
    let unbound = finish(|code| {
        let label = code.label();
        code.goto(label);
    });
    let too_far = finish(|code| {
        let label = code.here();
        code.bytes(&[0; 40_000]).goto(label);
    });
    assert_eq!((unbound, too_far), (BuildError::UnboundLabel, BuildError::TooLarge("the offset of a branch")));
    assert_eq!(finish(|code| _ = code.frame_same().frame_same()), BuildError::DuplicateFrame);
    assert_eq!(finish(|code| _ = code.string("é".repeat(40_000))), BuildError::TooLarge("the length of a string"));
    assert_eq!(
        finish(|code| (0..33_000).for_each(|n| _ = code.pool().long(n))),
        BuildError::TooLarge("the number of constants")
    );
}

#[test]
fn only_trust_admits_an_invalid_class() {
    let mut class = ClassBuilder::new("T");
    class.field(FieldFlags::empty(), "a.b", "I");
    let bytes = class.finish().unwrap();
    let error = parse(&bytes).unwrap_err();
    assert_eq!((error.java_error(), error.declared_name()), (JavaError::ClassFormat, Some("T")));
    assert_eq!(error.message("p/Q"), "Illegal field name \"a.b\" in class p/Q");
    assert!(ClassFile::parse(bytes.into(), &ParseOptions { trusted: true, ..ParseOptions::default() }).is_ok());
}

#[test]
fn preview_classes_need_their_own_release_and_the_option() {
    let bytes = ClassBuilder::new("T").version(61, Version::PREVIEW_MINOR).finish().unwrap();
    let accepts = |max_major, preview| {
        ClassFile::parse(bytes.clone().into(), &ParseOptions { max_major, preview, ..ParseOptions::default() }).is_ok()
    };
    assert_eq!([accepts(61, true), accepts(61, false), accepts(69, true)], [true, false, false]);
}

#[test]
fn a_long_chain_of_inner_classes_counts_unless_it_is_circular() {
    const COUNT: usize = 20_000;
    for (modulus, expected) in [(COUNT + 1, COUNT), (COUNT, 0)] {
        let mut class = ClassBuilder::new("T");
        for n in 0..COUNT {
            class.inner_class(&format!("C{n}"), Some(&format!("C{}", (n + 1) % modulus)), None, ClassFlags::empty());
        }
        assert_eq!(build(&mut class).inner_classes().count(), expected);
    }
}

#[test]
fn deep_annotations_are_refused() {
    let mut class = ClassBuilder::new("T");
    let name = class.pool().utf8("LA;").to_be_bytes();
    let data = [&[0, 1], &name[..], &[0, 1], &name, &b"[\0\x01".repeat(100_000), b"[\0\0"].concat();
    let file = build(class.attribute("RuntimeVisibleAnnotations", &data));
    assert_eq!(file.annotations(&file), Err(AnnotationError));
    assert_eq!(file.annotation_names(&file).count(), 0);
}

#[test]
fn nests_sealing_and_records_read_back() {
    let file = build(ClassBuilder::new("A").nest_member("A$B").permits("A$C").record_component("x", "I"));
    let classes = file.nest_members().chain(file.permitted_subclasses().unwrap());
    assert_eq!(classes.map(|it| file.pool.class_name(it).to_string()).collect::<Vec<_>>(), ["A$B", "A$C"]);
    assert_eq!(file.pool.utf8(file.record_components().unwrap().next().unwrap().name), "x");
}

#[test]
fn bad_text_is_found_at_every_place_among_other_constants() {
    for (length, bad) in (1..20).flat_map(|length| [0, 0x80, 0xff].map(|bad| (length, bad))) {
        for place in 0..length {
            let mut class = ClassBuilder::new("A");
            let mut text = vec![b'a'; length];
            _ = (class.pool().long(-256), class.pool().int(0), class.pool().field("A", "f", "I"));
            let trust = |class: &mut ClassBuilder| {
                let options = ParseOptions { trusted: true, ..ParseOptions::default() };
                ClassFile::parse(class.finish().unwrap().into(), &options).unwrap()
            };
            assert!(trust(&mut class).pool.has_valid_text());
            text[place] = bad;
            class.pool().utf8(&text[..]);
            assert!(!trust(&mut class).pool.has_valid_text(), "{text:?}");
        }
    }
}
