//! A command without its values, any of which may be a secret.
//!
//! What identifies the program stays: the launcher, the main class or jar, the JVM's `-X` options, and the names of
//! other options. A word that is not known to be one of those is a value.

mod shell;

use std::borrow::Cow;

use shell::Token;

const MASK: &str = "***";

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "ksh", "zsh"];
/// Programs that run the command in their arguments.
const WRAPPERS: &str = "chpst chrt command env exec gosu ionice nice nohup numactl runuser setpriv setsid stdbuf su-exec \
    sudo taskset time timeout";
/// The options of `java` whose value is the next word.
const TAKE_A_VALUE: &str = "-cp -classpath -p -d --class-path --module-path --upgrade-module-path --add-modules \
    --add-opens --add-exports --add-reads --patch-module --limit-modules --enable-native-access --describe-module --source";
/// The long options of `java` that take none.
const TAKE_NO_VALUE: [&str; 4] =
    ["--enable-preview", "--show-version", "--show-module-resolution", "--dry-run"];
/// `-X` options whose value is a command, or goes to an agent.
const HOLD_FREE_TEXT: [&str; 3] = ["-XX:OnError=", "-XX:OnOutOfMemoryError=", "-Xrun"];
/// After an option with one of these in its name comes a value, even if that looks like an option.
const SECRET_NAMES: [&str; 7] = ["pass", "pw", "token", "secret", "key", "auth", "credential"];

/// The words of a command, with `***` for each value. Masking twice changes nothing more.
///
/// ```
/// let words = ["java", "-Xmx1g", "-Ddb.password=x", "-jar", "app.jar", "--api-token", "x"].map(String::from);
/// assert_eq!(clinit_runtime::masked_words(&words).join(" "), "java -Xmx1g -Ddb.password=*** -jar app.jar --api-token ***");
/// ```
pub fn masked_words(words: &[String]) -> Vec<String> {
    let mut reader = Reader::default();
    words.iter().map(|word| reader.mask(word).into_owned()).collect()
}

/// The same for a line of shell, which may hold several commands.
pub fn masked_line(line: &str) -> String {
    let mut reader = Reader::default();
    let mask = |token| match token {
        Token::Gap(text) => Cow::from(text),
        Token::Separator(text) => {
            reader = Reader::default();
            text.into()
        }
        Token::Word { text, word } => match reader.mask(&word) {
            masked if masked == word => text.into(),
            masked if masked.contains(char::is_whitespace) => {
                format!("'{}'", masked.replace('\'', r"'\''")).into()
            }
            masked => masked.into_owned().into(),
        },
        Token::Opaque => MASK.into(),
    };
    shell::tokens(line).into_iter().map(mask).collect()
}

/// Text in which each URL has lost its user, its password and its query.
pub fn masked_urls(text: &str) -> Cow<'_, str> {
    if !text.contains("://") {
        return text.into();
    }
    let mask = |word: &str| {
        let Some((scheme, rest)) = word.split_once("://") else { return word.to_owned() };
        // People leave `/` and `?` in passwords, so the last `@` ends one.
        let rest = rest.rsplit_once('@').map_or(rest.into(), |(_, host)| format!("{MASK}@{host}"));
        match rest.find(['?', ';']) {
            Some(query) => format!("{scheme}://{}{MASK}", &rest[..=query]),
            None => format!("{scheme}://{rest}"),
        }
    };
    text.split(' ').map(mask).collect::<Vec<_>>().join(" ").into()
}

/// Whose word comes next.
#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Launcher,
    Wrapper,
    Shell,
    /// After a shell's `-c`.
    Script,
    /// Between `java` and the main class.
    Jvm,
    /// After `-jar` or `-m`.
    Main,
    /// Those of a launcher that may pass them to a JVM.
    Arguments,
    /// Those of the main class.
    ProgramArguments,
}

#[derive(Default)]
struct Reader {
    place: Place,
    expects_value: bool,
    /// Whether a masked word may have been the program, so that the next could be its argument.
    is_unsure: bool,
    follows_an_option: bool,
}

impl Reader {
    fn mask<'w>(&mut self, word: &'w str) -> Cow<'w, str> {
        let follows_an_option =
            std::mem::replace(&mut self.follows_an_option, word.starts_with('-') && !word.contains('='));
        if std::mem::take(&mut self.expects_value) {
            return MASK.into();
        }
        let program = word.rsplit(['/', '\\']).next().unwrap_or(word);
        let variable = word.split_once('=').map(|(name, _)| name).filter(|name| is_identifier(name));
        match (self.place, variable) {
            (Place::Launcher | Place::Wrapper, Some(name)) => format!("{name}={MASK}").into(),
            (Place::Launcher, _) if !word.starts_with('-') => {
                self.place = place_after(program).unwrap_or(Place::Arguments);
                identity(word)
            }
            (Place::Script, _) => {
                self.place = Place::ProgramArguments;
                masked_line(word).into()
            }
            _ if word.starts_with('-') => self.mask_option(word),
            (Place::Wrapper, _) if let Some(place) = place_after(program) => {
                (self.place, self.is_unsure) = (place, false);
                identity(word)
            }
            // A time limit, a priority or a list of cores, which may have been masked before.
            (Place::Wrapper, _) if word.starts_with(|c: char| c.is_ascii_digit()) || word == MASK => {
                MASK.into()
            }
            (Place::Wrapper, _) if follows_an_option || self.is_unsure => {
                self.is_unsure = true;
                MASK.into()
            }
            (Place::Shell | Place::Wrapper, _) => {
                self.place = Place::Arguments;
                identity(word)
            }
            // It may hold the main class, and then the next word is a value.
            (Place::Jvm, _) if word.starts_with(['@', '$', '`']) || word == MASK => {
                self.is_unsure = true;
                MASK.into()
            }
            (Place::Jvm, _) if self.is_unsure => {
                self.place = Place::ProgramArguments;
                MASK.into()
            }
            (Place::Jvm | Place::Main, _) => {
                self.place = Place::ProgramArguments;
                identity(word)
            }
            _ => MASK.into(),
        }
    }

    fn mask_option<'w>(&mut self, word: &'w str) -> Cow<'w, str> {
        let is_for_jvm = self.place == Place::Jvm;
        match word {
            "-jar" if self.place != Place::ProgramArguments => self.place = Place::Main,
            "-m" | "--module" if is_for_jvm => self.place = Place::Main,
            _ if is_for_jvm && word.starts_with("--module=") => {
                self.place = Place::ProgramArguments;
                return word.into();
            }
            _ if is_for_jvm && TAKE_A_VALUE.split(' ').any(|option| option == word) => {
                self.expects_value = true
            }
            _ if (is_for_jvm && word.starts_with("-X")) || word.starts_with("-J-X") => {
                if !HOLD_FREE_TEXT.iter().any(|option| word.contains(option)) {
                    return masked_urls(word);
                }
                let name_end = word.find('=').or(word.find(':')).map_or(word.len(), |at| at + 1);
                return format!("{}{MASK}", &word[..name_end]).into();
            }
            _ if self.place == Place::Shell && !word.starts_with("--") && word.contains('c') => {
                self.place = Place::Script;
            }
            _ => {
                let name = option_name(word, is_for_jvm);
                if name.len() < word.len() {
                    return format!("{name}{MASK}").into();
                }
                let lower_case = word.to_ascii_lowercase();
                let takes_secret = SECRET_NAMES.iter().any(|name| lower_case.contains(name));
                self.expects_value = takes_secret && !word.starts_with("-D");
                if is_for_jvm && word.starts_with("--") && !TAKE_NO_VALUE.contains(&word) {
                    self.place = Place::Arguments;
                }
            }
        }
        word.into()
    }
}

/// Where the arguments of a program that is known here go.
fn place_after(program: &str) -> Option<Place> {
    let variable = program.strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
    match program.trim_end_matches(".exe") {
        "java" | "javaw" => Some(Place::Jvm),
        _ if matches!(variable, Some("JAVA" | "JAVACMD" | "JAVA_CMD" | "JAVA_BIN")) => Some(Place::Jvm),
        name if SHELLS.contains(&name) => Some(Place::Shell),
        name => WRAPPERS.split(' ').any(|wrapper| wrapper == name).then_some(Place::Wrapper),
    }
}

/// A word that names a program. One with spaces that is no path is a whole command, given as one word.
fn identity(word: &str) -> Cow<'_, str> {
    let last = word.rsplit(char::is_whitespace).next().unwrap_or(word);
    let is_path =
        (last.contains(['/', '\\']) || last.ends_with(".jar")) && !word.contains(" -") && !word.contains('=');
    match word.split_once(char::is_whitespace) {
        Some((program, _)) if !is_path => format!("{} {MASK}", masked_urls(program)).into(),
        _ => masked_urls(word),
    }
}

/// The start of an option, with the `=` or `:` before its value.
fn option_name(word: &str, is_for_jvm: bool) -> &str {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let name = &word[..word.find(|c| !is_in_name(c)).unwrap_or(word.len())];
    let has_separator = word[name.len()..].starts_with(['=', ':']);
    let is_property = ["-D", "-P", "-J-D"].iter().any(|prefix| name.starts_with(prefix));
    let is_a_word = name.chars().all(|c| c.is_ascii_lowercase() || "-.".contains(c))
        && (!name.starts_with("-p") || ["-pass", "-password", "-path", "-port"].contains(&name));
    // A one-letter option may have its value attached, as in `-pSecret` and `-uname:secret`.
    if name.len() <= 2 || name.starts_with("--") || is_for_jvm || is_property || is_a_word {
        &word[..name.len() + usize::from(has_separator)]
    } else {
        &word[..2]
    }
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
