//! The classes that Android starts an app with, from `AndroidManifest.xml`: binary XML in an APK, and a protocol
//! buffer in a bundle.

use prost::Message;

use crate::{ClassIndex, Damage, Program, Warning, cursor::Cursor, input::AttachmentKind};

const XML: u16 = 0x0003;
const STRING_POOL: u16 = 0x0001;
const START_ELEMENT: u16 = 0x0102;
const END_ELEMENT: u16 = 0x0103;
const UTF8_POOL: u32 = 0x100;
const STRING_VALUE: u8 = 3;
const BOOLEAN_VALUE: u8 = 0x12;
const DEEPEST_ELEMENT: usize = 100;

#[derive(Clone, Message)]
struct Node {
    #[prost(message, optional, tag = 1)]
    element: Option<Element>,
}

#[derive(Clone, Message)]
struct Element {
    #[prost(string, tag = 3)]
    name: String,
    #[prost(message, repeated, tag = 4)]
    attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = 5)]
    children: Vec<Node>,
}

#[derive(Clone, Message)]
struct Attribute {
    #[prost(string, tag = 2)]
    name: String,
    #[prost(string, tag = 3)]
    value: String,
}

/// What Android makes when the user opens an app, in this order. A class that the program lacks is a warning.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AndroidStart {
    /// Its `Application`, whose `onCreate` comes only after the providers'.
    pub application: Option<ClassIndex>,
    /// The content providers of its main process, each followed by its App Startup initializers.
    pub providers: Vec<ClassIndex>,
    /// Its launcher activity, and for a test APK its instrumentation.
    pub launched: Vec<ClassIndex>,
}

#[doc(hidden)]
impl Program {
    /// What the manifest of an APK or bundle starts. For any other program that is nothing.
    pub fn android_start(&self) -> AndroidStart {
        let Some(manifest) = self.attachments().iter().find(|it| it.kind == AttachmentKind::AndroidManifest)
        else {
            return AndroidStart::default();
        };
        let root = manifest.read().and_then(|data| {
            let root = match Cursor::new(&data, 0).u16_le() {
                Ok(XML) => binary_xml(&data).map_err(|damage| Warning::new(manifest.place(), damage))?,
                // An AAR's manifest is text, and starts nothing.
                _ => Node::decode(&*data).unwrap_or_default().element,
            };
            Ok(root)
        });
        let root = root.map_err(|warning| self.warn(warning)).ok().flatten();
        let find = |name: String| {
            let found = self.find_named(&name);
            if found.is_none() && !name.starts_with("android.") {
                self.warn(Warning::new(
                    manifest.place(),
                    format!("it starts {name}, which the program lacks"),
                ));
            }
            found
        };
        let names = root.as_ref().map(entries).unwrap_or_default();
        let [mut application, providers, launched] =
            names.map(|names| names.into_iter().filter_map(find).collect::<Vec<_>>());
        AndroidStart { application: application.pop(), providers, launched }
    }
}

impl Element {
    fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| &*attribute.value)
    }

    fn children(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children
            .iter()
            .flat_map(|node| &node.element)
            .filter(move |child| child.name.starts_with(name) && child.attribute("enabled") != Some("false"))
    }
}

/// The names for each part of an [`AndroidStart`].
fn entries(manifest: &Element) -> [Vec<String>; 3] {
    let [mut applications, mut providers, mut launched] = [const { Vec::new() }; 3];
    for application in manifest.children("application") {
        applications.extend(application.attribute("name"));
        for provider in application.children("provider").filter(|it| it.attribute("process").is_none()) {
            let initializers = provider
                .children("meta-data")
                .filter(|data| data.attribute("value") == Some("androidx.startup"));
            providers
                .extend([provider].into_iter().chain(initializers).filter_map(|it| it.attribute("name")));
        }
        let is_launcher = |activity: &&Element| {
            let mut categories =
                activity.children("intent-filter").flat_map(|filter| filter.children("category"));
            categories.any(|category| category.attribute("name") == Some("android.intent.category.LAUNCHER"))
        };
        let launcher = application.children("activity").find(is_launcher);
        launched
            .extend(launcher.and_then(|alias| alias.attribute("targetActivity").or(alias.attribute("name"))));
    }
    launched.extend(manifest.children("instrumentation").filter_map(|it| it.attribute("name")));
    let package = manifest.attribute("package").unwrap_or_default();
    let whole = |name: &str| match name.find('.') {
        Some(0) | None => format!("{package}.{}", name.trim_start_matches('.')),
        Some(_) => name.into(),
    };
    [applications, providers, launched].map(|names| names.into_iter().map(whole).collect())
}

fn binary_xml(data: &[u8]) -> Result<Option<Element>, Damage> {
    let (mut at, mut pool, mut open) = (8, None, Vec::<Element>::new());
    while at < data.len() {
        let mut chunk = Cursor::new(data, at);
        let (kind, header, size) = (chunk.u16_le()?, usize::from(chunk.u16_le()?), chunk.u32_le()? as usize);
        match (kind, pool) {
            _ if size < 8 => return Err(chunk.damage("a chunk is shorter than its header")),
            (STRING_POOL, _) => pool = Some(at),
            (START_ELEMENT, _) if open.len() == DEEPEST_ELEMENT => {
                return Err(chunk.damage("elements nest too deep"));
            }
            (START_ELEMENT, Some(pool)) => open.push(element(data, pool, at + header, at + size)?),
            (END_ELEMENT, _) => match (open.pop(), open.last_mut()) {
                (element, Some(parent)) => parent.children.push(Node { element }),
                (root, None) => return Ok(root),
            },
            _ => {}
        }
        at += size;
    }
    Err(Damage::new(data.len(), "the manifest ends inside an element"))
}

fn element(data: &[u8], pool: usize, at: usize, end: usize) -> Result<Element, Damage> {
    const ATTRIBUTE_BYTES: usize = 20;
    let mut fields = Cursor::new(data, at + 4);
    let name = string(data, pool, fields.u32_le()?)?;
    let [first, stride, count] = [fields.u16_le()?, fields.u16_le()?, fields.u16_le()?].map(usize::from);
    let places = (0..count).map(|number| at + first + number * stride.max(ATTRIBUTE_BYTES));
    let mut attributes = Vec::new();
    for place in places.take_while(|&place| place < end) {
        let mut attribute = Cursor::new(data, place + 4);
        let (name, [.., kind], value) = (attribute.u32_le()?, attribute.array::<8>()?, attribute.u32_le()?);
        let value = match kind {
            STRING_VALUE => string(data, pool, value)?,
            BOOLEAN_VALUE => (value != 0).to_string(),
            _ => continue,
        };
        attributes.push(Attribute { name: string(data, pool, name)?, value });
    }
    Ok(Element { name, attributes, children: Vec::new() })
}

/// No name that matters has a length that needs the long form of UTF-16's.
fn string(data: &[u8], pool: usize, number: u32) -> Result<String, Damage> {
    const LONGEST: usize = 1000;
    let header = usize::from(Cursor::new(data, pool + 2).u16_le()?);
    let mut fields = Cursor::new(data, pool + 16);
    let (flags, start) = (fields.u32_le()?, fields.u32_le()? as usize);
    let offset = Cursor::new(data, pool + header + 4 * number as usize).u32_le()? as usize;
    let mut text = Cursor::new(data, pool + start + offset);
    if flags & UTF8_POOL == 0 {
        let units = usize::from(text.u16_le()?);
        let bytes = text.bytes(if units > LONGEST { 0 } else { 2 * units })?;
        return Ok(encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into());
    }
    let mut length = || {
        let first = usize::from(text.u8()?);
        Ok::<_, Damage>(if first < 0x80 { first } else { (first & 0x7f) << 8 | usize::from(text.u8()?) })
    };
    let (_units, bytes) = (length()?, length()?);
    Ok(String::from_utf8_lossy(text.bytes(bytes.min(LONGEST))?).into())
}
