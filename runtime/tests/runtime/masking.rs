//! Commands without their values. The expected texts were worked out by hand.

use clinit_runtime::{masked_line, masked_urls, masked_words};

const LINES: [(&str, &str); 34] = [
    ("bash -ce 'PASSWORD=S ./run S'", "bash -ce 'PASSWORD=*** ./run ***'"),
    ("'./run S' -password S", "'./run ***' -password ***"),
    ("java $OPTIONS -Xmx1g -cp S S", "java *** -Xmx1g -cp *** ***"),
    ("env A=S timeout 60 ./gradlew S", "env A=*** timeout *** ./gradlew ***"),
    ("sudo -u S ./run S", "sudo -u *** *** ***"),
    ("sudo -u S java Main S", "sudo -u *** java Main ***"),
    ("java -Xmx1g -XX:+UseSerialGC -ea -jar app.jar", "java -Xmx1g -XX:+UseSerialGC -ea -jar app.jar"),
    (
        "java -Ddb.password=S -Dflag a.Main --api-token S S",
        "java -Ddb.password=*** -Dflag a.Main --api-token *** ***",
    ),
    (
        "/jdk/bin/java -cp S --add-opens S Main --url=pg://u:S@h/d",
        "/jdk/bin/java -cp *** --add-opens *** Main --url=***",
    ),
    ("java -p S -m app/a.Main -jar S -XS -v", "java -p *** -m app/a.Main -jar *** -X*** -v"),
    ("java -javaagent:a.jar=S '-XX:OnError=post S' Main", "java -javaagent:*** -XX:OnError=*** Main"),
    ("java @options S", "java *** ***"),
    ("java $OPTIONS -jar app.jar S", "java *** -jar app.jar ***"),
    ("java --api-token S Main", "java --api-token *** ***"),
    ("java Main --pw --correct-horse", "java Main --pw ***"),
    ("java Main --password -S --key --S", "java Main --password *** --key ***"),
    (
        "java Main -pS -psecret -uS:S -verbose --lang java S",
        "java Main -p*** -p*** -u*** -verbose --lang *** ***",
    ),
    ("java -jar https://u:S@host/a.jar?key=S", "java -jar https://***@host/a.jar?***"),
    (r#""$JAVA" -Xshare:off -jar "$HEAD" S"#, r#""$JAVA" -Xshare:off -jar "$HEAD" ***"#),
    ("TOKEN=S env KEY='S S' taskset -c 0 java Main", "TOKEN=*** env KEY=*** taskset -c *** java Main"),
    ("mvn -o -Dtoken=S -Pci validate", "mvn -o -Dtoken=*** -Pci ***"),
    ("kotlinc -J-Xmx1g -J-Dkey=S S.kt", "kotlinc -J-Xmx1g -J-Dkey=*** ***"),
    ("cd S&&java Main S; echo S | ./run", "cd ***&&java Main ***; echo *** | ./run"),
    ("java Main ';' S 'S;' S", "java Main *** *** *** ***"),
    ("java Main >S 2>&1 S", "java Main >*** ***>&*** ***"),
    ("java -Dkey=$(vault read S; echo S) Main", "java -Dkey=*** Main"),
    ("java -Dkey=\"a \\\" S\" \\\n Main S", "java -Dkey=*** \\\n Main ***"),
    ("bash -ec 'java -Dkey=S Main' S", "bash -ec 'java -Dkey=*** Main' ***"),
    ("sh run.sh S", "sh run.sh ***"),
    ("java Main <<END\nS\nEND", "java Main ***"),
    ("java Main # it's S\nS", "java Main ***"),
    ("java Main 'S S", "java Main ***"),
    ("'java -Dkey=S Main'", "'java ***'"),
    ("'/my jdk/bin/java' -Dnäme=S Mäin é", "'/my jdk/bin/java' -Dn*** Mäin ***"),
];

#[test]
fn a_line_keeps_what_identifies_the_program_and_no_value() {
    for (line, masked) in LINES {
        assert_eq!(masked_line(line), masked);
        assert_eq!(masked_line(masked), masked, "when masked again");
    }
}

#[test]
fn words_are_masked_like_a_line_and_a_script_among_them_too() {
    let words = ["sh", "-c", "exec java -Dkey='S S' -jar 'my app.jar'", "S"].map(String::from);
    assert_eq!(masked_words(&words), ["sh", "-c", "exec java -Dkey=*** -jar 'my app.jar'", "***"]);
}

#[test]
fn a_url_keeps_its_host_and_path() {
    for (text, masked) in [
        ("pool jdbc:pg://u:a/b?c@db:5432/shop closer", "pool jdbc:pg://***@db:5432/shop closer"),
        ("jdbc:sqlserver://db;password=S", "jdbc:sqlserver://db;***"),
        ("worker@1?", "worker@1?"),
    ] {
        assert_eq!(masked_urls(text), masked);
    }
}

#[test]
fn no_text_panics() {
    let (signs, mut random): (Vec<_>, _) =
        ("-XDJ=:'\"\\$({})`;&|<> \n#@/éc".chars().collect(), fastrand::Rng::with_seed(1));
    for _ in 0..20_000 {
        let tail: String = (0..random.usize(..12)).map(|_| signs[random.usize(..signs.len())]).collect();
        assert!(masked_line(&format!("java -Dkey=S {tail}")).starts_with("java -Dkey=*** "));
    }
}
