//! The examples and links of README.md and docs/. docs/architecture.md says how to write one.
#![cfg(unix)]

mod matching;
mod page;
mod session;

use std::{env, fs, path::Path};

use clinit_runtime::{Format, Scenario, Schedule};
use page::{Block, Page};
use session::Session;

/// Languages of what a reader types for another program.
const SOURCES: [&str; 7] = ["sh", "yaml", "xml", "groovy", "kotlin", "java", "sql"];

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// All, or those whose path holds `CLINIT_PAGE`.
fn pages() -> Vec<Page> {
    let docs = fs::read_dir(workspace().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let wanted = env::var("CLINIT_PAGE").unwrap_or_default();
    let pages: Vec<_> = (docs.chain([workspace().join("README.md")]))
        .filter(|path| path.extension() == Some("md".as_ref()))
        .filter(|path| path.strip_prefix(workspace()).unwrap().to_string_lossy().contains(&wanted))
        .map(|path| Page::read(&path))
        .collect();
    assert!(!pages.is_empty());
    pages
}

fn at(page: &Page, line: usize, fault: &str) -> String {
    format!("{}:{line}: {fault}", page.path.strip_prefix(workspace()).unwrap().display())
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn commands_print_what_is_shown() {
    assert_none(&pages().iter().flat_map(follow).collect::<Vec<_>>());
}

fn follow(page: &Page) -> Vec<String> {
    let (mut session, mut faults, mut blessed) = (Session::new(), Vec::new(), Vec::new());
    for block in &page.blocks {
        if let Some(name) = block.value("file") {
            session.write(name, &block.body);
        }
        match (block.is_comment, block.kind()) {
            (true, "needs") if block.info[1..].iter().any(|need| session.provide(need).is_none()) => break,
            (true, "setup") => match session.shell(&block.body) {
                (Some(0), _) => {}
                (_, said) => faults.push(at(page, block.line, &format!("the setup failed\n{said}"))),
            },
            (false, "console") => match session.console(block) {
                Ok(()) => {}
                Err(now) if now.has_right_status && env::var_os("CLINIT_BLESS").is_some() => {
                    blessed.push((block, now.body));
                }
                Err(now) => faults.push(at(page, block.line, &format!("this is now\n{}", now.body))),
            },
            _ => {}
        }
    }
    if !blessed.is_empty() {
        page.rewrite(&blessed);
    }
    faults
}

#[test]
fn every_other_block_is_checked_too() {
    let mut faults = Vec::new();
    for page in pages() {
        for block in page.blocks.iter().filter(|block| !block.is_comment) {
            faults.extend(check(&page, block).err().map(|fault| at(&page, block.line, &fault)));
        }
    }
    assert_none(&faults);
}

fn check(page: &Page, block: &Block) -> Result<(), String> {
    let read = |file| fs::read_to_string(workspace().join(file)).map_err(|error| format!("{file}: {error}"));
    if let Some(file) = block.value("from") {
        return matching::is_excerpt(&block.body, &read(file)?)
            .then_some(())
            .ok_or(format!("this is not in {file}"));
    }
    let loaded = match block.kind() {
        "console" => Ok(()),
        kind if SOURCES.contains(&kind) => Ok(()),
        "toml" => Scenario::parse(&block.body, Format::Toml).map(drop),
        "json" if block.has("schedule") => Schedule::parse(&block.body).map(drop),
        "json" => Scenario::parse(&block.body, Format::Json).map(drop),
        "rust" => {
            let name = format!("/{}\")", page.path.file_name().unwrap().display());
            let is_compiled = !block.has("ignore") && read("testkit/src/doctests.rs")?.contains(&name);
            return is_compiled
                .then_some(())
                .ok_or("list the page in testkit/src/doctests.rs, and ignore nothing".into());
        }
        _ => return Err("nothing checks this block; make it `console`, or say `from=FILE`".into()),
    };
    loaded.map_err(|mistake| mistake.to_string())
}

#[test]
fn links_lead_somewhere() {
    let mut faults = Vec::new();
    for page in pages() {
        for (line, link) in page.links.iter().filter(|(_, link)| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name("").join(file) };
            if !(target.exists()
                && (anchor.is_empty() || Page::read(&target).anchors.contains(&anchor.into())))
            {
                faults.push(at(&page, *line, &format!("{link} leads nowhere")));
            }
        }
    }
    assert_none(&faults);
}
