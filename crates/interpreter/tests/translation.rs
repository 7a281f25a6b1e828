//! Code that compilers rarely make: stack shuffles, subroutines, distant variables and the limits.

mod support;

use ijen_classfile::{BasicType, CodeBuilder, Kind, Opcode};
use ijen_runtime::{Exception, Value};
use support::{STATIC, call, class, with_classes};

fn run(body: impl FnOnce(&mut CodeBuilder<'_>), argument: i32) -> Result<Value, Exception> {
    let mut test = class("Test");
    test.method(STATIC, "run", "(I)I").code(body);
    with_classes(vec![test], 1, |t| call(t, "run", &[argument.into()]).map_err(|uncaught| uncaught.kind))
}

/// A value of the model: a number, or an array of that length, which moves at each collection.
#[derive(Clone, Copy)]
struct Modelled(Kind, i32);

/// Emits random instructions while it follows them on a model of the frame.
struct Generator<'a, 'b> {
    code: &'a mut CodeBuilder<'b>,
    random: fastrand::Rng,
    stack: Vec<Modelled>,
    /// Each takes two slots, after the argument's.
    variables: [Option<Modelled>; 4],
}

impl Generator<'_, '_> {
    /// How many values below the top `skip` fill exactly `slots`.
    fn values_in(&self, slots: usize, skip: usize) -> Option<usize> {
        let below = &self.stack[..self.stack.len().checked_sub(skip)?];
        (0..=below.len())
            .find(|count| below[below.len() - count..].iter().map(|it| it.0.slots()).sum::<usize>() == slots)
    }

    fn duplicate(&mut self) -> Option<()> {
        use Opcode::{Dup, Dup2, Dup2X1, Dup2X2, DupX1, DupX2};
        let slots = self.random.usize(1..=2);
        let under = self.random.usize(0..=2);
        let count = self.values_in(slots, 0)?;
        let at = self.stack.len() - count - self.values_in(under, count)?;
        let copies = self.stack[self.stack.len() - count..].to_vec();
        self.stack.splice(at..at, copies);
        self.code.op([[Dup, DupX1, DupX2], [Dup2, Dup2X1, Dup2X2]][slots - 1][under]);
        Some(())
    }

    fn top_as_int(&mut self) -> Option<i32> {
        let Modelled(kind, value) = self.stack.pop()?;
        self.code.op(match kind {
            Kind::Int => Opcode::Nop,
            Kind::Long => Opcode::L2i,
            Kind::Float => Opcode::F2i,
            Kind::Double => Opcode::D2i,
            Kind::Reference => Opcode::Arraylength,
        });
        Some(value)
    }

    fn step(&mut self) -> Option<()> {
        let variable = self.random.usize(0..4);
        let value = self.random.i32(0..50);
        let slot = 1 + 2 * variable as u16;
        match self.random.u8(0..10) {
            0 | 1 => {
                let kind = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference][self.random.usize(0..5)];
                match kind {
                    Kind::Int => self.code.int(value),
                    Kind::Long => self.code.long(value.into()),
                    Kind::Float => self.code.int(value).op(Opcode::I2f),
                    Kind::Double => self.code.double(value.into()),
                    Kind::Reference => self.code.int(value).new_array(BasicType::Byte),
                };
                self.stack.push(Modelled(kind, value));
            }
            2 => {
                let loaded = self.variables[variable]?;
                self.code.load(loaded.0, slot);
                self.stack.push(loaded);
            }
            3 => {
                let stored = self.stack.pop()?;
                self.code.store(stored.0, slot);
                self.variables[variable] = Some(stored);
            }
            4 => {
                self.variables[variable].as_mut().filter(|it| it.0 == Kind::Int)?.1 += 1;
                self.code.increment(slot, 1);
            }
            5 | 6 => self.duplicate()?,
            7 => {
                self.values_in(2, 0).filter(|&count| count == 2)?;
                let top = self.stack.len() - 1;
                self.stack.swap(top, top - 1);
                self.code.op(Opcode::Swap);
            }
            8 => {
                let result = self.top_as_int()? ^ value;
                self.code.int(value).op(Opcode::Ixor);
                self.stack.push(Modelled(Kind::Int, result));
            }
            _ => {
                // Two paths that meet again, with the whole stack alive and a collection on one of them.
                self.top_as_int()?;
                let join = self.code.label();
                self.code
                    .int(value)
                    .branch(Opcode::IfIcmplt, join)
                    .int(1)
                    .new_array(BasicType::Int)
                    .op(Opcode::Pop)
                    .bind(join);
            }
        }
        Some(())
    }

    /// Returns a hash of the whole frame, and gives what that must be.
    fn finish(mut self) -> i32 {
        for (variable, value) in (0..).zip(self.variables) {
            if let Some(value) = value {
                self.code.load(value.0, 1 + 2 * variable);
                self.stack.push(value);
            }
        }
        let mut hash = 0i32;
        while let Some(value) = self.top_as_int() {
            self.code.load(Kind::Int, 0).int(31).ops(&[Opcode::Imul, Opcode::Iadd]).store(Kind::Int, 0);
            hash = hash.wrapping_mul(31).wrapping_add(value);
        }
        self.code.load(Kind::Int, 0).op(Opcode::Ireturn);
        hash
    }
}

#[test]
fn random_shuffles_agree_with_a_model() {
    let mut test = class("Test");
    let mut expected = Vec::new();
    for seed in 0..400 {
        test.method(STATIC, format!("run{seed}").as_str(), "(I)I").code(|code| {
            let mut generator =
                Generator { code, random: fastrand::Rng::with_seed(seed), stack: Vec::new(), variables: [None; 4] };
            for _ in 0..60 {
                generator.step();
            }
            expected.push(generator.finish());
        });
    }
    with_classes(vec![test], 1, |t| {
        for (seed, hash) in expected.into_iter().enumerate() {
            assert_eq!(call(t, &format!("run{seed}"), &[0.into()]), Ok(hash.into()), "seed {seed}");
        }
    });
}

/// JVMS §4.10.2.5: a variable that a subroutine leaves alone has each caller's own type.
#[test]
fn a_subroutine_keeps_each_callers_references() {
    let body = |code: &mut CodeBuilder<'_>| {
        let [subroutine, inner] = code.labels();
        code.int(0x7fff_fff0).store(Kind::Int, 1).branch(Opcode::Jsr, subroutine);
        code.load(Kind::Int, 1).store(Kind::Int, 4);
        code.int(7).new_array(BasicType::Int).store(Kind::Reference, 1).branch(Opcode::Jsr, subroutine);
        code.load(Kind::Reference, 1).op(Opcode::Arraylength).load(Kind::Int, 4).load(Kind::Int, 0).ops(&[
            Opcode::Iadd,
            Opcode::Iadd,
            Opcode::Ireturn,
        ]);
        code.bind(subroutine).store(Kind::Reference, 2).branch(Opcode::Jsr, inner).ret(2);
        code.bind(inner)
            .store(Kind::Reference, 3)
            .int(9)
            .new_array(BasicType::Int)
            .op(Opcode::Pop)
            .increment(0, 1)
            .ret(3);
    };
    assert_eq!(run(body, 0), Ok(0x7fff_fff9.into()));
}

#[test]
fn the_last_variable_works() {
    let body = |code: &mut CodeBuilder<'_>| {
        code.load(Kind::Int, 0)
            .store(Kind::Int, 65534)
            .increment(65534, -300)
            .load(Kind::Int, 65534)
            .op(Opcode::Ireturn);
    };
    assert_eq!(run(body, 342), Ok(42.into()));
}

/// Each level calls the next twice, with `before_second` in between. The last counts its calls in the argument.
fn nested_subroutines<const N: usize>(code: &mut CodeBuilder<'_>, before_second: fn(&mut CodeBuilder<'_>, u16)) {
    let levels: [_; N] = code.labels();
    code.branch(Opcode::Jsr, levels[0]).load(Kind::Int, 0).op(Opcode::Ireturn);
    for (level, variable) in (0..N).zip(1..) {
        code.bind(levels[level]).store(Kind::Reference, variable);
        if let Some(&next) = levels.get(level + 1) {
            code.int(-1).store(Kind::Int, 100 + variable).branch(Opcode::Jsr, next);
            before_second(code, 100 + variable);
            code.branch(Opcode::Jsr, next);
        } else {
            code.increment(0, 1);
        }
        code.ret(variable);
    }
}

#[test]
fn subroutines_that_double_at_each_level_share_their_copies() {
    assert_eq!(run(|code| nested_subroutines::<20>(code, |_, _| {}), 0), Ok((1 << 19).into()));
}

#[test]
fn subroutines_whose_callers_all_differ_are_refused() {
    let store_null = |code: &mut CodeBuilder<'_>, variable| {
        code.op(Opcode::AconstNull).store(Kind::Reference, variable);
    };
    assert_eq!(run(|code| nested_subroutines::<40>(code, store_null), 0), Err(Exception::VerifyError));
}

/// The subroutine collects, while its callers keep in turn an array, an `int` and a `long` in one variable.
#[test]
fn a_large_subroutine_with_many_callers_keeps_their_variables() {
    let body = |code: &mut CodeBuilder<'_>| {
        let [subroutine, even, odd, default] = code.labels();
        for _ in 0..100 {
            code.int(7).new_array(BasicType::Int).store(Kind::Reference, 1).branch(Opcode::Jsr, subroutine);
            code.load(Kind::Reference, 1).op(Opcode::Arraylength).store(Kind::Int, 1).branch(Opcode::Jsr, subroutine);
            code.load(Kind::Int, 1).op(Opcode::I2l).store(Kind::Long, 1).branch(Opcode::Jsr, subroutine);
            code.load(Kind::Long, 1).op(Opcode::L2i).load(Kind::Int, 0).op(Opcode::Iadd).store(Kind::Int, 0);
        }
        code.load(Kind::Int, 0).op(Opcode::Ireturn).bind(subroutine).store(Kind::Reference, 3);
        code.int(9).new_array(BasicType::Int).op(Opcode::Arraylength);
        code.table_switch(0, &[even, odd].repeat(3000), default);
        code.bind(even).increment(0, 1000).bind(odd).increment(0, 1).bind(default).ret(3);
    };
    assert_eq!(run(body, 0), Ok(1000.into()));
}

#[test]
fn endless_recursion_overflows_only_the_java_stack() {
    let body = |code: &mut CodeBuilder<'_>| {
        _ = code.load(Kind::Int, 0).invoke_static("Test", "run", "(I)I").op(Opcode::Ireturn)
    };
    assert_eq!(run(body, 0), Err(Exception::StackOverflowError));
}
