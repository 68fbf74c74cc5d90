//! Downloads from the Hugging Face hub, into the cache that its own clients use.
//!
//! The `hf-hub` crate would add an async runtime and a storage client to every test build, for
//! these two requests.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use ureq::tls::{RootCerts, TlsConfig};

pub struct Hub {
    pub endpoint: String,
    pub cache: PathBuf,
    pub token: Option<String>,
    pub offline: bool,
    pub show_progress: bool,
    pub timeout: Duration,
}

/// Whether `name` has the form `owner/model`.
pub fn is_model_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

impl Hub {
    /// Follows the same `HF_*` variables as the `huggingface_hub` library.
    pub fn from_env() -> Result<Self> {
        let home = directory("HF_HOME")
            .or_else(|| Some(directory("XDG_CACHE_HOME")?.join("huggingface")))
            .or_else(|| Some(env::home_dir()?.join(".cache/huggingface")));
        let in_home = |name| home.as_ref().map(|home| home.join(name));
        let saved_token =
            || fs::read_to_string(directory("HF_TOKEN_PATH").or(in_home("token"))?).ok();
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").map_or(Ok(30u32), |text| text.parse());
        let seconds =
            seconds.context("HF_HUB_DOWNLOAD_TIMEOUT is not a whole number of seconds")?;
        Ok(Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache: directory("HF_HUB_CACHE")
                .or(in_home("hub"))
                .context("there is no home folder; set HF_HOME")?,
            token: variable("HF_TOKEN")
                .or_else(saved_token)
                .filter(|token| !token.trim().is_empty()),
            offline: is_set("HF_HUB_OFFLINE"),
            show_progress: !is_set("HF_HUB_DISABLE_PROGRESS_BARS"),
            timeout: Duration::from_secs(seconds.into()),
        })
    }

    /// The folder that holds `files` of one revision of a model. If they are cached, it needs no network.
    pub fn fetch(&self, model: &str, files: &[&str]) -> Result<PathBuf> {
        let root = self.cache.join(format!("models--{}", model.replace('/', "--")));
        let snapshot = |commit: &str| root.join("snapshots").join(commit.trim());
        let known = fs::read_to_string(root.join("refs/main")).map(|commit| snapshot(&commit));
        if let Ok(folder) = known
            && files.iter().all(|file| folder.join(file).is_file())
        {
            return Ok(folder);
        }
        ensure!(
            !self.offline,
            "HF_HUB_OFFLINE is set, and {} does not have it",
            self.cache.display()
        );

        let url = |revision: &str, file| {
            format!("{}/{model}/resolve/{revision}/{file}", self.endpoint.trim_end_matches('/'))
        };
        let main = url("main", files[0]);
        let commit = self.commit_of(&main).context(main)?;
        let folder = snapshot(&commit);
        create_parent(&root.join("refs/main"))?;
        for &file in files.iter().filter(|file| !folder.join(file).is_file()) {
            let url = url(&commit, file);
            self.download(&url, &folder, file).context(url)?;
        }
        fs::write(root.join("refs/main"), commit)?;
        Ok(folder)
    }

    fn commit_of(&self, url: &str) -> Result<String> {
        // Only the hub's own answer names the commit, not that of the storage that it redirects to.
        let response = self.request(ureq::head(url), 0)?;
        let commit = response.headers().get("x-repo-commit").and_then(|value| value.to_str().ok());
        let commit = commit
            .filter(|commit| commit.len() == 40 && commit.chars().all(|c| c.is_ascii_hexdigit()));
        Ok(commit.context("the answer names no commit; has the model been renamed?")?.to_owned())
    }

    fn download(&self, url: &str, folder: &Path, file: &str) -> Result<()> {
        let body = self.request(ureq::get(url), 10)?.into_body();
        let bar = match self.show_progress {
            true => ProgressBar::new(body.content_length().unwrap_or(0)),
            false => ProgressBar::hidden(),
        };
        if self.show_progress && bar.is_hidden() {
            eprintln!("Downloading {url}");
        }
        bar.set_style(ProgressStyle::with_template(
            "{msg} {wide_bar} {bytes}/{total_bytes} {eta}",
        )?);
        bar.set_message(file.to_owned());
        // The file gets its name only once it is whole.
        let path = folder.join(file);
        let mut partial = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(create_parent(&path)?)?;
        io::copy(&mut bar.wrap_read(body.into_reader()), &mut partial)?;
        partial.persist(path)?;
        bar.finish();
        Ok(())
    }

    fn request(
        &self,
        mut request: ureq::RequestBuilder<ureq::typestate::WithoutBody>,
        redirects: u32,
    ) -> Result<ureq::http::Response<ureq::Body>> {
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {}", token.trim()));
        }
        #[allow(deprecated, reason = "its successor, aws-lc, takes minutes to build")]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(cryptography);
        let request = request
            .config()
            .tls_config(tls.build())
            .max_redirects(redirects)
            .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(self.timeout))
            .timeout_per_read(Some(self.timeout));
        request.build().call().map_err(|error| match error {
            ureq::Error::StatusCode(code @ (401 | 403 | 404)) => {
                anyhow::anyhow!(
                    "status {code}: there is no such model or file, or it needs an HF_TOKEN"
                )
            }
            error => anyhow::anyhow!("{error}; without a network, pass a folder to --model"),
        })
    }
}

fn create_parent(file: &Path) -> Result<&Path> {
    let parent = file.parent().unwrap_or(file);
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
    Ok(parent)
}

fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn directory(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name).filter(|value| !value.is_empty())?);
    match path.strip_prefix("~") {
        Ok(rest) => Some(env::home_dir()?.join(rest)),
        Err(_) => Some(path),
    }
}

fn is_set(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}
