//! A manifest's elements, with the field numbers of aapt2's `Resources.proto`, in which a bundle has them.

use prost::Message;

#[derive(Clone, Message)]
pub(crate) struct Node {
    #[prost(message, optional, tag = 1)]
    pub element: Option<Element>,
}

#[derive(Clone, Message)]
pub(crate) struct Element {
    #[prost(string, tag = 3)]
    pub name: String,
    #[prost(message, repeated, tag = 4)]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = 5)]
    pub children: Vec<Node>,
}

#[derive(Clone, Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(string, tag = 3)]
    pub value: String,
    /// A boolean or a number may be only here, with no text in `value`.
    #[prost(message, optional, tag = 6)]
    pub compiled: Option<Item>,
}

#[derive(Clone, Message)]
pub(crate) struct Item {
    #[prost(message, optional, tag = 7)]
    primitive: Option<Primitive>,
}

#[derive(Clone, Message)]
struct Primitive {
    #[prost(uint32, optional, tag = 6)]
    decimal: Option<u32>,
    #[prost(bool, optional, tag = 8)]
    boolean: Option<bool>,
}

impl Attribute {
    fn text(&self) -> &str {
        match self.compiled.as_ref().and_then(|item| item.primitive.as_ref()?.boolean) {
            Some(true) => "true",
            Some(false) => "false",
            None => &self.value,
        }
    }
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(Attribute::text)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        let attribute = self.attributes.iter().find(|attribute| attribute.name == name)?;
        attribute.value.parse().ok().or_else(|| attribute.compiled.as_ref()?.primitive.as_ref()?.decimal)
    }

    pub fn children(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children
            .iter()
            .flat_map(|node| &node.element)
            .filter(move |child| child.name.starts_with(name) && child.attribute("enabled") != Some("false"))
    }
}
