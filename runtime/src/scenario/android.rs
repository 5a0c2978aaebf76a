//! What is known of an Android app beside its steps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The device's, or the one that an estimate assumes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_level: Option<u32>,
    /// Its `Application` and its launcher activity.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<String>,
    /// The initializers that its manifest gives to App Startup.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub app_startup: Vec<String>,
    /// Whether it has a baseline profile, if its code was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_profile: Option<bool>,
    /// The scenario's classes that are in the app, and have no class rule in that profile.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unprofiled: Vec<String>,
    /// With this, the scenario's classes stand for their loading, and not for their initializers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<Launch>,
}

/// What a system trace measured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Launch {
    /// `cold`, `warm` or `hot`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub classes: BTreeMap<String, LaunchedClass>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LaunchedClass {
    /// The start and the length of its first loading slice, in nanoseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<[u64; 2]>,
    /// The same for its verifying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<[u64; 2]>,
    /// From its bytecode. No step holds this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_init_ns: Option<u64>,
}
