//! Which jars HotSpot takes to be on the class path when it writes an archive.
//!
//! It follows a manifest's `Class-Path`, but reads each entry as relative. So it misses the absolute ones that Linux
//! distributions write, although the program's loader finds them.

use std::{
    env,
    path::{Path, PathBuf},
};

use clinit_bytecode::Jar;
use foldhash::{HashMap, HashSet};
use percent_encoding::percent_decode_str;

pub struct ClassPath<'a> {
    /// The jars whose manifests are unread. Most programs need none read.
    unread: Vec<PathBuf>,
    known: HashSet<PathBuf>,
    answers: HashMap<&'a str, bool>,
    /// Whether the command's folder is ours. If a script has left it, nothing can be told.
    is_found: bool,
}

impl<'a> ClassPath<'a> {
    pub fn new(text: &str) -> Self {
        let unread: Vec<_> = env::split_paths(text).collect();
        let known: HashSet<_> = unread.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let is_found = !known.is_empty()
            && unread.iter().all(|path| path.is_absolute() || path.exists() || path.as_os_str().is_empty());
        Self { unread, known, answers: HashMap::default(), is_found }
    }

    pub fn lists(&mut self, url: &'a str) -> bool {
        if let Some(&answer) = self.answers.get(url) {
            return answer;
        }
        let jar = Path::new(&*percent_decode_str(url.trim_start_matches("file:")).decode_utf8_lossy())
            .canonicalize();
        let answer = jar.ok().filter(|_| self.is_found).is_none_or(|jar| self.reaches(&jar));
        self.answers.insert(url, answer);
        answer
    }

    fn reaches(&mut self, jar: &Path) -> bool {
        while !self.known.contains(jar) {
            let Some(next) = self.unread.pop() else { return false };
            let named = Jar::open(&next).map(|opened| opened.relative_class_path(&next)).unwrap_or_default();
            let new = named
                .into_iter()
                .filter(|path| path.canonicalize().is_ok_and(|path| self.known.insert(path)));
            self.unread.extend(new);
        }
        true
    }
}
