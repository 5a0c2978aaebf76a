//! A report as headings, sentences, code and tables, which reads the same in a terminal, in Markdown and in HTML.
//!
//! All text is given as it is. Each writer makes it safe for its own medium.

use std::io::{self, Write};

use crate::{
    grid::{BOLD, DIM, write_grid},
    text::printable,
};

const PAGE: &str = include_str!("../page/document.html");

pub(crate) enum Block {
    /// The answer.
    Lead(String),
    Heading(String),
    Text(String),
    Aside(String),
    /// With its language.
    Code(&'static str, Vec<String>),
    /// A heading that starts with `<` is of a left-aligned column.
    Table(Vec<&'static str>, Vec<Row>),
}

pub(crate) struct Row {
    pub cells: Vec<String>,
    /// An estimate between the ends of its interval, for a page to draw.
    pub interval: Option<[f64; 3]>,
}

pub(crate) fn write_styled(out: &mut dyn Write, blocks: &[Block]) -> io::Result<()> {
    let mut indent = "";
    for block in blocks {
        match block {
            Block::Lead(text) => writeln!(out, "{BOLD}{}{BOLD:#}", printable(text))?,
            Block::Heading(text) => {
                indent = "  ";
                writeln!(out, "\n{BOLD}{}{BOLD:#}", printable(text))?;
            }
            Block::Text(text) => writeln!(out, "{indent}{}", printable(text))?,
            Block::Aside(text) => writeln!(out, "{indent}{DIM}{}{DIM:#}", printable(text))?,
            Block::Code(_, lines) => {
                lines.iter().try_for_each(|line| writeln!(out, "      {}", printable(line)))?
            }
            Block::Table(headings, rows) => write_grid(
                out,
                headings,
                rows.iter().map(|row| row.cells.iter().map(|cell| printable(cell).into()).collect()),
            )?,
        }
    }
    Ok(())
}

pub(crate) fn write_markdown(out: &mut dyn Write, title: &str, blocks: &[Block]) -> io::Result<()> {
    // `@` would mention someone on GitHub.
    let escaped = |text: &str| {
        let escape =
            |c: char| if "\\`*_[]<>|~&$#@".contains(c) { format!("&#{};", c as u8) } else { c.into() };
        printable(text).chars().map(escape).collect::<String>()
    };
    writeln!(out, "### {title}")?;
    for block in blocks {
        writeln!(out)?;
        match block {
            Block::Lead(text) => writeln!(out, "**{}**", escaped(text))?,
            Block::Heading(text) => writeln!(out, "#### {}", escaped(text))?,
            Block::Text(text) | Block::Aside(text) => writeln!(out, "{}", escaped(text))?,
            Block::Code(language, lines) => {
                let longest =
                    lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
                let (fence, lines) = (
                    "`".repeat(longest.max(2) + 1),
                    Vec::from_iter(lines.iter().map(|line| printable(line))),
                );
                writeln!(out, "{fence}{language}\n{}\n{fence}", lines.join("\n"))?;
            }
            Block::Table(headings, rows) => write_markdown_table(
                out,
                headings,
                rows.iter().map(|row| row.cells.iter().map(|cell| escaped(cell)).collect()),
            )?,
        }
    }
    Ok(())
}

/// As in a terminal's grid, a heading that starts with `<` is of a left-aligned column. Cells must already be escaped.
pub(crate) fn write_markdown_table(
    out: &mut dyn Write,
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> io::Result<()> {
    let titles = headings.iter().map(|heading| heading.trim_start_matches('<').into()).collect();
    let rule =
        headings.iter().map(|heading| if heading.starts_with('<') { "---" } else { "--:" }.into()).collect();
    [titles, rule]
        .into_iter()
        .chain(rows)
        .try_for_each(|cells: Vec<String>| writeln!(out, "| {} |", cells.join(" | ")))
}

/// A page with no script.
pub(crate) fn write_html(out: &mut dyn Write, title: &str, blocks: &[Block]) -> io::Result<()> {
    let (head, end) = PAGE.split_once("</main>").expect("the template has a main part");
    writeln!(out, "{}<section>", head.replace("TITLE", title))?;
    for block in blocks {
        match block {
            Block::Lead(text) => writeln!(out, "<h1>{}</h1>", html(text))?,
            Block::Heading(text) => writeln!(out, "</section>\n<section><h2>{}</h2>", html(text))?,
            Block::Text(text) => writeln!(out, "<p>{}</p>", html(text))?,
            Block::Aside(text) => writeln!(out, "<p class=\"muted\">{}</p>", html(text))?,
            Block::Code(_, lines) => writeln!(
                out,
                "<pre>{}</pre>",
                lines.iter().map(|line| html(line)).collect::<Vec<_>>().join("\n")
            )?,
            Block::Table(headings, rows) => write_html_table(out, headings, rows)?,
        }
    }
    write!(out, "</section>\n</main>{end}")
}

fn html(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn write_html_table(out: &mut dyn Write, headings: &[&str], rows: &[Row]) -> io::Result<()> {
    let cell = |tag: &str, heading: &str, text: &str| {
        format!(
            "<{tag}{}>{}</{tag}>",
            if heading.starts_with('<') { "" } else { " class=\"number\"" },
            html(text)
        )
    };
    let (least, most) = rows
        .iter()
        .flat_map(|row| row.interval)
        .flatten()
        .fold((0f64, 0f64), |(least, most), end| (least.min(end), most.max(end)));
    let place = |value: f64| 2.0 + 96.0 * (value - least) / (most - least).max(f64::MIN_POSITIVE);
    let titles: String =
        headings.iter().map(|heading| cell("th", heading, heading.trim_start_matches('<'))).collect();
    writeln!(out, "<div class=\"wide\"><table><tr>{titles}<th></th></tr>")?;
    for row in rows {
        let cells: String =
            headings.iter().zip(&row.cells).map(|(heading, text)| cell("td", heading, text)).collect();
        let picture = row.interval.map(|interval| interval.map(place)).map(|[low, estimate, high]| {
            format!(
                "<svg width=\"180\" height=\"16\" aria-hidden=\"true\"><line class=\"zero\" x1=\"{0:.1}%\" x2=\"{0:.1}%\" y2=\"16\"/>\
                 <line x1=\"{low:.1}%\" x2=\"{high:.1}%\" y1=\"8\" y2=\"8\"/><circle cx=\"{estimate:.1}%\" cy=\"8\" r=\"3\"/></svg>",
                place(0.0)
            )
        });
        writeln!(out, "<tr>{cells}<td>{}</td></tr>", picture.unwrap_or_default())?;
    }
    writeln!(out, "</table></div>")
}
