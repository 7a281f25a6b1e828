//! Moving annotations (JVMS §4.7.16 to §4.7.22) to another constant pool.

use super::annotation::target_info_length;
use crate::cursor::Cursor;

/// An attribute that holds annotations which reflection can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationAttribute {
    /// The annotations of a declaration.
    Declaration,
    /// The annotations of a method's parameters.
    Parameters,
    /// The annotations on uses of types.
    Types,
    /// The default value of an annotation interface's element.
    Default,
}

impl AnnotationAttribute {
    /// The attribute's name in a class file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Declaration => "RuntimeVisibleAnnotations",
            Self::Parameters => "RuntimeVisibleParameterAnnotations",
            Self::Types => "RuntimeVisibleTypeAnnotations",
            Self::Default => "AnnotationDefault",
        }
    }

    /// A copy of the attribute's content with each pool index replaced. Malformed content is copied as it is from the
    /// fault on, where its reader fails too.
    pub fn renumber<E>(self, content: &[u8], mut replace: impl FnMut(u16) -> Result<u16, E>) -> Result<Vec<u8>, E> {
        let mut finder = IndexFinder { input: Cursor(content), length: content.len(), offsets: Vec::new() };
        finder.attribute(self);
        let mut copy = content.to_vec();
        for offset in finder.offsets {
            let index = replace(u16::from_be_bytes([copy[offset], copy[offset + 1]]))?;
            copy[offset..offset + 2].copy_from_slice(&index.to_be_bytes());
        }
        Ok(copy)
    }
}

/// Collects the offsets of the pool indices. Each method gives `None` at a fault.
struct IndexFinder<'a> {
    input: Cursor<'a>,
    length: usize,
    offsets: Vec<usize>,
}

/// The element values left to read in one annotation, where they have names, or in one array.
struct Remaining {
    count: u16,
    are_named: bool,
}

impl IndexFinder<'_> {
    fn attribute(&mut self, attribute: AnnotationAttribute) -> Option<()> {
        match attribute {
            AnnotationAttribute::Declaration => (0..self.input.u16()?).try_for_each(|_| self.annotation()),
            AnnotationAttribute::Parameters => {
                (0..self.input.u8()?).try_for_each(|_| self.attribute(AnnotationAttribute::Declaration))
            }
            AnnotationAttribute::Types => (0..self.input.u16()?).try_for_each(|_| self.type_annotation()),
            AnnotationAttribute::Default => self.values(Remaining { count: 1, are_named: false }),
        }
    }

    fn index(&mut self) -> Option<()> {
        let offset = self.length - self.input.0.len();
        self.input.u16()?;
        self.offsets.push(offset);
        Some(())
    }

    fn type_annotation(&mut self) -> Option<()> {
        let target_type = self.input.u8()?;
        self.input.take(target_info_length(target_type, self.input.0)?)?;
        let steps = self.input.u8()?;
        self.input.take(2 * usize::from(steps))?;
        self.annotation()
    }

    fn annotation(&mut self) -> Option<()> {
        self.index()?;
        let count = self.input.u16()?;
        self.values(Remaining { count, are_named: true })
    }

    /// Reads element values. They nest to any depth, so this uses an explicit stack.
    fn values(&mut self, outermost: Remaining) -> Option<()> {
        let mut open = vec![outermost];
        while let Some(innermost) = open.last_mut() {
            if innermost.count == 0 {
                open.pop();
                continue;
            }
            innermost.count -= 1;
            if innermost.are_named {
                self.index()?;
            }
            match self.input.u8()? {
                b'[' => open.push(Remaining { count: self.input.u16()?, are_named: false }),
                b'@' => {
                    self.index()?;
                    open.push(Remaining { count: self.input.u16()?, are_named: true });
                }
                b'e' => {
                    self.index()?;
                    self.index()?;
                }
                _ => self.index()?,
            }
        }
        Some(())
    }
}
