//! One HTML file that works offline. The page is in `page/`; this puts it together with its data.

mod data;
mod evidence;

use std::io::{self, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};

use crate::{AdviceReport, DiffReport, HaltReport, RunReport};

/// A page about a run, or about the runs before and after a change. They need their
/// [timelines](clinit_runtime::Options::timeline).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HtmlReport<'a> {
    /// The run; of two, the later.
    pub run: RunReport<'a>,
    /// The run before a change.
    pub before: Option<RunReport<'a>>,
    /// The comparison that the two runs stand for.
    pub diff: Option<DiffReport<'a>>,
    /// The comparison that the run has ended, by getting stuck.
    pub halt: Option<HaltReport<'a>>,
    /// What to change.
    pub advice: Option<AdviceReport<'a>>,
    /// What to warn of beside the run's own [warnings](RunReport::warnings).
    pub warnings: &'a [String],
}

const TEMPLATE: &str = include_str!("../../page/page.html");
const STYLE: &str = include_str!("../../page/style.css");
/// They share one scope, in this order.
const SCRIPTS: [&str; 16] = [
    include_str!("../../page/dom.js"),
    include_str!("../../page/terms.js"),
    include_str!("../../page/model.js"),
    include_str!("../../page/address.js"),
    include_str!("../../page/chart.js"),
    include_str!("../../page/paint.js"),
    include_str!("../../page/timeline.js"),
    include_str!("../../page/icicle.js"),
    include_str!("../../page/table.js"),
    include_str!("../../page/histogram.js"),
    include_str!("../../page/evidence.js"),
    include_str!("../../page/details.js"),
    include_str!("../../page/budget.js"),
    include_str!("../../page/advice.js"),
    include_str!("../../page/summary.js"),
    include_str!("../../page/main.js"),
];

/// More data than this is compressed. Less stays readable in the file.
const LARGEST_PLAIN: usize = 256 << 10;

impl<'a> HtmlReport<'a> {
    /// A page about one run.
    pub fn new(run: RunReport<'a>) -> Self {
        Self { run, before: None, diff: None, halt: None, advice: None, warnings: &[] }
    }

    /// Writes the page.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let json = serde_json::to_string(&self.data())?;
        let (kind, data) = if json.len() <= LARGEST_PLAIN {
            // With no `<`, no name can end the element that holds it.
            ("application/json", json.replace('<', r"\u003c"))
        } else {
            let mut packed = GzEncoder::new(Vec::new(), Compression::default());
            packed.write_all(json.as_bytes())?;
            ("application/gzip", BASE64_STANDARD.encode(packed.finish()?))
        };
        let (head, body) = TEMPLATE.split_once("</head>").expect("the template has a head");
        let (body, end) = body.split_once("</body>").expect("the template has a body");
        write!(
            out,
            "{head}<style>\n{STYLE}</style>\n</head>{body}<script id=\"data\" type=\"{kind}\">{data}</script>\n"
        )?;
        write!(out, "<script type=\"module\">\n{}</script>\n</body>{end}", SCRIPTS.join("\n"))
    }
}
