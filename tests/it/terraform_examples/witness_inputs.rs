//! The witness module's inputs: the released ones, and whole resources.

use rig::engine::Flavour;
use sha2::{Digest, Sha256};

use super::example::{Example, changes};
use crate::support::assert_fails;

const WHOLE: &str =
    "  role        = aws_iam_role.access\n  policies    = [aws_iam_role_policy.pull]\n";
const ARN: &str = "  role_arn = aws_iam_role.access.arn\n";
const ID: &str = "  role_unique_id = aws_iam_role.access.unique_id\n";

#[test]
#[ignore = "slow: runs with --full"]
fn the_released_inputs_keep_their_hash_and_moving_on_changes_no_consumer() {
    let example = Example::new("witness", Flavour::Terraform, 0);
    example.skip_settling();
    example.write(&example.edited(WHOLE, &format!("{ARN}{ID}")));
    example.apply(&[]);
    let (arn, id) = (example.gate("role", "role_arn"), example.gate("role", "role_unique_id"));
    // Another hash would write every deployed witness again.
    let released = hex::encode(Sha256::digest(format!("[{arn},{id},null,[],[],[],null,{{}}]")));
    assert_eq!(example.gate("witness", "external_id"), released);

    example.write(&example.text);
    let moved = [
        ("module.access.aws_iam_role.witness", "update"),
        ("module.access.iamready_role_readiness.role", "update"),
        ("module.access.iamready_role_readiness.witness", "update"),
    ];
    assert_eq!(example.apply(&[]), changes(&moved));

    example.write(&example.edited(WHOLE, ARN));
    assert_fails(&example.engine.run(&["plan"]).unwrap(), 1, "Nothing else rewrites the witness");
}
