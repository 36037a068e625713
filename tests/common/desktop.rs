//! A virtual display, for the examples that open a window.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use x11rb::{connection::Connection, protocol::xproto};

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// An example on a virtual display of its own.
pub struct Desktop {
    program: Killed,
    _server: Killed,
    pub display: String,
}

impl Desktop {
    pub fn run(mut program: Command) -> Self {
        let options =
            ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"];
        let mut server = Killed(
            Command::new("Xvfb")
                .args(options)
                .stdout(Stdio::piped())
                // Xvfb complains of each display that it finds taken.
                .stderr(Stdio::null())
                .spawn()
                .expect("Xvfb is missing; run scripts/test"),
        );
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");
        let program =
            Killed(program.env("DISPLAY", &display).env("RUST_LOG", "error").spawn().unwrap());
        Self { program, _server: server, display }
    }

    /// The screen to the right of the examples' panels.
    fn pixels(&self) -> Vec<[u8; 3]> {
        let (connection, screen) = x11rb::connect(Some(&self.display)).unwrap();
        let root = connection.setup().roots[screen].root;
        let image = xproto::get_image(
            &connection,
            xproto::ImageFormat::Z_PIXMAP,
            root,
            400,
            0,
            880,
            720,
            !0,
        );
        image.unwrap().reply().unwrap().data.chunks(4).map(|it| [it[2], it[1], it[0]]).collect()
    }

    pub fn wait_for(&mut self, what: &str, mut is_shown: impl FnMut(Vec<[u8; 3]>) -> bool) {
        let start = Instant::now();
        while !is_shown(self.pixels()) {
            assert!(self.program.0.try_wait().unwrap().is_none(), "it quit before showing {what}");
            assert!(start.elapsed() < Duration::from_secs(240), "it never showed {what}");
            std::thread::sleep(Duration::from_millis(500));
        }
    }
}

pub fn xdotool(display: &str, script: &str) {
    let status = Command::new("xdotool").args(script.split(' ')).env("DISPLAY", display).status();
    assert!(status.unwrap().success());
}
