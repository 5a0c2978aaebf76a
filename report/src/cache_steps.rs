//! What to type to cache a program's classes. Each list is lines of shell, with `#` before the words.

use clinit_analysis::{CacheKind, tuning::NestedJar};

pub(crate) const THROUGH_A_SCRIPT: &str = "If a script starts the JVM, put the option in JAVA_TOOL_OPTIONS.";

/// A word that a shell takes as it is.
fn quoted(word: &str) -> String {
    shlex::try_quote(&crate::text::printable(word)).unwrap_or_default().into_owned()
}

pub(crate) fn cache(kind: CacheKind) -> Vec<String> {
    let file = kind.file_name();
    let mut lines = vec![
        "# Once, and again when the jars or the JDK change, give java this option:".into(),
        kind.training_option(file),
    ];
    if let Some(options) = kind.dumping_options(file) {
        lines.extend([
            "# Then, with the program's class path:".into(),
            format!("java {} -cp CLASS_PATH", options.join(" ")),
        ]);
    }
    lines.extend(["# From then on, this one:".into(), kind.using_option(file)]);
    lines
}

pub(crate) fn unpack(NestedJar { path, start_class, folder }: &NestedJar) -> Vec<String> {
    let jar = if path.starts_with('/') { quoted(path) } else { quoted(&format!("../{path}")) };
    vec![
        "# Unpack the jar. From Spring Boot 3.3 on, `java -Djarmode=tools -jar JAR extract` does the same."
            .into(),
        format!(
            "(mkdir unpacked && cd unpacked && jar xf {jar} && cp -R META-INF {folder}/classes && jar cfm app.jar META-INF/MANIFEST.MF -C {folder}/classes .)"
        ),
        format!(
            "LIBRARIES=$(jar tf {} | sed -n 's|^{folder}/lib.*jar$|unpacked/&|p' | paste -sd: -)",
            quoted(path)
        ),
        "# In place of -jar and the jar, give java:".into(),
        format!("-cp \"unpacked/app.jar:$LIBRARIES\" {}", quoted(start_class)),
    ]
}

pub(crate) fn pack(folders: &[String]) -> Vec<String> {
    let jar = |(folder, number): (&String, usize)| {
        let suffix = if number > 1 { number.to_string() } else { String::new() };
        format!("jar cf classes{suffix}.jar -C {} .", quoted(folder))
    };
    let heading = "# A JVM caches no class from a folder. Make a jar, and put it on the class path in the folder's place:";
    [heading.into()].into_iter().chain(folders.iter().zip(1..).map(jar)).collect()
}
