//! `clinit example`, and scenarios on standard input.

use std::fs::{self, File};

use crate::{Finished, Scratch, clinit, command, workspace};

fn with_input(args: &[&str], input: &[u8]) -> Finished {
    let scratch = Scratch::new();
    fs::write(scratch.path("input"), input).unwrap();
    command(args).stdin(File::open(scratch.path("input")).unwrap()).output().unwrap().into()
}

#[test]
fn every_scenario_is_bundled_and_runs_from_standard_input_as_from_its_file() {
    let list = clinit(&["example"]).stdout;
    let files: Vec<_> =
        fs::read_dir(workspace().join("scenarios")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(list.lines().count(), files.len());
    for file in files {
        let [name, file_name] =
            [file.file_stem(), file.file_name()].map(|name| name.unwrap().to_str().unwrap());
        assert!(list.lines().any(|line| line.starts_with(&format!("{name} "))), "{name}");
        let text = fs::read_to_string(&file).unwrap();
        assert_eq!([&clinit(&["example", name]).stdout, &clinit(&["example", file_name]).stdout], [&text; 2]);
        let (piped, named) =
            (with_input(&["run", "-"], text.as_bytes()), clinit(&["run", file.to_str().unwrap()]));
        assert_eq!((piped.status, piped.stdout), (named.status, named.stdout));
    }
}

#[test]
fn an_unknown_name_gets_help() {
    clinit(&["example", "deadlok"]).assert_refused("did you mean `deadlock`?");
    clinit(&["example", "x"]).assert_refused("`clinit example` lists them");
}

#[test]
fn each_command_reads_standard_input() {
    let file = "scenarios/rare-deadlock.toml";
    let text = fs::read(workspace().join(file)).unwrap();
    for (args, status) in [
        (&["why", "Theme", "-"][..], 0),
        (&["advise", "-"], 0),
        (&["diff", file, "-"], 0),
        (&["check", "-"], 1),
    ] {
        let finished = with_input(args, &text);
        assert_eq!((finished.status, finished.stdout.is_empty()), (status, false), "{args:?}");
    }
    with_input(&["diff", "-", "-"], &text).assert_refused("standard input holds one scenario");
}

#[test]
fn the_first_character_tells_the_format_in_any_encoding() {
    let json = "\u{feff}\r\n {\"version\": 1, \"thread\": [{\"name\": \"main\", \"run\": [\"work 7ns\"]}]}";
    for bytes in [json.into(), json.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
        assert_eq!(with_input(&["run", "-", "--format", "json"], &bytes).json()["startup_ns"], 7);
    }
    with_input(&["run", "-"], b"").assert_refused("standard input: the file is empty");
    with_input(&["run", "-"], b"version = 1\ncoers = 2")
        .assert_refused("standard input:2:1: unknown top-level key");
}
