//! Checking the `Code` attribute, apart from the instructions and frames, which are the verifier's (JVMS §4.7.3).

use super::attributes::{Owner, Seen};
use super::{Parser, Result, first_duplicate};
use crate::ErrorKind::*;
use crate::attribute::StandardAttribute;

/// What identifies a local variable: its start, length, name and slot.
type Variable = [u16; 4];

/// The entries of the current method's variable tables. The buffers serve every method.
#[derive(Default)]
pub(super) struct Variables {
    declared: Vec<Variable>,
    generic: Vec<Variable>,
}

impl Parser<'_> {
    pub(super) fn check_code(&mut self, length: u32, arguments: u16) -> Result {
        let start = self.offset();
        let [_, max_locals] = self.words()?;
        let code_length = self.u32()?;
        ensure!(self, arguments <= max_locals, TooFewLocals);
        ensure!(self, (1..=0xffff).contains(&code_length), BadCodeLength { length: code_length });
        self.skip(code_length)?;
        let code_length = code_length as u16;

        let count = self.u16()?;
        for [start, end, handler, class] in self.rows(count)? {
            ensure!(self, start < end && end <= code_length, BadHandler { what: "range" });
            ensure!(self, handler < code_length, BadHandler { what: "handler" });
            ensure!(self, class == 0 || self.is_class(class), BadCatchType);
        }

        let mut seen = Seen::new(Owner::Code);
        for _ in 0..self.u16()? {
            match self.attribute_header(Owner::Code)? {
                (Some(StandardAttribute::LineNumberTable), length) => self.check_lines(length, code_length)?,
                (
                    Some(table @ (StandardAttribute::LocalVariableTable | StandardAttribute::LocalVariableTypeTable)),
                    length,
                ) => {
                    self.check_variable_table(table, length, code_length, max_locals)?;
                }
                (Some(StandardAttribute::StackMapTable), length) => {
                    self.at_most_once(StandardAttribute::StackMapTable, &mut seen)?;
                    self.skip(length)?;
                }
                (_, length) => self.skip(length)?,
            }
        }
        ensure!(self, self.offset() - start == length, WrongContentLength { what: "Code segment" });
        Ok(())
    }

    /// Checks a `LineNumberTable` (JVMS §4.7.12).
    fn check_lines(&mut self, length: u32, code_length: u16) -> Result {
        let count = self.u16()?;
        ensure!(self, length == 2 + 4 * u32::from(count), WrongContentLength { what: "LineNumberTable attribute" });
        ensure!(self, self.rows(count)?.all(|[start, _]| start < code_length), BadLineStart);
        Ok(())
    }

    /// Checks a `LocalVariableTable` or `LocalVariableTypeTable` (JVMS §4.7.13, §4.7.14).
    fn check_variable_table(
        &mut self,
        attribute: StandardAttribute,
        length: u32,
        code_length: u16,
        max_locals: u16,
    ) -> Result {
        let table = attribute.name();
        let count = self.u16()?;
        ensure!(self, length == 2 + 10 * u32::from(count), WrongContentLength { what: table });
        for [start, length, name, descriptor, slot] in self.rows(count)? {
            ensure!(self, start < code_length, BadVariable { what: "start_pc", value: start, table });
            ensure!(self, length <= code_length - start, BadVariable { what: "length", value: length, table });
            self.utf8(name, || BadVariableIndex { what: "Name", index: name, table })?;
            self.utf8(descriptor, || BadVariableIndex { what: "Signature", index: descriptor, table })?;
            self.check_field_name(name)?;
            let mut last_slot = slot;
            if attribute == StandardAttribute::LocalVariableTable {
                self.check_field_descriptor(name, descriptor)?;
                last_slot = slot.saturating_add(matches!(self.pool.text(descriptor).0, b"J" | b"D").into());
                self.variables.declared.push([start, length, name, slot]);
            } else {
                self.variables.generic.push([start, length, name, slot]);
            }
            ensure!(self, last_slot < max_locals, BadVariable { what: "index", value: slot, table });
        }
        Ok(())
    }

    /// Compares the entries of a method's variable tables with each other, and forgets them.
    #[inline]
    pub(super) fn check_variables(&mut self) -> Result {
        if self.major >= 49 && !self.variables.declared.is_empty() {
            self.check_distinct(StandardAttribute::LocalVariableTable, &self.variables.declared)?;
            if !self.variables.generic.is_empty() {
                self.variables.declared.sort_unstable();
                let Variables { declared, generic } = &self.variables;
                let matched = generic.iter().take_while(|variable| declared.binary_search(variable).is_ok()).count();
                self.check_distinct(StandardAttribute::LocalVariableTypeTable, &generic[..matched])?;
                if let Some(&[_, _, name, _]) = generic.get(matched) {
                    return Err(self.error(UnmatchedVariableType { name: self.quote(name) }));
                }
            }
        }
        self.variables.declared.clear();
        self.variables.generic.clear();
        Ok(())
    }

    fn check_distinct(&self, table: StandardAttribute, variables: &[Variable]) -> Result {
        match first_duplicate(variables, |&variable| variable) {
            Some([_, _, name, _]) => Err(self.error(DuplicateVariable { table: table.name(), name: self.quote(name) })),
            None => Ok(()),
        }
    }
}
