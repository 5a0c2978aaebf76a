//! One step as text, in both directions.

use std::{borrow::Cow, fmt};

use crate::{
    Mistake, Scenario, ScenarioBuilder, SiteId, SleepCause, Step,
    mistake::quoted,
    scenario::{FROM, middle},
    time::{ExactTime, may_go_on_a_range, nothing_after_time, split_range},
};

const VERBS: [&str; 14] = [
    "work", "load", "sleep", "use", "try", "throw", "start", "join", "signal", "await", "lock", "unlock",
    "mark", "exit",
];

/// `position` is its place in its list.
pub(super) fn parse_step(
    text: &str,
    position: usize,
    builder: &mut ScenarioBuilder,
) -> Result<Step, Mistake> {
    let text = text.trim();
    let (verb, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let rest = rest.trim_start();
    let name = || whole_name(verb, rest);
    let mut split_time = || {
        let (range @ [low, high], rest) = split_range(rest)?;
        if low < high {
            builder.set_range(position, range);
        }
        Ok::<_, Mistake>((middle(range), rest))
    };
    Ok(match verb {
        "work" => split_time().and_then(|(ns, rest)| nothing_after_time(rest).map(|()| Step::Work(ns)))?,
        "sleep" => match split_time()? {
            (ns, "") => Step::Sleep(ns),
            (ns, word) => Step::SleepOn(ns, sleep_cause(word)?),
        },
        "load" => match split_time()? {
            (ns, "") => Step::Load(ns, None),
            (ns, class) => Step::Load(ns, Some(builder.class(&whole_name(verb, class)?))),
        },
        "use" | "try" => {
            let (class, site) = split_site(verb, rest)?;
            let class = builder.class(&class);
            let site = site.map(|site| parse_site(site, builder)).transpose()?;
            if verb == "use" { Step::Use(class, site) } else { Step::Try(class, site) }
        }
        "start" => Step::Start(builder.thread(&name()?)),
        "join" => Step::Join(builder.thread(&name()?)),
        "signal" => Step::Signal(builder.event(&name()?)),
        "await" => Step::Await(builder.event(&name()?)),
        "lock" => Step::Lock(builder.lock(&name()?)),
        "unlock" => Step::Unlock(builder.lock(&name()?)),
        "mark" => Step::Mark(builder.mark(&name()?)),
        "throw" | "exit" if !rest.is_empty() => return Err(unexpected(rest, verb)),
        "throw" => Step::Throw,
        "exit" => Step::Exit,
        "" => return Err(Mistake::new("the step is empty").with_help("remove it")),
        _ => return Err(Mistake::not_one_of("step", verb, &VERBS)),
    })
}

fn sleep_cause(word: &str) -> Result<SleepCause, Mistake> {
    let words = || SleepCause::ALL.iter().map(|cause| cause.as_str()).collect::<Vec<_>>();
    let cause = SleepCause::ALL.iter().find(|cause| cause.as_str() == word);
    cause.copied().ok_or_else(|| Mistake::not_one_of("cause of sleep", word, &words()))
}

/// A frame, and each of its callers after ` from `.
fn parse_site(text: &str, builder: &mut ScenarioBuilder) -> Result<SiteId, Mistake> {
    let (mut frames, mut rest) = (Vec::new(), text);
    loop {
        let quoted = split_quoted(rest).ok().flatten();
        let (frame, callers) = match quoted {
            Some((frame, after)) if after.starts_with("from ") => (frame.into(), after.strip_prefix("from ")),
            Some((frame, "")) if !frames.is_empty() => (frame.into(), None),
            _ if frames.is_empty() && (rest.starts_with('"') || !rest.contains(FROM)) => {
                return Ok(builder.site(&whole_name("at", rest)?));
            }
            _ => rest
                .split_once(FROM)
                .map_or((Cow::from(rest), None), |(frame, callers)| (frame.into(), Some(callers))),
        };
        frames.push(frame);
        match callers {
            Some(callers) => rest = callers,
            None => return Ok(builder.stack(&frames).expect("it has a frame")),
        }
    }
}

fn unexpected(rest: &str, after: &str) -> Mistake {
    Mistake::new(format!("unexpected {} after {}", quoted(rest), quoted(after))).with_help("remove it")
}

/// A name that runs to the end of the step.
fn whole_name<'a>(after: &str, text: &'a str) -> Result<Cow<'a, str>, Mistake> {
    let name = match split_quoted(text)? {
        Some((name, "")) => name.into(),
        Some((name, rest)) => return Err(unexpected(rest, &name)),
        None => Cow::from(text),
    };
    if name.is_empty() { Err(Mistake::new(format!("`{after}` needs a name after it"))) } else { Ok(name) }
}

/// A class's name, and the text after ` at `.
fn split_site<'a>(verb: &str, text: &'a str) -> Result<(Cow<'a, str>, Option<&'a str>), Mistake> {
    let name_end = match split_quoted(text)? {
        Some((_, rest)) => text.len() - rest.len(),
        None => (memchr::memchr_iter(b' ', text.as_bytes()).find(|&space| text[space..].starts_with(" at ")))
            .unwrap_or(text.len()),
    };
    let (name, rest) = text.split_at(name_end);
    let name = whole_name(verb, name.trim_end())?;
    match rest.trim_start() {
        "" => Ok((name, None)),
        rest => match rest.strip_prefix("at ") {
            Some(site) => Ok((name, Some(site.trim_start()))),
            None => Err(unexpected(rest, &name)),
        },
    }
}

/// The JSON string that `text` starts with, if it does, and what follows.
fn split_quoted(text: &str) -> Result<Option<(String, &str)>, Mistake> {
    if !text.starts_with('"') {
        return Ok(None);
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    match strings.next() {
        Some(Ok(name)) => Ok(Some((name, text[strings.byte_offset()..].trim_start()))),
        _ => Err(Mistake::new(format!("the quoted name in {} is not a JSON string", quoted(text)))
            .with_help(r#"close the quote, and write \" for a quote and \\ for a backslash inside it"#)),
    }
}

/// Shows a step so that [`parse_step`] reads it back.
pub(super) struct StepText<'a>(pub &'a Scenario, pub &'a Step);

impl fmt::Display for StepText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(scenario, &step) = *self;
        let time = fmt::from_fn(|f| match scenario.range_of(self.1) {
            Some([low, high]) => write!(f, "{}..{}", ExactTime(low), ExactTime(high)),
            None => ExactTime(step.time_ns()).fmt(f),
        });
        let (verb, name) = match step {
            Step::Work(_) => return write!(f, "work {time}"),
            Step::Sleep(_) => return write!(f, "sleep {time}"),
            Step::SleepOn(_, cause) => return write!(f, "sleep {time} {}", cause.as_str()),
            Step::Load(_, class) => {
                write!(f, "load {time}")?;
                return class
                    .iter()
                    .try_for_each(|&class| write!(f, " {}", Name(scenario.class_name(class))));
            }
            Step::Use(class, site) | Step::Try(class, site) => {
                let verb = if matches!(step, Step::Use(..)) { "use" } else { "try" };
                write!(f, "{verb} {}", Name(scenario.class_name(class)))?;
                let mut frames = site.into_iter().flat_map(|site| scenario.site_frames(site)).enumerate();
                return frames.try_for_each(|(position, frame)| {
                    write!(f, "{}{}", if position == 0 { " at " } else { FROM }, Name(frame))
                });
            }
            Step::Throw => return f.write_str("throw"),
            Step::Exit => return f.write_str("exit"),
            Step::Start(thread) => ("start", scenario.thread_name(thread)),
            Step::Join(thread) => ("join", scenario.thread_name(thread)),
            Step::Signal(event) => ("signal", scenario.event_name(event)),
            Step::Await(event) => ("await", scenario.event_name(event)),
            Step::Lock(lock) => ("lock", scenario.lock_name(lock)),
            Step::Unlock(lock) => ("unlock", scenario.lock_name(lock)),
            Step::Mark(mark) => ("mark", scenario.mark_name(mark)),
        };
        write!(f, "{verb} {}", Name(name))
    }
}

/// A name, quoted if it would not read back bare.
struct Name<'a>(&'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0;
        if name.starts_with('"')
            || may_go_on_a_range(name)
            || name.trim() != name
            || name.contains(" at")
            || name.contains(" from")
            || name.contains(char::is_control)
        {
            serde_json::Value::from(name).fmt(f)
        } else {
            f.write_str(name)
        }
    }
}
