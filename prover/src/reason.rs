//! Why something is unproved, made fit for a reader of the library's source.

pub(crate) const LONGEST: usize = 400;

/// A reason may quote the library, and goes to a terminal.
pub(crate) fn printable(reason: &str) -> String {
    let first_line = reason.lines().next().unwrap_or_default();
    first_line.chars().map(|each| if each.is_control() { ' ' } else { each }).take(LONGEST).collect()
}

/// The messages of exceptions and of `javac` may name classes that no source has.
pub(crate) fn without_generated_names(reason: &str, test_class: &str) -> String {
    let is_in_a_name = |each: char| each.is_alphanumeric() || "_$./".contains(each);
    let mut plain = String::new();
    for piece in reason.split_inclusive(|each| !is_in_a_name(each)) {
        let name = piece.trim_end_matches(|each| !is_in_a_name(each));
        if name.contains(test_class) {
            plain += "the test's own code";
        } else if name.contains("$Proxy") {
            plain += "a stand-in argument";
        } else if let Some((class, _)) = name.split_once("$$Lambda").or_else(|| name.split_once(".lambda$")) {
            plain += &format!("a lambda in {class}");
        } else {
            plain += name;
        }
        plain += &piece[name.len()..];
    }
    plain
}

/// What the output of a `javac` that failed says of the cause.
pub(crate) fn of_javac(output: &str) -> String {
    let missing = output
        .lines()
        .find_map(|line| line.trim().strip_prefix("class file for ")?.strip_suffix(" not found"));
    if let Some(class) = missing {
        return format!("the test needs the missing class {class}");
    }
    let error = output.lines().find_map(|line| Some(line.split_once("error: ")?.1)).unwrap_or(output.trim());
    // javac's words for a call whose generic signature it cannot apply.
    match error.strip_prefix("internal error; cannot instantiate ") {
        Some(call) => format!("the test does not compile: javac cannot apply {call}"),
        None => format!("the test does not compile: {error}"),
    }
}

/// What the output of a JVM that gave no verdict says of the cause.
pub(crate) fn of_an_exit(output: &str) -> String {
    if output.contains("A fatal error has been detected by the Java Runtime") {
        return "it crashed".into();
    }
    let is_a_fault = |line: &&str| ["Error", "Exception"].iter().any(|word| line.contains(word));
    output.lines().find(is_a_fault).map_or("something called exit or halt".into(), |line| line.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_generated_name_reaches_the_reader() {
        let said =
            "jdk.proxy2.$Proxy0 is no a.B$$Lambda/0x01 (Cycle_a_B$Entries), at a.B.lambda$static$0(B.java:3)";
        assert_eq!(
            without_generated_names(said, "Cycle_a_B"),
            "a stand-in argument is no a lambda in a.B (the test's own code), at a lambda in a.B(B.java:3)"
        );
    }

    #[test]
    fn a_compiler_that_lacks_a_class_names_it() {
        let output =
            "T.java:9: error: cannot access Base\n    a.B.go();\n  class file for a.Base not found\n1 error";
        assert_eq!(of_javac(output), "the test needs the missing class a.Base");
    }

    #[test]
    fn a_crash_is_called_a_crash() {
        let output =
            "# A fatal error has been detected by the Java Runtime Environment:\n#  Internal Error (a.cpp:1)";
        assert_eq!(of_an_exit(output), "it crashed");
    }
}
