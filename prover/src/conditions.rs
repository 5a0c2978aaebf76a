//! What a test sets up, so that the conditions of its finding hold.

use clinit_analysis::hazards::{ConditionKind, Finding, Member};
use clinit_bytecode::Program;

use crate::{
    arguments::{self, Arguments, Style},
    entry, spelling, types,
};

/// For a property or variable whose value the analysis does not know.
const ANY_VALUE: &str = "true";

#[derive(Default)]
pub(crate) struct Setup {
    /// Of the JVM that runs the library.
    pub options: Vec<String>,
    /// Names and values, in turn.
    pub environment: Vec<String>,
    /// The members of `Entries` that `setUp` needs, and then that method.
    pub code: String,
    /// A sentence for the test's head about each condition.
    pub notes: Vec<String>,
}

impl Setup {
    pub fn of(finding: &Finding, arguments: Arguments<'_>) -> Result<Self, String> {
        let (mut setup, mut statements) = (Self::default(), String::new());
        if let Some((class, made)) = loader(finding, arguments)? {
            // In capitals, since a field would hide a package of its name.
            setup.code += &format!("static {class} LOADER;\n\n");
            statements += &format!("    Thread.currentThread().setContextClassLoader(LOADER = {made});\n");
            setup.notes.push(format!("The threads share one {class} as their context class loader."));
        }
        let mut texts_run = Vec::new();
        for condition in &finding.conditions {
            let is_set = setup.set(&condition.kind);
            let name = format!("setUp{}", texts_run.len() + 1);
            // A setter is more likely to turn something on with true or 1.
            let filled = Arguments { style: Style::Filled, ..arguments };
            match condition.setup.as_ref().map(|first| (first, entry::method(filled, first, &name))) {
                Some((first, Ok(_))) if texts_run.contains(&&first.text) => {}
                Some((first, Ok(method))) => {
                    texts_run.push(&first.text);
                    setup.code += &format!("{method}\n");
                    statements += &format!("    {name}();\n");
                    setup.notes.push(format!("Before the threads start, it runs {}.", first.text));
                }
                _ if is_set => {}
                _ => {
                    let place = condition.site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
                    setup
                        .notes
                        .push(format!("It also needs a condition{place}, which the test does not set."));
                }
            }
        }
        setup.code += &format!("static void setUp() throws Throwable {{\n{statements}}}\n");
        Ok(setup)
    }

    /// False if a JVM cannot be started with it.
    fn set(&mut self, kind: &ConditionKind) -> bool {
        let setting = |name: &str, value: &Option<String>| {
            let value = value.as_deref().unwrap_or(ANY_VALUE);
            (!name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0'))
                .then(|| value.to_owned())
        };
        match kind {
            ConditionKind::Property { key, value } => {
                let Some(value) = setting(key, value) else { return false };
                self.add_option(format!("-D{key}={value}"));
            }
            ConditionKind::Environment { name, value } => {
                let Some(value) = setting(name, value) else { return false };
                self.notes.push(format!("It runs the library with {name}={value} in the environment."));
                self.environment.extend([name.clone(), value]);
            }
            ConditionKind::Assertions => self.add_option("-ea".into()),
            ConditionKind::ContextLoader { .. } => {}
            ConditionKind::Changed { .. }
            | ConditionKind::Caught { .. }
            | ConditionKind::Receiver { .. }
            | ConditionKind::SameBin { .. }
            | ConditionKind::NoOtherSignal { .. }
            | ConditionKind::Branch => return false,
        }
        true
    }

    fn add_option(&mut self, option: String) {
        if !self.options.contains(&option) {
            self.notes.push(format!("It runs the library with {option}."));
            self.options.push(option);
        }
    }
}

/// The class of the loader that the threads share, and the expression that makes it.
fn loader(finding: &Finding, arguments: Arguments<'_>) -> Result<Option<(String, String)>, String> {
    let program: &Program = arguments.program;
    let called = finding.threads.iter().flat_map(|strand| &strand.entry).find_map(|entry| {
        let Member::OnLoader { constructor, .. } = &entry.member else { return None };
        Some((&entry.class, constructor.clone()))
    });
    let shared = finding.conditions.iter().find_map(|condition| {
        let ConditionKind::ContextLoader { class } = &condition.kind else { return None };
        Some(class)
    });
    let Some(named) = shared.or(called.as_ref().map(|(class, _)| *class)) else { return Ok(None) };
    let class = entry::loadable(program, named)?;
    let shortest = arguments::constructors(program, class).into_iter().next();
    let constructor = called.map(|(_, constructor)| constructor);
    let constructor = constructor.or(shortest.map(|it| program.method(it).descriptor.to_string()));
    let (Some(name), Some(constructor)) = (types::class_name(program, class), constructor) else {
        return Err(format!("the class loader {} has no public constructor", spelling::comment(&named.name)));
    };
    let made = format!("new {name}({})", arguments.of(class, "<init>", &constructor)?);
    Ok(Some((name, made)))
}
