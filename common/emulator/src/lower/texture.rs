//! `tex`: a read through a texture object, at `f32` coordinates.

use super::decoder::{Decoded, Decoder};
use crate::{
    FaultKind,
    code::Action,
    fault::Trouble,
    ptx::{Operand, Type},
    run::each_lane,
};

pub const OPCODES: &[&str] = &["tex"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    let dimensions = usize::from(it.require_one_of(&["1d", "2d", "3d"])?.as_bytes()[0] - b'0');
    it.require_one_of(&["v4"])?;
    let wrong_form = || Err("it needs four `.f32` results, a handle and `.f32` coordinates".into());
    let ([Operand::Vector(targets), Operand::Address(place)], [Type::F32, Type::F32]) =
        (it.operands()?, it.types()?)
    else {
        return wrong_form();
    };
    let Operand::List(place) = &**place else { return wrong_form() };
    let [handle, Operand::Vector(coordinates)] = &place[..] else { return wrong_form() };
    if targets.len() != 4 || coordinates.len() < dimensions {
        return wrong_form();
    }
    let handle = it.source(handle, Type::U64)?;
    let targets =
        targets.iter().map(|target| it.target(target, Type::F32)).collect::<Decoded<Vec<_>>>()?;
    let coordinates = coordinates[..dimensions]
        .iter()
        .map(|part| it.source(part, Type::F32))
        .collect::<Decoded<Vec<_>>>()?;

    Ok(Action::Run(Box::new(move |lanes| {
        let (handles, globals) = (lanes.get::<u64>(handle), lanes.grid.kernel.globals());
        let (mut places, mut results) = ([[0.0; 32]; 3], [[0; 32]; 4]);
        places
            .iter_mut()
            .zip(&coordinates)
            .for_each(|(values, &source)| *values = lanes.get(source));
        let mut left = lanes.mask;
        while left != 0 {
            let first = left.trailing_zeros() as usize;
            let found = globals.memory.texture(handles[first]).filter(|(texture, texels)| {
                texture.dimensions() == dimensions && texels.label.device == globals.device
            });
            let Some((texture, texels)) = found else {
                let what = format!(
                    "a read through a handle that is no {dimensions}-D texture of this device"
                );
                return Err(Trouble::new(FaultKind::IllegalAddress, first, what));
            };
            for lane in each_lane(left).filter(|&lane| handles[lane] == handles[first]) {
                // SAFETY: `Memory::texture` has checked the allocation, which stays while it is held.
                let blend = unsafe {
                    texture.sample(texels.bytes, places.each_ref().map(|axis| axis[lane]))
                };
                results
                    .iter_mut()
                    .zip(blend)
                    .for_each(|(channel, value)| channel[lane] = value.to_bits().into());
                left &= !(1 << lane);
            }
        }
        targets.iter().zip(&results).for_each(|(&target, values)| lanes.write(target, values));
        Ok(())
    })))
}
