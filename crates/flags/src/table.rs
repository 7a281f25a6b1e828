//! Reading `table.txt`. It stays text, so that a start pays only for the rows that its options name.

use crate::{Type, Value};

const TABLE: &str = include_str!("table.txt");

/// How alike two names must be for one to be suggested in place of the other.
const SIMILAR: f64 = 0.7;

/// What giving an option does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The option does what its description says.
    Honoured,
    /// The option is ignored, and the flag keeps its default, which is a fact about this VM.
    Fixed,
    /// The option is ignored, since it tunes a part of HotSpot.
    None,
    /// The option is ignored with a warning.
    Warning,
    /// The VM does not start.
    Refused,
}

/// Who a flag is for, in HotSpot's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// A flag for all users.
    Product,
    /// A flag for all users that can be changed while the VM runs.
    Manageable,
    /// A flag that is listed only with `UnlockDiagnosticVMOptions`.
    Diagnostic,
    /// A flag that is listed only with `UnlockExperimentalVMOptions`.
    Experimental,
}

impl Category {
    const ALL: [Self; 4] = [Self::Product, Self::Manageable, Self::Diagnostic, Self::Experimental];

    /// The name that HotSpot prints.
    pub fn name(self) -> &'static str {
        match self {
            Self::Product => "product",
            Self::Manageable => "manageable",
            Self::Diagnostic => "diagnostic",
            Self::Experimental => "experimental",
        }
    }
}

/// Options that have the same effect for the same reason.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    /// The effect of each option in the group.
    pub effect: Effect,
    /// The subject of the options, or the reason for a warning or refusal.
    pub text: &'static str,
    rows: &'static str,
}

/// An option of a [`Group`].
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// A flag's name, or another option with its dash.
    pub name: &'static str,
    /// What the option does; empty if the group's text is enough.
    pub description: &'static str,
    fields: &'static str,
}

/// A flag, which `-XX:` sets.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    /// The name, without `-XX:`.
    pub name: &'static str,
    /// The type of the value.
    pub kind: Type,
    /// The audience of the flag.
    pub category: Category,
    /// The group, which gives the effect of setting the flag.
    pub group: Group,
    pub(crate) type_name: &'static str,
    pub(crate) range: Option<(i64, i64)>,
    default: &'static str,
}

impl Group {
    fn parse(text: &'static str) -> Self {
        let (heading, rows) = text.split_at(text.find('\n').expect("a group has rows"));
        let (effect, text) = heading.split_once("] ").expect("a group has a text");
        let effect = match effect {
            "honoured" => Effect::Honoured,
            "fixed" => Effect::Fixed,
            "no effect" => Effect::None,
            "warning" => Effect::Warning,
            "refused" => Effect::Refused,
            _ => unreachable!("the table has no effect `{effect}`"),
        };
        Self { effect, text, rows }
    }

    /// The options of the group.
    pub fn rows(self) -> impl Iterator<Item = Row> {
        self.rows.lines().filter(|line| !line.is_empty()).map(Row::parse)
    }

    /// The flag that one of its rows describes, unless that is another option.
    pub fn flag(self, row: Row) -> Option<Flag> {
        let mut fields = row.fields.split(' ');
        let type_name = fields.next()?;
        let default = fields.next()?;
        let category = fields.next()?;
        let bound = |text: &str| text.parse().expect("a bound is a number");
        Some(Flag {
            name: row.name,
            kind: Type::named(type_name).expect("the type is known"),
            category: Category::ALL.into_iter().find(|it| it.name() == category).expect("the category is known"),
            group: self,
            type_name,
            range: fields.next().and_then(|range| range.split_once("..")).map(|(min, max)| (bound(min), bound(max))),
            default: default.trim_matches('"'),
        })
    }
}

impl Row {
    fn parse(line: &'static str) -> Self {
        let (definition, description) = line.split_once(" | ").unwrap_or((line, ""));
        let (name, fields) = definition.split_once(' ').unwrap_or((definition, ""));
        Self { name, description, fields }
    }
}

impl Flag {
    /// The value that the flag has unless it is set.
    pub fn default_value(&self) -> Value {
        self.kind.parse(self.default.as_ref()).expect("a default is of its flag's type")
    }
}

/// All groups of the table.
pub fn groups() -> impl Iterator<Item = Group> {
    TABLE.split("\n[").skip(1).map(Group::parse)
}

/// Every flag, in the table's order.
pub fn flags() -> impl Iterator<Item = Flag> {
    groups().flat_map(|group| group.rows().filter_map(move |row| group.flag(row)))
}

/// The flag of this name.
pub fn flag(name: &str) -> Option<Flag> {
    let start = format!("\n{name} ");
    let group = groups().find(|group| group.rows.contains(&start))?;
    group.flag(group.rows().find(|row| row.name == name)?)
}

/// The group of an option that is neither a flag nor honoured.
pub fn unhonoured_option(word: &str) -> Option<Group> {
    let fits = |row: Row| match row.name.split_once('<') {
        Some((start, _)) => word.starts_with(start),
        None => row.fields.is_empty() && word == row.name,
    };
    groups().filter(|group| group.effect != Effect::Honoured).find(|group| group.rows().any(fits))
}

/// The flag that a user who wrote `name` most likely meant.
pub(crate) fn similar_flag(name: &str) -> Option<Flag> {
    let scored = flags().map(|flag| (strsim::sorensen_dice(name, flag.name), flag));
    scored.filter(|&(score, _)| score >= SIMILAR).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, flag)| flag)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_row_is_well_formed_and_the_only_one_of_its_name() {
        let mut names = HashSet::new();
        for group in groups() {
            for row in group.rows() {
                assert!(names.insert(row.name), "{row:?}");
                assert_eq!(group.flag(row).is_none(), row.name.starts_with('-'), "{row:?}");
                let is_described = matches!(group.effect, Effect::Honoured | Effect::Fixed);
                assert_eq!(!row.description.is_empty(), is_described, "{row:?}");
            }
        }
        for listed in flags() {
            assert_eq!(flag(listed.name).unwrap().default_value(), listed.default_value());
        }
    }

    #[test]
    fn a_name_must_match_whole() {
        for name in ["", "Max", "HeapSize", "MaxHeapSize size_t", "-Xint", "#", "[honoured]"] {
            assert!(flag(name).is_none(), "{name}");
        }
        assert!(unhonoured_option("UseG1GC").is_none());
    }
}
