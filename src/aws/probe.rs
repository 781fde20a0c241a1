//! Signs and sends a probe or a KMS lookup, and keeps only the outline of its answer.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode, sign,
};
use aws_smithy_xml::decode::{Document, try_data};

use super::Route;
use super::errors::secrets_of;
use crate::policy::{Chance, redact};
use crate::readiness::CallError;
use crate::readiness::probe::{Answer, Request};

type Error = Box<dyn std::error::Error + Send + Sync>;

pub async fn send(
    route: &Route,
    region: &str,
    credentials: Credentials,
    request: &Request,
) -> Result<Answer, CallError> {
    let name = request.service.name;
    let base = route.endpoints.url(name, region)?;
    let url = match &request.bucket {
        // AWS's certificate does not cover a bucket with a dot, nor a private endpoint's any bucket.
        Some(bucket) if route.endpoints.is_configured(name) || bucket.contains('.') => {
            format!("{base}/{bucket}{}", request.path)
        }
        Some(bucket) => format!(
            "{}/{}",
            base.replacen("://", &format!("://{bucket}."), 1),
            request.path.strip_prefix('/').unwrap_or_default()
        ),
        None => format!("{base}{}", request.path),
    };
    let signed = signed(&url, region, credentials.clone(), request)
        .map_err(|error| CallError::Local(format!("the probe could not be signed: {error}")))?;
    let mut answer = outline(&route.http.send(signed).await?);
    if let Some((_, message)) = &mut answer.error {
        *message = redact(message, secrets_of(&credentials), Chance::Arns);
    }
    Ok(answer)
}

fn signed(
    url: &str,
    region: &str,
    credentials: Credentials,
    request: &Request,
) -> Result<http::Request<Vec<u8>>, Error> {
    let mut settings = SigningSettings::default();
    if request.bucket.is_some() {
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    }
    let identity = credentials.into();
    let params = aws_sigv4::sign::v4::SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name(request.service.name);
    let params = params.time(SystemTime::now()).settings(settings).build()?.into();
    let headers = || request.headers.iter().map(|(name, value)| (*name, value.as_str()));
    let signable = SignableRequest::new(
        request.method,
        url,
        headers(),
        SignableBody::Bytes(request.body.as_bytes()),
    )?;
    let (signature, _) = sign(signable, &params)?.into_parts();
    let builder = http::Request::builder()
        .method(request.method)
        .uri(url)
        .header("user-agent", concat!("iamready/", env!("CARGO_PKG_VERSION")));
    let mut outgoing = headers()
        .fold(builder, |builder, (name, value)| builder.header(name, value))
        .body(request.body.clone().into_bytes())?;
    signature.apply_to_request_http1x(&mut outgoing);
    Ok(outgoing)
}

fn outline(response: &http::Response<Vec<u8>>) -> Answer {
    let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let mut answer = Answer {
        status: response.status().as_u16(),
        marks: response.headers().keys().map(ToString::to_string).collect(),
        bucket_region: header("x-amz-bucket-region"),
        error: None,
    };
    let (mut code, mut message) = (header("x-amzn-errortype"), None);
    if let Ok(serde_json::Value::Object(fields)) = serde_json::from_slice(response.body()) {
        let text = |keys: [&str; 2]| {
            keys.iter().find_map(|key| Some(fields.get(*key)?.as_str()?.to_owned()))
        };
        (code, message) = (code.or(text(["__type", "code"])), text(["message", "Message"]));
        answer.marks.extend(fields.keys().cloned().chain(["{}".to_owned()]));
    } else if let Ok(mut document) = Document::try_from(response.body().as_slice()) {
        if let Some(root) = document.next_start_element() {
            answer.marks.insert(root.local().to_owned());
        }
        while let Some(element) = document.next_start_element() {
            match element.local() {
                "Code" => code = try_data(&mut document).ok().map(Into::into),
                "Message" => message = try_data(&mut document).ok().map(Into::into),
                _ => {}
            }
        }
    }
    // A JSON service's code may come as `namespace#Code:uri`.
    let code = code.and_then(|code| Some(code.split(':').next()?.rsplit('#').next()?.to_owned()));
    answer.error =
        code.filter(|_| answer.status >= 300).map(|code| (code, message.unwrap_or_default()));
    answer
}
