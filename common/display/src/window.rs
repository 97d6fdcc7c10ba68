//! `--window`. X11's library is opened at run time, so the build needs nothing.

use crate::Orbit;
use minifb::{InputCallback, Key, MouseButton, MouseMode, ScaleMode, WindowOptions};
use picture::Picture;
use sdk::{Error, Result};
use std::sync::mpsc::{Receiver, Sender, channel};

/// A picture is scaled to bring its window's longer side into this range.
const LONGER_SIDE: (usize, usize) = (512, 1280);
const FRAMES_PER_SECOND: usize = 60;
/// What an arrow key drags by, and what a click of the wheel or a key zooms by.
const ARROW_DRAG: f32 = 0.05;
const ZOOM: f32 = 1.25;

/// The flag of a sample that can show its result live.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct WindowFlag {
    /// Show it live in a window, which the mouse and the arrow keys control. R resets it, and Esc closes it
    #[arg(long)]
    window: bool,
}

impl WindowFlag {
    /// Whether the flag was given.
    pub fn is_given(&self) -> bool {
        self.window
    }

    /// With the flag, a window for pictures of this size. Without a display the sample is waived.
    pub fn open(&self, size: [usize; 2]) -> Result<Option<Window>> {
        self.window.then(|| Window::open(size)).transpose()
    }
}

/// What the user has done since the last frame. Lengths are in widths of the picture, and y is up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Controls {
    /// From the middle of the window.
    pub pointer: [f32; 2],
    /// How far the pointer has been dragged, or the arrow keys have.
    pub drag: [f32; 2],
    /// By how much to magnify.
    pub zoom: f32,
    /// Whether to go back to the start.
    pub resets: bool,
    /// Whether a simulation is to stand still.
    pub is_paused: bool,
}

impl Controls {
    /// Nothing has been touched.
    pub const IDLE: Self =
        Self { pointer: [0.0; 2], drag: [0.0; 2], zoom: 1.0, resets: false, is_paused: false };
}

/// Closes when it is dropped.
pub struct Window {
    window: minifb::Window,
    frame: (Vec<u32>, [usize; 2]),
    presses: Receiver<Press>,
    /// Where the pointer was, while its button is down.
    grip: Option<[f32; 2]>,
    is_paused: bool,
}

enum Press {
    Key(Key),
    Zoom { is_in: bool },
}

/// Asking which keys are down would miss one that is tapped during a slow frame.
struct Presses(Sender<Press>);

impl InputCallback for Presses {
    fn add_char(&mut self, character: u32) {
        // These two are on other keys in other layouts.
        if let Some(sign @ ('+' | '=' | '-')) = char::from_u32(character) {
            let _ = self.0.send(Press::Zoom { is_in: sign != '-' });
        }
    }

    fn set_key_state(&mut self, key: Key, is_down: bool) {
        if is_down {
            let _ = self.0.send(Press::Key(key));
        }
    }
}

impl Window {
    fn open(size: [usize; 2]) -> Result<Self> {
        let longer = size[0].max(size[1]);
        let [width, height] =
            size.map(|side| (side * longer.clamp(LONGER_SIDE.0, LONGER_SIDE.1) / longer).max(1));
        let options = WindowOptions {
            resize: true,
            scale_mode: ScaleMode::AspectRatioStretch,
            ..Default::default()
        };
        let opened = minifb::Window::new(&sdk::program_name(), width, height, options);
        let mut window = opened.map_err(|why| {
            Error::waived(format!(
                "--window: there is no display ({why})\n\
                 It needs X11 or XWayland, and libX11 and libXcursor. Without one, --output writes the result to a file."
            ))
        })?;
        let (sender, presses) = channel();
        window.set_input_callback(Box::new(Presses(sender)));
        window.set_target_fps(FRAMES_PER_SECOND);
        Ok(Self { window, frame: (vec![0], [1, 1]), presses, grip: None, is_paused: false })
    }

    /// Sets what it shows, from the next [`Window::poll`] on.
    pub fn show(&mut self, picture: &Picture) {
        let words = picture
            .to_rgb8()
            .into_iter()
            .map(|[red, green, blue]| u32::from_be_bytes([0, red, green, blue]));
        self.frame = (words.collect(), [picture.width, picture.height]);
    }

    /// Waits for the next frame. It gives `None` once the user has closed the window.
    pub fn poll(&mut self) -> Result<Option<Controls>> {
        let (words, [width, height]) = &self.frame;
        let updated = self.window.update_with_buffer(words, *width, *height);
        updated.map_err(|why| Error::new(format!("--window: {why}")))?;

        let mut controls = self.mouse();
        for press in self.presses.try_iter() {
            let key = match press {
                Press::Key(key) => key,
                Press::Zoom { is_in } => {
                    controls.zoom *= if is_in { ZOOM } else { 1.0 / ZOOM };
                    continue;
                }
            };
            match key {
                Key::Escape | Key::Q => return Ok(None),
                Key::Space => self.is_paused = !self.is_paused,
                Key::R => controls.resets = true,
                Key::Left => controls.drag[0] += ARROW_DRAG,
                Key::Right => controls.drag[0] -= ARROW_DRAG,
                Key::Up => controls.drag[1] -= ARROW_DRAG,
                Key::Down => controls.drag[1] += ARROW_DRAG,
                _ => {}
            }
        }
        Ok(self.window.is_open().then_some(Controls { is_paused: self.is_paused, ..controls }))
    }

    /// [`Window::poll`] for a still scene: it waits until the view changes.
    pub fn wait(&mut self) -> Result<Option<Controls>> {
        loop {
            match self.poll()? {
                Some(it) if it.drag == [0.0; 2] && it.zoom == 1.0 && !it.resets => {}
                controls => return Ok(controls),
            }
        }
    }

    /// Shows a still scene from the angle that the user turns it to, and gives the last once they close it.
    pub fn orbit(
        mut self,
        start: Orbit,
        mut draw: impl FnMut(Orbit) -> Result<Picture>,
    ) -> Result<Orbit> {
        let mut orbit = start;
        loop {
            self.show(&draw(orbit)?);
            let Some(controls) = self.wait()? else { return Ok(orbit) };
            orbit.follow(controls, start);
        }
    }

    fn mouse(&mut self) -> Controls {
        let (width, height) = self.window.get_size();
        // A window of another shape has bars beside the picture.
        let shown =
            (width as f32).min((height * self.frame.1[0]) as f32 / self.frame.1[1] as f32).max(1.0);
        let from_middle = |(x, y): (f32, f32)| {
            [x - width as f32 / 2.0, height as f32 / 2.0 - y].map(|it| it / shown)
        };
        let is_down = self.window.get_mouse_down(MouseButton::Left);
        // A drag goes on outside the window.
        let mode = if is_down { MouseMode::Pass } else { MouseMode::Discard };
        let pointer = self.window.get_mouse_pos(mode).map_or([0.0; 2], from_middle);
        let from = std::mem::replace(&mut self.grip, is_down.then_some(pointer))
            .filter(|_| is_down)
            .unwrap_or(pointer);
        // To X11 a click of the wheel is a button's press and its release, and minifb counts both.
        let clicks = self.window.get_scroll_wheel().map_or(0.0, |(_, up)| up / 2.0);
        Controls {
            pointer,
            drag: [0, 1].map(|axis| pointer[axis] - from[axis]),
            zoom: ZOOM.powf(clicks),
            ..Controls::IDLE
        }
    }
}
