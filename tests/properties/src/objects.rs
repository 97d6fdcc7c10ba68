//! `Sum`, `Scan` and `Sort`, which launch the plain kernels of `kernels/primitives`.

use crate::{
    for_types,
    trial::{Trial, same},
};
use primitives::{DeviceBuffer, Records, Scan, Sort, Sum};
use sdk::Result;

pub fn objects_for_one_job(trial: &mut Trial) -> Result {
    let [.., len, _] = trial.lengths(1);
    let values = trial.among(&[1u16, 2, 3, 4], len);
    for_types!(u32, i32, u64, i64, f32, f64 => {
        let (values, mut sum) = (Vec::from_iter(values.iter().map(|&it| T::from(it))), Sum::new(trial.primitives)?);
        let input = DeviceBuffer::from_slice(&values)?;
        sum.start(&input)?;
        same("Sum", &[sum.total()?], &[values.into_iter().sum()])?;
    });

    let (values, mut scan) = (trial.any::<u32>(len), Scan::new(trial.primitives, len)?);
    let (input, mut output) = (DeviceBuffer::from_slice(&values)?, DeviceBuffer::zeroed(len)?);
    scan.start(&input, &mut output)?;
    let before = values
        .iter()
        .scan(0u32, |sum, &value| Some(std::mem::replace(sum, sum.wrapping_add(value))));
    same("Scan", &output.as_host_vec()?, &Vec::from_iter(before))?;

    for_types!(u32, f32 => {
        let keys = Vec::from_iter(trial.any::<i16>(len).into_iter().map(|it| (f32::from(it) + 0.5) as T));
        let mut order = Vec::from_iter(0..len as u32);
        let indices = DeviceBuffer::from_slice(&order)?;
        order.sort_by(|&a, &b| f64::from(keys[a as usize]).total_cmp(&keys[b as usize].into()));
        for values in [None, Some(indices)] {
            let input = Records { keys: DeviceBuffer::from_slice(&keys)?, values };
            let (mut output, mut sort) = (input.blank_copy()?, Sort::new(trial.primitives, &input)?);
            sort.start(&input, &mut output, 32)?;
            same("Sort", &output.keys.as_host_vec()?, &Vec::from_iter(order.iter().map(|&at| keys[at as usize])))?;
            output.values.iter().try_for_each(|values| same("Sort", &values.as_host_vec()?, &order))?;
        }
    });
    Ok(())
}
