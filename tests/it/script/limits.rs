use pipeline::files::Files;
use pipeline::sandbox::{Job, Settings};
use pipeline::script::execute;

use crate::support;

const SOUND: &str = "from skidl import *\nPart('Device', 'R', value='1k')\n";

#[tokio::test]
async fn a_runaway_script_is_a_finding_and_the_container_lives_on() {
    let sandbox =
        support::own_sandbox(&Settings { script_seconds: 1, script_memory_mb: 128, ..support::settings().sandbox });
    sandbox.warm_up().await.unwrap();
    let container = sandbox.container_id().await;
    for (source, code, line) in [
        ("\nwhile True: pass", "script-timeout", Some(2)),
        ("hoard = []\nwhile True: hoard.append(bytes(1 << 20))", "out-of-memory", Some(2)),
        ("\nwhile True: print('x' * 999)", "output-flood", Some(2)),
        ("import os\nwhile True: os.write(1, b'x' * 9999)", "output-flood", None),
        ("def again():\n  again()\nagain()", "script-error", Some(2)),
        ("import os\nos.fork()", "script-error", Some(2)),
        ("import os\nos._exit(0)", "script-error", None),
    ] {
        let executed = execute(&sandbox, source, &Files::default()).await.unwrap();
        let found: Vec<_> = executed.findings.iter().map(|finding| (&*finding.code, finding.line)).collect();
        assert_eq!((found, executed.circuit), (vec![(code, line)], None), "{source}: {:?}", executed.findings);
    }
    assert_eq!(sandbox.container_id().await, container);
    sandbox.shutdown().await;
}

#[tokio::test]
async fn a_script_leaves_nothing_for_the_next_job() {
    let (sandbox, nothing) = (support::sandbox(), Files::default());
    let before = execute(&sandbox, SOUND, &nothing).await.unwrap();
    let untidy = "import skidl\nskidl.Part = None\nopen('/tmp/left-behind', 'w').close()";
    assert_eq!(execute(&sandbox, untidy, &nothing).await.unwrap().findings[0].code, "no-parts");
    assert!(!sandbox.run(Job::new(["ls", "/tmp/left-behind"])).await.unwrap().succeeded());
    assert_eq!(execute(&sandbox, SOUND, &nothing).await.unwrap(), before);
}
