//! The string in which R8 describes the build of a dex file.

use serde::Deserialize;

use super::DexFile;

#[derive(Deserialize)]
struct Marker {
    backend: Option<String>,
    #[serde(rename = "pg-map-id")]
    mapping_id: String,
}

impl DexFile {
    /// The ids of the mappings that R8 wrote with this file. A library that R8 had compiled to class files has its own.
    pub fn mapping_ids(&self) -> impl Iterator<Item = String> {
        // Strings are sorted, so the markers are near the end.
        let strings = (0..self.header.strings.count).rev().map_while(|id| self.string(id, 0).ok());
        strings.take_while(|text| text.0 >= b"~~".as_slice()).filter_map(|text| {
            let marker: Marker = serde_json::from_slice(text.0.strip_prefix(b"~~R8")?).ok()?;
            (marker.backend.as_deref() != Some("cf")).then_some(marker.mapping_id)
        })
    }
}
