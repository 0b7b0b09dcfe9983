//! Object stores: S3, Google Cloud Storage and Azure, through `object_store`.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path as Key;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;

use super::store::Entry;
use crate::base::{Error, Result, Settings, lock};
use crate::runtime::{PerProcess, check_current_job};

pub const SCHEMES: [&str; 5] = ["s3", "s3a", "gs", "abfs", "abfss"];
const BLOCK_BYTES: u64 = 2 << 20;
/// Parquet reads its columns side by side, each in a block of its own.
const KEPT_BLOCKS: usize = 32;

static RUNTIME: LazyLock<PerProcess<tokio::runtime::Runtime>> = LazyLock::new(PerProcess::default);

#[derive(Serialize, Deserialize)]
pub struct Bucket {
    /// Such as `s3://name`.
    base: String,
    /// A forked child must not use its parent's connections.
    #[serde(skip)]
    client: PerProcess<Arc<dyn ObjectStore>>,
    settings: Arc<Settings>,
}

impl Bucket {
    pub fn new(scheme: &str, name: &str, settings: &Arc<Settings>) -> Bucket {
        Bucket { base: format!("{scheme}://{name}"), client: PerProcess::default(), settings: settings.clone() }
    }

    /// Reads one. Each file of a task comes with a copy, and they should use one client.
    pub fn shared<'de, D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Arc<Bucket>, D::Error> {
        static LAST: Mutex<std::sync::Weak<Bucket>> = Mutex::new(std::sync::Weak::new());
        let (new, mut last) = (Bucket::deserialize(input)?, lock(&LAST));
        let same = last.upgrade().filter(|last| last.base == new.base && last.settings.given() == new.settings.given());
        Ok(same.unwrap_or_else(|| {
            let new = Arc::new(new);
            *last = Arc::downgrade(&new);
            new
        }))
    }

    fn name(&self) -> &str {
        self.base.rsplit('/').next().unwrap_or_default()
    }

    /// One of Hadoop's `fs.s3a` settings; that for this bucket comes first.
    fn s3_setting(&self, name: &str) -> Option<&str> {
        let keys = [format!("fs.s3a.bucket.{}.{name}", self.name()), format!("fs.s3a.{name}")];
        keys.iter().find_map(|key| self.settings.get(key).or(self.settings.get(&format!("spark.hadoop.{key}"))))
    }

    fn s3(&self) -> AmazonS3Builder {
        let mut builder = AmazonS3Builder::from_env().with_url(&self.base);
        let keys = [
            ("access.key", AmazonS3ConfigKey::AccessKeyId),
            ("secret.key", AmazonS3ConfigKey::SecretAccessKey),
            ("session.token", AmazonS3ConfigKey::Token),
            ("endpoint.region", AmazonS3ConfigKey::Region),
        ];
        for (value, key) in keys.into_iter().filter_map(|(name, key)| Some((self.s3_setting(name)?, key))) {
            builder = builder.with_config(key, value);
        }
        if self.s3_setting("aws.credentials.provider").is_some_and(|provider| provider.contains("Anonymous")) {
            builder = builder.with_skip_signature(true);
        }
        let scheme = if self.s3_setting("connection.ssl.enabled") == Some("false") { "http" } else { "https" };
        let endpoint = self
            .s3_setting("endpoint")
            .map(|given| if given.contains("://") { given.into() } else { format!("{scheme}://{given}") });
        let from_environment = || {
            [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint]
                .iter()
                .find_map(|key| builder.get_config_value(key))
        };
        let endpoint = endpoint.or_else(from_environment);
        // An address that is a number has no names below it.
        let is_named = |endpoint: &String| {
            endpoint.split_once("://").is_some_and(|(_, host)| {
                host.split([':', '/'])
                    .next()
                    .is_some_and(|host| !host.starts_with('[') && host.parse::<std::net::Ipv4Addr>().is_err())
            })
        };
        let in_host = self.s3_setting("path.style.access").is_some_and(|flag| flag.eq_ignore_ascii_case("false"))
            && endpoint.as_ref().is_none_or(is_named);
        if in_host {
            builder = builder.with_virtual_hosted_style_request(true);
        }
        match endpoint.map(|endpoint| {
            if in_host { endpoint.replacen("://", &format!("://{}.", self.name()), 1) } else { endpoint }
        }) {
            // Only an endpoint that the user wrote so is spoken to in the clear.
            Some(endpoint) => builder
                .with_allow_http(endpoint.starts_with("http://"))
                .with_config(AmazonS3ConfigKey::S3Endpoint, endpoint),
            None => builder,
        }
    }

    fn client(&self) -> Result<Arc<dyn ObjectStore>> {
        let retry = RetryConfig { retry_timeout: Duration::from_secs(60), ..RetryConfig::default() };
        let shared = |store: object_store::Result<Box<dyn ObjectStore>>| {
            store.map(Arc::from).map_err(|cause| self.failure(Path::new(&self.base), cause))
        };
        let client = self.client.get(|| match &self.base[..2] {
            "s3" => shared(self.s3().with_retry(retry).build().map(|store| Box::new(store) as _)),
            "gs" => shared(
                GoogleCloudStorageBuilder::from_env()
                    .with_url(&self.base)
                    .with_retry(retry)
                    .build()
                    .map(|store| Box::new(store) as _),
            ),
            _ => shared(
                MicrosoftAzureBuilder::from_env()
                    .with_url(&self.base)
                    .with_retry(retry)
                    .build()
                    .map(|store| Box::new(store) as _),
            ),
        })?;
        Ok((*client).clone())
    }

    /// A server may quote a request back, keys included.
    fn failure(&self, path: &Path, cause: impl std::fmt::Display) -> Error {
        let is_secret =
            |name: &str| ["key", "secret", "token", "sas"].iter().any(|word| name.to_lowercase().contains(word));
        let given = self.settings.given().clone().into_iter().chain(
            std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into())),
        );
        let secrets = given.filter(|(name, value)| is_secret(name) && value.len() > 3);
        let text = secrets.fold(cause.to_string(), |text, (_, secret)| text.replace(&secret, "***"));
        error!(Job, "OBJECT_STORE_FAILED", "{}: {text}", path.display())
    }

    fn key(&self, path: &Path) -> Result<Key> {
        Key::parse(path.to_string_lossy().strip_prefix(&self.base).unwrap_or_default())
            .map_err(|cause| self.failure(path, cause))
    }

    fn entry(&self, object: ObjectMeta) -> Entry {
        Entry {
            path: PathBuf::from(format!("{}/{}", self.base, object.location)),
            size: object.size,
            changed: SystemTime::from(object.last_modified),
        }
    }

    /// Waits for a request about `path`, for as long as the job is wanted.
    fn ask<T, E: std::fmt::Display>(
        &self,
        path: &Path,
        request: impl AsyncFnOnce(Arc<dyn ObjectStore>, Key) -> std::result::Result<T, E>,
    ) -> Result<T> {
        let runtime = RUNTIME.get(|| {
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(Error::internal)
        })?;
        let mut request = std::pin::pin!(request(self.client()?, self.key(path)?));
        runtime.block_on(async {
            loop {
                match tokio::time::timeout(Duration::from_millis(100), &mut request).await {
                    Ok(answer) => return answer.map_err(|cause| self.failure(path, cause)),
                    Err(_) => check_current_job()?,
                }
            }
        })
    }

    /// The object at `path`, or else all those under it.
    pub fn walk(&self, path: &Path) -> Result<Vec<Entry>> {
        let objects: Vec<_> = self.ask(path, async |store, key| {
            let under: Vec<_> = store.list(Some(&key)).try_collect().await?;
            if !under.is_empty() || key.is_root() {
                return Ok(under);
            }
            match store.head(&key).await {
                Err(object_store::Error::NotFound { .. }) => Ok(Vec::new()),
                found => found.map(|object| vec![object]),
            }
        })?;
        Ok(objects.into_iter().map(|object| self.entry(object)).collect())
    }

    /// The objects in a folder whose names start with an underscore, which a listing has together.
    pub fn underscored(&self, folder: &Path) -> Result<Vec<Entry>> {
        let objects: Vec<_> = self.ask(folder, async |store, key| {
            let start = key.clone().join("_");
            let starts =
                |object: &ObjectMeta| std::future::ready(Ok(object.location.as_ref().starts_with(start.as_ref())));
            store.list_with_offset(Some(&key), &start).try_take_while(starts).try_collect().await
        })?;
        Ok(objects.into_iter().map(|object| self.entry(object)).collect())
    }

    /// `None` if there is no such object.
    pub fn get(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        self.ask(path, async |store, key| match store.get(&key).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            found => found?.bytes().await.map(|bytes| Some(bytes.to_vec())),
        })
    }

    pub fn put(&self, path: &Path, bytes: Vec<u8>) -> Result<()> {
        self.ask(path, async |store, key| store.put(&key, bytes.into()).await.map(drop))
    }

    pub fn upload(&self, local: &Path, path: &Path) -> Result<()> {
        self.ask(path, async |store, key| {
            let (mut file, mut out) = (
                std::fs::File::open(local)?,
                object_store::buffered::BufWriter::new(store, key).with_max_concurrency(2),
            );
            let mut block = vec![0; BLOCK_BYTES as usize];
            while let count @ 1.. = file.read(&mut block)? {
                out.write_all(&block[..count]).await?;
            }
            out.shutdown().await
        })
    }

    pub fn delete(&self, paths: &[PathBuf]) -> Result<()> {
        let keys = paths.iter().map(|path| self.key(path)).collect::<Result<Vec<_>>>()?;
        self.ask(Path::new(&self.base), async |store, _| {
            let outcomes: Vec<_> = store.delete_stream(futures::stream::iter(keys).map(Ok).boxed()).collect().await;
            outcomes
                .into_iter()
                .filter_map(|outcome| outcome.err())
                .find(|cause| !matches!(cause, object_store::Error::NotFound { .. }))
                .map_or(Ok(()), Err)
        })
    }
}

/// Reads an object by ranges. Its clones share the blocks that have been fetched.
#[derive(Clone)]
pub struct Object {
    bucket: Arc<Bucket>,
    path: Arc<Path>,
    size: u64,
    position: u64,
    blocks: Arc<Mutex<VecDeque<(u64, Bytes)>>>,
}

impl Object {
    pub fn new(bucket: Arc<Bucket>, path: &Path, size: u64) -> Object {
        Object { bucket, path: path.into(), size, position: 0, blocks: Arc::default() }
    }
}

impl Read for Object {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.size {
            return Ok(0);
        }
        let (start, mut blocks) = (self.position - self.position % BLOCK_BYTES, lock(&self.blocks));
        let block = match blocks.iter().position(|(own, _)| *own == start).and_then(|at| blocks.remove(at)) {
            Some((_, block)) => block,
            None => {
                let range = start..self.size.min(start + BLOCK_BYTES);
                self.bucket
                    .ask(&self.path, async |store, key| store.get_range(&key, range).await)
                    .map_err(|error| io::Error::other(error.to_string()))?
            }
        };
        let count = block.get((self.position - start) as usize..).ok_or(io::ErrorKind::UnexpectedEof)?.read(out)?;
        blocks.push_front((start, block));
        blocks.truncate(KEPT_BLOCKS);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Object {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::End(offset) => self.size.saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}

impl parquet::file::reader::Length for Object {
    fn len(&self) -> u64 {
        self.size
    }
}

impl parquet::file::reader::ChunkReader for Object {
    type T = Object;

    fn get_read(&self, position: u64) -> parquet::errors::Result<Object> {
        Ok(Object { position, ..self.clone() })
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        let mut bytes = vec![0; length.min(self.size as usize)];
        self.get_read(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
