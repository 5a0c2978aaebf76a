//! A terse way to write scenarios in tests.

/// A scenario's TOML, from lines such as `class B extends=A: work 1ns; use C` and `thread main: use B`.
pub fn sketch(lines: &str) -> String {
    let mut text = String::from("version = 1\n");
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let Some((head, steps)) = line.split_once(':') else {
            text += &format!("{line}\n");
            continue;
        };
        let words: Vec<_> = head.split(' ').collect();
        text += &format!("[[{}]]\nname = {:?}\n", words[0], words[1]);
        for option in &words[2..] {
            text += &match option.split_once('=') {
                Some(("extends", name)) if words[0] == "class" => format!("extends = {name:?}\n"),
                Some(("source", name)) => format!("source = {name:?}\n"),
                Some((key, names)) => format!("{key} = {:?}\n", names.split(',').collect::<Vec<_>>()),
                None => format!("{option} = true\n"),
            };
        }
        let steps: Vec<_> = steps.split(';').map(str::trim).filter(|step| !step.is_empty()).collect();
        text += &format!("{} = {steps:?}\n", if words[0] == "thread" { "run" } else { "init" });
    }
    text
}
