//! Completions in a real shell, and the man page in a real formatter.

use std::process::Command;

use clinit_testkit::{program, stdout_of};

use crate::{Scratch, clinit};

#[test]
fn bash_completes_commands_flags_and_values() {
    let Some(bash) = program("bash") else { return };
    let scratch = Scratch::new();
    scratch.file("script", clinit(&["completions", "bash"]).stdout);
    scratch.file("my hang.json", "");
    let complete = r#"source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _clinit clinit "${@: -1}" "${@: -2:1}"; IFS='|'; echo -n "${COMPREPLY[*]}""#;
    for (line, expected) in [
        ("adv", "advise"),
        ("run a.toml --gr", "--group-by"),
        ("run a.toml --group-by ", "package|source|thread|all"),
        ("check a.jar --format s", "sarif"),
        ("run a.toml --schedule my", "my hang.json"),
        ("run a.toml --top my", "my"),
        ("example rare", "rare-deadlock"),
        ("completions z", "zsh"),
    ] {
        let mut shell = Command::new(&bash);
        shell.args(["-c", complete, "bash", "clinit"]).args(line.split(' ')).current_dir(scratch.path(""));
        assert_eq!(stdout_of(&mut shell), expected, "{line}");
    }
}

#[test]
fn each_shell_gets_a_script() {
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(clinit(&["completions", shell]).stdout.contains("until-output"), "{shell}");
    }
}

#[test]
fn the_man_page_is_sound_and_has_every_flag_and_example() {
    let Some(mandoc) = program("mandoc") else { return };
    let scratch = Scratch::new();
    let file = scratch.file("clinit.1", clinit(&["man"]).stdout);
    let lint = Command::new(&mandoc).args(["-Tlint", "-Wwarning", &file]).output().unwrap().stdout;
    let lint = String::from_utf8(lint).unwrap();
    assert!(lint.lines().all(|line| line.contains("missing date")), "{lint}");

    // Bold and underlined letters are struck over.
    let struck = stdout_of(Command::new(mandoc).args(["-Tascii", "-Owidth=200", &file]));
    let page: String = struck
        .split_inclusive('\u{8}')
        .map(|part| part.strip_suffix('\u{8}').map_or(part, |part| &part[..part.len() - 1]))
        .collect();
    let help = clinit(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
    let names: Vec<_> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    let sections: Vec<_> = page.split("\nCLINIT ").skip(1).collect();
    assert!(names.contains(&"run") && names.len() == sections.len());
    for (name, section) in names.into_iter().zip(sections) {
        assert!(section.starts_with(&name.to_uppercase()));
        for line in clinit(&[name, "-h"]).stdout.lines().map(str::trim) {
            let flag =
                line.split([' ', ',']).find(|word| word.starts_with("--")).filter(|_| line.starts_with('-'));
            let wanted = if line.starts_with("clinit ") { Some(line) } else { flag };
            assert!(wanted.is_none_or(|wanted| section.contains(wanted)), "{name} lacks {wanted:?}");
        }
    }
}
