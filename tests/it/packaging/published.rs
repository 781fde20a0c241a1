//! Every way to install the release build, each from an empty home to a gate that opens.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use iamready_sim::Server;
use rig::engine::{Output, Pulumi, PulumiVersion, Sandbox};
use xtask::dist::{Executable, Platform};
use xtask::names::{PYTHON_PACKAGE, TERRAFORM_SOURCE, VERSION, provider_addresses, provider_path};
use xtask::tools;
use xtask::workspace::{cargo, run};

use super::file_server::FileServer;
use super::fixtures::*;
use crate::stack::{Engine, Stack};
use crate::support::{ROLE_ARN, assert_fails, assert_says, calls};

/// One test, so that the release build is compressed and signed once.
#[test]
#[ignore = "slow: runs with --full"]
fn a_signed_release_installs_every_way_and_a_tampered_one_does_not() {
    let (out, keyring) = (tempfile::tempdir().unwrap(), Keyring::new());
    let key = keyring.generate("release", "rsa2048", "");
    let mut dist = xtask_on_this_machine(&["dist", "--compression", "1", "--out"]);
    run(keyring.sign(dist.arg(out.path()), &key)).unwrap();
    let site = Site::new(out.path(), &key);

    for engine in [Engine::Terraform, Engine::Tofu] {
        for route in [Route::Registry, Route::RegistryByHostBlock, Route::Mirror, Route::Folder] {
            eprintln!("{engine:?} from {route:?}");
            terraform_installs(&site, engine, route);
        }
        tampering_is_refused(&site, engine);
    }
    for engine in [Engine::OldestPulumi, Engine::CurrentPulumi] {
        pulumi_installs(&site, engine);
    }
    a_program_runs_on_the_packaged_sdk(&site);
}

struct Site {
    out: PathBuf,
    key_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    /// The source address names the server.
    Registry,
    /// The source address stays, and the CLI's configuration names the server.
    RegistryByHostBlock,
    Mirror,
    /// The mirror, with no server.
    Folder,
}

impl Site {
    fn new(out: &Path, fingerprint: &str) -> Self {
        Self { out: out.to_owned(), key_id: fingerprint[fingerprint.len() - 16..].to_owned() }
    }

    fn serve(&self) -> FileServer {
        FileServer::start(&self.out.join("site"))
    }

    fn plugin(&self) -> String {
        let name = format!("pulumi-resource-iamready-v{VERSION}-{}.tar.gz", Platform::host());
        self.out.join(format!("v{VERSION}/{name}")).display().to_string()
    }

    /// Runs `init` on a new machine.
    fn init(&self, engine: Engine, route: Route) -> (Output, Stack, Server, FileServer) {
        let (files, (server, mut sandbox)) = (self.serve(), empty_machine());
        let host = format!("localhost:{}", files.port);
        let installation = |method: &str, setting: String| {
            format!("provider_installation {{\n  {method} {{\n    {setting}\n  }}\n}}\n")
        };
        let host_block = |address: &String| {
            let name = address.split('/').next().unwrap();
            let services = format!("{{ \"providers.v1\" = \"https://{host}/v1/providers/\" }}");
            format!("host \"{name}\" {{\n  services = {services}\n}}\n")
        };
        let config = match route {
            Route::Registry => String::new(),
            Route::RegistryByHostBlock => provider_addresses().iter().map(host_block).collect(),
            Route::Mirror => {
                installation("network_mirror", format!("url = \"https://{host}/mirror/\""))
            }
            Route::Folder => {
                let folder = self.out.join("site/mirror");
                installation("filesystem_mirror", format!("path = {folder:?}"))
            }
        };
        sandbox.write("home/.terraformrc", config).unwrap();
        let certificate = sandbox.write("site.pem", &files.certificate).unwrap();
        sandbox.set("SSL_CERT_FILE", certificate);
        let program = sandbox.path("work/main.tf.json");
        let stack = stack(engine, sandbox);
        if route == Route::Registry {
            let (text, source) =
                (fs::read_to_string(&program).unwrap(), format!("{host}/{}", provider_path()));
            fs::write(program, text.replace(TERRAFORM_SOURCE, &source)).unwrap();
        }
        (stack.run(&["init"], &[]), stack, server, files)
    }
}

fn terraform_installs(site: &Site, engine: Engine, route: Route) {
    let (init, stack, server, files) = site.init(engine, route);
    let init = init.ok().unwrap();
    match route {
        Route::Registry | Route::RegistryByHostBlock => {
            assert_says(&init, &format!("signed, key ID {}", site.key_id));
        }
        Route::Mirror => assert_says(&init, "verified checksum"),
        Route::Folder => assert_says(&init, "Installed"),
    }
    assert_eq!(files.has_served(".zip"), route != Route::Folder);
    assert_opens(&stack, &server);
}

fn tampering_is_refused(site: &Site, engine: Engine) {
    let prefix = format!("terraform-provider-iamready_{VERSION}");
    let zip = format!("{prefix}_{}.zip", Platform::host().key());
    let registry = format!("v1/providers/{}/{VERSION}", provider_path());
    let addresses = provider_addresses();
    let address = if engine == Engine::Tofu { addresses.last() } else { addresses.first() };
    for (route, file, message) in [
        (Route::Registry, format!("{registry}/{zip}"), "checksum"),
        (Route::Registry, format!("{registry}/{prefix}_SHA256SUMS"), "signature"),
        (Route::Mirror, format!("mirror/{}/{zip}", address.unwrap()), "checksum"),
    ] {
        let file = site.out.join("site").join(file);
        let original = fs::read(&file).unwrap();
        // It is still a sound zip or list, so only verifying can tell.
        fs::write(&file, [&original[..], b"\n"].concat()).unwrap();
        let (init, mut stack, ..) = site.init(engine, route);
        fs::write(&file, original).unwrap();
        assert_fails(&init, 1, message);
        assert!(!stack.sandbox().path("work/.terraform.lock.hcl").exists());
    }
}

fn pulumi_installs(site: &Site, engine: Engine) {
    let files = site.serve();
    let url = format!("http://127.0.0.1:{}/pulumi", files.port);
    for (flag, place) in [("--file", site.plugin()), ("--server", url)] {
        eprintln!("{engine:?} with {flag}");
        let (server, sandbox) = empty_machine();
        let stack = stack(engine, sandbox);
        let install = ["plugin", "install", "resource", "iamready", VERSION, flag, &place];
        stack.run(&[], &install).ok().unwrap();
        assert_eq!(files.has_served(".tar.gz"), flag == "--server");
        assert_opens(&stack, &server);
    }
}

fn a_program_runs_on_the_packaged_sdk(site: &Site) {
    run(xtask_on_this_machine(&["dist", "sdks", "--out"]).arg(&site.out)).unwrap();
    let wheel = format!("{PYTHON_PACKAGE}-{VERSION}-py3-none-any.whl");
    let sources = ["dotnet", "go", "java", "nodejs"]
        .map(|language| format!("pulumi-iamready-{language}-v{VERSION}.tar.gz"));
    let sdks = site.out.join("sdks");
    assert_eq!(listing(&sdks), [&sources[..], std::slice::from_ref(&wheel)].concat());

    let (server, mut sandbox) = empty_machine();
    let packages = sandbox.path("packages");
    let mut pip = sandbox.command(tools::python().unwrap().join("python"));
    pip.args(["-m", "pip", "install", "--no-index", "--no-deps", "--target"]);
    Output::of(pip.arg(&packages).arg(sdks.join(wheel))).unwrap().ok().unwrap();
    sandbox.set("PYTHONPATH", std::env::join_paths([packages, sdk_dependencies()]).unwrap());
    let program = format!(
        "import {PYTHON_PACKAGE} as sdk\n\nsdk.RoleReadiness('gate', role_arn='{ROLE_ARN}', settle='0s')\n"
    );
    sandbox.write("work/__main__.py", program).unwrap();
    sandbox.write("work/Pulumi.yaml", "name: stack\nruntime: python\n").unwrap();
    let pulumi = Pulumi::new(PulumiVersion::Oldest, sandbox).unwrap();
    pulumi.init().unwrap();
    let install = ["plugin", "install", "resource", "iamready", VERSION, "--file", &site.plugin()];
    pulumi.run(&install).unwrap().ok().unwrap();
    assert_opens(&Stack::Pulumi(pulumi), &server);
}

/// What the wheel needs beyond Pulumi's own package.
fn sdk_dependencies() -> PathBuf {
    let (pins, python) = ("parver==0.5 arpeggio==2.0.2 attrs==25.3.0", tools::python().unwrap());
    let install = |folder: &Path| {
        let mut pip = Command::new(python.join("python"));
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps"]).args(pins.split(' '));
        run(pip.arg("--target").arg(folder))
    };
    tools::cached("parver", pins.as_bytes(), install).unwrap()
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_release_build_is_static_and_resolves_host_names() {
    let (server, sandbox) = empty_machine();
    run(xtask_on_this_machine(&["dist", "binary", "--out"]).arg(sandbox.path("work"))).unwrap();
    let program = sandbox.path(&format!("work/bin/iamready-{}", Platform::host()));
    Executable::read(&program).unwrap().require_static().unwrap();

    let url = server.url().replace("127.0.0.1", "localhost");
    assert_command_opens(sandbox.command(program).env("AWS_ENDPOINT_URL", url));
    assert!(calls(&server, "AssumeRole")[0].host.starts_with("localhost:"));
}

#[test]
#[ignore = "slow: runs with --full"]
fn install_with_no_arguments_builds_what_it_installs() {
    let (server, sandbox) = empty_machine();
    let mut install = xtask_on_this_machine(&["install", "--bin-dir"]);
    install.arg(sandbox.path("bin")).env("HOME", sandbox.path("home"));
    install.env("PULUMI_HOME", sandbox.path("home/.pulumi"));
    for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        let usual = std::env::home_dir().unwrap().join(usual);
        install.env(name, std::env::var_os(name).unwrap_or(usual.into()));
    }
    for name in ["XDG_DATA_HOME", "XDG_CONFIG_HOME", "TF_CLI_CONFIG_FILE"] {
        install.env_remove(name);
    }
    run(&mut install).unwrap();
    assert_command_opens(&mut sandbox.command(sandbox.path("bin/iamready")));
    let stack = stack(Engine::Terraform, sandbox);
    stack.run(&["init"], &[]).ok().unwrap();
    assert_opens(&stack, &server);
}

#[test]
#[ignore = "slow: runs with --full"]
fn cargo_installs_from_a_git_url() {
    let (_server, sandbox) = empty_machine();
    let clone = sandbox.path("clone");
    copy_clone(&clone);
    commit_all(&sandbox, &clone);
    cargo_install(&sandbox, &["--git", &format!("file://{}", clone.display()), "iamready"]);
}

#[test]
#[ignore = "slow: runs with --full"]
fn cargo_installs_from_the_output_of_cargo_package() {
    let (_server, sandbox) = empty_machine();
    let mut package = cargo();
    package.args(["package", "--locked", "--package", "iamready", "--no-verify", "--allow-dirty"]);
    run(package.arg("--target-dir").arg(sandbox.path("packed"))).unwrap();
    let archive = sandbox.path(&format!("packed/package/iamready-{VERSION}.crate"));
    run(sandbox.command("tar").arg("-xzf").arg(archive)).unwrap();
    cargo_install(&sandbox, &["--path", &format!("iamready-{VERSION}")]);
}

/// Installs outside the clone, and opens a gate.
fn cargo_install(sandbox: &Sandbox, source: &[&str]) {
    let mut install = cargo();
    install.current_dir(sandbox.path("work")).env("AWS_LC_SYS_NO_JITTER_ENTROPY", "1");
    install.args(["install", "--locked", "--color=never"]).args(source);
    install.args(warm_build(sandbox)).arg("--root").arg(sandbox.path("root"));
    assert_says(&Output::of(&mut install).unwrap().ok().unwrap(), "Compiling iamready");
    assert_command_opens(&mut sandbox.command(sandbox.path("root/bin/iamready")));
}
