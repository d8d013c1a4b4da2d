//! Downloads from servers that redirect, stall or never stop.

use std::fs;

use fumehood_runtime::signing::sha256;

use super::servers::Site;
use super::{exits, installed, json, lab, run};
use crate::common::Output;

#[test]
fn a_url_brings_its_signature_and_may_not_change() {
    let ((lab, author, _), site) = (lab(), Site::start());
    let url = format!("http://{}/tool.wasm", site.host);
    site.page("/tool.wasm", "302 Found\r\nlocation: /stored", "").page(
        "/stored",
        "200 OK",
        exits(7),
    );
    site.page("/tool.wasm.sig", "200 OK", "<html>no such page</html>");
    run(&lab, &format!("install {url} --key author.pub")).expect(125).says("is not signed by");

    run(&lab, "sign tool.wasm --key author.key").expect(0);
    site.page("/tool.wasm.sig", "200 OK", fs::read(lab.path("tool.wasm.sig")).unwrap());
    let got = json(&lab, &format!("install {url}?token=secret --key author.pub"));
    assert_eq!((&got["signers"], &got["source"]), (&json!([author]), &json!(url)));

    site.page("/stored", "200 OK", exits(8));
    let changed = run(&lab, &format!("install {url} --update")).expect(125);
    changed.says(&format!("{url} has changed since it was signed"));
    site.page("/tool.wasm.sig", "403 Forbidden", "");
    let changed = run(&lab, &format!("install {url}")).expect(125);
    changed.says(&format!("{url} has changed since it was installed"));
    run(&lab, "run tool").expect(7);
}

#[test]
fn downloads_are_bounded() {
    let ((lab, ..), site) = (lab(), Site::start());
    let huge = json!({"layers": [{"mediaType": "application/wasm", "size": 1 << 30}]});
    let image = json!({"layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar"}]});
    let stray = json!({"layers": [{"mediaType": "application/wasm", "digest": "../../x"}]});
    site.page("/v2/a/manifests/huge", "200 OK", huge.to_string())
        .page("/v2/a/manifests/image", "200 OK", image.to_string())
        .page("/v2/a/manifests/stray", "200 OK", stray.to_string())
        .page("/huge", "200 OK\r\ncontent-length: 1000000000", "")
        .page("/cut", "200 OK\r\ncontent-length: 1000", exits(7))
        .page("/page", "200 OK", "<html>")
        .page("/loop", "302 Found\r\nlocation: /loop", "");
    for (source, why) in [
        ("http://HOST/huge", "larger than the limit of 256MiB"),
        ("http://HOST/endless", "larger than the limit of 256MiB"),
        ("http://HOST/stall --timeout 300ms", "longer than the limit of 300ms"),
        ("http://HOST/loop", "redirects more than"),
        ("http://HOST/cut", "failed"),
        ("http://HOST/page", "is not WebAssembly"),
        ("http://HOST/missing", "answered 404"),
        ("http://me:secret@HOST/page", "a user or a password"),
        ("HOST/a:endless", "larger than the limit of 4MiB"),
        ("HOST/a:stall --timeout 300ms", "longer than the limit of 300ms"),
        ("HOST/a:huge", "larger than the limit of 256MiB"),
        ("HOST/a:image", "not a Wasm artifact"),
        ("HOST/a:stray", "not SHA-256"),
    ] {
        run(&lab, &format!("install {}", source.replace("HOST", &site.host))).expect(125).says(why);
    }
    assert_eq!(installed(&lab), 0);
}

#[test]
fn plain_http_is_only_for_loopback_or_on_request() {
    let ((lab, ..), site) = (lab(), Site::start());
    // This leads to the same server, and is not written as loopback.
    let elsewhere = site.host.replace("127.0.0.1", "0.0.0.0");
    site.page("/tool.wasm", "200 OK", exits(7));
    site.page("/away", &format!("302 Found\r\nlocation: http://{elsewhere}/tool.wasm"), "");
    run(&lab, &format!("install http://{elsewhere}/tool.wasm")).expect(125).says("--plain-http");
    run(&lab, &format!("push tool.wasm {elsewhere}/tool")).expect(125).says("https://");
    assert_eq!(site.seen(), [""; 0]);
    run(&lab, &format!("install http://{}/away", site.host)).expect(125).says("is not HTTPS");
    assert_eq!(site.seen().len(), 1);
    run(&lab, &format!("install http://{elsewhere}/tool.wasm --plain-http")).expect(0);
    run(&lab, &format!("install {elsewhere}/tool --plain-http")).expect(125).says("has no oci://");
}

#[test]
fn a_registrys_password_does_not_follow_a_blob_to_its_storage() {
    let ((lab, ..), registry, storage) = (lab(), Site::start(), Site::start());
    let (host, digest) = (&registry.host, format!("sha256:{}", sha256(&exits(7))));
    let manifest = json!({"layers": [{"mediaType": "application/wasm", "digest": digest}]});
    let (blob, moved) = (format!("/v2/a/blobs/{digest}"), format!("http://{}/blob", storage.host));
    registry.page("/v2/a/manifests/latest", "200 OK", manifest.to_string());
    registry.page(&blob, &format!("307 Moved\r\nlocation: {moved}"), "").demand_a_password();
    storage.page("/blob", "200 OK", exits(7));
    let config = json!({"auths": {host: {"username": "alice", "password": "sesame"}}});
    lab.write("config.json", config.to_string());
    let install = || {
        let mut command = lab.command(&["install", &format!("{host}/a")]);
        Output::of(command.env("DOCKER_CONFIG", lab.path("")))
    };
    install().expect(0);
    storage.demand_a_password();
    install().expect(125).says("answered 401");
    let seen = storage.seen();
    assert!(seen.len() == 2 && !seen.concat().contains("authorization"), "{seen:?}");
}
