//! The cases of reduce, scan, select and sort, on unsigned integers.

use crate::{Case, Device, THREADS, require};
use cust::memory::{CopyDestination, DeviceBuffer, DeviceCopy};
use primitives::{
    Order, Queue, SortKey,
    op::{Compare, Number, Operator, Sum},
};
use sdk::{Error, Result, check, kernel, launch};
use shapes_kernels::{self as kernels, FLAGGED_INDICES, INDICES, RANDOM, SKEWED, Word};

pub trait Element: Word + DeviceCopy + Number + SortKey {}
impl Element for u32 {}
impl Element for u64 {}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Reduce,
    Scan,
    Select,
    SortKeys,
    SortPairs,
}

/// What a work does not use is empty.
struct Arrays<T: Element> {
    work: Work,
    input: DeviceBuffer<T>,
    output: DeviceBuffer<T>,
    values: DeviceBuffer<T>,
    sorted_values: DeviceBuffer<T>,
    selected: DeviceBuffer<u64>,
}

pub fn prepare<T: Element>(
    device: &Device,
    work: &str,
    len: usize,
    options: &[&str],
) -> Result<Box<dyn Case>>
where
    Sum: Operator<T, Output = T>,
{
    let (work, pattern) = match (work, options) {
        ("reduce", []) => (Work::Reduce, RANDOM),
        ("scan", []) => (Work::Scan, RANDOM),
        ("select", []) => (Work::Select, FLAGGED_INDICES),
        ("sort", ["keys", "random"]) => (Work::SortKeys, RANDOM),
        ("sort", ["keys", "skewed"]) => (Work::SortKeys, SKEWED),
        ("sort", ["pairs", "random"]) => (Work::SortPairs, RANDOM),
        ("sort", ["pairs", "skewed"]) => (Work::SortPairs, SKEWED),
        _ => return Err(Error::new(format!("there is no `{work}` with {options:?}"))),
    };
    let fill = kernel!(device.module, kernels::fill::<T>)?;
    let filled = |len, pattern| {
        let mut values = check::poisoned(len)?;
        launch!(fill<<<device.blocks(len), THREADS>>>(pattern, &mut values)).map(|()| values)
    };
    let pairs = if work == Work::SortPairs { len } else { 0 };
    Ok(Box::new(Arrays {
        work,
        input: filled(len, pattern)?,
        output: check::poisoned(if work == Work::Reduce { 1 } else { len })?,
        values: filled(pairs, INDICES)?,
        sorted_values: check::poisoned(pairs)?,
        selected: check::poisoned(usize::from(work == Work::Select))?,
    }))
}

impl<T: Element> Case for Arrays<T>
where
    Sum: Operator<T, Output = T>,
{
    fn bytes(&self) -> usize {
        (self.input.len() + self.output.len() + 2 * self.values.len()) * size_of::<T>()
    }

    fn run(&mut self, queue: &mut Queue) -> Result {
        let Self { work, input, output, values, sorted_values, selected } = self;
        let (input, order) = (&*input, Order::ASCENDING);
        match work {
            Work::Reduce => queue.reduce_async(input, Sum, output),
            Work::Scan => queue.exclusive_scan(input, Sum, output),
            Work::Select => {
                let lacks_top_bit = Compare::at_most(T::truncated(T::BELOW_TOP_BIT));
                queue.select_async(input, lacks_top_bit, output, selected)
            }
            Work::SortKeys => queue.sort(input, order, output),
            Work::SortPairs => queue.sort_pairs(input, &*values, order, output, sorted_values),
        }
    }

    fn check(&mut self, device: &Device, queue: &mut Queue) -> Result {
        check::poison(&mut self.output)?;
        check::poison(&mut self.sorted_values)?;
        check::poison(&mut self.selected)?;
        self.run(queue)?;

        let (input, output, len) = (&self.input, &self.output, self.input.len());
        let limit = if self.work == Work::Select { T::BELOW_TOP_BIT } else { u64::MAX };
        let given = Survey::of(device, input, &self.values, len, limit)?;
        match self.work {
            Work::Reduce => require(only(output)? == T::truncated(given.sum), "the sum differs"),
            Work::Scan => {
                let (count, blocks) =
                    (kernel!(device.module, kernels::count_wrong_steps::<T>)?, device.blocks(len));
                let mut counts = device.gpu.zeros(blocks * THREADS)?;
                launch!(count<<<blocks, THREADS>>>(input, output, &mut counts))?;
                let wrong: u64 = counts.download()?.iter().sum();
                require(wrong == 0, format!("{wrong} sums do not follow from the one before"))
            }
            // The values are indices and so are the selected elements, so an unstable order descends.
            Work::Select | Work::SortKeys | Work::SortPairs => {
                if self.work == Work::Select {
                    require(only(&self.selected)? == given.count, "the count differs")?;
                }
                let len = given.count as usize;
                let got = Survey::of(device, output, &self.sorted_values, len, u64::MAX)?;
                require(got.fingerprint == given.fingerprint, "the records are not the input's")?;
                require(got.descents == 0, "the output is out of order")
            }
        }
    }
}

fn only<T: Word + DeviceCopy>(buffer: &DeviceBuffer<T>) -> Result<T> {
    let mut value = [T::zeroed()];
    buffer.copy_to(&mut value)?;
    Ok(value[0])
}

/// The totals of [`kernels::survey`]. Only `descents` depends on the records' order.
struct Survey {
    count: u64,
    sum: u64,
    fingerprint: u64,
    descents: u64,
}

impl Survey {
    fn of<T: Element>(
        device: &Device,
        keys: &DeviceBuffer<T>,
        values: &DeviceBuffer<T>,
        len: usize,
        limit: u64,
    ) -> Result<Self> {
        let (survey, blocks) = (kernel!(device.module, kernels::survey::<T>)?, device.blocks(len));
        let mut totals = device.gpu.zeros(blocks * THREADS)?;
        launch!(survey<<<blocks, THREADS>>>(keys, values, len, limit, &mut totals))?;
        let totals = totals.download()?;
        let [count, sum, fingerprint, descents] =
            [0, 1, 2, 3].map(|i| totals.iter().map(|it| it[i]).fold(0, u64::wrapping_add));
        Ok(Self { count, sum, fingerprint, descents })
    }
}
