//! The APIs by which models are asked.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A model's API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// OpenAI's Chat Completions, which most servers speak.
    Chat,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Messages,
}

impl Protocol {
    const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Messages];

    /// The protocol whose path ends a URL.
    pub fn of_url(url: &str) -> Option<Self> {
        let path = url.split('?').next().unwrap_or_default();
        Self::ALL.into_iter().find(|protocol| path.ends_with(protocol.path()))
    }

    /// Its name, as users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Messages => "messages",
        }
    }

    /// Whether a request can carry a seed.
    pub fn has_seed(self) -> bool {
        self == Self::Chat
    }

    /// The warning for a user who gave a seed, where a request can carry none.
    pub fn no_seed(self) -> String {
        format!("No seed was sent: the {} protocol has none, and only chat has.", self.name())
    }

    /// The headers that each request needs, besides its type and its key.
    pub fn headers(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Messages => &[("anthropic-version", "2023-06-01")],
            Self::Chat | Self::Responses => &[],
        }
    }

    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }
}

impl FromStr for Protocol {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = |protocol: &Self| protocol.name().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(named).ok_or("expected chat, responses or messages")
    }
}
