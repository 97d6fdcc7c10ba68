//! A table whose columns each have a meaning.

use crate::{
    Input, Spelling,
    input::Origin,
    text::{Column, quoted},
};
use sdk::{Error, Result};
use std::{fmt::Display, path::Path};

/// Columns that were found by their names or, in a file that has none, by their order.
pub struct Table {
    origin: Origin,
    values: Vec<f64>,
    width: usize,
    /// Where each of the columns that were asked for is.
    places: Vec<Option<usize>>,
}

/// Units in a column's name that would change what its numbers mean.
const SCALING_UNITS: [&str; 5] = ["%", "day", "week", "month", "bp"];

/// "Strike price ($)" and "strike_price" are both `strikeprice`.
fn is_called(name: &str, aliases: &[&str]) -> bool {
    let name = name.split(['(', '[']).next().unwrap_or_default().to_lowercase();
    aliases.contains(&&*name.replace(|c: char| !c.is_alphanumeric(), ""))
}

impl Table {
    /// Each of `columns` is a name in lower case, and then other names for it. Those that are `optional`
    /// may be absent: without names, all of them or none. `admit` may refuse the number of rows.
    pub fn read(
        flag: &'static str,
        path: &Path,
        spelling: Spelling,
        columns: &[&[&str]],
        optional: &[&str],
        admit: impl FnOnce(usize) -> Result,
    ) -> Result<Self> {
        let is_wanted = |Column { index, names, names_rows }: Column| match names.get(index) {
            Some(name) => columns.iter().any(|aliases| is_called(name, aliases)),
            None => !names_rows,
        };
        let input = Input::open_columns(flag, path, spelling, Some(&is_wanted))?;
        let [rows, width] = match input.matrix()? {
            [len, _] if input.is_vector() => [1, len],
            sides => sides,
        };
        let (names, is_needed) =
            (&input.contents.layout.names, |it: &[&str]| !optional.contains(&it[0]));
        let listed = |all: bool| {
            Vec::from_iter(columns.iter().filter(|it| all || is_needed(it)).map(|it| it[0]))
        };
        let mut places = Vec::new();
        for aliases in columns {
            let mut found = (0..names.len()).filter(|&index| is_called(&names[index], aliases));
            places.push(match (found.next(), found.next()) {
                (Some(a), Some(b)) => {
                    return Err(input.error(format!(
                        "both {:?} and {:?} could be the {}",
                        names[a], names[b], aliases[0]
                    )));
                }
                _ if names.is_empty() => {
                    listed(width == columns.len()).iter().position(|it| *it == aliases[0])
                }
                (None, _) if is_needed(aliases) => {
                    return Err(
                        input.error(format!("it has no column named {}", aliases.join(" or ")))
                    );
                }
                (place, _) => place,
            });
        }
        if names.is_empty() && width != listed(width == columns.len()).len() {
            let mut layouts = vec![listed(true).join(", "), listed(false).join(", ")];
            layouts.dedup();
            let layouts = layouts.join("; or ");
            return Err(input.error(format!(
                "it has {width} column(s) and no header, and should have {layouts}"
            )));
        }
        let is_scaled =
            |name: &&String| SCALING_UNITS.iter().any(|unit| name.to_lowercase().contains(unit));
        if let Some(name) = names.iter().find(is_scaled) {
            return Err(input.error(format!(
                "the unit of {} is not converted: write fractions or 5%, and years",
                quoted(name)
            )));
        }
        admit(rows)?;
        let source =
            |place: usize| names.get(place).map_or(format!("column {}", place + 1), quoted);
        let found = columns
            .iter()
            .zip(&places)
            .filter_map(|(it, place)| Some(format!("{} from {}", it[0], source((*place)?))));
        println!("Taking {}", Vec::from_iter(found).join(", "));
        Ok(Self { origin: input.origin(), values: input.read()?, width, places })
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    /// A row's number in one of the columns that were asked for, unless that one is absent.
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        self.places[column].map(|place| self.values[row * self.width + place])
    }

    /// An error that names a row's line.
    pub fn error(&self, row: usize, why: impl Display) -> Error {
        self.origin.error(format!("{}: {why}", self.origin.row(row)))
    }
}
