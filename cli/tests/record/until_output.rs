//! `--until-output`.

use std::process::Command;

use clinit_runtime::Step;
use tempfile::TempDir;

use crate::support::{CHECK_JNI, Program, Replay, clinit_record, expect, on_each_backend, on_each_jdk};

const SERVER: &str = r#"public class Main { public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.print("bye")));
        System.out.println("starting");
        new Thread(() -> { new Slow(); (Boolean.getBoolean("err") ? System.err : System.out).print("port 80> "); }, "acceptor").start();
        Thread.currentThread().join(30_000);
    } }
    class Slow { static { try { Thread.sleep(60); } catch (InterruptedException e) {} } }"#;

fn until(program: &Program<'_>, pattern: &str) -> Command {
    let mut command = clinit_record(program.folder);
    command.args(["--backend", program.backend]);
    command.args(["--keep-events", "-o", "out.json", "--until-output", pattern, "--"]);
    command
}

fn marking_thread(replay: &Replay) -> &str {
    let (scenario, thread) = (&replay.scenario, replay.run.startup.as_ref().unwrap().thread);
    assert!(scenario.thread_steps(thread).iter().any(|step| matches!(step, Step::Mark(_))));
    scenario.thread_name(thread)
}

#[test]
fn a_prompt_on_either_stream_marks_its_thread_and_stops_the_server_cleanly() {
    on_each_backend(SERVER, |program| {
        for (args, stdout) in
            [(&["Main"][..], "starting\nport 80> bye"), (&["-Derr=true", "Main"], "starting\nbye")]
        {
            let output =
                until(program, r"^port \d+> ").arg(program.java()).args(CHECK_JNI).args(args).output();
            let replay = program.replay(&output.unwrap(), 0);
            assert_eq!((&*replay.stdout, marking_thread(&replay)), (stdout, "acceptor"));
            assert_eq!(replay.stderr.contains("port 80> "), args.len() > 1);
            replay.assert_on_critical_path(program.folder, "Slow");
        }
    });
}

#[test]
fn output_that_no_java_thread_wrote_gives_the_time_only() {
    on_each_jdk(SERVER, |program| {
        let script = "\"$0\" -version; \"$0\" Main | { read line; echo listening; cat; }";
        let output = until(program, "listening").args(["sh", "-c", script]).arg(program.java()).output();
        let replay = program.replay(&output.unwrap(), 0);
        assert_eq!(
            (replay.scenario.info().name.as_deref(), marking_thread(&replay)),
            (Some("Main"), "(output)")
        );
        assert!(replay.stderr.contains("not by a Java thread"), "{}", replay.stderr);
    });
}

#[test]
fn a_command_that_ignores_sigterm_is_killed() {
    let folder = TempDir::new().unwrap();
    let script = "trap '' TERM; echo up; sleep 60; echo survived";
    let mut command = clinit_record(folder.path());
    assert_eq!(
        expect(command.args(["--until-output", "up", "sh", "-c", script]), 125, "being killed"),
        "up\n"
    );
}

#[test]
fn no_match_and_a_bad_pattern_are_errors() {
    on_each_jdk("public class Main { public static void main(String[] args) {} }", |program| {
        // The JVM's own line about the agent is no match.
        expect(until(program, "up").arg(program.java()).arg("Main"), 1, "never printed a match for `up`");
        expect(until(program, "(").args(["touch", "ran"]), 2, "unclosed group");
        assert!(!program.folder.join("ran").exists());
    });
}
