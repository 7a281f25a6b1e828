//! The opcode table. The enum, the mnemonics and the decoder all expand from it.

use std::fmt;

use super::decode::{Decoded, Operands};
use super::{BinaryOp::*, Cond::*, DecodeErrorKind, Instruction, Instruction::*, Kind::*, NanResult::*, ShiftOp::*};
use crate::BasicType;

macro_rules! opcodes {
    ($operands:ident; $($byte:literal $mnemonic:literal $variant:ident => $instruction:expr;)*) => {
        /// The first byte of an instruction (JVMS §6.5). It displays as its mnemonic.
        #[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`")] $variant = $byte,)*
        }

        impl Opcode {
            /// The opcode that a byte stands for.
            #[inline]
            pub const fn of(byte: u8) -> Option<Self> {
                match byte {
                    $($byte => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The name in the JVMS, such as `aload_0`.
            pub const fn mnemonic(self) -> &'static str {
                match self {
                    $(Self::$variant => $mnemonic,)*
                }
            }
        }

        impl<'a> Operands<'a> {
            #[inline]
            pub(super) fn instruction(&mut self) -> Decoded<Instruction<'a>> {
                let $operands = self;
                Ok(match $operands.u8()? {
                    $($byte => $instruction,)*
                    byte => return Err(DecodeErrorKind::BadOpcode(byte)),
                })
            }
        }
    };
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.mnemonic())
    }
}

opcodes! { o;
    0x00 "nop"             Nop             => Nop;
    0x01 "aconst_null"     AconstNull      => NullConst;
    0x02 "iconst_m1"       IconstM1        => IntConst(-1);
    0x03 "iconst_0"        Iconst0         => IntConst(0);
    0x04 "iconst_1"        Iconst1         => IntConst(1);
    0x05 "iconst_2"        Iconst2         => IntConst(2);
    0x06 "iconst_3"        Iconst3         => IntConst(3);
    0x07 "iconst_4"        Iconst4         => IntConst(4);
    0x08 "iconst_5"        Iconst5         => IntConst(5);
    0x09 "lconst_0"        Lconst0         => LongConst(0);
    0x0a "lconst_1"        Lconst1         => LongConst(1);
    0x0b "fconst_0"        Fconst0         => FloatConst(0.0);
    0x0c "fconst_1"        Fconst1         => FloatConst(1.0);
    0x0d "fconst_2"        Fconst2         => FloatConst(2.0);
    0x0e "dconst_0"        Dconst0         => DoubleConst(0.0);
    0x0f "dconst_1"        Dconst1         => DoubleConst(1.0);
    0x10 "bipush"          Bipush          => IntConst(o.u8()?.cast_signed().into());
    0x11 "sipush"          Sipush          => IntConst(o.u16()?.cast_signed().into());
    0x12 "ldc"             Ldc             => Ldc(o.u8()?.into());
    0x13 "ldc_w"           LdcW            => Ldc(o.u16()?);
    0x14 "ldc2_w"          Ldc2W           => Ldc2(o.u16()?);
    0x15 "iload"           Iload           => Load(Int, o.u8()?.into());
    0x16 "lload"           Lload           => Load(Long, o.u8()?.into());
    0x17 "fload"           Fload           => Load(Float, o.u8()?.into());
    0x18 "dload"           Dload           => Load(Double, o.u8()?.into());
    0x19 "aload"           Aload           => Load(Reference, o.u8()?.into());
    0x1a "iload_0"         Iload0          => Load(Int, 0);
    0x1b "iload_1"         Iload1          => Load(Int, 1);
    0x1c "iload_2"         Iload2          => Load(Int, 2);
    0x1d "iload_3"         Iload3          => Load(Int, 3);
    0x1e "lload_0"         Lload0          => Load(Long, 0);
    0x1f "lload_1"         Lload1          => Load(Long, 1);
    0x20 "lload_2"         Lload2          => Load(Long, 2);
    0x21 "lload_3"         Lload3          => Load(Long, 3);
    0x22 "fload_0"         Fload0          => Load(Float, 0);
    0x23 "fload_1"         Fload1          => Load(Float, 1);
    0x24 "fload_2"         Fload2          => Load(Float, 2);
    0x25 "fload_3"         Fload3          => Load(Float, 3);
    0x26 "dload_0"         Dload0          => Load(Double, 0);
    0x27 "dload_1"         Dload1          => Load(Double, 1);
    0x28 "dload_2"         Dload2          => Load(Double, 2);
    0x29 "dload_3"         Dload3          => Load(Double, 3);
    0x2a "aload_0"         Aload0          => Load(Reference, 0);
    0x2b "aload_1"         Aload1          => Load(Reference, 1);
    0x2c "aload_2"         Aload2          => Load(Reference, 2);
    0x2d "aload_3"         Aload3          => Load(Reference, 3);
    0x2e "iaload"          Iaload          => ArrayLoad(BasicType::Int);
    0x2f "laload"          Laload          => ArrayLoad(BasicType::Long);
    0x30 "faload"          Faload          => ArrayLoad(BasicType::Float);
    0x31 "daload"          Daload          => ArrayLoad(BasicType::Double);
    0x32 "aaload"          Aaload          => ArrayLoad(BasicType::Reference);
    0x33 "baload"          Baload          => ArrayLoad(BasicType::Byte);
    0x34 "caload"          Caload          => ArrayLoad(BasicType::Char);
    0x35 "saload"          Saload          => ArrayLoad(BasicType::Short);
    0x36 "istore"          Istore          => Store(Int, o.u8()?.into());
    0x37 "lstore"          Lstore          => Store(Long, o.u8()?.into());
    0x38 "fstore"          Fstore          => Store(Float, o.u8()?.into());
    0x39 "dstore"          Dstore          => Store(Double, o.u8()?.into());
    0x3a "astore"          Astore          => Store(Reference, o.u8()?.into());
    0x3b "istore_0"        Istore0         => Store(Int, 0);
    0x3c "istore_1"        Istore1         => Store(Int, 1);
    0x3d "istore_2"        Istore2         => Store(Int, 2);
    0x3e "istore_3"        Istore3         => Store(Int, 3);
    0x3f "lstore_0"        Lstore0         => Store(Long, 0);
    0x40 "lstore_1"        Lstore1         => Store(Long, 1);
    0x41 "lstore_2"        Lstore2         => Store(Long, 2);
    0x42 "lstore_3"        Lstore3         => Store(Long, 3);
    0x43 "fstore_0"        Fstore0         => Store(Float, 0);
    0x44 "fstore_1"        Fstore1         => Store(Float, 1);
    0x45 "fstore_2"        Fstore2         => Store(Float, 2);
    0x46 "fstore_3"        Fstore3         => Store(Float, 3);
    0x47 "dstore_0"        Dstore0         => Store(Double, 0);
    0x48 "dstore_1"        Dstore1         => Store(Double, 1);
    0x49 "dstore_2"        Dstore2         => Store(Double, 2);
    0x4a "dstore_3"        Dstore3         => Store(Double, 3);
    0x4b "astore_0"        Astore0         => Store(Reference, 0);
    0x4c "astore_1"        Astore1         => Store(Reference, 1);
    0x4d "astore_2"        Astore2         => Store(Reference, 2);
    0x4e "astore_3"        Astore3         => Store(Reference, 3);
    0x4f "iastore"         Iastore         => ArrayStore(BasicType::Int);
    0x50 "lastore"         Lastore         => ArrayStore(BasicType::Long);
    0x51 "fastore"         Fastore         => ArrayStore(BasicType::Float);
    0x52 "dastore"         Dastore         => ArrayStore(BasicType::Double);
    0x53 "aastore"         Aastore         => ArrayStore(BasicType::Reference);
    0x54 "bastore"         Bastore         => ArrayStore(BasicType::Byte);
    0x55 "castore"         Castore         => ArrayStore(BasicType::Char);
    0x56 "sastore"         Sastore         => ArrayStore(BasicType::Short);
    0x57 "pop"             Pop             => Pop;
    0x58 "pop2"            Pop2            => Pop2;
    0x59 "dup"             Dup             => Dup;
    0x5a "dup_x1"          DupX1           => DupX1;
    0x5b "dup_x2"          DupX2           => DupX2;
    0x5c "dup2"            Dup2            => Dup2;
    0x5d "dup2_x1"         Dup2X1          => Dup2X1;
    0x5e "dup2_x2"         Dup2X2          => Dup2X2;
    0x5f "swap"            Swap            => Swap;
    0x60 "iadd"            Iadd            => Binary(Int, Add);
    0x61 "ladd"            Ladd            => Binary(Long, Add);
    0x62 "fadd"            Fadd            => Binary(Float, Add);
    0x63 "dadd"            Dadd            => Binary(Double, Add);
    0x64 "isub"            Isub            => Binary(Int, Sub);
    0x65 "lsub"            Lsub            => Binary(Long, Sub);
    0x66 "fsub"            Fsub            => Binary(Float, Sub);
    0x67 "dsub"            Dsub            => Binary(Double, Sub);
    0x68 "imul"            Imul            => Binary(Int, Mul);
    0x69 "lmul"            Lmul            => Binary(Long, Mul);
    0x6a "fmul"            Fmul            => Binary(Float, Mul);
    0x6b "dmul"            Dmul            => Binary(Double, Mul);
    0x6c "idiv"            Idiv            => Binary(Int, Div);
    0x6d "ldiv"            Ldiv            => Binary(Long, Div);
    0x6e "fdiv"            Fdiv            => Binary(Float, Div);
    0x6f "ddiv"            Ddiv            => Binary(Double, Div);
    0x70 "irem"            Irem            => Binary(Int, Rem);
    0x71 "lrem"            Lrem            => Binary(Long, Rem);
    0x72 "frem"            Frem            => Binary(Float, Rem);
    0x73 "drem"            Drem            => Binary(Double, Rem);
    0x74 "ineg"            Ineg            => Negate(Int);
    0x75 "lneg"            Lneg            => Negate(Long);
    0x76 "fneg"            Fneg            => Negate(Float);
    0x77 "dneg"            Dneg            => Negate(Double);
    0x78 "ishl"            Ishl            => Shift(Int, Shl);
    0x79 "lshl"            Lshl            => Shift(Long, Shl);
    0x7a "ishr"            Ishr            => Shift(Int, Shr);
    0x7b "lshr"            Lshr            => Shift(Long, Shr);
    0x7c "iushr"           Iushr           => Shift(Int, Ushr);
    0x7d "lushr"           Lushr           => Shift(Long, Ushr);
    0x7e "iand"            Iand            => Binary(Int, And);
    0x7f "land"            Land            => Binary(Long, And);
    0x80 "ior"             Ior             => Binary(Int, Or);
    0x81 "lor"             Lor             => Binary(Long, Or);
    0x82 "ixor"            Ixor            => Binary(Int, Xor);
    0x83 "lxor"            Lxor            => Binary(Long, Xor);
    0x84 "iinc"            Iinc            => Increment(o.u8()?.into(), o.u8()?.cast_signed().into());
    0x85 "i2l"             I2l             => Convert(Int, BasicType::Long);
    0x86 "i2f"             I2f             => Convert(Int, BasicType::Float);
    0x87 "i2d"             I2d             => Convert(Int, BasicType::Double);
    0x88 "l2i"             L2i             => Convert(Long, BasicType::Int);
    0x89 "l2f"             L2f             => Convert(Long, BasicType::Float);
    0x8a "l2d"             L2d             => Convert(Long, BasicType::Double);
    0x8b "f2i"             F2i             => Convert(Float, BasicType::Int);
    0x8c "f2l"             F2l             => Convert(Float, BasicType::Long);
    0x8d "f2d"             F2d             => Convert(Float, BasicType::Double);
    0x8e "d2i"             D2i             => Convert(Double, BasicType::Int);
    0x8f "d2l"             D2l             => Convert(Double, BasicType::Long);
    0x90 "d2f"             D2f             => Convert(Double, BasicType::Float);
    0x91 "i2b"             I2b             => Convert(Int, BasicType::Byte);
    0x92 "i2c"             I2c             => Convert(Int, BasicType::Char);
    0x93 "i2s"             I2s             => Convert(Int, BasicType::Short);
    0x94 "lcmp"            Lcmp            => LongCompare;
    0x95 "fcmpl"           Fcmpl           => FloatCompare(Float, Less);
    0x96 "fcmpg"           Fcmpg           => FloatCompare(Float, Greater);
    0x97 "dcmpl"           Dcmpl           => FloatCompare(Double, Less);
    0x98 "dcmpg"           Dcmpg           => FloatCompare(Double, Greater);
    0x99 "ifeq"            Ifeq            => If(Eq, o.short_target()?);
    0x9a "ifne"            Ifne            => If(Ne, o.short_target()?);
    0x9b "iflt"            Iflt            => If(Lt, o.short_target()?);
    0x9c "ifge"            Ifge            => If(Ge, o.short_target()?);
    0x9d "ifgt"            Ifgt            => If(Gt, o.short_target()?);
    0x9e "ifle"            Ifle            => If(Le, o.short_target()?);
    0x9f "if_icmpeq"       IfIcmpeq        => IfIntCompare(Eq, o.short_target()?);
    0xa0 "if_icmpne"       IfIcmpne        => IfIntCompare(Ne, o.short_target()?);
    0xa1 "if_icmplt"       IfIcmplt        => IfIntCompare(Lt, o.short_target()?);
    0xa2 "if_icmpge"       IfIcmpge        => IfIntCompare(Ge, o.short_target()?);
    0xa3 "if_icmpgt"       IfIcmpgt        => IfIntCompare(Gt, o.short_target()?);
    0xa4 "if_icmple"       IfIcmple        => IfIntCompare(Le, o.short_target()?);
    0xa5 "if_acmpeq"       IfAcmpeq        => IfRefCompare(Eq, o.short_target()?);
    0xa6 "if_acmpne"       IfAcmpne        => IfRefCompare(Ne, o.short_target()?);
    0xa7 "goto"            Goto            => Goto(o.short_target()?);
    0xa8 "jsr"             Jsr             => Jsr(o.short_target()?);
    0xa9 "ret"             Ret             => Ret(o.u8()?.into());
    0xaa "tableswitch"     Tableswitch     => TableSwitch(o.table_switch()?);
    0xab "lookupswitch"    Lookupswitch    => LookupSwitch(o.lookup_switch()?);
    0xac "ireturn"         Ireturn         => Return(Some(Int));
    0xad "lreturn"         Lreturn         => Return(Some(Long));
    0xae "freturn"         Freturn         => Return(Some(Float));
    0xaf "dreturn"         Dreturn         => Return(Some(Double));
    0xb0 "areturn"         Areturn         => Return(Some(Reference));
    0xb1 "return"          Return          => Return(None);
    0xb2 "getstatic"       Getstatic       => GetStatic(o.u16()?);
    0xb3 "putstatic"       Putstatic       => PutStatic(o.u16()?);
    0xb4 "getfield"        Getfield        => GetField(o.u16()?);
    0xb5 "putfield"        Putfield        => PutField(o.u16()?);
    0xb6 "invokevirtual"   Invokevirtual   => InvokeVirtual(o.u16()?);
    0xb7 "invokespecial"   Invokespecial   => InvokeSpecial(o.u16()?);
    0xb8 "invokestatic"    Invokestatic    => InvokeStatic(o.u16()?);
    0xb9 "invokeinterface" Invokeinterface => (InvokeInterface(o.u16()?, o.u8()?), o.zeros(1)?).0;
    0xba "invokedynamic"   Invokedynamic   => (InvokeDynamic(o.u16()?), o.zeros(2)?).0;
    0xbb "new"             New             => New(o.u16()?);
    0xbc "newarray"        Newarray        => NewArray(o.array_type()?);
    0xbd "anewarray"       Anewarray       => NewRefArray(o.u16()?);
    0xbe "arraylength"     Arraylength     => ArrayLength;
    0xbf "athrow"          Athrow          => Throw;
    0xc0 "checkcast"       Checkcast       => CheckCast(o.u16()?);
    0xc1 "instanceof"      Instanceof      => InstanceOf(o.u16()?);
    0xc2 "monitorenter"    Monitorenter    => MonitorEnter;
    0xc3 "monitorexit"     Monitorexit     => MonitorExit;
    0xc4 "wide"            Wide            => o.wide()?;
    0xc5 "multianewarray"  Multianewarray  => NewMultiArray(o.u16()?, o.u8()?);
    0xc6 "ifnull"          Ifnull          => IfNull(o.short_target()?);
    0xc7 "ifnonnull"       Ifnonnull       => IfNonNull(o.short_target()?);
    0xc8 "goto_w"          GotoW           => Goto(o.wide_target()?);
    0xc9 "jsr_w"           JsrW            => Jsr(o.wide_target()?);
}
