//! A guest in a registry, in the CNCF's Wasm artifact layout, with its signatures as referrers.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fumehood_record::units::Size;
use fumehood_runtime::Guest;
use fumehood_runtime::signing::Signatures;
use serde_json::{Value, json};

use super::repository::{Document, INDEX, MANIFEST, Registry, digest_of};
use crate::error::{Error, Result, refuse};
use crate::interfaces::Interfaces;

const CONFIG: &str = "application/vnd.wasm.config.v0+json";
const WASM: &str = "application/wasm";
/// The type that tools gave the layer before there was a standard.
const OLDER_WASM: &str = "application/vnd.wasm.content.layer.v1+wasm";
const SIGNATURE: &str = "application/vnd.fumehood.signature.v1";
const ENVELOPE: &str = "application/vnd.dsse.envelope.v1+json";
const EMPTY: &str = "application/vnd.oci.empty.v1+json";
/// How often a signature is added to a tag's list, and how long the list is left before it is read again.
const MAX_LISTINGS: usize = 10;
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// What a push did.
pub(crate) struct Pushed {
    /// The manifest's digest, which depends on the guest's bytes and on nothing else.
    pub(crate) manifest: String,
    /// What the tag led to before, if that was something else.
    pub(crate) replaced: Option<String>,
}

/// What a pull got.
pub(crate) struct Pulled {
    pub(crate) bytes: Vec<u8>,
    pub(crate) signatures: Signatures,
    /// The manifest's digest.
    pub(crate) manifest: String,
    /// Why signatures may be missing: the referrers API failed, and there is no tag for them.
    pub(crate) unlisted: Option<Error>,
}

/// Uploads a guest. The tag moves last, so that it never leads to a guest without its signatures.
pub(crate) fn push(registry: &mut Registry, guest: &Guest, all: &Signatures) -> Result<Pushed> {
    let (bytes, interfaces) = (guest.to_bytes()?, Interfaces::of(guest)?);
    let mut layer = descriptor(WASM, &bytes);
    layer["annotations"] = json!({"org.opencontainers.image.title": "plugin.wasm"});
    let mut config = json!({
        "architecture": "wasm",
        "created": "1970-01-01T00:00:00Z",
        "layerDigests": [layer["digest"]],
        "os": if interfaces.is_component { "wasip2" } else { "wasip1" },
    });
    if interfaces.is_component {
        config["component"] = json!({"exports": interfaces.exports, "imports": interfaces.imports});
    }
    let config = encode(config);
    let manifest = encode(json!({
        "config": descriptor(CONFIG, &config),
        "layers": [layer],
        "mediaType": MANIFEST,
        "schemaVersion": 2,
    }));
    let digest = digest_of(&manifest);
    let reference = registry.reference.clone();
    if reference.digest.as_ref().is_some_and(|named| *named != digest) {
        let message = format!("{} would be {digest}, and not {reference}", guest.name());
        Err(refuse(message, "push it to a tag, as in HOST/REPOSITORY:1.0"))?;
    }

    registry.put_blob(&bytes)?;
    registry.put_blob(&config)?;
    registry.put_manifest(&digest, MANIFEST, &manifest)?;
    attach(registry, &digest, all)?;
    let mut replaced = None;
    if let Some(tag) = &reference.tag {
        replaced = registry.manifest(tag)?.map(|old| old.digest);
        if replaced.take_if(|old| *old == digest).is_none() {
            registry.put_manifest(tag, MANIFEST, &manifest)?;
        }
    }
    Ok(Pushed { manifest: digest, replaced })
}

/// Adds signatures to those of the manifest with this digest.
pub(crate) fn attach(registry: &mut Registry, digest: &str, all: &Signatures) -> Result<()> {
    for envelope in all.lines() {
        let Document { size, .. } = existing(registry, digest)?;
        registry.put_blob(envelope.as_bytes())?;
        registry.put_blob(b"{}")?;
        let referrer = encode(json!({
            "artifactType": SIGNATURE,
            "config": descriptor(EMPTY, b"{}"),
            "layers": [descriptor(ENVELOPE, envelope.as_bytes())],
            "mediaType": MANIFEST,
            "schemaVersion": 2,
            "subject": {"digest": digest, "mediaType": MANIFEST, "size": size},
        }));
        if registry.put_manifest(&digest_of(&referrer), MANIFEST, &referrer)? {
            continue;
        }
        let mut entry = descriptor(MANIFEST, &referrer);
        entry["artifactType"] = SIGNATURE.into();
        add_to_tag(registry, &referrers_tag(digest), &entry)?;
    }
    Ok(())
}

/// Lists a referrer under a tag, as clients must without the referrers API. Others' entries stay.
///
/// A registry cannot lock a tag, so another signer may write a list that it read before this one's
/// was there. The list is read again once such a signer has had time to finish.
fn add_to_tag(registry: &mut Registry, tag: &str, entry: &Value) -> Result<()> {
    for _ in 0..MAX_LISTINGS {
        let started = Instant::now();
        let mut entries = entries(registry.manifest(tag)?);
        if entries.iter().any(|old| old["digest"] == entry["digest"]) {
            return Ok(());
        }
        entries.push(entry.clone());
        let index = json!({"manifests": entries, "mediaType": INDEX, "schemaVersion": 2});
        registry.put_manifest(tag, INDEX, &encode(index))?;
        std::thread::sleep((3 * started.elapsed()).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
    let message = format!("the signature of {} does not stay in its list", registry.reference);
    Err(refuse(message, "others may be signing it; sign it again"))
}

/// Downloads a guest with its signatures.
pub(crate) fn pull(registry: &mut Registry) -> Result<Pulled> {
    let reference = registry.reference.clone();
    let manifest = existing(registry, reference.version())?;
    let layers = manifest.json["layers"].as_array().into_iter().flatten();
    let is_wasm = |layer: &&Value| layer["mediaType"] == WASM || layer["mediaType"] == OLDER_WASM;
    let [layer] = layers.filter(is_wasm).collect::<Vec<_>>()[..] else {
        let message = format!("{reference} is not a Wasm artifact, with one layer of {WASM}");
        return Err(refuse(message, "a container image cannot be run; `fumehood push` makes one"));
    };
    if layer["size"].as_u64() > Some(Guest::MAX_SIZE) {
        let message = format!("{reference} is larger than the limit of {}", Size(Guest::MAX_SIZE));
        Err(refuse(message, "ask its author to strip it"))?;
    }
    let bytes = registry.blob(layer, Guest::MAX_SIZE)?;

    // Both lists are read, since a registry may have gained the API after something was signed.
    // Passing over a list that fails is safe: a signature that is required and missing is refused.
    let (digest, mut listed) = (manifest.digest, BTreeMap::new());
    let failure = registry.referrers(&digest, SIGNATURE, |page| add_signatures(&mut listed, page));
    let tagged = registry.manifest(&referrers_tag(&digest))?;
    let unlisted = failure.err().filter(|_| tagged.is_none());
    tagged.into_iter().for_each(|index| add_signatures(&mut listed, index));
    Ok(Pulled { bytes, signatures: signatures(registry, &listed)?, manifest: digest, unlisted })
}

/// Adds an index's signatures to those listed by digest, up to one more than there may be.
fn add_signatures(listed: &mut BTreeMap<String, Value>, index: Document) {
    for entry in entries(Some(index)) {
        if entry["artifactType"] == SIGNATURE && listed.len() <= Signatures::MAX_COUNT {
            listed.insert(entry["digest"].to_string(), entry);
        }
    }
}

fn signatures(registry: &mut Registry, listed: &BTreeMap<String, Value>) -> Result<Signatures> {
    let name = format!("a signature of {}", registry.reference);
    if listed.len() > Signatures::MAX_COUNT {
        let (reference, limit) = (&registry.reference, Signatures::MAX_COUNT);
        let message = format!("{reference} has more signatures than the limit of {limit}");
        Err(refuse(message, "ask its author to remove those that nobody checks"))?;
    }
    let (mut all, mut left) = (Signatures::default(), Signatures::MAX_SIZE);
    for entry in listed.values() {
        // A signature that was deleted may still be listed.
        if let Some(referrer) = registry.manifest(registry.digest_in(entry)?)? {
            let envelope = registry.blob(&referrer.json["layers"][0], left)?;
            left -= envelope.len() as u64;
            all.merge(Signatures::parse(&name, &envelope)?)?;
        }
    }
    Ok(all)
}

fn existing(registry: &mut Registry, version: &str) -> Result<Document> {
    let message = format!("the registry has no {}", registry.reference);
    let missing = || refuse(message, "check the repository and the tag");
    registry.manifest(version)?.ok_or_else(missing)
}

fn referrers_tag(digest: &str) -> String {
    digest.replace(':', "-")
}

fn entries(index: Option<Document>) -> Vec<Value> {
    index.and_then(|index| index.json["manifests"].as_array().cloned()).unwrap_or_default()
}

fn descriptor(media_type: &str, bytes: &[u8]) -> Value {
    json!({"digest": digest_of(bytes), "mediaType": media_type, "size": bytes.len()})
}

fn encode(mut value: Value) -> Vec<u8> {
    value.sort_all_objects();
    value.to_string().into_bytes()
}
