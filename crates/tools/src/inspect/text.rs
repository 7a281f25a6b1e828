//! An inspection as text.

use ijen_classfile::{FieldType, MethodDescriptor};

use super::{Attribute, FieldLayout, Inspection, Linked, Member, TableSlot};
use crate::Line;
use crate::report::{ERROR, NOTE, Report, STRONG, TextWriter};

impl Report for Inspection {
    fn write(&self, out: &mut TextWriter) {
        out.styled(0, STRONG, &self.class);
        let mut fact = |name: &str, value: &str| out.line(2, format_args!("{name:11}{value}"));
        fact("source", &format!("{} ({} bytes, version {})", self.source, self.size, self.version));
        if let Some(linked) = &self.linked {
            fact("loader", &linked.loader);
            fact("module", linked.module.as_deref().unwrap_or("unnamed"));
        }
        fact("flags", &self.flags.join(" "));
        if let Some(name) = &self.superclass {
            fact("extends", name);
        }
        for name in &self.interfaces {
            fact("implements", name);
        }
        if let Some(error) = &self.error {
            out.headline(ERROR, if self.linked.is_some() { "does not link" } else { "does not load" }, error);
        }
        if let Some(linked) = &self.linked {
            write_linked(out, linked);
        }
        section(out, "Constant pool", &self.constants, |out, it| {
            out.line(2, format_args!("{:>6} {:16}{}", format!("#{}", it.index), it.kind, it.value));
        });
        section(out, "Fields", &self.fields, write_member);
        section(out, "Methods", &self.methods, write_member);
        section(out, "Attributes", &self.attributes, |out, it| write_attribute(out, 2, it));
    }
}

fn section<T>(out: &mut TextWriter, title: &str, items: &[T], write: impl Fn(&mut TextWriter, &T)) {
    if !items.is_empty() {
        out.blank_line();
        out.styled(0, NOTE, title);
        for item in items.iter() {
            write(out, item);
        }
    }
}

fn write_linked(out: &mut TextWriter, linked: &Linked) {
    let write_field = |out: &mut TextWriter, it: &FieldLayout| {
        let suffix = if it.hidden { " (hidden)" } else { "" };
        out.line(2, format_args!("{:6} {:4}  {} {}.{}{suffix}", it.offset, it.size, it.r#type, it.class, it.name));
    };
    if let Some(size) = linked.instance_size {
        out.blank_line();
        out.styled(0, NOTE, format_args!("Instance layout: {size} bytes"));
        out.line(2, "offset size");
        out.line(2, "     0    8  header");
        for field in &linked.instance_fields {
            write_field(out, field);
        }
    }
    section(out, "Static fields, in the Class object", &linked.static_fields, write_field);
    section(out, "Vtable", &linked.vtable, write_slot);
    for table in &linked.itables {
        section(out, &format!("Itable for {}", table.interface), &table.slots, write_slot);
    }
}

fn write_slot(out: &mut TextWriter, slot: &TableSlot) {
    let outcome = match &slot.selected[..] {
        [] => " is abstract".to_owned(),
        [only] if *only == slot.declared_by => String::new(),
        [only] => format!(" is overridden by {only}"),
        several => format!(" has conflicting defaults in {}", several.join(", ")),
    };
    out.line(2, format_args!("{:6} {}.{}{outcome}", slot.slot, slot.declared_by, slot.method));
}

fn write_member(out: &mut TextWriter, member: &Member) {
    let name = &member.name;
    let descriptor = member.descriptor.as_str();
    let method = MethodDescriptor::parse(descriptor).map(|it| it.named(name).to_string());
    let declaration = method.or_else(|| Some(format!("{} {name}", FieldType::parse(descriptor)?)));
    let flags: String = member.flags.iter().map(|flag| format!("{flag} ")).collect();
    out.styled(2, STRONG, format_args!("{flags}{}", declaration.as_ref().unwrap_or(name)));
    out.line(4, format_args!("descriptor: {descriptor}"));
    if let Some(body) = &member.code {
        let listing = |out: &mut TextWriter, lines: &[Line]| {
            for line in lines.iter() {
                out.line(4, format_args!("{:6}: {}", line.offset, line.text));
            }
        };
        out.line(4, format_args!("Code: stack {}, locals {}", body.max_stack, body.max_locals));
        listing(out, &body.instructions);
        for handler in &body.handlers {
            out.line(6, format_args!("handler from {handler}"));
        }
        for attribute in &body.attributes {
            write_attribute(out, 6, attribute);
        }
        if !body.register_code.is_empty() {
            out.line(4, "Register code:");
            listing(out, &body.register_code);
        }
    }
    for attribute in &member.attributes {
        write_attribute(out, 4, attribute);
    }
}

fn write_attribute(out: &mut TextWriter, indent: usize, attribute: &Attribute) {
    match &attribute.entries[..] {
        [] => out.line(indent, &attribute.name),
        [only] => out.line(indent, format_args!("{}: {only}", attribute.name)),
        several => {
            out.line(indent, format_args!("{}:", attribute.name));
            for entry in several.iter() {
                out.line(indent + 2, entry);
            }
        }
    }
}
