//! A change by name, and exactly what to do to make it.

use clinit_analysis::tuning::{Edit, LazyEdit, Place};

use crate::{cache_steps, document::Block, text::count};

const USERS_SHOWN: usize = 4;
const PRICE_OF_THE_QUICK_COMPILER: &str = "This turns off the optimizing compiler, so hot code never reaches its peak speed. \
    That was not measured. Keep it to commands that are over in seconds, and out of servers.";

/// `a.B.FIELD`, or the class for a whole initializer.
fn target(lazy: &LazyEdit) -> String {
    lazy.field.as_ref().map_or(lazy.place.class.clone(), |field| format!("{}.{field}", lazy.place.class))
}

pub(super) fn name(edit: &Edit) -> String {
    match edit {
        Edit::Cache { kind, repacking } => {
            let unpacked = if repacking.unpacked.is_some() { ", with the jar unpacked" } else { "" };
            format!("cache: {}{unpacked}", kind.map_or("a class-data archive", |kind| kind.phrase()))
        }
        Edit::Unpack(_) => "cache: the jar unpacked, alone".into(),
        Edit::QuickCompiler => format!("cache: {}", Edit::QUICK_COMPILER),
        Edit::Lazy(all) if all.len() > 2 => {
            format!("lazy {} with {}", target(&all[0]), count(all.len() - 1, "other"))
        }
        Edit::Lazy(all) => format!("lazy {}", all.iter().map(target).collect::<Vec<_>>().join(" with ")),
        Edit::Background { class, .. } => format!("background {class}"),
    }
}

/// As a heading.
pub(super) fn order(edit: &Edit) -> String {
    match edit {
        Edit::Cache { kind, repacking } => {
            let first = if repacking.unpacked.is_some() { "Unpack the jar and use" } else { "Use" };
            format!("{first} {}", kind.map_or("a cache", |kind| kind.phrase()))
        }
        Edit::Unpack(_) => "Unpack the jar".into(),
        Edit::QuickCompiler => "Use only the quick compiler".into(),
        Edit::Lazy(all) if all.len() > 1 => format!("Make {} lazy together", count(all.len(), "field")),
        Edit::Lazy(all) => format!("Make {} lazy", target(&all[0])),
        Edit::Background { class, .. } => format!("Initialize {class} in the background"),
    }
}

/// The options that a JVM gets for good.
pub(super) fn flags(edit: &Edit) -> Option<String> {
    match edit {
        Edit::Cache { kind, .. } => kind.map(|kind| kind.using_option(kind.file_name())),
        Edit::QuickCompiler => Some(Edit::QUICK_COMPILER.into()),
        Edit::Unpack(_) | Edit::Lazy(_) | Edit::Background { .. } => None,
    }
}

pub(super) fn steps(edit: &Edit) -> Vec<Block> {
    match edit {
        Edit::Cache { kind, repacking } => {
            let mut lines: Vec<_> = repacking.unpacked.iter().flat_map(cache_steps::unpack).collect();
            lines.extend(
                (!repacking.packed_folders.is_empty())
                    .then(|| cache_steps::pack(&repacking.packed_folders))
                    .into_iter()
                    .flatten(),
            );
            lines.extend(kind.map(cache_steps::cache).into_iter().flatten());
            vec![Block::Code("sh", lines), Block::Aside(cache_steps::THROUGH_A_SCRIPT.into())]
        }
        Edit::Unpack(jar) => vec![Block::Code("sh", cache_steps::unpack(jar))],
        Edit::QuickCompiler => vec![
            Block::Code("sh", vec![Edit::QUICK_COMPILER.into()]),
            Block::Text(PRICE_OF_THE_QUICK_COMPILER.into()),
        ],
        Edit::Lazy(all) => all.iter().flat_map(holder).collect(),
        Edit::Background { class, main } => {
            // No lambda, which would take longer to link than the trial's class took to load.
            let (language, lines) = if main.is_kotlin {
                let name = format!("{class:?}").replace('$', "\\$");
                let run = format!("    override fun run() {{ runCatching {{ Class.forName({name}) }} }}");
                (
                    "kotlin",
                    vec![
                        "object : Thread(\"early\") {".into(),
                        run,
                        "}.apply { isDaemon = true }.start()".into(),
                    ],
                )
            } else {
                let attempt = format!(
                    "        try {{ Class.forName({class:?}); }} catch (Throwable leftToItsNextUser) {{}}"
                );
                let lines = [
                    "new Thread(\"early\") {",
                    "    { setDaemon(true); }",
                    "    @Override public void run() {",
                    &attempt,
                    "    }",
                    "}.start();",
                ];
                ("java", lines.map(String::from).into())
            };
            vec![
                Block::Text(format!("In {}, first thing in main:", location(main))),
                Block::Code(language, lines),
            ]
        }
    }
}

/// `a/B.java:7 (app.jar)`
fn location(place: &Place) -> String {
    let line = place.lines.first().filter(|_| place.file.is_some()).map(|[first, _]| format!(":{first}"));
    let source = place.source.as_ref().map(|source| format!(" ({source})"));
    format!(
        "{}{}{}",
        place.file.as_ref().unwrap_or(&place.class),
        line.unwrap_or_default(),
        source.unwrap_or_default()
    )
}

fn holder(lazy: &LazyEdit) -> Vec<Block> {
    let LazyEdit { place, moved, .. } = lazy;
    let stretch =
        |&[first, last]: &[u32; 2]| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let lines = match place.lines[..] {
        [] => "its code in the initializer".into(),
        [[first, last]] if first == last => format!("line {first}"),
        _ => format!("lines {}", place.lines.iter().map(stretch).collect::<Vec<_>>().join(", ")),
    };
    let names = moved.iter().map(|field| &*field.name).collect::<Vec<_>>().join(", ");
    let holder = camel_case(lazy.field.as_deref().unwrap_or("")) + "Holder";
    let code = match &moved[..] {
        [field] if place.is_kotlin && field.is_final => {
            Block::Code("kotlin", vec![format!("val {names} by lazy {{ /* the value from {lines} */ }}")])
        }
        _ if place.is_kotlin => {
            let body = format!("    /* the declarations of {names}, and {lines} */");
            Block::Code(
                "kotlin",
                vec![format!("object {holder} {{"), body, "}".into(), new_uses(lazy, &holder)],
            )
        }
        _ => Block::Code("java", java_holder(lazy, &holder, &lines)),
    };
    let mut blocks = vec![Block::Text(format!("In {}, in place of {names}:", location(place))), code];
    if place.is_library {
        let own = lazy
            .own_frame
            .as_ref()
            .map(|frame| format!(" Your code pulls it in at {frame}."))
            .unwrap_or_default();
        blocks.push(Block::Aside(format!("That is a library, so the change is for its maintainers.{own}")));
    }
    if moved.iter().any(|field| field.visibility != "private ") && !place.is_kotlin {
        let caution = "Classes that this command did not load may use what is not private. Using the holder does not initialize the class around it.";
        blocks.push(Block::Aside(caution.into()));
    }
    blocks
}

fn java_holder(lazy: &LazyEdit, holder: &str, lines: &str) -> Vec<String> {
    let is_one_value = !lazy.is_block && lazy.moved.len() == 1;
    let value = if is_one_value { format!(" = /* the value from {lines} */") } else { String::new() };
    let widest = ["public ", "protected ", "", "private "]
        .into_iter()
        .find(|&word| lazy.moved.iter().any(|field| field.visibility == word));
    let (outer, inner) = (
        widest.unwrap_or_default(),
        if matches!(widest, Some("public " | "protected ")) { "public " } else { "" },
    );
    let fields = lazy.moved.iter().map(|field| {
        let modifier = match (field.is_final, field.is_volatile) {
            (true, _) => "final ",
            (_, true) => "volatile ",
            _ => "",
        };
        format!("    {inner}static {modifier}{} {}{value};", field.type_name, field.name)
    });
    let statements = if lazy.field.is_some() {
        format!("the statements on {lines}, with any `try` around them")
    } else {
        "the whole initializer".into()
    };
    let block = (!is_one_value).then(|| format!("    static {{ /* {statements} */ }}"));
    [format!("{outer}static final class {holder} {{")]
        .into_iter()
        .chain(fields)
        .chain(block)
        .chain(["}".into(), new_uses(lazy, holder)])
        .collect()
}

/// A comment on where the holder has to be named.
fn new_uses(LazyEdit { moved, users, .. }: &LazyEdit, holder: &str) -> String {
    let short = |user: &String| {
        user.rmatch_indices('.').nth(1).map_or(user.clone(), |(dot, _)| user[dot + 1..].into())
    };
    let mut places: Vec<_> = users.iter().take(USERS_SHOWN).map(short).collect();
    places.extend((users.len() > USERS_SHOWN).then(|| format!("and {} more", users.len() - USERS_SHOWN)));
    let places =
        if users.is_empty() { "wherever it is used".into() } else { format!("in {}", places.join(", ")) };
    let (first, others) =
        (moved.first().map_or("", |field| &field.name), if moved.len() > 1 { " and the like" } else { "" });
    format!("// Write {holder}.{first}{others} {places}.")
}

/// `BY_NAME` and `byName` give `ByName`.
fn camel_case(name: &str) -> String {
    let is_constant = !name.contains(char::is_lowercase);
    let word = |word: &str| {
        let mut letters = word.chars();
        letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters.map(|c| if is_constant { c.to_ascii_lowercase() } else { c }))
            .collect::<String>()
    };
    name.split('_').map(word).collect()
}
