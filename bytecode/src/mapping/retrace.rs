//! Stack frames as the source would have them, by the rules of R8's `doc/retrace.md`.

use super::{Mapping, Site, members::Stretch};

/// A frame of a minified program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompiledFrame {
    /// With its minified names and line.
    pub site: Site,
    /// That of its method.
    pub descriptor: Option<String>,
}

impl CompiledFrame {
    /// `class` is a binary name.
    pub fn new(
        class: String,
        method: String,
        descriptor: Option<String>,
        file: Option<String>,
        line: Option<u32>,
    ) -> Self {
        // R8 puts its mapping's id in the place of the file.
        let file = file.filter(|file| !file.is_empty() && !file.starts_with("r8-map-id-"));
        Self { site: Site { class, method, file, line }, descriptor }
    }
}

/// What one frame was made from.
struct Retraced<'m> {
    /// Innermost first, and never empty.
    sites: Vec<Site>,
    stretch: Option<&'m Stretch>,
    /// The outermost is in a method that the compiler made.
    is_synthesized: bool,
}

impl Mapping {
    /// Where a line of a minified method came from: the innermost method, if R8 inlined some. Without a line it is
    /// the method itself. None if the mapping lacks the class.
    pub fn site(&self, class: &str, name: &str, descriptor: Option<&str>, line: Option<u32>) -> Option<Site> {
        self.retraced(class, name, descriptor, line)?.sites.into_iter().next()
    }

    /// A stack, innermost first. Inlined methods get their frames back, and those that R8 made lose theirs, unless
    /// nothing else is left. The caller of an outline is at the line that was moved there.
    #[doc(hidden)]
    pub fn retrace(&self, stack: &[CompiledFrame]) -> Vec<Site> {
        let (mut sites, mut dropped, mut line_in_outline) = (Vec::new(), None, None);
        for CompiledFrame { site, descriptor } in stack {
            let at = |line| self.retraced(&site.class, &site.method, descriptor.as_deref(), line);
            let (position, Some(found)) = (line_in_outline.take(), at(site.line)) else {
                sites.push(site.clone());
                continue;
            };
            let moved =
                position.and_then(|position| found.stretch?.outline_positions.get(&position).copied());
            let mut found = moved.and_then(|line| at(Some(line))).unwrap_or(found);
            let is_outline = found.stretch.is_some_and(|stretch| stretch.is_outline);
            line_in_outline = site.line.filter(|_| is_outline);
            if is_outline || found.is_synthesized {
                dropped = dropped.or(found.sites.pop());
            }
            sites.append(&mut found.sites);
        }
        if sites.is_empty() { Vec::from_iter(dropped) } else { sites }
    }

    /// Whether R8 made a method of this minified name out of code that several others had.
    #[doc(hidden)]
    pub fn is_outline(&self, class: &str, name: &str) -> bool {
        self.stretches(class, name, None).iter().any(|stretch| stretch.is_outline)
    }

    fn retraced(
        &self,
        class: &str,
        name: &str,
        descriptor: Option<&str>,
        line: Option<u32>,
    ) -> Option<Retraced<'_>> {
        let owner = &self.classes[*self.by_minified.get(class)?].original;
        let site = |class: &str, method: &str, line| Site {
            class: class.into(),
            method: method.into(),
            file: Some(self.source_file(class)),
            line,
        };
        let is_class_synthesized = self.members(class)?.is_synthesized;
        let stretches = self.stretches(class, name, descriptor);
        let holds = |stretch: &&&Stretch| {
            stretch.lines.as_ref().zip(line).is_some_and(|(lines, line)| lines.contains(&(line as usize)))
        };
        let (stretch, frames, line) = match (stretches.iter().find(holds), stretches.first()) {
            (Some(stretch), _) => (*stretch, &stretch.frames[..], line),
            // A line outside every stretch is a minified one, and would mislead.
            (None, Some(first)) => {
                (*first, std::slice::from_ref(first.outermost()), line.filter(|_| first.lines.is_none()))
            }
            (None, None) => {
                let sites = vec![site(owner, name, line)];
                return Some(Retraced { sites, stretch: None, is_synthesized: is_class_synthesized });
            }
        };
        let sites = frames.iter().map(|frame| {
            site(
                frame.class.as_deref().unwrap_or(owner),
                &frame.name,
                line.and_then(|line| frame.original_line(line)),
            )
        });
        let is_synthesized =
            stretch.is_synthesized || (is_class_synthesized && stretch.outermost().class.is_none());
        Some(Retraced { sites: sites.collect(), stretch: Some(stretch), is_synthesized })
    }
}
