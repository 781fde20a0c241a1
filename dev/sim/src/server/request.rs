//! Reads the service, action and parameters out of a request in any of AWS's protocols.

use std::collections::BTreeMap;

use bytes::Bytes;
use hyper::http::request::Parts;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Call;
use super::signature::Authorization;
use crate::services::rest_action;

pub(crate) struct Request {
    /// Its time and error are not filled in.
    pub call: Call,
    /// `Null` unless the body is JSON.
    pub json: Value,
    pub(super) head: Parts,
    pub(super) body: Bytes,
}

impl Request {
    pub(super) fn new(head: Parts, body: Bytes, connection: u64) -> Request {
        let json = serde_json::from_slice(&body).unwrap_or_default();
        let mut request = Request { call: Call::default(), json, head, body };
        request.call = request.describe(connection);
        request
    }

    /// Empty if absent.
    pub fn header(&self, name: &str) -> &str {
        self.head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn query(&self) -> &str {
        self.head.uri.query().unwrap_or_default()
    }

    fn describe(&self, connection: u64) -> Call {
        let mut params: BTreeMap<_, _> =
            form_urlencoded::parse(self.query().as_bytes()).into_owned().collect();
        if let Some(fields) = self.json.as_object() {
            let text =
                |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            params.extend(fields.iter().map(|(name, value)| (name.clone(), text(value))));
        } else if self.header("content-type").starts_with("application/x-www-form-urlencoded") {
            params.extend(form_urlencoded::parse(&self.body).into_owned());
        }
        let scope = Authorization::parse(self.header("authorization")).unwrap_or_default();
        let action = if let Some((_, action)) = self.header("x-amz-target").rsplit_once('.') {
            action.to_owned()
        } else if let Some(action) = params.get("Action") {
            action.clone()
        } else {
            let path = percent_decode_str(self.head.uri.path()).decode_utf8_lossy();
            params.insert("path".to_owned(), path.to_string());
            rest_action(scope.service, self.head.method.as_str(), &path)
        };
        let unsigned_sts = scope.service.is_empty() && action == "AssumeRoleWithWebIdentity";
        Call {
            connection,
            service: if unsigned_sts { "sts" } else { scope.service }.to_owned(),
            action,
            region: scope.region.to_owned(),
            access_key: scope.access_key.to_owned(),
            host: self.header("host").to_owned(),
            user_agent: self.header("user-agent").to_owned(),
            params,
            ..Call::default()
        }
    }
}
