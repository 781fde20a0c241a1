//! A replacement of a gate that fails is not forgotten, under Terraform and OpenTofu.

use serde_json::{Value, json};

use crate::stack::{Engine, Program, Stack};
use crate::support::*;

const ENGINES: [Engine; 2] = [Engine::Terraform, Engine::Tofu];

/// The upstream value stands for an attachment that is made again and comes out the same.
fn program(attempt: &'static str) -> Program {
    let gate = json!({
        "role_arn": ROLE_ARN,
        "inline_policy_names": ["UPSTREAM"],
        "settle": "0s",
        "timeout": "3s",
    });
    Program { upstream: Some(("app".to_owned(), attempt)), ..Program::of(gate) }
}

/// A gate that has opened, with `overrides` on its resources. Its policy is then deleted.
fn opened(engine: Engine, overrides: Value) -> (iamready_sim::Server, Stack) {
    let (server, _) = with_role(&trusting_service("lambda"));
    server.world(|world, now| world.put_inline_policy(now, "app", "app", &allowing("s3:*", "*")));
    let mut stack = Stack::new(engine, &server);
    let overrides = json!({"resource": overrides}).to_string();
    stack.sandbox().write("work/override.tf.json", overrides).unwrap();
    stack.write(&program("1")).up();
    server.world(|world, now| world.delete_inline_policy(now, "app", "app"));
    (server, stack)
}

fn creating_first() -> Value {
    json!({"lifecycle": {"create_before_destroy": true}})
}

#[test]
fn the_retry_waits_again_if_a_consumer_has_create_before_destroy() {
    for engine in ENGINES {
        the_retry_waits_again(engine, json!({"terraform_data": {"consumer": creating_first()}}));
    }
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_retry_waits_again_if_the_gate_has_create_before_destroy() {
    for engine in ENGINES {
        the_retry_waits_again(
            engine,
            json!({"iamready_role_readiness": {"gate": creating_first()}}),
        );
    }
}

fn the_retry_waits_again(engine: Engine, overrides: Value) {
    let (server, stack) = opened(engine, overrides);
    let consumer = stack.consumer_id();
    stack.write(&program("2"));
    for _first_try_and_retry in 0..2 {
        assert_fails(&stack.try_up(), 1, "The inline policy `app` does not exist");
    }
    stack.run(&["untaint", "iamready_role_readiness.gate"], &[]).ok().unwrap();
    assert_fails(&stack.try_up(), 1, "The inline policy `app` does not exist");

    server.world(|world, now| world.put_inline_policy(now, "app", "app", &allowing("s3:*", "*")));
    stack.up();
    assert_eq!((stack.gate("evidence"), stack.consumer_id()), (json!("configured"), consumer));
    stack.assert_plans(&[]);
}

/// The second case is a limit that the resource's reference states.
#[test]
#[ignore = "slow: runs with --full"]
fn an_apply_that_stops_before_the_gate_is_forgotten_only_under_create_before_destroy() {
    for (engine, creates_first) in ENGINES.into_iter().flat_map(|e| [(e, false), (e, true)]) {
        let consumer = if creates_first { creating_first() } else { json!({}) };
        let (_server, mut stack) =
            opened(engine, json!({"terraform_data": {"consumer": consumer}}));
        let failing = json!({"postcondition": {
            "condition": "${self.id == \"\"}",
            "error_message": "Something else failed.",
        }});
        stack.write(&program("2"));
        let main = stack.sandbox().path("work/main.tf.json");
        let mut config: Value = serde_json::from_slice(&std::fs::read(&main).unwrap()).unwrap();
        config["resource"]["terraform_data"]["upstream"]["lifecycle"] = failing;
        std::fs::write(main, config.to_string()).unwrap();
        assert_fails(&stack.try_up(), 1, "Something else failed.");

        let retry = stack.write(&program("2")).try_up();
        assert_eq!(retry.code == Some(0), creates_first, "{engine:?}: {}", retry.text());
    }
}
