//! A made-up app, and made-up Macrobenchmark runs of it before and after a regression.

use std::{fs, path::Path, process::Command};

use crate::{
    jdks,
    perfetto::{APP, ColdStart, Encoding, RENDERER},
    proto::{bytes, message},
    smali, stdout_of,
};

/// An element of a manifest, as a bundle has it.
pub fn element(name: &str, attributes: &[(&str, &str)], children: &[Vec<u8>]) -> Vec<u8> {
    let attributes = attributes.iter().map(|(name, value)| message(4, &[bytes(2, name), bytes(3, value)]));
    let parts =
        [bytes(3, name)].into_iter().chain(attributes).chain(children.iter().map(|child| bytes(5, child)));
    message(1, &parts.collect::<Vec<_>>())
}

/// The element of an activity that the launcher starts.
pub fn launcher(name: &str) -> Vec<u8> {
    let category = element("category", &[("name", "android.intent.category.LAUNCHER")], &[]);
    element("activity", &[("name", name)], &[element("intent-filter", &[], &[category])])
}

/// Writes an APK of the package `com.shop` that targets API level 34. Without `smali` and a JDK, the test is skipped.
///
/// # Panics
/// If the code does not assemble.
pub fn write_apk(path: &Path, code: &str, components: &[Vec<u8>], profile: Option<&str>) -> Option<()> {
    let (folder, jdk) = (tempfile::tempdir().unwrap(), jdks().pop()?);
    let parts =
        [element("uses-sdk", &[("targetSdkVersion", "34")], &[]), element("application", &[], components)];
    fs::write(
        folder.path().join("AndroidManifest.xml"),
        element("manifest", &[("package", "com.shop")], &parts),
    )
    .unwrap();
    fs::write(folder.path().join("classes.dex"), smali(code)?).unwrap();
    profile.into_iter().for_each(|rules| fs::write(folder.path().join("baseline-prof.txt"), rules).unwrap());
    stdout_of(Command::new(jdk.tool("jar")).arg("cfM").arg(path).arg("-C").arg(folder.path()).arg("."));
    Some(())
}

const CODE: &str = r#"
    .class public Lcom/shop/BaseActivity;
    .super Landroid/app/Activity;
    .class public Lcom/shop/MainActivity;
    .super Lcom/shop/BaseActivity;
    .class public Lcom/shop/Catalog;
    .super Ljava/lang/Object;
    .class public Landroidx/work/WorkManager;
    .super Ljava/lang/Object;
    .class public Landroidx/work/WorkManagerInitializer;
    .super Ljava/lang/Object;
    .class public Lcom/shop/Prices;
    .super Ljava/lang/Object;
    .field static final RATES:Ljava/util/HashMap;
    .method static constructor <clinit>()V
        .registers 2
        new-instance v0, Ljava/util/HashMap;
        invoke-direct {v0}, Ljava/util/HashMap;-><init>()V
        const-string v1, "EUR"
        invoke-static {v1}, Ljava/util/Currency;->getInstance(Ljava/lang/String;)Ljava/util/Currency;
        invoke-static {}, Ljava/text/NumberFormat;->getCurrencyInstance()Ljava/text/NumberFormat;
        sput-object v0, Lcom/shop/Prices;->RATES:Ljava/util/HashMap;
        return-void
    .end method"#;

/// An iteration whose every time is in microseconds times `pace`. After the regression, `Prices` is loaded and verified.
fn iteration(has_regressed: bool, pace: u64) -> ColdStart {
    let extra = if has_regressed { 26_000 } else { 0 };
    let mut start = ColdStart {
        package: "com.shop".into(),
        first_frame_ns: (300_000 + extra) * pace,
        slices: Vec::new(),
    };
    let mut add = |thread, at: u64, length: u64, name| start.add(thread, at * pace, length * pace, name);
    add(APP, 60_000, 70_000, "bindApplication");
    add(APP, 90_000, 20_000, "Startup");
    add(APP, 91_000, 18_000, "WorkManagerInitializer");
    add(APP, 92_000, 3_000, "Landroidx/work/WorkManager;");
    add(APP, 140_000, 90_000 + extra, "activityStart");
    add(APP, 141_000, 2_000, "Lcom/shop/MainActivity;");
    add(APP, 141_200, 1_400, "Lcom/shop/BaseActivity;");
    add(APP + 1, 150_000, 900, "Lcom/shop/Catalog;");
    if has_regressed {
        add(APP, 160_000, 2_000, "Lcom/shop/Prices;");
        add(APP, 163_000, 23_000, "VerifyClass com.shop.Prices");
    }
    add(APP, 240_000 + extra, 20_000, "activityResume");
    add(APP, 400_000 + extra, 100, "reportFullyDrawn() for ComponentActivity");
    add(APP, 405_000 + extra, 4_000, "Choreographer#doFrame 51");
    add(RENDERER, 408_000 + extra, 6_000, "DrawFrames 51");
    start
}

/// Writes `shop.apk`, and ten iterations each into `traces-before` and `traces-after`.
///
/// # Panics
/// If the folder cannot be written.
pub fn write_benchmarks(folder: &Path) -> Option<()> {
    let initializer = element(
        "meta-data",
        &[("name", "androidx.work.WorkManagerInitializer"), ("value", "androidx.startup")],
        &[],
    );
    let components = [launcher(".MainActivity"), element("provider", &[], &[initializer])];
    write_apk(&folder.join("shop.apk"), CODE, &components, Some("Lcom/shop/Catalog;\n"))?;
    let mut random = fastrand::Rng::with_seed(1);
    for (side, has_regressed) in [("traces-before", false), ("traces-after", true)] {
        let side = folder.join(side);
        fs::create_dir(&side).unwrap();
        fs::write(side.join("com.shop.benchmark-benchmarkData.json"), r#"{"context": {}, "benchmarks": []}"#)
            .unwrap();
        for number in 0..10 {
            let name =
                format!("StartupBenchmark_cold_iter{number:03}_2026-01-05-10-00-{number:02}.perfetto-trace");
            fs::write(
                side.join(name),
                iteration(has_regressed, random.u64(980..1020)).to_bytes(Encoding::Ftrace),
            )
            .unwrap();
        }
    }
    Some(())
}
