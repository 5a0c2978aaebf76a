//! The tables of `docs/performance.md`. A benchmark prints its tables, and with `CLINIT_WRITE_FIGURES=1` also
//! puts each in that page, between `<!-- figures: NAME -->` and `<!-- end -->`.

use std::{env, fmt::Display, fs};

use crate::{filter, is_smoke_test, workspace};

/// A Markdown table that is being filled.
pub struct Table {
    name: &'static str,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// The headings are separated by ` | `.
    pub fn new(name: &'static str, headings: &str) -> Self {
        let mut table = Self { name, rows: Vec::new() };
        table.row(headings);
        table
    }

    /// Adds cells that are separated by `|`. A row that is short ends in empty cells.
    pub fn row(&mut self, cells: impl Display) {
        let mut cells: Vec<_> = cells.to_string().split('|').map(|cell| cell.trim().to_owned()).collect();
        if let Some(headings) = self.rows.first() {
            assert!(cells.len() <= headings.len(), "{cells:?} does not fit under {headings:?}");
            cells.resize(headings.len(), String::new());
        }
        self.rows.push(cells);
    }

    /// Prints the table, and writes it if asked to. A smoke test or a filtered run writes nothing.
    ///
    /// # Panics
    /// If the page has no place for it.
    pub fn publish(self) {
        let (path, markdown) = (workspace().join("docs/performance.md"), self.markdown());
        println!("\n{markdown}");
        let page = fs::read_to_string(&path).expect("the page of figures");
        let page = replace_block(&page, self.name, &markdown)
            .unwrap_or_else(|| panic!("{} has no place for `{}`", path.display(), self.name));
        if env::var_os("CLINIT_WRITE_FIGURES").is_some() && !is_smoke_test() && filter().is_empty() {
            fs::write(path, page).expect("a writable page");
        }
    }

    fn markdown(&self) -> String {
        let is_number =
            |cell: &str| cell.trim_start_matches(['*', '-']).starts_with(|c: char| c.is_ascii_digit());
        let rule = (0..self.rows[0].len()).map(|column| {
            let mut cells = self.rows[1..].iter().map(|row| &row[column]);
            if column > 0 && cells.all(|cell| cell.is_empty() || is_number(cell)) { "--:|" } else { "---|" }
        });
        let line = |row: &Vec<String>| format!("| {} |\n", row.join(" | ")).replace("|  ", "| ");
        let (rule, body): (String, String) = (rule.collect(), self.rows[1..].iter().map(line).collect());
        format!("{}|{rule}\n{body}", line(&self.rows[0]))
    }
}

fn replace_block(page: &str, name: &str, content: &str) -> Option<String> {
    let opening = format!("<!-- figures: {name} -->\n");
    let (before, rest) = page.split_once(&opening)?;
    let after = &rest[rest.find("<!-- end -->")?..];
    Some(format!("{before}{opening}{content}{after}"))
}

/// A figure, in bold if it misses its target.
pub fn judged(figure: impl Display, meets_target: bool) -> String {
    if meets_target { figure.to_string() } else { format!("**{figure}**") }
}

/// A count with commas between its thousands.
pub fn count(number: impl Display) -> String {
    let digits: Vec<_> = number.to_string().chars().collect();
    digits.rchunks(3).rev().map(String::from_iter).collect::<Vec<_>>().join(",")
}

/// A time, to two or three digits.
pub fn time(seconds: f64) -> String {
    match seconds {
        10.0.. => format!("{seconds:.0} s"),
        1.0.. => format!("{seconds:.1} s"),
        0.01.. => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_replaces_its_own_block_only() {
        let mut table = Table::new("b", "Case | Ratio | Note");
        table.row("Target | 3");
        table.row(format!("{} classes | {} | Slow", count(1_000_000), judged(6.4, false)));
        let page = "<!-- figures: a -->\nkept\n<!-- end -->\n<!-- figures: b -->\nold\n<!-- end -->\nText\n";
        let expected = page.replace(
            "old\n",
            "| Case | Ratio | Note |\n|---|--:|---|\n| Target | 3 | |\n| 1,000,000 classes | **6.4** | Slow |\n",
        );
        assert_eq!(replace_block(page, "b", &table.markdown()), Some(expected));
        assert_eq!(replace_block(page, "c", ""), None);
    }
}
