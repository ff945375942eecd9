//! The access file: the credentials with which a coordinator and its workers know each other.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tonic::transport::{Certificate, ClientTlsConfig, Identity, Server, ServerTlsConfig};

/// The name in the certificate, whatever the coordinator's address.
pub const SERVER_NAME: &str = "genequorum";
const FORMAT: u32 = 1;
/// Far more than an access file holds, in case a dataset is named by mistake.
const MOST_BYTES: u64 = 1 << 16;

/// It has no `Debug`, so that the key cannot reach a log.
#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    format: u32,
    /// Its key signed `certificate` and was thrown away.
    authority: String,
    certificate: String,
    key: String,
}

#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("cannot read the access file {0}: {1}")]
    Read(PathBuf, io::Error),
    #[error("cannot create the access file {0}: {1}")]
    Create(PathBuf, io::Error),
    // The parser's own message would quote the file, key and all.
    #[error("{0} is not an access file; `genequorum access new FILE` makes one")]
    Invalid(PathBuf),
    #[error("the access file {0} has format {1}, and this version reads format {FORMAT}")]
    Format(PathBuf, u32),
}

impl Access {
    pub fn read(path: &Path) -> Result<Self, AccessError> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes))
            .map_err(|error| AccessError::Read(path.into(), error))?;
        let invalid = || AccessError::Invalid(path.into());
        let access: Self = toml::from_slice(&bytes).map_err(|_| invalid())?;
        if access.format != FORMAT {
            return Err(AccessError::Format(path.into(), access.format));
        }
        Server::builder().tls_config(access.server_tls()).map_err(|_| invalid())?;
        Ok(access)
    }

    /// Writes new credentials that only this user can read. Fails if `path` exists.
    pub fn create(path: &Path) -> Result<Self, AccessError> {
        let write = || {
            let access = Self::generate().map_err(io::Error::other)?;
            let text = toml::to_string(&access).map_err(io::Error::other)?;
            let header = "# Credentials for genequorum. Whoever has them can read a study's data.";
            // Temporary files have mode 0600.
            let mut file = NamedTempFile::new_in(folder_of(path))?;
            write!(file, "{header}\n{text}")?;
            file.as_file().sync_all()?;
            file.persist_noclobber(path)?;
            Ok(access)
        };
        write().map_err(|error| AccessError::Create(path.into(), error))
    }

    pub fn read_or_create(path: &Path) -> Result<Self, AccessError> {
        if !path.exists() {
            match Self::create(path) {
                // Another coordinator may have got there first.
                Err(_) if path.exists() => (),
                created => return created,
            }
        }
        Self::read(path)
    }

    /// rcgen's default validity is 1975 to 4096, so neither age nor a node's clock matters.
    fn generate() -> Result<Self, rcgen::Error> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "genequorum authority");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut holder = CertificateParams::new([SERVER_NAME.to_owned()])?;
        holder.distinguished_name.push(DnType::CommonName, SERVER_NAME);
        holder.extended_key_usages =
            vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        let key = KeyPair::generate()?;
        Ok(Self {
            format: FORMAT,
            authority: authority.pem(),
            certificate: holder.signed_by(&key, &authority)?.pem(),
            key: key.serialize_pem(),
        })
    }

    /// A public name for these credentials.
    pub fn id(&self) -> String {
        let unwrapped: String = self.authority.split_whitespace().collect();
        blake3::hash(unwrapped.as_bytes()).to_hex()[..16].to_owned()
    }

    pub fn authority(&self) -> Certificate {
        Certificate::from_pem(&self.authority)
    }

    pub fn identity(&self) -> Identity {
        Identity::from_pem(&self.certificate, &self.key)
    }

    pub fn server_tls(&self) -> ServerTlsConfig {
        ServerTlsConfig::new().identity(self.identity()).client_ca_root(self.authority())
    }

    pub fn client_tls(&self) -> ClientTlsConfig {
        ClientTlsConfig::new()
            .domain_name(SERVER_NAME)
            .ca_certificate(self.authority())
            .identity(self.identity())
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
