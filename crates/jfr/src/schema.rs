//! The types of the VM's events, which each JDK lists in `jdk/jfr/internal/types/metadata.bin`.

use bytes::Buf;
use hashbrown::HashMap;

/// The type of an event, of a constant or of a part of one.
pub struct Type {
    /// Such as `jdk.ThreadPark`.
    pub name: String,
    /// The number by which a file refers to it.
    pub id: u64,
    pub(crate) fields: Vec<Field>,
}

pub(crate) struct Field {
    pub name: String,
    pub type_name: String,
    /// Whether it holds the id of a constant.
    pub is_constant: bool,
    pub is_array: bool,
}

/// The types of one JDK.
pub struct Schema(HashMap<String, Type>);

impl Schema {
    /// Reads the list of a JDK of this release; `None` if it has another layout.
    pub fn parse(bytes: &[u8], release: u16) -> Option<Self> {
        let mut input = Input(bytes);
        let types = (0..input.count()?).map(|_| input.read_type(release).map(|it| (it.name.clone(), it)));
        let types = types.collect::<Option<_>>()?;
        input.0.is_empty().then_some(Self(types))
    }

    /// The type with this name, if the JDK has one.
    pub fn get(&self, name: &str) -> Option<&Type> {
        self.0.get(name)
    }

    /// The type with this id.
    pub fn with_id(&self, id: u64) -> Option<&Type> {
        self.0.values().find(|it| it.id == id)
    }

    #[cfg(test)]
    pub(crate) fn of(types: impl IntoIterator<Item = Type>) -> Self {
        Self(types.into_iter().map(|it| (it.name.clone(), it)).collect())
    }
}

impl Field {
    pub fn new(name: &str, type_name: &str, is_constant: bool) -> Self {
        Self { name: name.to_owned(), type_name: type_name.to_owned(), is_constant, is_array: false }
    }
}

/// What a `DataOutputStream` has written.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn count(&mut self) -> Option<u32> {
        self.0.try_get_u32().ok()
    }

    fn flags<const N: usize>(&mut self) -> Option<[bool; N]> {
        Some(<[u8; N]>::try_from(self.0.split_off(..N)?).ok()?.map(|byte| byte != 0))
    }

    fn texts<const N: usize>(&mut self) -> Option<[&'a str; N]> {
        let mut texts = [""; N];
        for text in &mut texts {
            let length = self.0.try_get_u16().ok()?;
            *text = str::from_utf8(self.0.split_off(..usize::from(length))?).ok()?;
        }
        Some(texts)
    }

    fn read_field(&mut self) -> Option<Field> {
        let [name, type_name, _label, _description] = self.texts()?;
        let [is_constant, is_array, _is_unsigned] = self.flags()?;
        let [_annotations, _transition, _relation] = self.texts()?;
        let [_is_experimental] = self.flags()?;
        Some(Field { is_array, ..Field::new(name, type_name, is_constant) })
    }

    fn read_type(&mut self, release: u16) -> Option<Type> {
        let declared: Vec<_> = (0..self.count()?).map(|_| self.read_field()).collect::<Option<_>>()?;
        let [name, _label, _description, _category] = self.texts()?;
        let [has_thread, has_stack, has_start] = self.flags()?;
        let [period] = self.texts()?;
        let [has_cutoff, _has_throttle] = self.flags()?;
        if release >= 22 {
            let [_level] = self.texts()?;
        }
        let [_is_experimental] = self.flags()?;
        if release >= 21 {
            let [_is_internal] = self.flags()?;
        }
        let id = self.0.try_get_u64().ok()?;
        let [is_event, _is_relation] = self.flags()?;
        let implicit = [
            (true, Field::new("startTime", "long", false)),
            (has_start && period.is_empty() || has_cutoff, Field::new("duration", "long", false)),
            (has_thread, Field::new("eventThread", "java.lang.Thread", true)),
            (has_stack && period.is_empty(), Field::new("stackTrace", "jdk.types.StackTrace", true)),
        ];
        let implicit = implicit.into_iter().filter(|&(has_it, _)| is_event && has_it).map(|(_, field)| field);
        Some(Type { name: name.to_owned(), id, fields: implicit.chain(declared).collect() })
    }
}
