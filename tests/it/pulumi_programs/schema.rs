//! `schema.json`, and what an editor shows of it in each SDK.

use std::fs;

use serde_json::Value;
use xtask::names::{DOTNET_NAMESPACE, PUBLISHER, VERSION, java_base_package};
use xtask::sdk::generate;

use super::*;

under_both_versions!(the_schema_passes_pulumis_check);

fn the_schema_passes_pulumis_check(version: PulumiVersion) {
    let server = simulator(0);
    let pulumi = pulumi(version, &server);
    let check = succeed(pulumi.command(&["schema", "check"]).arg(root().join("schema.json")));
    assert_eq!(check.text(), "", "it has warnings");
}

#[test]
fn every_sdk_shows_descriptions_enums_secrets_and_its_own_example() {
    #[rustfmt::skip]
    let languages = [
        ("nodejs", "additionalSecretOutputs: [\"externalId\"]", Some("{ role, policies: [ecr] }")),
        ("python", "additional_secret_outputs=[\"externalId\"]", Some("ready = iamready.ReadyRole(")),
        ("go", "AdditionalSecretOutputs([]string{ \"externalId\"", Some("Policies: pulumi.Array{ecr}")),
        ("dotnet", "AdditionalSecretOutputs = { \"externalId\"", None),
        ("java", "additionalSecretOutputs(List.of( \"externalId\"", None),
    ];
    let out = tempfile::tempdir().unwrap();
    for (language, secret, example) in languages {
        generate(language, out.path()).unwrap();
        let files = workspace::files(&out.path().join(language)).unwrap();
        let text: String = files.iter().filter_map(|file| fs::read_to_string(file).ok()).collect();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let shown = ["reveals a role that was created again", "never try to assume it", secret];
        for wanted in shown.into_iter().chain(example) {
            assert!(text.contains(wanted), "the {language} SDK lacks {wanted:?}");
        }
        assert!(!text.contains("127.0.0.1"), "the {language} SDK names the logo's server");
    }
}

#[test]
fn generating_replaces_an_earlier_sdk_and_no_other_folder() {
    let out = tempfile::tempdir().unwrap();
    let [stale, own] = ["go/stale.go", "nodejs/own.ts"].map(|file| out.path().join(file));
    generate("go", out.path()).unwrap();
    for file in [&stale, &own] {
        workspace::write(file, "").unwrap();
    }
    generate("go", out.path()).unwrap();
    let refusal = |language| generate(language, out.path()).unwrap_err().to_string();
    assert!(refusal("nodejs").contains("is not a generated SDK"));
    assert!(refusal("cobol").contains("there is no SDK for `cobol`"));
    assert!(own.exists() && !stale.exists());
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_java_sdk_starts_and_the_registrys_example_compiles() {
    let out = tempfile::tempdir().unwrap();
    generate("java", out.path()).unwrap();
    let schema = fs::read(root().join("schema.json")).unwrap();
    let schema: Value = serde_json::from_slice(&schema).unwrap();
    let mut dependencies = String::new();
    for (name, version) in schema["language"]["java"]["dependencies"].as_object().unwrap() {
        let ((group, artifact), version) =
            (name.split_once(':').unwrap(), version.as_str().unwrap());
        dependencies += &format!(
            "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version></dependency>"
        );
    }
    let (sdk, pom) = (out.path().join("java"), root().join("dev/tools/java/pom.xml"));
    let pom = fs::read_to_string(pom).unwrap().replace("<!-- FROM THE SCHEMA -->", &dependencies);
    fs::write(sdk.join("pom.xml"), pom).unwrap();
    let page = fs::read_to_string(root().join("docs/_index.md")).unwrap();
    let example = page.split("```java\n").nth(1).unwrap().split("```").next().unwrap();
    fs::write(sdk.join("src/main/java/App.java"), example).unwrap();
    // Every resource's constructor asks for the version.
    let utilities = format!("{}.iamready.Utilities", java_base_package());
    let main = format!(
        "public static void main(String[] a) {{ System.out.print({utilities}.getVersion()); }}"
    );
    fs::write(sdk.join("src/main/java/Start.java"), format!("class Start {{ {main} }}")).unwrap();

    let repository = xtask::tools::cache().unwrap().join("maven");
    let mut maven = Command::new("mvn");
    maven.current_dir(&sdk).arg(format!("-Dmaven.repo.local={}", repository.display()));
    maven.args(["--batch-mode", "--quiet", "compiler:compile", "-Dmdep.outputFile=classpath"]);
    succeed(maven.arg("org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"));
    assert!(sdk.join("target/classes/App.class").exists());

    // The SDK's Gradle build writes the version into a folder that it names after the project.
    let settings = fs::read_to_string(sdk.join("settings.gradle")).unwrap();
    let project = settings.split("rootProject.name = \"").nth(1).unwrap().split('"').next();
    let file = format!("target/classes/{}/version.txt", project.unwrap().replace('.', "/"));
    workspace::write(&sdk.join(file), VERSION).unwrap();
    let jars = fs::read_to_string(sdk.join("classpath")).unwrap();
    let mut java = Command::new("java");
    java.current_dir(&sdk).args(["-cp", &format!("target/classes:{jars}"), "Start"]);
    assert_eq!(succeed(&mut java).stdout, VERSION);
}

#[test]
fn the_dotnet_package_names_our_publisher_as_its_author() {
    let out = tempfile::tempdir().unwrap();
    generate("dotnet", out.path()).unwrap();
    let project = out.path().join(format!("dotnet/{DOTNET_NAMESPACE}.Iamready.csproj"));
    let project = fs::read_to_string(project).unwrap();
    assert!(project.contains(&format!("<Authors>{PUBLISHER}</Authors>")), "{project}");
    assert!(!project.contains("Pulumi Corp"), "{project}");
}
