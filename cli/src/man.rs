//! `clinit man`.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use clap::Command;
use clap_mangen::{
    Man,
    roff::{Roff, roman},
};

use crate::output::Output;

/// Print the man page, which covers every command
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

const EXAMPLES: &str = "\
Examples:
  # Read it now
  clinit man | man -l -
  # Install it, for `man clinit`
  clinit man > ~/.local/share/man/man1/clinit.1";

pub fn run(command: Command) -> Result<ExitCode> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    Output::Stdout.write(|out| {
        let mut page = Vec::new();
        write_page(&command, &mut page)?;
        // Each section comes with the same preamble, which a page needs once, and with breaks that mandoc warns of.
        let (page, preamble) = (String::from_utf8_lossy(&page), Roff::new().render());
        write!(out, "{preamble}{}", page.replace(&preamble, "").replace(".br\n\n.br\n", ".sp\n"))
    })?;
    Ok(ExitCode::SUCCESS)
}

fn write_page(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let man = Man::new(command.clone());
    let source = concat!("clinit ", env!("CARGO_PKG_VERSION"));
    // No date, so that each build gives the same page. No hyphenation, which would break flags.
    let mut head = Roff::new();
    head.control("TH", ["CLINIT", "1", r#""""#, source])
        .control("nh", [])
        .control("ad", ["l"])
        .to_writer(out)?;
    man.render_name_section(out)?;
    write_synopsis(command, "SH", out)?;
    man.render_options_section(out)?;
    write_examples(command, "SH", out)?;
    command.get_subcommands().try_for_each(|subcommand| write_command(subcommand, out))
}

/// One section, with what would be the sections of the command's own page as its subsections.
fn write_command(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let title = format!("clinit {}", command.get_name()).to_uppercase();
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    Roff::new().control("SH", [title.as_str()]).text([roman(about)]).to_writer(out)?;
    write_synopsis(command, "SS", out)?;
    let mut sections = Vec::new();
    Man::new(command.clone()).render_options_section(&mut sections)?;
    out.write_all(String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ").as_bytes())?;
    write_examples(command, "SS", out)
}

fn write_synopsis(command: &Command, level: &str, out: &mut dyn Write) -> io::Result<()> {
    let usage = command.clone().render_usage().to_string();
    Roff::new().control(level, ["SYNOPSIS"]).text([roman(usage.trim_start_matches("Usage: "))]).to_writer(out)
}

/// The paragraphs that end a command's help. Each is a heading, and indented lines that must not be filled.
fn write_examples(command: &Command, level: &str, out: &mut dyn Write) -> io::Result<()> {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut roff = Roff::new();
    for (heading, body) in text.split("\n\n").filter_map(|paragraph| paragraph.split_once(":\n")) {
        roff.control(level, [heading.to_uppercase().as_str()]).control("nf", []);
        for line in body.lines() {
            roff.text([roman(line.trim_start())]);
        }
        roff.control("fi", []);
    }
    roff.to_writer(out)
}
