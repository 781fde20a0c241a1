//! Words what IAM shows of an OpenID Connect provider.

use crate::readiness::Input;
use crate::readiness::checks::providers::{Finding, State};
use crate::wording::{Explanation, Voice, Words};

pub fn words(voice: Voice<'_>, Finding { arn, state }: &Finding) -> Words {
    let host = arn.split_once('/').unwrap_or_default().1;
    let [host, arn] = [host, arn].map(|text| voice.consumer(Input::TrustedPrincipals, text));
    match state {
        State::Exists => format!("The identity provider {host} exists.").into(),
        State::Unreadable => format!(
            "The identity provider {host} was not looked up: the caller lacks `iam:GetOpenIDConnectProvider`."
        )
        .into(),
        State::Missing => Words::Explanation(Explanation {
            headline: format!("The identity provider {host} does not exist"),
            expected: format!("the OpenID Connect provider {arn}"),
            seen: "no such provider".to_owned(),
            advice: format!(
                "IAM takes a trust policy that names a provider which was never created. {}",
                voice.order_first(
                    Input::TrustedPrincipals,
                    "`aws_iam_openid_connect_provider.NAME.arn`",
                    "the `arn` of its `aws.iam.OpenIdConnectProvider`",
                )
            ),
        }),
        State::LacksAudience { demanded, is_given, client_ids } => {
            let (source, demanded) = match is_given {
                true => (format!("{} gives", voice.name(Input::TrustContext)), voice.list(Input::TrustContext, demanded)),
                false if voice.hides_documents() => ("the trust policy demands".to_owned(), "it is secret".to_owned()),
                false => ("the trust policy demands".to_owned(), voice.list(Input::TrustContext, demanded)),
            };
            Words::Explanation(Explanation {
                headline: format!("The identity provider {host} does not take the token's audience"),
                expected: format!("a client id equal to the `aud` that {source}: {demanded}"),
                seen: format!("client ids: {}", voice.list(Input::TrustContext, client_ids)),
                advice: "STS takes a token only if its audience is one of the provider's client ids. Add that one to the provider, or correct the `aud`.".to_owned(),
            })
        }
    }
}
