use std::time::Duration;

use pipeline::sandbox::{Ending, Job};

use crate::support::{self, sandbox};

fn shell(line: &str) -> Job {
    Job::new(["sh", "-c", line])
}

#[tokio::test]
async fn files_go_in_and_come_out_unchanged() {
    let bytes: Vec<u8> = (0..3_000_000_u32).map(|at| (at % 251) as u8).collect();
    let job = shell("mkdir out; cp 'é/a b' out/copy; ln -s /etc/passwd out/link; echo said; echo oh >&2; exit 7");
    let output = sandbox().run(job.file("é/a b", bytes.clone()).collect("out/*")).await.unwrap();
    assert_eq!((output.ending, &*output.stdout, &*output.stderr), (Ending::Exited(7), "said\n", "oh\n"));
    assert!(output.files.iter().eq([("out/copy", bytes.as_slice())]));
}

#[tokio::test]
async fn a_path_outside_the_job_is_refused() {
    assert_eq!(sandbox().run(shell("true").file("../up", "")).await.unwrap_err().exit_code() as u8, 2);
}

#[tokio::test]
async fn slow_loud_and_missing_commands_say_how_they_ended() {
    let sandbox = sandbox();
    let slow = sandbox.run(shell("sleep 60").timeout(Duration::from_millis(200))).await.unwrap();
    assert_eq!(slow.ending, Ending::TimedOut);
    assert_eq!(sandbox.run(Job::new(["yes", &"y".repeat(4000)])).await.unwrap().ending, Ending::Flooded);
    assert_eq!(sandbox.run(Job::new(["no-such-program"])).await.unwrap().ending, Ending::Exited(127));
}

#[tokio::test]
async fn the_container_is_locked_down() {
    let look = "id -u; ls /sys/class/net; grep -E 'CapBnd|NoNewPrivs' /proc/self/status; grep ' / ' /proc/mounts; env";
    let said = sandbox().run(shell(look)).await.unwrap().stdout;
    assert!(said.starts_with("65534\n") && !said.contains("eth0"), "{said}");
    assert!(said.contains("CapBnd:\t0000000000000000") && said.contains("NoNewPrivs:\t1"), "{said}");
    assert!(said.contains(" ro,") && !said.contains("CARGO"), "{said}");
}

#[tokio::test]
async fn a_folder_of_the_image_can_be_read() {
    assert!(support::demo("ecc83").await.text("ecc83-pp.kicad_sch").unwrap().starts_with("(kicad_sch"));
    assert!(sandbox().read_folder("/no/such/folder").await.unwrap_err().to_string().contains("/no/such/folder"));
}
