//! Generates the Pulumi SDKs from `schema.json`, with Pulumi's own generators and no network.

pub mod installed;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::names::{NPM_PACKAGE, PYTHON_PACKAGE, java_base_package};
use crate::process::Output;
use crate::{tools, workspace};

pub const LANGUAGES: [&str; 5] = ["nodejs", "python", "go", "dotnet", "java"];

pub const GATE_ROLES_TYPESCRIPT: &str = "modules/gate-roles/gateRoles.ts";
pub const GATE_ROLES_PYTHON: &str = "modules/gate-roles/gate_roles.py";

/// Marks a folder as generated, and so as safe to replace.
const MARKER: &str = ".iamready-sdk";

/// One transparent pixel, as a PNG.
const LOGO: &str = "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c4890000000b49444154789c6360000200000500017a5eab3f0000000049454e44ae426082";

#[derive(clap::Args)]
pub struct Arguments {
    /// Generate this language's SDK; repeat it for several [default: all]
    #[arg(long, value_parser = LANGUAGES)]
    language: Vec<String>,
    /// Each SDK goes into a folder of this one, named after its language [default: sdk]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(Arguments { language: chosen, out }: Arguments) -> Result<()> {
    let out = out.unwrap_or_else(|| workspace::root().join("sdk"));
    for language in LANGUAGES {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == language) {
            generate(language, &out)?;
            println!("{}", out.join(language).display());
        }
    }
    Ok(())
}

/// Writes one SDK into `out/<language>`. It replaces an earlier SDK there, and nothing else.
pub fn generate(language: &str, out: &Path) -> Result<()> {
    ensure!(
        LANGUAGES.contains(&language),
        "there is no SDK for `{language}`; choose from {}",
        LANGUAGES.join(", ")
    );
    let target = out.join(language);
    ensure!(
        !target.exists() || target.join(MARKER).exists(),
        "{} exists and is not a generated SDK; move it away, or choose another `--out`",
        target.display()
    );
    let scratch = tempfile::tempdir()?;
    let (schema, sdk) = (workspace::root().join("schema.json"), scratch.path().join(language));
    match language {
        "nodejs" | "go" => {
            Output::of(Command::new(sdkgen()?).arg(language).arg(&schema).arg(&sdk))?.ok().map(drop)
        }
        "dotnet" => gen_dotnet(&schema, scratch.path()),
        "java" => gen_sdk(language, &schema, scratch.path()).and_then(|()| mend_java(&sdk)),
        _ => gen_sdk(language, &schema, scratch.path()),
    }
    .and_then(|()| add_gate_roles(language, &sdk))
    .with_context(|| format!("cannot generate the {language} SDK"))?;
    if target.exists() {
        fs::remove_dir_all(&target)?;
    }
    workspace::write(&target.join(MARKER), "")?;
    workspace::copy(&sdk, &target)
}

/// Copies `gateRoles` into the two SDKs that have it, and exports it from their first file.
fn add_gate_roles(language: &str, sdk: &Path) -> Result<()> {
    let read = |path: &str| fs::read_to_string(workspace::root().join(path));
    let (file, source, index, export) = match language {
        "nodejs" => (
            sdk.join("gateRoles.ts"),
            read(GATE_ROLES_TYPESCRIPT)?.replace(&format!("\"{NPM_PACKAGE}\""), "\"./readyRole\""),
            "index.ts",
            "export * from \"./gateRoles\";",
        ),
        "python" => (
            sdk.join(PYTHON_PACKAGE).join("_gate_roles.py"),
            read(GATE_ROLES_PYTHON)?,
            "__init__.py",
            "from ._gate_roles import gate_roles as gate_roles",
        ),
        _ => return Ok(()),
    };
    workspace::write(&file, source)?;
    if language == "nodejs" {
        // Inside `node_modules`, where npm builds it, tsc writes only the files that are listed.
        let settings = sdk.join("tsconfig.json");
        let listed = fs::read_to_string(&settings)?;
        workspace::write(
            &settings,
            listed.replace("\"index.ts\"", "\"gateRoles.ts\", \"index.ts\""),
        )?;
    }
    let index = file.with_file_name(index);
    workspace::write(&index, format!("{}\n{export}\n", fs::read_to_string(&index)?))
}

/// The current Pulumi's Node.js and Go generators, which its CLI only reaches through hosts.
fn sdkgen() -> Result<PathBuf> {
    let module = workspace::root().join("dev/tools/pulumi");
    let pins = [fs::read(module.join("go.mod"))?, fs::read(module.join("sdkgen/main.go"))?];
    let folder = tools::cached("sdkgen", &pins.concat(), |folder| {
        fs::create_dir_all(folder)?;
        workspace::run(
            tools::go("go")?
                .current_dir(&module)
                .args(["build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w", "-o"])
                .arg(folder)
                .arg("./sdkgen"),
        )
    })?;
    Ok(folder.join("sdkgen"))
}

/// The oldest supported Pulumi has the Python host, and the .NET and Java generators built in.
fn gen_sdk(language: &str, schema: &Path, scratch: &Path) -> Result<()> {
    let bin = tools::python()?;
    let mut pulumi = Command::new(bin.join("pulumi"));
    pulumi.current_dir(scratch).env_clear().env("PATH", &bin).env("HOME", scratch);
    pulumi.env("PULUMI_SKIP_UPDATE_CHECK", "true");
    pulumi.env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true");
    pulumi.args(["package", "gen-sdk", "--language", language, "--out", "."]).arg(schema);
    Output::of(&mut pulumi)?.ok().map(drop)
}

/// The generator has the SDK read its version from under `com/pulumi`, though its Gradle build
/// puts that file under the base package.
fn mend_java(sdk: &Path) -> Result<()> {
    let package = java_base_package().replace('.', "/");
    let file = sdk.join(format!("src/main/java/{package}/iamready/Utilities.java"));
    let text = fs::read_to_string(&file).context("run `cargo xtask codegen` first")?;
    let [wrong, right] = ["com/pulumi", &package].map(|top| format!("{top}/iamready/version.txt"));
    workspace::write(&file, text.replace(&wrong, &right))
}

/// The .NET generator downloads a logo, by default from GitHub. It gets a blank one on loopback.
fn gen_dotnet(schema: &Path, scratch: &Path) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = listener.local_addr()?;
    let mut with_logo: Value = serde_json::from_slice(&fs::read(schema)?)?;
    with_logo["logoUrl"] = format!("http://{address}/logo.png").into();
    let schema = scratch.join("schema.json");
    workspace::write(&schema, with_logo.to_string())?;
    std::thread::scope(|scope| {
        scope.spawn(|| serve_logo(&listener));
        let generated = gen_sdk("dotnet", &schema, scratch);
        // Ends the server, should the generator have failed before asking.
        drop(TcpStream::connect(address));
        generated
    })
}

fn serve_logo(listener: &TcpListener) -> Result<()> {
    let (mut stream, _) = listener.accept()?;
    BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
    let logo = hex::decode(LOGO)?;
    write!(stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", logo.len())?;
    Ok(stream.write_all(&logo)?)
}
