//! Pushing to and installing from a real registry.

use std::fs;

use super::servers::{Registry, Site};
use super::{exits, installed, json, lab, run};
use crate::common::{Lab, Output, probe};

/// `alice:sesame`, as bcrypt and as Docker's config.json keeps it.
const HTPASSWD: &str = "alice:$2b$04$Td0kUzP0.XPpYxCWwhk4purPiQS5QXU5Hvus6/eSg1OaKT49KJ09S\n";
const ALICE: &str = "YWxpY2U6c2VzYW1l";

/// Runs a command with Docker's settings in the lab's folder, trusting any certificate there.
fn logged_in(lab: &Lab, line: &str) -> Output {
    let mut command = lab.command(&line.split(' ').collect::<Vec<_>>());
    let path = format!("{}:{}", lab.path("").display(), std::env::var("PATH").unwrap());
    command.env("DOCKER_CONFIG", lab.path("")).env("SSL_CERT_FILE", lab.path("cert.pem"));
    Output::of(command.env("PATH", path))
}

#[test]
fn a_push_has_the_wasm_layout_and_the_same_digest_every_time() {
    let lab = Lab::new();
    let Some(registry) = Registry::start(&lab, &[]) else { return };
    let (host, bytes) = (&registry.host, fs::read(probe()).unwrap());
    lab.write("a.wasm", &bytes).write("b.wasm", &bytes).write("module.wasm", exits(0));
    let pushed = json(&lab, &format!("push a.wasm {host}/acme/probe:1.0"));
    assert_eq!(
        json(&lab, &format!("push b.wasm oci://{host}/copy"))["manifest"],
        pushed["manifest"]
    );
    assert_eq!(registry.tag("copy", "latest"), pushed["manifest"]);

    let manifest = registry.json(&registry.tag("acme/probe", "1.0"));
    let (layer, config) = (&manifest["layers"][0], registry.json(&manifest["config"]["digest"]));
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    assert_eq!(layer["mediaType"], "application/wasm");
    assert!(fs::read(registry.file(&layer["digest"])).unwrap() == bytes);
    assert_eq!(
        json!([config["architecture"], config["os"], config["created"], config["layerDigests"]]),
        json!(["wasm", "wasip2", "1970-01-01T00:00:00Z", [layer["digest"]]])
    );
    assert_eq!(config["component"]["exports"], json!(["fumehood:plugin/tools@0.1.0"]));
    let module = registry.json(&json(&lab, &format!("push module.wasm {host}/module"))["manifest"]);
    assert_eq!(registry.json(&module["config"]["digest"])["os"], "wasip1");

    let receiver = Lab::new();
    let got = json(&receiver, &format!("install {host}/acme/probe:1.0"));
    assert_eq!((&got["digest"], &got["manifest"]), (&pushed["digest"], &pushed["manifest"]));
    assert_eq!(got["imports"], config["component"]["imports"]);
    let (theirs, ours) = (json(&receiver, "run probe echo"), json(&lab, "run a.wasm echo"));
    assert_eq!(theirs["run"], ours["run"]);
    let missing = run(&receiver, &format!("install {host}/acme/probe:2.0"));
    missing.expect(125).says("has no oci://").says("acme/probe:2.0");
}

#[test]
fn a_changed_byte_a_wrong_key_and_a_moved_tag_are_each_refused_by_name() {
    let (lab, author, other) = lab();
    let Some(registry) = Registry::start(&lab, &[]) else { return };
    let tool = format!("oci://{}/tool:1", registry.host);
    let pushed = json(&lab, &format!("push tool.wasm {tool} --sign author.key"));

    let wrong = run(&lab, &format!("install {tool} --key other.pub")).expect(125);
    wrong.says(&format!("{tool} is signed by the wrong key: by {author}, and not by {other}"));

    let (manifest, pinned) = (&pushed["manifest"], pushed["pinned"].as_str().unwrap());
    let layer = registry.file(&registry.json(manifest)["layers"][0]["digest"]);
    fs::write(&layer, exits(8)).unwrap();
    for (command, status) in [("install", 125), ("verify", 1)] {
        let changed = run(&lab, &format!("{command} {tool}")).expect(status);
        changed.says(&format!("{tool} does not match its digest: a layer"));
    }
    fs::write(&layer, exits(7)).unwrap();
    let honest = fs::read_to_string(registry.file(manifest)).unwrap();
    fs::write(registry.file(manifest), honest.replace("plugin.wasm", "plugin.wasn")).unwrap();
    run(&lab, &format!("install {pinned}")).expect(125).says("match its digest: a manifest");
    fs::write(registry.file(manifest), honest).unwrap();
    assert_eq!(installed(&lab), 0);

    run(&lab, &format!("install {tool} --key author.pub")).expect(0);
    lab.write("next.wasm", exits(8));
    run(&lab, &format!("push next.wasm {tool}")).expect(0).says("the tag has moved");
    let moved = run(&lab, &format!("install {tool}")).expect(125);
    moved.says(&format!("the tag {tool} has moved")).says(pinned);
    run(&lab, &format!("install {tool} --update --key author.pub")).expect(125).says("not signed");
    run(&lab, "run tool").expect(7);
    run(&lab, &format!("install {tool} --update")).expect(0);
    run(&lab, "run tool").expect(8);
    // Another version from the same repository is an upgrade; a namesake from elsewhere is not.
    run(&lab, &format!("install {pinned} --key author.pub")).expect(0);
    run(&lab, "install next.wasm --name tool").expect(125).says("another tool is installed, from");
    run(&lab, "run tool").expect(7);
}

#[test]
fn signatures_are_referrers_and_add_up() {
    let (lab, author, other) = lab();
    let Some(registry) = Registry::start(&lab, &[]) else { return };
    let tool = format!("{}/tool:1", registry.host);
    run(&lab, "sign tool.wasm --key author.key").expect(0);
    let manifest = json(&lab, &format!("push tool.wasm {tool}"))["manifest"].clone();
    run(&lab, &format!("verify {tool} --key other.pub")).expect(1);
    for _ in 0..2 {
        run(&lab, &format!("sign {tool} --key other.key")).expect(0);
    }
    let signers = json(&lab, &format!("verify {tool} --key other.pub"))["signers"].clone();
    assert!(signers == json!([author, other]) || signers == json!([other, author]));

    let index = registry.json(&registry.tag("tool", &manifest.as_str().unwrap().replace(':', "-")));
    assert_eq!(index["manifests"].as_array().unwrap().len(), 2);
    let referrer = registry.json(&index["manifests"][0]["digest"]);
    assert_eq!(referrer["subject"]["digest"], manifest);

    // The same objects, behind a registry that has the referrers API and so no tag for them.
    let site = Site::start();
    let serve = |kind: &str, digest: &serde_json::Value| {
        let path = format!("/v2/tool/{kind}/{}", digest.as_str().unwrap());
        site.page(&path, "200 OK", fs::read(registry.file(digest)).unwrap());
    };
    serve("manifests", &manifest);
    serve("manifests", &index["manifests"][0]["digest"]);
    serve("blobs", &registry.json(&manifest)["layers"][0]["digest"]);
    serve("blobs", &referrer["layers"][0]["digest"]);
    let digest = manifest.as_str().unwrap();
    site.page(&format!("/v2/tool/referrers/{digest}"), "200 OK", index.to_string());
    assert_eq!(
        json(&lab, &format!("verify {}/tool@{digest}", site.host))["signers"],
        json!([author])
    );

    lab.write("tool.wasm", exits(8));
    run(&lab, &format!("push tool.wasm {tool}"))
        .expect(125)
        .says("has changed since it was signed");
    assert_eq!(registry.tag("tool", "1"), manifest);
}

#[test]
fn a_password_comes_from_dockers_config_or_its_helper() {
    let (lab, ..) = lab();
    lab.write("htpasswd", HTPASSWD);
    let auth = [("AUTH_HTPASSWD_REALM", "test"), ("AUTH_HTPASSWD_PATH", "htpasswd")];
    let Some(registry) = Registry::start(&lab, &auth) else { return };
    let host = &registry.host;
    let (push, install) = (format!("push tool.wasm {host}/tool"), format!("install {host}/tool"));
    logged_in(&lab, &push).expect(125).says("needs credentials").says("docker login");

    let wrong = json!({"auths": {host: {"username": "alice", "password": "barley"}}});
    lab.write("config.json", wrong.to_string());
    let refused = logged_in(&lab, &push).expect(125).says("refused your credentials");
    assert!(!refused.stderr.contains("barley"));
    lab.write("config.json", json!({"auths": {host: {"auth": ALICE}}}).to_string());
    logged_in(&lab, &format!("{push} --sign author.key")).expect(0);

    run(&lab, &install).expect(125).says("needs credentials");
    let helper =
        "#!/bin/sh\ncat >/dev/null; echo '{\"Username\": \"alice\", \"Secret\": \"sesame\"}'";
    lab.write("helper", helper).shell("install -m755 helper docker-credential-test").expect(0);
    lab.write("config.json", json!({"credsStore": "test"}).to_string());
    logged_in(&lab, &format!("{install} --key author.pub")).expect(0);
}

/// Makes a certificate for this machine, and prints a token that it vouches for.
const MINT: &str = r#"set -e
    openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -days 1 \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE
    encode() { base64 -w0 | tr +/ -_ | tr -d =; }
    head='{"typ":"JWT","alg":"RS256","x5c":["'$(openssl x509 -in cert.pem -outform der | base64 -w0)'"]}'
    claims='{"iss":"test","aud":"test","sub":"alice","exp":'$(($(date +%s) + 3600))',
        "access":[{"type":"repository","name":"tool","actions":["pull","push"]}]}'
    body=$(printf %s "$head" | encode).$(printf %s "$claims" | encode)
    printf %s.%s "$body" "$(printf %s "$body" | openssl dgst -sha256 -sign key.pem | encode)""#;

#[test]
fn a_token_is_fetched_for_a_registry_over_tls() {
    let ((lab, ..), tokens) = (lab(), Site::start());
    let token = lab.shell(MINT).expect(0).stdout;
    tokens.page("/token", "200 OK", json!({"access_token": token}).to_string());
    let realm = format!("http://{}/token", tokens.host);
    let settings = [
        ("HTTP_TLS_CERTIFICATE", "cert.pem"),
        ("HTTP_TLS_KEY", "key.pem"),
        ("AUTH_TOKEN_REALM", &realm),
        ("AUTH_TOKEN_SERVICE", "test"),
        ("AUTH_TOKEN_ISSUER", "test"),
        ("AUTH_TOKEN_ROOTCERTBUNDLE", "cert.pem"),
    ];
    let Some(registry) = Registry::start(&lab, &settings) else { return };
    let (host, install) = (&registry.host, format!("install {}/tool", registry.host));
    run(&lab, &install).expect(125).says("certificate").says("SSL_CERT_FILE");

    lab.write("config.json", json!({"auths": {host: {"auth": ALICE}}}).to_string());
    logged_in(&lab, &format!("push tool.wasm {host}/tool")).expect(0);
    let [asked] = &tokens.seen()[..] else { panic!("one token is enough for a push") };
    assert!(
        asked.contains("service=test&scope=repository%3Atool%3Apull%2Cpush")
            && asked.contains(ALICE)
    );

    lab.write("config.json", json!({"auths": {host: {"identitytoken": "refresh"}}}).to_string());
    logged_in(&lab, &install).expect(0);
    assert!(tokens.seen()[0].ends_with("refresh_token=refresh"));
    lab.write("config.json", "{}");
    logged_in(&lab, &install).expect(0);
    assert!(!tokens.seen()[0].contains("authorization"));
    logged_in(&lab, &format!("install {host}/private")).expect(125).says("needs credentials");
}

#[test]
fn a_url_is_fetched_over_tls() {
    let (lab, ..) = lab();
    lab.shell(MINT).expect(0);
    let settings = [("HTTP_TLS_CERTIFICATE", "cert.pem"), ("HTTP_TLS_KEY", "key.pem")];
    let Some(registry) = Registry::start(&lab, &settings) else { return };
    logged_in(&lab, &format!("push tool.wasm {}/tool", registry.host)).expect(0);
    let layer = registry.json(&registry.tag("tool", "latest"))["layers"][0]["digest"].clone();
    let digest = layer.as_str().unwrap();
    let install = format!("install https://{}/v2/tool/blobs/{digest} --name got", registry.host);
    run(&lab, &install).expect(125).says("certificate");
    logged_in(&lab, &format!("{install} --digest {digest}")).expect(0);
    run(&lab, "run got").expect(7);
}
