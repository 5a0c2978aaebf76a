//! Why a thread was on no core.

use clinit_runtime::{SleepCause, Step};

use crate::support::{MS, clinit, expect, on_each_backend};

#[test]
fn each_sleep_has_its_cause_and_a_spinning_thread_works_to_the_end() {
    let source = r#"import java.net.*; import java.util.concurrent.*;
        public class Main {
            static final Object LOCK = new Object();
            static void nap(long ms) { try { Thread.sleep(ms); } catch (InterruptedException e) {} }
            public static void main(String[] args) throws Exception {
                new Naps(); new Reads(); new Accepts(); new Collects();
                CountDownLatch held = new CountDownLatch(1);
                Thread main = Thread.currentThread();
                new Thread(() -> { synchronized (LOCK) {
                    held.countDown();
                    while (main.getState() != Thread.State.BLOCKED) Thread.yield();
                    nap(200);
                } }).start();
                held.await();
                new Contends();
                CountDownLatch spinning = new CountDownLatch(1);
                Thread spinner = new Thread(() -> { spinning.countDown(); while (true) {} }, "spinner");
                spinner.setDaemon(true);
                spinner.start();
                spinning.await();
                nap(300);
            } }
        class Naps { static { Main.nap(200); } }
        class Reads { static { try {
            // The child's sleep begins only once a slow JVM is ready to read.
            Process child = new ProcessBuilder("sh", "-c", "read line; sleep 0.4").start();
            child.getOutputStream().close();
            child.getInputStream().read();
        } catch (Exception e) {} } }
        class Accepts { static {
            try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) { server.setSoTimeout(200); server.accept(); }
            catch (Exception e) {}
        } }
        class Collects { static { for (int i = 0; i < 20; i++) System.gc(); } }
        class Contends { static { synchronized (Main.LOCK) { Main.nap(0); } } }"#;
    on_each_backend(source, |program| {
        let replay = program.record();
        let slept = |class, cause| -> u64 {
            replay
                .steps(class)
                .iter()
                .filter(|step| matches!(step, Step::SleepOn(_, own) if *own == cause))
                .map(|step| step.time_ns())
                .sum()
        };
        let waits = [
            ("Naps", SleepCause::Timer),
            ("Reads", SleepCause::Io),
            ("Accepts", SleepCause::Network),
            ("Contends", SleepCause::Monitor),
        ];
        for (class, cause) in waits {
            assert!(slept(class, cause) > 100 * MS, "{class}: {:?}", replay.steps(class));
        }
        assert!(slept("Collects", SleepCause::Collection) > 0);
        let spinner = replay
            .scenario
            .threads()
            .iter()
            .find(|&&thread| replay.scenario.thread_name(thread) == "spinner");
        let steps = replay.scenario.thread_steps(*spinner.unwrap());
        assert!(matches!(steps.last(), Some(Step::Work(_))), "{steps:?}");
    });
}

#[test]
fn hello_world_gets_no_warning_of_sleep_and_its_boot_comes_before_main() {
    on_each_backend(
        "public class Main { static int one = 1; public static void main(String[] args) {} }",
        |program| {
            program.record_into("out.json", &[], &[]);
            let output = clinit(program.folder, "run").arg("out.json").output().unwrap();
            assert!(!String::from_utf8_lossy(&output.stderr).contains("predictions"));
            let report: serde_json::Value = serde_json::from_str(&expect(
                clinit(program.folder, "run").args(["out.json", "--format=json"]),
                0,
                "",
            ))
            .unwrap();
            let start_ns = |name: &str| {
                report["classes"].as_array().unwrap().iter().find(|class| class["name"] == name).unwrap()["start_ns"].as_u64()
            };
            assert!(
                (Some(1)..start_ns("sun.launcher.LauncherHelper"))
                    .contains(&report["budget"]["boot_ns"].as_u64())
            );
        },
    );
}
