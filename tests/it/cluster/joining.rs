//! How workers find a coordinator, and what they say when they cannot.

use std::net::TcpListener;

use super::*;

#[test]
fn a_worker_that_cannot_reach_the_address_says_what_to_change() {
    let scratch = with_data();
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let wrong = mute.local_addr().unwrap().to_string();
    let coordinator =
        coordinator(&scratch, &format!("{BRIEF_STUDY} --advertise {wrong} --linger 0"));
    assert_eq!(address(&scratch), wrong);
    let (_, log) = scratch.expect(1, &format!("{WORKER} --wait 0.2"));
    for part in ["gave up after 0.2 s", &wrong, "--advertise", "--coordinator"] {
        assert!(log.contains(part), "{part} in {log}");
    }

    let port = listening_port(&coordinator);
    scratch.expect(0, &format!("{WORKER} --coordinator localhost:{port}"));
    coordinator.exits(0);
}

fn listening_port(coordinator: &Process) -> String {
    let line = coordinator.says("workers may join");
    let (_, rest) = line.split_once("listening=127.0.0.1:").unwrap();
    rest.chars().take_while(char::is_ascii_digit).collect()
}

#[test]
fn two_studies_share_a_node_but_not_a_port() {
    let scratches = [with_data(), with_data()];
    let coordinators = scratches.each_ref().map(|scratch| coordinator(scratch, BRIEF_STUDY));
    let busy = address(&scratches[0]);
    let third = format!("{BRIEF_STUDY} --out third --listen {busy} --access third.key");
    assert!(scratches[0].expect(2, &third).1.contains(&format!("cannot listen on {busy}")));
    for (scratch, coordinator) in scratches.iter().zip(coordinators) {
        scratch.expect(0, WORKER);
        coordinator.exits(0);
    }
}

#[test]
fn a_refused_second_start_leaves_the_first_coordinator_in_reach() {
    let scratch = with_data();
    let coordinator = coordinator(&scratch, BRIEF_STUDY);
    coordinator.says("Starting");
    scratch.expect(2, &format!("{BRIEF_STUDY} {LISTEN} --seed 1"));
    start(&scratch, WORKER).exits(0);
    coordinator.exits(0);
}

#[test]
fn a_finished_study_sends_workers_home_until_its_access_file_is_replaced() {
    let scratch = with_data();
    let coordinator = coordinator(&scratch, BRIEF_STUDY);
    assert_eq!(status(&scratch)["workers"], serde_json::json!([]));
    scratch.expect(0, WORKER);
    coordinator.exits(0);
    scratch.expect(0, &format!("{WORKER} --wait 3600"));
    assert_eq!(status(&scratch)["state"], "finished");

    fs::remove_file(scratch.path("key")).unwrap();
    scratch.expect(0, "access new key");
    let (_, log) = scratch.expect(1, &format!("{WORKER} --wait 0"));
    assert!(log.contains("no coordinator has written key.state"), "{log}");
}

/// As on Kubernetes. A folder in the state file's place stands in for a read-only one, which
/// would not stop root.
#[test]
fn with_no_state_file_workers_dial_by_name_and_late_ones_hear_of_the_end() {
    let scratch = with_data();
    scratch.expect(0, "access new key");
    fs::create_dir(scratch.path("key.state")).unwrap();
    let coordinator = coordinator(&scratch, &format!("{BRIEF_STUDY} --linger 3600"));
    coordinator.says("no state file is kept");
    let dial = format!("--access key --coordinator localhost:{}", listening_port(&coordinator));
    assert!(scratch.expect(0, &format!("{STATUS} {dial}")).0.contains("waiting"));
    scratch.expect(0, &format!("worker {dial}"));
    start(&scratch, &format!("worker {dial}")).exits(0);
    assert!(scratch.expect(0, &format!("{STATUS} {dial}")).0.contains("finished"));
}

#[test]
fn a_lingering_coordinator_tells_late_workers_of_bad_input() {
    let scratch = Scratch::default();
    scratch.write("empty.csv", "");
    let _coordinator = coordinator(&scratch, "run empty.csv --linger 3600");
    let log = start(&scratch, WORKER).exits(1);
    assert!(log.contains("the study failed") && log.contains("empty.csv"), "{log}");
}

#[test]
fn cluster_traffic_ignores_proxies() {
    let scratch = with_data();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    let coordinator = coordinator(&scratch, BRIEF_STUDY);
    let mut worker = scratch.command(WORKER);
    let names = ["https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy", "grpc_proxy"];
    worker.envs(names.map(|name| (name, &url))).env_remove("no_proxy").env_remove("NO_PROXY");
    Process::spawn(&scratch, &mut worker).exits(0);
    coordinator.exits(0);
    assert!(proxy.accept().is_err());
}

#[test]
fn one_allotted_cpu_gives_one_thread_and_the_reason() {
    let scratch = Scratch::default();
    let mut worker = scratch.command("worker --access key --wait 0");
    let log = Process::spawn(&scratch, worker.env("SLURM_CPUS_PER_TASK", "1")).exits(1);
    assert!(log.contains("threads=1") && log.contains("SLURM_CPUS_PER_TASK"), "{log}");
    scratch.expect(2, "worker --access key --threads 0");
}
