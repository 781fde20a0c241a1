//! Which certificates to trust: the configured bundle's, or else the system's.

use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::aws::environment::{Environment, read_text, shown_path, unblocked};
use crate::policy::escape;

pub async fn client_config(environment: &Environment) -> Result<ClientConfig, String> {
    let bundle = match environment.settings.custom_ca_bundle.clone() {
        None => environment.value("AWS_CA_BUNDLE", "ca_bundle")?,
        named => named,
    };
    unblocked(move || trusting(bundle)).await
}

fn trusting(bundle: Option<String>) -> Result<ClientConfig, String> {
    let mut roots = RootCertStore::empty();
    match bundle {
        None => {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        Some(path) => {
            let unusable = |why: &str| {
                format!("The CA bundle {} cannot be used: {}.", shown_path(&path), escape(why))
            };
            let pem = read_text(&path).map_err(|error| unusable(&error.to_string()))?;
            let certificates: Result<Vec<_>, _> =
                CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
            let (added, _) = roots.add_parsable_certificates(
                certificates.map_err(|_| unusable("it is not valid PEM"))?,
            );
            if added == 0 {
                return Err(unusable("it holds no certificate in PEM form"));
            }
        }
    }
    let builder = ClientConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ));
    let builder =
        builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}
