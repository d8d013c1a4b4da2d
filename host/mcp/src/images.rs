//! The images that a call made or changed, as a model's provider takes them.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use fumehood_record::{BlobRef, Change};
use fumehood_runtime::Run;
use fumehood_workspace::Session;
use rmcp::model::ContentBlock;

use crate::image_header::{Format, Header};

/// How many images one result shows.
const MAX_SHOWN: usize = 4;
/// The most bytes of images in one result. They make 5 MB as base64, which is Anthropic's limit.
const MAX_BYTES: u64 = 3_750_000;
/// The longest side that Anthropic takes, in pixels.
const MAX_SIDE: u32 = 8000;
/// How many of a call's files are opened to see whether they are images.
const MAX_OPENED: usize = 64;
const EXTENSIONS: [&str; 5] = ["gif", "jpeg", "jpg", "png", "webp"];

/// A call's images, and what there is to say of each.
#[derive(Default)]
pub(crate) struct Images {
    pub(crate) blocks: Vec<ContentBlock>,
    /// The paths that the notes name.
    pub(crate) paths: Vec<String>,
    pub(crate) notes: Vec<String>,
    bytes: u64,
}

impl Images {
    /// The images among a run's files. One that was only moved is no news, and is left out.
    pub(crate) fn of(session: &Session, run: &Run) -> Self {
        let changes = run.record.result.changes.iter();
        let made = changes.filter_map(|(path, change)| match change {
            Change::File { content, from: None } => Some((path, *content)),
            _ => None,
        });
        let (named, others): (Vec<_>, Vec<_>) = made.partition(|(path, _)| is_named_as_image(path));
        let mut images = Self::default();
        let mut left_out = named.len().saturating_sub(MAX_OPENED);
        let small = others.into_iter().filter(|(_, content)| content.size <= MAX_BYTES);
        for (path, content) in named.into_iter().chain(small).take(MAX_OPENED) {
            if images.notes.len() < MAX_SHOWN {
                images.add(session, path, content);
            } else {
                left_out += usize::from(is_named_as_image(path));
            }
        }
        if left_out > 0 {
            images.notes.push(format!("Images not shown: {left_out} more. Read one to see it."));
        }
        images
    }

    /// Shows a file if it is an image, or says why it cannot.
    fn add(&mut self, session: &Session, path: &str, content: BlobRef) {
        let size = content.size;
        if size > MAX_BYTES {
            let why = format!("its {size} bytes are over the limit of {MAX_BYTES}");
            return self.refuse(path, &format!("{why}. Make a smaller copy to see it"));
        }
        let Ok(bytes) = session.content(content) else { return };
        let Some(format) = Format::of(&bytes) else { return };
        let Some(Header { width, height }) = format.header(&bytes) else {
            return self.refuse(path, "it is damaged or cut short");
        };
        if width.max(height) > MAX_SIDE {
            let why = format!("it is {width}x{height}, and a side may have {MAX_SIDE} pixels");
            return self.refuse(path, &format!("{why}. Make a smaller copy to see it"));
        }
        if self.bytes + size > MAX_BYTES {
            return self.refuse(path, "this result has no more room. Read it to see it");
        }
        self.bytes += size;
        self.blocks.push(ContentBlock::image(BASE64_STANDARD.encode(bytes), format.media_type()));
        self.paths.push(path.to_owned());
        self.notes.push(format!("Image {}: {path:?}, {width}x{height}.", self.blocks.len()));
    }

    fn refuse(&mut self, path: &str, why: &str) {
        self.paths.push(path.to_owned());
        self.notes.push(format!("The image {path:?} is not shown, since {why}."));
    }
}

fn is_named_as_image(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
