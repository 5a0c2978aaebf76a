//! A Markdown page, as the parts that can be checked.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub struct Page {
    pub path: PathBuf,
    pub text: String,
    pub blocks: Vec<Block>,
    /// Each with its line.
    pub links: Vec<(usize, String)>,
    /// Those of its headings, as GitHub makes them.
    pub anchors: Vec<String>,
}

/// A block of code, or a comment. A comment's first line is its info string, after `<!--`.
pub struct Block {
    pub line: usize,
    pub is_comment: bool,
    /// The words of its info string.
    pub info: Vec<String>,
    pub body: String,
    /// Its place in the page, fences included.
    pub range: Range<usize>,
}

impl Block {
    pub fn kind(&self) -> &str {
        self.info.first().map_or("", String::as_str)
    }

    pub fn has(&self, word: &str) -> bool {
        self.info.iter().any(|other| other == word)
    }

    /// What follows `key=`.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.info.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let (mut blocks, mut links, mut anchors) = (Vec::new(), Vec::new(), Vec::new());
        let mut events = Parser::new_ext(&text, Options::ENABLE_TABLES).into_offset_iter();
        while let Some((event, range)) = events.next() {
            let Event::Start(tag) = event else { continue };
            let line = text[..range.start].matches('\n').count() + 1;
            let mut text_until = |end: TagEnd| -> String {
                let inside =
                    events.by_ref().map(|(event, _)| event).take_while(|event| *event != Event::End(end));
                inside
                    .filter_map(|event| match event {
                        Event::Text(text) | Event::Code(text) | Event::Html(text) => Some(text.into_string()),
                        _ => None,
                    })
                    .collect()
            };
            let mut add = |is_comment, info: &str, body: &str| {
                let info = info.split([' ', ',']).filter(|word| !word.is_empty()).map(Into::into).collect();
                blocks.push(Block { line, is_comment, info, body: body.into(), range: range.clone() });
            };
            match &tag {
                Tag::CodeBlock(CodeBlockKind::Fenced(info)) => add(false, info, &text_until(tag.to_end())),
                Tag::CodeBlock(CodeBlockKind::Indented) => add(false, "", &text_until(tag.to_end())),
                Tag::HtmlBlock => {
                    let html = text_until(tag.to_end());
                    if let Some(comment) =
                        html.trim().strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"))
                    {
                        let (info, body) = comment.split_once('\n').unwrap_or((comment, ""));
                        add(true, info, body);
                    }
                }
                Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                    links.push((line, dest_url.to_string()))
                }
                Tag::Heading { .. } => anchors.push(anchor(&text_until(tag.to_end()))),
                _ => {}
            }
        }
        Self { path: path.into(), text, blocks, links, anchors }
    }

    /// Gives these blocks new bodies, in the file. They are in the page's order.
    pub fn rewrite(&self, bodies: &[(&Block, String)]) {
        let mut text = self.text.clone();
        for (block, body) in bodies.iter().rev() {
            let old: Vec<_> = self.text[block.range.clone()].lines().collect();
            let (opening, closing) = (old[0], old[old.len() - 1]);
            let indent = &closing[..closing.len() - closing.trim_start().len()];
            let body: String =
                body.lines().map(|line| format!("{indent}{line}").trim_end().to_owned() + "\n").collect();
            text.replace_range(block.range.clone(), &format!("{opening}\n{body}{closing}"));
        }
        fs::write(&self.path, text).unwrap();
    }
}

fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || "-_ ".contains(*c);
    heading.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}
