//! The opcode table and the decoder.

use ijen_classfile::Instruction::*;
use ijen_classfile::*;

use crate::jdk;

#[test]
fn javap_sees_the_same_mnemonics_and_lengths() {
    let mut class = ClassBuilder::new("T");
    let mut expected = Vec::new();
    class.method(MethodFlags::STATIC, "m", "()V").code(|code| {
        for opcode in (0..=255).filter_map(Opcode::of) {
            expected.push((code.position(), opcode.mnemonic()));
            let here = code.here();
            match opcode {
                Opcode::Tableswitch => code.table_switch(0, &[here], here),
                Opcode::Lookupswitch => code.lookup_switch(&[(0, here)], here),
                Opcode::Newarray => code.new_array(BasicType::Int),
                Opcode::Wide => {
                    expected.last_mut().unwrap().1 = "iinc_w";
                    code.increment(300, 1)
                }
                _ => {
                    let bytes = [opcode as u8, 0, 2, 0, 0];
                    let bytes =
                        if Instruction::decode(&bytes, Bci(0)).is_ok() { bytes } else { [bytes[0], 0, 0, 0, 0] };
                    let bytes = if opcode == Opcode::Ldc { [bytes[0], 2, 0, 0, 0] } else { bytes };
                    code.bytes(&bytes[..Instruction::decode(&bytes, Bci(0)).unwrap().1.index()])
                }
            };
        }
    });
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("T.class"), class.finish().unwrap()).unwrap();
    let output = jdk::tool("javap").args(["-c", "-p"]).arg(folder.path().join("T.class")).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    let listed = listing.lines().filter_map(|line| {
        let (bci, rest) = line.trim().split_once(": ")?;
        Some((bci.parse().ok()?, rest.split(' ').next().filter(|word| word.starts_with(char::is_alphabetic))?))
    });
    assert_eq!(expected.len(), 202);
    assert_eq!(listed.collect::<Vec<_>>(), expected);
}

#[test]
fn forms_are_folded() {
    let cases: [(&[u8], Instruction<'_>); 12] = [
        (&[0x02], IntConst(-1)),
        (&[0x10, 0x80], IntConst(-128)),
        (&[0x11, 0xff, 0], IntConst(-256)),
        (&[0x13, 1, 0], Ldc(256)),
        (&[0x21], Load(Kind::Long, 3)),
        (&[0xc4, 0x19, 1, 0], Load(Kind::Reference, 256)),
        (&[0xc4, 0x38, 1, 0], Store(Kind::Float, 256)),
        (&[0xc4, 0x84, 1, 0, 0xff, 0], Increment(256, -256)),
        (&[0x92], Convert(Kind::Int, BasicType::Char)),
        (&[0x7d], Shift(Kind::Long, ShiftOp::Ushr)),
        (&[0xbc, 11], NewArray(BasicType::Long)),
        (&[0xc8, 0, 0, 0, 0], Goto(Bci(0))),
    ];
    for (bytes, instruction) in cases {
        assert_eq!(Instruction::decode(bytes, Bci(0)), Ok((instruction, Bci(bytes.len() as u16))));
    }
    assert_eq!(Instruction::decode(&[0, 0, 0xa1, 0xff, 0xff], Bci(2)), Ok((IfIntCompare(Cond::Lt, Bci(1)), Bci(5))));
}

#[test]
fn decoding_stops_at_a_fault() {
    use DecodeErrorKind::*;
    let cases: [(&[u8], DecodeErrorKind); 9] = [
        (&[0xca], BadOpcode(0xca)),
        (&[0x11, 0], Truncated),
        (&[0xc4, 0x1a, 0, 0], BadWide(0x1a)),
        (&[0xa7, 0, 3], BadTarget(3)),
        (&[0xa7, 0xff, 0xff], BadTarget(-1)),
        (&[0xbc, 3], BadArrayType(3)),
        (&[0xba, 0, 1, 0, 1], NonZeroOperand),
        (&[0xaa, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0], BadSwitch),
        (&[0xaa, 0, 0, 0, 0, 0, 0, 0, 0x80, 0, 0, 0, 0x7f, 0xff, 0xff, 0xff], Truncated),
    ];
    for (bytes, kind) in cases {
        assert_eq!(Instructions::new(bytes).collect::<Vec<_>>(), [Err(DecodeError { bci: Bci(0), kind })]);
    }
}
