//! Static fields that are read before their initializer sets them, as JVMS §5.5 step 3 allows.

use ijen_classfile::{BasicType, Instruction, Opcode};
use ijen_jdk::evidence::NullField;
use ijen_runtime::{Context, FieldRef, MethodRef};

use super::Diagnosis;
use super::descriptions::{self, Site};

/// How many reads are kept.
const MAX_READS: usize = 256;

/// A read of a static field that still had its default value.
#[derive(Clone)]
pub struct EarlyRead {
    /// The field, as `p.C.f`.
    field: String,
    holder: String,
    default: &'static str,
    site: Site,
    /// The field that the next instruction stores the value in.
    copy: Option<NullField>,
    /// The call path from the first use of the holder to the read.
    path: Vec<Site>,
}

impl EarlyRead {
    /// The read that the thread's innermost frame is about to make, if the initializer has yet to set the field.
    pub fn of(context: &Context, field: FieldRef) -> Option<Self> {
        let class = field.class();
        let offset = field.offset();
        let statics = context.mirror(class);
        let (is_unset, default) = match field.kind() {
            BasicType::Reference => (statics.get_ref(offset).is_none(), "null"),
            BasicType::Boolean => (statics.get::<u8>(offset) == 0, "false"),
            BasicType::Byte => (statics.get::<u8>(offset) == 0, "0"),
            BasicType::Char | BasicType::Short => (statics.get::<u16>(offset) == 0, "0"),
            BasicType::Int | BasicType::Float => (statics.get::<u32>(offset) == 0, "0"),
            _ => (statics.get::<u64>(offset) == 0, "0"),
        };
        let initializer =
            class.declared_method("<clinit>", "()V").filter(|_| is_unset && !descriptions::is_jdk(class))?;
        let frames = descriptions::stack(context);
        let (reader, bci) = *frames.first()?;
        let depth = frames.iter().position(|(method, _)| *method == initializer);
        // If the initializer has no frame, its supertypes are still being initialized. A read in the initializer itself
        // is taken to be intended.
        let first_store = first_store(initializer, field)?;
        if depth.is_some_and(|depth| depth == 0 || first_store < frames[depth].1) || is_only_compared(reader, bci) {
            return None;
        }
        let outermost = depth.or(frames.iter().rposition(|(method, _)| method.name() == "<clinit>")).unwrap_or(0);
        let mut path: Vec<_> = Site::user_frames(&frames[..=outermost])
            .chain(Site::user_frames(&frames[outermost + 1..]).take(1))
            .collect();
        path.reverse();
        let field = field.to_string();
        let holder = class.to_string();
        let site = Site::new(reader, bci);
        Some(Self { field, holder, default, site, copy: next_store(reader, bci), path })
    }

    pub fn add_to(self, reads: &mut Vec<Self>) {
        if reads.len() < MAX_READS && !reads.iter().any(|it| it.field == self.field && it.site == self.site) {
            reads.push(self);
        }
    }

    /// Whether this read caused a `NullPointerException` on the value of `field`, thrown from or below `site`.
    pub fn explains(&self, field: Option<&NullField>, site: Option<&Site>) -> bool {
        let is_copy = field.is_some() && field == self.copy.as_ref();
        self.default == "null" && (is_copy || site == Some(&self.site))
    }

    /// Whether the code that reads is in a folder or among an archive's own classes, and so surely the user's.
    pub fn is_in_own_code(&self) -> bool {
        let path = self.site.source.as_deref().map(descriptions::path_in);
        path.is_some_and(|path| !path.ends_with(".jar"))
    }

    pub fn diagnosis(&self, is_warning: bool) -> Diagnosis {
        let Self { field, holder, default, site, copy, path } = self;
        let read = format!("{site} read {field} before {holder}.<clinit> had assigned it");
        let headline = match copy {
            Some(NullField { static_in: Some(class), name }) => format!("{class}.{name} is {default} because {read}"),
            Some(NullField { static_in: None, name }) => format!("{name} is {default} because {read}"),
            None => format!("{read}, and got {default}"),
        };
        let path: Vec<_> = path.iter().map(Site::to_string).collect();
        let is_cycle = self.path.iter().skip(1).any(|it| it.method == "<clinit>" && it.class != *holder);
        let help = if is_cycle {
            "the value depends on which class is used first; break the cycle, or read the field later".to_owned()
        } else {
            format!("declare {field} above the code that needs it")
        };
        Diagnosis { is_warning, class: Some(holder.clone()), ..Diagnosis::new(headline) }
            .note([format!("{} -> {holder}, still in progress", path.join(" -> "))])
            .help(help)
    }
}

/// The offset of the first `putstatic` of the field.
fn first_store(method: MethodRef, field: FieldRef) -> Option<u16> {
    let class = method.class();
    let code = method.bytecode()?;
    let pool = &class.file()?.pool;
    let is_field =
        |index| pool.member(index).is_some_and(|it| it.name == field.name() && it.class_name == class.name());
    let mut instructions = code.instructions().map_while(Result::ok);
    Some(instructions.find(|(_, it)| matches!(it, Instruction::PutStatic(index) if is_field(*index)))?.0.0)
}

/// Whether the next instruction only compares the reference. Such code, like lazy initialization, expects null.
fn is_only_compared(method: MethodRef, bci: u16) -> bool {
    const GETSTATIC_LENGTH: usize = 3;
    let next = method.bytecode().and_then(|code| Opcode::of(*code.bytecode.get(usize::from(bci) + GETSTATIC_LENGTH)?));
    next.is_some_and(|next| matches!(next.mnemonic(), "ifnull" | "ifnonnull" | "if_acmpeq" | "if_acmpne"))
}

/// The field that the instruction after `bci` writes.
fn next_store(method: MethodRef, bci: u16) -> Option<NullField> {
    let class = method.class();
    let code = method.bytecode()?;
    let pool = &class.file()?.pool;
    let (_, next) = code.instructions().map_while(Result::ok).find(|(at, _)| at.0 > bci)?;
    let (Instruction::PutStatic(index) | Instruction::PutField(index)) = next else { return None };
    let field = pool.member(index)?;
    let static_in = matches!(next, Instruction::PutStatic(_)).then(|| field.class_name.dotted());
    Some(NullField { static_in, name: field.name.to_string() })
}
