//! Input past each row of the table in `docs/limits.md`, within a cap on memory and time.

use std::fs::{self, File};
use std::path::PathBuf;

use ijen_classfile::{ClassBuilder, CodeBuilder, Kind, MethodFlags, Opcode};

use crate::support::{FOLDER, Finished, Run, capped, tool_in};

const STATIC: MethodFlags = MethodFlags::PUBLIC.union(MethodFlags::STATIC);

/// A class path of its own for one test.
struct Classes(PathBuf);

impl Classes {
    fn new(name: &str) -> Self {
        fs::create_dir(FOLDER.join(name)).unwrap();
        Self(FOLDER.join(name))
    }

    /// Classes are of version 49, which needs no stack maps.
    fn add(&self, name: &str, fill: impl FnOnce(&mut ClassBuilder)) -> &Self {
        let mut class = ClassBuilder::new(name);
        fill(class.version(49, 0));
        fs::write(self.0.join(format!("{name}.class")), class.finish().unwrap()).unwrap();
        self
    }

    /// Adds the class `Main`, with this code and then a return.
    fn main(&self, body: impl FnOnce(&mut CodeBuilder<'_>)) -> &Self {
        self.add("Main", |class| add_main(class, body))
    }

    fn run(&self, line: &str) -> Finished {
        capped(1000, line).current_dir(&self.0).finish()
    }

    #[track_caller]
    fn refuses(&self, line: &str, message: &str) {
        capped(1000, line).current_dir(&self.0).fails_with(message);
    }
}

fn add_main(class: &mut ClassBuilder, body: impl FnOnce(&mut CodeBuilder<'_>)) {
    class.method(STATIC, "main", "([Ljava/lang/String;)V").code(|code| {
        body(code);
        code.op(Opcode::Return);
    });
}

fn load(code: &mut CodeBuilder<'_>, class: &str) {
    code.ldc(|pool| pool.class(class)).op(Opcode::Pop);
}

#[test]
fn the_inflated_size_of_an_entry() {
    let classes = Classes::new("inflated");
    let huge = classes.0.join("Main.class");
    File::create(&huge).unwrap().set_len((256 << 20) + 1).unwrap();
    tool_in(&classes.0, "jar -cf bomb.jar Main.class");
    fs::remove_file(huge).unwrap();
    classes.refuses("-Xbootclasspath/a:bomb.jar Main", "256 MiB");
    let verified = classes.run("verify bomb.jar");
    assert!(verified.status != Some(0) && format!("{verified:?}").contains("256 MiB"), "{verified:#?}");
}

#[test]
fn the_size_of_an_argument_file() {
    capped(1000, "@/dev/zero").fails_with("over the limit of 64 MB");
}

#[test]
fn the_depth_of_a_hierarchy() {
    let classes = Classes::new("deep");
    let name = |number: usize| format!("C{number}");
    classes.add("C0", |_| ());
    for number in 1..10_000 {
        classes.add(&name(number), |class| _ = class.extends(&*name(number - 1)));
    }
    classes.main(|code| {
        for number in 0..=2048 {
            load(code, &name(number));
        }
    });
    classes.refuses("-Xbootclasspath/a:. Main", "LinkageError: class C2048 has a chain of more than 2048 supertypes");
    classes.refuses("C9999", "StackOverflowError");
}

#[test]
fn the_length_of_a_dispatch_table() {
    let classes = Classes::new("wide");
    let name = |number: usize| format!("C{number}");
    for number in 0..17 {
        classes.add(&name(number), |class| {
            number.checked_sub(1).map(|parent| class.extends(&*name(parent)));
            for it in 0..65_000 {
                class.method(MethodFlags::NATIVE, &*format!("m{it}"), "()V");
            }
        });
    }
    classes.main(|code| load(code, "C16")).refuses("Main", "LinkageError: class C16 has more than 1048576 methods");
}

#[test]
fn the_nesting_of_annotations() {
    let classes = Classes::new("nested");
    classes.add("Main", |class| {
        let [kind, element] = ["Ljava/lang/Deprecated;", "since"].map(|text| class.pool().utf8(text).to_be_bytes());
        let level = [&kind[..], &[0, 1], &element, b"@"].concat();
        class.attribute("RuntimeVisibleAnnotations", &[&[0, 1][..], &level.repeat(200_000), &kind, &[0, 0]].concat());
        add_main(class, |code| {
            code.ldc(|pool| pool.class("Main"));
            code.invoke_virtual("java/lang/Class", "getAnnotations", "()[Ljava/lang/annotation/Annotation;");
        });
    });
    classes.refuses("Main", "StackOverflowError");
    let inspected = classes.run("inspect Main.class");
    assert!(inspected.stdout.contains("nested more than 64 deep"), "{inspected:#?}");
}

#[test]
fn the_work_to_verify() {
    let blocks = |code: &mut CodeBuilder<'_>| {
        code.int(0).store(Kind::Int, u16::MAX - 1);
        for _ in 0..20_000 {
            code.op_u16(Opcode::Goto, 3);
        }
    };
    Classes::new("verified").main(blocks).refuses("Main", "too complex");
}

#[test]
fn the_operands_of_a_method() {
    let pushes = |code: &mut CodeBuilder<'_>| _ = code.int(0).ops(&[Opcode::Dup; 65_000]);
    Classes::new("operands").main(pushes).refuses("Main", "more than 65000 variables and operands");
}

/// Each subroutine calls the next one twice, with a variable of another type, so there is no end of copies to make.
#[test]
fn the_work_to_translate() {
    let subroutines = |code: &mut CodeBuilder<'_>| {
        let levels: [_; 40] = code.labels();
        code.branch(Opcode::Jsr, levels[0]).op(Opcode::Return);
        for (variable, pair) in (1..).zip(levels.windows(2)) {
            code.bind(pair[0]).store(Kind::Reference, variable);
            code.int(0).store(Kind::Int, 100 + variable).branch(Opcode::Jsr, pair[1]);
            code.op(Opcode::AconstNull).store(Kind::Reference, 100 + variable);
            code.branch(Opcode::Jsr, pair[1]).ret(variable);
        }
        code.bind(levels[39]).store(Kind::Reference, 0).ret(0);
    };
    Classes::new("translated").main(subroutines).refuses("Main", "VerifyError");
}

#[test]
fn a_large_switch_in_a_subroutine_is_within_the_limit() {
    let calls = |code: &mut CodeBuilder<'_>| {
        let [subroutine, case, default] = code.labels();
        for _ in 0..3000 {
            code.branch(Opcode::Jsr, subroutine);
        }
        code.op(Opcode::Return).bind(subroutine).store(Kind::Reference, 0);
        code.int(0).table_switch(0, &[case; 10_000], default).bind(case).op(Opcode::Nop).bind(default).ret(0);
    };
    let run = Classes::new("switches").main(calls).run("Main");
    assert_eq!(run.status, Some(0), "{run:#?}");
}

#[test]
fn the_length_of_a_method_that_is_compiled() {
    let classes = Classes::new("compiled");
    classes.add("Main", |class| {
        for (name, length) in [("short", 100), ("long", 45_000)] {
            class.method(STATIC, name, "(I)I").code(|code| {
                code.increment(0, 1).load(Kind::Int, 0);
                for _ in 0..length {
                    code.op(Opcode::Ineg);
                }
                code.op(Opcode::Ireturn);
            });
        }
        add_main(class, |code| {
            let again = code.int(0).store(Kind::Int, 1).here();
            code.load(Kind::Int, 1).invoke_static("Main", "short", "(I)I").invoke_static("Main", "long", "(I)I");
            code.op(Opcode::Dup).store(Kind::Int, 1).int(2000 * 2).branch(Opcode::IfIcmpne, again);
        });
    });
    let run = classes.run("-Xbatch -XX:JitThreshold=1000 -XX:+PrintCompilation Main");
    let printed = format!("{}{}", run.stdout, run.stderr);
    assert!(
        run.status == Some(0) && printed.contains("Main::short") && printed.contains("not compiled: Main::long"),
        "{printed}"
    );
}
