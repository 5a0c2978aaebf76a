//! What a finding predicts, as the constants that the fixed parts of its test read.

use clinit_analysis::hazards::{ClassName, End, Finding, Strand};
use clinit_bytecode::{Program, Site};

use crate::{
    entry::loadable,
    spelling::{literal, literal_or_null},
};

/// A pool may leave all the work to the thread that waits for it, so a task gets several tries.
const TRIES_OF_A_TASK: usize = 5;

/// The class at whose initializer the first thread is held. A thread that enters alone has nobody to wait for.
pub(crate) fn held(finding: &Finding) -> Option<&ClassName> {
    finding.hold_at.as_ref().filter(|_| entrants(finding).len() > 1)
}

/// The numbers of the threads that have an entry.
fn entrants(finding: &Finding) -> Vec<String> {
    let entering = finding.threads.iter().zip(1..).filter(|(strand, _)| strand.entry.is_some());
    entering.map(|(_, number)| usize::to_string(&number)).collect()
}

pub(crate) fn deadlock(program: &Program, finding: &Finding) -> Result<String, String> {
    let held = held(finding);
    if let Some(held) = held
        && program.initializer(loadable(program, held)?).is_none()
    {
        return Err(format!("{} has no initializer at which to hold a thread", held.name));
    }
    let has_a_task = finding.threads.iter().any(|strand| strand.entry.is_none());
    let waits = finding.threads.iter().filter(|strand| !matches!(strand.end, End::Class { .. }));
    let place = |strand: &Strand| {
        let site = last_site(program, finding, strand);
        let method = site.map(|site| format!("{}.{}", site.class, site.method));
        let is_a_monitor = matches!(strand.end, End::Monitor(_));
        format!(
            "        new Place({is_a_monitor}, {}, {}),\n",
            literal_or_null(method.as_deref()),
            line(site)
        )
    };
    Ok(format!(
        "    static final String HOLD_AT = {};\n    static final int[] ENTRANTS = {{{}}};\n    \
         static final int ATTEMPTS = {};\n    \
         /** Where a thread is to wait for something other than a class, and whether that is a monitor. */\n    \
         static final Place[] PLACES = {{\n{}    }};\n",
        literal_or_null(held.map(|class| &*class.compiled)),
        entrants(finding).join(", "),
        if has_a_task { TRIES_OF_A_TASK } else { 1 },
        String::from_iter(waits.map(place)),
    ))
}

pub(crate) fn early_read(program: &Program, finding: &Finding) -> Result<String, String> {
    let [strand @ Strand { end: End::Read { class, compiled_field, .. }, .. }] = &finding.threads[..] else {
        return Err("it names no read".into());
    };
    loadable(program, class)?;
    let site = last_site(program, finding, strand);
    Ok(format!(
        "    /** The field. */\n    static final String OWNER = {}, FIELD = {};\n    \
         /** Where it is read. What is null or 0 is not predicted. */\n    \
         static final String READER = {}, READING_METHOD = {};\n    static final int LINE = {}, ATTEMPTS = 2;\n",
        literal(&class.compiled),
        literal(compiled_field),
        literal_or_null(site.map(|site| &*site.class)),
        literal_or_null(site.map(|site| &*site.method)),
        line(site),
    ))
}

/// None if it came through a mapping, and so is not what the JVM will show.
fn last_site<'f>(program: &Program, finding: &Finding, strand: &'f Strand) -> Option<&'f Site> {
    let site = strand.calls.last()?;
    let mut methods = program.methods(program.find_as_compiled(&site.class)?);
    let is_declared = methods.any(|method| program.method(method).name.decode() == site.method);
    (is_declared && finding.classes.iter().all(|class| class.name == class.compiled)).then_some(site)
}

fn line(site: Option<&Site>) -> u32 {
    site.and_then(|site| site.line).unwrap_or(0).min(0xffff)
}
