//! Batches on Temporal's real development server.

#[cfg(not(feature = "temporal"))]
#[tokio::test]
async fn a_build_without_the_feature_says_how_to_get_it() {
    let desk = super::desk_with(1).await;
    for words in ["worker", "batch briefs --out out --temporal localhost:7233"] {
        assert!(super::message(&desk.expect(2, words)).contains("--features temporal"));
    }
}

#[cfg(feature = "temporal")]
mod served {
    use std::fs::File;
    use std::net::{TcpListener, TcpStream};
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    use itertools::Itertools;
    use serde_json::Value;

    use crate::batch::{column, desk_with};
    use crate::model::fake::DOLLARS_PER_CALL;
    use crate::run::script::{Desk, answer, answers, message, parts};
    use crate::support;

    struct Process(Child);

    impl Drop for Process {
        fn drop(&mut self) {
            let _ = (self.0.kill(), self.0.wait());
        }
    }

    #[track_caller]
    fn wait_for(mut condition: impl FnMut() -> bool) {
        let start = Instant::now();
        while !condition() {
            assert!(start.elapsed() < Duration::from_secs(300), "it never happened");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn free_address() -> std::net::SocketAddr {
        TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
    }

    fn server() -> (Process, String) {
        let address = free_address();
        let mut command = Command::new("temporal");
        command.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", &address.port().to_string()]);
        let server = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let server = Process(server.expect("`temporal`, which `make tools FEATURES=temporal` installs"));
        wait_for(|| TcpStream::connect(address).is_ok());
        let mut ready = Command::new("temporal");
        ready.args(["workflow", "count", "--address", &address.to_string()]);
        wait_for(|| ready.output().unwrap().status.success());
        (server, address.to_string())
    }

    /// Its output goes to `NAME.out` and `NAME.log`.
    fn start(desk: &Desk, name: &str, words: &str) -> Process {
        let file = |ending| File::create(desk.path(&format!("{name}.{ending}"))).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_pipeline"));
        command.current_dir(desk.folder.path()).envs(desk.variables()).env("PIPELINE_CACHE", support::cache_folder());
        Process(command.args(words.split_whitespace()).stdout(file("out")).stderr(file("log")).spawn().unwrap())
    }

    #[tokio::test]
    async fn with_one_of_two_workers_killed_every_brief_completes_once() {
        let (desk, (_server, address)) = (desk_with(3).await, server());
        desk.write("pipeline.settings.toml", "[batch]\nheartbeat_seconds = 8\n");
        // The first design hangs here, with its plan paid for.
        desk.provider.script("part_selector", [answer(parts()).after(Duration::from_secs(600))]);
        let worker = |name| start(&desk, name, &format!("worker --temporal {address} --jobs 1"));
        let doomed = worker("doomed");
        let mut batch =
            start(&desk, "batch", &format!("batch briefs --out out --until verify --temporal {address} --json"));
        wait_for(|| desk.inputs_of("part_selector").len() == 1);
        let _survivor = worker("survivor");
        wait_for(|| desk.read("survivor.log").contains("started"));
        drop(doomed);
        wait_for(|| batch.0.try_wait().unwrap().is_some());

        let (document, log): (Value, _) =
            (serde_json::from_str(&desk.read("batch.out")).unwrap(), desk.read("survivor.log"));
        assert_eq!(column(&document, "status"), ["passed"; 3], "{document:#}\n{log}");
        assert_eq!((log.matches(": passed").count(), log.matches("attempt 2").count()), (3, 1), "{log}");
        let asked = desk.agents_asked().into_iter().counts();
        for (agent, _) in answers() {
            // Only the call that never got its answer is made again.
            assert_eq!(asked[agent], 3 + usize::from(agent == "part_selector"), "{agent}");
        }

        let again = format!("batch briefs --out capped --until plan --temporal {address} --max-cost");
        assert_eq!(desk.expect(3, &format!("{again} 0"))["model_calls"], 0);
        let spent = desk.expect(0, &format!("{again} 1"))["dollars"].as_f64().unwrap();
        assert!((spent - 3.0 * DOLLARS_PER_CALL).abs() < 1e-9);
    }

    #[tokio::test]
    async fn a_server_that_is_not_there_is_named() {
        let (desk, address) = (desk_with(1).await, free_address());
        let document = desk.expect(3, &format!("batch briefs --out out --temporal {address}"));
        assert!(message(&document).contains(&format!("cannot reach Temporal at {address}")));
    }
}
