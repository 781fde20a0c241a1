//! STS over HTTP.

use super::reply::{leaf, nest};
use super::{Answer, Api, Reply};
use crate::{AssumeRequest, Error, Session};

pub(super) fn serve(api: &mut Api) -> Answer {
    let (now, host, key) = (api.now, api.host(), api.key());
    let result = match api.action() {
        "GetCallerIdentity" => {
            let identity = api.cloud.world.caller_identity(now, host, key)?;
            leaf("Arn", identity.arn)
                + &leaf("UserId", identity.user_id)
                + &leaf("Account", identity.account)
        }
        "AssumeRole" => {
            let request = assume_request(api)?;
            let first =
                api.route.first_views.entry((api.region().to_owned(), request.role_arn.clone()));
            let view = *first
                .or_insert_with(|| api.cloud.world.view_of_role(now, host, &request.role_arn));
            let session = api.cloud.world.assume_role_seeing(now, view, key, &request)?;
            credentials(api, session)
        }
        "AssumeRoleWithWebIdentity" => {
            let token = api.required("WebIdentityToken")?;
            if !api.cloud.settings.web_identity_tokens.iter().any(|allowed| allowed == token) {
                return Err(Error::new(
                    400,
                    "InvalidIdentityToken",
                    "The web identity token could not be validated.",
                ));
            }
            let request = assume_request(api)?;
            let session = api.cloud.world.assume_with_web_identity(now, host, &request)?;
            credentials(api, session)
        }
        _ => return Err(api.unknown_action()),
    };
    Ok(Reply::query(api.action(), &result))
}

fn assume_request(api: &Api) -> Result<AssumeRequest, Error> {
    Ok(AssumeRequest {
        role_arn: api.required("RoleArn")?.to_owned(),
        session_name: api.required("RoleSessionName")?.to_owned(),
        external_id: api.optional("ExternalId").map(str::to_owned),
        policy: api.optional("Policy").map(str::to_owned),
        duration_seconds: api.number("DurationSeconds")?,
        source_identity: api.optional("SourceIdentity").map(str::to_owned),
        tags: api.pairs("Tags.member"),
    })
}

fn credentials(api: &Api, session: Session) -> String {
    let keys = [
        leaf("AccessKeyId", session.access_key),
        leaf("SecretAccessKey", session.secret_key),
        leaf("SessionToken", session.token),
        leaf("Expiration", api.date(session.expires)),
    ];
    let user = leaf("AssumedRoleId", session.assumed_role_id) + &leaf("Arn", session.arn);
    nest("Credentials", &keys.concat()) + &nest("AssumedRoleUser", &user)
}
