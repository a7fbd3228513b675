// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The S3 server for cases that are stored there: SeaweedFS, which listens only on 127.0.0.1.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread;

use lance_fuzz_protocol::S3_BUCKET;
use tempfile::TempDir;

use crate::clock::POLL;
use crate::prelude::*;
use crate::process::Process;

/// Names the program, if `weed` is not on the path.
const PROGRAM_VAR: &str = "LANCE_FUZZ_WEED";
const SERVICES: [&str; 4] = ["s3", "filer", "master", "volume"];
const START_TIMEOUT: Duration = Duration::from_secs(60);

pub struct S3Server {
    // Dropped first, so that nothing writes into the folder while it is removed.
    process: Process,
    _folder: TempDir,
    /// For each service, its port for HTTP and its port for gRPC.
    ports: Vec<(u16, u16)>,
}

impl S3Server {
    /// The server keeps its files in the folder.
    pub fn start(folder: TempDir) -> Result<Self> {
        let listeners =
            [(); 2 * SERVICES.len()].map(|()| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listeners: Vec<_> = listeners.into_iter().try_collect()?;
        let ports: Vec<_> = listeners
            .iter()
            .map(TcpListener::local_addr)
            .try_collect()?;
        let ports = ports
            .iter()
            .map(|address| address.port())
            .tuples()
            .collect_vec();
        drop(listeners);

        let mut command =
            Command::new(home::variable(PROGRAM_VAR).unwrap_or_else(|| "weed".into()));
        command
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs([
            ("AWS_ACCESS_KEY_ID", S3_BUCKET),
            ("AWS_SECRET_ACCESS_KEY", S3_BUCKET),
            // A new server holds back any volume but the first for 15 seconds, and writes wait.
            ("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1"),
        ]);
        command.current_dir(&folder).args([
            "server",
            "-s3",
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=1024",
            "-volume.max=0",
            "-s3.port.iceberg=0",
            "-s3.localSocket=s3.sock",
            "-filer.localSocket=filer.sock",
        ]);
        for (service, (http, grpc)) in SERVICES.iter().zip(&ports) {
            command.args([
                format!("-{service}.port={http}"),
                format!("-{service}.port.grpc={grpc}"),
            ]);
        }
        end_with_this_thread(&mut command);
        let log = folder.path().join("log");
        let process = Process::spawn(&mut command, log.clone()).with_context(|| {
            format!("a case on S3 needs SeaweedFS: put weed on the path, or set {PROGRAM_VAR} to what fuzz/scripts/install-s3 prints")
        })?;
        let mut server = Self {
            process,
            _folder: folder,
            ports,
        };
        let deadline = Deadline::after(START_TIMEOUT);
        while !server.make_bucket().unwrap_or(false) {
            if server.process.child.try_wait()?.is_some() || deadline.has_passed() {
                bail!(
                    "the S3 server did not start:\n{}",
                    fs_err::read_to_string(log)?.lines().tail(5).join("\n")
                );
            }
            thread::sleep(POLL);
        }
        Ok(server)
    }

    pub fn port(&self) -> u16 {
        self.ports[0].0
    }

    /// A bucket is a folder of the filer, which takes no signature. Its first file makes its volume.
    fn make_bucket(&self) -> Result<bool> {
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.port()))?;
        let (mut filer, mut reply) = (
            TcpStream::connect((Ipv4Addr::LOCALHOST, self.ports[1].0))?,
            String::new(),
        );
        filer.set_read_timeout(Some(START_TIMEOUT))?;
        write!(
            filer,
            "PUT /buckets/{S3_BUCKET}/ready HTTP/1.0\r\nContent-Length: 3\r\n\r\nyes"
        )?;
        filer.read_to_string(&mut reply)?;
        Ok(reply.starts_with("HTTP/1.0 201"))
    }
}

impl Drop for S3Server {
    fn drop(&mut self) {
        self.process.stop();
        // It has no option to put these elsewhere.
        for (service, (_, grpc)) in SERVICES.iter().zip(&self.ports) {
            std::fs::remove_file(format!("/tmp/seaweedfs-{service}-grpc-{grpc}.sock")).ok();
        }
    }
}

/// If this command is killed, no `Drop` runs. The threads that run cases last as long as it does.
fn end_with_this_thread(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is a plain system call, which may be made between `fork` and `exec`.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        });
    }
}
