//! The classes that Android starts an app with, from `AndroidManifest.xml`: binary XML in an APK, and a protocol
//! buffer in a bundle.

mod binary_xml;
mod tree;

use prost::Message;

use self::tree::{Attribute, Element, Node};
use crate::{ClassIndex, Program, Warning, input::AttachmentKind};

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
    /// Those of `providers` that are App Startup's.
    pub initializers: Vec<ClassIndex>,
    /// The other classes that metadata names for a library to make, such as Firebase's registrars.
    pub plugins: Vec<ClassIndex>,
    /// The activities, services and receivers of its main process, which an intent can start.
    pub components: Vec<ClassIndex>,
    /// The name of its package.
    pub package: Option<String>,
    /// The API level that it targets.
    pub api_level: Option<u32>,
}

const APP_STARTUP: &str = "androidx.startup";

#[doc(hidden)]
impl Program {
    /// Whether the inputs are dex code, or have an Android manifest as an AAR does.
    pub fn is_for_android(&self) -> bool {
        self.input_dex_files().next().is_some()
            || self.attachments().iter().any(|it| it.kind == AttachmentKind::AndroidManifest)
    }

    /// What the manifest of an APK or bundle starts. For any other program that is nothing.
    pub fn android_start(&self) -> AndroidStart {
        let Some((place, root)) = self.android_manifest() else { return AndroidStart::default() };
        let find = |name: String| {
            let found = self.find_named(&name);
            if found.is_none() && !name.starts_with("android.") {
                self.warn(Warning::new(&place, format!("it starts {name}, which the program lacks")));
            }
            found
        };
        let [mut application, providers, launched] =
            entries(&root).map(|names| names.into_iter().filter_map(find).collect::<Vec<_>>());

        let package = root.attribute("package");
        let class_in =
            |name: &str| self.find_named(&whole_name(package.unwrap_or_default(), without_prefix(name)));
        let in_main_process = |kind| {
            let all = root.children("application").flat_map(move |application| application.children(kind));
            all.filter(|element| element.attribute("process").is_none())
        };
        let components = ["activity", "service", "receiver"].into_iter().flat_map(in_main_process);
        let components: Vec<_> = components.filter_map(|it| class_in(it.attribute("name")?)).collect();
        // An activity's metadata is for when that activity is shown.
        let holders =
            root.children("application").chain(["provider", "service"].into_iter().flat_map(in_main_process));
        let (mut initializers, mut plugins) = (Vec::new(), Vec::new());
        for data in holders.flat_map(|holder| holder.children("meta-data")) {
            let texts = ["name", "value"].into_iter().filter_map(|key| data.attribute(key));
            let can_be_made = |class: &ClassIndex| {
                !self.class(*class).access().is_abstract() && !components.contains(class)
            };
            let named = texts.filter(|text| text.contains('.')).filter_map(class_in).filter(can_be_made);
            if data.attribute("value") == Some(APP_STARTUP) { &mut initializers } else { &mut plugins }
                .extend(named);
        }
        let api_level = root
            .children("uses-sdk")
            .find_map(|sdk| sdk.number("targetSdkVersion").or(sdk.number("minSdkVersion")));
        let (application, package) = (application.pop(), package.map(Into::into));
        AndroidStart {
            application,
            providers,
            launched,
            initializers,
            plugins,
            components,
            package,
            api_level,
        }
    }

    /// Every class that an app's manifest names, in any role. None if the program is no app.
    pub fn android_components(&self) -> Option<Vec<ClassIndex>> {
        let (_, root) = self.android_manifest()?;
        let package = root.attribute("package").unwrap_or_default();
        let (mut waiting, mut classes) = (vec![&root], Vec::new());
        while let Some(element) = waiting.pop() {
            waiting.extend(element.children.iter().flat_map(|node| &node.element));
            for Attribute { value, .. } in &element.attributes {
                classes.extend(self.find_named(&whole_name(package, without_prefix(value))));
            }
        }
        Some(classes)
    }

    /// The place and the root of the first compiled manifest. One that is damaged is a warning.
    pub(crate) fn android_manifest(&self) -> Option<(String, Element)> {
        let manifest = self.attachments().iter().find(|it| it.kind == AttachmentKind::AndroidManifest)?;
        let place = manifest.place();
        let root =
            manifest.read().and_then(|data| parse(&data).map_err(|problem| Warning::new(&place, problem)));
        Some((place, root.map_err(|warning| self.warn(warning)).ok()??))
    }
}

/// None for an AAR's manifest, which is text and starts nothing.
fn parse(data: &[u8]) -> Result<Option<Element>, String> {
    let root = match data.starts_with(&binary_xml::MAGIC) {
        true => binary_xml::parse(data).map_err(|damage| damage.to_string())?,
        false => Node::decode(data).ok().and_then(|node| node.element),
    };
    match root.filter(|root| root.name == "manifest") {
        None if !encoding_rs::UTF_8.decode(data).0.trim_start().starts_with('<') => {
            Err("this is no Android manifest, in binary XML, protocol buffer or text; build the app again"
                .into())
        }
        root => Ok(root),
    }
}

/// The names for each part of an [`AndroidStart`].
fn entries(manifest: &Element) -> [Vec<String>; 3] {
    let [mut applications, mut providers, mut launched] = [const { Vec::new() }; 3];
    for application in manifest.children("application") {
        applications.extend(application.attribute("name"));
        for provider in application.children("provider").filter(|it| it.attribute("process").is_none()) {
            let initializers =
                provider.children("meta-data").filter(|data| data.attribute("value") == Some(APP_STARTUP));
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
    [applications, providers, launched]
        .map(|names| names.into_iter().map(|name| whole_name(package, name)).collect())
}

fn whole_name(package: &str, name: &str) -> String {
    match name.find('.') {
        Some(0) | None => format!("{package}.{}", name.trim_start_matches('.')),
        Some(_) => name.into(),
    }
}

/// Firebase puts a prefix and a colon before its registrars' names.
fn without_prefix(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
