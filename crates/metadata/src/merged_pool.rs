//! The constants that the annotations of a redefined class name.
//!
//! The library keeps annotations as bytes, and parses them at any later time against the one constant pool of their
//! class. So an index must keep its meaning through redefinitions: that pool is the original's, with the constants of
//! later versions appended as reflection meets them. No reflective object needs a version to stay.

use bytes::Bytes;
use hashbrown::HashMap;
use ijen_classfile::{AnnotationAttribute, Constant, ConstantPool, JavaStr};

use crate::Class;

/// A constant that an annotation can name (JVMS §4.7.16.1). Floating-point numbers are kept as their bits.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Literal {
    Utf8(Bytes),
    Integer(i32),
    Long(i64),
    Float(u32),
    Double(u64),
}

impl Literal {
    fn at(pool: &ConstantPool, index: u16) -> Option<Self> {
        Some(match pool.constant(index)? {
            Constant::Utf8(_) => Self::Utf8(pool.utf8_bytes(pool.utf8_index(index)?)),
            Constant::Integer(value) => Self::Integer(value),
            Constant::Long(value) => Self::Long(value),
            Constant::Float(value) => Self::Float(value.to_bits()),
            Constant::Double(value) => Self::Double(value.to_bits()),
            _ => return None,
        })
    }
}

pub(crate) struct MergedPool {
    original_length: usize,
    /// Only ever pushed to.
    appended: Vec<Literal>,
    indices: HashMap<Literal, u16>,
}

impl MergedPool {
    fn new(original: &ConstantPool) -> Self {
        let indices = original.iter().filter_map(|(index, _)| Some((Literal::at(original, index)?, index))).collect();
        Self { original_length: original.len(), appended: Vec::new(), indices }
    }

    /// `None` if the pool is full.
    fn index_of(&mut self, mut literal: Literal) -> Option<u16> {
        if let Some(&index) = self.indices.get(&literal) {
            return Some(index);
        }
        let index = u16::try_from(self.original_length + self.appended.len()).ok()?;
        // A slice would keep the version's whole class file.
        if let Literal::Utf8(text) = &mut literal {
            *text = Bytes::copy_from_slice(text);
        }
        self.appended.push(literal.clone());
        self.indices.insert(literal, index);
        Some(index)
    }
}

impl Class {
    /// The constant at an index past the end of the class's own pool, which [`Class::merge_annotations`] has given out.
    pub fn merged_constant(&self, index: u16) -> Option<Constant<'_>> {
        let merged = self.merged_pool.get()?.lock();
        Some(match merged.appended.get(usize::from(index).checked_sub(merged.original_length)?)? {
            // SAFETY: the content of a `Bytes` does not move, and the class drops none of these before it is freed.
            Literal::Utf8(text) => Constant::Utf8(JavaStr(unsafe { &*std::ptr::from_ref::<[u8]>(text) })),
            &Literal::Integer(value) => Constant::Integer(value),
            &Literal::Long(value) => Constant::Long(value),
            &Literal::Float(bits) => Constant::Float(f32::from_bits(bits)),
            &Literal::Double(bits) => Constant::Double(f64::from_bits(bits)),
        })
    }

    /// The content of an attribute of this version, renumbered for the pool of the original class and its
    /// [merged constants](Class::merged_constant); `None` if that is full. An index that names nothing usable becomes 0.
    pub fn merge_annotations(&self, attribute: AnnotationAttribute, content: &[u8]) -> Option<Vec<u8>> {
        let class = self.original();
        let mut merged = class.merged_pool.get_or_init(|| MergedPool::new(&class.own_file().pool).into()).lock();
        let renumber =
            |index| Literal::at(&self.own_file().pool, index).map_or(Ok(0), |it| merged.index_of(it).ok_or(()));
        attribute.renumber(content, renumber).ok()
    }
}
