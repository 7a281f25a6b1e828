//! An inspection, for people.

use ijen_classfile::{FieldType, MethodDescriptor};

use super::{Attribute, Inspection, Linked, Member, PlacedField, TableSlot};
use crate::Line;
use crate::report::{ERROR, NOTE, Page, Report, STRONG};

impl Report for Inspection {
    fn write(&self, page: &mut Page) {
        page.styled(0, STRONG, &self.class);
        let mut fact = |name: &str, value: &str| page.line(2, format_args!("{name:11}{value}"));
        fact("source", &format!("{} ({} bytes, version {})", self.source, self.size, self.version));
        if let Some(linked) = &self.linked {
            fact("loader", &linked.loader);
            fact("module", linked.module.as_deref().unwrap_or("unnamed"));
        }
        fact("flags", &self.flags.join(" "));
        self.superclass.iter().for_each(|name| fact("extends", name));
        self.interfaces.iter().for_each(|name| fact("implements", name));
        if let Some(error) = &self.error {
            page.headline(ERROR, if self.linked.is_some() { "does not link" } else { "does not load" }, error);
        }
        if let Some(linked) = &self.linked {
            write_linked(page, linked);
        }
        section(page, "Constant pool", &self.constants, |page, it| {
            page.line(2, format_args!("{:>6} {:16}{}", format!("#{}", it.index), it.kind, it.value));
        });
        section(page, "Fields", &self.fields, write_member);
        section(page, "Methods", &self.methods, write_member);
        section(page, "Attributes", &self.attributes, |page, it| write_attribute(page, 2, it));
    }
}

fn section<T>(page: &mut Page, title: &str, items: &[T], write: impl Fn(&mut Page, &T)) {
    if !items.is_empty() {
        page.gap();
        page.styled(0, NOTE, title);
        items.iter().for_each(|item| write(page, item));
    }
}

fn write_linked(page: &mut Page, linked: &Linked) {
    let write_field = |page: &mut Page, it: &PlacedField| {
        let remark = if it.hidden { " (hidden)" } else { "" };
        page.line(2, format_args!("{:6} {:4}  {} {}.{}{remark}", it.offset, it.size, it.r#type, it.class, it.name));
    };
    if let Some(size) = linked.instance_size {
        page.gap();
        page.styled(0, NOTE, format_args!("Instance layout: {size} bytes"));
        page.line(2, "offset size");
        page.line(2, "     0    8  header");
        linked.instance_fields.iter().for_each(|field| write_field(page, field));
    }
    section(page, "Static fields, in the Class object", &linked.static_fields, write_field);
    section(page, "Vtable", &linked.vtable, write_slot);
    for table in &linked.itables {
        section(page, &format!("Itable for {}", table.interface), &table.slots, write_slot);
    }
}

fn write_slot(page: &mut Page, slot: &TableSlot) {
    let outcome = match &slot.selected[..] {
        [] => " is abstract".to_owned(),
        [only] if *only == slot.declared_by => String::new(),
        [only] => format!(" is overridden by {only}"),
        several => format!(" has conflicting defaults in {}", several.join(", ")),
    };
    page.line(2, format_args!("{:6} {}.{}{outcome}", slot.slot, slot.declared_by, slot.method));
}

fn write_member(page: &mut Page, member: &Member) {
    let (name, descriptor) = (&member.name, member.descriptor.as_str());
    let method = MethodDescriptor::parse(descriptor).map(|it| it.named(name).to_string());
    let declaration = method.or_else(|| Some(format!("{} {name}", FieldType::parse(descriptor)?)));
    let flags: String = member.flags.iter().map(|flag| format!("{flag} ")).collect();
    page.styled(2, STRONG, format_args!("{flags}{}", declaration.as_ref().unwrap_or(name)));
    page.line(4, format_args!("descriptor: {descriptor}"));
    if let Some(body) = &member.code {
        let listing = |page: &mut Page, lines: &[Line]| {
            lines.iter().for_each(|line| page.line(4, format_args!("{:6}: {}", line.offset, line.text)));
        };
        page.line(4, format_args!("Code: stack {}, locals {}", body.max_stack, body.max_locals));
        listing(page, &body.instructions);
        body.handlers.iter().for_each(|handler| page.line(6, format_args!("handler from {handler}")));
        body.attributes.iter().for_each(|attribute| write_attribute(page, 6, attribute));
        if !body.register_code.is_empty() {
            page.line(4, "Register code:");
            listing(page, &body.register_code);
        }
    }
    member.attributes.iter().for_each(|attribute| write_attribute(page, 4, attribute));
}

fn write_attribute(page: &mut Page, indent: usize, attribute: &Attribute) {
    match &attribute.entries[..] {
        [] => page.line(indent, &attribute.name),
        [only] => page.line(indent, format_args!("{}: {only}", attribute.name)),
        several => {
            page.line(indent, format_args!("{}:", attribute.name));
            several.iter().for_each(|entry| page.line(indent + 2, entry));
        }
    }
}
