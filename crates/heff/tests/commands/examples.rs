//! The larger programs in `examples/`: their own tests, and each as a built program.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use crate::sandbox::{REPOSITORY, Sandbox};

/// A copy of an example, whose tests pass and which has been built.
fn built(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let copied = sandbox.command(".", "cp").arg("-R").arg(format!("{REPOSITORY}/examples/{name}/.")).arg(".").status();
    assert!(copied.unwrap().success());
    sandbox.run(".", "heff test");
    sandbox.run(".", "heff build");
    sandbox
}

#[test]
fn query_filters_a_file() {
    let sandbox = built("query");
    sandbox.write("in.json", r#"{"a": [1, {"b": "é"}]}"#);
    assert_eq!(sandbox.run(".", "env .heff/bin/query .a[1] in.json"), "{\n  \"b\": \"é\"\n}\n");
    assert_eq!(sandbox.run(".", "env .heff/bin/query -cr .a,.a[1].b in.json"), "[1,{\"b\":\"é\"}]\né\n");
    sandbox.fails(".", "env .heff/bin/query .a|] in.json", "expected a filter, not `]`\n  .a|]\n     ^");
    sandbox.fails(".", "env .heff/bin/query . absent.json", "absent.json: ENOENT");
}

#[test]
fn site_builds_its_sample_and_serves_it() {
    let sandbox = built("site");
    assert_eq!(sandbox.run(".", "env .heff/bin/site build content out"), "6 pages written, 1 files copied\n");
    sandbox.write("content/lost.md", "---\ntitle: Lost\n---\n[a](nowhere.md)");
    sandbox.fails(".", "env .heff/bin/site build content out", "/lost.html: nothing is at nowhere.html");

    let mut command = sandbox.command(".", sandbox.path(".heff/bin/site"));
    command.args(["serve", "--port=0", "content", "out"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = command.spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
    let mut fetch = || -> Option<String> {
        let address = lines.find_map(|line| Some(line.strip_prefix("serving http://")?.to_owned()))?;
        let (mut stream, mut answer) = (TcpStream::connect(address).ok()?, String::new());
        stream.write_all(b"GET /tags/soup.html HTTP/1.0\r\n\r\n").ok()?;
        stream.read_to_string(&mut answer).ok().map(|_| answer)
    };
    let answer = fetch().unwrap_or_default();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(answer.contains(r#"<a href="/posts/lentils.html">Lentil soup</a>"#), "{answer}");
}

/// `tests/javascript/pages.mjs` runs its page.
#[test]
fn sprig_runs_a_script() {
    let sandbox = built("sprig");
    assert_eq!(sandbox.run(".", "env .heff/bin/sprig primes.sprig"), "2\n3\n5\n7\n11\n13\n17\n19\n");
    sandbox.write("bad.sprig", "(print 1)\n(nope)");
    sandbox.fails(".", "env .heff/bin/sprig bad.sprig", "sprig: line 2: `nope` is not defined");
}
