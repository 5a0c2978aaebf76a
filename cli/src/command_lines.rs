//! Tests that give the real parser each command line of the help and the manual.

use std::{fs, path::Path};

use clap::{CommandFactory, Parser, error::ErrorKind};
use pulldown_cmark::{CodeBlockKind, Event, Options, Tag, TagEnd};

use crate::Cli;

/// The words of each `clinit` command in some lines of shell, without its redirections.
fn commands(script: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for line in script.replace("\\\n", " ").lines().filter(|line| line.contains("clinit ")) {
        let words =
            shlex::split(&line.replace("; ", " ; ")).unwrap_or_else(|| panic!("a quote is open: {line}"));
        for command in
            words.split(|word| ["$", "|", "&&", "||", ";", "do", "then", "run:"].contains(&word.as_str()))
        {
            let is_argument = |word: &&String| !["<", ">", "2>"].iter().any(|sign| word.starts_with(sign));
            if command.len() > 1 && command[0] == "clinit" {
                commands.push(command.iter().take_while(is_argument).cloned().collect());
            }
        }
    }
    commands
}

/// A mention, as in "`clinit check --write-schedule` saves it", may leave out what is required.
fn refusal(words: &[String], is_mention: bool) -> Option<String> {
    let error = Cli::try_parse_from(words).err().filter(clap::Error::use_stderr)?;
    let lacks = error.kind() == ErrorKind::MissingRequiredArgument
        || error.to_string().contains("a value is required");
    (!(is_mention && lacks)).then(|| format!("{}\n{error}", words.join(" ")))
}

#[test]
fn each_help_has_an_example_that_parses() {
    let root = Cli::command();
    for command in root.get_subcommands().chain([&root]) {
        let name = command.get_name();
        let help = command.get_after_help().unwrap_or_else(|| panic!("{name} has no example")).to_string();
        assert!(help.starts_with("Examples:\n"), "{name}");
        assert!(help.lines().all(|line| line.len() <= 80), "a terminal would wrap an example of {name}");
        let examples = commands(&help);
        assert!(examples.iter().any(|words| words[..2].contains(&name.into())), "{name}");
        assert_eq!(examples.iter().find_map(|words| refusal(words, false)), None);
        for argument in command.get_arguments() {
            let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.starts_with(char::is_alphabetic), "{name} does not explain {}", argument.get_id());
        }
    }
}

#[test]
fn each_command_line_of_the_manual_parses() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    let docs = fs::read_dir(workspace.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages =
        docs.chain([workspace.join("README.md")]).filter(|path| path.extension() == Some("md".as_ref()));
    let (mut parsed, mut refusals) = (0, Vec::new());
    for page in pages {
        let (text, mut in_table, mut in_block, mut is_console) =
            (fs::read_to_string(&page).unwrap(), false, false, false);
        for event in pulldown_cmark::Parser::new_ext(&text, Options::ENABLE_TABLES) {
            let found = match &event {
                Event::Code(code) => commands(code),
                // Those of a console block are run, by tests/manual.
                Event::Text(code) if in_block && !is_console => commands(code),
                _ => Vec::new(),
            };
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    (in_block, is_console) = (true, info.starts_with("console"));
                }
                Event::End(TagEnd::CodeBlock) => in_block = false,
                Event::Start(Tag::Table(_)) => in_table = true,
                Event::End(TagEnd::Table) => in_table = false,
                _ => {}
            }
            for words in found {
                let is_mention = !in_block && (!in_table || words.len() == 2);
                refusals.extend(refusal(&words, is_mention).map(|why| format!("{}: {why}", page.display())));
                parsed += 1;
            }
        }
    }
    assert!(parsed > 0 && refusals.is_empty(), "\n{}", refusals.join("\n"));
}

#[test]
fn commands_are_found_in_pipes_and_wrong_ones_are_refused() {
    let found = commands(
        "- run: clinit example a | clinit run - \\\n --top 3 > b # clinit no\ncargo install clinit --locked",
    );
    assert_eq!(found, [&["clinit", "example", "a"][..], &["clinit", "run", "-", "--top", "3"]]);
    for (line, is_fit_mention) in
        [("clinit run", true), ("clinit run --top", true), ("clinit run a --tpo 3", false)]
    {
        let words = &commands(line)[0];
        assert_eq!((refusal(words, false).is_some(), refusal(words, true).is_none()), (true, is_fit_mention));
    }
}
