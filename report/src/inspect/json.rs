//! `inspect` for programs.

use std::io::{self, Write};

use clinit_bytecode::{
    ByFlags,
    summary::{Counts, ProfileSummary},
};
use serde::{Serialize, Serializer};

use super::{InspectReport, details::details_json, kind_words};
use crate::json::{VERSION, write_json};

#[derive(Serialize)]
struct InspectJson<'a> {
    version: u32,
    files: usize,
    #[serde(flatten)]
    total: CountsJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    code_units: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<Ids>,
    time_ns: u128,
    ns_per_instruction: Option<f64>,
    depth: DepthJson<'a>,
    duplicates: u64,
    missing: MissingJson,
    missing_packages: Vec<PackageJson<'a>>,
    sources: Vec<SourceJson<'a>>,
    largest_initializers: Vec<InitializerJson<'a>>,
    #[serde(flatten)]
    profiled: Option<ProfiledJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct CountsJson {
    classes: u64,
    initializers: u64,
    methods: Methods,
    instructions: u64,
    initializer_instructions: u64,
    code_bytes: u64,
}

#[derive(Serialize)]
struct Methods {
    r#abstract: u64,
    native: u64,
    regular: u64,
}

#[derive(Serialize)]
struct Ids {
    strings: u64,
    types: u64,
    fields: u64,
    methods: u64,
}

#[derive(Serialize)]
struct DepthJson<'a> {
    max: Option<usize>,
    mean: Option<f64>,
    deepest: Option<&'a str>,
    classes: &'a [u64],
}

#[derive(Serialize)]
struct MissingJson {
    classes: u64,
    supertypes: u64,
}

#[derive(Serialize)]
struct PackageJson<'a> {
    package: &'a str,
    classes: u64,
}

#[derive(Serialize)]
struct SourceJson<'a> {
    name: &'a str,
    #[serde(flatten)]
    counts: CountsJson,
}

#[derive(Serialize)]
struct InitializerJson<'a> {
    class: &'a str,
    instructions: u64,
}

#[derive(Serialize)]
struct ProfiledJson<'a> {
    profiles: Vec<FitJson<'a>>,
    profile: CoverageJson,
    startup_initializers: Vec<InitializerJson<'a>>,
    startup_strings: Vec<StringJson<'a>>,
}

#[derive(Serialize)]
struct FitJson<'a> {
    file: &'a str,
    kind: &'static str,
    matched: u64,
    unmatched: u64,
}

#[derive(Serialize)]
struct CoverageJson {
    startup_classes: u64,
    preloaded_classes: u64,
    methods: ByFlagsJson,
    code_bytes: ByFlagsJson,
    compiled_methods: u64,
    compiled_bytes: u64,
    compiled_share: Option<f64>,
    string_bytes: u64,
}

#[derive(Serialize)]
struct StringJson<'a> {
    text: &'a str,
    in_methods: u64,
    in_initializers: u64,
}

/// An object with a key for each bin: `HSP`, `HS` and so on, and `none`.
pub(super) struct ByFlagsJson {
    pub bins: ByFlags,
    pub with_unflagged: bool,
}

impl Serialize for ByFlagsJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bins = self.bins.iter().filter(|(flags, _)| flags.ran() || self.with_unflagged);
        serializer.collect_map(
            bins.map(|(flags, n)| (if flags.ran() { flags.to_string() } else { "none".into() }, n)),
        )
    }
}

impl From<Counts> for CountsJson {
    fn from(counts: Counts) -> Self {
        let Counts { classes, initializers, instructions, initializer_instructions, code_bytes, .. } = counts;
        let Counts { abstract_methods, native_methods: native, regular_methods: regular, .. } = counts;
        let methods = Methods { r#abstract: abstract_methods, native, regular };
        Self { classes, initializers, methods, instructions, initializer_instructions, code_bytes }
    }
}

impl<'a> InspectReport<'a> {
    /// Writes the report as JSON. Its lists are whole.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let (summary, depth, missing) = (self.summary, &self.summary.depth, &self.summary.missing);
        let report = InspectJson {
            version: VERSION,
            files: summary.files.len(),
            total: summary.total.into(),
            code_units: summary.dex.map(|dex| dex.code_units),
            ids: summary.dex.map(|d| Ids {
                strings: d.strings,
                types: d.types,
                fields: d.fields,
                methods: d.methods,
            }),
            time_ns: self.time.as_nanos(),
            ns_per_instruction: self.ns_per_instruction(),
            depth: DepthJson {
                max: depth.classes.len().checked_sub(1),
                mean: depth.mean(),
                deepest: depth.deepest.as_deref(),
                classes: &depth.classes,
            },
            duplicates: summary.duplicates,
            missing: MissingJson { classes: missing.classes, supertypes: missing.supertypes },
            missing_packages: missing
                .packages
                .iter()
                .map(|(package, n)| PackageJson { package, classes: *n })
                .collect(),
            sources: summary
                .files
                .iter()
                .map(|f| SourceJson { name: &f.name, counts: f.counts.into() })
                .collect(),
            largest_initializers: self.initializers(false),
            profiled: summary.profile.as_ref().map(|profile| self.profiled(profile)),
            details: self.details.map(details_json),
        };
        write_json(out, &report)
    }

    fn initializers(&self, only_startup: bool) -> Vec<InitializerJson<'a>> {
        let chosen = self.summary.initializers.iter().filter(|i| i.in_startup || !only_startup);
        chosen.map(|i| InitializerJson { class: &i.class, instructions: i.instructions }).collect()
    }

    fn profiled(&self, profile: &'a ProfileSummary) -> ProfiledJson<'a> {
        let all_bytes = self.summary.total.code_bytes;
        let profiles = profile.fits.iter().map(|fit| FitJson {
            file: &fit.place,
            kind: kind_words(fit.kind).0,
            matched: fit.matched,
            unmatched: fit.unmatched,
        });
        let strings = profile.strings.all.iter().map(|string| StringJson {
            text: &string.text,
            in_methods: string.in_methods,
            in_initializers: string.in_initializers,
        });
        ProfiledJson {
            profiles: profiles.collect(),
            profile: CoverageJson {
                startup_classes: profile.startup_classes,
                preloaded_classes: profile.preloaded_classes,
                methods: ByFlagsJson { bins: profile.methods, with_unflagged: true },
                code_bytes: ByFlagsJson { bins: profile.code_bytes, with_unflagged: true },
                compiled_methods: profile.compiled_methods,
                compiled_bytes: profile.compiled_bytes,
                compiled_share: (all_bytes > 0).then(|| profile.compiled_bytes as f64 / all_bytes as f64),
                string_bytes: profile.strings.bytes,
            },
            startup_initializers: self.initializers(true),
            startup_strings: strings.collect(),
        }
    }
}
