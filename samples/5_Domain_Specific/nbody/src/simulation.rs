//! Runs a system for its steps, or in a window until that is closed.

use crate::{
    film::{FRAMES, View},
    flags::Args,
    system::System,
};
use display::Window;
use nbody_kernels::Step;
use picture::Animation;
use sdk::{Progress, Result, Sample};

/// A film has by default enough steps to see the galaxies meet.
const FILM_STEPS: u32 = 2400;
const STEPS_PER_FRAME: u32 = 4;

/// Returns the system at the end, and the drift of its energy. `start` makes it as it is at the start.
pub fn run<'a>(
    start: &dyn Fn() -> Result<Box<dyn System + 'a>>,
    mut film: Option<&mut Animation>,
    window: Option<Window>,
    args: &Args,
    sample: &mut Sample,
) -> Result<(Box<dyn System + 'a>, f64)> {
    let (mut system, dt) = (start()?, args.timestep as f32);
    let first_view =
        if args.has_file() { View::around(&system.state()?.bodies) } else { View::COLLISION };
    let (kinetic, potential) = system.energy()?;
    // The velocities run half a step ahead of the positions, which is what conserves the energy.
    let leap = |step: u32| Step { kick: if step == 0 { dt / 2.0 } else { dt }, drift: dt };

    let mut steps = 0;
    if let Some(mut window) = window {
        let mut view = first_view;
        while let Some(controls) = window.poll()? {
            if controls.resets {
                drop(system);
                (system, view, steps) = (start()?, first_view, 0);
            }
            for _ in (0..STEPS_PER_FRAME).filter(|_| !controls.is_paused) {
                system.advance(leap(steps))?;
                steps += 1;
            }
            view.follow(controls);
            window.show(&view.draw(&system.state()?.bodies));
        }
    } else {
        steps = args.steps.unwrap_or(if args.film().is_some() { FILM_STEPS } else { 10 });
        let mut progress = Progress::new("Simulating", steps.into());
        for step in 0..steps {
            if args.film().is_some() && step % steps.div_ceil(FRAMES) == 0 {
                let bodies = system.state()?.bodies; // every rank takes part in that, and one has the film
                film.as_mut().map_or(Ok(()), |film| film.push(&first_view.draw(&bodies)))?;
            }
            system.advance(leap(step))?;
            progress.set((step + 1).into());
        }
    }
    if steps > 0 {
        system.advance(Step { kick: dt / 2.0, drift: 0.0 })?;
    }

    let after = system.energy()?;
    let change = ((after.0 + after.1) - (kinetic + potential)).abs();
    let drift = if change == 0.0 { 0.0 } else { change / (kinetic - potential).abs() };
    println!("Energy drift after {steps} steps: {drift:.2e}");
    sample.metric("energy_drift", drift, "1");
    Ok((system, drift))
}
