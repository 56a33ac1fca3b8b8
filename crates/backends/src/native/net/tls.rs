//! Which servers are trusted, as Go decides it for the engines.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use terrace_place::Options;
use terrace_statemgr::Error;

use crate::settings::Settings;

type Certificates = Vec<CertificateDer<'static>>;

static SYSTEM: LazyLock<Certificates> =
    LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tls {
    /// The only authorities to trust, as PEM.
    pub(crate) authorities: Option<Vec<u8>>,
    /// A file of authorities to trust beside the system's. As in Go, it need not exist.
    pub(crate) more_authorities: Option<PathBuf>,
    /// A client certificate and its key, as PEM.
    pub(crate) identity: Option<String>,
    /// Whether to encrypt, but accept any certificate.
    pub(crate) insecure: bool,
}

impl Tls {
    pub(crate) fn from_environment(settings: Settings<'_>) -> Tls {
        let file = settings.variable("SSL_CERT_FILE").map(|file| settings.dir().join(file));
        Tls { more_authorities: file, ..Tls::default() }
    }

    pub(crate) fn config(&self) -> Result<ClientConfig, Error> {
        let invalid = |what: &str| Error::Settings(format!("{what} is not valid"));
        let parse = |pem: &[u8]| Vec::from_iter(CertificateDer::pem_slice_iter(pem).flatten());
        let more = || std::fs::read(self.more_authorities.as_ref()?).ok();
        let given = parse(&self.authorities.clone().or_else(more).unwrap_or_default());
        if given.is_empty() && self.authorities.is_some() {
            return Err(invalid("the CA bundle"));
        }
        let provider = aws_lc_rs::default_provider();
        let verifier = Verifier {
            given,
            trusts_system: self.authorities.is_none(),
            insecure: self.insecure,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Settings(format!("cannot set up TLS: {error}")))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let Some(pem) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok();
        let config =
            key.and_then(|key| builder.with_client_auth_cert(parse(pem.as_bytes()), key).ok());
        config.ok_or_else(|| invalid("the client certificate"))
    }
}

#[derive(Debug)]
struct Verifier {
    given: Certificates,
    trusts_system: bool,
    /// Then nothing of a certificate is read, so it may be of a version that rustls refuses.
    insecure: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.insecure {
            return Ok(ServerCertVerified::assertion());
        }
        let system = if self.trusts_system { &SYSTEM[..] } else { &[] };
        let trusted = || self.given.iter().chain(system);
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted().cloned());
        let (parsed, all) = (ParsedCertificate::try_from(own)?, self.algorithms.all);
        match verify_server_cert_signed_by_trust_anchor(&parsed, &roots, chain, now, all) {
            // A certificate that is trusted itself needs no issuer, and may be an authority's, as
            // self-signed ones usually are. rustls has checked its dates before it objects to that.
            Err(rustls::Error::InvalidCertificate(
                CertificateError::Other(_) | CertificateError::UnknownIssuer,
            )) if trusted().any(|certificate| certificate == own) => {}
            verdict => verdict?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.insecure {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.insecure {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
