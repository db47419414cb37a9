//! Host files, alone and together with `--host`.

use super::*;

const HOSTS: &str = "a slots=2\nb slots=2 user=me\nc slots=2\n";

#[test]
fn host_chooses_from_the_file() {
    for (options, hosts) in [("-H a", "a,a"), ("--host c,B", "c,c,me@b,me@b"), ("-H c:1,a -n 3", "c,a,a")] {
        let outcome = hosts_of(&format!("--hostfile hosts {options} app"), HOSTS);
        assert_eq!(outcome.assert_success().stdout, hosts, "{options}");
    }
    hosts_of("--hostfile hosts -H d app", HOSTS).assert_failure_with("\"d\", which is not in the host file");
}

#[test]
fn mapping_and_ranking_order_the_hosts() {
    for (options, hosts) in [
        ("--map-by numa", "a,a,a,b"),
        ("--map-by numa:span", "a,a,b,b"),
        ("--map-by node --rank-by slot", "a,a,b,b"),
        ("--rank-by node", "a,b,a,a"),
        ("-bynode", "a,b,a,b"),
    ] {
        let outcome = hosts_of(&format!("-f hosts -n 4 {options} app"), "a:3\nb:3\n");
        assert_eq!(outcome.assert_success().stdout, hosts, "{options}");
    }
    hosts_of("-f hosts -n 7 --nooversubscribe app", HOSTS).assert_failure_with("allows 6 of the 7 PEs");
    let shown = hosts_of("-f hosts -n 1 --display allocation,map app", "a:3\nb\n");
    assert_eq!(shown.stderr, "oshrun: a slots=3\noshrun: b slots=1\noshrun: PE 0 runs \"app\" on a\n");
}

#[test]
fn long_input_is_not_echoed_whole() {
    let line = "x".repeat(3 << 20);
    for file in [
        line.clone(),
        format!("a {line}"),
        format!("a:{line}"),
        format!("a user={line}"),
        "\0".repeat(1 << 20),
    ] {
        let outcome = hosts_of("-f hosts app", format!("first\n{file}\n"));
        assert!(outcome.stderr.len() < 1000, "{} bytes", outcome.stderr.len());
        outcome.assert_failure_with("line 2, ");
    }
    let word = &line[..100_000];
    for option in ["", "--", "-n ", "-H ", "-f ", "--map-by ", "--wdir ", "--output ", "--app ", "a : -n "] {
        let outcome = run(&mut oshrun(&format!("{option}{word} true")), LIMIT);
        assert!(outcome.stderr.len() < 1000, "{option}: {} bytes", outcome.stderr.len());
        outcome.assert_failure_with("xxx");
    }
    hosts_of("-f /dev/zero app", "").assert_failure_with("64 MiB or more");
}
