//! Reading a bundle, which is untrusted input. The cheapest checks come first.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use super::{
    BLOB, COLLECTION, Contents, DEFAULT_LIMIT, ENTRY_HEADER, FORMAT, HEADER, MAGIC, OMISSION,
    Omission, RECEIPT, RUN, Spooled, TRAILER,
};
use crate::encoding::{MAX_ENCODED, decode};
use crate::{
    Blob, BlobId, BlobRef, CHUNK, Collection, CollectionId, Document, Doing, Error, Receipt,
    ReceiptId, Record, Result, RunId, Storage,
};

/// A run's texts are held in memory, so they may take only one part in this many of the limit.
const TEXTS_SHARE: u64 = 15;
const MAX_COLLECTIONS: usize = 1024;

/// What a bundle's header and trailer say of the stream between them.
pub struct Frame<'a> {
    /// The stream's size.
    pub compressed: u64,
    inflated: u64,
    /// What errors call the bundle.
    name: &'a Path,
    /// The most that it may inflate to.
    limit: u64,
}

/// Where a bundle's entries are kept once they are inflated.
pub struct Spool<'a> {
    /// Takes the bytes.
    pub writer: &'a mut dyn Write,
    /// Gives them back.
    pub storage: Arc<dyn Storage>,
    /// What errors call it.
    pub name: &'a Path,
}

/// Checks a bundle's header and checksum, and leaves the file at its compressed stream.
pub fn check_file<'a>(
    file: &mut (impl Read + Seek),
    name: &'a Path,
    limit: u64,
) -> Result<Frame<'a>> {
    let inflated = check_header(file, name, limit)?;
    let compressed = check_trailer(file, name)?;
    file.seek(SeekFrom::Start(HEADER)).doing("read", name)?;
    Ok(Frame { compressed, inflated, name, limit })
}

impl Contents {
    /// Reads and checks every entry of a bundle's inflated stream.
    pub fn read(frame: Frame<'_>, stream: impl Read, spool: Spool<'_>) -> Result<Self> {
        let reader = Reader {
            stream,
            name: frame.name,
            limit: frame.limit,
            left: frame.inflated,
            offset: 0,
            needed: HashSet::new(),
            called: HashSet::new(),
            bundle: Self {
                spool: Arc::clone(&spool.storage),
                order: Vec::new(),
                collections: Vec::new(),
                runs: HashMap::new(),
                blobs: HashMap::new(),
                lacking: HashMap::new(),
                supplied: HashMap::new(),
            },
            out: spool,
        };
        reader.read()
    }
}

fn damaged(name: &Path, why: impl std::fmt::Display) -> Error {
    Error::BadBundle(format!("{} is a damaged bundle: {why}", name.display()))
}

/// The bytes of a run's input, output and other texts, which are read whole.
fn texts_size(Record { observed, request, result }: &Record) -> u64 {
    let texts = [
        request.input,
        observed.tools,
        result.message,
        result.output,
        result.stderr,
        result.stdout,
    ];
    texts.into_iter().flatten().fold(0, |sum, text| sum.saturating_add(text.size))
}

/// Returns the size that the bundle says it inflates to.
fn check_header(file: &mut impl Read, name: &Path, limit: u64) -> Result<u64> {
    let mut header = Vec::new();
    (file.take(HEADER).read_to_end(&mut header)).doing("read", name)?;
    if header.is_empty() || !MAGIC.starts_with(&header[..header.len().min(MAGIC.len())]) {
        let message = format!("{} is not a fumehood bundle, or is damaged", name.display());
        return Err(Error::BadBundle(message));
    }
    let Ok([_, _, _, _, _, _, _, _, a, b, c, d, size @ ..]) = <[u8; 20]>::try_from(header) else {
        return Err(damaged(name, "it is cut short"));
    };
    match (u32::from_be_bytes([a, b, c, d]), u64::from_be_bytes(size)) {
        (0, _) => Err(damaged(name, "there is no format 0")),
        (found, _) if found > FORMAT => Err(Error::NewerFormat { what: "bundle", found }),
        (_, size) if size > limit => Err(Error::TooLarge { size, limit }),
        (_, size) => Ok(size),
    }
}

/// Returns the size of the compressed stream.
fn check_trailer(file: &mut (impl Read + Seek), name: &Path) -> Result<u64> {
    let size = file.seek(SeekFrom::End(0)).doing("read", name)?;
    let Some(compressed) = size.checked_sub(HEADER + TRAILER) else {
        return Err(damaged(name, "it is cut short"));
    };
    let mut hasher = blake3::Hasher::new();
    let mut trailer = [0; TRAILER as usize];
    file.rewind().doing("read", name)?;
    (hasher.update_reader(file.by_ref().take(size - TRAILER))).doing("read", name)?;
    file.read_exact(&mut trailer).doing("read", name)?;
    if hasher.finalize() != trailer {
        let why = "its checksum does not match, so it was cut short or changed";
        return Err(damaged(name, why));
    }
    Ok(compressed)
}

struct Reader<'a, 's, R> {
    stream: R,
    name: &'a Path,
    /// The most that the bundle may inflate to.
    limit: u64,
    /// How much of the declared size is still to come.
    left: u64,
    out: Spool<'s>,
    offset: u64,
    /// The blobs that the records so far name, and that have not come yet.
    needed: HashSet<BlobRef>,
    /// The runs that the records so far called.
    called: HashSet<RunId>,
    bundle: Contents,
}

impl<R: Read> Reader<'_, '_, R> {
    fn read(mut self) -> Result<Contents> {
        while self.left > 0 {
            self.entry()?;
        }
        if !matches!(self.stream.read(&mut [0]), Ok(0)) {
            return Err(self.past_declared_size());
        }
        let runs = &self.bundle.runs;
        if runs.is_empty() {
            return Err(damaged(self.name, "it holds no run"));
        }
        if let Some((run, _)) = runs.iter().find(|(_, run)| run.receipts.is_empty()) {
            return Err(damaged(self.name, format!("run {run:.12} has no receipt")));
        }
        if let Some(child) = self.called.iter().filter(|child| !runs.contains_key(child)).min() {
            return Err(damaged(self.name, format!("the child run {child:.12} is missing")));
        }
        self.bundle.order.retain(|run| !self.called.contains(run));
        if let Some(blob) = self.needed.iter().min() {
            let why = format!("blob {:.12} is missing", blob.digest);
            return Err(damaged(self.name, why));
        }
        self.out.writer.flush().doing("unpack the bundle in", self.out.name)?;
        Ok(self.bundle)
    }

    fn past_declared_size(&self) -> Error {
        damaged(self.name, "it inflates past the size that it declares")
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        (self.stream.read_exact(buffer))
            .map_err(|error| damaged(self.name, format!("it does not inflate ({error})")))
    }

    fn entry(&mut self) -> Result<()> {
        let (mut kind, mut digest, mut length) = ([0], [0; 32], [0; 8]);
        self.fill(&mut kind)?;
        self.fill(&mut digest)?;
        self.fill(&mut length)?;
        let length = u64::from_be_bytes(length);
        self.left = (self.left.checked_sub(length.saturating_add(ENTRY_HEADER)))
            .ok_or_else(|| self.past_declared_size())?;
        match kind {
            [RUN] => self.run(RunId(digest), length),
            [RECEIPT] => self.receipt(ReceiptId(digest), length),
            [COLLECTION] => self.collection(CollectionId(digest), length),
            [OMISSION] => self.omission(BlobId(digest), length),
            [BLOB] => self.blob(BlobRef { digest: BlobId(digest), size: length }),
            _ => Err(damaged(self.name, "an entry is of no known kind")),
        }
    }

    fn run(&mut self, run: RunId, length: u64) -> Result<()> {
        let (bytes, spooled) = self.small(length)?;
        let bad = |why: &str| damaged(self.name, format!("the record of run {run:.12} {why}"));
        if RunId::of(&bytes) != run {
            return Err(bad("does not match its id"));
        }
        let record: Record = decode(&bytes).map_err(|why| bad(&format!("is malformed: {why}")))?;
        let needed = texts_size(&record).saturating_mul(TEXTS_SHARE);
        if needed > self.limit.max(DEFAULT_LIMIT) {
            return Err(Error::TooMuchText { run, size: texts_size(&record), needed });
        }
        let entry = Spooled { record: spooled, receipts: Vec::new() };
        if self.bundle.runs.insert(run, entry).is_some() {
            return Err(bad("appears twice"));
        }
        self.bundle.order.push(run);
        self.called.extend(record.children());
        let held = &self.bundle.blobs;
        (self.needed).extend(record.blobs().filter(|blob| !held.contains_key(blob)));
        Ok(())
    }

    fn receipt(&mut self, id: ReceiptId, length: u64) -> Result<()> {
        let (bytes, spooled) = self.small(length)?;
        let bad = |why: &str| damaged(self.name, format!("a receipt {why}"));
        if ReceiptId::of(&bytes) != id {
            return Err(bad("does not match its digest"));
        }
        let receipt: Receipt =
            decode(&bytes).map_err(|why| bad(&format!("is malformed: {why}")))?;
        let run = self.bundle.runs.get_mut(&receipt.run);
        let run = run.ok_or_else(|| bad("is for no run before it"))?;
        run.receipts.push(spooled);
        Ok(())
    }

    fn collection(&mut self, id: CollectionId, length: u64) -> Result<()> {
        let (bytes, _) = self.small(length)?;
        let bad = |why: &str| damaged(self.name, format!("a collection {why}"));
        if CollectionId::of(&bytes) != id {
            return Err(bad("does not match its digest"));
        }
        let collection: Collection =
            decode(&bytes).map_err(|why| bad(&format!("is malformed: {why}")))?;
        if !Collection::is_name(&collection.name)
            || !Collection::is_name(&collection.kind)
            || !collection.documents.iter().all(Document::has_valid_kind)
        {
            return Err(bad("has a name or a kind that none can have"));
        }
        if !collection.runs.iter().all(|run| self.bundle.runs.contains_key(run)) {
            return Err(bad("names a run that does not come before it"));
        }
        if self.bundle.collections.len() == MAX_COLLECTIONS {
            return Err(bad(&format!("is past the limit of {MAX_COLLECTIONS}")));
        }
        let (held, documents) = (&self.bundle.blobs, collection.documents.iter());
        (self.needed).extend(documents.map(|one| one.content).filter(|b| !held.contains_key(b)));
        self.bundle.collections.push(collection);
        Ok(())
    }

    fn omission(&mut self, id: BlobId, length: u64) -> Result<()> {
        let (bytes, spooled) = self.small(length)?;
        let bad = |why: &str| damaged(self.name, format!("a list of what it leaves out {why}"));
        if spooled.reference().digest != id {
            return Err(bad("does not match its digest"));
        }
        let omission: Arc<Omission> =
            Arc::new(decode(&bytes).map_err(|why| bad(&format!("is malformed: {why}")))?);
        for blob in &omission.blobs {
            if !self.needed.remove(blob) {
                return Err(bad("repeats a blob, or has one that its runs do not need"));
            }
            self.bundle.lacking.insert(*blob, Arc::clone(&omission));
        }
        Ok(())
    }

    /// Reads an entry that is not a blob.
    fn small(&mut self, length: u64) -> Result<(Vec<u8>, Blob)> {
        if length > MAX_ENCODED {
            return Err(damaged(self.name, "a record is larger than 128MiB"));
        }
        let mut bytes = vec![0; length as usize];
        self.fill(&mut bytes)?;
        let spooled = self.bundle.spooled(BlobRef::of(&bytes), self.offset);
        self.spool(&bytes)?;
        Ok((bytes, spooled))
    }

    fn blob(&mut self, blob: BlobRef) -> Result<()> {
        let name = self.name;
        let bad = |why: &str| damaged(name, format!("blob {:.12} {why}", blob.digest));
        if !self.needed.remove(&blob) {
            return Err(bad("is repeated, or is not one that its runs need"));
        }
        self.bundle.blobs.insert(blob, self.offset);
        let mut hasher = BlobId::hasher();
        let mut buffer = vec![0; blob.size.min(CHUNK as u64) as usize];
        while hasher.count() < blob.size {
            let chunk = &mut buffer[..(blob.size - hasher.count()).min(CHUNK as u64) as usize];
            self.fill(chunk)?;
            hasher.update(chunk);
            self.spool(chunk)?;
        }
        if blob.digest != hasher.finalize().into() {
            return Err(bad("does not match its digest"));
        }
        Ok(())
    }

    fn spool(&mut self, bytes: &[u8]) -> Result<()> {
        self.offset += bytes.len() as u64;
        self.out.writer.write_all(bytes).doing("unpack the bundle in", self.out.name)
    }
}
