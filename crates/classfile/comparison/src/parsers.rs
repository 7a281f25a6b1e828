//! The same two jobs for each parser. The results must agree.

use std::hint::black_box;

use bytes::Bytes;

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    /// Parse, and sum the lengths of the names of the fields and methods.
    Members,
    /// Parse, and decode and count the instructions.
    Instructions,
}

/// `None` if it refuses the class, or cannot do the job.
type Parser = fn(&Bytes, Job) -> Option<usize>;

pub const PARSERS: [(&str, Parser); 8] = [
    ("ijen, `trusted`", ijen::<true, false>),
    ("ijen, `trusted`, then `has_valid_text`", ijen::<true, true>),
    ("noak 0.7.0", noak),
    ("jvm-class 0.1.0", jvm_class),
    ("ijen, with all format checks", ijen::<false, false>),
    ("ristretto_classfile 0.31.0", ristretto),
    ("classfile-parser 0.3.8", classfile_parser),
    ("cafebabe 0.9.0", cafebabe),
];

/// Keeps the optimizer from skipping the operands.
fn count<T, E>(instructions: impl Iterator<Item = Result<T, E>>) -> Option<usize> {
    instructions.map(|instruction| instruction.ok().map(|it| _ = black_box(&it)).map(|()| 1)).sum()
}

fn ijen<const TRUSTED: bool, const TEXT: bool>(bytes: &Bytes, job: Job) -> Option<usize> {
    use ijen_classfile::{ClassFile, ParseOptions};
    let file = ClassFile::parse(bytes.clone(), &ParseOptions { trusted: TRUSTED, ..ParseOptions::default() }).ok()?;
    if TEXT && !file.pool.has_valid_text() {
        return None;
    }
    if job == Job::Members {
        let names = file.fields.iter().map(|it| it.name).chain(file.methods.iter().map(|it| it.name));
        return Some(names.map(|name| file.pool.utf8(name).len()).sum());
    }
    file.methods.iter().filter_map(|method| file.code(method)).map(|code| count(code.instructions())).sum()
}

fn noak(bytes: &Bytes, job: Job) -> Option<usize> {
    use noak::reader::{Class, attributes::Code};
    let class = Class::new(bytes).ok()?;
    if job == Job::Members {
        let fields = class.fields().into_iter().map(|it| Some(it.ok()?.name()));
        let names = fields.chain(class.methods().into_iter().map(|it| Some(it.ok()?.name())));
        return names.map(|name| Some(class.pool().get(name?).ok()?.content.len())).sum();
    }
    let bodies = class.methods().into_iter().map(|it| it.ok()?.attributes().find_attribute::<Code>(class.pool()).ok());
    bodies.map(|code| code?.map_or(Some(0), |code| count(code.raw_instructions()))).sum()
}

fn jvm_class(bytes: &Bytes, job: Job) -> Option<usize> {
    let class = (job == Job::Members).then(|| jvm_class::Class::parse(bytes))?.ok()?;
    let fields = class.fields.iter().map(|it| it.name(&class.constant_pool));
    fields.chain(class.methods.iter().map(|it| it.name(&class.constant_pool))).map(|it| Some(it.ok()?.len())).sum()
}

fn cafebabe(bytes: &Bytes, job: Job) -> Option<usize> {
    use cafebabe::{ParseOptions, attributes::AttributeData, parse_class_with_options};
    let class = parse_class_with_options(bytes, ParseOptions::default().parse_bytecode(job != Job::Members)).ok()?;
    if job == Job::Members {
        return Some(
            class.fields.iter().map(|it| it.name.len()).chain(class.methods.iter().map(|it| it.name.len())).sum(),
        );
    }
    let attributes = class.methods.iter().flat_map(|method| &method.attributes);
    let bodies = attributes.filter_map(|it| if let AttributeData::Code(code) = &it.data { Some(code) } else { None });
    bodies.map(|code| Some(code.bytecode.as_ref()?.opcodes.len())).sum()
}

fn ristretto(bytes: &Bytes, job: Job) -> Option<usize> {
    use ristretto_classfile::{ClassFile, attributes::Attribute};
    let class = ClassFile::from_slice(bytes).ok()?;
    if job == Job::Members {
        let names = class.fields.iter().map(|it| it.name_index).chain(class.methods.iter().map(|it| it.name_index));
        return names.map(|name| Some(class.constant_pool.try_get_utf8(name).ok()?.len())).sum();
    }
    let attributes = class.methods.iter().flat_map(|method| &method.attributes);
    Some(attributes.map(|it| if let Attribute::Code { code, .. } = it { code.len() } else { 0 }).sum())
}

fn classfile_parser(bytes: &Bytes, job: Job) -> Option<usize> {
    use classfile_parser::constant_info::ConstantInfo;
    use classfile_parser::{attribute_info::code_attribute_parser, class_parser, code_attribute::code_parser};
    let (_, class) = class_parser(bytes).ok()?;
    let text = |index: u16| match &class.const_pool[usize::from(index) - 1] {
        ConstantInfo::Utf8(text) => Some(&text.utf8_string),
        _ => None,
    };
    if job == Job::Members {
        let names = class.fields.iter().map(|it| it.name_index).chain(class.methods.iter().map(|it| it.name_index));
        return names.map(|name| Some(text(name)?.len())).sum();
    }
    let attributes = class.methods.iter().flat_map(|method| &method.attributes);
    let bodies = attributes.filter(|it| text(it.attribute_name_index).is_some_and(|name| name == "Code"));
    bodies.map(|it| Some(code_parser(&code_attribute_parser(&it.info).ok()?.1.code).ok()?.1.len())).sum()
}
