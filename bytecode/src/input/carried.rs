//! The profile in a zip, found without reading its code.

use bytes::Bytes;

use super::{Attachment, AttachmentKind, layout::Layout, open::Reason, zip};
use crate::{Error, limits::Budget};

/// Its name in a `.dm`, the dex metadata that is installed beside an APK.
const DEX_METADATA_PROFILE: &str = "primary.prof";

/// The profile of a `.dm`, APK, AAB or AAR.
pub(crate) fn carried_profile(data: &Bytes, place: &str) -> Result<Attachment, Error> {
    let cut_short = || Error::unusable(place, "the zip was cut short; download or build it again");
    let archive = zip::list(zip::locate(data).ok_or_else(cut_short)?, place, &Budget::default())?;
    if let Some(entry) = archive.find(DEX_METADATA_PROFILE) {
        return Ok(Attachment { kind: AttachmentKind::BinaryProfile, archive, entry });
    }
    let attachments = Layout::of(&archive, None, u32::MAX, Reason::Input).contents.attachments;
    attachments.into_iter().find(Attachment::is_profile).ok_or_else(|| {
        let problem = "the archive holds no profile: no assets/dexopt/baseline.prof as in an APK, \
                       nor primary.prof as in a .dm";
        Error::unusable(place, problem)
    })
}

impl Attachment {
    pub fn is_profile(&self) -> bool {
        matches!(self.kind, AttachmentKind::BinaryProfile | AttachmentKind::TextProfile)
    }

    /// Whether it is all that its archive is for.
    pub fn is_dex_metadata(&self) -> bool {
        self.archive.name(self.entry) == DEX_METADATA_PROFILE
    }
}
